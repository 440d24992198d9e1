"""Text as people really save it: encodings, tables, numbers, dates and JSON."""
