"""The prior of a cube, where a card's printed rarity and its being gold say nothing of how good it is."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.bots.features import FACTS, Reach
from pipeline.bots.model import BotModel, Weights
from pipeline.bots.personality import TRAITS
from pipeline.calibration.fit import BY_FACTS, Prior
from pipeline.calibration.pick_order import first_pick_scores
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
    if not mean.is_core and not np.isnan(grades).all():
        mean = _levelled(mean, ~np.isnan(grades))
    return replace(prior, mean=mean, weight_sd=_without_rares(prior.weight_sd))


def without_rare_drafters(bot: BotModel) -> BotModel:
    """Give all of a bot's personalities the same taste for rares."""
    population = bot.population
    if not population:
        return bot
    sd = np.where(np.array(TRAITS) == "rare_drafting", 0, population.spread)
    return replace(bot, population=replace(population, spread=sd, rare_bonus=0.0))


def _levelled(bot: BotModel, is_graded: Flags) -> BotModel:
    """Set the graded cards' offsets so that their scores at the first pick are in the order of their ratings.

    Grades are a pick order, which already allows for a gold card's being hard to cast and an artifact's being easy.
    The bot would allow for it again, and a card table's loop would then give gold cards the highest ratings.
    """
    scores = first_pick_scores(bot)
    rating = bot.ratings.rating
    line = np.polynomial.Polynomial.fit(rating, scores, 1)
    response = first_pick_scores(_raised(bot, np.ones(len(rating)))) - scores
    return _raised(bot, is_graded * (line(rating) - scores) / response)


def _raised(bot: BotModel, amounts: Floats) -> BotModel:
    """Add to each card's score, whether or not it will be cast, and leave its rating as it is."""
    old = bot.ratings
    is_castable = bot.features.reach != Reach.OFF
    offset = old.offset + amounts[:, None] * is_castable
    return replace(bot, ratings=replace(old, offset=offset, gamble=old.gamble + amounts))


def _without_rares(weights: Weights) -> Weights:
    return weights.only(weights.arrays().keys() - {"rare", "rare_off_color"})
