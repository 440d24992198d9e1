"""Ratings files, one module a format."""
