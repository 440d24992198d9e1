"""How many lands a deck plays, and which."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import COLORS
from pipeline.decks.mana import COLOR_COUNT, HAS_COLOR, MASKS, SINGLES, USUAL_LANDS, Ints, sources_from
from pipeline.decks.plans import is_best, is_dual
from pipeline.decks.values import DeckValues

FEWEST_LANDS, MOST_LANDS = 15, 18
USUAL_MANA_VALUE = 3.2
LANDS_PER_MANA = 0.7  # for each unit by which the mean mana value is above the usual
CHEAP_RAMP = 0.1  # the part of a land that each such spell stands in for
NEVER_CAST = 1e-9  # stands in for a chance of 0 under a logarithm


def land_count(spells: DeckValues) -> int:
    cheap_ramp = (spells.does("ramp") & (spells.mana_value <= 2)).sum()
    dearness = spells.mana_value.mean() - USUAL_MANA_VALUE
    wanted = USUAL_LANDS + LANDS_PER_MANA * dearness - CHEAP_RAMP * cheap_ramp
    return int(np.clip(np.rint(wanted), FEWEST_LANDS, MOST_LANDS))


def drafted_lands(pool: DeckValues, value: Floats, colors: int, bar: float, slots: int) -> Flags:
    """The duals, and lands of a value above `bar`: any that make only the deck's colours, and one that makes none.

    A slot is kept for a basic land of each colour.
    """
    is_good = pool.is_nonbasic_land & (value > bar)
    is_played = is_dual(pool, np.array([colors]))[0] | is_good & (pool.makes > 0) & (
        pool.makes & ~colors == 0
    )
    if COLOR_COUNT[colors] <= 2:
        is_played |= is_best(value, is_good & (pool.makes == 0), 1)
    return is_best(value, is_played, slots - COLOR_COUNT[colors])


def basic_lands(deck: DeckValues, colors: int, count: int) -> Ints:
    """For each of WUBRG: of all ways to share out `count` basics, the one likeliest to cast every spell in time."""
    splits = _splits(colors, count)
    others = np.array(  # by which basics there are to fetch
        [sources_from(deck.makes & np.where(deck.fetches, mask, colors), deck.strength) for mask in MASKS]
    )
    chance = deck.needs[deck.is_spell].chance(splits @ HAS_COLOR.T + others[(splits > 0) @ SINGLES])
    return splits[np.argmax(np.log(chance + NEVER_CAST).sum(1))]


@cache
def _splits(colors: int, count: int) -> Ints:
    """Every split, the most even first, so that it wins a tie."""
    ways = combinations_with_replacement(np.flatnonzero(HAS_COLOR[colors]).tolist(), count)
    splits = np.array([[way.count(color) for color in range(len(COLORS))] for way in ways])
    return splits[np.argsort(np.square(splits).sum(1), kind="stable")]
