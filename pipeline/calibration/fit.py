"""Fit a bot to human picks by penalised likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.kernels import in_threads, slices
from pipeline.bots.model import Bot, Ratings, Weights
from pipeline.bots.packed import PackedBot
from pipeline.calibration.likelihood import Loss, log_loss

BATCHES = 16  # fixed, so that the number of threads does not change the sums
CURVATURE_BATCHES = 96
STAGES = (15, 40, 150, 400, 400)  # iterations between fresh estimates of the curvature
PATIENCE = 10
TOLERANCE = 5e-5


@dataclass(frozen=True)
class Prior:
    """Independent normal beliefs about a bot's parameters. A sd of 0 holds a number at its mean."""

    mean: Bot
    weight_sd: Weights
    rating_sd: Ratings


@dataclass(frozen=True)
class Fit:
    bot: Bot
    log_loss: float  # per choice, without the penalty
    iterations: int
    has_converged: bool


class Objective:
    """The penalised log-loss per choice, as a function of the parameters that the prior leaves free."""

    def __init__(self, drafts: Drafts, prior: Prior, threads: int | None = None) -> None:
        self.drafts, self.prior, self.threads = drafts, prior, threads
        sd = _joined(prior.weight_sd, prior.rating_sd)
        self.is_free = sd > 0
        self.precision = sd[self.is_free] ** -2
        self.mean = self.vector(prior.mean)
        self.choices = max(drafts.is_choice.sum(1) @ drafts.weights, 1.0)

    def vector(self, bot: Bot) -> Floats:
        return _joined(bot.weights, bot.ratings)[self.is_free]

    def bot(self, vector: Floats) -> Bot:
        mean = self.prior.mean
        parameters = _joined(mean.weights, mean.ratings)
        parameters[self.is_free] = vector
        weights, ratings = np.split(parameters, [len(mean.weights.to_vector())])
        return replace(
            mean, weights=mean.weights.with_vector(weights), ratings=mean.ratings.with_vector(ratings)
        )

    def penalty(self, vector: Floats) -> float:
        return float(0.5 * self.precision @ (vector - self.mean) ** 2 / self.choices)

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        losses, grad = self._losses(vector, BATCHES)
        totals, d_cards, d_turns = zip(*losses, strict=True)
        total = Loss(sum(totals), _record_sum(d_cards), _record_sum(d_turns))
        d_penalty = self.precision * (vector - self.mean)
        return total.total / self.choices + self.penalty(vector), (grad(total) + d_penalty) / self.choices

    def curvature(self, vector: Floats) -> Floats:
        """The Hessian's diagonal, roughly: Fisher information, from how the grad varies between batches."""
        losses, grad = self._losses(vector, CURVATURE_BATCHES)
        information = len(losses) * np.var([grad(loss) for loss in losses], axis=0)
        return (information + self.precision) / self.choices

    def _losses(self, vector: Floats, batches: int) -> tuple[list[Loss], Callable[[Loss], Floats]]:
        """Each batch's loss, and the function that turns one into a grad along `vector`."""
        bot, drafts = self.bot(vector), self.drafts
        tables = PackedBot.of(bot, drafts.shape)

        def grad(loss: Loss) -> Floats:
            return _joined(*tables.gradient(bot, drafts.shape, loss.d_cards, loss.d_turns))[self.is_free]

        rows = slices(len(drafts), -(-len(drafts) // batches))
        return in_threads(lambda batch: log_loss(tables, drafts[batch]), rows, self.threads), grad


def fit(
    drafts: Drafts,
    prior: Prior,
    start: Bot | None = None,
    *,
    threads: int | None = None,
    on_iteration: Callable[[], None] = lambda: None,
) -> Fit:
    """The posterior mode, by L-BFGS on parameters rescaled to equal curvature.

    It has converged when PATIENCE iterations lower the penalised log-loss per choice by under TOLERANCE.
    """
    if not drafts.is_choice.any():
        return Fit(prior.mean, float("nan"), 0, True)
    objective = Objective(drafts, prior, threads)
    vector = objective.vector(_jitter_synergy(start or prior.mean))
    history: list[float] = []

    def has_stalled() -> bool:
        return len(history) > PATIENCE and history[-PATIENCE - 1] - history[-1] < TOLERANCE

    def record(intermediate_result: OptimizeResult) -> None:
        history.append(intermediate_result.fun)
        on_iteration()
        if has_stalled():
            raise StopIteration

    with threadpool_limits(1):  # BLAS threads would only spin beside ours
        for iterations in STAGES:
            before = len(history)
            vector, loss, remaining = _descend(objective, vector, iterations, record)
            if has_ended := has_stalled() or len(history) == before:
                break
    has_converged = has_ended and bool(np.isfinite(loss)) and remaining < 100 * TOLERANCE
    return Fit(objective.bot(vector), loss - objective.penalty(vector), len(history), has_converged)


def _descend(
    objective: Objective, start: Floats, iterations: int, callback: Callable[[OptimizeResult], None]
) -> tuple[Floats, float, float]:
    scale = objective.curvature(start) ** -0.5

    def rescaled(step: Floats) -> tuple[float, Floats]:
        loss, grad = objective(start + scale * step)
        return loss, scale * grad

    options = {"maxiter": iterations, "maxcor": 15, "ftol": 0, "gtol": 0}
    result = minimize(
        rescaled, np.zeros_like(start), jac=True, method="L-BFGS-B", callback=callback, options=options
    )
    return start + scale * result.x, result.fun, float(result.jac @ result.jac / 2)


def _jitter_synergy(bot: Bot) -> Bot:
    """Synergy is a product of two factors, so it has no grad where both are zero. Start beside that point."""
    ratings = bot.ratings
    noise = np.random.default_rng(0).normal(0, 0.03, ratings.enables.shape)
    is_idle = ratings.enables.std(0) < 0.01
    return replace(bot, ratings=replace(ratings, enables=ratings.enables + noise * is_idle))


def _joined(weights: Weights, ratings: Ratings) -> Floats:
    return np.concatenate([weights.to_vector(), ratings.to_vector()])


def _record_sum(tables: tuple[NDArray, ...]) -> NDArray:
    return np.sum([table.view(np.float32) for table in tables], axis=0).view(tables[0].dtype)
