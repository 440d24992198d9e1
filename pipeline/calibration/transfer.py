"""Carries what one bot knows over to another list of cards."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.bots.model import BotModel, Ratings
from pipeline.calibration.fit import GRADED_SD, Prior
from pipeline.cards.card import Card


def carried_ratings(
    old: BotModel, old_cards: Sequence[Card], blank: BotModel, cards: Sequence[Card]
) -> Ratings:
    """Put a bot's ratings on other cards and strategies. What it lacks comes from `blank`."""
    new_rows, old_rows = shared_cards(cards, old_cards)
    new_strategies, old_strategies = _shared(
        *([(each.name, each.colors) for each in bot.features.strategies] for bot in (blank, old))
    )
    arrays = {field: array.astype(float) for field, array in blank.ratings.arrays().items()}
    for field, array in old.ratings.arrays().items():
        if field == "preference":
            arrays[field][new_strategies] = array[old_strategies]
        elif field == "offset":
            arrays[field][np.ix_(new_rows, new_strategies)] = array[np.ix_(old_rows, old_strategies)]
        else:
            arrays[field][new_rows] = array[old_rows]
    return Ratings(**arrays)


def with_ratings_of(
    prior: Prior, cards: Sequence[Card], donor: BotModel, donor_cards: Sequence[Card]
) -> Prior:
    """Centre a prior on another calibration for the cards that both have, and bring the others to that level."""
    (rows, donor_rows) = shared_cards(cards, donor_cards)
    own = prior.mean.ratings
    blank = prior.mean.shifted(donor.ratings.rating[donor_rows].mean() - own.rating[rows].mean())
    carried = replace(carried_ratings(donor, donor_cards, blank, cards), preference=own.preference)
    is_free = {name: sd > 0 for name, sd in prior.rating_sd.arrays().items()}
    ratings = Ratings(**{n: np.where(is_free[n], x, getattr(own, n)) for n, x in carried.arrays().items()})
    sd = np.where(np.isin(np.arange(len(cards)), rows), GRADED_SD, prior.rating_sd.rating)
    return Prior(replace(prior.mean, ratings=ratings), prior.weight_sd, replace(prior.rating_sd, rating=sd))


def on_first_cards(bot: BotModel, count: int) -> BotModel:
    """Keep a fitted bot's first `count` cards."""
    by_card = [name for name, each in Ratings.declared().items() if "cards" in each.axes]
    ratings = replace(bot.ratings, **{name: getattr(bot.ratings, name)[:count] for name in by_card})
    features: dict[str, Any] = {name: array[:count] for name, array in vars(bot.features).items()}
    features["strategies"] = tuple(
        replace(each, key_cards=tuple(c for c in each.key_cards if c < count))
        for each in bot.features.strategies
    )
    return replace(bot, features=replace(bot.features, **features), ratings=ratings)


def shared_cards(new: Sequence[Card], old: Sequence[Card]) -> tuple[list[int], list[int]]:
    """Give the indexes, in each list, of the cards that both hold."""
    return _shared([card.name for card in new], [card.name for card in old])


def _shared(new: Sequence[object], old: Sequence[object]) -> tuple[list[int], list[int]]:
    in_old = {item: index for index, item in enumerate(old)}
    in_new = [index for index, item in enumerate(new) if item in in_old]
    return in_new, [in_old[new[index]] for index in in_new]
