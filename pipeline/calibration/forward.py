"""How well last night's bots predicted the drafts that have arrived since."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.pick_stats import PickStats, apn_error

MOST_DRAFTS = 20_000  # that are scored


@dataclass(frozen=True)
class Forward:
    drafts: int
    top1: float
    top1_se: float
    log_loss: float
    apn_rmse: float  # surplus aside; NaN if no card was taken often enough


def fingerprints(draft_ids: Iterable[str]) -> NDArray[np.uint64]:
    """Hash draft ids, so that a run can keep a list of all its drafts in little space."""
    return np.frombuffer(b"".join(hashlib.sha256(each.encode()).digest()[:8] for each in draft_ids), "<u8")


def forward(bot: BotModel, bot_apn: Floats, drafts: Drafts, threads: int | None = None) -> Forward:
    """Score a bot, and the APN of its pods, on drafts that it has not seen."""
    scored = accuracy(bot, drafts[:: -(-len(drafts) // MOST_DRAFTS)], threads)
    humans = PickStats.of_drafts(drafts, len(bot_apn))
    error = apn_error(bot_apn, humans, humans.is_well_known, humans.times_picked)
    return Forward(len(drafts), scored.top1, scored.top1_se, scored.mean_log_loss, error)
