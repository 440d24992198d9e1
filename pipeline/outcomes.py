"""What a night did with each set: as results, in the ledger, and in words."""

import datetime as dt
import traceback
from collections.abc import Mapping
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
from pipeline.text.terminal import printable
from pipeline.warehouse.database import open_release_database, query

TOP_CARDS = 5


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


def faults(home: Home, night: NightResult) -> list[str]:
    """List what makes a whole night a failure."""
    found = [f"{each.set_code} failed. {each.failure}" for each in night.sets if each.failure]
    if all(each.outcome is Outcome.skipped for each in night.sets):
        found.append(
            f"No set could be calibrated. Put logs and their card files in {home.raw}, or name a set to "
            "download with --set. If drafts are loaded, check that [cohort] in draftcal.toml lets some pass."
        )
    if night.loaded and night.loaded.refusals:
        found.append(night.loaded.fault)
    return [printable(fault) for fault in (*found, *night.problems)]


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


_HEADLINES = {
    Outcome.published: "new ratings are live",
    Outcome.forced: "new ratings are live, forced past a failed gate",
    Outcome.failed: "FAILED",
}


def summary(home: Home, night: NightResult) -> str:
    """Say what a night did."""
    parts = [night.loaded.summary] if night.loaded else []
    for result in night.sets:
        rows = figures(home, result.record) if result.record else {}
        if result.outcome in (Outcome.published, Outcome.forced):
            folder = home.published(result.set_code)
            rows["Files"] = f"{folder}: {', '.join(sorted(path.name for path in folder.iterdir()))}"
        headline = _HEADLINES.get(result.outcome, result.outcome)
        parts.append(labelled(f"{result.set_code}: {headline}. {result.message}", rows))
    parts.append(f"Published {home.database}" if night.release else "Nothing changed, so the release stands.")
    return ("\n\n" if night.sets else "\n").join(parts)


def labelled(headline: str, rows: Mapping[str, str]) -> str:
    lines = [headline.rstrip(), *(f"  {label:<15} {text}" for label, text in rows.items())]
    return "\n".join(map(printable, lines))


def figures(home: Home, record: RunRecord) -> dict[str, str]:
    """Give a run's main figures, by their labels."""
    rows = {"Cohort": record.cohort}
    if record.is_thin and not record.has_card_table and home.database.exists():
        rows["Thin data"] = _how_thin(home, record)
    if record.grades:
        kind = "A card table" if record.has_card_table else "Reviews"
        rows["Priors"] = (
            f"{kind}: {record.grades_matched or 0:,} of {record.grades:,} graded names are cards of the set."
        )
    if record.half_life_days:
        rows["Half-life"] = f"{record.half_life_days:.1f} days, so recent drafts count for more."
    if record.forward_top1 is not None:
        error = (
            ""
            if record.forward_apn_rmse is None
            else f", and were {record.forward_apn_rmse:.2f} picks from their APN"
        )
        rows["Forward top-1"] = (
            f"The last run's bots predicted {record.forward_top1:.1%} of the picks in the drafts since{error} "
            f"(drafts: {record.forward_drafts:,})"
        )
    if record.apn_rmse is not None and record.apn_rmse_before is not None:
        rows["APN error"] = (
            f"{record.apn_rmse_before:.3f} picks before calibration, {record.apn_rmse:.3f} after "
            "(RMS, against the reachable target)"
        )
    if record.holdout_top1 is not None:
        margin = f"± {1.96 * record.holdout_top1_se:.1%}; " if record.holdout_top1_se else ""
        rows["Hold-out top-1"] = (
            f"{record.holdout_top1_before:.1%} before, {record.holdout_top1:.1%} after "
            f"({margin}drafts held out: {record.holdout_drafts:,})"
        )
    return rows | {"Top cards": "; ".join(record.top_cards[:TOP_CARDS])}


def _how_thin(home: Home, record: RunRecord) -> str:
    """Say how uncertain the humans' APN is. A small APN error shows that the bots match it, not that it is right."""
    with open_release_database(home.database) as release:
        ((picks, margin),) = release.execute(query("runs/apn_precision"), [record.set_code]).fetchall()
    if margin is None and record.training_drafts:
        return "Too few of the drafts are of the set's own shape to measure the humans' APN."
    if margin is None:
        return (
            "The ratings rest on card facts and reviews. Add logs, or a card table with `calibrate --prior`."
        )
    return f"Picks of the median card: {picks:.0f}, which leaves its human APN uncertain by ± {margin:.1f}."
