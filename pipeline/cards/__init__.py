"""Card facts: names, costs, roles and the files that they come from."""
