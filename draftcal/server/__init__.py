"""The bots over HTTP."""
