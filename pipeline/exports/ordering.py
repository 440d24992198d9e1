"""Calibrating a bot that has no noise, and goes mostly by the order of its ratings.

Such bots take good cards earlier, and bad cards later, than any humans do. Steps that chase that trend pull all
the ratings into a clump. So the loop adjusts the *order*: it aims at the APNs that the pod gives out anyway,
dealt again in the wanted order. How the order is *spread* over the rating scale is searched separately.

The bots' colour rules make them take some cards too late at any fair rating. Left alone, the loop would mend that
by rating a tap land above a bomb. So each card stays near its place in APN order, each round also steps away from
the pods' blunders, and blunders beyond the humans' own count as error.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats, Pods
from pipeline.calibration.accuracy import top1
from pipeline.calibration.calibrate import PodSimulator, Stream
from pipeline.calibration.convergence import Gap, Iteration, Stepper
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.exports.format import PickRule, predict_rule, simulate_rule

# An order gives each card a rank on the loop's logit scale. A spread gives the rating, from 0 to 1, at these ranks.
KNOTS = (-5.0, -1.5, 2.0, 5.0)
SPREADS = ((0, 0.02, 0.3, 1), (0, 0.04, 0.5, 1), (0, 0.05, 0.7, 1), (0, 0.1, 0.9, 1))
TRENDS = (0.0, 0.15)  # the share of the trend that is chased
MAX_SHIFTS = (1.0, 1.5, 2.2)  # the most that a card's logit rank may move
TRIAL_ROUNDS = 25
FINAL_ROUNDS = 12
FINAL_GAINS = (0.3, 0.2, 0.1, 0.05)  # a small step can flip a bot's colours, so the last steps are gentle
TOP1_SLACK = 0.01  # the most top-1 that an order may lose against plain APN order
BLUNDER_PICKS = 3  # a blunder is a first pick of a card that goes this much later than one left behind
BLUNDER_COST = 20.0  # picks of error that blundering in every draft is as bad as
BLUNDER_SHARE = 0.6  # of the humans' blunders, beyond which a round steps away from them
BLUNDER_STEP = 8.0  # the fall in logit rank of a card that is a blunder in every first pack that holds it


@dataclass(frozen=True)
class ExternalBot:
    """Another simulator's bot, given a rating from 0 to 1 for each card by way of that simulator's file."""

    rule: PickRule
    to_native: Callable[[Floats], Floats]
    simulator: PodSimulator
    bonus: Floats  # what it adds to each card's rating of its own accord

    def draft(self, native_ratings: Floats, pods: int, *stream: int) -> Pods:
        simulator = self.simulator
        return simulate_rule(
            self.rule, native_ratings, simulator.boosters, pods, (simulator.seed, *stream), simulator.threads
        )

    def pick_stats(self, unit_ratings: Floats, pods: int, *stream: int) -> PickStats:
        return PickStats.of_pods(self.draft(self.to_native(unit_ratings), pods, *stream), len(unit_ratings))

    def predict(self, unit_ratings: Floats, drafts: Drafts) -> Cards:
        return predict_rule(self.rule, self.to_native(unit_ratings), drafts)


@dataclass(frozen=True)
class CardOrder:
    start: Floats
    logit_rank: Floats
    bonus: Floats  # above the usual card's
    spread: tuple[float, ...]
    trend: float
    max_shift: float

    @property
    def unit_ratings(self) -> Floats:
        return np.clip(np.interp(self.logit_rank, KNOTS, self.spread) - self.bonus, 0, 1)

    @property
    def limits(self) -> tuple[Floats, Floats]:
        return np.maximum(self.start - self.max_shift, KNOTS[0]), np.minimum(
            self.start + self.max_shift, KNOTS[-1]
        )

    def shifted(self, shift: Floats) -> Self:
        return replace(self, logit_rank=np.clip(self.logit_rank + shift, *self.limits))


def calibrate_order(
    bot: ExternalBot,
    target_apn: Floats,
    start: Floats,
    humans: Drafts,
    on_trial: Callable[[float], None] = lambda _: None,
) -> Floats:
    """Find the ratings whose pods come closest to `target_apn`, from the order of the APNs in `start`.

    `humans` are training drafts, on which an order must keep the top-1 of plain APN order. If none does, that
    plain order is the answer. `on_trial` is told each share of the work as it is done.
    """
    full = bot.simulator.pods
    few = max(full // 80, 50)
    many = max(full // 10, 100)
    last = bot.simulator.boosters.shape.picks_per_round
    logit_rank = _logit_rank(start, last)
    plain = evenly_spaced(start)
    bonus = bot.bonus - np.median(bot.bonus)
    trials = [
        CardOrder(logit_rank, logit_rank, bonus, *options) for options in product(SPREADS, TRENDS, MAX_SHIFTS)
    ]
    floor = top1(bot.predict(plain, humans), humans) - TOP1_SLACK
    usual_blunders = blunder_rate(humans.picks, humans, target_apn)

    def loss(unit_ratings: Floats) -> float:
        wanted = bot.predict(unit_ratings, humans)
        if top1(wanted, humans) < floor:  # with no humans, both are NaN
            return np.inf
        pod = bot.pick_stats(unit_ratings, many, Stream.EXPORT_CHOICE)
        error = rms((pod.apn - target_apn)[pod.is_well_known if pod.is_well_known.any() else slice(None)])
        return error + BLUNDER_COST * np.fmax(blunder_rate(wanted, humans, target_apn) - usual_blunders, 0)

    def adjusted(order: CardOrder, iteration: Iteration) -> CardOrder:
        order = _adjusted(bot, order, target_apn, BLUNDER_SHARE * usual_blunders, iteration)
        on_trial(1 / (len(trials) + len(FINAL_GAINS)))
        return order

    rough = (adjusted(trial, Iteration(few, TRIAL_ROUNDS, gain=0.6, tolerance=0)) for trial in trials)
    orders = [min(rough, key=lambda order: loss(order.unit_ratings))]
    for gain in FINAL_GAINS:
        orders.append(adjusted(orders[-1], Iteration(many, FINAL_ROUNDS, gain=gain, tolerance=0)))
    return min(*(order.unit_ratings for order in orders), plain, key=loss)


def evenly_spaced(apn: Floats) -> Floats:
    """Rate cards in plain APN order: 1 for the card taken earliest, down to 0."""
    return 1 - np.argsort(np.argsort(apn, kind="stable")) / max(len(apn) - 1, 1)


def blunder_rate(wanted: Cards, drafts: Drafts, apn: Floats) -> float:
    """Give the share of first packs from which the card wanted is a blunder."""
    is_seen = drafts.is_choice[:, 0]
    packs = drafts.packs[is_seen, 0]
    earliest = np.fmin.reduce(np.where(packs == NO_CARD, np.nan, apn[packs]), axis=1)
    is_blunder = apn[wanted[is_seen, 0]] - earliest > BLUNDER_PICKS
    return float(is_blunder.mean()) if is_blunder.size else float("nan")


def blunder_step(pods: Pods, apn: Floats, allowed: float) -> Floats:
    """Give the change in logit ranks that lowers each card taken in a blunder, and raises the card left behind.

    There is none while the pods' share of blunders is within `allowed`.
    """
    packs = pods.packs[:, 0].reshape(-1, pods.shape.pack_size)
    taken = packs[:, 0]
    earliest = packs[np.arange(len(packs)), apn[packs].argmin(1)]
    is_blunder = apn[taken] - apn[earliest] > BLUNDER_PICKS
    if is_blunder.mean() <= allowed:
        return np.zeros(len(apn))
    lowered, raised, opened = (
        np.bincount(cards, minlength=len(apn))
        for cards in (taken[is_blunder], earliest[is_blunder], packs.ravel())
    )
    return BLUNDER_STEP * (raised - lowered) / np.maximum(opened, 1)


def in_order_of(target_apn: Floats, apn: Floats) -> Floats:
    """Deal the values of `apn` to the cards in the order of `target_apn`. NaN stays NaN."""
    taken = np.flatnonzero(~np.isnan(apn))
    dealt = apn.copy()
    dealt[taken[np.argsort(target_apn[taken], kind="stable")]] = np.sort(apn[taken])
    return dealt


def _adjusted(
    bot: ExternalBot, order: CardOrder, target_apn: Floats, allowed_blunders: float, iteration: Iteration
) -> CardOrder:
    """Adjust the order for all the rounds: some cards are beyond any rating's reach, so the gap never closes."""
    stepper = Stepper(iteration)
    (lowest, highest) = order.limits
    for round_ in range(iteration.max_rounds - 1):
        pods = bot.draft(
            bot.to_native(order.unit_ratings), iteration.pods, Stream.EXPORT_LOOP, iteration.pods, round_
        )
        pod = PickStats.of_pods(pods, len(target_apn))
        target = (1 - order.trend) * in_order_of(target_apn, pod.apn) + order.trend * target_apn
        is_stuck = np.where(target < pod.apn, order.logit_rank >= highest, order.logit_rank <= lowest)
        bounds = (1, pod.shape.picks_per_round)
        gap = Gap(pod.apn, np.where(is_stuck, pod.apn, target), pod.apn_se, bounds, pod.is_well_known)
        order = order.shifted(
            stepper.step(gap, order.logit_rank)
            + stepper.gain * blunder_step(pods, target_apn, allowed_blunders)
        )
    return order


def _logit_rank(apn: Floats, last: int) -> Floats:
    share = np.clip((apn - 1) / max(last - 1, 1), 0, 1)
    return np.log((1.007 - share) / (share + 0.007))  # the margin keeps it within KNOTS
