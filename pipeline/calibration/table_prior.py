"""The prior that a card table gives: the ratings with which bots draft as the table says."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.calibration.calibrate import FittedSet, calibrate_pod
from pipeline.calibration.fit import Prior
from pipeline.calibration.pick_order import first_pick_scores, towards_apn
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.settings import TableLoopSettings

PODS = 3000
TABLE_SD = 0.4  # of a cohort's rating about the one that a table of all drafters gives
# The share of the way that first picks are moved towards the order of APN. With all of it, bots take colourless cards
# earlier than humans do in the first pack, and later in the third.
TOWARDS_APN = 0.6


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
