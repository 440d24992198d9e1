"""Forge's bot: the best card, less 50 if it needs a colour other than the first two that the bot picked.

The hints, needs and flags of Forge's card scripts are not modelled.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.bots.drafts import Cards, Floats
from pipeline.bots.rules.table import COLOR_SETS, Masks, Places, Rule, first_best, mask_of
from pipeline.cards.card import Card
from pipeline.cards.costs import LAND_TYPES

UNRANKED = -100.0
OFF_COLOR = 50.0


def forge_rule(cards: Sequence[Card]) -> Rule:
    """Its numbers are 100 for the best rank down to 0 for the worst, or UNRANKED."""
    needs = [COLOR_SETS[mask_of(_needed_colors(card))] for card in cards]
    is_off = [[len(held) == 2 and not set(need) <= set(held) for need in needs] for held in COLOR_SETS]
    # The last column serves NO_CARD.
    adopted = [[mask_of(_adopt(held, need)) for need in (*needs, "")] for held in COLOR_SETS]
    return partial(_Seats, OFF_COLOR * np.array(is_off), np.array(adopted))


class _Seats:
    def __init__(self, penalties: Floats, adopted: Masks, numbers: Floats, count: int) -> None:
        self.scores, self.adopted = numbers - penalties, adopted  # each (colours held, cards)
        self.held = np.zeros(count, np.int64)

    def choose(self, packs: Cards) -> Places:
        return first_best(packs, self.scores, self.held)

    def take(self, cards: Cards) -> None:
        self.held = self.adopted[self.held, cards]


def _adopt(held: str, needed: str) -> str:
    return (held + "".join(color for color in needed if color not in held))[:2]


def _needed_colors(card: Card) -> str:
    if card.is_land:
        named = (color for color, kind in LAND_TYPES.items() if kind in card.oracle_text)
        return card.color_identity + "".join(named)
    # A second face's cost counts too. A Card has none, so its colour identity stands in where there must be one.
    has_second_cost = any(kind in card.type_line.partition(" // ")[2] for kind in ("Instant", "Sorcery"))
    return card.colors + card.color_identity * has_second_cost
