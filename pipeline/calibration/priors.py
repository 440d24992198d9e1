"""What is believed about a set before its first pick: from card facts, reviews and an earlier set's weights."""

from dataclasses import replace

import numpy as np

from pipeline.bots.defaults import FACT_WEIGHTS, GRADED_FACT_WEIGHTS
from pipeline.bots.drafts import Floats
from pipeline.bots.features import FACTS, Features, Reach
from pipeline.bots.model import CORE_RATINGS, CORE_WEIGHTS, Bot, Ratings, Weights
from pipeline.calibration.fit import Prior

# Standard deviations. They were chosen on training drafts that were kept out of the fit.
WEIGHT_SPREADS = {"sharpness": 0.2, "late_sharpness": 0.2, "speculation": 0.2, "worth": 0.1, "commit": 0.3}
WEIGHT_SPREADS |= {"forgetting": 0.05, "pace": 0.5, "satiety": 0.1, "received": 0.3, "given": 0.3}
OTHER_WEIGHT_SPREAD = 1.0
RATING_SPREADS = {"offset": 0.3, "preference": 1.0, "gamble": 0.3, "late_draft": 0.3, "late_pack": 0.3}
RATING_SPREADS |= {"enables": 0.15, "rewards": 0.15}
UNGRADED_SPREAD = 1.5
GRADED_SPREAD = 1.0

KEY_CARD_OFFSET = 1.5
ARCHETYPE_PREFERENCE = -1.0


def prior_ratings(features: Features, grades: Floats) -> Floats:
    """A rating for each card from its facts, and from its standardised grade where that is not NaN."""
    plain = features.facts @ np.array([FACT_WEIGHTS[fact] for fact in FACTS])
    graded = features.facts @ np.array([GRADED_FACT_WEIGHTS[fact] for fact in FACTS])
    return np.where(np.isnan(grades), plain, graded + GRADED_FACT_WEIGHTS["grade"] * grades)


def prior_for(features: Features, weights: Weights, grades: Floats, is_core: bool = False) -> Prior:
    ratings = Ratings.plain(prior_ratings(features, grades), len(features.strategies))
    is_archetype = features.is_key.any(0)
    ratings = replace(
        ratings, offset=KEY_CARD_OFFSET * features.is_key, preference=ARCHETYPE_PREFERENCE * is_archetype
    )
    weight_spread = weights.filled(OTHER_WEIGHT_SPREAD, **WEIGHT_SPREADS)
    rating_spread = ratings.filled(0.0, **RATING_SPREADS)
    rating_spread = replace(
        rating_spread,
        rating=np.where(np.isnan(grades), UNGRADED_SPREAD, GRADED_SPREAD),
        offset=rating_spread.offset * (features.reach != Reach.OFF),
    )
    if is_core:
        weight_spread, rating_spread = weight_spread.only(CORE_WEIGHTS), rating_spread.only(CORE_RATINGS)
        weights = weights.only(CORE_WEIGHTS)
    return Prior(Bot(features, weights, ratings, is_core), weight_spread, rating_spread)
