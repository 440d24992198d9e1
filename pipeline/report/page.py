"""report.html: one file that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import RARITIES
from pipeline.report.checks import checks_by_pod
from pipeline.report.data import CardFindings, ReportData
from pipeline.report.rendering import Axis, Frame, card_facts, number, render
from pipeline.report.summary import blend_costs, blend_sentence, cautions, headlines, marked_checks, verdict

HEAT_STEP = 0.2  # of gain, for each shade
HEAT_SHADES = 4
DEFINITIONS = {
    "Pick score": "is a card's worth at the first pick. The median card has 0, and +0.7 doubles its odds",
    "Rating": "is its worth to a drafter who can cast it, so gold cards rate higher than they are taken",
    "APN": "is the average pick number at which a card is taken",
    "Target APN": "is the humans' APN, moved to where a pod of equals can reach it",
    "Adjusted APN": "is the APN that the card would get in a common's place",
    "ALSA": "is the average pick number at which a card was last seen",
    "Wheel rate": "is how often a passed card is still there when its pack comes round",
    "Top-1": "is how often the bot's best card is the one that the human took",
    "Held-out": "drafts are the one in ten that the fit never sees",
    "Forward": "figures are of the last run's bots, on the drafts that have come since",
    "The skilled pod": "is a pod of bots that all draft as the chosen humans do",
    "The field pod": "seats one such bot among bots that draft as the ordinary queue does",
}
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
        marked_checks=marked_checks(findings),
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
        facts=[[*card_facts([each.card])[0], *_figures(each)] for each in findings.cards],
        definitions=DEFINITIONS,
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
        value = each[figure]
        if value:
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
    raw = Axis.over("Raw APN", picks, 1)
    shifts = [Dot(dot.card, dot.x, dot.y - dot.x) for dot in dots]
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
    ratings = (dot.x for dot in dots)
    rates = (dot.y for dot in dots)
    frame = Frame(Axis.over("Calibrated rating", ratings, 0.5), Axis.over("GIH win rate", rates, spec=".0%"))
    return Scatter(frame, dots) if dots else None


def _heat(gain: float | None) -> str:
    """Return the CSS class of a cell in the heat map. A card that only this pair can cast is as blue as any."""
    return f"h{HEAT_SHADES if gain is None else max(-HEAT_SHADES, min(round(gain / HEAT_STEP), HEAT_SHADES))}"


def _figures(each: CardFindings) -> Iterator[str]:
    """Yield the lines under a card's text: how sure its figures are, and their history."""
    for label, value, se in (
        ("Pick score", each.pick_score, each.pick_score_se),
        ("Rating", each.rating, each.rating_se),
    ):
        if se is not None:
            yield f"{label} {number(value, '.1f')} ± {1.96 * se:.1f}"
    if each.apn is not None:
        yield f"APN {each.apn:.1f}, between {number(each.apn_low, '.1f')} and {number(each.apn_high, '.1f')}"
    yield f"Times picked: {each.human_picks:,}{'' if each.is_well_known else ', which is too few to be sure of it'}"
    if each.wheel_rate is not None:
        yield f"Wheeled {each.wheel_rate:.0%} of {each.times_passed_early:,.0f} chances"
    ratings = [*each.earlier_ratings, each.rating]
    for label, history in (("Rating, run by run", ratings), ("APN, week by week", each.weekly_apns)):
        if len(history) > 1:
            yield f"{label}: {' → '.join(number(value, '.1f') for value in history)}"
