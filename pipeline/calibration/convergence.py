"""The calibration loop: simulate, compare, move the ratings, and again. What is compared is the caller's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.calibration.pick_stats import rms

NOISE_FLOOR = 0.015  # picks: a gap this small is no gap, however precisely it is measured
CYCLE_CORRELATION = -0.5
LONGEST_STEP = 1.5  # on the logit scale


@dataclass(frozen=True)
class Gap:
    """One simulation's verdict: a mean pick number for each card, against its target. NaN leaves a card out."""

    bot: Floats
    target: Floats
    se: Floats  # the simulation's own noise
    bounds: tuple[float, float]  # the least and the greatest that the statistic can be
    is_scored: Flags  # the cards that the reported error covers

    @property
    def error(self) -> float:
        """Root mean square, in picks."""
        return rms((self.bot - self.target)[self.is_scored if self.is_scored.any() else slice(None)])

    @property
    def noise_ratio(self) -> float:
        """The gap in units of simulation noise: 1 if nothing else is left."""
        return rms((self.bot - self.target) / np.hypot(self.se, NOISE_FLOOR))

    def logit(self, values: Floats) -> Floats:
        low, high = self.bounds
        margin = 0.005 * (high - low) + 1e-9
        return np.log((np.maximum(values - low, 0) + margin) / (np.maximum(high - values, 0) + margin))


@dataclass(frozen=True)
class Round:
    pods: int
    gain: float
    error: float
    noise_ratio: float


@dataclass(frozen=True)
class Iteration:
    """How to iterate, and when to stop. Early rounds use few pods, since large gaps show through any noise."""

    pods: int = 20_000
    max_rounds: int = 40
    gain: float = 0.6
    tolerance: float = 1.3  # a noise ratio. Steps that follow noise keep it near 1.2 at best.

    @property
    def first_pods(self) -> int:
        return min(self.pods, max(self.pods // 8, 500))

    def has_converged(self, last: Round) -> bool:
        return last.pods == self.pods and last.noise_ratio <= self.tolerance

    def next_pods(self, last: Round) -> int:
        return min(3 * last.pods, self.pods) if last.noise_ratio <= 1.5 * self.tolerance else last.pods

    def next_gain(self, last: Round, step: Floats, previous_step: Floats) -> float:
        """Less gain when a step undoes the one before, by more than noise explains."""
        agreement = step @ previous_step / (np.linalg.norm(step) * np.linalg.norm(previous_step) + 1e-12)
        is_cycling = agreement < CYCLE_CORRELATION and last.noise_ratio > self.tolerance
        return last.gain * (0.6 if is_cycling else 1)


@dataclass(frozen=True)
class Outcome:
    shift: Floats  # to add to the ratings
    gap: Gap  # as measured with that shift
    rounds: tuple[Round, ...]
    has_converged: bool  # false if the rounds ran out


def iterate(
    measure: Callable[[Floats, int, int], Gap],
    rating: Floats,
    shift: Floats,
    iteration: Iteration,
    on_round: Callable[[Round], None] = lambda _: None,
) -> Outcome:
    """Move `shift` until `measure(shift, pods, round_number)` finds the gap within its own noise."""
    rounds: list[Round] = []
    pods, gain, previous_step = iteration.first_pods, iteration.gain, np.zeros_like(shift)
    while True:
        gap = measure(shift, pods, len(rounds))
        rounds.append(last := Round(pods, gain, gap.error, gap.noise_ratio))
        on_round(last)
        if iteration.has_converged(last) or len(rounds) == iteration.max_rounds:
            return Outcome(shift, gap, tuple(rounds), iteration.has_converged(last))
        step = _full_step(gap, rating + shift)
        pods, gain = iteration.next_pods(last), iteration.next_gain(last, step, previous_step)
        shift, previous_step = shift + gain * step, step


def _full_step(gap: Gap, rating: Floats) -> Floats:
    """The centred change in ratings that would close the gap, if each card moved along the set's own trend."""
    position, distance = gap.logit(gap.bot), gap.logit(gap.bot) - gap.logit(gap.target)
    is_known = ~np.isnan(distance)
    slope = np.clip(rating[is_known].std() / max(position[is_known].std(), 1e-9), 0.3, 3)
    distance = np.clip(distance, -LONGEST_STEP, LONGEST_STEP)
    return slope * np.where(is_known, distance - distance[is_known].mean(), 0)
