"""What the bot knows of a set before it has any ratings: the strategies, and card facts as arrays."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.cards.costs import LAND_TYPES, costs, is_castable, is_colored_spell, mana_colors
from pipeline.cards.roles import CURVE, ROLES, curve_slot, is_fixer, roles

_cached = lru_cache(1 << 16)  # a server meets the same cards in each release, while requests wait

JOBS = (*ROLES, *CURVE, "fixing")  # the roles that a card can fill in a deck
FACTS = ("uncommon", "rare", "mythic", "basic", "land", "colorless", "gold", "mana_value", *ROLES)


@dataclass(frozen=True)
class Strategy:
    """A deck to draft towards: its colours, and perhaps the cards that define it."""

    name: str
    colors: str
    key_cards: tuple[int, ...] = ()


PAIR_STRATEGIES = tuple(Strategy(pair, pair) for pair in PAIRS)
MANY_COLORS = Strategy("many colours", COLORS)


class Reach(IntEnum):
    """How a card's mana suits a strategy. Each class from SPLASH on has a fitted fraction."""

    OFF = 0
    ON = 1
    SPLASH = 2  # its only coloured symbol is outside the strategy
    GOLD_SPLASH = 3  # one of its several symbols is
    HEAVY_SPLASH = 4  # more than one is, but not all
    SPLASH_LAND = 5  # a land that joins one of the strategy's colours to another
    WIDE_LIGHT = 6  # in a deck of three colours or more: no colour is needed twice
    WIDE_HEAVY = 7  # there, some colour is


@dataclass(frozen=True)
class Features:
    strategies: tuple[Strategy, ...]
    reach: NDArray[np.int8]  # (cards, strategies): a Reach
    jobs: Flags  # (cards, JOBS)
    facts: Floats  # (cards, FACTS): what a rating is guessed from before any pick is seen
    is_rare: Flags
    is_basic: Flags  # the five that a deck gets for free. Snow lands and Wastes have to be drafted.
    is_colored_spell: Flags
    colors: Flags  # (cards, COLORS): those of a coloured spell
    taste_keys: NDArray[np.uint32]  # from the names, so that a bot's tastes outlast a change in the card list

    def __len__(self) -> int:
        return len(self.reach)

    @property
    def is_key(self) -> Flags:
        """(cards, strategies): whether the card is one of the strategy's key cards."""
        keys = np.zeros(self.reach.shape, bool)
        for k, strategy in enumerate(self.strategies):
            keys[list(strategy.key_cards), k] = True
        return keys

    @property
    def strategy_colors(self) -> Floats:
        """(strategies, colours): 1 where the strategy plays the colour, less in a wide one. Rows sum to 2."""
        plays = np.array([[color in s.colors for color in COLORS] for s in self.strategies], float)
        return 2 * plays / plays.sum(1, keepdims=True)


def features_of(
    cards: Sequence[Card],
    strategies: Sequence[Strategy] = PAIR_STRATEGIES,
    corrected_roles: Mapping[int, Sequence[str]] | None = None,
) -> Features:
    """Derive the cards' features. The strategies must begin with the ten pairs, in the order of PAIRS."""
    corrected = {c: tuple(held) for c, held in (corrected_roles or {}).items()}
    jobs = np.array([_jobs(card, corrected.get(c)) for c, card in enumerate(cards)])
    reaches = [[reach(card, strategy.colors) for strategy in strategies] for card in cards]
    facts = [_facts(card) for card in cards]
    spell_colors = [[is_colored_spell(card) and color in card.colors for color in COLORS] for card in cards]
    return Features(
        strategies=tuple(strategies),
        reach=np.array(reaches, np.int8),
        jobs=jobs,
        facts=np.hstack([facts, jobs[:, : len(ROLES)]]),
        is_rare=np.array([card.is_rare for card in cards]),
        is_basic=np.array([_is_free_land(card) for card in cards]),
        is_colored_spell=np.array([is_colored_spell(card) for card in cards]),
        colors=np.array(spell_colors),
        taste_keys=np.array([zlib.crc32(card.name.encode()) for card in cards], np.uint32),
    )


@_cached
def reach(card: Card, colors: str) -> Reach:
    """Classify how the card's mana suits a deck of these colours."""
    if card.is_land:
        made = "" if card.is_basic_land else mana_colors(card)
        shared = len(set(made) & set(colors))
        if shared >= min(2, len(made)):
            return Reach.ON
        return Reach.SPLASH_LAND if shared else Reach.OFF
    cost = min(costs(card), key=lambda cost: len(cost.missing(colors)))
    missing = len(cost.missing(colors))
    if missing == 0 and len(colors) > 2 and cost.pips:
        return Reach.WIDE_LIGHT if len(set(cost.pips)) == len(cost.pips) else Reach.WIDE_HEAVY
    if missing == 0:
        return Reach.ON
    if missing == 1:
        return Reach.SPLASH if len(cost.pips) == 1 else Reach.GOLD_SPLASH
    return Reach.HEAVY_SPLASH if missing < len(cost.pips) else Reach.OFF


def _is_free_land(card: Card) -> bool:
    return card.is_basic_land and card.name in LAND_TYPES.values()


@_cached
def _facts(card: Card) -> list[float]:
    slot = curve_slot(card)
    return [
        *(card.rarity == rarity for rarity in ("uncommon", "rare", "mythic")),
        _is_free_land(card),
        card.is_land and not _is_free_land(card),
        slot is not None and not is_colored_spell(card),
        not any(is_castable(card, color) for color in COLORS),
        0.0 if slot is None else slot - 2.0,
    ]


@_cached
def _jobs(card: Card, corrected: tuple[str, ...] | None) -> list[bool]:
    held = roles(card) if corrected is None else corrected
    slot = curve_slot(card)
    return [*(role in held for role in ROLES), *(slot == i for i in range(len(CURVE))), is_fixer(card)]
