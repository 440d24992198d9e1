"""Games between decks, played by a rules engine's own players."""
