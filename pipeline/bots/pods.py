"""Finished pods. Each pack is stored in the order that its cards were taken, and all else follows from that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats, Shape


def passing_order(shape: Shape) -> NDArray[np.int64]:
    """(pod_size, turns): for each seat and turn, the seat that opened the pack in hand.

    Packs go left (to the next seat), then right, then left.
    """
    direction = np.where(shape.pack_numbers % 2 == 1, 1, -1)
    return np.mod(np.arange(shape.pod_size)[:, None] - direction * (shape.pick_numbers - 1), shape.pod_size)


@dataclass(frozen=True)
class Pods:
    shape: Shape
    packs: Cards  # (pods, rounds, opening seat, place): the card at place i was the i-th taken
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
        place = np.arange(shape.turns) % shape.cards_per_round
        return self.packs[:, shape.pack_numbers - 1, passing_order(shape), place]

    def times_at_place(self, cards: int) -> Floats:
        """(cards, pack_size): how often each card was the i-th to leave its pack."""
        by_place = self.packs.reshape(-1, self.shape.pack_size).T
        return np.stack([np.bincount(column, minlength=cards) for column in by_place], axis=1).astype(float)

    def drafts(self, seats: slice = slice(None)) -> Drafts:
        """The logs that the seats would have written, pod by pod."""
        shape = self.shape
        openers = passing_order(shape)[seats]
        packs = np.full((len(self), len(openers), shape.turns, shape.pack_size), NO_CARD, np.int16)
        for turn in range(shape.turns):
            round_, place = divmod(turn, shape.cards_per_round)
            packs[:, :, turn, : shape.pack_size - place] = self.packs[:, round_, openers[:, turn], place:]
        seen = packs.reshape(len(self) * len(openers), shape.turns, shape.pack_size)
        picks = seen[:, :, 0].copy()
        seen = -np.sort(-seen, axis=2)  # so that a card's position does not give the pick away
        return Drafts(shape, picks, seen, np.ones(picks.shape, bool), np.ones(len(picks)))
