"""Hold-out top-1 of the calibrated bot as drafts arrive: from card facts, from each prior file, and from the logs.

python -m benchmarks.day_one DATA/sos REVIEW.csv TABLE.csv

The weights start as those that ship.
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.real_sets import load_set, with_training
from pipeline.calibration.accuracy import accuracy
from pipeline.settings import CalibrationSettings
from pipeline.stages.calibrate import calibrate
from pipeline.stages.config import FitConfig, PriorConfig
from pipeline.stages.fit import Donors, fit, personalities, prior
from pipeline.stages.priors import PriorFiles

LOOP = CalibrationSettings(pods=5000)


def top1(cohort, paths):
    priors = PriorFiles(paths).read(cohort.cards)
    beliefs = prior(priors, cohort.drafts.shape, cohort.is_cube, Donors(), PriorConfig(table_loop=LOOP))
    found = personalities(fit(cohort, priors, beliefs, FitConfig(half_life="none")), LOOP)
    bot = calibrate(found, "skilled", LOOP).loop.bot
    return accuracy(bot, cohort.drafts[cohort.is_holdout]).top1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("priors", type=Path, nargs="+")
    parser.add_argument("--drafts", type=int, nargs="+", default=[0, 3, 10, 100, 1000])
    options = parser.parse_args()
    cohort = load_set(options.folder)
    print(f"| Drafts | {' | '.join(map(str, options.drafts))} |\n|---|{'---:|' * len(options.drafts)}")
    for paths in ((), *((path,) for path in options.priors)):
        with threadpool_limits(1):
            cells = [f"{top1(with_training(cohort, count), paths):.1%}" for count in options.drafts]
        print(f"| {paths[0].name if paths else 'Card facts'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
