"""What a run must pass before its ratings go live. Gates judge the ratings before overrides and blends."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.model import BotModel
from pipeline.calibration.accuracy import mean_by_draft
from pipeline.calibration.calibrate import is_finite
from pipeline.release.ledger import GateResult
from pipeline.settings import Pod

FINITE = "finite"  # no bot can run without it, so it cannot be forced
LOG_LOSS = "holdout_log_loss"
LEAST_SPREAD = 0.05  # the ratings' standard deviation; real sets have more than 1
FEWEST_DRAFTS = 10  # for a comparison on held-out drafts
STANDARD_ERRORS = 2
TOLERANCE = 0.005  # log-loss a pick: a few times what two calibrations of like drafts differ by
LARGEST_CHANGE = 0.25  # log-loss a pick. A whole season moves real drafters by less.
LARGEST_SURPRISE = (
    1.0  # log-loss a pick. The weakest real drafters are far below it, and random picks far above.
)


@dataclass(frozen=True)
class Comparison:
    """A candidate's and the live bot's log-loss on the same drafts, as totals for each draft."""

    candidate: Floats
    live: Floats
    choices: Floats
    weights: Floats
    allowance: float = 0.0  # the live bot's advantage, if it was fitted to these drafts

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def excess(self) -> tuple[float, float]:
        """Give how much worse the candidate is at a pick, and the standard error of that."""
        return mean_by_draft(self.candidate - self.live, self.choices, self.weights)

    @property
    def typical_gain(self) -> float:
        """Give how much better the candidate is at a pick in the median draft, which a few odd drafts cannot move."""
        gains = (self.live - self.candidate) / self.choices
        return float(np.quantile(gains, 0.5, weights=self.weights, method="inverted_cdf"))

    @property
    def live_log_loss(self) -> float:
        return mean_by_draft(self.live, self.choices, self.weights)[0]


def converged(has_fit_converged: bool, loops: Mapping[Pod, bool], has_targets: bool) -> GateResult:
    if not has_fit_converged:
        return _failed(
            "converged", "The fit did not converge. Set calibration.warm_start = false, and run again."
        )
    pods = " and ".join(pod for pod, has_converged in loops.items() if not has_converged)
    if pods:
        message = (
            f"The loop of the {pods} pod ran out of rounds before it converged. Raise calibration.max_rounds."
        )
        return _failed("converged", message)
    if not has_targets:
        return GateResult(
            name="converged", status="skipped", message="There are no drafts or card table to converge on."
        )
    return _passed("converged", "The fit and the loop converged.")


def finite(bots: Iterable[BotModel]) -> GateResult:
    if all(map(is_finite, bots)):
        return _passed(FINITE, "Every rating and weight is finite.")
    return _failed(FINITE, "Some ratings or weights are not finite numbers.")


def not_flat(bots: Iterable[BotModel]) -> GateResult:
    spread = np.min([bot.ratings.rating.std() for bot in bots])
    if np.isnan(spread):
        return GateResult(name="not_flat", status="skipped", message="The ratings are not numbers.")
    if spread < LEAST_SPREAD:
        message = f"The ratings are flat: their standard deviation is {spread:.3f}. Add logs, or a prior."
        return _failed("not_flat", message)
    return _passed("not_flat", f"The ratings' standard deviation is {spread:.2f}.")


def has_drafts(drafts: int, live_drafts: int, hints: Iterable[str]) -> GateResult:
    """Keep guesses from card facts from replacing a fit. `hints` say what may have emptied the cohort."""
    if live_drafts and not drafts:
        message = f"No drafts are left in the cohort to fit, where the live run had {live_drafts:,}."
        return _failed("has_drafts", " ".join([message, *(hints or ["Check [cohort] in draftcal.toml."])]))
    return _passed("has_drafts", f"Drafts fitted: {drafts:,}.")


def no_worse(trusted: Comparison, recent: Comparison) -> GateResult:
    """Require the candidate to predict the drafts that were trusted before as well as the live bot does.

    It may do somewhat worse there if people now draft differently. It must then do better on most recent drafts,
    and the live bot must itself find those nearly as predictable as the trusted ones.
    """
    if not len(trusted):
        return cannot_compare("None of the drafts that the live run trusted are left")
    excess, se = trusted.excess
    surprise = recent.live_log_loss - trusted.live_log_loss if len(recent) >= FEWEST_DRAFTS else np.nan
    message = (
        f"Log-loss on {len(trusted):,} drafts that the live run trusted is {abs(excess):.4f} "
        f"{'better' if excess <= 0 else 'worse'} than the live run's (standard error {se:.4f})."
    )
    # A bot can learn to draft like these only when its pool looks like theirs.
    if surprise > LARGEST_SURPRISE:
        cause = (
            f"The recent drafts do not look human: the live bot's log-loss on them is {surprise:.2f} higher."
        )
        return _failed(LOG_LOSS, f"{message} {cause}")
    if excess <= STANDARD_ERRORS * se + TOLERANCE + min(trusted.allowance, LARGEST_CHANGE):
        return _passed(LOG_LOSS, message)
    if surprise <= LARGEST_CHANGE and excess <= LARGEST_CHANGE and recent.typical_gain > 0:
        gain = recent.typical_gain
        change = f"On the median of {len(recent):,} recent drafts it is {gain:.4f} better, so drafting has changed."
        return _passed(LOG_LOSS, f"{message} {change}")
    return _failed(LOG_LOSS, message)


def cannot_compare(cause: str) -> GateResult:
    return _failed(LOG_LOSS, f"{cause}, so the new ratings cannot be compared with the live ones.")


def not_compared(reason: str) -> GateResult:
    """Skip the comparison, where no ratings that rest on drafts would be replaced."""
    return GateResult(name=LOG_LOSS, status="skipped", message=reason)


def _passed(name: str, message: str) -> GateResult:
    return GateResult(name=name, status="passed", message=message)


def _failed(name: str, message: str) -> GateResult:
    return GateResult(name=name, status="failed", message=message)
