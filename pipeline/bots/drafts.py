"""Drafts and pods as integer arrays: what the warehouse hands to the maths, and what the simulator hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

NO_CARD = -1

Cards = NDArray[np.int16]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class DraftShape:
    """The rules of a draft.

    A *turn* takes one card, so a Pick-Two pick is two turns. Turn `t`, from 0, is in round
    `t // cards_per_round`, at pick number `t % cards_per_round // cards_per_pick + 1`.
    """

    pack_size: int = 14
    pod_size: int = 8
    rounds: int = 3
    cards_per_pick: int = 1
    cards_left: int = 0  # cards thrown away at the end of each pack

    @property
    def cards_per_round(self) -> int:
        return self.pack_size - self.cards_left

    @property
    def picks_per_round(self) -> int:
        return -(-self.cards_per_round // self.cards_per_pick)

    @property
    def turns(self) -> int:
        return self.rounds * self.cards_per_round

    @property
    def pick_numbers(self) -> NDArray[np.int64]:
        """The pick number of each turn, from 1 within its pack."""
        return np.arange(self.turns) % self.cards_per_round // self.cards_per_pick + 1

    @property
    def pack_numbers(self) -> NDArray[np.int64]:
        return np.arange(self.turns) // self.cards_per_round + 1


@dataclass(frozen=True)
class Drafts:
    """Seats' drafts of one shape. A card is an index into the set's card list.

    `picks[d, t]` is NO_CARD where the log has no such turn. `packs[d, t]` holds the cards on offer,
    the one taken included, and then NO_CARD; it is all NO_CARD where the pack was not seen. On the
    second turn of a Pick-Two pick, it lacks the card of the first.
    """

    shape: DraftShape
    picks: Cards  # (drafts, turns)
    packs: Cards  # (drafts, turns, pack_size)
    is_choice: Flags  # (drafts, turns): false for a pick that is in the pool but is not to be imitated
    weights: Floats  # (drafts,)

    def __len__(self) -> int:
        return len(self.picks)

    def __getitem__(self, rows: NDArray | slice) -> Self:
        return replace(
            self,
            picks=self.picks[rows],
            packs=self.packs[rows],
            is_choice=self.is_choice[rows],
            weights=self.weights[rows],
        )

    @classmethod
    def joined(cls, parts: Sequence["Drafts"]) -> Self:
        arrays = ("picks", "packs", "is_choice", "weights")
        return cls(
            parts[0].shape, *(np.concatenate([getattr(part, name) for part in parts]) for name in arrays)
        )


def passing_order(shape: DraftShape) -> NDArray[np.int64]:
    """Find the seat that opened the pack in each seat's hand at each turn, as (pod_size, turns).

    Packs go left (to the next seat), then right, then left.
    """
    direction = np.where(shape.pack_numbers % 2 == 1, 1, -1)
    return np.mod(np.arange(shape.pod_size)[:, None] - direction * (shape.pick_numbers - 1), shape.pod_size)


@dataclass(frozen=True)
class Pods:
    shape: DraftShape
    packs: Cards  # (pods, rounds, opening seat, position): the card at position i was the i-th taken
    personalities: Floats | None = None  # (pods, pod_size, traits)

    def __len__(self) -> int:
        return len(self.packs)

    def first(self, count: int) -> "Pods":
        traits = self.personalities
        return Pods(self.shape, self.packs[:count], None if traits is None else traits[:count])

    @property
    def picks(self) -> Cards:
        """(pods, pod_size, turns): what each seat took."""
        shape = self.shape
        position = np.arange(shape.turns) % shape.cards_per_round
        return self.packs[:, shape.pack_numbers - 1, passing_order(shape), position]

    def times_at_place(self, cards: int) -> Floats:
        """Count how often each card was the i-th to leave its pack, as (cards, pack_size)."""
        by_position = self.packs.reshape(-1, self.shape.pack_size).T
        return np.stack([np.bincount(column, minlength=cards) for column in by_position], axis=1).astype(
            float
        )

    def drafts(self, seats: slice = slice(None)) -> Drafts:
        """Write the logs that the seats would have written, pod by pod."""
        shape = self.shape
        openers = passing_order(shape)[seats]
        packs = np.full((len(self), len(openers), shape.turns, shape.pack_size), NO_CARD, np.int16)
        picks = np.empty(packs.shape[:3], np.int16)
        for turn in range(shape.turns):
            round_, position = divmod(turn, shape.cards_per_round)
            held = self.packs[:, round_, openers[:, turn], position:]
            picks[..., turn] = held[..., 0]
            # Sorted, so that a card's position does not give the pick away
            packs[:, :, turn, : held.shape[2]] = np.sort(held)[..., ::-1]
        taken, seen = picks.reshape(-1, shape.turns), packs.reshape(-1, shape.turns, shape.pack_size)
        return Drafts(shape, taken, seen, np.ones(taken.shape, bool), np.ones(len(taken)))
