"""Where simulated pods get their unopened packs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape
from pipeline.cards.card import Card

MYTHIC_SHARE = 0.5  # a mythic is printed half as often as a rare
UNCOMMONS = 3
SLOT_PACKS = 4000


@dataclass(frozen=True)
class Boosters:
    """For each round, the packs to draw from. A cube is dealt instead, so that no card is opened twice."""

    shape: DraftShape
    by_round: tuple[Cards, ...]  # each (packs, pack_size)
    is_cube: bool = False

    @classmethod
    def opened_in(cls, drafts: Drafts, is_one_set: bool = True, is_cube: bool = False) -> Self | None:
        """Collect the first-pick packs of the drafts, or give None if none was seen whole.

        With one set, every round draws on all of them. Otherwise only a round that lacks its own does.
        """
        firsts = drafts.packs[:, :: drafts.shape.cards_per_round]
        by_round = [packs[(packs != NO_CARD).all(1)] for packs in firsts.transpose(1, 0, 2)]
        pooled = np.concatenate(by_round)
        if not len(pooled):
            return None
        return cls(drafts.shape, tuple(pooled if is_one_set or not len(p) else p for p in by_round), is_cube)

    @classmethod
    def by_rarity(cls, cards: Sequence[Card], shape: DraftShape, seed: int = 0) -> Self:
        """Make packs of one rare, three uncommons and commons, with a basic land in one pack of two."""
        rng = np.random.default_rng(seed)
        rarity = np.array(["basic" if card.is_basic_land else card.rarity for card in cards])
        slots = [
            (1, (rarity == "rare") + MYTHIC_SHARE * (rarity == "mythic")),
            (UNCOMMONS, rarity == "uncommon"),
            (shape.pack_size, ~np.isin(rarity, ("rare", "mythic", "uncommon", "basic"))),
            (shape.pack_size, np.ones(len(cards))),  # tops up the packs of a set that lacks a rarity
        ]
        packs = np.hstack([_distinct(weights, count, SLOT_PACKS, rng) for count, weights in slots])
        packs = packs[:, np.arange(shape.pack_size) % packs.shape[1]]
        if (basics := np.flatnonzero(rarity == "basic")).size:
            packs[::2, -1] = rng.choice(basics, len(packs[::2]))
        return cls(shape, (packs,) * shape.rounds)

    @classmethod
    def flat(cls, cards: Sequence[Card], shape: DraftShape, seed: int = 0) -> Self:
        """Make packs in which every card is equally likely, whatever its rarity. Basic lands are left out."""
        weights = np.array([not card.is_basic_land for card in cards])
        packs = _distinct(weights, shape.pack_size, SLOT_PACKS, np.random.default_rng(seed))
        return cls(shape, (packs[:, np.arange(shape.pack_size) % packs.shape[1]],) * shape.rounds)

    def open(self, pods: int, rng: np.random.Generator) -> Cards:
        """Draw the pack that each seat opens in each round, as (pods, rounds, pod_size, pack_size)."""
        shape = self.shape
        needed = shape.rounds * shape.pod_size * shape.pack_size
        if self.is_cube and len(cube := np.unique(np.concatenate(self.by_round))) >= needed:
            dealt = rng.permuted(np.tile(cube, (pods, 1)), axis=1)[:, :needed]
            return np.ascontiguousarray(dealt).reshape(pods, shape.rounds, shape.pod_size, shape.pack_size)
        return np.stack(
            [packs[rng.integers(len(packs), size=(pods, shape.pod_size))] for packs in self.by_round], axis=1
        )


def _distinct(weights: np.ndarray, count: int, packs: int, rng: np.random.Generator) -> Cards:
    """Draw up to `count` cards for each pack without replacement, by sorting weighted exponential keys."""
    sheet = np.flatnonzero(weights)
    keys = rng.exponential(size=(packs, len(sheet))) / weights[sheet]
    return sheet[np.argsort(keys, axis=1)[:, :count]].astype(np.int16)
