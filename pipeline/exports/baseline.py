"""The humans that any bot of a set is scored against, kept with each run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Cards, Drafts, DraftShape, Floats, Pods
from pipeline.bots.model import BotModel
from pipeline.calibration.accuracy import top1
from pipeline.calibration.calibrate import FittedSet
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats, ratio, rms
from pipeline.calibration.pools import pool_pairs
from pipeline.calibration.targets import pair_shares, share_distance
from pipeline.exports.ordering import blunder_rate
from pipeline.ratings_file import stored_arrays, write_arrays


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
    apn: Floats  # these three over all the training drafts, and the first two over a card table too
    times_picked: Floats
    pair_shares: Floats
    sample: Drafts  # of the training drafts
    holdout: Drafts  # only ever scored
    fingerprints: NDArray[np.uint64] | None = None  # of all the cohort's draft ids; an older run has none

    @classmethod
    def of(
        cls,
        fitted: FittedSet,
        sample: Drafts,
        holdout: Drafts,
        fingerprints: NDArray[np.uint64] | None = None,
    ) -> Self:
        weights = fitted.sample.weights
        pairs = pool_pairs(fitted.sample.picks, fitted.bot.features)
        shares = ratio(weights @ pairs, np.full(pairs.shape[1], weights.sum()))
        # An APN that is only estimated rests on no picks, and so is never scored against as the humans' own.
        times_picked = np.where(np.isnan(fitted.targets.observed_apn), 0, fitted.targets.times_picked)
        return cls(fitted.targets.apn, times_picked, shares, sample, holdout, fingerprints)

    def misses(self, apn: Floats) -> Floats:
        """Give how much later than the training humans each card is taken, or NaN if they seldom took it."""
        return np.where(self.times_picked >= WELL_KNOWN, apn - self.apn, np.nan)

    def score(self, pods: Pods, wants: Callable[[Drafts], Cards], bot: BotModel) -> ExportMetrics:
        """Score a drafter by its own pods, and by the card that it wants at each turn of human drafts."""
        apn = PickStats.of_pods(pods, len(bot.features)).apn
        held_out = PickStats.of_drafts(self.holdout, len(bot.features))
        shares = pair_shares(pods, bot)
        wanted = wants(self.holdout)
        return ExportMetrics(
            apn=apn,
            training_error=rms(self.misses(apn)),
            holdout_error=rms((apn - held_out.apn)[held_out.is_well_known]),
            top1=top1(wanted, self.holdout),
            first_pick_top1=top1(wanted, self.holdout, slice(1)),
            blunder_rate=blunder_rate(wants(self.sample), self.sample, self.apn),
            pair_shares=shares,
            pair_distance=share_distance(shares, self.pair_shares),
        )


_FIGURES = ("apn", "times_picked", "pair_shares", "fingerprints")
_GROUPS = ("sample", "holdout")
_PARTS = ("picks", "packs", "is_choice", "weights")


def write_baseline(path: Path, baseline: HumanBaseline) -> None:
    figures = {name: getattr(baseline, name) for name in _FIGURES if getattr(baseline, name) is not None}
    drafts = {
        f"{group}_{part}": getattr(getattr(baseline, group), part) for group in _GROUPS for part in _PARTS
    }
    write_arrays(path, **figures, **drafts)


def read_baseline(path: Path, shape: DraftShape) -> HumanBaseline:
    with stored_arrays(path) as stored:
        sample = Drafts(shape, *(stored[f"sample_{part}"] for part in _PARTS))
        holdout = Drafts(shape, *(stored[f"holdout_{part}"] for part in _PARTS))
        return HumanBaseline(
            **{name: stored[name] for name in _FIGURES if name in stored}, sample=sample, holdout=holdout
        )
