"""A run in a few lines: the top of its report, and the whole of its Prefect artifact."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.report.checks import LABELS, JudgedCheck, judge_checks, unmade_checks
from pipeline.report.data import LEAST_CHANGE, ReportData, RunSummary
from pipeline.report.rendering import counted, margin, number, percent, signed

FEWEST_FOR_AN_ERROR = 10  # drafts


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    remark: str
    error: str = ""


@dataclass(frozen=True)
class Summary:
    """What is said of a run, with the one list of checks that it is all made from."""

    checks: list[JudgedCheck]
    verdict: str
    cautions: list[str]
    check_counts: str
    unchecked: str
    headlines: list[Headline]


def summarise(findings: ReportData) -> Summary:
    checks = judge_checks(findings)
    noticeable = [check for check in checks if check.is_noticeable]
    unmade = unmade_checks(findings, checks)
    return Summary(
        checks=checks,
        verdict=_verdict(findings, noticeable),
        cautions=[*_cautions(findings), *map(_noticeable_caution, noticeable)],
        check_counts=_check_counts(checks),
        unchecked=f"Not checked: {'; '.join(unmade)}." if unmade else "",
        headlines=_headlines(findings.run, checks),
    )


def _verdict(findings: ReportData, noticeable: Sequence[JudgedCheck]) -> str:
    run = findings.run
    if not run.has_converged:
        return f"The calibration of {run.set_code} did not converge, so its bots may not match the humans."
    sentences = []
    if run.forward_top1 is not None and run.forward_drafts:
        sentences.append(
            f"The last run's bots made the human's pick {run.forward_top1:.0%} of the time "
            f"in the {counted(run.forward_drafts, 'draft')} since."
        )
    sentences.append(_basis(findings))
    if run.holdout_top1 is not None:
        sentences.append(
            f"The {run.set_code} bots make the human's pick {run.holdout_top1:.0%} of the time "
            f"in {counted(run.holdout_drafts, 'draft')} that they never saw."
        )
    if noticeable:
        sentences.append(f"The bots are noticeably off in {counted(len(noticeable), 'check')}.")
    return " ".join(filter(None, sentences))


def _basis(findings: ReportData) -> str:
    """Say what the ratings rest on, unless that is enough drafts and some were held out."""
    run = findings.run
    drafts = counted(run.training_drafts, "draft")
    if run.apn_rmse is None and run.training_drafts:
        return (
            f"{run.set_code} is fitted to {drafts} of another shape, so its bots are unchecked in this one."
        )
    if run.apn_rmse is None:
        return f"{run.set_code} has no drafts to learn from yet, so its ratings rest on {_priors(findings)}."
    if run.has_card_table and not run.training_drafts:
        return f"{run.set_code} is calibrated on a card table alone."
    if run.has_card_table and run.is_thin:
        return f"{run.set_code} is calibrated on a card table and {drafts}."
    if run.is_thin:
        return f"{run.set_code} is calibrated on {drafts}, too few for its ratings to have settled."
    return f"{run.set_code} is calibrated on {drafts}." if run.holdout_top1 is None else ""


def _priors(findings: ReportData) -> str:
    if findings.run.has_card_table:
        return "a card table and card facts"
    if findings.run.grades:
        return "reviewers' grades and card facts"
    return "priors and card facts" if _has_prior(findings) else "card facts alone"


def _check_counts(checks: Sequence[JudgedCheck]) -> str:
    """Count the checks that were judged, those that are marked in each pod, and those that could not be judged."""
    judged = sum(check.is_judged for check in checks)
    unjudged = len(checks) - judged
    marked = Counter(check.row.pod_type for check in checks if check.is_marked)
    sentences = []
    if marked:
        by_pod = ", and ".join(f"{count} in the {pod} pod" for pod, count in marked.items())
        sentences.append(
            f"Checks marked as further off than sampling explains: {marked.total()} of {judged} ({by_pod})."
        )
    elif judged:
        sentences.append(f"Checks marked as further off than sampling explains: 0 of {judged}.")
    if unjudged:
        sentences.append(f"Checks not judged, since their sampling error is unknown: {unjudged}.")
    return " ".join(sentences)


def _noticeable_caution(check: JudgedCheck) -> str:
    against = f", against the humans' {check.human}" if check.gap else " picks"
    return f"A player could notice this in the {check.row.pod_type} pod. {check.label}: {check.bot}{against}."


def _cautions(findings: ReportData) -> list[str]:
    """List what a reader must know of the run's data, the gravest first."""
    cautions = [
        _taken_back_caution(findings),
        *findings.notes,
        _few_picks_caution(findings),
        _changes_caution(findings),
        _card_facts_caution(findings),
    ]
    return [caution for caution in cautions if caution]


def _taken_back_caution(findings: ReportData) -> str:
    run = findings.run
    gone = findings.taken_back
    remedy = f"`draftcal calibrate --set {run.set_code}` makes ratings from the drafts that are left."
    if gone.drafts:
        bound = "" if gone.is_exact else "at least "
        return (
            f"These ratings rest on drafts that were taken back. They were fitted and checked on "
            f"{counted(run.training_drafts + run.holdout_drafts, 'draft')}, and {bound}{gone.drafts:,} of them "
            f"{'has' if gone.drafts == 1 else 'have'} since been unloaded, replaced or screened out. {remedy}"
        )
    if not gone.is_exact:
        return (
            "These ratings may rest on drafts that were taken back: a file is unloaded or a draft is screened out, "
            f"and this run does not list all of its drafts. {remedy}"
        )
    return ""


def _few_picks_caution(findings: ReportData) -> str:
    if not findings.run.training_drafts and not _has_prior(findings):
        return (
            "Until there are logs, give a 17Lands card table or a set review to `draftcal calibrate --prior`."
        )
    well_known = sum(each.is_well_known for each in findings.cards)
    if findings.run.apn_rmse is not None and well_known < len(findings.cards) / 2:
        return (
            f"Most cards were taken under {WELL_KNOWN} times, so their targets lean on the model's own APN. "
            "A small APN error says little about them."
        )
    return ""


def _changes_caution(findings: ReportData) -> str:
    causes = []
    if findings.blended:
        causes.append("win rates")
    if findings.overridden or findings.overridden_pairs:
        causes.append("overrides")
    if not causes:
        return ""
    return (
        f"{' and '.join(causes).capitalize()} changed the bots after calibration. "
        "The verdict and the checks are of the bots before that."
    )


def _card_facts_caution(findings: ReportData) -> str:
    unknown = sum(not each.card.is_known for each in findings.cards)
    if unknown:
        return f"No card file describes {unknown} of the cards, so the bots take them for colourless."
    if not any(each.card.oracle_text for each in findings.cards):
        return (
            "No card has rules text, so the bots know no removal or tricks. Ingest the set's Scryfall file."
        )
    return ""


def _headlines(run: RunSummary, checks: Sequence[JudgedCheck]) -> list[Headline]:
    """List those of the run's main figures that were measured."""
    skilled = {check.row.name: check for check in checks if check.row.pod_type == "skilled"}
    lines = []
    if run.forward_top1 is not None:
        error = _top1_error(run.forward_top1_se, run.forward_drafts or 0)
        lines.append(
            Headline("Forward top-1", percent(run.forward_top1), "the last run's bots, on new drafts", error)
        )
    if run.forward_apn_rmse is not None:
        lines.append(
            Headline("Forward APN error", number(run.forward_apn_rmse), "with the new drafts' own noise")
        )
    if run.holdout_top1 is not None:
        error = _top1_error(run.holdout_top1_se, run.holdout_drafts)
        remark = f"{percent(run.holdout_top1_before)} before calibration"
        lines.append(Headline("Held-out top-1", percent(run.holdout_top1), remark, error))
    held_out = skilled.get("holdout_apn_rmse")
    if held_out:
        lines.append(Headline(held_out.label, held_out.bot, f"the fitted humans' own is {held_out.human}"))
    target = skilled.get("target_apn_rmse")
    if target:
        remark = (
            f"{number(run.apn_rmse_before)} before calibration; the simulation's own noise is {target.noise}"
        )
        lines.append(Headline(target.label, target.bot, remark))
    if run.training_drafts:
        age = f"; the half-life is {run.half_life_days:.1f} days" if run.half_life_days else ""
        others = f"{run.holdout_drafts:,} more" if run.holdout_drafts else "none"
        lines.append(Headline("Drafts fitted", f"{run.training_drafts:,}", f"{others} held out{age}"))
    return lines


def _top1_error(se: float | None, drafts: int) -> str:
    return margin(se, ".1%") if drafts >= FEWEST_FOR_AN_ERROR else "± unknown"


def blend_sentence(findings: ReportData) -> str:
    cost = findings.blend_cost
    if not cost:
        return ""
    shifts = [abs(each.blend_shift) for each in findings.cards]
    return (
        f"With optimise = {cost['optimise']:g}, win rates from the {cost['source']} moved "
        f"{sum(shift >= LEAST_CHANGE for shift in shifts)} ratings, by up to {number(max(shifts, default=0))}."
    )


def blend_costs(findings: ReportData) -> list[Headline]:
    """Return what the blend cost in human likeness, where there are humans to measure it by."""
    cost = findings.blend_cost
    if not cost:
        return []
    figures = ((LABELS["target_apn_rmse"], "apn_rmse", ".2f"), ("Held-out top-1", "top1", ".1%"))
    lines = []
    for label, name, spec in figures:
        before = cost[f"{name}_before"]
        after = cost[f"{name}_after"]
        if after is not None:
            lines.append(
                Headline(
                    f"{label}, once blended", number(after, spec), f"{number(before, spec)} as a pure mimic"
                )
            )
    return lines


def summary_markdown(findings: ReportData) -> str:
    run = findings.run
    summary = summarise(findings)
    paragraphs = [
        findings.credit,
        f"Cohort: {run.cohort}",
        *summary.cautions,
        summary.check_counts,
        summary.unchecked,
        blend_sentence(findings),
    ]
    headlines = [
        (line.label, f"{line.value} {line.error}", line.remark)
        for line in summary.headlines + blend_costs(findings)
    ]
    checks = [
        (check.row.pod_type, check.label, check.human, check.bot, check.gap, check.noise)
        for check in summary.checks
        if check.kind in ("figure", "deck")
    ]
    worst_fits = [
        (each.card.name, number(each.target_apn), number(each.bot_apn), signed(each.gap))
        for each in findings.worst_fits
    ]
    movers = [(each.card.name, number(each.rating), signed(each.movement)) for each in findings.movers]
    blocks = [
        f"# {_text(run.set_code)}",
        f"**{_text(summary.verdict)}**",
        *map(_text, paragraphs),
        _table("", ["Figure", "Value", "Note"], headlines),
        _table("Bots beside humans", ["Pod", "Check", "Humans", "Bots", "Gap", "95%"], checks),
        _table("Cards that fit worst", ["Card", "Target APN", "Bot APN", "Gap"], worst_fits),
        _table("Movers since the last run", ["Card", "Rating", "Change"], movers),
        _text(f"Run {run.run_id}."),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _has_prior(findings: ReportData) -> bool:
    return any("prior" in each.origin for each in findings.cards)


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in rows]
    head = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    if title:
        head.insert(0, f"## {title}\n")
    return "\n".join(head + lines) if lines else ""


def _text(text: str) -> str:
    """Escape text into one line that Markdown shows as it is."""
    return re.sub(
        r"[\\`*_\[\]<>|&~#$@]|:(?=//)|(?<=www)\.", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split())
    )
