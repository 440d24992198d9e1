"""The one hash that says whether something has changed: of a stage's arguments, and of draftcal's code."""

import dataclasses
import datetime as dt
import hashlib
from collections.abc import Iterator, Mapping, Set
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import BaseModel

ROOT = Path(__file__).parents[1]
SOURCES = ("pipeline", "sql")
LIBRARIES = ("duckdb", "numba", "numpy", "polars", "scikit-learn", "scipy")  # those that compute results

_SCALARS = (type(None), bool, int, float, str, bytes, dt.date, np.generic)


def fingerprint(*values: object) -> str:
    """Hash values by their contents.

    A field that only describes a value is left out. In a dataclass it is declared with `compare=False`, and in the
    settings with `exclude=True`.
    """
    digest = hashlib.sha256()
    for part in _parts(values):
        digest.update(part)
    return digest.hexdigest()


@cache
def code_version() -> str:
    """Give draftcal's version, with a hash of its code and of the libraries that its results depend on."""
    paths = [path for folder in SOURCES for path in sorted((ROOT / folder).rglob("*.*"))]
    code = [path.read_bytes() for path in paths if path.is_file() and "__pycache__" not in path.parts]
    libraries = [version(name) for name in LIBRARIES]
    return f"{version('draftcal')}+{fingerprint(code, libraries)[:12]}"


def _parts(value: object) -> Iterator[bytes | memoryview]:
    """Yield bytes that stand for the value, and for no other."""
    if isinstance(value, bytes):
        yield f"bytes {len(value)};".encode()
        yield value
    elif isinstance(value, np.generic):
        yield from _parts(value.item())
    elif isinstance(value, _SCALARS):
        yield f"{value!r};".encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"array {value.dtype} {value.shape};".encode()
        yield np.ascontiguousarray(value).ravel().data
    elif isinstance(value, tuple | list) and all(type(item) is str for item in value):
        yield f"{list(value)!r};".encode()  # at once, since a cohort has very many ids
    elif isinstance(value, tuple | list):
        yield f"list {len(value)};".encode()
        for item in value:
            yield from _parts(item)
    else:
        yield from _parts(_as_list(value))


def _as_list(value: object) -> list[object]:
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.compare]
        return [type(value).__name__, *(getattr(value, name) for name in fields)]
    if isinstance(value, BaseModel):
        return [type(value).__name__, value.model_dump()]
    if isinstance(value, pl.DataFrame):
        return [[column.name, repr(column.to_list())] for column in value]
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return [(key, value[key]) for key in sorted(value, key=repr)]
    if isinstance(value, Set):
        return sorted(value, key=repr)
    raise TypeError(f"A {type(value).__name__} is no plain value, so it has no fingerprint.")
