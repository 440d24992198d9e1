"""The scoring model, personalities and the pod simulator. Arrays in, arrays out."""
