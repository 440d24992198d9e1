"""What both commands and Prefect tasks call."""
