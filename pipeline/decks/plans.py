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
    sources_from,
)
from pipeline.decks.options import DeckOptions
from pipeline.decks.values import DeckValues

USUAL_SPELLS = DECK_SIZE - USUAL_LANDS
SPLASH_SOURCES = 3
MOST_SPLASH_BASICS = 4  # a plan that needs more has too little fixing
PAIR_MASKS = np.array([mask_of(pair) for pair in PAIRS])

# What a plan loses, or gains, beside its spells' worth
SPLASH_BASIC = 1.5  # for each basic land that a splash takes
THIRD_MAIN_COLOR = 12.0
PREFERENCE = 0.8  # on the drafters' fitted preference for the pair

SPLASHED_SPELL = 1.3  # what a spell loses if the main colours cannot cast it
WIDE_SHARE = 0.15  # of a card's five-colour value, for each colour after the second
LEAST_CHANCE = 0.02  # added to a chance before its logarithm is taken
COUNTED_COPIES = 3


@dataclass(frozen=True)
class ColorPlans:
    """A plan is one to three main colours, which share the basic lands, and any splashed beside them."""

    main: Ints  # (plans,)
    colors: Ints  # (plans,): main and splashed
    worth: Floats  # (plans, spells)
    bonus: Floats  # (plans,): what the plan scores whatever its spells
    is_castable: Flags  # (plans, spells)
    is_allowed: Flags  # (plans,): whether the pool has the fixing for it

    @classmethod
    def of(cls, table: DeckValues, cards: Ints, options: DeckOptions) -> Self:
        """Score the spells of `cards`, a sorted pool, in every plan."""
        main, colors = _all_plans(mask_of(options.colors))
        pool = table[cards]
        spell_cards = cards[table.is_spell[cards]]
        spells = table[spell_cards]
        castable = pool.needs.castable
        is_on_main = castable[:, pool.is_spell][main]
        is_castable = castable[:, pool.is_spell][colors]
        sources, splash_basics = _sources(pool, castable[main], main, colors)
        earlier_copies = np.arange(len(spell_cards)) - np.searchsorted(spell_cards, spell_cards)
        worth = (
            values_in(spells, main, colors)
            + options.casting * np.log(spells.needs.chance(sources) + LEAST_CHANCE)
            - SPLASHED_SPELL * ~is_on_main
            + options.tribe_bonus * np.isin(spell_cards, options.tribe)
            - options.copies * np.minimum(earlier_copies, COUNTED_COPIES)
        )
        worth += options.synergy * _synergy(spells, is_best(worth, is_castable, USUAL_SPELLS))
        bonus = (
            PREFERENCE * pair_shares(main) @ table.preference
            - options.splash * _extra_colors(colors)
            - SPLASH_BASIC * splash_basics
            - THIRD_MAIN_COLOR * _extra_colors(main)
        )
        is_allowed = (splash_basics <= MOST_SPLASH_BASICS) | bool(options.colors)
        return cls(main, colors, worth, bonus, is_castable, is_allowed)


def values_in(cards: DeckValues, main: Ints, colors: Ints) -> Floats:
    """Value each card in each plan: as in the main colours' pair, tending to the five-colour value."""
    width = WIDE_SHARE * _extra_colors(colors)[:, None]
    return (1 - width) * (pair_shares(main) @ cards.value.T) + width * cards.wide_value


def is_best(worth: Floats, among: Flags, count: int) -> Flags:
    """Mark up to `count` of each row: those worth the most, of the ones that are `among`."""
    return among & (np.argsort(np.argsort(np.where(among, -worth, np.inf), kind="stable")) < count)


def is_dual(cards: DeckValues, colors: Ints) -> Flags:
    """Mark the lands that make two of each plan's colours. One that charges for them must make three."""
    needed = np.where(cards.strength < 1, 3, 2)
    return cards.is_nonbasic_land & (COLOR_COUNT[cards.makes & colors[:, None]] >= needed)


@cache
def _all_plans(only: int) -> tuple[Ints, Ints]:
    color_sets = [only] if only else MASKS
    plans = [
        (main, colors)
        for colors, main in product(color_sets, MASKS)
        if main & colors == main and 1 <= COLOR_COUNT[main] <= 3
        if COLOR_COUNT[main] > 1 or COLOR_COUNT[colors] <= 2
    ]
    main, colors = np.array(plans).T
    return main, colors


def _extra_colors(colors: Ints) -> Ints:
    return np.maximum(COLOR_COUNT[colors] - 2, 0)


def pair_shares(main: Ints) -> Floats:
    """Share each plan among the PAIRS: one colour, or three, count as the mean of the pairs nearest to them."""
    shared = COLOR_COUNT[main[:, None] & PAIR_MASKS]
    is_near = shared == shared.max(1, keepdims=True)
    return is_near / is_near.sum(1, keepdims=True)


def _sources(pool: DeckValues, is_on_main: Flags, main: Ints, colors: Ints) -> tuple[Floats, Floats]:
    """Count each plan's sources for each mask, and the basic lands that its splashes take."""
    duals = is_dual(pool, colors)
    helpers = pool.is_spell & is_on_main & (pool.value.mean(1) > 0)
    free = sources_from(pool.makes, pool.strength * (duals | helpers))
    splashed = HAS_COLOR[colors & ~main] * np.maximum(SPLASH_SOURCES - free[:, SINGLES], 0)
    left = np.maximum(USUAL_LANDS - duals.sum(1) - splashed.sum(1), 0)
    basics = splashed + HAS_COLOR[main] * (left / COLOR_COUNT[main])[:, None]
    return np.take_along_axis(free + basics @ HAS_COLOR.T, MASKS & colors[:, None], 1), splashed.sum(1)


def _synergy(spells: DeckValues, core: Flags) -> Floats:
    """Sum what each plan's best cards, other than itself, add to each spell."""
    own = (spells.enables * spells.rewards).sum(1)
    return (core @ spells.enables @ spells.rewards.T - core * own) / np.sqrt(USUAL_SPELLS)
