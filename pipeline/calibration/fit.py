"""Fit a bot to human picks by penalised likelihood, from priors that card facts and reviews give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.features import Features, Reach
from pipeline.bots.kernels import in_threads, slices
from pipeline.bots.model import CORE_WEIGHTS, BotModel, Ratings, Weights
from pipeline.bots.packed import PackedBot
from pipeline.calibration.likelihood import log_loss
from pipeline.cards.card import PAIRS

BATCH = 500  # drafts at most; fixed, so that the number of threads does not change the sums
BATCHES_AT_ONCE = 32
CURVATURE_BATCHES = (192, 384)  # the fewest and the most
RIDGE = 0.03  # a share of the diagonal, added because a covariance from few batches is nearly singular

# The drafts at which a narrowed prior has half its variance: for weights, and for ratings.
HALF_VARIANCE_DRAFTS = 200, 10

ADAM_FEWEST_DRAFTS = 1000
ADAM_MOST_STEPS = 400
ADAM_RATE = 0.2  # in prior standard deviations

STAGES = (40, 60, 150, 400, 400)  # iterations of L-BFGS between fresh estimates of the curvature
PATIENCE = 5
TOLERANCE = 2e-5
MOST_NEWTON_GAIN = 2e-3  # what the gradient may still promise at the end; the estimate errs high
STOPPED_BY_CALLBACK = 99  # scipy's status


@dataclass(frozen=True)
class Prior:
    """Independent normal beliefs about a bot's parameters. An sd of 0 holds a parameter at its mean."""

    mean: BotModel
    weight_sd: Weights
    rating_sd: Ratings

    def narrowed(self, drafts: float) -> "Prior":
        """Narrow the prior for a fit to so few drafts that their drafters' own traits and tastes would stand out.

        The rating of a card with no grade stays as free as it was, since so little is known of it.
        """
        weights, ratings = (
            np.sqrt(max(drafts, 1) / (max(drafts, 1) + half)) for half in HALF_VARIANCE_DRAFTS
        )
        old = self.rating_sd
        is_known = old.rating < Ratings.declared()["rating"].sd
        rating = np.where(is_known, ratings * old.rating, old.rating)
        return Prior(
            self.mean,
            self.weight_sd.with_vector(weights * self.weight_sd.to_vector()),
            replace(old.with_vector(ratings * old.to_vector()), rating=rating),
        )


@dataclass(frozen=True)
class Fit:
    bot: BotModel
    log_loss: float  # per choice, without the penalty
    iterations: int  # of L-BFGS
    has_converged: bool


class Objective:
    """The penalised log-loss per choice, as a function of the parameters that the prior leaves free.

    The drafts can come in groups of different shapes, whose rows are then numbered on from one to the next.
    """

    def __init__(
        self,
        drafts: Drafts | Sequence[Drafts],
        prior: Prior,
        threads: int | None = None,
        on_progress: Callable[[], None] = lambda: None,
    ) -> None:
        self.groups = _groups(drafts)
        self.prior = prior
        self.threads = threads
        self.on_progress = on_progress
        self.weights = np.concatenate([group.weights for group in self.groups])
        sd = _joined(prior.weight_sd, prior.rating_sd)
        self.is_free = sd > 0
        self.precision = sd[self.is_free] ** -2
        self.mean = self.vector(prior.mean)
        self.choices = max(sum(group.is_choice.sum(1) @ group.weights for group in self.groups), 1.0)

    def vector(self, bot: BotModel) -> Floats:
        return _joined(bot.weights, bot.ratings)[self.is_free]

    def bot(self, vector: Floats) -> BotModel:
        mean = self.prior.mean
        parameters = _joined(mean.weights, mean.ratings)
        parameters[self.is_free] = vector
        weights, ratings = np.split(parameters, [len(mean.weights.to_vector())])
        return replace(
            mean, weights=mean.weights.with_vector(weights), ratings=mean.ratings.with_vector(ratings)
        )

    def penalty(self, vector: Floats) -> float:
        return float(0.5 * self.precision @ (vector - self.mean) ** 2 / self.choices)

    def __call__(self, vector: Floats, sample: NDArray | None = None) -> tuple[float, Floats]:
        """Give the objective and its gradient, or their estimates from a sample of the drafts."""
        rows = np.arange(len(self.weights)) if sample is None else sample
        sums = sum(results.sum(0) for results in self._batches(vector, rows, -(-len(rows) // BATCH)))
        return self._penalised(vector, np.multiply(sums, len(self.weights) / len(rows)))

    def log_loss_gradient(self, bot: BotModel) -> Floats:
        """Give the gradient of the drafts' total log-loss along all of a bot's ratings, with no penalty."""
        rows = np.arange(len(self.weights))
        sums = np.zeros(1 + len(self.mean))
        for results in self._batches(self.vector(bot), rows, -(-len(rows) // BATCH)):
            sums += results.sum(0)
        return self._unpacked(sums[1:], 0)[len(bot.weights.to_vector()) :]

    def with_curvature(self, vector: Floats) -> tuple[float, Floats, sparse.csr_array]:
        """Give the objective, its gradient, and a matrix W such that W·Wᵀ is roughly the inverse Hessian."""
        sums, informations = self.information(vector)
        if not np.isfinite(sums).all():
            return np.nan, sums[1:], sparse.eye_array(len(vector), format="csr")
        blocks = self._blocks()
        precision = self._unpacked(self.precision, 1)
        roots: list[sparse.coo_array] = []
        for block, information in zip(blocks, informations, strict=True):
            diagonal = precision[block] + RIDGE * information.diagonal(0, 1, 2)
            hessians = (information + diagonal[:, None] * np.eye(block.shape[1])) / self.choices
            roots += map(sparse.coo_array, np.linalg.inv(np.linalg.cholesky(hessians)).mT)
        free = np.argsort(np.concatenate(blocks, axis=None))[self.is_free]
        return *self._penalised(vector, sums), sparse.block_diag(roots, "csr")[free][:, free]

    def information(self, vector: Floats) -> tuple[Floats, list[Floats]]:
        """Sum the loss and its gradient over all drafts, and estimate the Fisher information.

        That is the covariance of the batches' gradients. It is kept within blocks: one for each card's parameters,
        and then one for all the others.
        """
        weights = self.weights
        blocks = self._blocks()
        count = min(len(weights), np.clip(len(weights) // 16, *CURVATURE_BATCHES))
        sums = np.zeros(1 + len(vector))
        products = [np.zeros((*b.shape, b.shape[1])) for b in blocks]
        for results in self._batches(vector, np.arange(len(weights)), count):
            sums += results.sum(0)
            grads = self._unpacked(results.T[1:], 0)
            for block, product in zip(blocks, products, strict=True):
                product += grads[block] @ grads[block].mT
        totals = self._unpacked(sums[1:, None], 0)
        scale = weights.sum() / (weights @ weights or 1)  # a draft's weight is squared in a covariance
        return sums, [
            scale * (each - totals[b] @ totals[b].mT / max(count, 1))
            for b, each in zip(blocks, products, strict=True)
        ]

    def _unpacked(self, free: Floats, fill: float) -> Floats:
        """Give a row to every parameter, filling those that are not free."""
        rows = np.full((len(self.is_free), *free.shape[1:]), fill, float)
        rows[self.is_free] = free
        return rows

    def _blocks(self) -> list[NDArray]:
        """Index all the parameters by block: a row for each card, and then one row for the rest."""
        by_card = len(self.prior.mean.weights.to_vector()) + self.prior.mean.ratings.places_by_card()
        return [by_card, np.setdiff1d(np.arange(len(self.is_free)), by_card)[None]]

    def _batches(self, vector: Floats, rows: NDArray, count: int) -> Iterator[Floats]:
        """Deal the rows into batches, and yield a few at a time: a row each, of its loss and then its gradient."""
        bot = self.bot(vector)
        starts = np.cumsum([0, *map(len, self.groups)])
        packed_bots = [PackedBot.of(bot, group.shape) for group in self.groups]

        def work(batch: int) -> Floats:
            sums = np.zeros(1 + len(vector))
            wanted = rows[batch::count]
            for group, packed, start in zip(self.groups, packed_bots, starts, strict=False):
                own = wanted[(wanted >= start) & (wanted < start + len(group))]
                if len(own):
                    total, d_cards, d_turns = log_loss(packed, group[own - start])
                    grad = _joined(*packed.gradient(bot, group.shape, d_cards, d_turns))
                    sums += np.append(total, grad[self.is_free])
            return sums

        for some in slices(count, BATCHES_AT_ONCE):
            yield np.array(in_threads(work, range(count)[some], self.threads))
            self.on_progress()

    def _penalised(self, vector: Floats, sums: Floats) -> tuple[float, Floats]:
        grad = sums[1:] + self.precision * (vector - self.mean)
        return sums[0] / self.choices + self.penalty(vector), grad / self.choices


def fit(
    drafts: Drafts | Sequence[Drafts],
    prior: Prior,
    start: BotModel | None = None,
    *,
    threads: int | None = None,
    on_iteration: Callable[[], None] = lambda: None,
    tolerance: float = TOLERANCE,
) -> Fit:
    """Find the posterior mode by preconditioned L-BFGS, from `start` or else from a rough fit by Adam.

    It has converged when PATIENCE iterations lower the penalised log-loss per choice by under `tolerance`, and the
    gradient agrees that little is left to gain. `on_iteration` is called after every 16,000 drafts read, or sooner.
    """
    if not any(group.is_choice.any() for group in _groups(drafts)):
        return Fit(prior.mean, float("nan"), 0, True)
    objective = Objective(drafts, prior, threads, on_iteration)
    vector = objective.vector(_jitter_synergy(start or prior.mean))
    if not np.isfinite(vector).all():
        return Fit(objective.bot(vector), float("nan"), 0, False)
    losses: list[float] = []
    with threadpool_limits(1):  # BLAS threads would only spin beside ours
        if start is None and len(objective.weights) >= ADAM_FEWEST_DRAFTS:
            vector = _adam(objective, vector)
        for iterations in STAGES:
            vector, loss, has_converged = _lbfgs(objective, vector, iterations, losses, tolerance)
            if has_converged is not None:
                break
    return Fit(objective.bot(vector), loss - objective.penalty(vector), len(losses), bool(has_converged))


def _groups(drafts: Drafts | Sequence[Drafts]) -> Sequence[Drafts]:
    return [drafts] if isinstance(drafts, Drafts) else drafts


def _adam(objective: Objective, vector: Floats) -> Floats:
    """Get near the mode by small samples of drafts, which at first show the way as well as all of them would."""
    count = len(objective.weights)
    rng = np.random.default_rng(0)
    size = int(2 * np.sqrt(count))
    steps = min(2 * size, ADAM_MOST_STEPS)  # eight passes over the drafts, and fewer if they are many
    order = np.concatenate([rng.permutation(count) for _ in range(steps * size // count + 1)])
    mean = np.zeros_like(vector)
    square = np.zeros_like(vector)
    for step in range(1, steps + 1):
        _, grad = objective(vector, order[(step - 1) * size : step * size])
        mean = 0.9 * mean + 0.1 * grad
        square = 0.98 * square + 0.02 * grad**2
        rate = ADAM_RATE * min(step / 10, 1 - step / (steps + 1)) / np.sqrt(objective.precision)
        vector = vector - rate * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.98**step) + 1e-30)
    return vector


def _lbfgs(
    objective: Objective, start: Floats, iterations: int, losses: list[float], tolerance: float
) -> tuple[Floats, float, bool | None]:
    """Descend, adding to `losses`. Give the vector, its loss, and whether it converged: None if that is still open."""
    first_loss, first_grad, root = objective.with_curvature(start)
    first_gain = np.square(first_grad @ root).sum() / 2
    newton_gain = first_gain
    # L-BFGS first tries a step of length 1. Make that a tenth of the Newton step, which overshoots between blocks.
    unit = 0.1 * np.sqrt(2 * first_gain)

    def preconditioned(step: Floats) -> tuple[float, Floats]:
        nonlocal newton_gain
        loss, grad = objective(start + unit * (root @ step)) if step.any() else (first_loss, first_grad)
        grad = grad @ root
        newton_gain = np.square(grad).sum() / 2
        return loss, unit * grad

    def record(intermediate_result: OptimizeResult) -> None:
        losses.append(intermediate_result.fun)
        has_stalled = len(losses) > PATIENCE and losses[-PATIENCE - 1] - losses[-1] < tolerance
        if has_stalled and newton_gain < MOST_NEWTON_GAIN:
            raise StopIteration

    options = {"maxiter": iterations, "maxcor": 20, "ftol": 0, "gtol": 0}
    result = minimize(
        preconditioned, 0 * start, jac=True, method="L-BFGS-B", callback=record, options=options
    )
    if result.nit == 0:  # either only rounding is left, or the gradient is wrong
        return start, first_loss, bool(np.isfinite(first_loss) and first_gain < tolerance)
    return (
        start + unit * (root @ result.x),
        result.fun,
        True if result.status == STOPPED_BY_CALLBACK else None,
    )


def _jitter_synergy(bot: BotModel) -> BotModel:
    """Move unused synergy factors off zero, where a product of two of them has no gradient."""
    ratings = bot.ratings
    noise = np.random.default_rng(0).normal(0, 0.03, ratings.enables.shape)
    is_unused = ratings.enables.std(0) < 0.01
    return replace(bot, ratings=replace(ratings, enables=ratings.enables + np.where(is_unused, noise, 0)))


def _joined(weights: Weights, ratings: Ratings) -> Floats:
    return np.concatenate([weights.to_vector(), ratings.to_vector()])


# Regressions of a card's rating on its FACTS, and on those and a standardised grade, from benchmarks/fit_defaults.py
BY_FACTS = [1.37, 1.51, 2.63, -6.62, 0.47, -2.05, 1.47, -0.15, 0.71, 0.91, -0.35, -0.0, -0.1, 0.64]
BY_GRADE = [1.08, 1.23, 1.85, -7.16, -0.08, -1.92, 1.17, -0.04, 0.32, 0.23, -0.43, -0.05, -0.12, 0.46, 0.84]
GRADED_SD = 1.0  # of the rating of a card that has a grade
KEY_CARD_OFFSET = 1.5
MINORITY_PREFERENCE = -1.0


def prior_ratings(features: Features, grades: Floats) -> Floats:
    """Guess each card's rating from its facts, and from its standardised grade where that is not NaN."""
    graded = features.facts @ BY_GRADE[:-1] + BY_GRADE[-1] * grades
    ungraded = features.facts @ BY_FACTS
    if np.isnan(grades).mean() < 0.5:  # a review leaves out guests, whose printed rarity says little
        ungraded = np.minimum(ungraded, np.nanmedian(graded))
    return np.where(np.isnan(grades), ungraded, graded)


def prior_preference(features: Features) -> Floats:
    """Guess the pairs' preferences from their gold cards. Any other strategy starts as a minority taste."""
    is_on = features.reach[:, : len(PAIRS)] == Reach.ON
    gold_cards = is_on[is_on.sum(1) == 1].sum(0) + 1.0
    others = len(features.strategies) - len(PAIRS)
    return np.concatenate([np.log(gold_cards / gold_cards.mean()), np.full(others, MINORITY_PREFERENCE)])


def prior_for(features: Features, weights: Weights, grades: Floats, is_core: bool = False) -> Prior:
    """Centre a prior on these weights and on guessed ratings, with the declared standard deviations."""
    ratings = Ratings.plain(prior_ratings(features, grades), len(features.strategies))
    ratings = replace(
        ratings, offset=np.where(features.is_key, KEY_CARD_OFFSET, 0.0), preference=prior_preference(features)
    )
    declared = Weights.declared() | Ratings.declared()
    sds: dict[str, Any] = {name: each.sd for name, each in declared.items() if each.core or not is_core}
    sds["rating"] = np.where(np.isnan(grades), sds["rating"], GRADED_SD)
    sds["offset"] = np.where(features.reach == Reach.OFF, 0, sds["offset"])
    mean = BotModel(features, weights.only(CORE_WEIGHTS) if is_core else weights, ratings, is_core)
    return Prior(mean, weights.filled(0.0, **sds), ratings.filled(0.0, **sds))
