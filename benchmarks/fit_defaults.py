"""Refits the defaults in bots/model.py and calibration/fit.py, from one set's training drafts and a review of it.

python -m benchmarks.fit_defaults DATA/dsk DATA/ratings/dsk-review-letters.csv
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks.real_sets import default_problem, load_set
from pipeline.bots import model
from pipeline.bots.model import CORE_WEIGHTS
from pipeline.calibration import fit as fitting
from pipeline.calibration.fit import fit
from pipeline.calibration.pick_stats import PickStats
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors

LOOSENING = 3  # how much wider the weights' prior is than in a calibration
TOLERANCE = 1e-6  # tighter than a calibration's, since so wide a prior leaves long, nearly flat valleys


def fit_from_nothing(problem):
    """Start from neutral weights and ratings, so that the old defaults leave no trace."""
    prior = problem.prior
    neutral = prior.mean.weights.filled(0.0, speculation=1.0, off_color=-3.0, worth=0.5, commit=-1.0)
    mean = replace(prior.mean.shifted(-prior.mean.ratings.rating), weights=neutral)
    sd = prior.weight_sd.with_vector(LOOSENING * prior.weight_sd.to_vector())
    return fit(problem.training, replace(prior, mean=mean, weight_sd=sd), tolerance=TOLERANCE).bot


def regress(columns, ratings, trust):
    ridge = Ridge(alpha=1.0).fit(columns, ratings, sample_weight=trust)
    print(f"{columns.shape[1]} facts leave an sd of {np.std(ratings - ridge.predict(columns)):.2f}")
    return ridge.coef_


def rewrite(module, lists):
    """Replace the list of numbers that follows each pattern in the module's source."""
    path = Path(module.__file__)
    source = path.read_text(encoding="utf-8")
    for before, values in lists.items():
        new = rf"\g<1>{np.round(values, 2).tolist()}"
        source, count = re.subn(rf"(?ms)({before})\[.*?\]", new, source, count=1)
        assert count, before
    path.write_text(source, encoding="utf-8")
    print(f"Wrote {path}. Run `ruff format` on it.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("review", type=Path)
    args = parser.parse_args()
    cohort = load_set(args.folder)
    problem = default_problem(cohort)
    full = fit_from_nothing(problem)
    core = fit_from_nothing(default_problem(cohort, model="core"))

    facts = full.features.facts
    rating = full.ratings.rating
    trust = np.minimum(PickStats.of_drafts(problem.training, len(rating)).times_seen / 200, 1)
    grades = read_priors([args.review], CardIndex(cohort.cards)).grades
    graded = np.column_stack([facts, np.nan_to_num(grades)])  # reviews skip basic lands, which have a fact
    rewrite(
        fitting,
        {"^BY_FACTS = ": regress(facts, rating, trust), "^BY_GRADE = ": regress(graded, rating, trust)},
    )
    lists = {rf"^    {name}: Floats = _declare\(\s*": array for name, array in full.weights.arrays().items()}
    lists |= {rf"^    {name}: Floats = .*?core=": getattr(core.weights, name) for name in CORE_WEIGHTS}
    rewrite(model, lists)


if __name__ == "__main__":
    main()
