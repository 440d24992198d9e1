"""What is live in a home, how old it is, and what failed."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.home import Home
from pipeline.release.disk import read_model, write_model
from pipeline.release.ledger import SetState, current_manifest, read_ledger, remembered, restorable
from pipeline.release.lock import is_locked
from pipeline.release.runs import Frozen

LAST_RUN = "last_run.json"


class LastRun(Frozen):
    """The nightly flow's latest run as a whole. A set's own failure is in the ledger."""

    format_version: int = 1
    started_at: dt.datetime
    finished_at: dt.datetime | None = None
    error: str | None = None


class SetStatus(Frozen):
    set_code: str
    run_id: str | None
    fitted_at: dt.datetime | None
    checked_at: dt.datetime | None
    age_hours: float | None  # since the fit
    cohort: str | None
    is_forced: bool
    is_held: bool
    is_stale: bool
    failure: str | None
    other_runs: tuple[str, ...]  # that a rollback can restore, newest first


class Status(Frozen):
    is_ok: bool
    problems: tuple[str, ...]
    is_running: bool
    release: Path | None
    published_at: dt.datetime | None
    last_run: LastRun | None
    sets: tuple[SetStatus, ...]


@contextmanager
def watched(home: Home) -> Iterator[list[str]]:
    """Record a run's start and its end, so that one that was killed shows too. The block can add faults."""
    path, started_at = home.processed / LAST_RUN, _now()
    faults: list[str] = []
    write_model(path, LastRun(started_at=started_at))
    try:
        yield faults
    except BaseException as error:
        faults.append((str(error) or repr(error)) if isinstance(error, Exception) else "It was interrupted.")
        raise
    finally:
        with suppress(OSError):  # a full disk leaves the run unfinished, which also shows
            write_model(
                path, LastRun(started_at=started_at, finished_at=_now(), error=" ".join(faults) or None)
            )


def read_status(home: Home, stale_hours: float) -> Status:
    """Ratings are stale when no run has found them up to date for that long, however old their fit is."""
    is_running = home.processed.exists() and is_locked(home)
    manifest, ledger = current_manifest(home), read_ledger(home)
    last_run = read_model(home.processed / LAST_RUN, LastRun)
    live = manifest.live_runs if manifest else {}
    sets = [
        _of_set(home, code, ledger.of(code), live.get(code), stale_hours)
        for code in sorted({*ledger.sets, *live})
    ]
    problems = [f"{each.set_code} failed. {each.failure}" for each in sets if each.failure]
    problems += [
        f"{each.set_code} is stale: no run has checked it for over {stale_hours:g} hours. "
        "Check the schedule, or run `draftcal run`."
        for each in sets
        if each.is_stale
    ]
    if last_run and last_run.error:
        problems.append(f"The last run failed. {last_run.error}")
    elif last_run and not last_run.finished_at and not is_running:
        problems.append("The last run was cut short. Run `draftcal run` again.")
    if manifest and (lost := [name for name in manifest.files if not (home.current / name).exists()]):
        problems.append(f"The current release lacks {lost[0]}. `draftcal ingest` publishes a whole one.")
    if ledger.live_runs != live and not is_running:
        problems.append("Ratings are waiting to be published. Run `draftcal ingest`.")
    elif not live:
        problems.append(f"No ratings are published in {home.root}. Run `draftcal run`.")
    return Status(
        is_ok=not problems,
        problems=tuple(problems),
        is_running=is_running,
        release=home.current.resolve() if manifest else None,
        published_at=manifest.published_at if manifest else None,
        last_run=last_run,
        sets=tuple(sets),
    )


def _of_set(home: Home, set_code: str, state: SetState, run_id: str | None, stale_hours: float) -> SetStatus:
    record = remembered(home, run_id).record if run_id else None
    checked_at = state.checked_at or (record.finished_at if record else None)
    return SetStatus(
        set_code=set_code,
        run_id=run_id,
        fitted_at=record.finished_at if record else None,
        checked_at=checked_at,
        age_hours=_hours_since(record.finished_at) if record else None,
        cohort=record.cohort if record else None,
        is_forced=any(entry.run_id == run_id and entry.status == "forced" for entry in state.runs),
        is_held=state.is_held,
        is_stale=checked_at is not None and not state.is_held and _hours_since(checked_at) > stale_hours,
        failure=state.failure,
        other_runs=tuple(
            entry.run_id for entry in reversed(restorable(home, state)) if entry.run_id != run_id
        ),
    )


def _hours_since(moment: dt.datetime) -> float:
    return (_now() - moment) / dt.timedelta(hours=1)


def _now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)
