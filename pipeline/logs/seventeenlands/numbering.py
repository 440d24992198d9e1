"""Whether a draft file counts its packs and picks from 0, as 17Lands does, or from 1."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipeline.logs.seventeenlands.cells import Cells, ColumnLayout
from pipeline.logs.seventeenlands.values import integers, whole

MOST_CARDS_PER_PICK = 2


@dataclass(frozen=True)
class Numbering:
    first_pack: int = 0
    first_pick: int = 0


def counts_from_zero(cells: Cells) -> bool:
    """Tell whether some rows are enough to show that both packs and picks count from 0."""
    return all((integers(cells, name, whole) == 0).any() for name in ("pack_number", "pick_number"))


def find_numbering(layout: ColumnLayout, chunks: Iterable[Cells]) -> Numbering:
    """Find the number of a file's first pack and first pick. It reads only as far as it must.

    A column with a 0 counts from 0. One without may be of a file that lacks its first rows, which the pools show.
    """
    has_pack_0 = False
    has_pick_0 = False
    is_pack_1_first = False
    is_pick_1_first = False
    for cells in chunks:
        pack = integers(cells, "pack_number", whole)
        pick = integers(cells, "pick_number", whole)
        has_pack_0 |= bool((pack == 0).any())
        has_pick_0 |= bool((pick == 0).any())
        if has_pack_0 and has_pick_0:
            break
        pool = cells.lists(layout.cards["pool"]).sizes()
        is_pack_1_first |= bool(((pack == 1) & (pick <= 2) & (pool <= MOST_CARDS_PER_PICK * pick)).any())
        is_pick_1_first |= bool(((pick == 1) & (pool == 0)).any())
    packs_from_1 = is_pack_1_first and not has_pack_0
    picks_from_1 = (is_pick_1_first or packs_from_1) and not has_pick_0
    return Numbering(int(packs_from_1), int(picks_from_1))
