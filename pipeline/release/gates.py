"""What a run must pass before its ratings go live. Gates judge the calibrated stage."""

import numpy as np
import polars as pl

from pipeline.errors import RefusedFileError
from pipeline.ratings_file import read_ratings
from pipeline.release.ledger import Gate
from pipeline.release.runs import Run

FINITE = "finite"  # no bot can run without it, so it cannot be forced
LEAST_SPREAD = 0.05  # the ratings' standard deviation; real sets have more than 1
MOST_STANDARD_ERRORS = 2
FEWEST_HOLDOUT_DRAFTS = 10


def judge(run: Run) -> tuple[Gate, ...]:
    return (
        converged(run),
        finite(run),
        not_flat(pl.read_parquet(run.table("ratings"), glob=False)),
        no_worse(pl.read_parquet(run.table("holdout"), glob=False)),
    )


def converged(run: Run) -> Gate:
    record = run.record
    if not record.has_converged:
        message = "The fit or the loop ran out of rounds before it converged. Raise calibration.max_rounds."
        return Gate(name="converged", status="failed", message=message)
    if not record.training_drafts:
        return Gate(name="converged", status="skipped", message="There are no drafts to converge on.")
    return Gate(name="converged", status="passed", message="The fit and the loop converged.")


def finite(run: Run) -> Gate:
    try:
        read_ratings(run.calibrated)
    except RefusedFileError:
        return Gate(name=FINITE, status="failed", message="Some ratings or weights are not finite numbers.")
    return Gate(name=FINITE, status="passed", message="Every rating and weight is finite.")


def not_flat(ratings: pl.DataFrame) -> Gate:
    spreads = ratings.group_by("pod_type").agg(pl.col("calibrated_rating").std())["calibrated_rating"]
    spread = min(spreads.fill_null(0))
    if spread >= LEAST_SPREAD:
        message = f"The ratings' standard deviation is {spread:.2f}."
        return Gate(name="not_flat", status="passed", message=message)
    message = f"The ratings are flat: their standard deviation is {spread:.3f}. Add logs, or a prior."
    return Gate(name="not_flat", status="failed", message=message)


def no_worse(holdout: pl.DataFrame) -> Gate:
    """The weighted log-loss of a held-out pick, against the live run's, with its error taken by draft."""
    name, paired = "holdout_log_loss", holdout.filter(pl.col("choices") > 0)
    if len(paired) and paired["parent_log_loss"].is_null().all():
        return Gate(name=name, status="skipped", message="There is no live run to compare with.")
    if len(paired) < FEWEST_HOLDOUT_DRAFTS:
        message = f"Held-out drafts: {len(paired)}, and a comparison needs {FEWEST_HOLDOUT_DRAFTS}."
        return Gate(name=name, status="skipped", message=message)
    gaps = (paired["weight"] * (paired["log_loss"] - paired["parent_log_loss"])).to_numpy()
    choices = (paired["weight"] * paired["choices"]).to_numpy()
    gap = gaps.sum() / choices.sum()
    se = np.std(gaps - gap * choices, ddof=1) * np.sqrt(len(gaps)) / choices.sum()
    message = (
        f"Held-out log-loss is {abs(gap):.4f} {'better' if gap <= 0 else 'worse'} than the live run's "
        f"(standard error {se:.4f}, {len(gaps):,} drafts)."
    )
    is_passed = gap <= MOST_STANDARD_ERRORS * se + 1e-5  # the live ratings were rounded when stored
    return Gate(name=name, status="passed" if is_passed else "failed", message=message)
