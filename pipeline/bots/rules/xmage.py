"""XMage's bot: its 2026 scoring, in its older pick loop. How the 2026 bot chooses colours is not known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.bots.rules.table import COLOR_SETS, Masks, Places, Rule, first_best, mask_of
from pipeline.cards.card import Card
from pipeline.cards.costs import costs, is_castable
from pipeline.cards.roles import roles

OFF_COLOR = 100.0
WEAK, STRONG = 30, 80  # a strong card of any colour is taken over a weak one of the bot's own
PICKS_BEFORE_COLORS = 3

_RARITY_POINTS = {"uncommon": 60, "rare": 75, "mythic": 90}
_TYPE_POINTS = {"Planeswalker": 15, "Creature": 10, "Equipment": 8, "Instant": 7, "Aura": 5}


def unrated_number(card: Card) -> int:
    """What XMage makes of a card that no file rates. Removal is told by our roles, not by XMage's effects."""
    kind = next((points for name, points in _TYPE_POINTS.items() if name in card.front_type), 6)
    is_spell = any(name in card.front_type for name in ("Instant", "Sorcery", "Enchantment"))
    removal = 40 * (is_spell and "removal" in roles(card))
    return (_RARITY_POINTS.get(card.rarity, 40) + 2 * kind - 2 * _symbols(card) + removal) // 2


@dataclass(frozen=True)
class _Facts:
    penalties: Floats  # (colours held, cards)
    guides: Masks  # each card's colours if it has one or two, else 0; the last serves NO_CARD
    symbols: NDArray[np.int64]


def xmage_rule(cards: Sequence[Card]) -> Rule:
    """Its numbers are whole, from 1 to 100."""
    is_off = [[bool(held) and _is_off_color(card, held) for card in cards] for held in COLOR_SETS]
    guides = [mask_of(card.colors) * (len(card.colors) <= 2) for card in cards]
    facts = _Facts(OFF_COLOR * np.array(is_off), np.array([*guides, 0]), np.array([*map(_symbols, cards)]))
    return partial(_Seats, facts)


class _Seats:
    def __init__(self, facts: _Facts, numbers: Floats, count: int) -> None:
        self.numbers, self.scores, self.guides = numbers, numbers - facts.penalties, facts.guides
        self.standing = np.append(numbers + facts.symbols / 100, 0)  # symbols only break ties
        self.held = np.zeros(count, np.int64)
        self.picks: list[Cards] = []

    def choose(self, packs: Cards) -> Places:
        places = first_best(packs, self.scores, self.held)
        weak = np.flatnonzero(self.numbers[packs[np.arange(len(packs)), places]] <= WEAK)
        any_color = first_best(packs[weak], self.scores, np.zeros(len(weak), np.int64))
        is_strong = self.numbers[packs[weak, any_color]] >= STRONG
        places[weak[is_strong]] = any_color[is_strong]
        return places

    def take(self, cards: Cards) -> None:
        self.picks.append(cards)
        if len(self.picks) >= PICKS_BEFORE_COLORS and (undecided := np.flatnonzero(self.held == 0)).size:
            pools = np.stack([picks[undecided] for picks in self.picks], axis=1)
            has_enough = (pools != NO_CARD).sum(1) >= PICKS_BEFORE_COLORS
            self.held[undecided] = self._colors_of(pools) * has_enough

    def _colors_of(self, pools: Cards) -> Masks:
        """The colours of the best pick, joined if need be by the best that adds to them; 0 if none does."""
        guides, standing, rows = self.guides[pools], self.standing[pools], np.arange(len(pools))
        first = guides[rows, np.where(guides > 0, standing, -1).argmax(1)]
        second = guides[rows, np.where(guides & ~first[:, None] > 0, standing, -1).argmax(1)]
        colors = np.where(np.bitwise_count(first) == 2, first, first | second)
        return colors * (np.bitwise_count(colors) >= 2)


def _symbols(card: Card) -> int:
    return min(len(cost.pips) for cost in costs(card))


def _is_off_color(card: Card, held: str) -> bool:
    if card.is_land:
        return card.is_basic_land or not set(card.color_identity + card.produced_mana) & set(held)
    return not is_castable(card, held)
