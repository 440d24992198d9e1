"""The bot's parameters: weights that carry from set to set, and ratings that belong to one.

Each is declared once, here, under its key in ratings.json.
The file format, the defaults, the prior, the packed records and `explain` follow from
the declaration, so a new curve or array by card needs only a line in `further_terms` and one in its derivative.
"""
# ruff: noqa: RUF009  (_declare makes a dataclass field)

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Floats
from pipeline.bots.features import Features
from pipeline.bots.personality import Population

SYNERGY_RANK = 16
BOMB_SHARE = 0.10
FILLER_SHARE = 0.55


@dataclass(frozen=True)
class Declaration:
    """What the rest of the program needs to know of one parameter."""

    default: Sequence[float] = ()  # a weight's value for a set with no logs, from benchmarks/fit_defaults.py
    core: Sequence[float] | bool = False  # whether the core model has it; for a weight, its default there
    sd: float | Sequence[float] = 1.0  # of the prior; chosen on training drafts that were kept out of the fit
    term: str = ""  # the term of `explain` that it counts towards
    is_curve: bool = True  # whether a weight holds evenly spaced knots of a line through the draft
    axes: tuple[str, ...] = ("cards",)  # of a rating


def _declare(default: Sequence[float] = (), **facts: Any) -> Any:
    return field(metadata={"declaration": Declaration(default, **facts)})


@dataclass(frozen=True)
class Parameters:
    """Named arrays that an optimiser can treat as one vector."""

    @classmethod
    def declared(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declaration"] for each in fields(cls)}

    def arrays(self) -> dict[str, Floats]:
        return dict(vars(self))

    def to_vector(self) -> Floats:
        return np.concatenate([array.ravel() for array in self.arrays().values()])

    def with_vector(self, vector: NDArray) -> Self:
        arrays = self.arrays()
        parts = np.split(vector, np.cumsum([array.size for array in arrays.values()])[:-1])
        return replace(
            self, **{n: part.reshape(arrays[n].shape) for n, part in zip(arrays, parts, strict=True)}
        )

    def only(self, names: Collection[str]) -> Self:
        """Keep the named arrays, and set the others to zero."""
        return self.filled(0.0, **{name: getattr(self, name) for name in names})

    def filled(self, default: float, **values: Any) -> Self:
        """Fill each array with its entry in `values`, or else with `default`."""
        arrays = self.arrays()
        return replace(self, **{n: np.full(arrays[n].shape, values.get(n, default), float) for n in arrays})


@dataclass(frozen=True)
class Weights(Parameters):
    """How much each consideration counts."""

    # The log of the scale on all scores, before it is normalised
    sharpness: Floats = _declare(
        [0.0, 0.1, -0.04, 0.07, -0.06, 0.03, -0.11],
        core=[0.3, -0.01, 0.13, -0.06, 0.04, -0.08, -0.31],
        sd=0.2,
    )
    # The log of the pool's weight in choosing a strategy
    commit: Floats = _declare(
        [0.27, -0.13, -0.33, -0.67, -0.6, -1.07, -1.0],
        core=[1.07, 0.39, 0.16, -0.19, -0.34, -0.48, -1.09],
        sd=0.3,
        term="commitment",
    )
    # The share of its rating that a card keeps if it will not be cast
    speculation: Floats = _declare(
        [1.32, 0.8, 0.89, 0.65, 0.68, 0.59, 0.95],
        core=[1.42, 0.88, 1.08, 0.7, 1.0, 0.95, 0.99],
        sd=0.2,
    )
    # What is added to such a card
    off_color: Floats = _declare(
        [-4.73, -4.75, -5.53, -5.51, -5.65, -5.69, -5.24],
        core=[-2.23, -3.88, -3.85, -5.38, -4.68, -5.61, -4.35],
    )
    # (a, b): a card's weight in the pool is softplus(a + b·value)
    worth: Floats = _declare([0.92, 0.56], core=[0.36, 0.44], sd=0.1, is_curve=False)
    # The logit of the castable fraction, for each Reach from SPLASH on
    reach: Floats = _declare(
        [-2.93, -1.86, -3.24, -1.15, 0.3, 0.14],
        core=[-2.25, -0.7, -1.84, 0.61, 1.2, 1.23],
        is_curve=False,
    )
    # (linear, square): what lateness within the pack adds to the log of the scale
    late_sharpness: Floats = _declare([-0.39, -0.21], sd=0.2, is_curve=False)
    # The share of the evidence for a strategy that is lost each turn
    forgetting: Floats = _declare([0.05], sd=0.03)
    # The weight of good cards that arrived late, and of good cards passed
    received: Floats = _declare([0.51, -0.31, -0.12], sd=0.2, term="signals_received")
    given: Floats = _declare([0.11, 0.46, 0.32], sd=0.2, term="signals_given")
    # For a card whose strategies are thin in this pack, so that few are passed on. On few drafts, a wider prior lets
    # it run away, by using the overfitted ratings of the pack's other cards.
    cutting: Floats = _declare([-0.2], sd=0.15, term="signals_given")
    # For a card that backs the pool's leading strategies
    pool_gain: Floats = _declare([-1.36, -2.27, -1.65], term="commitment")
    # For a card with an even chance of being cast
    hedge: Floats = _declare([5.93, 8.11, 6.92], term="speculation")
    # For a rare or mythic. The first knot is fixed, or the curve's level could not be told from their ratings
    rare: Floats = _declare([0.0, 0.63, 0.61], sd=[0, 1, 1], term="rare_drafting")
    # For one that will not be cast
    rare_off_color: Floats = _declare([2.23, 1.72, 2.72], term="rare_drafting")
    # For each deck role: how far the need for it grows over the draft, and falls with each castable card in it
    pace: Floats = _declare(
        [0.68, 0.61, -0.01, 0.09, 0.23, -1.25, -0.03, 0.82, 0.69, 0.54, 0.49, 0.36, 1.09],
        sd=0.4,
        is_curve=False,
    )
    satiety: Floats = _declare(
        [0.03, 0.05, 0.15, 0.03, 0.0, -0.04, -0.03, 0.04, 0.06, 0.08, 0.13, 0.03, -0.08],
        sd=0.06,
        is_curve=False,
    )
    # For a card that will not be cast, the more so the fewer cards of its colour the pool has
    new_color: Floats = _declare([-1.11, -2.61, -1.41], term="commitment")
    # For each copy already in the pool
    duplicate: Floats = _declare([-0.92], term="synergy")


@dataclass(frozen=True)
class Ratings(Parameters):
    """What the bot thinks of one set, in log-odds of being picked."""

    rating: Floats = _declare(core=True, sd=1.5)
    # A card's value in a strategy, less its rating
    offset: Floats = _declare(core=True, sd=0.5, term="pair_value", axes=("cards", "strategies"))
    preference: Floats = _declare(core=True, term="preference", axes=("strategies",))
    # Added if the card will not be cast
    gamble: Floats = _declare(sd=0.45)
    # A card's gain from the first pick to the last, of the draft and of a pack
    late_draft: Floats = _declare(sd=0.35, term="timing")
    late_pack: Floats = _declare(sd=0.35, term="timing")
    # The synergy of pool card p with card c is enables[p]·rewards[c]
    enables: Floats = _declare(sd=0.24, axes=("cards", "rank"))
    rewards: Floats = _declare(sd=0.24, term="synergy", axes=("cards", "rank"))

    @classmethod
    def plain(cls, rating: Floats, strategies: int) -> Self:
        """Give each card its rating, and set all else to zero."""
        sizes = {"cards": len(rating), "strategies": strategies, "rank": SYNERGY_RANK}
        zeros = {name: np.zeros([sizes[axis] for axis in each.axes]) for name, each in cls.declared().items()}
        return cls(**zeros | {"rating": np.asarray(rating, float)})

    def places_by_card(self) -> NDArray[np.int64]:
        """Give each card a row of its parameters' places in `to_vector`, in the order of their declaration."""
        places = self.with_vector(np.arange(len(self.to_vector()))).arrays()
        return np.column_stack(
            [places[name] for name, each in self.declared().items() if "cards" in each.axes]
        )

    @property
    def value(self) -> Floats:
        """(cards, strategies): each card's value in each strategy."""
        return self.rating[:, None] + self.offset

    @property
    def synergy(self) -> Floats:
        """(cards, cards): what the row's card, in the pool, adds to the column's."""
        return self.enables @ self.rewards.T


CORE_WEIGHTS = tuple(name for name, each in Weights.declared().items() if each.core)
CORE_RATINGS = tuple(name for name, each in Ratings.declared().items() if each.core)


class Tier(IntEnum):
    """A card's standing, for the guard rails."""

    FILLER = -1
    ORDINARY = 0
    BOMB = 1


def tiers(apn: Floats) -> NDArray[np.int8]:
    """Mark bombs and filler, by APN. Both reach past the top ten and the bottom half, to allow for noise."""
    bomb, filler = np.nanquantile(apn, [BOMB_SHARE, 1 - FILLER_SHARE])
    return np.select([apn < bomb, apn > filler], [Tier.BOMB, Tier.FILLER], Tier.ORDINARY).astype(np.int8)


@dataclass(frozen=True)
class BotModel:
    features: Features
    weights: Weights
    ratings: Ratings
    is_core: bool = False  # whether to leave out the further considerations
    population: Population | None = None  # where personalities are drawn from; None gives all the mean one
    tiers: NDArray[np.int8] | None = None  # each card's Tier; None turns the rails off
    scale: float = 1.0  # on all scores. It is 1 in every bot that is fitted or stored.

    def shifted(self, rating: Floats | float = 0.0, preference: Floats | float = 0.0) -> Self:
        """Move the baseline ratings and the preferences by these amounts."""
        old = self.ratings
        new = replace(old, rating=old.rating + rating, preference=old.preference + preference)
        return replace(self, ratings=new)


DEFAULT_WEIGHTS = Weights(**{name: np.array(each.default) for name, each in Weights.declared().items()})
CORE_DEFAULTS = DEFAULT_WEIGHTS.filled(0.0, **{name: Weights.declared()[name].core for name in CORE_WEIGHTS})
