"""A run in a few lines: the top of its report, and the whole of its Prefect artifact."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.report.checks import checks_by_pod
from pipeline.report.data import LEAST_CHANGE, ReportData
from pipeline.report.rendering import number, percent, signed


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    remark: str


def verdict(findings: ReportData) -> str:
    run = findings.run
    if run.apn_rmse is None:
        basis = "priors and card facts" if _has_prior(findings) else "card facts alone"
        return f"{run.set_code} has no drafts to learn from yet, so its ratings rest on {basis} and are unchecked."
    if not run.has_converged:
        return f"The calibration of {run.set_code} did not converge, so its bots do not match the humans' pick numbers."
    basis = ", on too few drafts for its ratings to have settled" if run.is_thin else ""
    if run.has_card_table and run.is_thin:
        basis = " on a card table" + (
            f" and {run.training_drafts:,} drafts" if run.training_drafts else " alone"
        )
    sentences = [f"{run.set_code} is calibrated{basis}."] if basis or run.holdout_top1 is None else []
    if run.holdout_top1 is not None:
        sentences.append(
            f"The {run.set_code} bots make the human's pick {run.holdout_top1:.0%} of the time "
            "in drafts that they never saw."
        )
    if run.forward_top1 is not None:
        drafts = "draft" if run.forward_drafts == 1 else f"{run.forward_drafts:,} drafts"
        sentences.insert(
            0,
            f"The last run's bots made the human's pick {run.forward_top1:.0%} of the time in the {drafts} since.",
        )
    return " ".join(sentences)


def marked_checks(findings: ReportData) -> str:
    """Say which of the marked checks matter."""
    marked = [
        (pod.pod_type, line)
        for pod in checks_by_pod(findings)
        for line in pod.comparisons + pod.distances
        if line.is_off
    ]
    serious = [
        f"{line.label} in the {pod} pod ({line.bot}{f', against {line.human}' if line.gap else ''})"
        for pod, line in marked
        if line.matters
    ]
    if serious:
        return f"Marked checks: {len(marked)}. A player could notice these: {'; '.join(serious)}."
    if marked:
        return (
            f"Marked checks: {len(marked)}. They do not matter, since each is small or compares unlike pods."
        )
    return "No check is off by more than sampling explains." if findings.checks else ""


def cautions(findings: ReportData) -> list[str]:
    notes = list(findings.notes)
    if not findings.run.training_drafts and not _has_prior(findings):
        notes.append(
            "Until there are logs, give a 17Lands card table or a set review to `draftcal calibrate --prior`."
        )
    if findings.run.apn_rmse is not None and 2 * sum(each.is_well_known for each in findings.cards) < len(
        findings.cards
    ):
        notes.append(
            f"Most cards were taken under {WELL_KNOWN} times, so their targets lean on the model's own APN. "
            "A small APN error says little about them."
        )
    moved = {"win rates": findings.blended, "overrides": findings.overridden}
    changes = [cause for cause, cards in moved.items() if cards]
    if changes:
        notes.append(
            f"{' and '.join(changes).capitalize()} changed the ratings after calibration. "
            "The verdict and the checks are of the ratings before that."
        )
    unknown = sum(not each.card.is_known for each in findings.cards)
    if unknown:
        notes.append(f"No card file describes {unknown} of the cards, so the bots take them for colourless.")
    elif not any(each.card.oracle_text for each in findings.cards):
        notes.append(
            "No card has rules text, so the bots know no removal or tricks. Ingest the set's Scryfall file."
        )
    return notes


def headlines(findings: ReportData) -> list[Headline]:
    run = findings.run
    held_out = findings.check("holdout_apn_rmse")
    lines = []
    if run.forward_top1 is not None:
        margin = f"±{percent(1.96 * run.forward_top1_se)}; " if run.forward_top1_se else ""
        lines.append(
            Headline(
                "Forward top-1", percent(run.forward_top1), f"{margin}the last run's bots, on new drafts"
            )
        )
    if run.forward_apn_rmse is not None:
        lines.append(
            Headline("Forward APN error", number(run.forward_apn_rmse), "with the new drafts' own noise")
        )
    if run.holdout_top1 is not None:
        margin = f"±{percent(1.96 * run.holdout_top1_se)}; " if run.holdout_top1_se else ""
        before = f"{margin}{percent(run.holdout_top1_before)} before calibration"
        lines.append(Headline("Held-out top-1", percent(run.holdout_top1), before))
    if held_out and held_out.bot is not None:
        lines.append(
            Headline(
                "Held-out APN error",
                number(held_out.bot),
                f"the fitted humans' own is {number(held_out.human)}",
            )
        )
    if run.apn_rmse is not None:
        before = f"what the loop minimises; {number(run.apn_rmse_before)} before it"
        lines.append(Headline("APN error, from the target", number(run.apn_rmse), before))
    age = f"; the half-life is {run.half_life_days:.1f} days" if run.half_life_days else ""
    return [
        *lines,
        Headline("Drafts fitted", f"{run.training_drafts:,}", f"{run.holdout_drafts:,} more held out{age}"),
    ]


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
    figures = (("APN error", "apn_rmse", ".2f"), ("Held-out top-1", "top1", ".1%"))
    return [
        Headline(
            f"{label}, once blended",
            number(after, spec),
            f"{number(cost[f'{name}_before'], spec)} as a pure mimic",
        )
        for label, name, spec in figures
        if (after := cost[f"{name}_after"]) is not None
    ]


def summary_markdown(findings: ReportData) -> str:
    run = findings.run
    pods = checks_by_pod(findings)
    blocks = [
        f"# {_text(run.set_code)}",
        f"**{_text(verdict(findings))}**",
        *map(
            _text,
            [f"Cohort: {run.cohort}", *cautions(findings), marked_checks(findings), blend_sentence(findings)],
        ),
        _table(
            "",
            ["Figure", "Value", "Note"],
            [(h.label, h.value, h.remark) for h in headlines(findings) + blend_costs(findings)],
        ),
        _table(
            "Checks",
            ["Pod", "Check", "Humans", "Bots", "Gap"],
            [
                (p.pod_type, c.label, c.human, c.bot, f"{c.gap} {c.noise}")
                for p in pods
                for c in p.comparisons + p.decks
            ],
        ),
        _table(
            "Cards that fit worst",
            ["Card", "Target APN", "Bot APN", "Gap"],
            [
                (c.card.name, number(c.target_apn), number(c.bot_apn), signed(c.gap))
                for c in findings.worst_fits
            ],
        ),
        _table(
            "Movers since the last run",
            ["Card", "Rating", "Change"],
            [(c.card.name, number(c.rating), signed(c.movement)) for c in findings.movers],
        ),
        _text(f"Run {run.run_id}. {findings.credit}"),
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
