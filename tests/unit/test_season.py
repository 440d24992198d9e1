"""Forgetting is chosen from the drafts, and the recent ones then set what drifts."""

import numpy as np
import pytest

from pipeline.bots.drafts import Drafts
from pipeline.calibration.fit import fit
from pipeline.calibration.season import Forgetting, choose_forgetting, drift_prior, recent
from tests.bots import WORLD, correlation

CARDS = len(WORLD.cards)
DRIFT = np.random.default_rng(0).normal(0, 1, CARDS)
DAYS = np.linspace(0, 30, 3000)


def season(drift):
    weeks = np.linspace(-0.5, 0.5, 10)
    return Drafts.joined(
        [WORLD.drafts(300, i, WORLD.skilled.shifted(x * drift), WORLD.skilled) for i, x in enumerate(weeks)]
    )


@pytest.mark.slow
def test_a_set_that_drifts_is_followed():
    drafts = season(DRIFT)
    forgetting = choose_forgetting(drafts, DAYS, CARDS)
    assert 1 < forgetting.half_life < 10
    found = fit(recent(drafts, forgetting.recency(DAYS)), drift_prior(WORLD.skilled), WORLD.skilled)
    assert found.has_converged
    assert correlation(found.bot.ratings.rating - WORLD.skilled.ratings.rating, DRIFT) > 0.8
    assert (found.bot.ratings.offset == WORLD.skilled.ratings.offset).all()


@pytest.mark.slow
def test_a_steady_or_undated_set_forgets_nothing():
    assert choose_forgetting(season(0), DAYS, CARDS) == Forgetting()
    for days in (np.full(len(DAYS), np.nan), np.zeros(len(DAYS))):
        assert choose_forgetting(season(DRIFT), days, CARDS) == Forgetting()


def test_a_few_late_dates_age_no_other_drafts_and_an_undated_one_is_average():
    days = np.array([*[0.0] * 100, *[2.0] * 100, 300, np.nan])
    assert Forgetting(2).recency(days)[[0, 100, 200, 201]] == pytest.approx([0.5, 1, 1, 0.75], abs=0.01)


def test_one_day_cannot_shorten_the_half_life():
    odd_day = WORLD.drafts(300, 1, WORLD.skilled.shifted(DRIFT))
    days = np.concatenate([np.linspace(0, 8, 800), np.linspace(8, 8.95, 300)])
    assert choose_forgetting(Drafts.joined([WORLD.drafts(800), odd_day]), days, CARDS) == Forgetting()
