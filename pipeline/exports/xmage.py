"""The bot of XMage 1.4.61: the file's rating, plus points for type, cost and removal.

From its third pick it fixes two or three colours for good, and an off-colour card loses 100.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.cards.card import Card
from pipeline.exports.format import (
    COLOR_SETS,
    ExportedSet,
    Masks,
    ParsedRatings,
    PickRule,
    Positions,
    SimulatorFormat,
    java_lines,
    mask_of,
)
from pipeline.exports.xmage_common import (
    BOTTOM_ROW,
    OFF_COLOR,
    REMOVAL_POINTS,
    UNRATED,
    choose,
    installation,
    is_free_land,
    is_removal,
    matched,
    plain_symbols,
    printed_costs,
    rarity_base,
    read_rows,
    scaled,
    type_points,
    write_rows,
)

PICKS_BEFORE_COLORS = 3
GOLD_POINTS = 15
_HEAVY_COST = (0, 3, 3, 9, 18, 27)  # the points lost for so many symbols of one colour


@dataclass(frozen=True)
class _Facts:
    points: Floats  # (colours held, cards): what is added to the base rating
    rarity_bases: Floats
    colors: Masks  # each card's if it has one or two, else 0; the last serves NO_CARD
    symbols: Floats


def xmage_rule(cards: Sequence[Card], is_removal: Callable[[Card], bool] = is_removal) -> PickRule:
    """Make the rule of release 1.4.61, whose ratings are whole numbers from 1 to 100, or UNRATED."""
    fixed = np.array([type_points(card) + REMOVAL_POINTS * is_removal(card) for card in cards], float)
    symbols = [_symbols(card) for card in cards]
    cost_points = [[_cost_points(card, held) for card in cards] for held in COLOR_SETS]
    masks = [mask_of(each) if len(set(each)) <= 2 else 0 for each in symbols]
    facts = _Facts(
        points=fixed + cost_points,
        rarity_bases=np.array([*map(rarity_base, cards)]),
        colors=np.array([*masks, 0]),
        symbols=np.array([*map(len, symbols)]),
    )
    return partial(_Seats, facts)


class _Seats:
    def __init__(self, facts: _Facts, native_ratings: Floats, count: int) -> None:
        self.bases = np.where(native_ratings == UNRATED, facts.rarity_bases, native_ratings)
        self.scores = self.bases + facts.points
        self.colors = facts.colors
        self.standing = np.append(self.scores[0] + facts.symbols / 100, 0)  # symbols only break ties
        self.held = np.zeros(count, np.int64)
        self.picks: list[Cards] = []

    def choose(self, packs: Cards) -> Positions:
        return choose(packs, self.scores, self.held, self.bases)

    def take(self, cards: Cards) -> None:
        self.picks.append(cards)
        if len(self.picks) < PICKS_BEFORE_COLORS:
            return
        undecided = np.flatnonzero(self.held == 0)
        if undecided.size:
            pools = np.stack([picks[undecided] for picks in self.picks], axis=1)
            has_enough = (pools != NO_CARD).sum(1) >= PICKS_BEFORE_COLORS
            self.held[undecided] = self._colors_of(pools) * has_enough

    def _colors_of(self, pools: Cards) -> Masks:
        """Give the colours of the best pick, joined if need be by the best that adds to them; 0 if none does."""
        colors = self.colors[pools]
        standing = self.standing[pools]
        rows = np.arange(len(pools))
        first = colors[rows, np.where(colors > 0, standing, -1).argmax(1)]
        second = colors[rows, np.where(colors & ~first[:, None] > 0, standing, -1).argmax(1)]
        held = np.where(np.bitwise_count(first) == 2, first, first | second)
        return held * (np.bitwise_count(held) >= 2)


def _symbols(card: Card) -> str:
    """Give the plain symbols of the card's cost, which for a split card or room is that of both halves."""
    return "".join(map(plain_symbols, printed_costs(card)))


def _cost_points(card: Card, held: str) -> float:
    symbols = Counter(_symbols(card))
    mana_value = sum(cost.mana_value for cost in printed_costs(card))
    if not held:
        return 2 * (mana_value - symbols.total() + 1)
    if is_free_land(card) or not set(symbols) <= set(held):
        return OFF_COLOR
    heaviest = min(max(symbols.values(), default=0), len(_HEAVY_COST) - 1)
    return 2 * mana_value + 30 - _HEAVY_COST[heaviest] + (GOLD_POINTS if 2 <= len(symbols) <= 4 else 0)


def bonus(card: Card) -> float:
    """Give the points that the card gets before the colours are fixed, as a share of the file's scale."""
    return (type_points(card) + REMOVAL_POINTS * is_removal(card) + _cost_points(card, "")) / 100


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    return write_rows(exported, 10 + 990 * unit_ratings, (BOTTOM_ROW, 0))


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    rows, notes = read_rows(java_lines(text))
    rows = [(name.replace("’", "'"), rating) for name, rating in rows]
    return matched(exported, scaled(rows, lambda height, span: 100 * height // max(span, 1)), notes)


FORMAT = SimulatorFormat(
    simulator="XMage 1.4.61",
    suffix=".csv",
    rule=xmage_rule,
    write=write,
    read=read,
    installation=lambda exported: (
        f"{installation(exported)} A reprint gets its highest rating in any file of that list."
    ),
    limits="removal is told from rules text, and the ratings files that come with XMage are left out",
    bonus=bonus,
)
