"""The humans that any bot of a set is scored against, and its scores."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pipeline.bots.drafts import Cards, Drafts, DraftShape, Floats, Pods
from pipeline.bots.features import Features
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats, ratio, rms
from pipeline.calibration.pools import pool_pairs
from pipeline.exports.ordering import agreement, blunder_rate

SAMPLE_DRAFTS = 2000
PAIR_SAMPLE = 2500  # pods from which pair shares are read


@dataclass(frozen=True)
class ExportMetrics:
    """Errors are root mean squares, in picks, over the cards that those humans took WELL_KNOWN times. NaN: none."""

    apn: Floats
    training_error: float
    holdout_error: float
    top1: float  # on the hold-out
    first_pick_top1: float  # there, at the first pick of the draft, where ratings alone decide
    blunder_rate: float  # on the training drafts' first packs
    pair_shares: Floats
    pair_distance: float  # total variation from the humans' shares


@dataclass(frozen=True)
class HumanBaseline:
    apn: Floats  # these three over all the training drafts
    times_picked: Floats
    pair_shares: Floats
    sample: Drafts  # of the training drafts
    holdout: Drafts  # only ever scored

    @classmethod
    def of(cls, training: Drafts, holdout: Drafts, features: Features) -> Self:
        humans, pairs = PickStats.of_drafts(training, len(features)), pool_pairs(training.picks, features)
        shares = ratio(training.weights @ pairs, np.full(pairs.shape[1], training.weights.sum()))
        sample = training[np.random.default_rng(0).permutation(len(training))[:SAMPLE_DRAFTS]]
        return cls(humans.apn, humans.times_picked, shares, sample, holdout)

    def misses(self, apn: Floats) -> Floats:
        """How much later than the training humans each card is taken; NaN for one that they seldom took."""
        return np.where(self.times_picked >= WELL_KNOWN, apn - self.apn, np.nan)

    def score(self, pods: Pods, wants: Callable[[Drafts], Cards], features: Features) -> ExportMetrics:
        """`pods` are the bot's own, and `wants` gives its card at each turn of human drafts."""
        apn, held_out = (
            PickStats.of_pods(pods, len(features)).apn,
            PickStats.of_drafts(self.holdout, len(features)),
        )
        pools = pods.first(PAIR_SAMPLE).picks.reshape(-1, pods.shape.turns)
        shares, wanted = pool_pairs(pools, features).mean(0), wants(self.holdout)
        return ExportMetrics(
            apn=apn,
            training_error=rms(self.misses(apn)),
            holdout_error=rms((apn - held_out.apn)[held_out.is_well_known]),
            top1=agreement(wanted, self.holdout),
            first_pick_top1=agreement(wanted, self.holdout, slice(1)),
            blunder_rate=blunder_rate(wants(self.sample), self.sample, self.apn),
            pair_shares=shares,
            pair_distance=float(np.abs(shares - self.pair_shares).sum() / 2),
        )


_FIGURES = ("apn", "times_picked", "pair_shares")
_GROUPS = ("sample", "holdout")
_PARTS = ("picks", "packs", "is_choice", "weights")


def write_baseline(path: Path, yardstick: HumanBaseline) -> None:
    figures = {name: getattr(yardstick, name) for name in _FIGURES}
    drafts = {
        f"{group}_{part}": getattr(getattr(yardstick, group), part) for group in _GROUPS for part in _PARTS
    }
    np.savez_compressed(path, allow_pickle=False, **figures, **drafts)


def read_baseline(path: Path, shape: DraftShape) -> HumanBaseline:
    with np.load(path) as stored:
        sample, holdout = (
            Drafts(shape, *(stored[f"{group}_{part}"] for part in _PARTS)) for group in _GROUPS
        )
        return HumanBaseline(**{name: stored[name] for name in _FIGURES}, sample=sample, holdout=holdout)
