"""Per-card pick statistics, for humans and for bots.

sql/analysis/card_stats_for.sql gives analysts the same statistics, and a test holds the two equal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Flags, Floats, Pods, passing_order
from pipeline.bots.kernels import kernel

WELL_KNOWN = 30  # picks from which a card's APN is trusted as it stands
TELLING_PICKS = 10  # from which it says where the card is in the pick order


@dataclass(frozen=True)
class PickStats:
    """Weighted counts of each card at each pick number, as (cards, picks) arrays."""

    shape: DraftShape
    taken: Floats  # auto-picks aside
    taken_squares: Floats  # the same with squared weights, for the effective number of picks
    seen: Floats  # copies in the pack. This and `passed` count only rounds in which every pack was seen.
    passed: Floats

    @classmethod
    def of_drafts(cls, drafts: Drafts, cards: int) -> Self:
        """Count logged drafts."""
        shape = drafts.shape
        weights = drafts.weights
        taken, squares, seen, passed = np.zeros((4, cards, shape.picks_per_round))
        is_seen = drafts.packs[:, :, 0] != NO_CARD
        is_whole = is_seen.reshape(len(drafts), shape.rounds, shape.cards_per_round).all(2)
        offers = np.zeros((shape.turns, cards))
        _count_offers(np.ascontiguousarray(drafts.packs, np.int16), weights[:, None] * is_whole, offers)

        def count(indexes: np.ndarray, weights: Floats) -> Floats:
            return np.bincount(indexes + 1, weights, cards + 1)[1:].astype(float)

        for turn, pick in enumerate(shape.pick_numbers - 1):
            picks = drafts.picks[:, turn]
            whole = weights * is_whole[:, turn // shape.cards_per_round]
            chosen = weights * (drafts.is_choice[:, turn] | ~is_seen[:, turn])
            taken[:, pick] += count(picks, chosen)
            squares[:, pick] += count(picks, chosen**2)
            passed[:, pick] -= count(picks, whole)
            if not shape.taken_earlier(turn):
                seen[:, pick] += offers[turn]
        return cls(shape, taken, squares, seen, np.maximum(seen + passed, 0))

    @classmethod
    def of_pods(cls, pods: Pods, cards: int, seats: slice = slice(None)) -> Self:
        """Count the drafts of these seats in simulated pods."""
        shape = pods.shape
        by_pack = pods.packs.reshape(len(pods), -1).T
        leaving = np.stack([np.bincount(column, minlength=cards) for column in by_pack], axis=1)
        leaving = leaving.reshape(cards, *pods.packs.shape[1:])  # (cards, round, opener, position)
        remaining = leaving[..., ::-1].cumsum(3)[..., ::-1]
        position = np.arange(shape.turns) % shape.cards_per_round
        in_hand = (slice(None), shape.pack_numbers - 1, passing_order(shape)[seats], position)
        is_at_pick = shape.pick_numbers[:, None] == np.arange(1.0, shape.picks_per_round + 1)
        taken = leaving[in_hand].sum(1) @ is_at_pick.astype(float)
        seen = remaining[in_hand].sum(1) * (position % shape.cards_per_pick == 0) @ is_at_pick.astype(float)
        return cls(shape, taken, taken, seen, seen - taken)

    @property
    def pick_numbers(self) -> Floats:
        return np.arange(1.0, self.shape.picks_per_round + 1)

    @property
    def times_picked(self) -> Floats:
        return self.taken.sum(1)

    @property
    def is_well_known(self) -> Flags:
        return self.times_picked >= WELL_KNOWN

    @property
    def apn(self) -> Floats:
        return ratio(self.taken @ self.pick_numbers, self.times_picked)

    @property
    def apn_se(self) -> Floats:
        return _standard_error(self.taken, ratio(self.times_picked**2, self.taken_squares.sum(1)))

    @property
    def times_seen(self) -> Floats:
        """Count the copies seen, each once although it may wheel."""
        return self.seen[:, : self.shape.pod_size].sum(1)

    @property
    def alsa(self) -> Floats:
        return ratio(self.seen @ np.minimum(self.pick_numbers, self.shape.pod_size), self.times_seen)

    @property
    def alsa_se(self) -> Floats:
        last_seen = self.seen.copy()
        last_seen[:, : -self.shape.pod_size] -= self.seen[:, self.shape.pod_size :]
        return _standard_error(np.maximum(last_seen, 0), self.times_seen)

    @property
    def times_passed_early(self) -> Floats:
        """Count the copies passed at a pick whose pack comes round again."""
        return self.passed[:, : -self.shape.pod_size].sum(1)

    @property
    def wheel_rate(self) -> Floats:
        return np.minimum(ratio(self.seen[:, self.shape.pod_size :].sum(1), self.times_passed_early), 1)

    @property
    def wheel_rate_se(self) -> Floats:
        return np.sqrt(ratio(self.wheel_rate * (1 - self.wheel_rate), self.times_passed_early))


@dataclass(frozen=True)
class PickNumbers:
    """Humans' APN and ALSA, from logs, a card table or both. Each has a weight, in picks or sightings."""

    apn: Floats
    apn_weight: Floats
    alsa: Floats
    alsa_weight: Floats
    times_picked: Floats
    apn_without_estimates: Floats | None = None  # None if `apn` has none
    table_weight: Floats | float = 0.0  # the part of `apn_weight` that is a card table's

    @classmethod
    def of(cls, stats: PickStats) -> Self:
        return cls(stats.apn, stats.times_picked, stats.alsa, stats.times_seen, stats.times_picked)

    @property
    def observed_apn(self) -> Floats:
        """Give the APN that humans were seen to have. `apn` also holds estimates from a card table's ALSA."""
        return self.apn if self.apn_without_estimates is None else self.apn_without_estimates

    @property
    def table_share(self) -> Floats:
        """Give how much of each card's APN rests on a card table, and not on logs or on too few picks to tell."""
        return self.table_weight / np.maximum(self.apn_weight, TELLING_PICKS)

    @property
    def is_well_known(self) -> Flags:
        return self.apn_weight >= WELL_KNOWN

    @property
    def is_top_ten(self) -> Flags:
        """Mark the ten well-known cards with the lowest APN."""
        order = np.argsort(np.where(self.is_well_known, self.apn, np.inf), kind="stable")
        return np.isin(np.arange(len(order)), order[:10]) & self.is_well_known

    def pooled(self, other: Self) -> Self:
        """Take the weighted mean of two sources."""
        apn_weights = [self.apn_weight, other.apn_weight]
        alsa_weights = [self.alsa_weight, other.alsa_weight]
        return type(self)(
            _weighted_mean([self.apn, other.apn], apn_weights),
            self.apn_weight + other.apn_weight,
            _weighted_mean([self.alsa, other.alsa], alsa_weights),
            self.alsa_weight + other.alsa_weight,
            self.times_picked + other.times_picked,
            _weighted_mean([self.observed_apn, other.observed_apn], apn_weights),
            self.table_weight + other.table_weight,
        )


@kernel
def _count_offers(packs: Cards, weights: Floats, offers: Floats) -> None:
    """Add to `offers`, (turns, cards), the copies in the packs. `weights` is (drafts, rounds)."""
    cards_per_round = len(offers) // weights.shape[1]
    for draft, turn in np.ndindex(packs.shape[:2]):
        weight = weights[draft, turn // cards_per_round]
        for card in packs[draft, turn]:
            if card != NO_CARD:
                offers[turn, card] += weight


def _weighted_mean(values: list[Floats], weights: list[Floats]) -> Floats:
    """Average each card's values from several sources, leaving out those that are NaN."""
    counted = np.where(np.isnan(values), 0, weights)
    return ratio(np.nansum(counted * values, axis=0), counted.sum(0))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, with NaN where `bottom` is 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def rms(values: Floats) -> float:
    """Give the root mean square of the values that are not NaN, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.mean(known**2))) if known.size else float("nan")


def apn_error(apn: Floats, humans: PickStats, is_scored: Flags, opened: Floats) -> float:
    """Give the root mean square gap from the humans' APN, less its surplus over cards weighted as `opened`.

    The surplus is shared out as for the reachable target.
    """
    is_scored = is_scored & ~np.isnan(apn + humans.apn)
    gap = (apn - humans.apn)[is_scored]
    weights = opened[is_scored]
    room = ((humans.apn - 1) * (humans.pick_numbers[-1] - humans.apn))[is_scored]
    return rms(gap - room * (weights @ gap) / max(weights @ room, 1e-9))


def pick_error(n: Floats, variance: Floats, typical_variance: Floats) -> Floats:
    """Give the standard error of a mean pick number, from `n` effective picks with that variance.

    A few picks often agree by chance, so the variance of a typical card counts as two more picks.
    """
    return np.sqrt(ratio((n * np.maximum(variance, 0) + 2 * typical_variance) / (n + 1), n))


def _standard_error(counts: Floats, n: Floats) -> Floats:
    """Give the error of each row's mean pick number. Pick numbers vary least at the two ends of a pack."""
    numbers = np.arange(1.0, counts.shape[1] + 1)
    mean = ratio(counts @ numbers, counts.sum(1))
    variance = np.maximum(ratio(counts @ numbers**2, counts.sum(1)) - mean**2, 0)
    room = (mean - 0.5) * np.maximum(len(numbers) + 0.5 - mean, 0.5)
    typical = room * np.nansum(n * variance) / (np.nansum((n - 1) * room) or np.nan)
    return pick_error(n, variance, typical)
