"""Readers of draft logs, one a format, and downloads."""
