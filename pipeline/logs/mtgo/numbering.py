"""The true place of each block's pick, whatever number the log gave it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from pipeline.logs.mtgo.blocks import Block
from pipeline.logs.seat import Pick, commonest, holds

MAX_CARDS_PER_PICK = 4


def numbered_picks(blocks: Sequence[Block]) -> tuple[list[Pick], int]:
    """The picks in order, and how many marked blocks were set aside because they fit nowhere."""
    marked = [block for block in blocks if block.marked]
    sound = marked[:-1] if marked and _is_cut_short(marked) else marked
    if not sound:
        return [], len(marked)
    arrows = commonest(len(set(block.marked)) for block in sound) or 1
    cards_per_pick = arrows if arrows > 1 else _blocks_per_pick(sound)
    largest = max(len(block.cards) for block in sound)
    picks: list[Pick] = []
    set_aside = len(marked) - len(sound)
    for _, group in groupby(sound, lambda block: block.pack_number):
        round_ = list(group)
        if cards_per_pick == arrows and _is_numbered_truly(round_, arrows):
            picks += (Pick(b.pack_number, b.stated_pick, _taken(b, arrows), tuple(b.cards)) for b in round_)
        else:
            size = len(round_[0].cards) if round_[0].stated_pick == 1 else largest
            shrinking = list(_shrinking(round_, size))
            set_aside += len(round_) - len(shrinking)
            picks += _by_cards_left(shrinking, size, arrows, cards_per_pick)
    return picks, set_aside


def _taken(block: Block, arrows: int) -> tuple[str, ...]:
    """XMage marks every copy of the card taken, so a repeated name counts only where picks take several."""
    distinct = tuple(dict.fromkeys(block.marked))
    return distinct if len(distinct) >= arrows else tuple(block.marked[:arrows])


def _is_cut_short(blocks: Sequence[Block]) -> bool:
    """Whether the file ends inside a block that lacks some of its cards. dr4ft ends in a whole one."""
    *earlier, last = blocks
    if last.is_closed or not earlier:
        return not last.is_closed
    before = earlier[-1]
    if before.pack_number != last.pack_number:
        return len(last.cards) < len(earlier[0].cards)
    picks_between = max(last.stated_pick - before.stated_pick, 1)
    return len(last.cards) < len(before.cards) - len(before.marked) * picks_between


def _blocks_per_pick(blocks: Sequence[Block]) -> int:
    """dr4ft writes a block for each card of a pick."""
    runs = [1]
    for earlier, block in pairwise(blocks):
        if block.continues(earlier):
            runs[-1] += 1
        else:
            runs.append(1)
    usual = commonest(runs) or 1
    return usual if usual <= MAX_CARDS_PER_PICK and runs.count(usual) > 1 else 1


def _is_numbered_truly(round_: Sequence[Block], arrows: int) -> bool:
    """The client that writes `Picked:` lines is the one that numbers picks 1, 2, 2, 2 and so on."""
    return (
        round_[0].stated_pick >= 1
        and all(a.stated_pick < b.stated_pick for a, b in pairwise(round_))
        and not any(block.confirmed or len(set(block.marked)) > arrows for block in round_)
    )


def _shrinking(round_: Sequence[Block], size: int) -> Iterator[Block]:
    """The blocks whose number of cards lies between their neighbours'."""
    room = size
    for block, following in zip(round_, [*round_[1:], None], strict=True):
        has_lost_cards = following and len(block.cards) <= len(following.cards) < room
        if len(block.cards) <= room and not has_lost_cards:
            room = len(block.cards) - len(set(block.marked))
            yield block


def _by_cards_left(round_: Sequence[Block], size: int, arrows: int, cards_per_pick: int) -> Iterator[Pick]:
    """Places each card by how many had gone from its pack, then joins the cards of one pick."""
    turns: dict[int, tuple[str, tuple[str, ...]]] = {}
    for block in round_:
        pack = list(block.cards)
        for card in _taken(block, arrows):
            if card in pack:
                turns[size - len(pack)] = (card, tuple(pack))
                pack.remove(card)
    for index, group in groupby(sorted(turns), lambda gone: gone // cards_per_pick):
        cards, packs = zip(*(turns[gone] for gone in group), strict=True)
        is_whole = len(packs[0]) == size - index * cards_per_pick and holds(packs[0], cards)
        yield Pick(round_[0].pack_number, index + 1, cards, packs[0] if is_whole else ())
