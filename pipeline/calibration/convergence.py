"""How a calibration loop measures its gap, how far it steps, and when it stops."""

from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.calibration.pick_stats import rms

NOISE_FLOOR = 0.015  # picks: a gap this small is no gap, however precisely it is measured
CYCLE_CORRELATION = -0.5
COARSE_PODS = 7500
LONGEST_STEP = 1.5  # on the logit scale


@dataclass(frozen=True)
class Gap:
    """A simulated mean pick number for each card, against its target. NaN leaves a card out."""

    bot: Floats
    target: Floats
    se: Floats  # the simulation's own noise
    bounds: tuple[float, float]  # the least and the greatest that the statistic can be
    is_scored: Flags  # the cards that the reported error covers

    @property
    def error(self) -> float:
        """Give the root mean square gap, in picks."""
        return rms((self.bot - self.target)[self.is_scored if self.is_scored.any() else slice(None)])

    @property
    def noise_ratio(self) -> float:
        """Give the gap in units of simulation noise: 1 if nothing else is left."""
        return rms((self.bot - self.target) / np.hypot(self.se, NOISE_FLOOR))

    def logit(self, values: Floats) -> Floats:
        low, high = self.bounds
        margin = 0.005 * (high - low) + 1e-9
        return np.log((np.maximum(values - low, 0) + margin) / (np.maximum(high - values, 0) + margin))


@dataclass(frozen=True)
class Round:
    """What one round of a loop measured."""

    number: int  # from 1
    pods: int
    gain: float
    error: float
    noise_ratio: float
    pair_distance: float | None = None  # from the humans' pair shares, where those are adjusted


@dataclass(frozen=True)
class Iteration:
    """How to iterate, and when to stop."""

    pods: int = 20_000
    max_rounds: int = 40
    gain: float = 0.6
    tolerance: float = 1.3  # a noise ratio. Steps that follow noise keep it near 1.2 at best.

    @property
    def first_pods(self) -> int:
        """Give the pods of the first round: few, since large gaps show through any noise."""
        return min(self.pods, max(self.pods // 8, 500))

    def has_converged(self, last: Round) -> bool:
        return last.pods == self.pods and last.noise_ratio <= self.tolerance


class Stepper:
    """Chooses each round's number of pods, and its step in the ratings."""

    def __init__(self, iteration: Iteration) -> None:
        self.iteration = iteration
        self.pods = iteration.first_pods
        self.gain = iteration.gain
        self._previous: Floats | None = None

    @property
    def is_coarse(self) -> bool:
        """Tell whether the rounds are still cheap, so that other parameters can move beside the ratings."""
        return self.pods < self.iteration.pods or self.pods <= COARSE_PODS

    def step(self, gap: Gap, rating: Floats, is_adjusting: bool = False) -> Floats:
        """Give the damped change in ratings that narrows the gap.

        The gain drops when a step undoes the one before, and the pods grow when the gap nears their noise.
        While other parameters are being adjusted, the rounds stay coarse.
        """
        step = _full_step(gap, rating)
        previous = self._previous
        tolerance = self.iteration.tolerance
        if (
            previous is None
            and gap.noise_ratio <= tolerance
            and self.pods < self.iteration.pods
            and not is_adjusting
        ):
            # The start is as good as few pods can tell, so a step would only add noise
            self.pods = self.iteration.pods
            return np.zeros_like(step)
        if (
            previous is not None
            and gap.noise_ratio > tolerance
            and not is_adjusting
            and _is_reversed(step, previous)
        ):
            self.gain *= 0.6
        if gap.noise_ratio <= 1.5 * tolerance:
            most = min(self.iteration.pods, COARSE_PODS) if is_adjusting else self.iteration.pods
            self.pods = max(self.pods, min(3 * self.pods, most))
        self._previous = step
        return self.gain * step


def _full_step(gap: Gap, rating: Floats) -> Floats:
    """Give the centred change in ratings that would close the gap, if each card moved along the set's own trend."""
    position = gap.logit(gap.bot)
    distance = gap.logit(gap.bot) - gap.logit(gap.target)
    is_known = ~np.isnan(distance)
    slope = np.clip(rating[is_known].std() / max(position[is_known].std(), 1e-9), 0.3, 3)
    distance = np.clip(distance, -LONGEST_STEP, LONGEST_STEP)
    return slope * np.where(is_known, distance - distance[is_known].mean(), 0)


def _is_reversed(step: Floats, previous: Floats) -> bool:
    return bool(step @ previous < CYCLE_CORRELATION * np.linalg.norm(step) * np.linalg.norm(previous))
