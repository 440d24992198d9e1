"""Calibrating a bot that has no noise, and goes mostly by the order of its ratings.

Such bots take good cards earlier, and bad cards later, than any humans do. Steps that chase that trend pull all
the ratings into a clump. So the loop adjusts the *order*: it aims at the APNs that the pod gives out anyway,
dealt again in the wanted order. How the order is *spread* over the rating scale is searched separately.

The bots' colour rules make them take some cards too late at any fair rating. Left alone, the loop would mend that
by rating a tap land above a bomb. So each card stays near its place in APN order, and blunders beyond the
humans' own count as error.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats, Pods
from pipeline.bots.rules.table import Rule, replay_rule, simulate_rule
from pipeline.calibration.convergence import Gap, Iteration, iterate
from pipeline.calibration.matching import PodSimulator
from pipeline.calibration.pick_stats import PickStats, rms

# An order is a merit for each card, on the loop's logit scale. A spread gives the level at each of these merits.
KNOTS = (-5.0, -1.5, 2.0, 5.0)
SPREADS = ((0, 0.02, 0.3, 1), (0, 0.04, 0.5, 1), (0, 0.05, 0.7, 1), (0, 0.1, 0.9, 1))
TRENDS = (0.0, 0.15)  # the share of the trend that is chased
LEASHES = (0.9, 1.2, 1.5)  # the most that a card's merit may move
TRIAL_ROUNDS, FINAL_ROUNDS = 25, 12
FINAL_GAINS = (0.3, 0.2, 0.1, 0.05)  # a small step can flip a bot's colours, so the last steps are gentle
TOP1_SLACK = 0.01  # the most top-1 that an order may lose against plain APN order
BLUNDER_PICKS = 3  # a blunder is a first pick of a card that goes this much later than one left behind
BLUNDER_COST = 2.0  # picks of error that blundering in every draft is as bad as


@dataclass(frozen=True)
class ExternalBot:
    """Another simulator's bot, given a level from 0 to 1 for each card by way of that simulator's file."""

    rule: Rule
    numbers_for: Callable[[Floats], Floats]
    simulator: PodSimulator

    def draft(self, numbers: Floats, pods: int, stream: tuple[int, ...]) -> Pods:
        simulator = self.simulator
        return simulate_rule(
            self.rule, numbers, simulator.boosters, pods, (simulator.seed, *stream), simulator.threads
        )

    def tally(self, levels: Floats, pods: int, stream: tuple[int, ...]) -> PickStats:
        return PickStats.of_pods(self.draft(self.numbers_for(levels), pods, stream), len(levels))

    def predict(self, levels: Floats, drafts: Drafts) -> Cards:
        return replay_rule(self.rule, self.numbers_for(levels), drafts)


@dataclass(frozen=True)
class Order:
    start: Floats
    merit: Floats
    spread: tuple[float, ...]
    trend: float
    leash: float

    @property
    def levels(self) -> Floats:
        return np.interp(self.merit, KNOTS, self.spread)

    @property
    def limits(self) -> tuple[Floats, Floats]:
        return np.maximum(self.start - self.leash, KNOTS[0]), np.minimum(self.start + self.leash, KNOTS[-1])

    def shifted(self, shift: Floats) -> Self:
        return replace(self, merit=np.clip(self.merit + shift, *self.limits))


def calibrate_levels(
    bot: ExternalBot,
    aim: Floats,
    start: Floats,
    humans: Drafts,
    on_trial: Callable[[float], None] = lambda _: None,
) -> Floats:
    """The levels whose pods come closest to the APNs in `aim`, from the order of the APNs in `start`.

    `humans` are training drafts, on which an order must keep the top-1 of plain APN order. If none does, that
    plain order is the answer. `on_trial` is told each share of the work as it is done.
    """
    full = bot.simulator.iteration.pods
    few, many, last = max(full // 80, 50), max(full // 10, 100), bot.simulator.boosters.shape.picks_per_round
    merit, plain = _merit(start, last), evenly_spaced(start)
    trials = [Order(merit, merit, *options) for options in product(SPREADS, TRENDS, LEASHES)]
    floor = agreement(bot.predict(plain, humans), humans) - TOP1_SLACK
    usual_blunders = blunder_rate(humans.picks, humans, aim)

    def loss(levels: Floats) -> float:
        wanted = bot.predict(levels, humans)
        if agreement(wanted, humans) < floor:  # with no humans, both are NaN
            return np.inf
        pod = bot.tally(levels, many, (21,))
        error = rms((pod.apn - aim)[pod.is_well_known if pod.is_well_known.any() else slice(None)])
        return error + BLUNDER_COST * np.fmax(blunder_rate(wanted, humans, aim) - usual_blunders, 0)

    def adjusted(order: Order, iteration: Iteration) -> Order:
        order = _adjusted(bot, order, aim, iteration)
        on_trial(1 / (len(trials) + len(FINAL_GAINS)))
        return order

    rough = (adjusted(trial, Iteration(few, TRIAL_ROUNDS, gain=0.6, tolerance=0)) for trial in trials)
    orders = [min(rough, key=lambda order: loss(order.levels))]
    for gain in FINAL_GAINS:
        orders.append(adjusted(orders[-1], Iteration(many, FINAL_ROUNDS, gain=gain, tolerance=0)))
    return min(*(order.levels for order in orders), plain, key=loss)


def evenly_spaced(apn: Floats) -> Floats:
    """Levels in plain APN order: 1 for the card taken earliest, down to 0."""
    return 1 - np.argsort(np.argsort(apn, kind="stable")) / max(len(apn) - 1, 1)


def agreement(wanted: Cards, drafts: Drafts, turns: slice = slice(None)) -> float:
    """Top-1: the share of the humans' choices, forced last picks included, at which the bot wanted their card."""
    is_hit = (wanted == drafts.picks)[:, turns][drafts.is_choice[:, turns]]
    return float(is_hit.mean()) if is_hit.size else float("nan")


def blunder_rate(wanted: Cards, drafts: Drafts, apn: Floats) -> float:
    """The share of the drafts whose first pack was seen, in which the card wanted from it is a blunder."""
    is_seen = drafts.is_choice[:, 0]
    packs = drafts.packs[is_seen, 0]
    earliest = np.fmin.reduce(np.where(packs == NO_CARD, np.nan, apn[packs]), axis=1)
    is_blunder = apn[wanted[is_seen, 0]] - earliest > BLUNDER_PICKS
    return float(is_blunder.mean()) if is_blunder.size else float("nan")


def in_order_of(aim: Floats, apn: Floats) -> Floats:
    """The values of `apn`, dealt to the cards in the order of `aim`. A card that was never taken stays NaN."""
    taken, dealt = np.flatnonzero(~np.isnan(apn)), apn.copy()
    dealt[taken[np.argsort(aim[taken], kind="stable")]] = np.sort(apn[taken])
    return dealt


def _adjusted(bot: ExternalBot, order: Order, aim: Floats, iteration: Iteration) -> Order:
    """The order after all the rounds: some cards are beyond any rating's reach, so the gap never falls to noise."""

    def measure(shift: Floats, _: int, round_: int) -> Gap:
        moved, (lowest, highest) = order.shifted(shift), order.limits
        pod = bot.tally(moved.levels, iteration.pods, (20, iteration.pods, round_))
        target = (1 - order.trend) * in_order_of(aim, pod.apn) + order.trend * aim
        is_stuck = np.where(target < pod.apn, moved.merit >= highest, moved.merit <= lowest)
        bounds = (1, pod.shape.picks_per_round)
        return Gap(pod.apn, np.where(is_stuck, pod.apn, target), pod.apn_se, bounds, pod.is_well_known)

    return order.shifted(iterate(measure, order.merit, np.zeros_like(order.merit), iteration).shift)


def _merit(apn: Floats, last: int) -> Floats:
    share = np.clip((apn - 1) / max(last - 1, 1), 0, 1)
    return np.log((1.007 - share) / (share + 0.007))  # the margin keeps it within KNOTS
