"""The prior that a card table gives: the ratings with which bots draft as the table says."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts
from pipeline.calibration.calibrate import FittedSet, calibrate_pod
from pipeline.calibration.fit import Prior
from pipeline.calibration.pick_stats import PickNumbers
from pipeline.settings import CalibrationSettings

PODS = 3000
TABLE_SD = 0.4  # of a cohort's rating about the one that a table of all drafters gives


def with_table(prior: Prior, table: PickNumbers, boosters: Boosters, settings: CalibrationSettings) -> Prior:
    """Run the loop on the table's ATA, and centre the prior on its ratings, as firmly as each card's sample allows."""
    settings = settings.model_copy(update={"pods": min(settings.pods, PODS), "max_rounds": 20})
    fitted = FittedSet.of(prior.mean, Drafts.none(boosters.shape), boosters, settings, table)
    rating = calibrate_pod(fitted, "skilled", settings).bot.ratings.rating
    sd = np.minimum(prior.rating_sd.rating, np.sqrt(TABLE_SD**2 + 4 / np.maximum(table.times_picked, 1)))
    mean = replace(prior.mean, ratings=replace(prior.mean.ratings, rating=rating))
    return replace(prior, mean=mean, rating_sd=replace(prior.rating_sd, rating=sd))
