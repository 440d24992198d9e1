"""What is believed about a set before its first pick: from card facts, reviews and an earlier set's weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.features import Castability, Features
from pipeline.bots.model import CORE_WEIGHTS, Bot, Ratings, Weights
from pipeline.calibration.fit import Prior
from pipeline.cards.card import PAIRS

# Regressions of a card's rating on its FACTS, and on those and a standardised grade, from benchmarks/fit_defaults.py
BY_FACTS = [1.36, 1.51, 2.6, -6.53, 0.46, -2.05, 1.44, -0.15, 0.69, 0.86, -0.34, -0.01, -0.13, 0.65]
BY_GRADE = [1.07, 1.24, 1.83, -7.06, -0.08, -1.92, 1.15, -0.05, 0.31, 0.19, -0.41, -0.06, -0.15, 0.48, 0.83]
GRADED_SD = 1.0  # of the rating of a card that has a grade
KEY_CARD_OFFSET = 1.5
MINORITY_PREFERENCE = -1.0


def prior_ratings(features: Features, grades: Floats) -> Floats:
    """Guess each card's rating from its facts, and from its standardised grade where that is not NaN."""
    graded = features.facts @ BY_GRADE[:-1] + BY_GRADE[-1] * grades
    return np.where(np.isnan(grades), features.facts @ BY_FACTS, graded)


def prior_preference(features: Features) -> Floats:
    """Guess the pairs' preferences from their gold cards. Any other strategy starts as a minority taste."""
    is_on = features.reach[:, : len(PAIRS)] == Castability.ON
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
    sds["offset"] = np.where(features.reach == Castability.OFF, 0, sds["offset"])
    mean = Bot(features, weights.only(CORE_WEIGHTS) if is_core else weights, ratings, is_core)
    return Prior(mean, weights.filled(0.0, **sds), ratings.filled(0.0, **sds))
