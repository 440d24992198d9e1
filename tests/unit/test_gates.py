from dataclasses import replace

import numpy as np
import pytest

from pipeline.release.gates import TOLERANCE, Comparison, converged, has_drafts, no_worse, not_flat
from tests.bots import WORLD

NO_DRAFTS = Comparison(*np.zeros((4, 0)))


def comparison(excess, live=0.9, noise=0.01, drafts=50):
    """Drafts differ far more from one another than the two bots do, so only a paired test sees the excess."""
    rng = np.random.default_rng(0)
    spread, gaps = (values - values.mean() for values in rng.normal(size=(2, drafts)))
    losses = 42 * (live + 0.2 * spread)
    return Comparison(losses + 42 * (excess + noise * gaps), losses, np.full(drafts, 42), np.ones(drafts))


@pytest.mark.parametrize(("standard_errors", "status"), [(-9, "passed"), (1.95, "passed"), (2.05, "failed")])
def test_log_loss_may_be_two_paired_standard_errors_worse(standard_errors, status):
    se = comparison(0).excess[1]
    assert no_worse(comparison(TOLERANCE + standard_errors * se), NO_DRAFTS).status == status


def test_drafts_count_by_their_weight():
    good = comparison(0)
    bad = replace(comparison(0.5), weights=np.full(50, 0.001))
    both = Comparison(
        *map(np.concatenate, zip(*(list(vars(c).values())[:4] for c in (good, bad)), strict=True))
    )
    assert no_worse(both, NO_DRAFTS).status == "passed"


def test_a_comparison_that_cannot_be_made_fails():
    result = no_worse(NO_DRAFTS, comparison(-0.1))
    assert result.status == "failed"
    assert "cannot be compared" in result.message


@pytest.mark.parametrize(
    ("on_trusted", "recent", "status"),
    [
        (0.05, comparison(-0.04, live=0.97), "passed"),
        (0.05, comparison(+0.04, live=0.97), "failed"),
        (0.05, comparison(-0.04, live=0.97, drafts=9), "failed"),
        (0.05, comparison(-1.00, live=3.50), "failed"),
        (0.50, comparison(-0.04, live=0.97), "failed"),
    ],
    ids=["drift", "worse on both", "too few recent drafts", "recent drafts are not human", "too far"],
)
def test_only_a_human_change_excuses_a_loss_on_trusted_drafts(on_trusted, recent, status):
    assert no_worse(comparison(on_trusted), recent).status == status


def test_a_few_odd_recent_drafts_excuse_nothing():
    recent = comparison(0.02)
    gain = 42.0 * (np.arange(50) < 3)
    recent = replace(recent, live=recent.live + 2 * gain, candidate=recent.candidate + gain)
    assert recent.excess[0] < 0
    assert no_worse(comparison(0.05), recent).status == "failed"


def test_no_pods_ratings_may_be_flat():
    flat = WORLD.skilled.shifted(-0.999 * WORLD.skilled.ratings.rating)
    assert [not_flat([WORLD.skilled, bot]).status for bot in (WORLD.crowd, flat)] == ["passed", "failed"]


def test_each_failure_to_converge_has_its_own_remedy():
    assert "max_rounds" not in converged(False, {"skilled": True}, True).message
    assert "field pod" in converged(True, {"skilled": True, "field": False}, True).message


def test_only_a_set_that_had_drafts_needs_them():
    assert [has_drafts(0, before, ()).status for before in (0, 1)] == ["passed", "failed"]
