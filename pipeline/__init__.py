"""The work, as plain functions. Nothing here imports Prefect."""
