"""report.html: one file that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import RARITIES
from pipeline.report import card_lists
from pipeline.report.data import CardFindings, ReportData, RunSummary
from pipeline.report.rendering import Z_95, Axis, Frame, card_facts, render
from pipeline.report.summary import blend_costs, blend_sentence, summarise

DEFINITIONS = {
    "Pick score": "is a card's worth at the first pick. The median card has 0, and +0.7 doubles its odds",
    "Rating": "is its worth to a drafter who can cast it, so gold cards rate higher than they are taken",
    "APN": "is the average pick number at which a card is taken",
    "APN error": "is how far a card's APN among the bots typically is from the humans', or from its target, in picks",
    "Times picked": "counts the picks of the fitted drafts, by the drafts' weights",
    "Picks in the logs": "counts the picks of the cohort's drafts, and none of the card table's",
    "Bot APN": "is the average pick number at which a pod of these bots takes it",
    "Cohort APN": "is its APN over all of the cohort's drafts, the held-out ones too",
    "Target APN": "is the humans' APN, moved to where a pod of equals can reach it",
    "Adjusted APN": "is the Cohort APN that the card would get in a common's place",
    "ALSA": "is the average pick number at which a card was last seen",
    "Wheel rate": "is how often a passed card is still there when its pack comes round",
    "Rests on": "names the rating's sources. A prior is a card table, a review or other ratings",
    "Score in the pair": "is a card's worth to a drafter of that pair, in log-odds",
    "Picks in the pair": "counts the card's picks by drafters who were committed to the pair",
    "APN in the pair": "is the average pick number of those picks",
    "Gain": "is how much more the bots want a card in this pair than in the others that can cast it, in log-odds",
    "Top-1": "is how often the bot's best card is the one that the human took",
    "Held-out": "drafts are those, about one in ten, that the fit never sees",
    "Forward": "figures are of the last run's bots, on the drafts that have come since",
    "Strength": "runs from 0, for a card that humans take last, to 1 for one that they take first",
    "The rails": "are rules that keep a bot from a gross blunder",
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
    cards = findings.cards
    page = render(
        "report.html",
        findings=findings,
        run=findings.run,
        summary=summarise(findings),
        pick_order=card_lists.pick_order(findings),
        pair_orders=card_lists.pair_orders(findings),
        pair_gains=card_lists.pair_gains(findings),
        win_rates=card_lists.win_rates(findings),
        apn_charts=_apn_charts(findings),
        errors=_convergence(findings, "error", "Error, in picks"),
        noise_ratios=_convergence(findings, "noise_ratio", "Error ÷ simulation noise"),
        rarity_charts=_rarity_charts(findings),
        rarity_shifts=_rarity_shifts(findings),
        win_chart=_win_chart(findings),
        blend_sentence=blend_sentence(findings),
        blend_costs=blend_costs(findings),
        term_labels=TERM_LABELS,
        facts=[[*card_facts([each.card])[0], *card_lists.figure_lines(each, findings)] for each in cards],
        definitions=_definitions(findings.run),
        places={each.card.name: place for place, each in enumerate(cards)},
        rarities=RARITIES,
        well_known=WELL_KNOWN,
    )
    path.write_text(page, encoding="utf-8")


def _definitions(run: RunSummary) -> dict[str, str]:
    """Define the page's terms. What the humans' APN is depends on the run."""
    sources = []
    if run.training_drafts:
        sources.append(
            "the fitted drafts, leaning to the recent ones" if run.half_life_days else "the fitted drafts"
        )
    if run.has_card_table:
        sources.append("any card table of this draft shape. A table gives no errors")
    human_apn = f"is the average pick number at which humans took the card, in {' and '.join(sources)}"
    if run.has_card_table and run.is_early:
        human_apn += ", and where it lacks a card's ATA this is an estimate from its ALSA"
    return DEFINITIONS | {"Human APN": human_apn}


def _apn_charts(findings: ReportData) -> dict[str, Scatter]:
    """Plot bot against human APN before the loop, after it, and in the field pod, on one scale. Keys are titles."""
    before = []
    after = []
    field = []
    for each in sorted(findings.cards, key=lambda each: each.human_picks):  # the surest on top
        if each.human_apn is None:
            continue
        if each.bot_apn_before is not None:
            before.append(Dot(each, each.human_apn, each.bot_apn_before, each.human_apn_se))
        if each.bot_apn is not None:
            after.append(Dot(each, each.human_apn, each.bot_apn, each.human_apn_se, each.bot_apn_se))
        if each.seat_apn is not None:
            field.append(Dot(each, each.human_apn, each.seat_apn, each.human_apn_se, each.seat_apn_se))
    picks = [1, *(value for dot in before + after + field for value in (dot.x, dot.y))]
    target = sorted(
        (each.human_apn, each.target_apn)
        for each in findings.cards
        if each.is_well_known and each.human_apn and each.target_apn
    )

    def frame(label: str) -> Frame:
        return Frame(Axis.over("Human APN", picks, 1), Axis.over(label, picks, 1))

    charts = {
        "Before calibration": Scatter(frame("Bot APN before calibration"), before, target),
        "As published": Scatter(frame("Bot APN"), after, target),
        "One cohort bot in the field pod": Scatter(frame("Bot APN in the field pod"), field),
    }
    return {title: chart for title, chart in charts.items() if chart.dots}


def _convergence(findings: ReportData, figure: str, label: str) -> Curves | None:
    """Return a line for each pod, of one figure of its rounds."""
    lines: dict[str, list[tuple[int, float]]] = {}
    for each in findings.rounds:
        value = each[figure]
        if value:
            lines.setdefault(each["pod_type"], []).append((each["round"], value))
    if not lines:
        return None
    points = [point for line in lines.values() for point in line]
    across = Axis.over("Round", (number for number, _ in points), 1)
    up = Axis.logarithmic(label, [value for _, value in points])
    return Curves(Frame(across, up, height=250), lines)


def _rarity_charts(findings: ReportData) -> list[Scatter]:
    dots = [
        Dot(each, each.apn, each.apn_adjusted) for each in findings.cards if each.apn and each.apn_adjusted
    ]
    if not dots:
        return []
    picks = [1, *(value for dot in dots for value in (dot.x, dot.y))]
    raw = Axis.over("Cohort APN", picks, 1)
    shifts = [Dot(dot.card, dot.x, dot.y - dot.x) for dot in dots]
    return [
        Scatter(Frame(raw, Axis.over("Adjusted APN", picks, 1)), dots),
        Scatter(Frame(raw, Axis.over("Adjustment", [0, *(dot.y for dot in shifts)], 0.05)), shifts),
    ]


def _rarity_shifts(findings: ReportData) -> dict[str, list[float]]:
    """Return the count of cards and their mean shift, for each rarity."""
    shifted = [(c.card.rarity, c.rarity_shift) for c in findings.cards if c.rarity_shift is not None]
    shifts = {rarity: [shift for own, shift in shifted if own == rarity] for rarity in RARITIES}
    return {rarity: [len(values), fmean(values)] for rarity, values in shifts.items() if values}


def _win_chart(findings: ReportData) -> Scatter | None:
    """Plot win rate against rating, for the cards with games enough not to set the scale by chance."""
    dots = [
        Dot(
            each,
            each.calibrated_rating,
            each.gih_wr or 0,
            y_se=((each.gih_wr_high or 0) - (each.gih_wr_low or 0)) / 2 / Z_95,
        )
        for each in findings.cards
        if (each.games_in_hand or 0) >= WELL_KNOWN
    ]
    ratings = (dot.x for dot in dots)
    rates = (dot.y for dot in dots)
    frame = Frame(Axis.over("Calibrated rating", ratings, 0.5), Axis.over("GIH win rate", rates, spec=".0%"))
    return Scatter(frame, dots) if dots else None
