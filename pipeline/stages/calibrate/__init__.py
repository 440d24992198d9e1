"""Calibrating one set. `job` is light to import; `step` does the work."""
