"""What a night did with each set: as results, and in the ledger."""

import datetime as dt
import traceback
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from pipeline.errors import DraftcalError, describe
from pipeline.home import Home
from pipeline.progress import log
from pipeline.release.folders import RunRecord
from pipeline.release.ledger import GateResult, SetState, is_disk_full, read_ledger, update_ledger
from pipeline.release.runs import Run
from pipeline.stages.ingest import IngestResult


class Outcome(StrEnum):
    published = "published"
    forced = "forced"
    unchanged = "unchanged"
    held = "held"
    skipped = "skipped"
    failed = "failed"


@dataclass(frozen=True)
class SetResult:
    """What a night did with one set or, in a dry run, what it would do."""

    set_code: str
    outcome: Outcome
    message: str = ""
    record: RunRecord | None = None  # of the run that was judged
    failure: str | None = None  # why the set failed, or one of its stages that are free to
    gates: tuple[GateResult, ...] = ()
    preview: Run | None = None  # a run that did not go live

    @property
    def is_refused(self) -> bool:
        """Tell whether the set could not take the ratings that it was asked for."""
        return self.outcome in (Outcome.failed, Outcome.held)


@dataclass(frozen=True)
class NightResult:
    loaded: IngestResult | None
    sets: list[SetResult]
    release: Path | None  # None if nothing changed
    problems: list[str]  # with the release as a whole


def unchanged(set_code: str, state: SetState) -> SetResult:
    if state.is_held:
        message = f"It is held at {state.live_run_id} until `draftcal rollback --set {set_code} --lift`."
        return SetResult(set_code, Outcome.held, message)
    message = "No new logs and no changed settings, so nothing was refitted."
    return SetResult(set_code, Outcome.unchanged, message)


def skipped(set_code: str) -> SetResult:
    advice = "It has under 10 drafts, and unknown cards. To rate it, add its card file to data/raw."
    return SetResult(set_code, Outcome.skipped, advice)


def accepted(run: Run, is_new: bool = True) -> SetResult:
    """Describe a run that passed its gates or was forced. If it is not new, the live run stands."""
    record = run.record
    notes = [gate.message for gate in run.failed_gates]
    outcome = Outcome.forced if notes else Outcome.published
    if record.run_id != record.fit_run_id:
        notes.append("Only its overrides, blend or exports changed, so nothing was refitted.")
    lost = [
        f"The {stage} stage failed ({cause}); the ratings are live without it."
        for stage, cause in record.failed_stages.items()
    ]
    return SetResult(
        set_code=record.set_code,
        outcome=outcome if is_new else Outcome.unchanged,
        message=" ".join(notes + lost),
        record=record if is_new else None,
        failure=" ".join(lost) or None,
        gates=run.gates,
    )


def previewed(run: Run) -> SetResult:
    """Describe a dry run that would go live."""
    return replace(accepted(run), preview=run)


def rejected(run: Run, cause: str) -> SetResult:
    """Describe a run that failed a gate."""
    return SetResult(run.record.set_code, Outcome.failed, cause, run.record, cause, run.gates, run)


def failed(set_code: str, error: Exception) -> SetResult:
    cause = _cause(set_code, error)
    return SetResult(set_code, Outcome.failed, cause, failure=cause)


def with_failure(run: Run, stage: str, error: Exception) -> Run:
    """Note in a run that one of its stages that are free to fail did."""
    cause = _cause(f"{run.record.set_code}'s {stage} stage", error)
    return run.with_record(failed_stages=run.record.failed_stages | {stage: cause})


def note_in_ledger(home: Home, result: SetResult, policy: dict[str, Any]) -> None:
    """Store a set's failure, or that its live ratings are up to date and follow `policy`."""
    with update_ledger(home, result.set_code) as state:
        state.failure = result.failure
        if result.outcome is not Outcome.failed:
            state.policy = policy
            state.checked_at = dt.datetime.now(dt.UTC)


def forget_other_failures(home: Home, set_codes: list[str]) -> None:
    """Forget a set that once failed and now has no drafts, as after a cube is renamed."""
    for set_code in set(read_ledger(home).sets) - set(set_codes):
        with update_ledger(home, set_code) as state:
            state.failure = None


def _cause(subject: str, error: Exception) -> str:
    """Put an error into words, and log the traceback of a bug. A full disk ends the whole night."""
    if is_disk_full(error):
        raise error
    if not isinstance(error, DraftcalError | OSError):
        log.warning(
            "%s failed unexpectedly:\n%s", subject, "".join(traceback.format_exception(error)).rstrip()
        )
    return describe(error)
