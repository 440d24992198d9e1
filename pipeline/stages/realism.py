"""The realism stage, which is free to fail: can a classifier tell the bots from humans, or a player exploit them?"""

from collections.abc import Iterator

import numpy as np

from pipeline.bots.drafts import NO_CARD
from pipeline.calibration.calibrate import FittedSet, LoopResult, PodSimulator, Stream, simulator_for
from pipeline.calibration.classifier import auc, describe
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.exploits import exploit_checks
from pipeline.progress import progress
from pipeline.stages.analyses import Analysis, PodResults
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.contents import checks_table
from pipeline.stages.fit import FitResult
from pipeline.stages.job import SetJob

FEWEST_DRAFTS, MOST_DRAFTS = 300, 2000  # of each side, for the classifier


def realism(job: SetJob, fit: Cached[FitResult], pods: PodResults) -> Cached[Analysis]:
    """Put each pod to the classifier, and the last, which is nearest the humans' own, to the players' policies."""

    def compute() -> Analysis:
        fitted = fit.load().fitted
        results = [pod.load() for pod in pods]
        simulator = simulator_for(fitted.boosters, job.settings.calibration)
        last = results[-1]
        with progress(f"{job.set_code}: checking how human the bots look"):
            checks = [
                (each.pod, check)
                for each in results
                for check in classifier_check(fitted, each.loop, simulator)
            ]
            checks += [(last.pod, check) for check in exploit_checks(fitted, last.loop, simulator)]
        return Analysis(tables={"checks": checks_table(checks)})

    inputs = fit.digest, [pod.digest for pod in pods]
    return job.cached("realism", inputs, (*MATHS, "pipeline/stages/realism.py"), compute)


def classifier_check(
    fitted: FittedSet, loop: LoopResult, simulator: PodSimulator, most: int = MOST_DRAFTS
) -> Iterator[Check]:
    """Set the cohort's seat in fresh pods beside the whole human drafts that weigh most, if there are enough."""
    humans = fitted.sample[(fitted.sample.picks != NO_CARD).all(1)]
    humans = humans[np.argsort(-humans.weights, kind="stable")[: min(most, simulator.pods)]]
    if len(humans) >= FEWEST_DRAFTS:
        pods = simulator.draft(loop.bot, Stream.CLASSIFIER, pods=len(humans), first_seat=loop.seat)
        is_seen = (humans.packs[..., 0] != NO_CARD).all(0)
        sides = (
            describe(side, fitted.bot.features, fitted.human_apn, is_seen)
            for side in (humans, pods.drafts(slice(1)))
        )
        yield Check("classifier_auc", 0.5, *auc(*sides))
