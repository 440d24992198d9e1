"""The lines of an MTGO-style log, gathered into blocks (a pack with its pick) and drafts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pipeline.errors import RefusedFileError
from pipeline.logs.seat import MAX_NAME, MAX_PACK

MAX_BLOCKS = 2_000  # in one draft

_HEADING = re.compile(r"Pack ([1-9]\d?) pick (\d{1,3}):", re.IGNORECASE)
_FIELD = re.compile(r"(Event #|Time|Players|Picked|--):\s*(.*)")
_BANNER = re.compile(r"-{4,} (?:Pack \d+: )?(.*?) ?-{4,}")
_SUFFIX = re.compile(r" \(FOIL\)$| \(\w{2,6}\) \S+$")
_BOT = re.compile(r"(bot|computer)[ #]*\d*", re.IGNORECASE)
_ARROW = "-->"


@dataclass
class Header:
    """Players are counted; their names are not kept."""

    event: str = ""
    time: str = ""
    players: int = 0
    bots: int = 0


@dataclass
class Block:
    pack_number: int
    stated_pick: int  # wrong in logs since 2023
    banner: str
    cards: list[str] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)  # by an arrow
    confirmed: list[str] = field(default_factory=list)  # by a `Picked:` line
    is_closed: bool = False  # false when the file ends inside the block

    def continues(self, earlier: "Block") -> bool:
        """Whether this is the earlier pack less its pick, as when one pick of two cards is two blocks."""
        return (
            self.pack_number == earlier.pack_number
            and len(self.cards) + 1 == len(earlier.cards)
            and sorted(self.cards + earlier.marked[:1]) == sorted(earlier.cards)
        )


@dataclass(frozen=True)
class LoggedDraft:
    header: Header
    blocks: list[Block]


def logged_drafts(lines: Iterable[str]) -> Iterator[LoggedDraft]:
    """A draft ends where the numbering starts afresh. A block written twice is kept once."""
    header, last = Header(), None
    kept: dict[tuple[int, tuple[str, ...]], Block] = {}
    for block_header, block in _blocks(lines):
        key = (block.pack_number, tuple(sorted(block.cards)))
        if key in kept:
            if not kept[key].marked:
                kept[key] = last = block
            continue
        if last and (block_header.event != header.event or _starts_afresh(block, last)):
            yield LoggedDraft(header, list(kept.values()))
            kept = {}
        if not kept:
            header = block_header
        kept[key] = last = block
        if len(kept) > MAX_BLOCKS:
            raise RefusedFileError(f"a draft has over {MAX_BLOCKS:,} picks, so this is no sound MTGO log.")
    if kept:
        yield LoggedDraft(header, list(kept.values()))


def _starts_afresh(block: Block, last: Block) -> bool:
    is_first = (block.pack_number, block.stated_pick) == (1, 1) and not block.continues(last)
    return is_first or block.pack_number < last.pack_number


def _blocks(lines: Iterable[str]) -> Iterator[tuple[Header, Block]]:
    parser = _Parser()
    for line in lines:
        parser.read(line)
        if parser.finished:
            yield parser.finished.pop()
    parser.finish_block()
    yield from parser.finished


class _Parser:
    """A list, of players or of cards, runs from its heading to a blank line or the next heading."""

    def __init__(self) -> None:
        self.finished: list[tuple[Header, Block]] = []
        self._header = Header()
        self._banner = ""
        self._block: Block | None = None  # outlives its list, for the sake of `Picked:`
        self._is_in_players = False
        self._has_indents = False

    def read(self, line: str) -> None:
        text = line.strip().lstrip("\ufeff")  # joined files have a mark at each joint
        if text.startswith(_ARROW):
            self._item(text.removeprefix(_ARROW).lstrip(), is_marked=True)
        elif not text:
            self._close_list()
        elif heading := _HEADING.fullmatch(text):
            self._close_list()
            self.finish_block()
            self._block = Block(int(heading[1]), int(heading[2]), self._banner)
            self._banner = ""
        elif labelled := _FIELD.fullmatch(text):
            self._close_list()
            self._field(labelled[1], labelled[2])
        elif len(text) <= MAX_NAME and (banner := _BANNER.fullmatch(text)):
            self._close_list()
            self._banner = banner[1]
        elif line[0].isspace():
            self._has_indents = True
            self._item(text, is_marked=False)
        elif not self._has_indents:  # pasted from a web page; otherwise such a line is noise
            self._item(text, is_marked=False)

    def finish_block(self) -> None:
        if (block := self._block) and block.cards:
            block.marked = block.marked or [card for card in block.confirmed if card in block.cards]
            self.finished.append((self._header, block))
        self._block = None

    def _close_list(self) -> None:
        self._is_in_players = False
        if self._block:
            self._block.is_closed = True

    def _field(self, label: str, value: str) -> None:
        """`--:` lines are cards that were highlighted, not picked."""
        if label == "Event #":
            self.finish_block()
            self._header = Header(event=value)
        elif label == "Time":
            self._header.time = self._header.time or value
        elif label == "Players":
            self._is_in_players = True
            self._header.players = self._header.bots = 0
        elif label == "Picked" and self._block and len(self._block.confirmed) < MAX_PACK:
            self._block.confirmed.append(value)

    def _item(self, text: str, *, is_marked: bool) -> None:
        if self._is_in_players:
            self._header.players += 1
            self._header.bots += bool(_BOT.fullmatch(text))
        elif text and (block := self._block) and not block.is_closed:
            if len(text) > MAX_NAME or len(block.cards) == MAX_PACK:
                raise RefusedFileError(
                    f"pack {block.pack_number} pick {block.stated_pick} has over {MAX_PACK} cards, or "
                    f"a name of over {MAX_NAME} characters, so the log is damaged. Get a fresh copy."
                )
            card = _SUFFIX.sub("", text) if "(" in text else text
            block.cards.append(card)
            if is_marked:
                block.marked.append(card)
