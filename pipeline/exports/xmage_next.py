"""The bot that follows XMage 1.4.61: the file's rating as it is, less 100 for an off-colour card.

Before every pick it chooses the pair for which its pool has the highest sum of ratings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Cards, Flags, Floats
from pipeline.cards.card import COLORS, Card
from pipeline.exports.format import (
    ExportedSet,
    ParsedRatings,
    PickRule,
    Positions,
    SimulatorFormat,
    java_lines,
)
from pipeline.exports.xmage_common import (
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
    xmage_name,
)

CARDS_BEFORE_COLORS = 3  # that are off colour for some pair
PAIRS_IN_ORDER = tuple(map("".join, combinations(COLORS, 2)))  # ties go to the first


@dataclass(frozen=True)
class _NextFacts:
    is_off: Flags  # (pairs, cards)
    rarity_bases: Floats
    unrated_scores: Floats


def xmage_next_rule(cards: Sequence[Card]) -> PickRule:
    """Make the later bot's rule, whose ratings are whole numbers from 1 to 100, or UNRATED."""
    facts = _NextFacts(
        is_off=np.array([[_is_off_color(card, pair) for card in cards] for pair in PAIRS_IN_ORDER]),
        rarity_bases=np.array([*map(rarity_base, cards)]),
        unrated_scores=np.array([*map(unrated_score, cards)]),
    )
    return partial(_NextSeats, facts)


class _NextSeats:
    def __init__(self, facts: _NextFacts, native_ratings: Floats, count: int) -> None:
        self.bases = np.where(native_ratings == UNRATED, facts.rarity_bases, native_ratings)
        scores = np.where(native_ratings == UNRATED, facts.unrated_scores, native_ratings)
        self.scores = np.vstack([scores, scores + OFF_COLOR * facts.is_off])  # with no pair, then with each
        # What each card adds to the pairs' sums, and to the count of coloured cards. The last serves NO_CARD.
        is_colored = facts.is_off.any(0)
        self.adds = np.pad((scores * (is_colored & ~facts.is_off)).T.astype(np.float32), ((0, 1), (0, 0)))
        self.is_colored = np.append(is_colored, False)
        self.sums = np.zeros((count, len(PAIRS_IN_ORDER)), np.float32)
        self.colored: NDArray[np.int64] = np.zeros(count, np.int64)

    def choose(self, packs: Cards) -> Positions:
        rows = np.where(self.colored >= CARDS_BEFORE_COLORS, 1 + self.sums.argmax(1), 0)
        return choose(packs, self.scores, rows, self.bases)

    def take(self, cards: Cards) -> None:
        self.sums += self.adds.take(cards, axis=0)
        self.colored += self.is_colored[cards]


def unrated_score(card: Card) -> int:
    """Score a card that no file rates: half of its points for rarity, type, symbols and removal."""
    symbols = min(len(plain_symbols(cost)) for cost in printed_costs(card))
    return (rarity_base(card) + type_points(card) - 2 * symbols + REMOVAL_POINTS * is_removal(card) + 1) // 2


def _is_off_color(card: Card, pair: str) -> bool:
    if card.is_basic_land:
        return is_free_land(card)
    if card.is_land:
        return bool(card.color_identity) and not set(card.color_identity) & set(pair)
    return all(cost.missing(pair) for cost in printed_costs(card))


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    return write_rows(exported, 1 + 999 * unit_ratings)


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    rows, notes = read_rows("" if line.startswith("#") else line for line in java_lines(text))
    rows = [(xmage_name(name), rating) for name, rating in rows]
    return matched(
        exported, scaled(rows, lambda height, span: 1 + 99 * height // span if span else 100), notes
    )


FORMAT = SimulatorFormat(
    simulator="XMage after 1.4.61",
    suffix="-next.csv",
    rule=xmage_next_rule,
    write=write,
    read=read,
    installation=installation,
    limits="a card without a row is scored by its facts, and not by the ratings files that come with XMage",
)
