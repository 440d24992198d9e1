"""Public files: 17Lands' datasets and Scryfall's cards. Only `http` touches the network."""
