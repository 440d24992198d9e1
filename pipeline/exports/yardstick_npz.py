"""yardstick.npz: a run's humans, kept so that files can be scored later without the warehouse."""

from pathlib import Path

import numpy as np

from pipeline.bots.drafts import Drafts, Shape
from pipeline.calibration.yardstick import Yardstick

_FIGURES = ("apn", "times_picked", "pair_shares")
_GROUPS = ("sample", "holdout")
_PARTS = ("picks", "packs", "is_choice", "weights")


def write_yardstick(path: Path, yardstick: Yardstick) -> None:
    figures = {name: getattr(yardstick, name) for name in _FIGURES}
    drafts = {
        f"{group}_{part}": getattr(getattr(yardstick, group), part) for group in _GROUPS for part in _PARTS
    }
    np.savez_compressed(path, allow_pickle=False, **figures, **drafts)


def read_yardstick(path: Path, shape: Shape) -> Yardstick:
    with np.load(path) as stored:
        sample, holdout = (
            Drafts(shape, *(stored[f"{group}_{part}"] for part in _PARTS)) for group in _GROUPS
        )
        return Yardstick(**{name: stored[name] for name in _FIGURES}, sample=sample, holdout=holdout)
