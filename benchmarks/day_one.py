"""Hold-out top-1 of the calibrated bot as drafts arrive: from card facts, from each prior file, and from the logs.

python -m benchmarks.day_one DATA/sos REVIEW.csv TABLE.csv

The weights start as those that ship.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_sets import load_set, with_training
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.calibrate import calibrate_pod
from pipeline.calibration.errors import CardErrors
from pipeline.calibration.fit import fit
from pipeline.settings import SetSettings, Settings
from pipeline.stages.fit import measured, starting_prior
from pipeline.stages.priors import PriorFiles

SETTINGS = Settings(calibration={"pods": 5000})


def top1(snapshot, paths):
    priors = PriorFiles(paths, SetSettings(), {}, None).read(snapshot.cards)
    training = snapshot.drafts[~snapshot.is_holdout]
    options = SETTINGS.calibration
    prior = starting_prior(priors, training, snapshot.is_cube, SETTINGS)
    found = fit(training, prior.narrowed(len(training)))
    errors = CardErrors.of_fit([training], prior, found.bot)
    result = measured(
        replace(snapshot, days=np.full(len(snapshot.drafts), np.nan)), found, errors, priors, options, "none"
    )
    return accuracy(calibrate_pod(result.fitted, "skilled", options).bot, result.holdout).top1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("priors", type=Path, nargs="+")
    parser.add_argument("--drafts", type=int, nargs="+", default=[0, 3, 10, 100, 1000])
    options = parser.parse_args()
    snapshot = load_set(options.folder)
    print(f"| Drafts | {' | '.join(map(str, options.drafts))} |\n|---|{'---:|' * len(options.drafts)}")
    for paths in ((), *((path,) for path in options.priors)):
        with threadpool_limits(1):
            cells = [f"{top1(with_training(snapshot, count), paths):.1%}" for count in options.drafts]
        print(f"| {paths[0].name if paths else 'Card facts'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
