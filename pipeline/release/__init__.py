"""Runs and releases on disk: building, swapping and pruning."""
