"""Following a season: how fast to forget old drafts, and the ratings that the recent ones give."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.calibration.fit import Prior
from pipeline.calibration.pick_stats import PickNumbers, ratio

FEWEST_DRAFTS = 300  # with dates, to choose a half-life from
PERIODS = 40  # the dated drafts are cut into so many, of equal size
FORECAST_PERIODS = 4
LEAST_LEAD = 1.0  # days from the drafts that forecast to those that are forecast
HALF_LIVES = 0.5 ** np.arange(1, 6.1, 0.25)  # those that are tried, as shares of the season so far
SIGNIFICANCE = 3.0  # standard errors by which forgetting must beat remembering
MOST_TREND = 1.5
SEASON_PICKS = 30  # the recent picks that a card's figure for the whole season is worth
NEWEST_SHARE = 0.02  # of the drafts, which all count as new, so that a few late dates age no others
NEGLIGIBLE = 0.004  # a draft's recency, below which it is left out: eight half-lives
DRIFT_SD = 0.4  # of a recent rating or preference about that of the whole season


@dataclass(frozen=True)
class Forgetting:
    half_life: float | None = None  # in days; None forgets nothing
    trend: float = 1.0  # the targets go so many times as far from the season's figures as the recent ones are

    def recency(self, days: Floats) -> Floats:
        """Weigh drafts by their dates, with 1 for the newest. An undated draft gets the others' mean."""
        is_dated = ~np.isnan(days)
        if self.half_life is None or not is_dated.any():
            return np.ones(len(days))
        now = np.quantile(days[is_dated], 1 - NEWEST_SHARE, method="lower")
        weights = 0.5 ** np.clip((now - days) / self.half_life, 0, 60)
        return np.where(is_dated, weights, weights[is_dated].mean())

    def forecast(self, season: PickNumbers, recent: PickNumbers) -> PickNumbers:
        """Give the pick numbers to expect next. A card with few recent picks stays near its season's figure."""
        apn = _recent_move(season.apn, recent.apn, recent.apn_weight)
        alsa = _recent_move(season.alsa, recent.alsa, recent.alsa_weight)
        return replace(
            season,
            apn=np.maximum(season.apn + self.trend * apn, 1),
            alsa=np.maximum(season.alsa + self.trend * alsa, 1),
        )


def _recent_move(season: Floats, recent: Floats, weight: Floats) -> Floats:
    return np.nan_to_num(recent - season) * weight / (weight + SEASON_PICKS)


def recent(drafts: Drafts, recency: Floats) -> Drafts:
    """Weigh drafts by recency, and leave out those that then weigh next to nothing."""
    if (recency == 1).all():
        return drafts
    return replace(drafts, weights=drafts.weights * recency)[recency > NEGLIGIBLE * recency.max()]


def choose_forgetting(drafts: Drafts, days: Floats, cards: int) -> Forgetting:
    """Find the half-life and trend with which earlier drafts best predict the APN of those that follow.

    Forecasts are made from each period of the season's later half, for the periods from a day later on, so that one
    day's drafts never forecast themselves. Nothing is forgotten unless that does clearly better than remembering.
    """
    order = np.argsort(days, kind="stable")[: np.count_nonzero(~np.isnan(days))]
    if len(order) < FEWEST_DRAFTS:
        return Forgetting()
    span = np.ptp(np.quantile(days[order], [0.02, 0.98]))
    if not span:
        return Forgetting()
    periods = np.array_split(order, PERIODS)
    starts = range(PERIODS // 2, PERIODS - FORECAST_PERIODS + 1)
    times = np.array([np.median(days[rows]) for rows in periods])
    sums = np.array([_pick_sums(drafts, rows, cards) for rows in periods])

    def apn(weights: Floats) -> tuple[Floats, Floats]:
        """Give each card's APN and picks, as (starts, cards), from a weight for each start and period."""
        picks, totals = np.tensordot(weights, sums, 1).transpose(1, 0, 2)
        return ratio(totals, picks), picks

    ahead = np.arange(PERIODS) - np.array(starts)[:, None]
    season, _ = apn(1.0 * (ahead < 0))
    is_later = times >= times[np.array(starts) - 1, None] + LEAST_LEAD
    later, picks = apn((is_later & (is_later.cumsum(1) <= FORECAST_PERIODS)).astype(float))
    moved = np.nan_to_num(later - season)
    ages = np.maximum(times[np.array(starts) - 1, None] - times, 0)
    best = Forgetting()
    most = 0.0
    for half_life in span * HALF_LIVES:
        expected = _recent_move(season, *apn((ahead < 0) * 0.5 ** (ages / half_life)))
        slope = (picks * expected * moved).sum() / max((picks * expected**2).sum(), 1e-9)
        trend = float(np.clip(slope, 1, MOST_TREND))
        gains = (picks * (moved**2 - (moved - trend * expected) ** 2)).sum(0)
        if gains.mean() > max(most, SIGNIFICANCE * gains.std() / np.sqrt(cards)):
            best = Forgetting(float(half_life), trend)
            most = gains.mean()
    return best


def _pick_sums(drafts: Drafts, rows: np.ndarray, cards: int) -> Floats:
    """Give each card's weighted number of picks in these drafts, and the sum of its pick numbers."""
    picks = drafts.picks[rows]
    weights = drafts.weights[rows, None] * drafts.is_choice[rows] * (picks != NO_CARD)
    return np.array(
        [
            np.bincount(picks.ravel() % cards, (weights * x).ravel(), cards)
            for x in (1, drafts.shape.pick_numbers)
        ]
    )


def drift_prior(bot: BotModel) -> Prior:
    """Give the prior for fitting recent drafts, in which only the ratings and the preferences can move."""
    return Prior(bot, bot.weights.filled(0.0), bot.ratings.filled(0.0, rating=DRIFT_SD, preference=DRIFT_SD))
