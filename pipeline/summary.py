"""What a night did, in words."""

from collections.abc import Mapping

from pipeline.home import Home
from pipeline.outcomes import NightResult, Outcome
from pipeline.release.folders import RunRecord
from pipeline.text.terminal import printable
from pipeline.warehouse.database import open_release_database, query

TOP_CARDS = 5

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
    if record.drafts_at_last_fit and record.drafts_at_last_fit < record.training_drafts:
        added = record.training_drafts - record.drafts_at_last_fit
        rows["Fit"] = (
            f"It stands: the drafts added since move no card beyond its error (training drafts: {added:,})."
        )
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
