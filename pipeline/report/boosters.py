"""boosters.json: the packs that a set was calibrated on, for draftcal.js to open."""

from typing import Any

import numpy as np

from pipeline.bots.drafts import Boosters, Cards
from pipeline.ratings_file import RatedSet

FORMAT_VERSION = 1


def boosters_document(rated: RatedSet, boosters: Boosters, most_packs: int | None = None) -> dict[str, Any]:
    """Give boosters.json. With `most_packs`, each list of packs is an even sample of at most that many."""
    is_dealt = boosters.is_cube and len(boosters.cube) >= boosters.shape.cards_opened
    rounds = () if is_dealt else boosters.by_round
    distinct = {id(packs): packs for packs in rounds}
    return {
        "format_version": FORMAT_VERSION,
        "set_code": rated.set_code,
        "run_id": rated.run_id,
        "credit": rated.credit,
        "shape": vars(boosters.shape),
        "cards": [card.name for card in rated.cards],
        "cube": boosters.cube.tolist() if is_dealt else None,
        "packs": [_sample(_in_order(packs), most_packs).tolist() for packs in distinct.values()],
        "rounds": [list(distinct).index(id(packs)) for packs in rounds],
    }


def _in_order(packs: Cards) -> Cards:
    """Sort each pack, and then the packs, so that nothing tells who opened one or what they took."""
    packs = np.sort(packs)
    return packs[np.lexsort(packs.T[::-1])]


def _sample(packs: Cards, most: int | None) -> Cards:
    if most is None or len(packs) <= most:
        return packs
    return packs[np.arange(most) * len(packs) // most]
