"""The two pods, each as something for the loop to measure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Drafts, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.bots.simulator import simulate
from pipeline.calibration.convergence import Gap, Iteration, Round, iterate
from pipeline.calibration.pair_shares import PairPull
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.targets import pack_groups, reachable, shrunk

FIRST_SEAT = slice(0, 1)
PAIR_ROUNDS = 12  # after these, preferences rest so that the ratings can settle


@dataclass(frozen=True)
class PodSimulator:
    """Where and how pods are drafted. Each use of it names a `stream`, so that no two share random numbers."""

    boosters: Boosters
    iteration: Iteration
    seed: int
    threads: int | None = None

    def draft(self, bot: Bot, pods: int, stream: tuple[int, ...], first_seat: Bot | None = None) -> Pods:
        seed = (self.seed, *stream)
        return simulate(bot, self.boosters, pods, seed, first_seat=first_seat, threads=self.threads)

    def tally(self, bot: Bot, pods: int, stream: tuple[int, ...]) -> PickStats:
        return PickStats.of_pods(self.draft(bot, pods, stream), len(bot.features))


@dataclass(frozen=True)
class Matched:
    bot: Bot
    rounds: tuple[Round, ...] = ()
    has_converged: bool = True


def apn_gap(bots: PickStats, humans: PickStats, human_apn: Floats, boosters: Boosters) -> Gap:
    """An all-bot pod's APN against the reachable form of `human_apn`."""
    last, groups = bots.shape.picks_per_round, pack_groups(boosters, len(human_apn))
    target = reachable(human_apn, bots.times_picked, bots.taken @ bots.numbers, groups, last)
    return Gap(bots.apn, target, bots.apn_se, (1, last), humans.is_well_known)


def match_skilled(
    start: Bot,
    fitted: Bot,
    drafts: Drafts,
    human_apn: Floats,
    simulator: PodSimulator,
    on_round: Callable[[Round], None],
) -> Matched:
    """Eight cohort bots, matched to the cohort's APN and, as far as it is cheap, to its pair shares."""
    cards = len(fitted.features)
    humans, pairs = PickStats.of_drafts(drafts, cards), PairPull(fitted, drafts, simulator.threads)
    bot, lean = fitted, start.ratings.preference - fitted.ratings.preference

    def measure(shift: Floats, pods: int, round_: int) -> Gap:
        nonlocal bot, lean
        bot = fitted.shifted(shift, lean)
        drafted = simulator.draft(bot, pods, (1, round_))
        if round_ < PAIR_ROUNDS:
            lean = pairs.next_lean(bot, drafted)
        return apn_gap(PickStats.of_pods(drafted, cards), humans, human_apn, simulator.boosters)

    rating = fitted.ratings.rating
    outcome = iterate(measure, rating, start.ratings.rating - rating, simulator.iteration, on_round)
    return Matched(bot, outcome.rounds, outcome.has_converged)


def match_field(
    start: Bot, fitted: Bot, humans: PickStats, simulator: PodSimulator, on_round: Callable[[Round], None]
) -> Matched:
    """Seven bots among whom the fitted cohort bot sees what the humans saw, by ALSA."""
    cards, shape = len(fitted.features), simulator.boosters.shape

    def seen_among(field: Bot, pods: int, stream: tuple[int, ...]) -> PickStats:
        return PickStats.of_drafts(
            simulator.draft(field, pods, stream, first_seat=fitted).drafts(FIRST_SEAT), cards
        )

    among_equals = simulator.tally(fitted, simulator.iteration.first_pods, (2,))
    human_alsa = shrunk(humans.alsa, humans.times_met, among_equals.alsa)
    never_taken = shape.picks_per_round - (min(shape.pod_size, shape.picks_per_round) - 1) / 2

    def measure(shift: Floats, pods: int, round_: int) -> Gap:
        seat = seen_among(fitted.shifted(shift), pods, (3, round_))
        # The cards in view are as many whatever the field takes, so a gap that all of them share is not its doing.
        offset = np.nansum(seat.times_met * (human_alsa - seat.alsa)) / seat.times_met.sum()
        target = np.clip(human_alsa - offset, 1, never_taken)
        return Gap(seat.alsa, target, seat.alsa_se, (1, never_taken), humans.is_well_known)

    rating = fitted.ratings.rating
    outcome = iterate(measure, rating, start.ratings.rating - rating, simulator.iteration, on_round)
    return Matched(fitted.shifted(outcome.shift), outcome.rounds, outcome.has_converged)
