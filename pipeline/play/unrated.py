"""A bot for logs that hold cards which its set does not rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.bots.features import features_of
from pipeline.bots.model import BotModel, Ratings, Tier
from pipeline.cards.card import Card

UNRATED_QUANTILE = 0.05  # where a card that the ratings lack is placed among the others


def with_unrated(bot: BotModel, names: Sequence[str]) -> BotModel:
    """Give the bot further cards that it knows nothing about."""
    if not names:
        return bot
    old = bot.features
    strategies = bot.features.strategies
    new = features_of([Card(name) for name in names], strategies)
    grown: dict[str, Any] = {
        name: np.concatenate([array, vars(new)[name]])
        for name, array in vars(old).items()
        if name != "strategies"
    }
    # A card of unknown cost counts as castable everywhere, so it takes a weak off-colour card's score.
    weak = np.quantile(bot.ratings.rating, UNRATED_QUANTILE) + bot.weights.off_color.mean()
    extra = Ratings.plain(np.full(len(names), weak), len(strategies)).arrays()
    ratings = {name: np.concatenate([array, extra[name]]) for name, array in bot.ratings.arrays().items()}
    return replace(
        bot,
        features=replace(old, **grown),
        ratings=Ratings(**ratings | {"preference": bot.ratings.preference}),
        tiers=None
        if bot.tiers is None
        else np.append(bot.tiers, np.full(len(names), Tier.ORDINARY, np.int8)),
    )
