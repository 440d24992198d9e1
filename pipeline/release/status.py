"""What is live in a home, how old it is, and what failed; and the notices that tell of a failed night."""

import datetime as dt
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.errors import DraftcalError, describe
from pipeline.home import Home
from pipeline.progress import log
from pipeline.release.damage import find_damage
from pipeline.release.folders import Frozen, RunFolder
from pipeline.release.ledger import (
    Manifest,
    SetState,
    current_manifest,
    is_locked,
    read_ledger,
    read_model,
    write_model,
)
from pipeline.release.rollback import restorable
from pipeline.settings import Settings, load_settings

LAST_RUN = "last_run.json"
DAMAGE_NAMED = 5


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
    newest_draft_at: dt.datetime | None
    steered: tuple[str, ...]  # a sentence for each batch of drafts that is kept out for steering it


class Status(Frozen):
    is_ok: bool
    problems: tuple[str, ...]
    is_running: bool
    release: Path | None
    published_at: dt.datetime | None
    last_run: LastRun | None
    sets: tuple[SetStatus, ...]


def read_status(home: Home, settings: Settings) -> Status:
    """Gather the state of a home, and a sentence for each of its problems."""
    is_running = home.processed.exists() and is_locked(home)
    stale_hours = settings.release.stale_after_hours
    manifest = current_manifest(home)
    ledger = read_ledger(home)
    last_run = read_model(home.processed / LAST_RUN, LastRun)
    live = manifest.live_runs if manifest else {}
    sets = [
        _of_set(home, code, ledger.of(code), manifest, stale_hours) for code in sorted({*ledger.sets, *live})
    ]
    problems = [f"{each.set_code} failed. {each.failure}" for each in sets if each.failure]
    problems += [
        f"{each.set_code} is stale: no run has checked it for over {stale_hours:g} hours. "
        "Check the schedule, or run `draftcal run`."
        for each in sets
        if each.is_stale
    ]
    problems += [note.description for note in (manifest.steered if manifest else ()) if note.is_latest]
    problems += release_problems(home, settings)
    if last_run and last_run.error:
        problems.append(f"The last run failed. {last_run.error}")
    elif last_run and not last_run.finished_at and not is_running:
        problems.append("The last run was cut short. Run `draftcal run` again.")
    damaged = [] if is_running else [str(path) for path in find_damage(home, ledger)]
    if damaged:
        more = f" and {len(damaged) - DAMAGE_NAMED} more" if damaged[DAMAGE_NAMED:] else ""
        problems.append(
            f"Damaged or missing: {', '.join(damaged[:DAMAGE_NAMED])}{more}. `draftcal run` mends what it can."
        )
    elif ledger.live_runs != live and not is_running:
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


def release_problems(home: Home, settings: Settings) -> Iterator[str]:
    """Yield the current release's missing reports, and its sets whose logs have stopped arriving."""
    manifest = current_manifest(home)
    if not manifest:
        return
    yield from manifest.faults
    for code in manifest.live_runs:
        days = settings.for_set(code).max_draft_age_days or settings.release.max_draft_age_days
        if not days:
            continue
        newest = manifest.newest_drafts.get(code)
        if not newest:
            yield f"{code} has no draft with a date, so max_draft_age_days cannot be checked."
        elif _hours_since(newest.replace(tzinfo=dt.UTC)) > 24 * days:
            yield (
                f"The newest draft of {code} is from {newest:%Y-%m-%d}, and max_draft_age_days is {days:g}. "
                "Check that its logs are still arriving."
            )


@contextmanager
def recording_last_run(home: Home) -> Iterator[list[str]]:
    """Record a run's start and its end, so that one that was killed shows too. The block can add faults."""
    path = home.processed / LAST_RUN
    started_at = _now()
    faults: list[str] = []
    write_model(path, LastRun(started_at=started_at))
    try:
        yield faults
    except BaseException as error:
        faults.append(describe(error))
        raise
    finally:
        with suppress(OSError):  # a full disk leaves the run unfinished, which also shows
            write_model(
                path, LastRun(started_at=started_at, finished_at=_now(), error=" ".join(faults) or None)
            )


@contextmanager
def notifying(home: Home) -> Iterator[None]:
    """If the block fails, tell the Apprise URLs in the settings and in DRAFTCAL_NOTIFY."""
    try:
        yield
    except Exception as error:
        urls = os.environ.get("DRAFTCAL_NOTIFY", "").split()
        with suppress(DraftcalError, OSError):  # the settings may be what failed
            urls += [url.get_secret_value() for url in load_settings(home.settings_file).nightly.notify]
        for number, url in enumerate(dict.fromkeys(urls), 1):
            _notify(number, url, f"draftcal failed in {home.root}", describe(error))
        raise


def _notify(number: int, url: str, title: str, body: str) -> None:
    """Send one notice. The URL holds a token, so a warning gives only its number."""
    import apprise

    sender = apprise.Apprise()
    if not sender.add(url):
        log.warning("Notice %d was not sent, since Apprise does not understand its URL.", number)
    elif not sender.notify(body, title, apprise.NotifyType.FAILURE, apprise.NotifyFormat.TEXT):
        log.warning("Notice %d could not be delivered. Check its URL.", number)


def _of_set(
    home: Home, code: str, state: SetState, manifest: Manifest | None, stale_hours: float
) -> SetStatus:
    run_id = manifest.live_runs.get(code) if manifest else None
    record = None
    with suppress(DraftcalError):  # damage is a problem of its own
        record = RunFolder.in_history(home, run_id).record if run_id else None
    checked_at = state.checked_at or (record.finished_at if record else None)
    steered = manifest.steered if manifest else ()
    return SetStatus(
        set_code=code,
        run_id=run_id,
        fitted_at=record.fitted_at if record else None,
        checked_at=checked_at,
        age_hours=_hours_since(record.fitted_at) if record else None,
        cohort=record.cohort if record else None,
        is_forced=any(entry.run_id == run_id and entry.status == "forced" for entry in state.runs),
        is_held=state.is_held,
        is_stale=checked_at is not None and not state.is_held and _hours_since(checked_at) > stale_hours,
        failure=state.failure,
        other_runs=tuple(e.run_id for e in reversed(restorable(home, state)) if e.run_id != run_id),
        newest_draft_at=manifest.newest_drafts.get(code) if manifest else None,
        steered=tuple(note.description for note in steered if note.set_code == code),
    )


def _hours_since(moment: dt.datetime) -> float:
    return (_now() - moment) / dt.timedelta(hours=1)


def _now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)
