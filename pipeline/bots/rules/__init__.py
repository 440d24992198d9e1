"""Other simulators' bots, one module a pick rule. Each is written from a description of that simulator."""
