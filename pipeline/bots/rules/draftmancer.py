"""Draftmancer's SimpleBot: a card's rating, plus 0.35 for each colour that it shares with each pool card."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.bots.kernels import kernel
from pipeline.bots.rules.table import COLOR_SETS, Masks, Places, Rule, mask_of
from pipeline.cards.card import Card

COLOR_BONUS = 0.35

_SHARED = np.array([[len(set(one) & set(other)) for other in COLOR_SETS] for one in COLOR_SETS], np.int16)


def draftmancer_rule(cards: Sequence[Card]) -> Rule:
    """Its numbers are the ratings as written."""
    return partial(_Seats, np.array([*(mask_of(card.colors) for card in cards), 0]))  # 0 serves NO_CARD


class _Seats:
    def __init__(self, colors: Masks, numbers: Floats, count: int) -> None:
        self.colors, self.numbers = colors, numbers
        # The colours that a card of each set of colours would share with the pool.
        self.shared = np.zeros((count, len(COLOR_SETS)), np.int16)

    def choose(self, packs: Cards) -> Places:
        places = np.zeros(len(packs), np.int64)
        _choose(packs, self.numbers, self.colors, self.shared, places)
        return places

    def take(self, cards: Cards) -> None:
        self.shared += _SHARED[self.colors[cards]]


@kernel
def _choose(packs: NDArray, numbers: NDArray, colors: NDArray, shared: NDArray, places: NDArray) -> None:
    for s in range(len(packs)):
        top = -1e30
        for i, card in enumerate(packs[s]):
            if card != NO_CARD:
                score = numbers[card] + COLOR_BONUS * shared[s, colors[card]]
                if score > top:
                    top, places[s] = score, i
