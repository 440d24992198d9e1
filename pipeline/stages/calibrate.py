"""The stages of one pod: its loop, and its figures in fresh pods."""

from dataclasses import dataclass, replace

from pipeline.bots.drafts import Floats
from pipeline.bots.model import BotModel
from pipeline.calibration import diagnostics
from pipeline.calibration.calibrate import LoopResult, calibrate_pod, simulator_for
from pipeline.calibration.convergence import Round
from pipeline.calibration.diagnostics import PodDiagnostics
from pipeline.calibration.priors import carried_ratings
from pipeline.cards.card import Card
from pipeline.progress import details, progress
from pipeline.settings import LoopSettings, Pod, SimulationSettings
from pipeline.stages.fit import FitResult


@dataclass(frozen=True)
class PodResult:
    set_code: str
    pod: Pod
    cards: tuple[Card, ...]
    fitted: BotModel  # the bot that the loop moved
    loop: LoopResult


def calibrate(
    found: FitResult, pod: Pod, config: LoopSettings, *, start: PodResult | None = None
) -> PodResult:
    """Move the fitted ratings until a pod of bots drafts as the humans did. It begins at `start`, the last result."""
    with progress(f"{found.set_code}: calibrating the {pod} pod") as advance:

        def log_round(last: Round) -> None:
            advance(1)
            pairs = "" if last.pair_distance is None else f"; pair shares {last.pair_distance:.3f} apart"
            details.info(
                f"Round {last.number}: {last.pods:,} pods, error {last.error:.3f} picks, "
                f"{last.noise_ratio:.1f} times the simulation's noise{pairs}"
            )

        first = _carried(start, found) if start and config.warm_start else None
        loop = calibrate_pod(found.fitted, pod, config, first, log_round)
    return PodResult(found.set_code, pod, found.cards, found.fitted.bot, loop)


def diagnose(
    found: FitResult, result: PodResult, config: SimulationSettings, commitment: float
) -> PodDiagnostics:
    """Draft fresh pods of a calibrated bot, and set them beside the humans."""
    simulator = simulator_for(found.fitted.boosters, config)
    return diagnostics.diagnose(found.fitted, result.pod, result.loop, simulator, commitment)


def _carried(start: PodResult, found: FitResult) -> LoopResult | None:
    """Move tonight's fitted bot as far as the last loop moved its own, or give None if the loop should start afresh.

    Only the moves are carried, so a card that the loop cannot move keeps nothing of an earlier fit.
    """
    tonight = found.fitted.bot
    last = start.loop
    if not last.has_converged or last.bot.is_core != tonight.is_core:
        return None
    if found.fitted.boosters.is_cube:  # whose few picks would not undo an earlier loop's moves
        return None

    def on_tonights_cards(old: BotModel) -> Floats:
        return carried_ratings(old, start.cards, tonight, found.cards).to_vector()

    def moved_like(old: BotModel) -> BotModel:
        moves = on_tonights_cards(old) - on_tonights_cards(start.fitted)
        ratings = tonight.ratings.with_vector(tonight.ratings.to_vector() + moves)
        return replace(tonight, ratings=ratings, population=old.population)

    return LoopResult(moved_like(last.bot), moved_like(last.seat))
