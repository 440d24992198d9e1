"""How sure a fit is of each card: standard errors from the curvature of the posterior at its mode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.model import SYNERGY_RANK, BotModel
from pipeline.calibration.fit import Objective, Prior
from pipeline.calibration.pick_order import first_pick_scores
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats, ratio

MARGIN = 0.9  # where the logit scale of APN begins: just short of the first pick
STEP = 0.1  # in a parameter, for the slope of a score
LEAST_NOISE = 0.1  # so that a fit to next to no drafts says nothing of the spreads
LEAST_EXCESS = -0.75  # so that a card with no picks keeps an error
MOST_EXCESS = 3.0  # of a parameter's variance over its prior's, as a share of that


@dataclass(frozen=True)
class CardErrors:
    """Standard errors, each of a card's figure against the other cards'."""

    rating: Floats
    value: Floats  # (cards, strategies)
    pick_score: Floats
    rating_covariances: Floats  # (cards, parameters of a card): with each of its card's parameters

    @classmethod
    def of_fit(
        cls, drafts: Sequence[Drafts], prior: Prior, bot: BotModel, threads: int | None = None
    ) -> Self:
        """Take the Laplace approximation, in which the parameters of one card are correlated and no others."""
        places = bot.ratings.places_by_card()
        found = bot.ratings.to_vector()[places]
        mean = prior.mean.ratings.to_vector()[places]
        sd = prior.rating_sd.to_vector()[places]
        precision = np.where(sd > 0, sd, 1e-6) ** -2
        with threadpool_limits(1):
            objective = Objective(drafts, prior, threads)
            _, (information, _) = objective.information(objective.vector(bot))
            covariances = np.linalg.inv(information + precision[:, None] * np.eye(places.shape[1]))
        rating_covariances = covariances[:, 0]
        # The synergy factors come last. They act only in pairs, so their posterior is far from normal.
        kept = slice(-2 * SYNERGY_RANK)
        covariances = _with_observed_spreads(
            covariances[:, kept, kept], (found - mean)[:, kept], sd[:, kept] ** 2
        )
        strategies = len(bot.features.strategies)
        size = covariances.shape[1]
        rating = np.eye(size)[0]
        scores = first_pick_scores(bot)
        values = rating + np.eye(size)[1 : 1 + strategies]  # a card's parameters begin with these
        slopes = np.column_stack(
            [(first_pick_scores(_stepped(bot, column)) - scores) / STEP for column in places.T[kept]]
        )
        return cls(
            np.sqrt(covariances[:, 0, 0]),
            np.sqrt(np.einsum("ki,cij,kj->ck", values, covariances, values)),
            np.sqrt(np.einsum("ci,cij,cj->c", slopes, covariances, slopes)),
            rating_covariances,
        )

    def rating_steps(self, added: Sequence[Drafts], prior: Prior, bot: BotModel) -> Floats:
        """Give how far each fitted rating would move if these drafts were fitted too, by one Newton step."""
        gradient = Objective(added, prior).log_loss_gradient(bot)
        return -(self.rating_covariances * gradient[bot.ratings.places_by_card()]).sum(1)

    def with_loop(self, humans: PickStats, rating: Floats) -> Self:
        """Add the sampling error of the humans' APN, which the loop carries into the calibrated `rating`."""
        apn = humans.apn
        last = humans.shape.picks_per_round
        is_known = ~np.isnan(humans.apn_se)
        if is_known.sum() < 2:
            return self
        position = np.log((apn - MARGIN) / (last + 1 - MARGIN - apn))
        slope = rating[is_known].std() / max(position[is_known].std(), 1e-9)
        on_logit_scale = humans.apn_se * (1 / (apn - MARGIN) + 1 / (last + 1 - MARGIN - apn))
        noise = np.nan_to_num(slope * on_logit_scale * np.minimum(humans.times_picked / WELL_KNOWN, 1))
        return replace(self, rating=np.hypot(self.rating, noise), value=np.hypot(self.value, noise[:, None]))

    def plus(self, other: Self) -> Self:
        """Add an independent error."""
        return replace(
            self,
            rating=np.hypot(self.rating, other.rating),
            value=np.hypot(self.value, other.value),
            pick_score=np.hypot(self.pick_score, other.pick_score),
        )

    def first(self, cards: int) -> Self:
        return type(self)(*(each[:cards] for each in vars(self).values()))


def _with_observed_spreads(covariances: Floats, moves: Floats, prior_variances: Floats) -> Floats:
    """Correct the errors for cards that vary more, or less, than the prior assumed.

    Each parameter's variance over the cards is found by the method of moments, from how far the fit `moves` it. The
    bias that shrinkage causes is then reckoned with that variance, and not the prior's.
    """
    if not np.isfinite(covariances).all():
        return covariances
    size = moves.shape[1]
    is_free = prior_variances > 0
    shared = moves.sum(0) / np.maximum(is_free.sum(0), 1)  # what all cards share is no error
    moves = is_free * (moves - shared)
    shrinkage = covariances * np.nan_to_num(ratio(np.ones_like(moves), prior_variances))[:, None]
    expected = prior_variances - covariances.diagonal(0, 1, 2)  # of a squared move, if the prior is right
    noise = np.sqrt(2 * (expected**2).sum(0)) + LEAST_NOISE
    response = np.einsum("cjk,ck->jk", (np.eye(size) - shrinkage) ** 2, prior_variances) / noise[:, None]
    excess = (moves**2 - expected).sum(0) / noise
    change = np.clip(
        np.linalg.solve(response.T @ response + np.eye(size), response.T @ excess), LEAST_EXCESS, MOST_EXCESS
    )
    return covariances + (shrinkage * (change * prior_variances)[:, None]) @ shrinkage.mT


def _stepped(bot: BotModel, places: np.ndarray) -> BotModel:
    vector = bot.ratings.to_vector()
    vector[places] += STEP
    return replace(bot, ratings=bot.ratings.with_vector(vector))
