"""The chain rule from the bot's tables back to its weights and ratings: the derivative of bots/tables.py."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from pipeline.bots.drafts import DraftShape, Floats
from pipeline.bots.features import JOBS, Castability
from pipeline.bots.model import Bot, Ratings, Weights
from pipeline.bots.packed import PLAIN_CURVES, castable, knot_basis, lateness, progress


def gradient(
    bot: Bot, shape: DraftShape, turns: NDArray, d_cards: NDArray, d_turns: NDArray
) -> tuple[Weights, Ratings]:
    weights, ratings = bot.weights, bot.ratings
    strategies = len(bot.features.strategies)

    def by_strategy(name: str) -> Floats:
        return d_cards[name][:, :strategies].astype(float)

    def by_knot(name: str, d_curve: Floats) -> Floats:
        return d_curve @ knot_basis(len(getattr(weights, name)), shape)

    fraction = castable(bot.features, weights)
    a, b = weights.worth
    raw_worth = a + b * ratings.value
    full_worth = np.logaddexp(0, raw_worth)
    worth = fraction * full_worth
    d_worth = by_strategy("worth") + by_strategy("signal") * 4 * worth * worth * worth
    d_raw_worth = d_worth * fraction * expit(raw_worth)
    d_fraction = by_strategy("castable") + by_strategy("bonus") * ratings.offset + d_worth * full_worth
    d_reach = np.bincount(
        bot.features.reach.ravel(),
        (d_fraction * fraction * (1 - fraction)).ravel(),
        minlength=len(Castability),
    )
    d_log_sharpness = (d_turns["sharpness"] * turns["sharpness"]).astype(float)
    d_log_sharpness -= d_log_sharpness.mean() * turns["sharpness"] ** 2
    late = lateness(shape)

    d_weights = Weights(
        **{name: by_knot(name, d_turns[name]) for name in PLAIN_CURVES},
        sharpness=by_knot("sharpness", d_log_sharpness),
        late_sharpness=np.array([d_log_sharpness @ late, d_log_sharpness @ late**2]),
        commit=by_knot("commit", d_turns["commit"] * turns["commit"]),
        forgetting=by_knot("forgetting", -d_turns["keep"]),
        worth=np.array([d_raw_worth.sum(), (d_raw_worth * ratings.value).sum()]),
        reach=d_reach[Castability.SPLASH :].astype(float),
        pace=progress(shape) @ d_turns["urge"][:, : len(JOBS)],
        satiety=d_turns["satiety"][:, : len(JOBS)].sum(0, dtype=float),
    )
    d_ratings = Ratings(
        rating=d_cards["rating"] + b * d_raw_worth.sum(1),
        offset=by_strategy("bonus") * fraction + b * d_raw_worth,
        preference=d_turns["preference"][:, :strategies].sum(0, dtype=float),
        **{name: d_cards[name] for name in ("gamble", "late_draft", "late_pack", "enables", "rewards")},
    )
    return d_weights, d_ratings
