"""How far drafters' lasting tastes in cards differ, and how much noise is then left for a single pick.

The fitted bot is the mean of all drafters, so its noise already holds their tastes and their traits. Bots that add
those to it would vary more than the humans do. The spread of tastes, the sharpening and the change in the weight of a
duplicate are therefore found together, by indirect inference: the mean bot must find pods of such bots just as it
finds the humans.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import lsq_linear

from pipeline.bots.drafts import Boosters, Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import ASSUMED_POPULATION, Population
from pipeline.bots.simulator import Seed, simulate
from pipeline.calibration.accuracy import log_losses

FEWEST_DRAFTS = 500
DRAFTS = 3000  # of each side
NEWTON_STEPS = 3
# The unknowns are the variance of tastes and that of a pick's noise, both on the mean bot's scale, where they about
# add up; and the duplicate's weight.
PROBES = np.array([0.3, 0.15, 0.8])  # the finite differences in them
LOWEST = np.array([0, 0.1, -5])
HIGHEST = np.array([3, 1.5, 1])
RIDGE = 0.03  # on a step, for a cube, where duplicates say nothing


def estimate_tastes(
    bot: BotModel, drafts: Drafts, boosters: Boosters, seed: Seed, threads: int | None
) -> Population:
    """Add tastes to the population of a fitted bot, whose traits are known."""
    population = bot.population or ASSUMED_POPULATION
    if len(drafts) < FEWEST_DRAFTS:
        return population
    humans = _moments(bot, drafts[np.argsort(-drafts.weights, kind="stable")[:DRAFTS]], threads)

    def with_tastes(x: Floats) -> Population:
        tastes, noise, duplicate = x.tolist()
        return replace(
            population, taste_sd=(tastes / noise) ** 0.5, sharpening=noise**-0.5 - 1, duplicate=duplicate
        )

    def gap(x: Floats) -> Floats:
        pods = simulate(
            replace(bot, population=with_tastes(x)),
            boosters,
            DRAFTS // boosters.shape.pod_size,
            seed,
            threads=threads,
        )
        return _moments(bot, pods.drafts(), threads) - humans

    noise = (1 + population.sharpening) ** -2
    x = np.array([noise * population.taste_sd**2, noise, population.duplicate])
    residual = gap(x)
    jacobian = np.column_stack([gap(x + probe) - residual for probe in np.diag(PROBES)])
    units = np.linalg.norm(jacobian, axis=1) + 1e-12
    system = np.vstack([jacobian / units[:, None], RIDGE * np.eye(len(x))])
    for step in range(NEWTON_STEPS):
        wanted = np.append(-(gap(x) if step else residual) / units, 0 * x)
        found = lsq_linear(system, wanted, ((LOWEST - x) / PROBES, (HIGHEST - x) / PROBES))
        x = np.clip(x + PROBES * found.x, LOWEST, HIGHEST)
    return with_tastes(x)


def _moments(bot: BotModel, drafts: Drafts, threads: int | None) -> Floats:
    """Give what the mean bot's log-loss gains by learning tastes, by being sharper, and by liking duplicates."""
    mean = replace(bot, population=None)
    variants = (
        mean,
        replace(mean, population=replace(ASSUMED_POPULATION, taste_sd=0.8, sharpening=0.0, duplicate=0.0)),
        replace(mean, scale=1.02),
        replace(mean, weights=replace(bot.weights, duplicate=bot.weights.duplicate + 0.2)),
    )
    losses = np.array([log_losses(each, drafts, threads) @ drafts.weights for each in variants])
    return (losses[0] - losses[1:]) / (drafts.is_choice.sum(1) @ drafts.weights)
