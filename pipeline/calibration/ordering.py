"""Calibrating a bot that has no noise, and goes mostly by the order of its ratings.

Such bots take good cards earlier, and bad cards later, than any humans do. Steps that chase that trend pull all
the ratings into a clump. So the loop adjusts the *order*: it aims at the APNs that the pod gives out anyway,
dealt again in the wanted order. How the order is *spread* over the rating scale is searched separately.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.pods import Pods
from pipeline.bots.rules.table import Rule, replay_rule, simulate_rule
from pipeline.calibration.loop import Gap, Iteration, iterate
from pipeline.calibration.matching import Venue
from pipeline.calibration.tally import Tally, rms

# An order is a merit for each card, on the loop's logit scale. A spread gives the level at each of these merits.
KNOTS = (-5.0, -1.5, 2.0, 5.0)
SPREADS = ((0, 0.02, 0.3, 1), (0, 0.04, 0.5, 1), (0, 0.05, 0.7, 1), (0, 0.1, 0.9, 1))
TRENDS = (0.0, 0.15)  # the share of the trend that is chased
TRIAL_ROUNDS, FINAL_ROUNDS = 25, 12
TOP1_SLACK = 0.01  # the most top-1 that an order may lose against plain APN order
ERROR_SLACK = 0.03  # picks: among orders this close to the best, the one nearest to APN order wins


@dataclass(frozen=True)
class ForeignBot:
    """Another simulator's bot, given a level from 0 to 1 for each card by way of that simulator's file."""

    rule: Rule
    numbers_for: Callable[[Floats], Floats]
    venue: Venue

    def draft(self, numbers: Floats, pods: int, stream: tuple[int, ...]) -> Pods:
        venue = self.venue
        return simulate_rule(self.rule, numbers, venue.boosters, pods, (venue.seed, *stream), venue.threads)

    def tally(self, levels: Floats, pods: int, stream: tuple[int, ...]) -> Tally:
        return Tally.of_pods(self.draft(self.numbers_for(levels), pods, stream), len(levels))


@dataclass(frozen=True)
class Order:
    merit: Floats
    spread: tuple[float, ...]
    trend: float

    @property
    def levels(self) -> Floats:
        return np.interp(self.merit, KNOTS, self.spread)


def calibrate_levels(
    bot: ForeignBot,
    aim: Floats,
    start: Floats,
    humans: Drafts,
    on_trial: Callable[[float], None] = lambda _: None,
) -> Floats:
    """The levels whose pods come closest to the APNs in `aim`, from the order of the APNs in `start`.

    `humans` are training drafts, on which an order must keep the top-1 of plain APN order. If none does, that
    plain order is the answer. `on_trial` is told each share of the work as it is done.
    """
    full = bot.venue.iteration.pods
    few, many, last = max(full // 80, 50), max(full // 10, 100), bot.venue.boosters.shape.picks_per_round
    trials = [Order(_merit(start, last), spread, trend) for spread, trend in product(SPREADS, TRENDS)]

    def error(levels: Floats) -> float:
        pod = bot.tally(levels, many, (21,))
        return rms((pod.apn - aim)[pod.is_well_known if pod.is_well_known.any() else slice(None)])

    def top1(levels: Floats) -> float:
        return agreement(replay_rule(bot.rule, bot.numbers_for(levels), humans), humans)

    plain = evenly_spaced(start)
    floor, judged = top1(plain) - TOP1_SLACK, []
    for trial in trials:
        order = _adjusted(bot, trial, aim, Iteration(few, TRIAL_ROUNDS, gain=0.6, tolerance=0))
        if not top1(order.levels) < floor:  # with no humans, both are NaN
            judged.append((error(order.levels), order))
        on_trial(1 / (len(trials) + 1))
    if not judged:
        return plain
    bar = min(each for each, _ in judged) + ERROR_SLACK
    close = (order for each, order in judged if each <= bar)
    best = min(close, key=lambda order: rms(evenly_spaced(-order.merit) - plain))
    polished = _adjusted(bot, best, aim, Iteration(many, FINAL_ROUNDS, gain=0.25, tolerance=0))
    options = [order.levels for order in (polished, best) if not top1(order.levels) < floor]
    return min([*options, plain], key=error)


def evenly_spaced(apn: Floats) -> Floats:
    """Levels in plain APN order: 1 for the card taken earliest, down to 0."""
    return 1 - np.argsort(np.argsort(apn, kind="stable")) / max(len(apn) - 1, 1)


def agreement(wanted: np.ndarray, drafts: Drafts, turns: slice = slice(None)) -> float:
    """Top-1: the share of the humans' choices, forced last picks included, at which the bot wanted their card."""
    is_hit = (wanted == drafts.picks)[:, turns][drafts.is_choice[:, turns]]
    return float(is_hit.mean()) if is_hit.size else float("nan")


def in_order_of(aim: Floats, apn: Floats) -> Floats:
    """The values of `apn`, dealt to the cards in the order of `aim`. A card that was never taken stays NaN."""
    taken, dealt = np.flatnonzero(~np.isnan(apn)), apn.copy()
    dealt[taken[np.argsort(aim[taken], kind="stable")]] = np.sort(apn[taken])
    return dealt


def _adjusted(bot: ForeignBot, order: Order, aim: Floats, iteration: Iteration) -> Order:
    """The order after all the rounds: some cards are beyond any rating's reach, so the gap never falls to noise."""

    def measure(shift: Floats, _: int, round_: int) -> Gap:
        merit = order.merit + shift
        pod = bot.tally(replace(order, merit=merit).levels, iteration.pods, (20, iteration.pods, round_))
        target = (1 - order.trend) * in_order_of(aim, pod.apn) + order.trend * aim
        is_stuck = np.where(target < pod.apn, merit >= KNOTS[-1], merit <= KNOTS[0])
        bounds = (1, pod.shape.picks_per_round)
        return Gap(pod.apn, np.where(is_stuck, pod.apn, target), pod.apn_se, bounds, pod.is_well_known)

    outcome = iterate(measure, order.merit, np.zeros_like(order.merit), iteration)
    return replace(order, merit=order.merit + outcome.shift)


def _merit(apn: Floats, last: int) -> Floats:
    share = np.clip((apn - 1) / max(last - 1, 1), 0, 1)
    return np.log((1.007 - share) / (share + 0.007))  # the margin keeps it within KNOTS
