"""Writes pipeline/bots/defaults.py from one set's training drafts and a review of that set.

python -m benchmarks.fit_defaults DATA/dsk DATA/ratings/dsk-review-letters.csv
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks.real_sets import default_problem, load_set
from pipeline.bots import defaults
from pipeline.bots.features import FACTS
from pipeline.bots.model import CORE_WEIGHTS
from pipeline.calibration.fit import fit
from pipeline.calibration.pick_stats import PickStats
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors

LOOSENING = 3  # how much wider the weights' prior is than in a calibration


def fit_from_nothing(problem):
    """Start from neutral weights and ratings, so that the old defaults leave no trace."""
    prior = problem.prior
    neutral = prior.mean.weights.filled(0.0, speculation=1.0, off_color=-3.0, worth=0.5, commit=-1.0)
    mean = replace(prior.mean.shifted(-prior.mean.ratings.rating), weights=neutral)
    spread = prior.weight_spread.with_vector(LOOSENING * prior.weight_spread.to_vector())
    return fit(problem.training, replace(prior, mean=mean, weight_spread=spread)).bot


def regress(names, columns, ratings, trust):
    model = Ridge(alpha=1.0).fit(columns, ratings, sample_weight=trust)
    print(f"{len(names)} facts leave a spread of {np.std(ratings - model.predict(columns)):.2f}")
    return dict(zip(names, np.round(model.coef_, 2).tolist(), strict=True))


def weights_source(weights, names):
    return "".join(
        f"    {name}=np.array({np.round(getattr(weights, name), 2).tolist()}),\n" for name in names
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("review", type=Path)
    args = parser.parse_args()
    snapshot = load_set(args.folder)
    problem = default_problem(snapshot)
    full, core = fit_from_nothing(problem), fit_from_nothing(default_problem(snapshot, model="core"))

    facts, rating = full.features.facts, full.ratings.rating
    trust = np.minimum(PickStats.of_drafts(problem.training, len(rating)).times_met / 200, 1)
    grades = read_priors([args.review], CardIndex(snapshot.cards)).grades
    graded = np.column_stack([facts, np.nan_to_num(grades)])  # reviews skip basic lands, which have a fact
    Path(defaults.__file__).write_text(f'''\
"""The numbers that ship, for a set with no logs. benchmarks/fit_defaults.py fitted them on {snapshot.set_code}."""

from dataclasses import replace

import numpy as np

from pipeline.bots.model import Weights

DEFAULT_WEIGHTS = Weights(
{weights_source(full.weights, full.weights.arrays())})
CORE_DEFAULTS = replace(
    DEFAULT_WEIGHTS.filled(0.0),
{weights_source(core.weights, CORE_WEIGHTS)})

# A card's rating from its facts alone, and from its facts and a standardised review grade.
FACT_WEIGHTS = {regress(FACTS, facts, rating, trust)}
GRADED_FACT_WEIGHTS = {regress((*FACTS, "grade"), graded, rating, trust)}
''')
    print(f"Wrote {defaults.__file__}. Run `ruff format` on it.")


if __name__ == "__main__":
    main()
