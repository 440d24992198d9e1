"""The prior of a cube, where a card's printed rarity and its being gold say nothing of how good it is."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.features import FACTS
from pipeline.bots.model import Bot, Weights
from pipeline.bots.personality import TRAITS
from pipeline.calibration.fit import BY_FACTS, Prior
from pipeline.cards.card import PAIRS

UNTELLING_FACTS = ("uncommon", "rare", "mythic", "gold")
RATING_A_GRADE = 1.5  # for one standard deviation: the spread that the declared prior gives ratings


def for_cube(prior: Prior, grades: Floats) -> Prior:
    """Centre a prior on the grades alone, or for a card with none on its other facts. No pair is favoured."""
    mean = prior.mean
    by_facts = mean.features.facts @ np.where(np.isin(FACTS, UNTELLING_FACTS), 0, BY_FACTS)
    rating = np.where(np.isnan(grades), by_facts - np.median(by_facts), RATING_A_GRADE * grades)
    preference = np.concatenate([np.zeros(len(PAIRS)), mean.ratings.preference[len(PAIRS) :]])
    ratings = replace(mean.ratings, rating=rating, preference=preference)
    mean = replace(mean, weights=_without_rares(mean.weights), ratings=ratings)
    return replace(prior, mean=mean, weight_sd=_without_rares(prior.weight_sd))


def without_rare_drafters(bot: Bot) -> Bot:
    """Give all of a bot's personalities the same taste for rares."""
    if not (population := bot.population):
        return bot
    sd = np.where(np.array(TRAITS) == "rare_drafting", 0, population.sd)
    return replace(bot, population=replace(population, sd=sd, rare_bonus=0.0))


def _without_rares(weights: Weights) -> Weights:
    return weights.only(weights.arrays().keys() - {"rare_bonus", "rare_off_color"})
