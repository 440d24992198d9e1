"""The priors that do not come from reviews: a cube's, a card table's, and what another bot knows of the same cards."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, Flags, Floats
from pipeline.bots.features import FACTS, Reach
from pipeline.bots.model import BotModel, Ratings, Weights
from pipeline.bots.personality import TRAITS
from pipeline.calibration.calibrate import FittedSet, calibrate_pod
from pipeline.calibration.fit import BY_FACTS, GRADED_SD, Prior
from pipeline.calibration.pick_order import first_pick_scores, towards_apn
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.cards.card import PAIRS, Card
from pipeline.settings import TableLoopSettings

UNTELLING_FACTS = ("uncommon", "rare", "mythic", "gold")
RATING_A_GRADE = 1.5  # for one standard deviation: the spread that the declared prior gives ratings

PODS = 3000
TABLE_SD = 0.4  # of a cohort's rating about the one that a table of all drafters gives
# The share of the way that first picks are moved towards the order of APN. With all of it, bots take colourless cards
# earlier than humans do in the first pack, and later in the third.
TOWARDS_APN = 0.6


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


def with_table(prior: Prior, table: PickNumbers, boosters: Boosters, settings: TableLoopSettings) -> Prior:
    """Run the loop on the table's ATA, and centre the prior on its ratings, as firmly as each card's sample allows."""
    settings = settings.model_copy(update={"pods": min(settings.pods, PODS), "max_rounds": 20})
    fitted = FittedSet.of(prior.mean, Drafts.none(boosters.shape), boosters, settings, table)
    bot = calibrate_pod(fitted, "skilled", settings).bot
    if not bot.is_core:
        bot = _with_first_picks_by_apn(bot, fitted.human_apn, table.table_share)
        bot = calibrate_pod(replace(fitted, bot=bot), "skilled", settings).bot
    sd = np.minimum(prior.rating_sd.rating, np.sqrt(TABLE_SD**2 + 4 / np.maximum(table.times_picked, 1)))
    mean = replace(prior.mean, ratings=bot.ratings)
    return replace(prior, mean=mean, rating_sd=replace(prior.rating_sd, rating=sd))


def _with_first_picks_by_apn(bot: BotModel, apn: Floats, table_share: Floats) -> BotModel:
    """Move the tabled cards' worth between the draft's start and its end, so that first picks follow their APN.

    A card that most pairs can cast is never passed for its colour, so a low rating is enough to give it an early APN.
    By that rating alone, bots would pass it at the first pick, where colour hardly counts, for cards that go later.
    """
    scores = first_pick_scores(bot)
    wanted = towards_apn(scores, apn, TOWARDS_APN * table_share)
    response = first_pick_scores(_later(bot, np.ones(len(scores)))) - scores
    return _later(bot, (wanted - scores) / response)


def _later(bot: BotModel, amounts: Floats) -> BotModel:
    """Add to each card's gain from the draft's first pick to its last."""
    return replace(bot, ratings=replace(bot.ratings, late_draft=bot.ratings.late_draft + amounts))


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
