"""The ledger: every run's verdict, and which run is live for each set. A release is built from it."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel

from pipeline.home import Home
from pipeline.release.disk import read_model, write_model
from pipeline.release.runs import Frozen, Run

RunStatus = Literal["published", "forced", "failed", "rolled_back"]


class Gate(Frozen):
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str


class Entry(BaseModel):
    run_id: str
    status: RunStatus
    gates: tuple[Gate, ...]

    @property
    def faults(self) -> str:
        return " ".join(gate.message for gate in self.gates if gate.status == "failed")


class SetState(BaseModel):
    live_run_id: str | None = None
    is_held: bool = False  # by a rollback
    failure: str | None = None  # why the set's latest inputs have not gone live
    checked_at: dt.datetime | None = None  # when the live ratings were last found to be up to date
    runs: list[Entry] = []  # oldest first

    def entry(self, run_id: str) -> Entry | None:
        return next((entry for entry in self.runs if entry.run_id == run_id), None)

    def confirm(self) -> None:
        self.failure, self.checked_at = None, dt.datetime.now(dt.UTC)


class Ledger(BaseModel):
    format_version: int = 1
    sets: dict[str, SetState] = {}

    def of(self, set_code: str) -> SetState:
        return self.sets.get(set_code, SetState())

    @property
    def live_runs(self) -> dict[str, str]:
        return {code: state.live_run_id for code, state in sorted(self.sets.items()) if state.live_run_id}


class Manifest(Frozen):
    """manifest.json: what one release holds."""

    format_version: int = 1
    draftcal_version: str
    published_at: dt.datetime
    data_version: str
    live_runs: dict[str, str]
    files: tuple[str, ...]
    ledger: Ledger


MANIFEST = "manifest.json"
LEDGER = "ledger.json"


def current_manifest(home: Home) -> Manifest | None:
    return read_model(home.current / MANIFEST, Manifest)


def read_ledger(home: Home) -> Ledger:
    """If the file is lost, the current release's copy stands in."""
    if ledger := read_model(home.processed / LEDGER, Ledger):
        return ledger
    manifest = current_manifest(home)
    return manifest.ledger if manifest else Ledger()


@contextmanager
def editing(home: Home, set_code: str) -> Iterator[SetState]:
    """One set's state, saved whole if the block ends well. The caller holds the home's lock."""
    ledger = read_ledger(home)
    yield ledger.sets.setdefault(set_code, SetState())
    ledger.sets = {code: state for code, state in ledger.sets.items() if state.runs or state.failure}
    write_model(home.processed / LEDGER, ledger)


def remembered(home: Home, run_id: str) -> Run:
    """The run's record and small tables, which outlive its folder."""
    return Run(home.processed / "history" / run_id)


def restorable(home: Home, state: SetState) -> list[Entry]:
    """The runs that were live once, and are not yet pruned."""
    return [e for e in state.runs if e.status != "failed" and Run.named(home, e.run_id).published.exists()]
