"""boosters.npz: the packs that a set's pods were calibrated on."""

from dataclasses import astuple
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import Shape
from pipeline.bots.packs import Boosters


def write_boosters(path: Path, boosters: Boosters) -> None:
    """Rounds that draw on the same packs store them once."""
    rounds = boosters.by_round
    source = [next(i for i, other in enumerate(rounds) if other is packs) for packs in rounds]
    packs = {f"packs_{i}": rounds[i] for i in set(source)}
    np.savez_compressed(
        path,
        allow_pickle=False,
        shape=astuple(boosters.shape),
        source=source,
        is_cube=boosters.is_cube,
        **packs,
    )


def read_boosters(path: Path) -> Boosters:
    with np.load(path) as stored:
        packs = {i: stored[f"packs_{i}"] for i in set(stored["source"])}
        by_round = tuple(packs[i] for i in stored["source"])
        return Boosters(Shape(*stored["shape"].tolist()), by_round, bool(stored["is_cube"]))
