"""Bots and problems for tests."""

from dataclasses import replace
from functools import cache

import numpy as np

from pipeline.bots.defaults import CORE_DEFAULTS, DEFAULT_WEIGHTS
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.model import Bot, Ratings
from pipeline.bots.personality import ASSUMED_POPULATION
from pipeline.calibration.convergence import Iteration
from pipeline.calibration.matching import PodSimulator
from pipeline.calibration.priors import prior_for
from pipeline.calibration.solve import Problem
from pipeline.calibration.targets import tiers
from pipeline.demo.world import invent_world

WORLD = invent_world()
CORE_WORLD = invent_world(is_core=True)


@cache
def busy_bot():
    """A bot in which every term, the personalities and the rails all do something."""
    rng = np.random.default_rng(1)
    features = features_of(WORLD.cards, (*PAIR_STRATEGIES, MANY_COLORS))
    plain = Ratings.plain(WORLD.skilled.ratings.rating, len(features.strategies))
    ratings = plain.with_vector(plain.to_vector() + rng.normal(0, 0.2, len(plain.to_vector())))
    return Bot(features, DEFAULT_WEIGHTS, ratings, False, ASSUMED_POPULATION, tiers(-ratings.rating))


def blank_prior(features, is_core=False):
    weights = CORE_DEFAULTS if is_core else DEFAULT_WEIGHTS
    return prior_for(features, weights, np.full(len(features), np.nan), is_core)


def problem_for(world, drafts, pods=1500, **options):
    simulator = PodSimulator(world.boosters, Iteration(pods=pods), seed=0)
    prior = blank_prior(world.skilled.features, world.skilled.is_core)
    return replace(
        Problem(drafts, drafts[:0], prior, simulator, has_personalities=False, has_field=False), **options
    )


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]
