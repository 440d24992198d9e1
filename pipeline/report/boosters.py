"""boosters.json: the packs that a set was calibrated on, for draftcal.js to open."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.bots.drafts import Boosters, Cards

FORMAT_VERSION = 1
MOST_PACKS = 48_000  # in the file. A smaller sample shows in the APN of a few thousand pods.


def boosters_document(
    ratings: Mapping[str, Any], boosters: Boosters, most_packs: int = MOST_PACKS
) -> dict[str, Any]:
    """Give boosters.json, for the packs that go with a parsed ratings.json. Beyond `most_packs`, they are sampled."""
    is_dealt = boosters.is_cube and len(boosters.cube) >= boosters.shape.cards_opened
    rounds = () if is_dealt else boosters.by_round
    distinct = {id(packs): packs for packs in rounds}
    return {
        "format_version": FORMAT_VERSION,
        "set_code": ratings["set_code"],
        "run_id": ratings["run_id"],
        "credit": ratings["credit"],
        "shape": ratings["shape"],
        "cards": [card["name"] for card in ratings["cards"]],
        "cube": boosters.cube.tolist() if is_dealt else None,
        "packs": [
            _in_order(_sample(packs, most_packs // len(distinct))).tolist() for packs in distinct.values()
        ],
        "rounds": [list(distinct).index(id(packs)) for packs in rounds],
    }


def _sample(packs: Cards, most: int) -> Cards:
    count = min(len(packs), most)
    return packs[np.arange(count) * len(packs) // count]


def _in_order(packs: Cards) -> Cards:
    """Sort each pack, and then the packs, so that nothing tells who opened one or what they took."""
    packs = np.sort(packs)
    return packs[np.lexsort(packs.T[::-1])]
