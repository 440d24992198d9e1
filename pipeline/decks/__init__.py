"""Deck building and deck quality. Arrays in, arrays out."""
