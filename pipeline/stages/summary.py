"""What a run says when it ends."""

from collections.abc import Sequence

from pipeline.home import Home
from pipeline.release.runs import RunRecord
from pipeline.stages.refit import Outcome, Result
from pipeline.text.terminal import printable
from pipeline.warehouse.database import open_release_database, query

TOP_CARDS = 5

_HEADLINES = {
    Result.published: "new ratings are live",
    Result.forced: "new ratings are live, forced past a failed gate",
    Result.unchanged: "unchanged",
    Result.held: "held",
    Result.skipped: "skipped",
    Result.failed: "FAILED",
}


def summary(home: Home, outcomes: Sequence[Outcome], is_published: bool) -> str:
    ending = f"Published {home.database}" if is_published else "Nothing changed, so the release stands."
    return "\n\n".join([*(_of_set(home, outcome) for outcome in outcomes), ending])


def file_faults(refusals: Sequence[str]) -> list[str]:
    remedy = "The table source_files says why; the others were loaded."
    return [f"Files refused: {len(refusals)}. {remedy}"] if refusals else []


def set_faults(home: Home, outcomes: Sequence[Outcome]) -> list[str]:
    found = [f"{each.set_code} failed. {each.message}" for each in outcomes if each.result is Result.failed]
    if all(each.result is Result.skipped for each in outcomes):
        found.append(
            f"No set could be calibrated. Put logs and their card files in {home.raw}, or name a set to "
            "download with --set. If drafts are loaded, check that [cohort] in draftcal.toml lets some pass."
        )
    return found


def _of_set(home: Home, outcome: Outcome) -> str:
    rows = _figures(home, outcome.record) if outcome.record else {}
    if outcome.result in (Result.published, Result.forced):
        folder = home.published(outcome.set_code)
        rows["Files"] = f"{folder}: {', '.join(sorted(path.name for path in folder.iterdir()))}"
    headline = f"{outcome.set_code}: {_HEADLINES[outcome.result]}. {outcome.message}".rstrip()
    lines = [headline, *(f"  {label:<15} {text}" for label, text in rows.items())]
    return "\n".join(map(printable, lines))


def _figures(home: Home, record: RunRecord) -> dict[str, str]:
    rows = {"Cohort": record.cohort}
    if record.is_thin:
        rows["Thin data"] = _how_thin(home, record.set_code)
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


def _how_thin(home: Home, set_code: str) -> str:
    """A small APN error says that the bots match these drafts, not that the drafts are enough."""
    with open_release_database(home.database) as release:
        ((picks, margin),) = release.execute(query("runs/apn_precision"), [set_code]).fetchall()
    if margin is None:
        return (
            "The ratings rest on card facts and priors. Add logs, or a set review with `calibrate --prior`."
        )
    return f"Picks of the median card: {picks:.0f}, which leaves its human APN uncertain by ± {margin:.1f}."
