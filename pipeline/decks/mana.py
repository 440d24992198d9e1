"""How likely a deck is to have a spell's colours in time. A set of colours is a mask of five bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Floats
from pipeline.cards.card import COLORS, Card
from pipeline.cards.costs import costs

Ints = NDArray[np.int64]

DECK_SIZE = 40
USUAL_LANDS = 17
OPENING_HAND = 7
LAST_TURN = 8
MOST_PIPS = 5
HALVES = 2  # a card has up to this many costs, and sources are counted in halves

MASKS = np.arange(2 ** len(COLORS))
HAS_COLOR = MASKS[:, None] >> np.arange(len(COLORS)) & 1  # (masks, colours)
COLOR_COUNT = HAS_COLOR.sum(1)
SINGLES = 1 << np.arange(len(COLORS))


def mask_of(colors: str) -> int:
    return sum(1 << i for i, color in enumerate(COLORS) if color in colors)


def colors_of(mask: int) -> str:
    return "".join(color for i, color in enumerate(COLORS) if mask >> i & 1)


def chance_to_draw(wanted: int, copies: int, seen: int) -> float:
    """Give the chance of at least `wanted` of a deck's `copies` among the first `seen` cards."""
    ways = sum(comb(copies, k) * comb(DECK_SIZE - copies, seen - k) for k in range(wanted, seen + 1))
    return ways / comb(DECK_SIZE, seen)


_WHOLE = np.array(
    [
        [chance_to_draw(pips, sources, OPENING_HAND + turn) for turn in range(LAST_TURN + 1)]
        for sources, pips in np.ndindex(USUAL_LANDS + 1, MOST_PIPS + 1)
    ]
).reshape(USUAL_LANDS + 1, MOST_PIPS + 1, -1)
_STEPS = np.arange(HALVES * USUAL_LANDS + 1)
_CHANCE = (_WHOLE[_STEPS // HALVES] + _WHOLE[-(-_STEPS // HALVES)]) / 2  # (half sources, pips, turn)


@dataclass(frozen=True)
class ManaNeeds:
    """The coloured mana that cards need. Each cost has a few kinds of symbol, padded with none."""

    payers: Ints  # (cards, costs, kinds): the colours that can pay the symbol
    pips: Ints  # (cards, costs, kinds): how often the cost has it
    turn: Ints  # (cards, costs): when the card is wanted

    @classmethod
    def of(cls, cards: Sequence[Card]) -> Self:
        payers, pips = np.zeros((2, len(cards), HALVES, len(COLORS)), np.int64)
        turn = np.zeros((len(cards), HALVES), np.int64)
        for c, card in enumerate(cards):
            for half, cost in enumerate((costs(card) * HALVES)[:HALVES]):
                turn[c, half] = np.clip(cost.mana_value, 2, LAST_TURN)
                for kind, pip in enumerate(sorted(set(cost.pips))[: len(COLORS)]):
                    payers[c, half, kind] = mask_of(pip)
                    pips[c, half, kind] = min(cost.pips.count(pip), MOST_PIPS)
        return cls(payers, pips, turn)

    def __getitem__(self, cards: NDArray) -> Self:
        return type(self)(self.payers[cards], self.pips[cards], self.turn[cards])

    @property
    def castable(self) -> NDArray[np.bool_]:
        """(masks, cards): whether those colours can pay one of the card's costs."""
        return ((self.payers & MASKS[:, None, None, None] > 0) | (self.pips == 0)).all(-1).any(-1)

    def chance(self, sources: Floats) -> Floats:
        """Give each deck's chance of holding each card's colours on its turn, taking colours as independent.

        `sources` is (decks, masks): how many of the deck's cards make any of those colours.
        """
        steps = np.rint(HALVES * np.clip(sources, 0, USUAL_LANDS)).astype(np.int64)
        kinds = self.pips.any((0, 1))
        each = _CHANCE[steps[:, self.payers[..., kinds]], self.pips[..., kinds], self.turn[..., None]]
        return each.prod(-1).max(-1)


def sources_from(makes: Ints, strength: Floats) -> Floats:
    """Count the sources that cards supply for each mask, given the colours that each makes and how well."""
    return strength @ (makes[..., None] & MASKS > 0)


def fewest_colors(castable: NDArray[np.bool_], within: int = MASKS[-1], preferred: int = 0) -> int:
    """Find the smallest set of colours, of at least one, that casts every card. `castable` is (masks, cards)."""
    fits = MASKS[(MASKS > 0) & (MASKS & ~within == 0) & castable.all(1)]
    return int(min(fits, key=lambda mask: (COLOR_COUNT[mask & ~preferred], COLOR_COUNT[mask])))
