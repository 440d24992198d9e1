"""The likelihood fit, the targets, the loop and the checks. Arrays in, arrays out."""
