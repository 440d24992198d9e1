"""The report's lists of cards. A figure is written once, so it has one name and one value wherever it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import PAIRS
from pipeline.report.data import CardFindings, PairCard, ReportData
from pipeline.report.rendering import MISSING, margin, number, percent, signed

HEAT_STEP = 0.2  # of gain, for each shade
HEAT_SHADES = 4


@dataclass(frozen=True)
class Cell:
    text: str = MISSING
    error: str = ""
    style: str = ""  # CSS classes


@dataclass(frozen=True)
class Row:
    card: CardFindings
    cells: dict[str, Cell]  # by heading
    rank: int | None = None
    pair: str = ""


@dataclass(frozen=True)
class CardList:
    rows: Sequence[Row]
    headings: list[str]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "CardList":
        """List the rows under those headings for which any has a figure."""
        headings = rows[0].cells if rows else {}
        return cls(rows, [name for name in headings if any(row.cells[name].text != MISSING for row in rows)])


def pick_order(findings: ReportData) -> CardList:
    """List the set's cards in pick order."""
    rows = []
    for rank, each in enumerate(findings.cards, 1):
        words = {"Rarity": Cell(each.card.rarity or MISSING), "Rests on": Cell(each.origin)}
        rows.append(Row(each, _figures(each, findings) | words, rank))
    return CardList.of(rows)


def pair_orders(findings: ReportData) -> CardList:
    """List, for each pair in turn, the cards that it can cast in its pick order."""
    cards = {each.card.name: each for each in findings.cards}
    has_picks = any(findings.pair_picks.values())
    rows = []
    for pair in PAIRS:
        castable = [each for each in findings.pair_cards if each.pair == pair]
        for rank, in_pair in enumerate(castable, 1):
            card = cards[in_pair.card]
            cells = {
                "Score in the pair": _estimate(
                    in_pair.score, None if card.is_pinned else in_pair.score_se, card
                ),
                "Picks in the pair": Cell(f"{in_pair.times_picked:,}" if has_picks else MISSING),
                "APN in the pair": _measured(in_pair.apn, in_pair.apn_se),
                "Gain": Cell(_gain(in_pair).text) if in_pair.times_picked else Cell(),
            }
            rows.append(Row(card, cells, rank, pair))
    return CardList.of(rows)


def pair_gains(findings: ReportData) -> CardList | None:
    """List each card's gain in the pairs that humans drafted. A gain needs two pairs, so with fewer give None."""
    drafted = [pair for pair, picks in findings.pair_picks.items() if picks >= WELL_KNOWN]
    if len(drafted) < 2:
        return None
    castable = {(each.card, each.pair): each for each in findings.pair_cards}
    rows = []
    for each in findings.cards:
        score = {"Pick score": _estimate(each.pick_score, each.pick_score_se, each)}
        gains = {pair: _gain(castable.get((each.card.name, pair))) for pair in drafted}
        rows.append(Row(each, score | gains))
    return CardList.of(rows)


def win_rates(findings: ReportData) -> CardList:
    """List the cards that have a win rate, in pick order."""
    rows = []
    for rank, each in enumerate(findings.cards, 1):
        if each.games_in_hand:
            cells = {
                "Pick score": _estimate(each.pick_score, each.pick_score_se, each),
                "GIH": Cell(percent(each.gih_wr), _interval(each.gih_wr_low, each.gih_wr_high)),
                "IIH": Cell(signed(each.iih, ".1%"), _interval(each.iih_low, each.iih_high)),
                "Games in hand": Cell(f"{each.games_in_hand:,}"),
            }
            rows.append(Row(each, cells, rank))
    return CardList.of(rows)


def figure_lines(each: CardFindings, findings: ReportData) -> Iterator[str]:
    """Yield the lines under a card's text: the figures of its row, and their history."""
    figures = _figures(each, findings) | {"Cohort APN": _measured(each.apn, each.apn_se)}
    for name, cell in figures.items():
        if cell.text != MISSING:
            yield f"{name} {cell.text} {cell.error}".strip()
    yield f"Rests on: {each.origin}"
    histories = {
        "Rating, run by run": [*each.earlier_ratings, each.rating],
        "Cohort APN, week by week": each.weekly_apns,
    }
    for name, history in histories.items():
        if len(history) > 1:
            yield f"{name}: {' → '.join(map(number, history))}"


def _figures(each: CardFindings, findings: ReportData) -> dict[str, Cell]:
    """Write a card's figures. A card table's count of picks may be an estimate, so only the logs' is given."""
    counts = {}
    has_own_logs = findings.run.training_drafts > 0 and findings.run.apn_rmse is not None
    if has_own_logs and findings.run.has_card_table:
        counts["Picks in the logs"] = Cell(f"{each.logged_picks:,}")
    elif has_own_logs:
        counts["Times picked"] = Cell(f"{each.human_picks:,}")
    return {
        "Pick score": _estimate(each.pick_score, each.pick_score_se, each),
        **counts,
        "Human APN": _measured(each.human_apn, each.human_apn_se),
        "Target APN": _measured(each.target_apn, None),
        "Bot APN": _measured(each.bot_apn, each.bot_apn_se),
        "Adjusted APN": _measured(each.apn_adjusted, each.apn_adjusted_se),
        "ALSA": _measured(each.alsa, each.human_alsa_se),
        "Wheel rate": Cell(percent(each.wheel_rate), margin(each.wheel_rate_se, ".1%")),
        "Rating": _estimate(each.rating, each.rating_se, each),
    }


def _measured(value: float | None, se: float | None) -> Cell:
    return Cell() if value is None else Cell(number(value), margin(se))


def _estimate(value: float | None, se: float | None, card: CardFindings) -> Cell:
    """Write one of the model's figures. If no log has shown the card, its error is only the model's assumption."""
    if value is None or se is None or card.rests_on_logs:
        return _measured(value, se)
    return Cell(number(value), f"{margin(se)} assumed")


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{percent(low)} to {percent(high)}"


def _gain(in_pair: PairCard | None) -> Cell:
    """Write a cell of the heat map."""
    if in_pair is None:
        return Cell(style="off")
    if in_pair.gain is None:
        return Cell("only")
    if not in_pair.times_picked:
        return Cell("?", style="faint")
    shade = max(-HEAT_SHADES, min(round(in_pair.gain / HEAT_STEP), HEAT_SHADES))
    doubt = " thin" if in_pair.times_picked < WELL_KNOWN else ""
    return Cell(signed(in_pair.gain), style=f"h{shade}{doubt}")
