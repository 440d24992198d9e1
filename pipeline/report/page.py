"""report.html: one file that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import RARITIES
from pipeline.cards.costs import is_castable
from pipeline.report.checks import checks_by_pod
from pipeline.report.data import CardFindings, ReportData
from pipeline.report.rendering import Axis, Frame, card_facts, render
from pipeline.report.summary import blend_costs, blend_sentence, cautions, headlines, verdict

HEAT_STEP = 0.15  # of rating, for each shade
HEAT_SHADES = 4
TERM_LABELS = {
    "skill": "The pilot's usual log-odds of winning",
    "card_values": "Mean value of its spells",
    "mana_value": "Mean mana value",
    "cheap_creatures": "Creatures costing 2 or less",
    "extra_colors": "Colours beyond two",
}


@dataclass(frozen=True)
class Dot:
    card: CardFindings
    x: float
    y: float
    x_se: float | None = None
    y_se: float | None = None


@dataclass(frozen=True)
class Scatter:
    frame: Frame
    dots: list[Dot]
    guide: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class Curves:
    frame: Frame
    lines: dict[str, list[tuple[int, float]]]  # by pod type


def write_report(findings: ReportData, path: Path) -> None:
    page = render(
        "report.html",
        findings=findings,
        run=findings.run,
        verdict=verdict(findings),
        cautions=cautions(findings),
        headlines=headlines(findings),
        apn_charts=_apn_charts(findings),
        errors=_convergence(findings, "error", "Error, in picks"),
        noise_ratios=_convergence(findings, "noise_ratio", "Error ÷ simulation noise"),
        rarity_charts=_rarity_charts(findings),
        rarity_shifts=_rarity_shifts(findings),
        pods=checks_by_pod(findings),
        win_chart=_win_chart(findings),
        blend_sentence=blend_sentence(findings),
        blend_costs=blend_costs(findings),
        heat=_heat,
        term_labels=TERM_LABELS,
        facts=card_facts(each.card for each in findings.cards),
        places={each.card.name: place for place, each in enumerate(findings.cards)},
        rarities=RARITIES,
        well_known=WELL_KNOWN,
    )
    path.write_text(page, encoding="utf-8")


def _apn_charts(findings: ReportData) -> dict[str, Scatter]:
    """Plot bot against human APN before the loop, after it, and in the field pod, on the same axes."""

    def dots(apn: str, se: str) -> list[Dot]:
        return [
            Dot(each, each.human_apn, getattr(each, apn), each.human_apn_se, getattr(each, se))
            for each in sorted(findings.cards, key=lambda each: each.human_picks)  # the surest on top
            if each.human_apn is not None and getattr(each, apn) is not None
        ]

    sides = {
        "before": dots("bot_apn_before", "bot_apn_se"),
        "after": dots("bot_apn", "bot_apn_se"),
        "field": dots("seat_apn", "seat_apn_se"),
    }
    picks = [1, *(value for side in sides.values() for dot in side for value in (dot.x, dot.y))]
    frame = Frame(Axis.over("Human APN", picks, 1), Axis.over("Bot APN", picks, 1))
    target = sorted(
        (c.human_apn, c.target_apn)
        for c in findings.cards
        if c.is_well_known and c.human_apn and c.target_apn
    )
    return {
        name: Scatter(frame, side, () if name == "field" else target) for name, side in sides.items() if side
    }


def _convergence(findings: ReportData, figure: str, label: str) -> Curves | None:
    """Return a line for each pod, of one figure of its rounds."""
    lines: dict[str, list[tuple[int, float]]] = {}
    for each in findings.rounds:
        if value := each[figure]:
            lines.setdefault(each["pod_type"], []).append((each["round"], value))
    if not lines:
        return None
    numbers, values = zip(*chain(*lines.values()), strict=True)
    return Curves(
        Frame(Axis.over("Round", numbers, 1), Axis.logarithmic(label, list(values)), height=250), lines
    )


def _rarity_charts(findings: ReportData) -> list[Scatter]:
    dots = [
        Dot(each, each.apn, each.apn_adjusted) for each in findings.cards if each.apn and each.apn_adjusted
    ]
    if not dots:
        return []
    picks = [1, *(value for dot in dots for value in (dot.x, dot.y))]
    raw, shifts = Axis.over("Raw APN", picks, 1), [Dot(dot.card, dot.x, dot.y - dot.x) for dot in dots]
    return [
        Scatter(Frame(raw, Axis.over("Adjusted APN", picks, 1)), dots),
        Scatter(Frame(raw, Axis.over("Adjusted less raw", [0, *(dot.y for dot in shifts)], 0.05)), shifts),
    ]


def _rarity_shifts(findings: ReportData) -> dict[str, list[float]]:
    """Return the count of cards and their mean shift, for each rarity."""
    shifts = {
        rarity: [
            c.rarity_shift for c in findings.cards if c.card.rarity == rarity and c.rarity_shift is not None
        ]
        for rarity in RARITIES
    }
    return {rarity: [len(values), fmean(values)] for rarity, values in shifts.items() if values}


def _win_chart(findings: ReportData) -> Scatter | None:
    """Plot win rate against rating, for the cards with games enough not to set the scale by chance."""
    dots = [
        Dot(
            each,
            each.calibrated_rating,
            each.gih_wr or 0,
            y_se=((each.gih_wr_high or 0) - (each.gih_wr_low or 0)) / 2 / 1.96,
        )
        for each in findings.cards
        if (each.games_in_hand or 0) >= WELL_KNOWN
    ]
    ratings, rates = (dot.x for dot in dots), (dot.y for dot in dots)
    frame = Frame(Axis.over("Calibrated rating", ratings, 0.5), Axis.over("GIH win rate", rates, spec=".0%"))
    return Scatter(frame, dots) if dots else None


def _heat(each: CardFindings, pair: str) -> str:
    """Return the CSS class of a cell in the heat map."""
    if not is_castable(each.card, pair):
        return "off"
    shade = round((each.pair_values[pair] - each.rating) / HEAT_STEP)
    return f"h{max(-HEAT_SHADES, min(shade, HEAT_SHADES))}"
