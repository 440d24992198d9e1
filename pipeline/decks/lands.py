"""How many lands a deck plays, and which."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import COLORS
from pipeline.decks.mana import COLOR_COUNT, HAS_COLOR, Ints, sources_from
from pipeline.decks.plans import is_best, is_dual
from pipeline.decks.table import CardTable

FEWEST_LANDS, MOST_LANDS = 15, 18
NEVER_CAST = 1e-4  # stands in for a chance of 0 under a logarithm


def land_count(spells: CardTable) -> int:
    """17, unless the curve is far from the usual one. Cheap ramp stands in for part of a land."""
    cheap_ramp = (spells.does("ramp") & (spells.mana_value <= 2)).sum()
    wanted = 17.2 + 1.3 * (spells.mana_value.mean() - 3) - 0.25 * cheap_ramp
    return int(np.clip(np.rint(wanted), FEWEST_LANDS, MOST_LANDS))


def drafted_lands(pool: CardTable, value: Floats, colors: int, bar: float, most: int) -> Flags:
    """The duals, and other lands that are rated above `bar`: on colour, or one without colour."""
    is_good = pool.is_nonbasic_land & (value > bar)
    is_played = is_dual(pool, np.array([colors]))[0] | is_good & (pool.makes & colors > 0) & (
        pool.strength == 1
    )
    if COLOR_COUNT[colors] <= 2:
        is_played |= is_best(np.where(is_good & (pool.makes == 0), value, -np.inf), 1)
    return is_best(np.where(is_played, value, -np.inf), most)


def basic_lands(deck: CardTable, colors: int, count: int) -> Ints:
    """(colours,): of all ways to share out `count` basics, the one likeliest to cast every spell on time."""
    splits = _splits(colors, count)
    findable = (splits > 0) @ (1 << np.arange(len(COLORS)))
    sources = (
        splits @ HAS_COLOR.T
        + np.array(
            [
                sources_from(np.where(deck.fetches, deck.makes & mask, deck.makes), deck.strength)
                for mask in range(32)
            ]
        )[findable]
    )
    chance = deck.needs[deck.is_spell].chance(sources)
    return splits[np.argmax(np.log(chance + NEVER_CAST).sum(1))]


@cache
def _splits(colors: int, count: int) -> Ints:
    """Every split, the most even first, so that it wins a tie."""
    played = np.flatnonzero(HAS_COLOR[colors])
    splits = np.array(
        [
            np.bincount(np.array(way, int), minlength=len(COLORS))
            for way in combinations_with_replacement(played, count)
        ]
    )
    return splits[np.argsort(np.square(splits).sum(1), kind="stable")]
