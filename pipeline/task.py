"""Calls a set's stages, and keeps the last result of each. It decides whether a stage must run again.

A stage is a function of plain values. Its key is the fingerprint of its positional arguments and of the code, so
whatever is not an argument cannot make it run. Keyword arguments are outside the key: they may change the time that
a stage takes, and its result only within that result's errors. A stage that has the keyword `start` is given its
own last result there.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from pipeline.atomic import atomic_write
from pipeline.errors import StageFailedError
from pipeline.fingerprint import code_version, fingerprint
from pipeline.memory import release_freed_memory
from pipeline.progress import details

Value = TypeVar("Value")

# A stored result is four hashes and then a pickle. They are of the code, the key, the value and the pickle's bytes.
HASH_SIZE = 64
HEADER_SIZE = 4 * HASH_SIZE


@dataclass(frozen=True)
class Stored(Generic[Value]):
    """A stage's result on disk, which can be passed to a worker in place of its arrays."""

    digest: str  # the value's fingerprint
    key: str = field(compare=False)
    path: Path = field(compare=False)

    def load(self) -> Value:
        with self.path.open("rb") as stream:
            stream.seek(HEADER_SIZE)
            return pickle.load(stream)


@dataclass(frozen=True)
class Result(Generic[Value]):
    """What a task gives at once. Pass it to another task, or wait for its `value`."""

    future: Future[Stored[Value]]

    @property
    def value(self) -> Value:
        return self.future.result().load()


class Runner:
    """Runs work in this process, one piece at a time. flows/nightly.py has one that makes Prefect tasks."""

    workers = 0  # of a cluster

    def call(self, stage: Callable[..., Value], *arguments: Any, label: str = "") -> Value:
        """Run a stage that reads or writes the home, and so is never skipped."""
        return stage(*arguments)

    def submit(
        self, name: str, label: str, work: Callable[[], Value], after: Sequence[Future[Any]] = ()
    ) -> Future[Value]:
        """Start work that can run on any worker."""
        future: Future[Value] = Future()
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        return future

    def subflows(self, name: str, calls: Mapping[str, Callable[[], Value]]) -> list[Value]:
        """Make calls that do not depend on each other, each under its label, and give their results in order."""
        return [despite_failure(call) for call in calls.values()]


@dataclass(frozen=True)
class Task:
    """Makes stages into tasks of one set: `task(fit)(cohort, priors, prior, config.fit)`."""

    runner: Runner
    set_code: str
    folder: Path  # of its stored results
    redo: bool = False  # run every stage, and from no start

    def __call__(self, stage: Callable[..., Value], label: str = "") -> Callable[..., Result[Value]]:
        """Give a function that starts the stage. `label` tells apart its uses, such as one for each pod."""
        name = stage_name(stage)
        path = self.folder / f"{name} {label}".strip()

        def start(*arguments: Any, **keywords: Any) -> Result[Value]:
            after: list[Future[Any]] = []
            finished = [_finished(argument, after) for argument in arguments]
            work = partial(cached, path, stage, *finished, redo=self.redo, **keywords)
            return Result(self.runner.submit(name, f"{self.set_code} {label}".strip(), work, after))

        return start


def cached(
    path: Path, stage: Callable[..., Value], *arguments: Any, redo: bool = False, **keywords: Any
) -> Stored[Value]:
    """Give the result that `path` holds for these arguments and this code, or else run the stage and store that."""
    key = fingerprint(*arguments)
    last = None if redo else _last_result(path)
    if last and last.key == key:
        details.info("The arguments of %s are unchanged, so its result is reused.", path.name)
        return last
    if last and "start" in inspect.signature(stage).parameters:
        keywords["start"] = last.load()
    release_freed_memory()
    stored = _store(path, key, stage(*map(_loaded, arguments), **keywords))
    release_freed_memory()
    return stored


def discard_other_versions(folder: Path) -> None:
    """Remove the stored results of every set that other code made, since they can never be used."""
    for path in folder.glob("*/*"):
        if path.is_file():
            with path.open("rb") as stream:
                is_ours = stream.read(HASH_SIZE) == fingerprint(code_version()).encode()
            if not is_ours:
                path.unlink()


def stage_name(stage: Callable[..., Any]) -> str:
    return stage.__name__.replace("_", "-")


def despite_failure(stage: Callable[..., Value], *arguments: Any, **keywords: Any) -> Value:
    """Call a stage, and give its result even if it failed with one."""
    try:
        return stage(*arguments, **keywords)
    except StageFailedError as error:
        return error.result


def _finished(argument: Any, futures: list[Future[Any]]) -> Any:
    """Wait for an argument that is a task's result, or a list of those. Add their futures to `futures`."""
    if isinstance(argument, list):
        return [_finished(item, futures) for item in argument]
    if isinstance(argument, Result):
        futures.append(argument.future)
        return argument.future.result()
    return argument


def _loaded(argument: Any) -> Any:
    if isinstance(argument, list):
        return [_loaded(item) for item in argument]
    return argument.load() if isinstance(argument, Stored) else argument


def _store(path: Path, key: str, value: Value) -> Stored[Value]:
    digest = fingerprint(value)
    with atomic_write(path) as new, new.open("w+b") as stream:
        stream.seek(HEADER_SIZE)
        pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
        stream.seek(HEADER_SIZE)
        checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        stream.seek(0)
        stream.write(f"{fingerprint(code_version())}{key}{digest}{checksum}".encode())
    return Stored(digest, key, path)


def _last_result(path: Path) -> Stored[Any] | None:
    """Find the result at `path`, unless it is missing, damaged or by other code."""
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        code, key, digest, checksum = (stream.read(HASH_SIZE).decode("ascii", "replace") for _ in range(4))
        if code != fingerprint(code_version()):
            return None
        is_intact = checksum == hashlib.file_digest(stream, "sha256").hexdigest()
    return Stored(digest, key, path) if is_intact else None
