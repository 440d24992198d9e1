"""The Prefect flow, what it reports, its server and its schedule."""
