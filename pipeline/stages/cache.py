"""Keeps each stage's latest result under a key of its inputs, so that a night redoes only what changed."""

import hashlib
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from pipeline.atomic import atomic_write
from pipeline.warehouse.database import content_key

Result = TypeVar("Result")

# The code that a stage's key covers, beside its own file.
MATHS = ("pipeline/bots/*.py", "pipeline/calibration/*.py", "pipeline/cards/*.py")

_HASH = 64  # a file is its key, the hash of its result, and then the result as a pickle


@dataclass(frozen=True)
class Cached(Generic[Result]):
    """A stage's result on disk. Stages pass these, and not arrays, so that they can run on any worker."""

    path: Path
    digest: str  # of the result, for the keys of the stages that use it
    is_reused: bool

    def load(self) -> Result:
        with self.path.open("rb") as stream:
            stream.seek(2 * _HASH)
            return pickle.load(stream)


def cached(
    path: Path, inputs: object, code: Iterable[str], compute: Callable[[], Result], *, redo: bool = False
) -> Cached[Result]:
    """Call `compute` and store its result, unless `path` holds an intact one for the same inputs and code."""
    key = content_key(inputs, np.__version__, code=code)
    path = path.with_name(f"{path.name}.pickle")
    if not redo and (digest := _stored_digest(path, key)):
        return Cached(path, digest, is_reused=True)
    with atomic_write(path) as new, new.open("w+b") as stream:
        stream.seek(2 * _HASH)
        pickle.dump(compute(), stream, pickle.HIGHEST_PROTOCOL)
        stream.seek(2 * _HASH)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        stream.seek(0)
        stream.write(f"{key}{digest}".encode())
    return Cached(path, digest, is_reused=False)


def digest_of(*parts: object) -> str:
    """Hash arrays and bytes by their contents, and anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).ravel().data)
        else:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def _stored_digest(path: Path, key: str) -> str | None:
    try:
        with path.open("rb") as stream:
            if stream.read(_HASH) == key.encode():
                stated = stream.read(_HASH)
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
                return digest if stated == digest.encode() else None
    except FileNotFoundError:
        pass
    return None
