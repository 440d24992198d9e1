"""The calibrate stage: one pod's loop, and its figures in fresh pods."""

from dataclasses import dataclass

from pipeline.calibration.calibrate import LoopResult, calibrate_pod, simulator_for
from pipeline.calibration.convergence import Round
from pipeline.calibration.diagnostics import PodDiagnostics, diagnose
from pipeline.progress import details, progress
from pipeline.settings import Pod
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.fit import FitResult, warm_start
from pipeline.stages.job import SetJob


@dataclass(frozen=True)
class PodResult:
    set_code: str
    pod: Pod
    loop: LoopResult
    diagnostics: PodDiagnostics


def calibrate(job: SetJob, fit: Cached[FitResult], pod: Pod) -> Cached[PodResult]:
    """Move the fitted ratings until a pod of bots drafts as the humans did."""
    options = job.settings.calibration
    commitment = job.settings.cohort_of(job.set_code).commitment

    def compute() -> PodResult:
        found = fit.load()
        with progress(f"{job.set_code}: calibrating the {pod} pod") as advance:

            def log_round(last: Round) -> None:
                advance(1)
                pairs = "" if last.pair_distance is None else f"; pair shares {last.pair_distance:.3f} apart"
                details.info(
                    f"Round {last.number}: {last.pods:,} pods, error {last.error:.3f} picks, "
                    f"{last.noise_ratio:.1f} times the simulation's noise{pairs}"
                )

            bot, seat = (warm_start(job, name, found.cards, found.fitted.bot) for name in (pod, "fitted"))
            is_warm = not found.fitted.boosters.is_cube  # a cube's few picks would not undo an earlier prior
            start = LoopResult(bot, seat if pod == "field" else bot) if bot and seat and is_warm else None
            loop = calibrate_pod(found.fitted, pod, options, start, log_round)
            simulator = simulator_for(found.fitted.boosters, options)
            diagnostics = diagnose(found.fitted, pod, loop, simulator, found.holdout, commitment)
            return PodResult(job.set_code, pod, loop, diagnostics)

    inputs = fit.digest, options.model_dump(exclude={"threads", "field_pod"}), commitment
    return job.cached(f"calibrate-{pod}", inputs, (*MATHS, "pipeline/stages/calibrate.py"), compute)
