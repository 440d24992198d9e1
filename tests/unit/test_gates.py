import numpy as np
import polars as pl
import pytest

from pipeline.release.gates import no_worse, not_flat


def holdout(standard_errors, drafts=50):
    """Drafts differ far more from one another than the two bots do, so only a paired test sees the gap."""
    rng = np.random.default_rng(0)
    parent, noise = rng.normal(40, 8, drafts), rng.normal(size=drafts)
    gaps = noise - noise.mean() + standard_errors * noise.std(ddof=1) / np.sqrt(drafts)
    return pl.DataFrame(
        {"weight": 1.0, "choices": 42.0, "log_loss": parent + gaps, "parent_log_loss": parent}
    )


@pytest.mark.parametrize(("standard_errors", "status"), [(-9, "passed"), (1.95, "passed"), (2.05, "failed")])
def test_log_loss_may_be_two_paired_standard_errors_worse(standard_errors, status):
    assert no_worse(holdout(standard_errors)).status == status


def test_drafts_count_by_their_weight():
    ignored = holdout(50).with_columns(weight=0.001)
    assert no_worse(pl.concat([holdout(0), ignored])).status == "passed"


def test_an_equal_bot_passes():
    assert no_worse(holdout(0).with_columns(log_loss=pl.col("parent_log_loss") + 1e-7)).status == "passed"


@pytest.mark.parametrize(
    "table", [holdout(9, drafts=9), holdout(9).clear(), holdout(9).with_columns(parent_log_loss=None)]
)
def test_with_few_drafts_or_no_live_run_the_comparison_is_skipped(table):
    assert no_worse(table).status == "skipped"


@pytest.mark.parametrize(("field", "status"), [([0.0, 2.0], "passed"), ([1.0, 1.01], "failed")])
def test_no_pods_ratings_may_be_flat(field, status):
    pods = ["skilled", "skilled", "field", "field"]
    assert (
        not_flat(pl.DataFrame({"pod_type": pods, "calibrated_rating": [0.0, 2.0, *field]})).status == status
    )
