"""Bots and problems for tests."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.model import CORE_DEFAULTS, DEFAULT_WEIGHTS, BotModel, Ratings, tiers
from pipeline.bots.personality import ASSUMED_POPULATION
from pipeline.calibration.calibrate import FittedSet, calibrate_pod, simulator_for
from pipeline.calibration.diagnostics import diagnose
from pipeline.calibration.fit import Fit, fit, prior_for
from pipeline.demo.world import invent_world
from pipeline.settings import CalibrationSettings

WORLD = invent_world()
CORE_WORLD = invent_world(is_core=True)


@cache
def busy_bot():
    """A bot in which every term, the personalities and the rails all do something."""
    rng = np.random.default_rng(1)
    features = features_of(WORLD.cards, (*PAIR_STRATEGIES, MANY_COLORS))
    plain = Ratings.plain(WORLD.skilled.ratings.rating, len(features.strategies))
    ratings = plain.with_vector(plain.to_vector() + rng.normal(0, 0.2, len(plain.to_vector())))
    population = replace(ASSUMED_POPULATION, many_colors=0.5, rare_bonus=-0.3)
    return BotModel(features, DEFAULT_WEIGHTS, ratings, False, population, tiers(-ratings.rating))


def blank_prior(features, is_core=False):
    weights = CORE_DEFAULTS if is_core else DEFAULT_WEIGHTS
    return prior_for(features, weights, np.full(len(features), np.nan), is_core)


@dataclass(frozen=True)
class Solved:
    fit: Fit
    fitted: FittedSet
    loops: dict
    checks: dict  # by pod, and then by name
    bot_apn: dict


def solve(world, drafts, kinds=("skilled",), start=None, **settings):
    """Fit a world's drafts and calibrate each pod, from an earlier solution if there is one."""
    options = CalibrationSettings(**{"pods": 1500, "personalities": False} | settings)
    found = fit(
        drafts, blank_prior(world.skilled.features, world.skilled.is_core), start and start.fitted.bot
    )
    fitted = FittedSet.of(found.bot, drafts, world.boosters, options)
    loops = {pod: calibrate_pod(fitted, pod, options, start and start.loops[pod]) for pod in kinds}
    simulator = simulator_for(world.boosters, options)
    figures = {pod: diagnose(fitted, pod, loops[pod], simulator, 0.8) for pod in kinds}
    checks = {pod: {check.name: check for check in figures[pod].checks} for pod in kinds}
    return Solved(found, fitted, loops, checks, {pod: figures[pod].bots.apn for pod in kinds})


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]
