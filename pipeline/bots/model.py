"""The bot's numbers: weights that carry from set to set, and ratings that belong to one."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Floats
from pipeline.bots.features import Features
from pipeline.bots.personality import Population

THEMES = 16


@dataclass(frozen=True)
class Numbers:
    """Named arrays that an optimiser can treat as one vector."""

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_vector(self) -> Floats:
        return np.concatenate([array.ravel() for array in self.arrays().values()])

    def with_vector(self, vector: Floats) -> Self:
        arrays = self.arrays()
        parts = np.split(vector, np.cumsum([array.size for array in arrays.values()])[:-1])
        return type(self)(
            **{name: part.reshape(arrays[name].shape) for name, part in zip(arrays, parts, strict=True)}
        )

    def only(self, names: tuple[str, ...]) -> Self:
        """The named arrays as they are, and the others zero."""
        return type(self)(**{name: array * (name in names) for name, array in self.arrays().items()})

    def filled(self, default: float, **values: float) -> Self:
        """The same shapes, each array filled with its value in `values`, or else with `default`."""
        return type(self)(
            **{n: np.full(a.shape, values.get(n, default), float) for n, a in self.arrays().items()}
        )


@dataclass(frozen=True)
class Weights(Numbers):
    """How much each consideration counts. A *curve* is piecewise linear on evenly spaced knots."""

    # The core
    sharpness: Floats  # curve: log of the scale on all scores, before it is normalised
    commit: Floats  # curve: log of the pool's weight in choosing a strategy
    speculation: Floats  # curve: the share of its rating that a card keeps if it will not be cast
    off_color: Floats  # curve: what is added to such a card
    worth: Floats  # (a, b): a pool card is worth softplus(a + b·value)
    reach: Floats  # logit of the castable fraction, for each Castability from SPLASH on
    # The further considerations
    late_sharpness: Floats  # (linear, square): log sharpness by lateness within the pack
    forgetting: Floats  # curve: the share of evidence for a strategy that is lost each turn
    received: Floats  # curve: weight of good cards that arrived late
    given: Floats  # curve: weight of good cards passed
    cutting: Floats  # curve: bonus for a card whose strategies are thin in this pack, so few are passed on
    pool_gain: Floats  # curve: bonus for a card that backs the pool's better strategies
    hedge: Floats  # curve: bonus at an even chance of casting the card
    rare: Floats  # curve: bonus for rares and mythics
    rare_off_color: Floats  # curve: further bonus for one that will not be cast
    pace: Floats  # for each job: how far the urge for it grows over the draft
    satiety: Floats  # for each job: how far each castable card that does it lowers the urge
    duplicate: Floats  # curve: bonus for each copy already in the pool


CORE_WEIGHTS = ("sharpness", "commit", "speculation", "off_color", "worth", "reach")


@dataclass(frozen=True)
class Ratings(Numbers):
    """What the bot thinks of one set, in log-odds of being picked."""

    # The core
    rating: Floats  # (cards,)
    offset: Floats  # (cards, strategies): value in the strategy, less the rating
    preference: Floats  # (strategies,)
    # The further considerations
    gamble: Floats  # (cards,): added if the card will not be cast
    late_draft: Floats  # (cards,): its gain from the first pick of the draft to the last
    late_pack: Floats  # (cards,): its gain from the first pick of a pack to the last
    enables: Floats  # (cards, THEMES): synergy of pool card p with card c is enables[p]·rewards[c]
    rewards: Floats  # (cards, THEMES)

    @classmethod
    def plain(cls, rating: Floats, strategies: int) -> Self:
        """One rating a card, and nothing else."""
        cards = len(rating)
        return cls(
            rating=np.asarray(rating, float),
            offset=np.zeros((cards, strategies)),
            preference=np.zeros(strategies),
            gamble=np.zeros(cards),
            late_draft=np.zeros(cards),
            late_pack=np.zeros(cards),
            enables=np.zeros((cards, THEMES)),
            rewards=np.zeros((cards, THEMES)),
        )

    @property
    def value(self) -> Floats:
        """(cards, strategies): each card's value in each strategy."""
        return self.rating[:, None] + self.offset

    @property
    def synergy(self) -> Floats:
        """(cards, cards): what the row's card, in the pool, adds to the column's."""
        return self.enables @ self.rewards.T


CORE_RATINGS = ("rating", "offset", "preference")


class Tier(IntEnum):
    """A card's standing, for the guard rails."""

    FILLER = -1
    ORDINARY = 0
    BOMB = 1


@dataclass(frozen=True)
class Bot:
    features: Features
    weights: Weights
    ratings: Ratings
    is_core: bool = False  # whether to leave out the further considerations
    population: Population | None = None  # where personalities are drawn from; None gives all the mean one
    tiers: NDArray[np.int8] | None = None  # each card's Tier; None turns the rails off

    def shifted(self, rating: Floats | float = 0.0, preference: Floats | float = 0.0) -> Self:
        """This bot with its baseline ratings and its preferences moved."""
        old = self.ratings
        new = replace(old, rating=old.rating + rating, preference=old.preference + preference)
        return replace(self, ratings=new)
