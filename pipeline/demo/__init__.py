"""An invented set and its drafters, for the demo, the tests and the benchmarks."""
