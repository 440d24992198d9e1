"""The calibration loop: draft pods of bots, compare them with the humans, move the ratings, and again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.bots.simulator import simulate
from pipeline.calibration.convergence import Gap, Iteration, Round, Stepper
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.calibration.targets import (
    PairShareAdjuster,
    alsa_gap,
    apn_gap,
    pack_groups,
    pair_shares,
    share_distance,
    shrunk,
    tiers,
)
from pipeline.calibration.traits import estimate_population
from pipeline.settings import CalibrationSettings, Pod

SAMPLE_DRAFTS = 20_000  # the most that statistics of whole drafts are read from
PAIR_ROUNDS = 12  # after these, preferences rest so that the ratings can settle
SETTLED_PREFERENCES = 0.1  # the root mean square of a step that is too small to wait for


class Stream(IntEnum):
    """The uses of simulated pods. Each has random numbers of its own."""

    BEFORE_LOOP = 0
    SKILLED_LOOP = 1
    AMONG_EQUALS = 2
    FIELD_LOOP = 3
    SKILLED_CHECK = 4
    FIELD_CHECK = 5
    DECKS = 7
    EXPORT_LOOP = 20
    EXPORT_CHOICE = 21
    EXPORT_TARGET = 22
    EXPORT_SCORE = 23


@dataclass(frozen=True)
class PodSimulator:
    """Drafts a set's pods."""

    boosters: Boosters
    pods: int  # for a full simulation
    seed: int = 0
    threads: int | None = None

    def draft(self, bot: Bot, *stream: int, pods: int | None = None, first_seat: Bot | None = None) -> Pods:
        seed = (self.seed, *stream)
        return simulate(
            bot, self.boosters, pods or self.pods, seed, first_seat=first_seat, threads=self.threads
        )

    def fresh_pods(self, pod: Pod, bot: Bot, fitted: Bot) -> Pods:
        """Draft pods that the loop never saw."""
        if pod == "field":
            return self.draft(bot, Stream.FIELD_CHECK, first_seat=fitted)
        return self.draft(bot, Stream.SKILLED_CHECK)


def cohort_seats(pod: Pod) -> slice:
    """Give the seats that stand for the cohort's drafters: all of the skilled pod, and one of the field's."""
    return slice(0, 1) if pod == "field" else slice(None)


@dataclass(frozen=True)
class FittedSet:
    """What the loop starts from: the fitted bot, and the humans that it is to match."""

    bot: Bot  # with personalities and rails
    boosters: Boosters
    humans: PickStats  # of all the training drafts
    sample: Drafts  # of them, weighted to stand for all
    apn_before: Floats  # in pods of the fitted bot

    @classmethod
    def of(cls, bot: Bot, drafts: Drafts, boosters: Boosters, settings: CalibrationSettings) -> Self:
        """Give a fitted bot its personalities and rails, and measure it beside its training drafts."""
        cards, every = len(bot.features), max(-(-len(drafts) // SAMPLE_DRAFTS), 1)
        if settings.personalities and not bot.is_core and is_finite(bot):
            bot = replace(bot, population=estimate_population(bot, drafts, settings.threads))
        pods = simulator_for(boosters, settings).draft(bot, Stream.BEFORE_LOOP)
        sample = replace(drafts[::every], weights=every * drafts.weights[::every])
        fitted = cls(
            bot, boosters, PickStats.of_drafts(drafts, cards), sample, PickStats.of_pods(pods, cards).apn
        )
        if settings.rails and not bot.is_core:
            return replace(fitted, bot=replace(bot, tiers=tiers(fitted.human_apn)))
        return fitted

    @property
    def human_apn(self) -> Floats:
        """Give the humans' APN, shrunk towards the fitted bot's for cards that they seldom took."""
        return shrunk(self.humans.apn, self.humans.times_picked, self.apn_before)


@dataclass(frozen=True)
class LoopResult:
    bot: Bot
    rounds: tuple[Round, ...]
    has_converged: bool  # false if the rounds ran out


def is_finite(bot: Bot) -> bool:
    return all(np.isfinite(parameters.to_vector()).all() for parameters in (bot.weights, bot.ratings))


def simulator_for(boosters: Boosters, settings: CalibrationSettings) -> PodSimulator:
    return PodSimulator(boosters, settings.pods, settings.seed, settings.threads)


def calibrate_pod(
    fitted: FittedSet,
    pod: Pod,
    settings: CalibrationSettings,
    start: Bot | None = None,
    on_round: Callable[[Round], None] = lambda _: None,
) -> LoopResult:
    """Move the fitted ratings until the pod's gap from the humans is within the simulation's own noise.

    In the skilled pod the pair preferences move too. `start` gives earlier ratings to begin from.
    """
    if not len(fitted.sample):
        return LoopResult(fitted.bot, (), True)
    iteration = Iteration(settings.pods, settings.max_rounds, settings.gain)
    measure = (_field_pod if pod == "field" else _skilled_pod)(
        fitted, simulator_for(fitted.boosters, settings)
    )
    pairs = PairShareAdjuster(fitted.bot, fitted.sample, settings.threads) if pod == "skilled" else None
    bot, stepper, rounds = fitted.bot, Stepper(iteration), list[Round]()
    if start:
        bot = bot.shifted(start.ratings.rating - bot.ratings.rating)
        if pairs:
            bot = bot.shifted(preference=start.ratings.preference - bot.ratings.preference)

    while True:
        pods, gap = measure(bot, stepper.pods, len(rounds))
        last = Round(len(rounds) + 1, stepper.pods, stepper.gain, gap.error, gap.noise_ratio)
        preference_step = np.zeros_like(bot.ratings.preference)
        if pairs:
            shares = pair_shares(pods, bot)
            last = replace(last, pair_distance=share_distance(shares, pairs.human_shares))
            if last.number <= PAIR_ROUNDS:
                preference_step = pairs.step(bot, shares)
        rounds.append(last)
        on_round(last)
        has_converged = iteration.has_converged(last) and rms(preference_step) < SETTLED_PREFERENCES
        if has_converged or last.number == iteration.max_rounds or not is_finite(bot):
            return LoopResult(bot, tuple(rounds), has_converged)
        bot = bot.shifted(stepper.step(gap, bot.ratings.rating), preference_step)


Measure = Callable[[Bot, int, int], tuple[Pods, Gap]]  # from a bot, a number of pods and a round


def _skilled_pod(fitted: FittedSet, simulator: PodSimulator) -> Measure:
    """Measure pods of cohort bots against the cohort's APN."""
    cards = len(fitted.bot.features)
    groups = pack_groups(fitted.boosters, cards)

    def measure(bot: Bot, count: int, round_: int) -> tuple[Pods, Gap]:
        pods = simulator.draft(bot, Stream.SKILLED_LOOP, round_, pods=count)
        return pods, apn_gap(PickStats.of_pods(pods, cards), fitted.humans, fitted.human_apn, groups)

    return measure


def _field_pod(fitted: FittedSet, simulator: PodSimulator) -> Measure:
    """Measure what one fitted cohort bot sees among the field's bots against what the humans saw, by ALSA."""
    cards, humans = len(fitted.bot.features), fitted.humans
    among_equals = simulator.draft(fitted.bot, Stream.AMONG_EQUALS, pods=Iteration(simulator.pods).first_pods)
    human_alsa = shrunk(humans.alsa, humans.times_seen, PickStats.of_pods(among_equals, cards).alsa)

    def measure(bot: Bot, count: int, round_: int) -> tuple[Pods, Gap]:
        pods = simulator.draft(bot, Stream.FIELD_LOOP, round_, pods=count, first_seat=fitted.bot)
        return pods, alsa_gap(PickStats.of_pods(pods, cards, cohort_seats("field")), humans, human_alsa)

    return measure
