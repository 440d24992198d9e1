"""How much drafters differ from one another, net of the noise in estimating each of them.

One draft says little about its drafter, so no drafter is estimated. Let g be the gradient of one pick's
log-likelihood along the traits. If everyone were the mean bot, a draft's gradients would be uncorrelated. If traits
have covariance Σ, two picks of one draft have E[g₁g₂ᵀ] ≈ I₁ΣI₂, with I the picks' Fisher information. Summing over
pairs of *different* picks, which share a drafter but no noise, gives a linear equation for Σ.
"""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import ASSUMED_POPULATION, ASSUMED_SD, MEAN_PERSONALITY, TRAITS, Population
from pipeline.bots.scorer import predict

FEWEST_DRAFTS = 200
MOST_DRAFTS = 12_000
STEP = 0.01  # of an assumed sd, for the finite differences
SIGNIFICANCE = 3.0  # standard errors by which a variance must exceed 0 to count as measured
LEAST_ASSUMED = 0.3  # an assumed sd shrinks to what the data allow, down to this share of the default


def estimate_population(bot: BotModel, drafts: Drafts, threads: int | None = None) -> Population:
    """Estimate the traits' standard deviations and correlations, from the drafts that weigh the most."""
    if len(drafts) < FEWEST_DRAFTS:
        return ASSUMED_POPULATION
    chosen = drafts[np.argsort(-drafts.weights, kind="stable")[:MOST_DRAFTS]]
    covariance, se = _covariance(_gradients(replace(bot, tiers=None), chosen, threads), chosen.weights)
    variance = np.diag(covariance)
    variance_se = np.diag(se)
    is_measured = variance > SIGNIFICANCE * variance_se + 1e-9
    allowed = np.clip(np.maximum(variance, 0) + 2 * variance_se, LEAST_ASSUMED**2, 1)
    sd = np.sqrt(np.where(is_measured, variance, np.where(variance_se > 1e-9, allowed, 1)))
    reliability = covariance**2 / np.maximum(covariance**2 + se**2, 1e-18)
    correlation = np.outer(is_measured, is_measured) * reliability * covariance / np.outer(sd, sd)
    return replace(
        ASSUMED_POPULATION,
        spread=sd * ASSUMED_SD,
        correlation=_nearest_correlation(correlation),
        is_measured=is_measured,
    )


def _gradients(bot: BotModel, drafts: Drafts, threads: int | None) -> np.ndarray:
    """Find g, per assumed sd of each trait, as (drafts, turns, traits)."""
    grads = np.empty((*drafts.picks.shape, len(TRAITS)), np.float32)
    losses = predict(bot, drafts, MEAN_PERSONALITY, threads).log_losses
    for trait, step in enumerate(np.diag(STEP * ASSUMED_SD)):
        grads[..., trait] = (losses - predict(bot, drafts, np.append(step, 0), threads).log_losses) / STEP
    return grads - grads.mean(0) * drafts.is_choice[..., None]


def _covariance(grads: np.ndarray, weights: Floats) -> tuple[Floats, Floats]:
    """Solve for Σ, and give the standard error of each entry."""
    drafts, _, n = grads.shape
    sums = grads.sum(1, dtype=float)
    information = (grads.transpose(0, 2, 1) @ grads).reshape(drafts, n * n).astype(float)
    moments = (sums[:, :, None] * sums[:, None, :]).reshape(drafts, n * n) - information
    pairs = (information.T * weights) @ information
    i, j = np.triu_indices(n)  # less each pick paired with itself; by symmetry, half of the products will do
    own = np.zeros((len(i), len(i)))
    for turn in grads.transpose(1, 2, 0):
        products = turn[i] * turn[j] * np.sqrt(weights, dtype=np.float32)
        own += products @ products.T
    index = np.zeros((n, n), int)
    index[i, j] = np.arange(len(i))
    index[j, i] = index[i, j]
    pairs -= own[np.ix_(index.ravel(), index.ravel())]
    operator = pairs.reshape(n, n, n, n).transpose(0, 2, 1, 3).reshape(n * n, n * n)
    shares = (moments * weights[:, None]) @ np.linalg.pinv(operator, rcond=1e-6, hermitian=True)
    return shares.sum(0).reshape(n, n), (shares.std(0) * np.sqrt(drafts)).reshape(n, n)


def _nearest_correlation(estimate: Floats) -> Floats:
    """Find a positive definite correlation matrix close to the estimate's off-diagonal entries."""
    matrix = np.clip(estimate, -1, 1)
    np.fill_diagonal(matrix, 1)
    values, vectors = np.linalg.eigh(matrix)
    matrix = (vectors * np.maximum(values, 0.02)) @ vectors.T
    return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
