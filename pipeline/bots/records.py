"""The layout of the tables that the kernels read. It needs no numba, so a bot can be read and checked without that."""

import numpy as np

LANES = 16  # float32 values in a vector


def record(vectors: str, scalars: str = "") -> np.dtype:
    """Make the dtype of a table whose rows have these float32 fields."""
    fields = [(name, (LANES,)) for name in vectors.split()] + [(name, ()) for name in scalars.split()]
    return np.dtype([(name, np.float32, shape) for name, shape in fields])
