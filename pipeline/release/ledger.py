"""The ledger of which run is live for each set, each release's manifest, and the lock that guards both."""

import datetime as dt
import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from pipeline.atomic import atomic_write
from pipeline.errors import BusyError, DraftcalError, NewerFormatError
from pipeline.home import Home
from pipeline.release.folders import Frozen

MANIFEST = "manifest.json"
LEDGER = "ledger.json"
LOCK_SECONDS = 0.5  # enough to outlast a look by `is_locked`

RunStatus = Literal["published", "forced", "failed", "rolled_back"]
Model = TypeVar("Model", bound=BaseModel)

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))
_updating = threading.Lock()  # sets can be updated side by side


class GateResult(Frozen):
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str


class RunEntry(BaseModel):
    run_id: str
    status: RunStatus
    gates: tuple[GateResult, ...]

    @property
    def faults(self) -> str:
        return " ".join(gate.message for gate in self.gates if gate.status == "failed")


class SetState(BaseModel):
    live_run_id: str | None = None
    is_held: bool = False  # by a rollback
    failure: str | None = None  # why the set's latest inputs have not gone live, or not all of them
    checked_at: dt.datetime | None = None  # when the live ratings were last found to be up to date
    policy: dict | None = None  # the overrides, blend and exports that the settings last asked for
    runs: list[RunEntry] = []  # oldest first

    def entry(self, run_id: str | None) -> RunEntry | None:
        return next((entry for entry in self.runs if entry.run_id == run_id), None)


class Ledger(BaseModel):
    format_version: int = 1
    sets: dict[str, SetState] = {}

    def of(self, set_code: str) -> SetState:
        return self.sets.get(set_code, SetState())

    @property
    def live_runs(self) -> dict[str, str]:
        return {code: state.live_run_id for code, state in sorted(self.sets.items()) if state.live_run_id}

    @property
    def entries(self) -> list[tuple[str, RunEntry]]:
        """List every run, with its set."""
        return [(code, entry) for code, state in sorted(self.sets.items()) for entry in state.runs]

    @property
    def run_ids(self) -> frozenset[str]:
        return frozenset(entry.run_id for state in self.sets.values() for entry in state.runs)


class SteeredNote(Frozen):
    """Drafts that the screening keeps out for steering a set."""

    set_code: str
    description: str
    is_latest: bool  # the set has admitted no draft since


class Manifest(Frozen):
    """manifest.json: what one release holds."""

    format_version: int = 1
    draftcal_version: str
    published_at: dt.datetime
    data_version: str
    live_runs: dict[str, str]
    files: tuple[str, ...]
    ledger: Ledger
    checksums: dict[str, str] = Field(default_factory=dict)  # the SHA-256 of each of `files`
    report_version: str = ""  # a hash of the code that drew the reports
    faults: tuple[str, ...] = ()  # reports that could not be drawn
    newest_drafts: dict[str, dt.datetime] = Field(default_factory=dict)  # by set
    steered: tuple[SteeredNote, ...] = ()


class _Versioned(BaseModel):
    format_version: int


def read_model(path: Path, kind: type[Model]) -> Model | None:
    """Read a versioned file, or give None if it is missing or damaged. A newer version's is refused.

    Readers of the same bytes share the result, so none may change it.
    """
    newest = kind.model_fields["format_version"].default
    try:
        text = path.read_bytes()
        version = _Versioned.model_validate_json(text).format_version
        if version > newest:
            raise NewerFormatError(
                f"{path} has format version {version}, and this draftcal reads up to {newest}. "
                "It was left untouched. Upgrade draftcal."
            )
        return _parse(kind, text)
    except (FileNotFoundError, ValueError):
        return None


@lru_cache(4)  # a night reads the ledger and the manifest many times, and both grow with the history
def _parse(kind: Any, text: bytes) -> Any:
    return kind.model_validate_json(text)


def write_model(path: Path, model: BaseModel) -> None:
    with atomic_write(path) as new:
        new.write_text(model.model_dump_json(indent=2), encoding="utf-8")


def current_manifest(home: Home) -> Manifest | None:
    return read_model(home.current / MANIFEST, Manifest)


def read_ledger(home: Home) -> Ledger:
    """Read the ledger. If it is lost or damaged, the current release's copy stands in."""
    path = home.processed / LEDGER
    ledger = read_model(path, Ledger)
    if ledger:
        return ledger
    manifest = current_manifest(home)
    if manifest:
        return manifest.ledger
    if path.exists():
        raise DraftcalError(f"{path} is damaged, and no release has a copy. Restore it, or move it away.")
    return Ledger()


@contextmanager
def update_ledger(home: Home, set_code: str) -> Iterator[SetState]:
    """Give one set's state, and save it if the block ends well. The caller holds the home's lock."""
    with _updating:
        ledger = Ledger.model_validate(read_ledger(home).model_dump())  # a copy of its own, to change
        yield ledger.sets.setdefault(set_code, SetState())
        ledger.sets = {code: state for code, state in ledger.sets.items() if state.runs or state.failure}
        write_model(home.processed / LEDGER, ledger)


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Be the home's one writer. A thread may take the lock again, and it ends with its process however that ends."""
    home.processed.mkdir(parents=True, exist_ok=True)
    lock = _lock(home)
    try:
        lock.acquire(LOCK_SECONDS)
    except Timeout:
        raise BusyError(
            f"Another draftcal run is writing to {home.root}. Wait for it to finish, or use another --home."
        ) from None
    try:
        current_manifest(home)  # a newer version's files are refused before anything is changed
        read_ledger(home)
        yield
    except Exception as error:
        if is_disk_full(error) and not isinstance(error, DraftcalError):
            raise DraftcalError(
                f"There is no space left for {home.processed}. Free some disk space, and run again: "
                "the current release and what was loaded before are safe."
            ) from error
        raise
    finally:
        lock.release()


def is_disk_full(error: Exception) -> bool:
    """Tell whether a write failed for lack of room. Libraries that wrap the error keep only its text."""
    return getattr(error, "errno", None) in _NO_ROOM or any(
        os.strerror(code) in str(error) for code in _NO_ROOM
    )


def is_locked(home: Home) -> bool:
    try:
        with _lock(home).acquire(0):
            return False
    except Timeout:
        return True
    except OSError:  # a reader may have no right to write here
        return False


def _lock(home: Home) -> FileLock:
    return FileLock(home.processed / ".lock", is_singleton=True)
