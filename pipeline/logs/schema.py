"""The Arrow tables that every reader yields, and what a reader is.

A reader turns one document into a stream of batches, each holding some rows of one table. Batches come in
any order, and a table may have many or none. Two integer keys, both from 0 and valid within the document,
tie them together: `draft` is a row of DRAFTS, and every card is a row of SPELLINGS. Packs and picks count
from 1. A null is something that the log does not say.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from pipeline.text.values import YEARS

HEAD_BYTES = 1 << 16

CARD = pa.int32()
CARD_LIST = pa.list_(CARD)  # one entry a copy
DRAFT = pa.int32()
TIME = pa.timestamp("us")  # UTC where the log gives a zone, and otherwise as written


@dataclass(frozen=True, eq=False)
class TableSpec:
    name: str
    schema: pa.Schema


def _table(name: str, /, **columns: pa.DataType) -> TableSpec:
    return TableSpec(name, pa.schema(columns.items()))


SPELLINGS = _table(
    "spellings",
    card=CARD,
    spelling=pa.string(),  # as the log has it; for an Arena id, `arena_placeholder(arena_id)`
    arena_id=pa.int64(),
)

DRAFTS = _table(
    "drafts",
    draft=DRAFT,
    source=pa.string(),  # such as 17lands, arena, mtgo, draftmancer or table
    source_id=pa.string(),  # the source's own id for this seat's draft
    pod_id=pa.string(),  # shared by the seats of one logged pod
    set_code=pa.string(),  # upper case; rounds of different sets are joined, as EMN-EMN-SOI
    event_type=pa.string(),  # such as PremierDraft
    event_name=pa.string(),  # Arena's, such as PremierDraft_DSK_20240924
    drafted_at=TIME,
    rank=pa.string(),  # lower case
    games=pa.int32(),  # the drafter's games, or matches where the source counts those
    win_rate=pa.float64(),
    is_against_bots=pa.bool_(),
    pack_size=pa.int16(),
    pod_size=pa.int16(),
    cards_per_pick=pa.int16(),
    rounds=pa.int16(),
    cards_left=pa.int16(),  # thrown away at the end of each pack
    account=pa.string(),  # a hash that is equal for one account; never a name or an id
    course_id=pa.string(),  # Arena's id for one entry into an event
    event_wins=pa.int16(),
    event_losses=pa.int16(),
    earlier_pool=CARD_LIST,  # cards taken before the record's first pick, in no order
)

PICKS = _table(  # one row a card taken; (draft, pack_number, pick_number, position) is unique
    "picks",
    draft=DRAFT,
    pack_number=pa.int16(),
    pick_number=pa.int16(),
    position=pa.int16(),  # 1, and 2 for the second card of a Pick-Two pick
    card=CARD,
    pack=CARD_LIST,  # the whole pack on offer, the same at every position; null if it was not seen
    is_auto_pick=pa.bool_(),
)

OPEN_PACKS = _table(  # packs seen with no pick, which another log may hold
    "open_packs",
    draft=DRAFT,
    pack_number=pa.int16(),
    pick_number=pa.int16(),
    pack=CARD_LIST,
)

MATCHES = _table(  # Arena's, which often sit in another log than their draft
    "matches",
    match_id=pa.string(),
    account=pa.string(),
    event_name=pa.string(),
    played_at=TIME,
    is_win=pa.bool_(),  # null for a draw
    games_won=pa.int16(),
    games_lost=pa.int16(),
)

ACCOUNT_MATCHES = _table(  # a platform's, which give its accounts their skill
    "account_matches",
    data_row=pa.int64(),
    account=pa.string(),
    is_win=pa.bool_(),  # null for a draw
    match_id=pa.string(),  # a hash
    played_at=TIME,
    source_id=pa.string(),  # joins to DRAFTS.source_id, in another file
)

COURSES = _table(  # Arena's running score of one entry into an event; the highest total is the latest
    "courses",
    course_id=pa.string(),
    account=pa.string(),
    event_name=pa.string(),
    wins=pa.int16(),
    losses=pa.int16(),
)

GAMES = _table(  # 17Lands'; (source_id, game_time, match_number, game_number) tells games apart
    "games",
    source_id=pa.string(),  # joins to DRAFTS.source_id, in another file
    set_code=pa.string(),
    event_type=pa.string(),
    drafted_at=TIME,
    game_time=TIME,
    build_index=pa.int16(),
    match_number=pa.int16(),
    game_number=pa.int16(),
    rank=pa.string(),
    games=pa.int32(),
    win_rate=pa.float64(),
    main_colors=pa.string(),
    splash_colors=pa.string(),
    is_on_play=pa.bool_(),
    mulligans=pa.int16(),
    turns=pa.int16(),
    is_win=pa.bool_(),
    deck=CARD_LIST,
    opening_hand=CARD_LIST,
    drawn=CARD_LIST,
    tutored=CARD_LIST,
)

CARD_FACTS = _table(  # what a log itself says of its cards, in the terms of `pipeline.cards.card.Card`
    "card_facts",
    card=CARD,
    rarity=pa.string(),
    colors=pa.string(),
    mana_cost=pa.string(),
    mana_value=pa.float64(),
    type_line=pa.string(),
    printing_set=pa.string(),
    collector_number=pa.string(),
    oracle_id=pa.string(),
)

LIST_ENTRIES = _table(  # a cube's list
    "list_entries",
    card=CARD,
    copies=pa.int32(),
    grade=pa.float64(),  # the list's own rating, standardised
    open_rate=pa.float64(),  # copies in a pack, in a custom set that is opened in boosters
)

NOTES = _table(  # warnings for the user, which never quote a line of the log
    "notes",
    message=pa.string(),
    rows_set_aside=pa.int64(),
)


@dataclass(frozen=True)
class Batch:
    table: TableSpec
    rows: pa.RecordBatch


@dataclass(frozen=True)
class Document:
    """One file, or one member of an archive."""

    name: str  # without folders; it can hold a player's name, so it is read but never stored
    open: Callable[[], BinaryIO]  # a fresh stream of the unpacked bytes, at each call


@dataclass(frozen=True)
class Reader:
    """A log format. If `read` raises RefusedFileError, the batches that came before are void."""

    format: str
    version: int  # raise it when the same bytes give other rows, so that old files are read again
    recognises: Callable[[str], bool]  # given the text of the first HEAD_BYTES of a document
    parse: Callable[[Document], Iterator[Batch]]
    description: str  # completes "draftcal reads ...", for a file that no reader recognises
    checked_bytes: int | None = None  # how far a document is unpacked before it is parsed; None for all of it

    def read(self, document: Document) -> Iterator[Batch]:
        """Parse a document. One that is past its archive's limits is refused first, since unpacking is far quicker."""
        with document.open() as stream:
            if self.checked_bytes is None:
                stream.seek(0, io.SEEK_END)
            else:
                stream.seek(self.checked_bytes)
        return self.parse(document)


def arena_placeholder(arena_id: int) -> str:
    return f"Arena card {arena_id}"


def is_arena_placeholder(name: str) -> bool:
    number = name.rpartition(" ")[2]
    return number.isdecimal() and name == arena_placeholder(int(number[:20]))


def batch_of(table: TableSpec, **columns: Any) -> Batch:
    """Make a batch from whole columns. Those left out are null."""
    unknown = columns.keys() - set(table.schema.names)
    if unknown:
        raise TypeError(f"{table.name} has no column {', '.join(sorted(unknown))}")
    length = len(next(iter(columns.values())))
    arrays = [
        pa.array(columns[field.name], field.type) if field.name in columns else pa.nulls(length, field.type)
        for field in table.schema
    ]
    return Batch(table, pa.RecordBatch.from_arrays(arrays, schema=table.schema))


class Rows:
    """Collects a document's rows one at a time, and hands out its card keys."""

    def __init__(self) -> None:
        self._cards: dict[str | int, int] = {}
        self._rows: defaultdict[TableSpec, list[dict[str, Any]]] = defaultdict(list)

    def card(self, spelling: str | int) -> int:
        """Return the key of a card name, or of an Arena id."""
        if spelling not in self._cards:
            card = len(self._cards)
            self._cards[spelling] = card
            if isinstance(spelling, int):
                self.add(SPELLINGS, card=card, spelling=arena_placeholder(spelling), arena_id=spelling)
            else:
                self.add(SPELLINGS, card=card, spelling=spelling)
        return self._cards[spelling]

    def add(self, table: TableSpec, /, **row: Any) -> None:
        self._rows[table].append(row)

    def note(self, message: str, rows_set_aside: int = 0) -> None:
        self.add(NOTES, message=message, rows_set_aside=rows_set_aside)

    def note_bad_time(self) -> None:
        """Warn that a date was set aside. The log's own text is not quoted."""
        self.note(
            f"A date was set aside because it cannot be read, or is not from {YEARS[0]} to {YEARS[-1]}. "
            "The rest was kept. Check the clock of the computer that wrote the log."
        )

    def flush(self) -> Iterator[Batch]:
        """Yield the rows added since the last flush."""
        pending = self._rows
        self._rows = defaultdict(list)
        for table, rows in pending.items():
            names = set[str]().union(*rows)
            yield batch_of(table, **{name: [row.get(name) for row in rows] for name in names})
