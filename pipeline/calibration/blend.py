"""Win rates on the ratings' scale, for the step from mimicking the drafters to optimising."""

import numpy as np

from pipeline.bots.drafts import Floats

FEWEST_CARDS = 10
HALF_WEIGHT_GAMES = 200  # a card with this many games has half a say in the scale
LEAST_SD = 0.02  # of true win rates, so that noise is never stretched over the ratings' whole range


def win_ratings(rating: Floats, games: Floats, wins: Floats) -> Floats:
    """Convert each card's win rate to a rating. A card without games keeps its own.

    Win rates are given the ratings' mean and sd, sampling noise aside. Each card then moves towards its win
    rate by the share of that gap which noise does not explain (empirical Bayes), so few games move it little.
    """
    known = games > 0
    if known.sum() < FEWEST_CARDS:
        return rating
    games = games[known]
    rate = wins[known] / games
    weights = games / (games + HALF_WEIGHT_GAMES)

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    noise = max(mean(rate) * (1 - mean(rate)), 0.01) / games
    rate = rate - mean(rate)
    picked = rating[known] - mean(rating[known])
    sd = np.sqrt(max(mean(rate**2 - noise), LEAST_SD**2))
    scale = (np.sqrt(mean(picked**2)) or 1.0) / sd
    gap = rate - picked / scale
    real = max(mean(gap**2 - noise), 0)
    moved = rating.copy()
    moved[known] += scale * gap * real / (real + noise)
    return moved
