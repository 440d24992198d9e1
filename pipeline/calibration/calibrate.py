"""The calibration loop: draft pods of bots, compare them with the humans, move the ratings, and again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Self

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, Floats, Pods
from pipeline.bots.model import BotModel, tiers
from pipeline.bots.personality import TASTE_FIELDS
from pipeline.bots.simulator import simulate
from pipeline.calibration.convergence import Gap, Iteration, Round, Stepper
from pipeline.calibration.pick_stats import PickNumbers, PickStats, rms
from pipeline.calibration.targets import (
    PairShareAdjuster,
    alsa_gap,
    apn_gap,
    pack_groups,
    pair_shares,
    share_distance,
    shrunk,
    with_best_cards,
)
from pipeline.calibration.tastes import estimate_tastes
from pipeline.calibration.traits import estimate_population
from pipeline.calibration.whole_drafts import FEWEST_DRAFTS, WholeDraftAdjuster
from pipeline.settings import LoopSettings, Pod, PopulationSettings, SimulationSettings

SAMPLE_DRAFTS = 20_000  # the most that statistics of whole drafts are read from
ADJUSTING_ROUNDS = 12  # after these, only the ratings move, so that they can settle
ROUGHLY_RIGHT = 4.0  # the noise ratio above which whole drafts say more of the ratings than of anything else
SETTLED_STEP = 0.2  # in a parameter of whole drafts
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
    EXPLOITS = 8
    TASTES = 9
    CLASSIFIER = 10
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
    threads: int | None = field(default=None, compare=False)

    def draft(
        self, bot: BotModel, *stream: int, pods: int | None = None, first_seat: BotModel | None = None
    ) -> Pods:
        seed = (self.seed, *stream)
        return simulate(
            bot, self.boosters, pods or self.pods, seed, first_seat=first_seat, threads=self.threads
        )

    def fresh_pods(self, pod: Pod, bot: BotModel, seat: BotModel) -> Pods:
        """Draft pods that the loop never saw."""
        if pod == "field":
            return self.draft(bot, Stream.FIELD_CHECK, first_seat=seat)
        return self.draft(bot, Stream.SKILLED_CHECK)


def cohort_seats(pod: Pod) -> slice:
    """Give the seats that stand for the cohort's drafters: all of the skilled pod, and one of the field's."""
    return slice(0, 1) if pod == "field" else slice(None)


@dataclass(frozen=True)
class FittedSet:
    """What the loop starts from: the fitted bot, and the humans that it is to match."""

    bot: BotModel  # with personalities and rails
    boosters: Boosters
    humans: PickStats  # of all the training drafts
    targets: PickNumbers  # what the loop aims at
    sample: Drafts  # of them, weighted to stand for all
    apn_before: Floats  # in pods of the fitted bot

    @classmethod
    def beside(
        cls,
        bot: BotModel,
        drafts: Drafts,
        boosters: Boosters,
        humans: PickStats | None = None,
        targets: PickNumbers | None = None,
    ) -> Self:
        """Set a fitted bot beside its training drafts, whose statistics are `humans`.

        The loop aims at `targets`, or else at those drafts' own pick numbers.
        """
        cards = len(bot.features)
        humans = humans or PickStats.of_drafts(drafts, cards)
        every = max(-(-len(drafts) // SAMPLE_DRAFTS), 1)
        sample = replace(drafts[::every], weights=every * drafts.weights[::every])
        return cls(bot, boosters, humans, targets or PickNumbers.of(humans), sample, np.full(cards, np.nan))

    def with_personalities(self, settings: PopulationSettings) -> Self:
        """Give the bot its personalities and rails, and find its APN in pods."""
        bot = self.bot
        if settings.personalities and not bot.is_core and is_finite(bot):
            bot = replace(bot, population=estimate_population(bot, self.sample, settings.threads))
            seed = settings.seed, Stream.TASTES
            population = estimate_tastes(bot, self.sample, self.boosters, seed, settings.threads)
            bot = replace(bot, population=population)
        pods = simulator_for(self.boosters, settings).draft(bot, Stream.BEFORE_LOOP)
        fitted = replace(self, bot=bot, apn_before=PickStats.of_pods(pods, len(bot.features)).apn)
        if settings.rails and not bot.is_core:
            return replace(fitted, bot=replace(bot, tiers=tiers(fitted.human_apn)))
        return fitted

    @classmethod
    def of(
        cls,
        bot: BotModel,
        drafts: Drafts,
        boosters: Boosters,
        settings: PopulationSettings,
        targets: PickNumbers | None = None,
    ) -> Self:
        """Set a fitted bot beside its training drafts, with its personalities and rails."""
        return cls.beside(bot, drafts, boosters, targets=targets).with_personalities(settings)

    @property
    def human_apn(self) -> Floats:
        """Give the humans' APN, shrunk towards the fitted bot's for cards that they seldom took."""
        return shrunk(self.targets.apn, self.targets.apn_weight, self.apn_before)


@dataclass(frozen=True)
class LoopResult:
    bot: BotModel
    seat: BotModel  # the cohort's bot in that pod
    rounds: tuple[Round, ...] = ()
    has_converged: bool = True  # false if the rounds ran out


def is_finite(bot: BotModel) -> bool:
    return all(np.isfinite(parameters.to_vector()).all() for parameters in (bot.weights, bot.ratings))


def simulator_for(boosters: Boosters, settings: SimulationSettings) -> PodSimulator:
    return PodSimulator(boosters, settings.pods, settings.seed, settings.threads)


def calibrate_pod(
    fitted: FittedSet,
    pod: Pod,
    settings: LoopSettings,
    start: LoopResult | None = None,
    on_round: Callable[[Round], None] = lambda _: None,
) -> LoopResult:
    """Move the fitted ratings until the pod's gap from the humans is within the simulation's own noise.

    Whole drafts are adjusted too, and in the skilled pod the pair shares. `start` is an earlier result to begin from.
    """
    bot = fitted.bot
    seat = fitted.bot
    if not fitted.targets.apn_weight.any():
        return LoopResult(bot, seat)
    iteration = Iteration(settings.pods, settings.max_rounds, settings.gain)
    simulator = simulator_for(fitted.boosters, settings)
    measure = (_field_pod if pod == "field" else _skilled_pod)(fitted, simulator)
    pairs = whole_drafts = None
    if pod == "skilled" and len(fitted.sample):
        pairs = PairShareAdjuster(bot, fitted.sample, settings.threads)
    if bot.population and fitted.sample.effective_size >= FEWEST_DRAFTS:
        whole_drafts = WholeDraftAdjuster(bot, fitted.sample, fitted.targets, pod == "field")
    stepper = Stepper(iteration)
    rounds = list[Round]()
    if start:
        bot, seat = _resumed(fitted.bot, start, pod, has_whole_drafts=bool(whole_drafts))

    while True:
        pods, gap = measure(bot, seat, stepper.pods, len(rounds))
        last = Round(len(rounds) + 1, stepper.pods, stepper.gain, gap.error, gap.noise_ratio)
        preference_step = np.zeros_like(bot.ratings.preference)
        steps = {}
        if pairs:
            shares = pair_shares(pods, bot)
            last = replace(last, pair_distance=share_distance(shares, pairs.human_shares))
            if last.number <= ADJUSTING_ROUNDS:
                preference_step = pairs.step(bot, shares)
        if (
            whole_drafts
            and last.number <= ADJUSTING_ROUNDS
            and stepper.is_coarse
            and gap.noise_ratio < ROUGHLY_RIGHT
        ):
            steps = whole_drafts.steps(pods)
        rounds.append(last)
        on_round(last)
        is_adjusting = any(abs(step) > SETTLED_STEP for step in steps.values())
        has_converged = (
            iteration.has_converged(last) and rms(preference_step) < SETTLED_PREFERENCES and not is_adjusting
        )
        if has_converged or last.number == iteration.max_rounds or not is_finite(bot):
            return LoopResult(bot, seat if pod == "field" else bot, tuple(rounds), has_converged)
        bot = bot.shifted(stepper.step(gap, bot.ratings.rating, is_adjusting), preference_step)
        if whole_drafts and steps and pod == "field":
            bot = whole_drafts.moved_field(bot, steps)
            seat = whole_drafts.moved_seat(seat, steps)
        elif whole_drafts and steps:
            bot = whole_drafts.moved_seat(bot, steps)


def _resumed(
    fitted: BotModel, start: LoopResult, pod: Pod, has_whole_drafts: bool
) -> tuple[BotModel, BotModel]:
    """Give tonight's fitted bot all that an earlier loop moved, as the pod's bot and as the cohort's seat."""
    old = start.bot.ratings
    seat = fitted
    new = fitted.population
    earlier = start.seat.population
    if has_whole_drafts and new and earlier and earlier.taste_sd:
        moved = {name: getattr(earlier, name) for name in TASTE_FIELDS}
        seat = replace(fitted, population=replace(new, **moved))
    if pod == "skilled":
        ratings = replace(fitted.ratings, rating=old.rating, preference=old.preference)
        return replace(seat, ratings=ratings), seat
    timing = {
        name: getattr(fitted.ratings, name) + getattr(old, name) - getattr(start.seat.ratings, name)
        for name in (("late_pack", "late_draft") if has_whole_drafts else ())
    }
    return replace(fitted, ratings=replace(fitted.ratings, rating=old.rating, **timing)), seat


# Drafts a round and measures its gap, from a bot, a cohort seat, a number of pods and the round's number.
Measure = Callable[[BotModel, BotModel, int, int], tuple[Pods, Gap]]


def _skilled_pod(fitted: FittedSet, simulator: PodSimulator) -> Measure:
    """Measure pods of cohort bots against the cohort's APN."""
    cards = len(fitted.bot.features)
    groups = pack_groups(fitted.boosters, cards)

    def measure(bot: BotModel, _: BotModel, count: int, round_: int) -> tuple[Pods, Gap]:
        pods = simulator.draft(bot, Stream.SKILLED_LOOP, round_, pods=count)
        return pods, apn_gap(PickStats.of_pods(pods, cards), fitted.targets, fitted.human_apn, groups)

    return measure


def _field_pod(fitted: FittedSet, simulator: PodSimulator) -> Measure:
    """Measure what one fitted cohort bot sees among the field's bots against what the humans saw, by ALSA."""
    cards = len(fitted.bot.features)
    humans = fitted.targets
    among_equals = simulator.draft(fitted.bot, Stream.AMONG_EQUALS, pods=Iteration(simulator.pods).first_pods)
    human_alsa = shrunk(humans.alsa, humans.alsa_weight, PickStats.of_pods(among_equals, cards).alsa)

    def measure(bot: BotModel, seat: BotModel, count: int, round_: int) -> tuple[Pods, Gap]:
        pods = simulator.draft(bot, Stream.FIELD_LOOP, round_, pods=count, first_seat=seat)
        seen = PickStats.of_pods(pods, cards, cohort_seats("field"))
        gap = alsa_gap(seen, humans, human_alsa)
        return pods, with_best_cards(gap, PickStats.of_pods(pods, cards), fitted.humans, humans.is_top_ten)

    return measure
