"""How far the ratings of two nights are from those of one night on the same drafts, in their standard errors.

python -m benchmarks.warm_start DATA/dsk

The first night has a random share of the drafts, and the second has them all.
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_sets import load_set, with_drafts
from pipeline.settings import CalibrationSettings
from pipeline.stages.calibrate import PodResult, calibrate
from pipeline.stages.config import FitConfig, PriorConfig
from pipeline.stages.fit import Donors, FitResult, fit, personalities, prior
from pipeline.stages.priors import PriorFiles
from pipeline.warehouse.cohort import Cohort

SETTINGS = CalibrationSettings()


def night(cohort: Cohort, last: tuple[FitResult, PodResult] | None = None) -> tuple[FitResult, PodResult]:
    priors = PriorFiles().read(cohort.cards)
    beliefs = prior(priors, cohort.drafts.shape, cohort.is_cube, Donors(), PriorConfig())
    found = fit(cohort, priors, beliefs, FitConfig(), start=last[0] if last else None)
    if last and found is last[0]:
        return last
    fitted = personalities(found, SETTINGS)
    return found, calibrate(fitted, "skilled", SETTINGS, start=last[1] if last else None)


def part_of(cohort: Cohort, share: float) -> Cohort:
    return with_drafts(cohort, np.random.default_rng(0).random(len(cohort.drafts)) < share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.5, 0.99])
    options = parser.parse_args()
    cohort = load_set(options.folder)
    with threadpool_limits(1):
        found, pod = night(cohort)
        rating = pod.loop.bot.ratings.rating
        errors = found.errors.with_loop(found.fitted.humans, rating).rating
        print(
            "| First night | The fit stood | Typical gap | Largest gap | Its card |\n|---:|---|---:|---:|---|"
        )
        for share in options.shares:
            first = night(part_of(cohort, share))
            second = night(cohort, first)
            gaps = abs(second[1].loop.bot.ratings.rating - rating) / errors
            worst = cohort.cards[gaps.argmax()].name
            typical = np.sqrt(np.mean(gaps**2))
            print(
                f"| {share:.0%} | {second is first} | {typical:.2f} | {gaps.max():.2f} | {worst} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
