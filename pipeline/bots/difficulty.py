"""Easier and harder forms of a calibrated bot."""

from dataclasses import replace

import numpy as np

from pipeline.bots.model import BotModel, tiers
from pipeline.bots.personality import ASSUMED_POPULATION, TRAITS
from pipeline.settings import Difficulty

EASY_SCALE = 0.9  # on all scores
EASY_RATINGS = 0.7  # the share of the gaps between cards that an easy bot sees
EASY_TASTES = 0.6  # added to the spread of tastes, which are lasting mistakes in card values
HARD_SCALE = 2.5


def at_difficulty(bot: BotModel, difficulty: Difficulty) -> BotModel:
    """Make a bot weaker or stronger. Normal is the bot itself.

    An easy bot misjudges cards, but keeps to its colours and always has the rails. A hard bot nearly always takes
    its best card, has no tastes, and gives nothing for rarity.
    """
    if difficulty == "normal":
        return bot
    rating = bot.ratings.rating
    population = bot.population or replace(ASSUMED_POPULATION, spread=np.zeros(len(TRAITS)))
    if difficulty == "easy":
        return replace(
            bot.shifted((EASY_RATINGS - 1) * (rating - np.median(rating))),
            scale=EASY_SCALE,
            population=replace(population, taste_sd=population.taste_sd + EASY_TASTES),
            tiers=tiers(-rating) if bot.tiers is None else bot.tiers,
        )
    sd = population.spread * (np.array(TRAITS) != "rare_drafting")
    weights = replace(bot.weights, rare=np.zeros(1), rare_off_color=np.zeros(1))
    population = replace(population, spread=sd, taste_sd=0.0, duplicate=0.0, rare_bonus=0.0)
    return replace(bot, scale=HARD_SCALE, weights=weights, population=population)
