"""One seat of generated drafts, in the terms of a client's log."""

from collections.abc import Sequence
from itertools import groupby

from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.logs.seat import Pick, Spelling


def seat_picks(drafts: Drafts, row: int, spellings: Sequence[Spelling]) -> list[Pick]:
    """Turns that the seat lacks are left out."""
    shape = drafts.shape
    places = list(zip(shape.pack_numbers.tolist(), shape.pick_numbers.tolist(), strict=True))
    cards, packs = drafts.picks[row].tolist(), drafts.packs[row].tolist()
    picks = []
    for place, group in groupby(range(shape.turns), places.__getitem__):
        if turns := [turn for turn in group if cards[turn] != NO_CARD]:
            taken = tuple(spellings[cards[turn]] for turn in turns)
            pack = tuple(spellings[card] for card in packs[turns[0]] if card != NO_CARD)
            picks.append(Pick(*place, taken, pack, not drafts.is_choice[row, turns[0]]))
    return picks


def indexes_taken(pick: Pick) -> list[int]:
    """Where the cards taken lie in the pack; two copies of a card have two places."""
    left: list[Spelling | None] = list(pick.pack)
    indexes = []
    for card in pick.taken:
        indexes.append(left.index(card))
        left[indexes[-1]] = None
    return indexes
