"""Per-card pick statistics, computed the same way for humans and for bots."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape, Flags, Floats, Pods

WELL_KNOWN = 30  # picks from which a card's APN is trusted as it stands


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and NaN where bottom is 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def rms(values: Floats) -> float:
    """The root mean square of the values that are not NaN, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.mean(known**2))) if known.size else float("nan")


@dataclass(frozen=True)
class PickStats:
    """Weighted counts for each card at each pick number of a pack."""

    shape: DraftShape
    taken: Floats  # (cards, picks)
    seen: Floats  # (cards, picks): copies in the pack, scaled as if no pack had gone unlogged

    @classmethod
    def of_drafts(cls, drafts: Drafts, cards: int) -> Self:
        shape = drafts.shape
        taken, seen = np.zeros((2, cards, shape.picks_per_round))
        packs_seen = np.zeros(shape.picks_per_round)
        for turn, pick in enumerate(shape.pick_numbers - 1):
            picks, packs = drafts.picks[:, turn], drafts.packs[:, turn]
            is_seen = packs[:, 0] != NO_CARD
            counts = drafts.weights * (drafts.is_choice[:, turn] | ~is_seen)  # leaves out auto-picks
            taken[:, pick] += np.bincount(picks + 1, counts, cards + 1)[1:]
            if turn % shape.cards_per_round % shape.cards_per_pick == 0:
                copies = np.repeat(drafts.weights, shape.pack_size)
                seen[:, pick] += np.bincount(packs.ravel() + 1, copies, cards + 1)[1:]
                packs_seen[pick] += drafts.weights @ is_seen
        return cls(
            shape, taken, seen * np.nan_to_num(ratio(np.full_like(packs_seen, packs_seen.max()), packs_seen))
        )

    @classmethod
    def of_pods(cls, pods: Pods, cards: int) -> Self:
        """The tally over every seat. A card is seen at every pick up to the one that takes it."""
        shape, at_place = pods.shape, pods.times_at_place(cards)
        starts = np.arange(0, shape.cards_per_round, shape.cards_per_pick)
        taken = np.add.reduceat(at_place[:, : shape.cards_per_round], starts, axis=1)
        return cls(shape, taken, at_place[:, ::-1].cumsum(1)[:, ::-1][:, starts])

    @property
    def numbers(self) -> Floats:
        return np.arange(1.0, self.shape.picks_per_round + 1)

    @property
    def times_picked(self) -> Floats:
        return self.taken.sum(1)

    @property
    def is_well_known(self) -> Flags:
        return self.times_picked >= WELL_KNOWN

    @property
    def apn(self) -> Floats:
        return ratio(self.taken @ self.numbers, self.times_picked)

    @property
    def apn_se(self) -> Floats:
        return _standard_error(self.taken, self.numbers)

    @property
    def times_met(self) -> Floats:
        """Copies seen, each counted once although it may wheel."""
        return self.seen[:, : self.shape.pod_size].sum(1)

    @property
    def alsa(self) -> Floats:
        return ratio(self.seen @ np.minimum(self.numbers, self.shape.pod_size), self.times_met)

    @property
    def alsa_se(self) -> Floats:
        last_seen = self.seen.copy()
        last_seen[:, : -self.shape.pod_size] -= self.seen[:, self.shape.pod_size :]
        return _standard_error(np.maximum(last_seen, 0), self.numbers)

    @property
    def times_passed_early(self) -> Floats:
        """Copies passed at a pick whose pack comes round again."""
        return (self.seen - self.taken)[:, : -self.shape.pod_size].sum(1)

    @property
    def wheel_rate(self) -> Floats:
        return np.minimum(ratio(self.seen[:, self.shape.pod_size :].sum(1), self.times_passed_early), 1)

    @property
    def wheel_rate_se(self) -> Floats:
        return np.sqrt(ratio(self.wheel_rate * (1 - self.wheel_rate), self.times_passed_early))


def _standard_error(counts: Floats, values: Floats) -> Floats:
    """The error of each row's mean. One imagined pick a place away keeps it above 0 for a few equal picks."""
    n = counts.sum(1)
    squares = np.maximum(counts @ values**2 - ratio((counts @ values) ** 2, n), 0)
    return np.sqrt(ratio(squares + 1, n * n))
