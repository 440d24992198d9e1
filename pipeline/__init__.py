"""The work, as plain functions. Nothing here imports Prefect."""

IS_DRAFTCAL = True  # tells this package from a user's of the same name
