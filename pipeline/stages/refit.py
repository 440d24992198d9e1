"""Around each calibration: which sets need one, and whether its ratings go live. The caller holds the lock."""

import glob
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pipeline.errors import DraftcalError, NotPublishedError, SettingsError
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.release import gates
from pipeline.release.disk import discard
from pipeline.release.history import remember
from pipeline.release.ledger import Entry, editing, read_ledger, remembered
from pipeline.release.runs import Run, RunRecord
from pipeline.settings import Settings
from pipeline.stages.calibrate.job import Job, inputs_of, remember_priors, snapshot_folder
from pipeline.warehouse.database import open_warehouse
from pipeline.warehouse.snapshot import read_snapshot, set_codes, write_snapshot

STRAY_BELOW = 10  # drafts: so few of a set that lacks its card file are passed over, and are no failure


class Result(StrEnum):
    published = "published"
    forced = "forced"
    unchanged = "unchanged"
    held = "held"
    skipped = "skipped"
    failed = "failed"


@dataclass(frozen=True)
class Outcome:
    set_code: str
    result: Result
    message: str = ""
    record: RunRecord | None = None  # of the run that was judged


@dataclass(frozen=True)
class Wishes:
    is_named: bool = False  # the user asked for these sets by name
    force: bool = False  # publish in spite of a failed gate
    refit: bool = False  # fit even if nothing has changed


def sets_to_check(home: Home, settings: Settings, named: Sequence[str] = ()) -> list[list[str]]:
    """The named sets, or else all with drafts or ratings, in waves: a set comes after its `weights_from`."""
    codes = set(named) or _known_sets(home)
    order = TopologicalSorter({code: {settings.for_set(code).weights_from or ""} & codes for code in codes})
    try:
        order.prepare()
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        raise SettingsError(f"draftcal.toml: weights_from goes in a circle ({circle}). Remove one.") from None
    waves = []
    while wave := sorted(order.get_ready()):
        waves.append(wave)
        order.done(*wave)
    return waves


def plan(home: Home, settings: Settings, set_code: str, wishes: Wishes) -> Job | Outcome:
    """The calibration to run, or the set's outcome if none is needed."""
    state = read_ledger(home).of(set_code)
    if state.is_held:
        lift = f"`draftcal rollback --set {set_code} --lift`"
        return Outcome(set_code, Result.held, f"It is held at {state.live_run_id} until {lift}.")
    job = _job(home, settings, set_code)
    if not (wishes.is_named or state.runs) and (lack := _lack_of_a_stray_set(home, settings, job)):
        return Outcome(set_code, Result.skipped, lack)
    if wishes.refit:
        return job
    inputs = inputs_of(home, settings, job)
    if job.parent_run_id and remembered(home, job.parent_run_id).record.inputs == inputs:
        with editing(home, set_code) as state:
            state.confirm()
        return Outcome(
            set_code, Result.unchanged, "No new logs and no changed settings, so nothing was refitted."
        )
    if run_id := _fitted_before(home, job, inputs):
        return adopt(home, run_id, force=wishes.force)
    return job


def adopt(home: Home, run_id: str, *, force: bool = False) -> Outcome:
    """Put a run through the gates, record the verdict, and make it the set's live run if it may be."""
    run = Run.named(home, run_id)
    record, verdicts = run.record, gates.judge(run)
    failed = {gate.name for gate in verdicts if gate.status == "failed"}
    can_be_forced = gates.FINITE not in failed
    entry = Entry(
        run_id=run_id,
        status="published" if not failed else "forced" if force and can_be_forced else "failed",
        gates=verdicts,
    )
    with editing(home, record.set_code) as state:
        if not state.entry(run_id):
            remember(home, run)
        state.runs = [*(each for each in state.runs if each.run_id != run_id), entry]
        if entry.status == "failed":
            kept = "The earlier ratings stay live" if state.live_run_id else "No ratings were published"
            state.failure = f"{entry.faults} {kept}{'; --force overrides the gate' * can_be_forced}."
        else:
            state.live_run_id = run_id
            state.confirm()
    return Outcome(record.set_code, Result(entry.status), state.failure or entry.faults, record)


def fail(home: Home, set_code: str, error: BaseException) -> Outcome:
    """Record why a set could not be calibrated. A mistyped code leaves no trace."""
    message = str(error)
    if not isinstance(error, DraftcalError | OSError):
        message = f"{type(error).__name__}: {error}"
        log.warning(
            "%s failed unexpectedly:\n%s", set_code, "".join(traceback.format_exception(error)).rstrip()
        )
    with editing(home, set_code) as state:
        if state.runs or snapshot_folder(home, set_code).exists():
            state.failure = message
    return Outcome(set_code, Result.failed, message)


def calibrate_set(
    home: Home, settings: Settings, set_code: str, wishes: Wishes, priors: Sequence[Path] | None = None
) -> Outcome:
    """Plan, fit and judge one set in this process. `priors` replace those that are remembered."""
    if priors is not None:
        remember_priors(home, settings, _job(home, settings, set_code).set_code, priors)
    try:
        job = plan(home, settings, set_code, wishes)
        if isinstance(job, Outcome):
            return job
        return adopt(home, fit(home, settings, job), force=wishes.force)
    except DraftcalError as error:
        return fail(home, set_code, error)


def fit(home: Home, settings: Settings, job: Job) -> str:
    """Calibrate, and give the run's id. This alone can run on a worker."""
    from pipeline.stages.calibrate.step import calibrate  # slow to import, and not needed on a quiet night

    return calibrate(home, settings, job).run_id


def _known_sets(home: Home) -> set[str]:
    """A set that once failed and now has no drafts, as after a cube is renamed, is forgotten."""
    ledger = read_ledger(home)
    with open_warehouse(home.warehouse) as connection:
        codes = {*set_codes(connection), *(code for code, state in ledger.sets.items() if state.runs)}
    for code in set(ledger.sets) - codes:
        with editing(home, code) as state:
            state.failure = None
    return codes


def _job(home: Home, settings: Settings, set_code: str) -> Job:
    """A live run whose folder was deleted is no parent, so its set is fitted afresh."""
    live = {code: run for code, run in read_ledger(home).live_runs.items() if (home.runs / run).exists()}
    donor = settings.for_set(set_code).weights_from
    with open_warehouse(home.warehouse) as connection:
        fingerprint = write_snapshot(connection, set_code, settings, snapshot_folder(home, set_code))
    if donor == set_code:
        raise SettingsError(f"draftcal.toml: weights_from of {set_code} must name another set.")
    if donor and donor not in live:
        raise NotPublishedError(
            f"{set_code} takes its weights from {donor}, which has no ratings. "
            f"Run `draftcal calibrate --set {donor}` first, or remove weights_from from draftcal.toml."
        )
    return Job(set_code, fingerprint, live.get(set_code), live[donor] if donor else None)


def _lack_of_a_stray_set(home: Home, settings: Settings, job: Job) -> str | None:
    snapshot = read_snapshot(job.snapshot(home))
    if len(snapshot.drafts) < STRAY_BELOW and snapshot.unknown_share > settings.cards.max_unknown_share:
        return f"It has under {STRAY_BELOW} drafts, and unknown cards. To rate it, add its card file to data/raw."
    return None


def _fitted_before(home: Home, job: Job, inputs: dict[str, str]) -> str | None:
    """A run that would only be repeated: one that failed a gate, or whose process died before the gates."""
    state = read_ledger(home).of(job.set_code)
    for folder in sorted(home.runs.glob(f"{glob.escape(folder_name(job.set_code))}-*"), reverse=True):
        entry = state.entry(folder.name)
        if folder.suffix == ".part" or (entry and entry.status != "failed"):
            continue
        try:
            record = Run(folder).record
        except (OSError, ValueError):  # a power cut can leave a run that was never flushed
            continue
        if record.set_code != job.set_code:
            continue
        if (record.inputs, record.parent_run_id) == (inputs, job.parent_run_id):
            return record.run_id
        if not entry:
            discard(folder)
    return None
