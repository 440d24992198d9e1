"""What is believed about a set before its first pick: from card facts, reviews and an earlier set's weights."""

from dataclasses import replace

import numpy as np

from pipeline.bots.defaults import FACT_WEIGHTS, GRADED_FACT_WEIGHTS
from pipeline.bots.drafts import Floats
from pipeline.bots.features import FACTS, Castability, Features
from pipeline.bots.model import CORE_RATINGS, CORE_WEIGHTS, Bot, Ratings, Weights
from pipeline.calibration.fit import Prior
from pipeline.cards.card import PAIRS

# Standard deviations. They were chosen on training drafts that were kept out of the fit.
WEIGHT_SPREADS = {"sharpness": 0.2, "late_sharpness": 0.2, "speculation": 0.2, "worth": 0.1, "commit": 0.3}
WEIGHT_SPREADS |= {"forgetting": 0.03, "pace": 0.4, "satiety": 0.06, "received": 0.2, "given": 0.2}
OTHER_WEIGHT_SPREAD = 1.0
RATING_SPREADS = {"offset": 0.5, "preference": 1.0, "gamble": 0.45, "late_draft": 0.35, "late_pack": 0.35}
RATING_SPREADS |= {"enables": 0.24, "rewards": 0.24}
UNGRADED_SPREAD = 1.5
GRADED_SPREAD = 1.0

KEY_CARD_OFFSET = 1.5
MINORITY_PREFERENCE = -1.0


def prior_ratings(features: Features, grades: Floats) -> Floats:
    """A rating for each card from its facts, and from its standardised grade where that is not NaN."""
    plain = features.facts @ np.array([FACT_WEIGHTS[fact] for fact in FACTS])
    graded = features.facts @ np.array([GRADED_FACT_WEIGHTS[fact] for fact in FACTS])
    return np.where(np.isnan(grades), plain, graded + GRADED_FACT_WEIGHTS["grade"] * grades)


def prior_preference(features: Features) -> Floats:
    """A set shows which pairs it supports by its gold cards. Any other strategy starts as a minority taste."""
    is_on = features.reach[:, : len(PAIRS)] == Castability.ON
    gold_cards = is_on[is_on.sum(1) == 1].sum(0) + 1.0
    others = len(features.strategies) - len(PAIRS)
    return np.concatenate([np.log(gold_cards / gold_cards.mean()), np.full(others, MINORITY_PREFERENCE)])


def prior_for(features: Features, weights: Weights, grades: Floats, is_core: bool = False) -> Prior:
    ratings = Ratings.plain(prior_ratings(features, grades), len(features.strategies))
    ratings = replace(
        ratings, offset=np.where(features.is_key, KEY_CARD_OFFSET, 0.0), preference=prior_preference(features)
    )
    weight_spread = weights.filled(OTHER_WEIGHT_SPREAD, **WEIGHT_SPREADS)
    weight_spread.rare[0] = 0  # a liking for rares that never varied could not be told from their ratings
    rating_spread = ratings.filled(0.0, **RATING_SPREADS)
    rating_spread = replace(
        rating_spread,
        rating=np.where(np.isnan(grades), UNGRADED_SPREAD, GRADED_SPREAD),
        offset=rating_spread.offset * (features.reach != Castability.OFF),
    )
    if is_core:
        weight_spread, rating_spread = weight_spread.only(CORE_WEIGHTS), rating_spread.only(CORE_RATINGS)
        weights = weights.only(CORE_WEIGHTS)
    return Prior(Bot(features, weights, ratings, is_core), weight_spread, rating_spread)
