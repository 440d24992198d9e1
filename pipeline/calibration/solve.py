"""One set's calibration from start to finish: the problem, and its solution."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.calibration.convergence import Round
from pipeline.calibration.diagnostics import NAN, Check, card_checks, draft_checks, holdout_check, rails_check
from pipeline.calibration.fit import Fit, Prior, fit
from pipeline.calibration.matching import (
    FIRST_SEAT,
    Matched,
    PodSimulator,
    apn_gap,
    match_field,
    match_skilled,
)
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.calibration.targets import shrunk, tiers
from pipeline.calibration.traits import estimate_population
from pipeline.progress import Advance

CHECKED_DRAFTS = 20_000  # of each side, for the checks on whole drafts

Stage = Callable[[str], AbstractContextManager[Advance]]


@dataclass(frozen=True)
class Stages:
    """A set's bots before a user's overrides. A warm start takes each from its like."""

    fitted: Bot
    skilled: Bot
    field: Bot | None = None


@dataclass(frozen=True)
class Problem:
    training: Drafts
    holdout: Drafts  # only ever scored
    prior: Prior
    simulator: PodSimulator
    start: Stages | None = None
    has_personalities: bool = True
    has_rails: bool = True
    has_field: bool = True
    commitment: float = 0.8


@dataclass(frozen=True)
class PodResult:
    bot: Bot
    rounds: tuple[Round, ...]
    has_converged: bool
    target_apn: Floats
    bot_apn: Floats  # in fresh pods; in the field pod, the cohort seat's
    bot_apn_se: Floats
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Solution:
    fit: Fit
    fitted: Bot  # with personalities and rails
    humans: PickStats  # the training drafts'
    apn_before: Floats  # of the fitted bot
    skilled: PodResult
    field: PodResult | None


def solve(problem: Problem, stage: Stage = lambda *_: nullcontext(lambda _: None)) -> Solution:
    """`stage(label)` brackets each long step, for a progress bar."""
    drafts, simulator, start = problem.training, problem.simulator, problem.start
    with stage(f"fitting {int(drafts.is_choice.sum()):,} picks"):
        fitting = fit(drafts, problem.prior, start.fitted if start else None, threads=simulator.threads)
    fitted, humans = fitting.bot, PickStats.of_drafts(drafts, len(fitting.bot.features))
    if problem.has_personalities:
        with stage("measuring personalities"):
            fitted = replace(fitted, population=estimate_population(fitted, drafts, simulator.threads))
    before = simulator.tally(fitted, simulator.iteration.pods, (0,))
    human_apn = shrunk(humans.apn, humans.times_picked, before.apn)
    if problem.has_rails:
        fitted = replace(fitted, tiers=tiers(human_apn))

    def match(pod: str, search: Callable[[Callable[[Round], None]], Matched]) -> Matched:
        with stage(f"calibrating the {pod} pod") as advance:
            return search(lambda _: advance(1)) if len(drafts) else Matched(fitted)

    skilled = match(
        "skilled",
        lambda tick: match_skilled(
            start.skilled if start else fitted, fitted, drafts, human_apn, simulator, tick
        ),
    )
    field = None
    if problem.has_field:
        field = match(
            "field",
            lambda tick: match_field(
                start.field if start and start.field else fitted, fitted, humans, simulator, tick
            ),
        )
    with stage("checking fresh pods"):
        return Solution(
            fit=fitting,
            fitted=fitted,
            humans=humans,
            apn_before=before.apn,
            skilled=_judge_skilled(problem, skilled, humans, human_apn, before),
            field=_judge_field(problem, field, fitted, humans) if field else None,
        )


def _judge_skilled(
    problem: Problem, matched: Matched, humans: PickStats, human_apn: Floats, before: PickStats
) -> PodResult:
    simulator, bot, cards = problem.simulator, matched.bot, len(human_apn)
    pods = simulator.draft(bot, simulator.iteration.pods, (4,))
    bots = PickStats.of_pods(pods, cards)
    gap = apn_gap(bots, humans, human_apn, simulator.boosters)
    checks = []
    if len(problem.training):
        is_opened = ~np.isnan(gap.bot)
        mean_apn = np.average(human_apn[is_opened], weights=bots.times_picked[is_opened])
        checks = [
            Check("target_apn_rmse", NAN, gap.error, rms(gap.se[gap.is_scored])),
            Check(
                "target_apn_rmse_before", NAN, replace(gap, bot=before.apn).error, rms(gap.se[gap.is_scored])
            ),
            Check("apn_rmse_before", NAN, replace(gap, bot=before.apn, target=humans.apn).error, NAN),
            Check("apn_of_cards_opened", mean_apn, (bots.taken @ bots.numbers).sum() / bots.taken.sum(), NAN),
            *_common_checks(
                problem, bot, humans, bots, pods.first(CHECKED_DRAFTS // pods.shape.pod_size), slice(None)
            ),
        ]
    return PodResult(
        bot, matched.rounds, matched.has_converged, gap.target, bots.apn, bots.apn_se, tuple(checks)
    )


def _judge_field(problem: Problem, matched: Matched, fitted: Bot, humans: PickStats) -> PodResult:
    simulator = problem.simulator
    pods = simulator.draft(matched.bot, simulator.iteration.pods, (5,), first_seat=fitted)
    seat = PickStats.of_drafts(pods.drafts(FIRST_SEAT), len(fitted.features))
    checks = []
    if len(problem.training):
        checks = _common_checks(problem, fitted, humans, seat, pods.first(CHECKED_DRAFTS), FIRST_SEAT)
    return PodResult(
        matched.bot, matched.rounds, matched.has_converged, humans.apn, seat.apn, seat.apn_se, tuple(checks)
    )


def _common_checks(
    problem: Problem, bot: Bot, humans: PickStats, bots: PickStats, pods: Pods, seats: slice
) -> list[Check]:
    drafts, bot_drafts = problem.training, pods.drafts(seats)
    checks = card_checks(humans, bots) + draft_checks(drafts, bot_drafts, bot, humans, problem.commitment)
    if len(problem.holdout):
        checks.append(holdout_check(PickStats.of_drafts(problem.holdout, len(bot.features)), humans, bots))
    if bot.tiers is not None and pods.personalities is not None:
        traits, few = pods.personalities[:, seats].reshape(len(bot_drafts), -1), slice(CHECKED_DRAFTS // 4)
        checks.append(rails_check(drafts[few], bot_drafts[few], bot, traits[few], problem.simulator.threads))
    return [check for check in checks if not np.isnan(check.bot)]
