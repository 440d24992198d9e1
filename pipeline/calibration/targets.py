"""What the loop aims at."""

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Floats
from pipeline.bots.model import Tier
from pipeline.calibration.pick_stats import WELL_KNOWN

BOMB_SHARE = 0.10
FILLER_SHARE = 0.55


def shrunk(human: Floats, count: Floats, model: Floats) -> Floats:
    """The humans' figure, blended with the model's for a card that they met under WELL_KNOWN times."""
    trust = np.minimum(count / WELL_KNOWN, 1)
    blend = trust * np.nan_to_num(human) + (1 - trust) * model
    return np.where(np.isnan(model), human, blend)


def pack_groups(boosters: Boosters, cards: int) -> NDArray[np.int64]:
    """A label for each card, shared by the cards that are opened together. A mixed draft has one a set."""
    opened = np.array(
        [np.bincount(packs.ravel(), minlength=cards) / packs.size for packs in boosters.by_round]
    )
    overlap = np.minimum(opened[:, None], opened[None, :]).sum(2)
    first_alike = (overlap > 0.3).argmax(1)
    return first_alike[opened.argmax(0)]


def reachable(
    apn: Floats, times_taken: Floats, total: Floats, groups: NDArray[np.int64], last: int
) -> Floats:
    """The APNs that a pod can have: `apn`, less its surplus.

    Bots take every card, so within a group their pick numbers have a fixed sum, that of `total`. Humans who
    sat among other drafters obey no such law. The excess is shared out in proportion to (APN − 1)(last − APN),
    which leaves the cards that are always first or always last where they are.
    """
    room = (apn - 1) * (last - apn)
    is_counted = ~np.isnan(apn) & (times_taken > 0)

    def group_sums(values: Floats) -> Floats:
        return np.bincount(groups, np.where(is_counted, values, 0)).astype(float)

    rate = group_sums(times_taken * apn - total) / np.maximum(group_sums(times_taken * room), 1e-9)
    return np.clip(apn - rate[groups] * room, 1, last)


def tiers(apn: Floats) -> NDArray[np.int8]:
    """Bombs and filler, by APN. Both reach past the top ten and the bottom half, to allow for noise."""
    bomb, filler = np.nanquantile(apn, [BOMB_SHARE, 1 - FILLER_SHARE])
    return np.select([apn < bomb, apn > filler], [Tier.BOMB, Tier.FILLER], Tier.ORDINARY).astype(np.int8)
