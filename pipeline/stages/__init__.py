"""The stages of a night, each a plain function. pipeline/night.py has their order."""
