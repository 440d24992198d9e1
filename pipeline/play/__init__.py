"""What users do with published bots: simulate, draft, explain, evaluate and build decks."""
