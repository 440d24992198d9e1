"""Prefect flows and thin tasks: order, retries, fan-out and the schedule."""
