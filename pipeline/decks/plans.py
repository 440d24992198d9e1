"""The colours that a deck could play, and what each spell of a pool is worth in each."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Self

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import PAIRS
from pipeline.decks.mana import (
    COLOR_COUNT,
    DECK_SIZE,
    HAS_COLOR,
    MASKS,
    SINGLES,
    USUAL_LANDS,
    Ints,
    mask_of,
)
from pipeline.decks.table import CardTable
from pipeline.decks.wishes import Wishes

USUAL_SPELLS = DECK_SIZE - USUAL_LANDS
SPLASH_SOURCES = 3
MOST_SPLASH_BASICS = 4  # a plan that needs more has too little fixing
PAIR_MASKS = np.array([mask_of(pair) for pair in PAIRS])


@dataclass(frozen=True)
class Plans:
    """A plan is one to three main colours, which share the basic lands, and any splashed beside them."""

    main: Ints  # (plans,)
    colors: Ints  # (plans,): main and splashed
    worth: Floats  # (plans, spells)
    is_castable: Flags  # (plans, spells)
    is_allowed: Flags  # (plans,): whether the pool has the fixing for it

    @classmethod
    def of(cls, pool: CardTable, wishes: Wishes) -> Self:
        """Columns are the pool's spells, in its order."""
        main, colors = _every_plan(mask_of(wishes.colors))
        spells = pool[pool.is_spell]
        castable = pool.needs.castable
        is_castable = castable[:, pool.is_spell][colors]
        sources, splash_basics = _sources(pool, castable[main], main, colors)
        worth = values_in(spells, main, colors) - wishes.casting * (1 - spells.needs.chance(sources))
        core = is_best(np.where(is_castable, worth, -np.inf), USUAL_SPELLS)
        worth += wishes.synergy * _synergy(spells, core)
        is_allowed = (splash_basics <= MOST_SPLASH_BASICS) | bool(wishes.colors)
        return cls(main, colors, worth, is_castable, is_allowed)


def values_in(cards: CardTable, main: Ints, colors: Ints) -> Floats:
    """(plans, cards): the mean over the pairs nearest the main colours, tending to the five-colour value."""
    shared = COLOR_COUNT[main[:, None] & PAIR_MASKS]
    is_near = shared == shared.max(1, keepdims=True)
    width = np.maximum(COLOR_COUNT[colors, None] - 2, 0) / 3
    return (1 - width) * (is_near / is_near.sum(1, keepdims=True) @ cards.value.T) + width * cards.wide_value


def is_best(worth: Floats, count: int) -> Flags:
    """The `count` highest of each row, save those at minus infinity."""
    return (np.argsort(np.argsort(-worth, kind="stable")) < count) & (worth > -np.inf)


def is_dual(cards: CardTable, colors: Ints) -> Flags:
    """(plans, cards): lands that make two of the colours. One that charges for them must make three."""
    needed = np.where(cards.strength < 1, 3, 2)
    return cards.is_nonbasic_land & (COLOR_COUNT[cards.makes & colors[:, None]] >= needed)


@cache
def _every_plan(only: int) -> tuple[Ints, Ints]:
    plans = [
        (main, colors)
        for colors, main in product([only] if only else MASKS, MASKS)
        if main & colors == main and 1 <= COLOR_COUNT[main] <= 3
        if COLOR_COUNT[main] > 1 or COLOR_COUNT[colors] <= 2
    ]
    main, colors = np.array(plans).T
    return main, colors


def _sources(pool: CardTable, is_on_main: Flags, main: Ints, colors: Ints) -> tuple[Floats, Floats]:
    """Each plan's sources for each mask, and the basic lands that its splashes take."""
    duals = is_dual(pool, colors)
    helpers = pool.is_spell & is_on_main & (pool.value.mean(1) > 0)
    free = (pool.strength * (duals | helpers)) @ (pool.makes[:, None] & MASKS > 0)
    splashed = HAS_COLOR[colors & ~main] * np.maximum(SPLASH_SOURCES - free[:, SINGLES], 0)
    left = np.maximum(USUAL_LANDS - duals.sum(1) - splashed.sum(1), 0)
    basics = splashed + HAS_COLOR[main] * (left / COLOR_COUNT[main])[:, None]
    return np.take_along_axis(free + basics @ HAS_COLOR.T, MASKS & colors[:, None], 1), splashed.sum(1)


def _synergy(spells: CardTable, core: Flags) -> Floats:
    """(plans, spells): what the plan's best cards, other than itself, add to each spell."""
    own = (spells.enables * spells.rewards).sum(1)
    return (core @ spells.enables @ spells.rewards.T - core * own) / np.sqrt(USUAL_SPELLS)
