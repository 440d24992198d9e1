"""17Lands' public files: a row for each pick of a draft, or for each game.

Both are very wide CSVs of mostly zeros: a few text columns, then counts for every card. `wide` cuts a file
into chunks and parses them into sparse `Cells`, with `scanner` where it can. This module gives them meaning.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import DRAFTS, GAMES, NOTES, PICKS, TIME, Batch, Document, Reader, batch_of
from pipeline.logs.seventeenlands.cells import CardLists, Cells, ColumnLayout, Ints, Mask, WideFormat
from pipeline.logs.seventeenlands.numbering import Numbering, counts_from_zero, find_numbering
from pipeline.logs.seventeenlands.values import (
    ABSENT,
    DRAFTER_COLUMNS,
    SKILL_COLUMNS,
    CardKeys,
    Parser,
    ValueReader,
    code,
    integers,
    label,
    whole,
)
from pipeline.logs.seventeenlands.wide import open_wide
from pipeline.text.values import is_missing, parse_flag

DRAFT_FILE = WideFormat(
    "draft",
    required=("draft_id", "pack_number", "pick_number", "pick"),
    optional=(*DRAFTER_COLUMNS, "event_match_wins", "event_match_losses", "pick_2"),
    groups=("pack_card", "pool"),
)

MAX_PACKS = 8
MAX_PACK_SIZE = 32
CHECKED_BYTES = 64 << 20  # a whole file takes gigabytes, which are parsed about as fast as they unpack

_STATE = np.dtype(
    [
        ("picks_seen", np.uint32, MAX_PACKS),  # a bit for each pick
        ("size_votes", np.uint16, MAX_PACK_SIZE + 1),  # how many rows imply each pack size
        ("is_pick_two", bool),
    ],
    align=True,
)
MAX_DECK_SIZE = 250
_LISTS = ("opening_hand", "deck", "drawn", "tutored")
_FACTS: dict[str, tuple[str, Parser]] = {  # ours: 17Lands' name, and how to read it
    "build_index": ("build_index", whole),
    "match_number": ("match_number", whole),
    "game_number": ("game_number", whole),
    "main_colors": ("main_colors", code),
    "splash_colors": ("splash_colors", code),
    "is_on_play": ("on_play", parse_flag),
    "mulligans": ("num_mulligans", whole),
    "turns": ("num_turns", whole),
}
GAME_FILE = WideFormat(
    "game",
    required=("draft_id", "won"),
    optional=(*DRAFTER_COLUMNS, "game_time", *(name for name, _ in _FACTS.values())),
    groups=(*_LISTS, "sideboard"),
)


def _read_drafts(document: Document) -> Iterator[Batch]:
    with open_wide(document, DRAFT_FILE) as (layout, chunks):
        first = list(islice(chunks, 1))
        numbering = Numbering() if any(map(counts_from_zero, first)) else _numbering(document)
        file = _DraftFile(layout, numbering, ValueReader(document))
        for cells in chain(first, chunks):
            yield file.picks(cells)
    yield from file.finish()


def _numbering(document: Document) -> Numbering:
    with open_wide(document, DRAFT_FILE) as (layout, chunks):
        return find_numbering(layout, chunks)


class _DraftFile:
    """Reads a draft file. Rows come in any order, so a little is kept of every draft, and DRAFTS comes last."""

    def __init__(self, layout: ColumnLayout, numbering: Numbering, values: ValueReader) -> None:
        self._layout = layout
        self._numbering = numbering
        self._values = values
        self._names = CardKeys(layout.spellings)
        self._keys: dict[str, int] = {}
        self._state = np.zeros(0, _STATE)
        self._first_rows: list[pa.RecordBatch] = []
        self._first_picks: dict[int, list[int]] = {}  # from the pool at the second pick
        self._repeats = 0

    def picks(self, cells: Cells) -> Batch:
        draft = self._draft_keys(cells)
        pack = _from_zero(cells, "pack_number", self._numbering.first_pack, MAX_PACKS)
        pick = _from_zero(cells, "pick_number", self._numbering.first_pick, MAX_PACK_SIZE)
        first = integers(cells, "pick", self._names.card)
        second = integers(cells, "pick_2", self._names.card)
        offered = cells.lists(self._layout.cards["pack_card"])
        sizes = offered.sizes()
        has_second = second != ABSENT
        # A first pack that the client did not log is empty, or holds only what was taken.
        is_seen = sizes > np.where(pick == 0, 1 + has_second, 0)
        faults = {
            "the draft id or the pick is missing": (draft == ABSENT) | (first == ABSENT),
            "the pack or pick number is impossible": (pack == ABSENT) | (pick == ABSENT),
            "the pack is impossibly large": sizes + pick * (1 + has_second) > MAX_PACK_SIZE,
            "the pick is not in the pack": is_seen & ~_holds(offered, first, second),
        }
        rows = self._without_repeats(
            np.flatnonzero(self._values.sound_rows(cells, faults)), draft, pack, pick
        )
        self._record(cells, rows, draft, pack, pick)
        self._vote_on_shape(rows, draft, pick, has_second, sizes * is_seen)
        self._remember_first_picks(cells, rows[(pack[rows] == 0) & (pick[rows] == 1)], draft)

        taken = np.repeat(rows, 1 + has_second[rows])
        is_second = np.diff(taken, prepend=-1) == 0
        cards = np.where(is_second, second[taken], first[taken])
        if not np.array_equal(taken, np.arange(len(cells))):
            offered = offered[taken]
        self._names.use(cards)
        self._names.use(offered.cards)
        return batch_of(
            PICKS,
            draft=draft[taken],
            pack_number=pack[taken] + 1,
            pick_number=pick[taken] + 1,
            position=1 + is_second,
            card=cards,
            pack=offered.to_arrow(is_null=~is_seen[taken]),
        )

    def finish(self) -> Iterator[Batch]:
        self._refuse_mixed_numbering()
        yield from self._recovered_first_picks()
        yield from self._names.spellings()
        if self._first_rows:
            yield self._drafts()
        yield from self._values.notes(self._repeats)
        yield from self._note_of_skill()

    def _refuse_mixed_numbering(self) -> None:
        """Refuse a file that counts from 0, if some draft has three packs but no pack 0 and no pick 0."""
        seen = self._state["picks_seen"]
        has_zero = (seen[:, 0] > 0) | (seen & 1).any(axis=1)
        from_one = np.count_nonzero(~has_zero & seen[:, 1:4].all(axis=1))
        if from_one:
            raise RefusedFileError(
                f"{from_one:,} of its drafts count packs and picks from 1, and the others from 0. "
                "Put each kind in a file of its own."
            )

    def _note_of_skill(self) -> Iterator[Batch]:
        missing = [name for name in SKILL_COLUMNS if name not in self._layout.texts]
        if missing:
            message = f"It has no column {' or '.join(missing)}, so its drafters count as of unknown skill."
            yield batch_of(NOTES, message=[message], rows_set_aside=[0])

    def _draft_keys(self, cells: Cells) -> Ints:
        keys = self._keys

        def key_of(text: str) -> int | None:
            source_id = None if is_missing(text) else label(text)
            return keys.setdefault(source_id, len(keys)) if source_id else None

        draft = integers(cells, "draft_id", key_of)
        if len(keys) > len(self._state):
            self._state = np.append(self._state, np.zeros(len(keys), _STATE))
        return draft

    def _without_repeats(self, rows: Ints, draft: Ints, pack: Ints, pick: Ints) -> Ints:
        slots = (draft[rows].astype(np.int64) * MAX_PACKS + pack[rows]) * MAX_PACK_SIZE + pick[rows]
        firsts = rows[np.sort(np.unique(slots, return_index=True)[1])]
        was_seen = self._state["picks_seen"][draft[firsts], pack[firsts]] >> pick[firsts] & 1
        fresh = firsts[was_seen == 0]
        self._repeats += len(rows) - len(fresh)
        return fresh

    def _record(self, cells: Cells, rows: Ints, draft: Ints, pack: Ints, pick: Ints) -> None:
        """Mark the picks as seen, and keep each new draft's first row, which describes it."""
        seen = self._state["picks_seen"]
        firsts = rows[np.unique(draft[rows], return_index=True)[1]]
        firsts = firsts[~seen[draft[firsts]].any(axis=1)]
        np.bitwise_or.at(seen, (draft[rows], pack[rows]), np.uint32(1) << pick[rows].astype(np.uint32))
        if len(firsts):
            self._first_rows.append(cells.text_rows(firsts).append_column("draft", pa.array(draft[firsts])))

    def _vote_on_shape(self, rows: Ints, draft: Ints, pick: Ints, has_second: Mask, sizes: Ints) -> None:
        self._state["is_pick_two"][draft[rows[has_second[rows]]]] = True
        rows = rows[sizes[rows] > 0]
        implied = sizes[rows] + pick[rows] * (1 + self._state["is_pick_two"][draft[rows]])
        np.add.at(self._state["size_votes"], (draft[rows], implied.clip(max=MAX_PACK_SIZE)), np.uint16(1))

    def _lacks_first_pick(self, draft: Ints | int) -> Mask:
        return self._state["picks_seen"][draft, 0] & 1 == 0

    def _remember_first_picks(self, cells: Cells, second_picks: Ints, draft: Ints) -> None:
        rows = second_picks[self._lacks_first_pick(draft[second_picks])]
        pools = cells.lists(self._layout.cards["pool"], rows)
        sizes = pools.sizes()  # a Pick-Two file's pools can leave out every `pick_2`
        fitting = np.flatnonzero((sizes > 0) & (sizes <= 1 + self._state["is_pick_two"][draft[rows]]))
        self._first_picks.update(
            zip(draft[rows[fitting]].tolist(), pools[fitting].to_arrow().to_pylist(), strict=True)
        )

    def _recovered_first_picks(self) -> Iterator[Batch]:
        found = [
            (draft, position, card)
            for draft, cards in self._first_picks.items()
            if self._lacks_first_pick(draft)
            for position, card in enumerate(cards, 1)
        ]
        if found:
            draft, position, card = np.array(found).T
            ones = np.ones_like(draft)
            self._names.use(card)
            yield batch_of(
                PICKS, draft=draft, pack_number=ones, pick_number=ones, position=position, card=card
            )

    def _drafts(self) -> Batch:
        texts = pa.concat_batches(self._first_rows)
        state = self._state[texts["draft"].to_numpy()]
        pack_size = state["size_votes"].argmax(axis=1)
        drafter = self._values.drafter(texts)
        return batch_of(
            DRAFTS,
            draft=texts["draft"],
            source=pa.repeat("17lands", len(texts)),
            **drafter,
            is_against_bots=pc.match_substring_regex(drafter["event_type"], "(?i)quick|bot"),
            pack_size=pa.array(pack_size, pa.int16(), mask=pack_size == 0),
            cards_per_pick=1 + state["is_pick_two"],
            event_wins=self._values.column(texts, "event_match_wins", whole, pa.int16()),
            event_losses=self._values.column(texts, "event_match_losses", whole, pa.int16()),
        )


def _from_zero(cells: Cells, name: str, first: int, count: int) -> Ints:
    """Read a column of up to `count` numbers that start at `first`, and count them from 0."""
    numbers = integers(cells, name, partial(whole, below=first + count))
    return np.where(numbers == ABSENT, ABSENT, numbers - first)


def _holds(packs: CardLists, first: Ints, second: Ints) -> Mask:
    """Tell whether each pack holds the one or two cards taken from it."""
    holds = packs.copies(first) > (first == second)
    if (second != ABSENT).any():
        holds &= (second == ABSENT) | (packs.copies(second) > 0)
    return holds


def _read_games(document: Document) -> Iterator[Batch]:
    with open_wide(document, GAME_FILE) as (layout, chunks):
        values = ValueReader(document)
        names = CardKeys(layout.spellings)
        for cells in chunks:
            yield _games(cells, layout, values, names)
    yield from values.notes()
    yield from names.spellings()


def _is_no_id(text: str) -> bool:
    return is_missing(text) or not label(text)


def _games(cells: Cells, layout: ColumnLayout, values: ValueReader, names: CardKeys) -> Batch:
    lists = {group: cells.lists(layout.cards[group]) for group in _LISTS}
    sizes = {group: cards.sizes() for group, cards in lists.items()}
    won = integers(cells, "won", parse_flag)
    faults = {
        "the draft id is missing": integers(cells, "draft_id", _is_no_id) == 1,
        "the result is missing": won == ABSENT,
        "the deck is empty": sizes["deck"] == 0,
        "it counts impossibly many cards": np.max(list(sizes.values()), axis=0) > MAX_DECK_SIZE,
    }
    rows = np.flatnonzero(values.sound_rows(cells, faults))
    if len(rows) < len(cells):
        lists = {group: cards[rows] for group, cards in lists.items()}
    for cards in lists.values():
        names.use(cards.cards)
    texts = cells.text_rows(rows)
    column = partial(values.column, texts)
    return batch_of(
        GAMES,
        **values.drafter(texts),
        **{
            ours: column(name, parse, GAMES.schema.field(ours).type) for ours, (name, parse) in _FACTS.items()
        },
        **{group: cards.to_arrow() for group, cards in lists.items()},
        game_time=column("game_time", values.time, TIME),
        is_win=pa.array(won[rows] == 1),
    )


DRAFT_READER = Reader(
    "17lands-drafts", 3, DRAFT_FILE.recognises, _read_drafts, "17Lands draft files", CHECKED_BYTES
)
GAME_READER = Reader(
    "17lands-games", 1, GAME_FILE.recognises, _read_games, "17Lands game files", CHECKED_BYTES
)
