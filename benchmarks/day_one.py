"""Hold-out top-1 of the calibrated bot as drafts arrive: from a review, from the logs, and from both.

python -m benchmarks.day_one DATA/sos DATA/ratings/sos-review-0-to-5.csv

The weights start as those that ship. With no drafts and no review, the bot has card facts alone.
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.real_sets import default_problem, load_set, with_training
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.calibrate import FittedSet, calibrate_pod
from pipeline.calibration.fit import fit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("review", type=Path)
    parser.add_argument("--drafts", type=int, nargs="+", default=[0, 10, 100, 1000])
    options = parser.parse_args()
    snapshot = load_set(options.folder)
    print("| Drafts | Without the review | With it |\n|---:|---:|---:|")
    for count in options.drafts:
        cells = []
        for reviews in ((), (options.review,)):
            problem = default_problem(with_training(snapshot, count), reviews)
            with threadpool_limits(1):
                bot = fit(problem.training, problem.prior).bot
                fitted = FittedSet.of(bot, problem.training, problem.boosters, problem.settings)
                found = accuracy(calibrate_pod(fitted, "skilled", problem.settings).bot, problem.holdout)
            cells.append(f"{found.top1:.1%} ± {196 * found.top1_se:.1f}")
        print(f"| {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
