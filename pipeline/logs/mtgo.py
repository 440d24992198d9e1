"""MTGO's text logs of every era, and the look-alikes that Draftmancer, XMage and dr4ft write."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import Batch, Document, Reader, Rows
from pipeline.logs.seat import (
    MAX_NAME,
    MAX_PACK,
    MAX_ROUNDS,
    POD_SIZES,
    Pick,
    add_draft,
    commonest,
    draftmancer_pod_id,
    holds,
    joined_set_code,
    opaque,
    wheel,
)
from pipeline.text.decode import lines
from pipeline.text.values import local_time, parse_time

MAX_BLOCKS = 2_000  # in one draft

_HEADING = re.compile(r"Pack ([1-9]\d{0,17}) pick (\d{1,18}):", re.IGNORECASE)
_FIELD = re.compile(r"(Event #|Time|Players|Picked|--):\s*(.*)")
_BANNER = re.compile(r"-{4,} (?:Pack \d+: )?(.*?) ?-{4,}")
_SUFFIX = re.compile(r" \(FOIL\)$| \(\w{2,6}\) \S+$")
_BOT = re.compile(r"(bot|computer)( player)?[ #]*\d*", re.IGNORECASE)
_ARROW = "-->"
MAX_CARDS_PER_PICK = 4
MAX_LINE = 1 << 16
DRAFTS_PER_BATCH = 200
_SIGN = re.compile(r"(?:^|[\r\n])[ \t]*(?:Pack \d+ pick \d+:[ \t]*(?:[\r\n]|$)|Event #:)", re.IGNORECASE)
_SET_CODE = re.compile(r"[A-Z0-9]{2,5}|[a-z0-9]{3}")
_CODES_IN_FILE_NAME = re.compile(r"-\d+-((?:[A-Z0-9]{3}){3})(?![^\W_])")
_DATE_IN_FILE_NAME = re.compile(r"-(\d{4})\.(\d\d?)\.(\d\d?)-")
_DRAFTMANCER_EVENT = re.compile(r"(.+)_(\d{13})")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass
class MtgoHeader:
    """The lines above a draft's first pack. Players are counted, and their names are not kept."""

    event: str = ""
    time: str = ""
    players: int = 0
    bots: int = 0


@dataclass
class PackBlock:
    pack_number: int
    stated_pick: int  # wrong in logs since 2023
    banner: str
    cards: list[str] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)  # by an arrow
    confirmed: list[str] = field(default_factory=list)  # by a `Picked:` line
    is_closed: bool = False  # false when the file ends inside the block

    def continues(self, earlier: "PackBlock") -> bool:
        """Tell whether this is the earlier pack less its pick, as when one pick of two cards is two blocks."""
        return (
            self.pack_number == earlier.pack_number
            and len(self.cards) + 1 == len(earlier.cards)
            and sorted(self.cards + earlier.marked[:1]) == sorted(earlier.cards)
        )


@dataclass(frozen=True)
class MtgoDraft:
    header: MtgoHeader
    blocks: list[PackBlock]


def _logged_drafts(lines: Iterable[str]) -> Iterator[MtgoDraft]:
    """Gather blocks into drafts, which end where the numbering starts afresh. A repeated block is kept once."""
    header = MtgoHeader()
    last = None
    kept: dict[tuple[int, tuple[str, ...]], PackBlock] = {}
    for block_header, block in _blocks(lines):
        key = (block.pack_number, tuple(sorted(block.cards)))
        if key in kept:
            if not kept[key].marked:
                kept[key] = block
                last = block
            continue
        if last and (block_header.event != header.event or _starts_afresh(block, last)):
            yield MtgoDraft(header, list(kept.values()))
            kept = {}
        if not kept:
            header = block_header
        kept[key] = block
        last = block
        if len(kept) > MAX_BLOCKS:
            raise _too_many_picks()
    if kept:
        yield MtgoDraft(header, list(kept.values()))


def _too_many_picks() -> RefusedFileError:
    return RefusedFileError(
        f"a draft is over the limit of {MAX_BLOCKS:,} picks, {MAX_ROUNDS} packs, or {MAX_PACK} picks from a pack, "
        "so the log is damaged. Get a fresh copy."
    )


def _starts_afresh(block: PackBlock, last: PackBlock) -> bool:
    is_first = (block.pack_number, block.stated_pick) == (1, 1) and not block.continues(last)
    return is_first or block.pack_number < last.pack_number


def _blocks(lines: Iterable[str]) -> Iterator[tuple[MtgoHeader, PackBlock]]:
    parser = _MtgoParser()
    for line in lines:
        parser.read(line)
        if parser.finished:
            yield parser.finished.pop()
    parser.finish_block()
    yield from parser.finished


class _MtgoParser:
    """Gathers lines into blocks. A list of players or cards runs to a blank line or the next heading."""

    def __init__(self) -> None:
        self.finished: list[tuple[MtgoHeader, PackBlock]] = []
        self._header = MtgoHeader()
        self._banner = ""
        self._block: PackBlock | None = None  # outlives its list, for the sake of `Picked:`
        self._is_in_players = False
        self._has_indents = False

    def read(self, line: str) -> None:
        text = line.strip().lstrip("\ufeff")  # joined files have a mark at each joint
        if text.startswith(_ARROW):
            self._item(text.removeprefix(_ARROW).lstrip(), is_marked=True)
        elif not text:
            self._close_list()
        else:
            self._read_unmarked(text, is_indented=line[0].isspace())

    def _read_unmarked(self, text: str, *, is_indented: bool) -> None:
        heading = _HEADING.fullmatch(text)
        labelled = _FIELD.fullmatch(text)
        banner = _BANNER.fullmatch(text) if len(text) <= MAX_NAME else None
        if heading:
            self._close_list()
            self.finish_block()
            self._block = PackBlock(int(heading[1]), int(heading[2]), self._banner)
            self._banner = ""
            if self._block.pack_number > MAX_ROUNDS or self._block.stated_pick > MAX_PACK:
                raise _too_many_picks()
        elif labelled:
            self._close_list()
            self._field(labelled[1], labelled[2])
        elif banner:
            self._close_list()
            self._banner = banner[1]
        elif is_indented:
            self._has_indents = True
            self._item(text, is_marked=False)
        elif not self._has_indents:  # pasted from a web page; otherwise such a line is noise
            self._item(text, is_marked=False)

    def finish_block(self) -> None:
        block = self._block
        if block and block.cards:
            block.marked = block.marked or [card for card in block.confirmed if card in block.cards]
            self.finished.append((self._header, block))
        self._block = None

    def _close_list(self) -> None:
        self._is_in_players = False
        if self._block:
            self._block.is_closed = True

    def _field(self, label: str, value: str) -> None:
        """Take in a labelled line. `--:` lines are cards that were highlighted, not picked."""
        if label == "Event #":
            self.finish_block()
            self._header = MtgoHeader(event=value)
        elif label == "Time":
            self._header.time = self._header.time or value
        elif label == "Players":
            self._is_in_players = True
            self._header.players = self._header.bots = 0
        elif label == "Picked" and self._block and len(self._block.confirmed) < MAX_PACK:
            self._block.confirmed.append(value)

    def _item(self, text: str, *, is_marked: bool) -> None:
        block = self._block
        if self._is_in_players:
            self._header.players += 1
            self._header.bots += bool(_BOT.fullmatch(text))
        elif text and block and not block.is_closed:
            if len(text) > MAX_NAME or len(block.cards) == MAX_PACK:
                raise RefusedFileError(
                    f"pack {block.pack_number} pick {block.stated_pick} has over {MAX_PACK} cards, or "
                    f"a name of over {MAX_NAME} characters, so the log is damaged. Get a fresh copy."
                )
            card = _SUFFIX.sub("", text) if "(" in text else text
            block.cards.append(card)
            if is_marked:
                block.marked.append(card)


def _numbered_picks(blocks: Sequence[PackBlock]) -> tuple[list[Pick], int]:
    """Give each pick its true place, whatever the log calls it, and count the marked blocks that fit nowhere."""
    marked = [block for block in blocks if block.marked]
    burnt = _cards_burnt(marked)
    sound = marked[:-1] if marked and _is_cut_short(marked, burnt) else marked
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
            picks += _by_cards_left(shrinking, size, arrows, cards_per_pick + burnt)
    return picks, set_aside


def _taken(block: PackBlock, arrows: int) -> tuple[str, ...]:
    """List the cards taken. XMage marks every copy, so a repeated name counts only where picks take several."""
    distinct = tuple(dict.fromkeys(block.marked))
    return distinct if len(distinct) >= arrows else tuple(block.marked[:arrows])


def _cards_burnt(blocks: Sequence[PackBlock]) -> int:
    """Count the cards that a drafter throws out with each pick, by how much more than the pick packs shrink."""
    missing = [
        len(earlier.cards) - len(set(earlier.marked)) - len(block.cards)
        for earlier, block in pairwise(blocks)
        if (block.pack_number, block.stated_pick) == (earlier.pack_number, earlier.stated_pick + 1)
        and not (block.continues(earlier) or earlier.confirmed)
    ]
    usual = commonest(missing) or 0
    is_regular = missing.count(usual) > max(len(missing) / 2, 1)
    return max(usual, 0) if is_regular else 0


def _is_cut_short(blocks: Sequence[PackBlock], burnt: int) -> bool:
    """Tell whether the file ends inside a block that lacks some of its cards. dr4ft ends in a whole one."""
    *earlier, last = blocks
    if last.is_closed or not earlier:
        return not last.is_closed
    before = earlier[-1]
    if before.pack_number != last.pack_number:
        return len(last.cards) < len(earlier[0].cards)
    picks_between = max(last.stated_pick - before.stated_pick, 1)
    return len(last.cards) < len(before.cards) - (len(before.marked) + burnt) * picks_between


def _blocks_per_pick(blocks: Sequence[PackBlock]) -> int:
    """Count the blocks that make one pick: dr4ft writes one for each card taken."""
    runs = [1]
    for earlier, block in pairwise(blocks):
        if block.continues(earlier):
            runs[-1] += 1
        else:
            runs.append(1)
    usual = commonest(runs) or 1
    return usual if usual <= MAX_CARDS_PER_PICK and runs.count(usual) > 1 else 1


def _is_numbered_truly(round_: Sequence[PackBlock], arrows: int) -> bool:
    """Tell whether a round's numbers hold. The client that writes `Picked:` counts 1, 2, 2, 2 and so on."""
    return (
        round_[0].stated_pick >= 1
        and all(a.stated_pick < b.stated_pick for a, b in pairwise(round_))
        and not any(block.confirmed or len(set(block.marked)) > arrows for block in round_)
    )


def _shrinking(round_: Sequence[PackBlock], size: int) -> Iterator[PackBlock]:
    """Yield the blocks whose number of cards lies between their neighbours'."""
    room = size
    for block, following in zip(round_, [*round_[1:], None], strict=True):
        has_lost_cards = following and len(block.cards) <= len(following.cards) < room
        if len(block.cards) <= room and not has_lost_cards:
            room = len(block.cards) - len(set(block.marked))
            yield block


def _by_cards_left(round_: Sequence[PackBlock], size: int, arrows: int, gone_per_pick: int) -> Iterator[Pick]:
    """Place each card by how many had gone from its pack, then join the cards of one pick."""
    turns: dict[int, tuple[str, tuple[str, ...]]] = {}
    for block in round_:
        pack = list(block.cards)
        for card in _taken(block, arrows):
            if card in pack:
                turns[size - len(pack)] = (card, tuple(pack))
                pack.remove(card)
    for index, group in groupby(sorted(turns), lambda gone: gone // gone_per_pick):
        cards, packs = zip(*(turns[gone] for gone in group), strict=True)
        is_whole = len(packs[0]) == size - index * gone_per_pick and holds(packs[0], cards)
        yield Pick(round_[0].pack_number, index + 1, cards, packs[0] if is_whole else ())


def recognises(head: str) -> bool:
    return bool(_SIGN.search(head))


def read(document: Document) -> Iterator[Batch]:
    rows = Rows()
    drafts = set_aside = 0
    with document.open() as stream:
        for logged in _logged_drafts(lines(stream, MAX_LINE)):
            picks, unplaced = _numbered_picks(logged.blocks)
            set_aside += unplaced
            if not picks:
                if len(logged.blocks) > 1 and not unplaced:
                    rows.note("Packs were found but no picks: no card is marked with an arrow (-->).")
                continue
            header = logged.header
            time = _time(header.time, document.name)
            if header.time and not (time and local_time(header.time)):
                rows.note_bad_time()
            add_draft(
                rows,
                drafts,
                picks,
                source="mtgo",
                pod_id=_pod_id(header.event),
                set_code=_set_code(logged, document.name),
                drafted_at=time,
                is_against_bots=2 * header.bots >= header.players > 0,
                pod_size=wheel(picks) or (header.players if header.players in POD_SIZES else None),
            )
            drafts += 1
            if drafts % DRAFTS_PER_BATCH == 0:
                yield from rows.flush()
    if set_aside:
        rows.note("Picks were set aside because their packs are cut off or have the wrong size.", set_aside)
    yield from rows.flush()


def _time(text: str, file_name: str) -> datetime | None:
    """Read a draft's time. The file name, where the client's is kept, tells the day from the month."""
    named = _DATE_IN_FILE_NAME.search(file_name)
    if named:
        for day_first in (False, True):
            time = parse_time(text, day_first)
            if time and (time.year, time.month, time.day) == tuple(map(int, named.groups())):
                return time
    return local_time(text) or (parse_time("/".join(named.groups())) if named else None)


def _pod_id(event: str) -> str | None:
    """Make a pod's id from a look-alike's event. MTGO's own number is shared by every draft of a league."""
    exported = _DRAFTMANCER_EVENT.fullmatch(event)
    if exported:
        return draftmancer_pod_id(*exported.groups())
    return opaque(event.lower()) if _UUID.fullmatch(event) else None


def _set_code(logged: MtgoDraft, file_name: str) -> str | None:
    """Read the set from the banners, or else from the file name, which alone has the code since 2023."""
    banners = list({block.pack_number: block.banner for block in logged.blocks if block.banner}.values())
    if banners and all(map(_SET_CODE.fullmatch, banners)):
        has_gaps = len(set(banners)) > 1 and len(banners) < logged.blocks[-1].pack_number
        return None if has_gaps else joined_set_code([banner.upper() for banner in banners])
    named = _CODES_IN_FILE_NAME.search(file_name)
    if named:
        return joined_set_code(re.findall("...", named[1]))
    return "CUBE" if any("cube" in banner.lower().split() for banner in banners) else None


READER = Reader("mtgo", 3, recognises, read, "MTGO logs")
