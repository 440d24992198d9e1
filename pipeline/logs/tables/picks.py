"""A table of picks. Its rows come in any order, so they are gathered as numbers in a scratch database.

The queries in sql/tables/ then find how the table counts, which rows repeat, and which share a turn.
"""

import unicodedata
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import CARD, DRAFTS, PICKS, SPELLINGS, Batch, batch_of
from pipeline.logs.seat import MAX_PACK, MAX_ROUNDS
from pipeline.logs.seventeenlands.values import FEW_ROWS, MAX_CARDS, MAX_SHARE_SET_ASIDE, code, label, whole
from pipeline.logs.tables.cells import A_FLAG, A_TIME, AN_ID, Cells, Mask, flag, hashed_id, identifier
from pipeline.logs.tables.files import ROWS_AT_ONCE, Table
from pipeline.queries import MEMORY_LIMIT, NO_EXTENSIONS, Connection, interruptible, query
from pipeline.text.values import parse_set_code

NEEDED = ("set_code", "draft_id", "pack_number", "pick_number", "card", "pack")
OPTIONAL = (
    "account_id",
    "drafted_at",
    "pod_size",
    "event_type",
    "is_against_bots",
    "is_auto_pick",
    "position",
)
SOURCE = "table"

_A_NAME = "a text of up to 200 characters"


def read(table: Table) -> Iterator[Batch]:
    cells = Cells(table, (*NEEDED, *OPTIONAL))
    encoder = _Encoder(cells)
    with _scratch_database() as scratch:
        scratch.execute(query("tables/scratch"))
        for _ in cells.batches():
            scratch.register("batch", encoder.sound_rows())
            scratch.execute(query("tables/add_batch"))
        encoder.refuse_split_names()
        repeats = _arrange(scratch, cells)
        _refuse_many_faults(cells)
        for rows in scratch.sql(query("tables/picks")).to_arrow_reader(ROWS_AT_ONCE):
            yield Batch(PICKS, rows.cast(PICKS.schema))
        yield encoder.drafts(scratch.sql(query("tables/drafts")).to_arrow_table())
    yield encoder.spellings()
    yield from cells.notes(repeats)


@contextmanager
def _scratch_database() -> Iterator[Connection]:
    """Open a database that spills to a temporary folder. Lack of room is raised as the machine's fault."""
    with TemporaryDirectory() as folder:
        config: dict[str, Any] = NO_EXTENSIONS | {
            "temp_directory": folder,
            "memory_limit": MEMORY_LIMIT,
            "threads": 1,
        }
        try:
            with duckdb.connect(config=config) as connection, interruptible(connection):
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise OSError(f"there is no room for a table's rows in {folder}") from error


def _arrange(scratch: Connection, cells: Cells) -> int:
    """Number the picks from 1 and put each turn's cards in order. Give the number of rows that were repeats."""
    _refuse_if_any(
        scratch,
        "mixed_facts",
        "data rows {:,} and {:,} are of one draft, but differ in {}. A draft is one seat: give each its own draft_id.",
    )
    scratch.execute(query("tables/numbering"))
    _refuse_if_any(
        scratch,
        "mixed_numbering",
        "{} counts from 0 in data row {:,}, but the draft of data row {:,} may count from 1. Count all from 1.",
    )
    scratch.execute(query("tables/turns"))
    _refuse_if_any(
        scratch,
        "rival_picks",
        "data rows {:,} and {:,} give different cards or packs for one pick of a draft. "
        "Remove the wrong one. If they are of two seats, give each seat its own draft_id.",
    )
    scratch.execute(query("tables/shapes"))
    oversized = scratch.sql("SELECT data_row FROM oversized").fetchnumpy()["data_row"]
    cells.count_faults("pack is too large for its pick_number", np.asarray(oversized))
    ((repeats,),) = scratch.sql(
        "SELECT (SELECT count(*) FROM shared_rows) - count(*) FROM shared_picks"
    ).fetchall()
    return repeats


def _refuse_if_any(scratch: Connection, name: str, message: str) -> None:
    found = scratch.execute(query(f"tables/{name}")).fetchall()
    if found:
        raise RefusedFileError(message.format(*found[0]))


def _refuse_many_faults(cells: Cells) -> None:
    faulty = cells.faults.total()
    if faulty > max(FEW_ROWS, MAX_SHARE_SET_ASIDE * cells.rows) or 0 < faulty == cells.rows:
        ((cause, _),) = cells.faults.most_common(1)
        raise RefusedFileError(
            f"{faulty:,} of its {cells.rows:,} rows are wrong, mostly because {cells.described(cause)}. "
            "Mend them, and load the table again."
        )


class _Keys(dict[Any, int]):
    """Numbers values from 0, as they come."""

    def key(self, value: Hashable) -> int | None:
        return None if value is None else self.setdefault(value, len(self))

    def of(self, parse: Callable[[str], Hashable]) -> Callable[[str], int | None]:
        """Make a parser that gives the key of what `parse` gives."""
        return lambda text: self.key(parse(text))

    def values_at(self, keys: pa.Array) -> pa.Array:
        return pa.array(list(self), pa.string()).take(keys)


class _Encoder:
    """Turns a table's cells into numbers, and the drafts' numbers back into text."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._texts = {key: _Keys() for key in ("set_code", "draft_id", "account_id", "event_type")}
        self._drafts = _Keys()  # by the key of the set and that of the id, in one number
        self._cards = _Keys()  # by name, in any case
        self._spellings: list[str] = []

    def sound_rows(self) -> pa.RecordBatch:
        """Encode the current batch, without its wrong rows."""
        cells = self._cells
        texts = self._texts
        small = pa.int16()
        set_key = cells.needed("set_code", texts["set_code"].of(_set_code), pa.int64(), _A_NAME)
        id_key = cells.needed("draft_id", texts["draft_id"].of(identifier), pa.int64(), AN_ID)
        columns = {
            "data_row": cells.row_numbers,
            "pack_number": cells.needed(
                "pack_number", _pack_number, small, f"a whole number up to {MAX_ROUNDS}"
            ),
            "pick_number": cells.needed(
                "pick_number", _pick_number, small, f"a whole number up to {MAX_PACK}"
            ),
            "card": cells.needed("card", self._card, CARD, _A_NAME),
            "account_id": cells.optional("account_id", texts["account_id"].of(hashed_id), pa.int32(), AN_ID),
            "event_type": cells.optional("event_type", texts["event_type"].of(label), pa.int32(), _A_NAME),
            "pod_size": cells.optional("pod_size", _pod_size, small, f"a whole number from 2 to {MAX_PACK}"),
            "is_against_bots": cells.optional("is_against_bots", flag, pa.bool_(), A_FLAG),
            "is_auto_pick": cells.optional("is_auto_pick", flag, pa.bool_(), A_FLAG),
        }
        columns["pack"] = self._packs(columns["card"])
        columns["position"], _ = cells.parsed("position", cells.batch["position"], whole, small)
        columns["drafted_at"], is_unreadable = cells.times("drafted_at")
        cells.note(f"Where drafted_at is not {A_TIME}, as in {{row}}, it counts as unknown.", is_unreadable)
        columns["draft"] = pc.add(pc.shift_left(set_key, 32), id_key)
        rows = pa.record_batch(columns)
        if not cells.is_sound.all():
            rows = rows.filter(cells.is_sound)
        coded = rows["draft"].dictionary_encode()
        drafts = pa.array(map(self._drafts.key, coded.dictionary.to_pylist()), pa.int32())
        return rows.drop_columns("draft").append_column("draft", drafts.take(coded.indices))

    def drafts(self, rows: pa.Table) -> Batch:
        columns = {name: rows[name].combine_chunks() for name in rows.column_names}
        both_keys = np.fromiter(self._drafts, np.int64)[columns["draft"].to_numpy()]
        set_keys, id_keys = np.divmod(both_keys, 1 << 32)
        set_codes = self._texts["set_code"].values_at(set_keys)
        columns["set_code"] = pc.if_else(pc.equal(set_codes, "UNKNOWN"), None, set_codes)  # as `picks` has it
        columns["source_id"] = self._texts["draft_id"].values_at(id_keys)
        columns["account"] = self._texts["account_id"].values_at(columns.pop("account_id"))
        columns["event_type"] = self._texts["event_type"].values_at(columns["event_type"])
        return batch_of(DRAFTS, **columns, source=pa.repeat(SOURCE, len(rows)))

    def spellings(self) -> Batch:
        return batch_of(SPELLINGS, card=range(len(self._spellings)), spelling=self._spellings)

    def refuse_split_names(self) -> None:
        """Refuse lists in which a name's commas were not quoted, so that its parts would pass for cards."""
        for name in self._cards:
            if "," in name and all(part.strip() in self._cards for part in name.split(",")):
                raise RefusedFileError(
                    f"pack has {self._spellings[self._cards[name]]!r} in parts, as if it were several cards. "
                    "Write each pack as a JSON array, with quotes around each name."
                )

    def _packs(self, taken: pa.Array) -> pa.ListArray:
        """Encode the packs, and check that each holds the card taken. An empty one was not seen."""
        cells = self._cells
        packs = cells.batch["pack"]
        sizes = packs.value_lengths().fill_null(0).to_numpy()
        cards, _ = cells.parsed("card", packs.flatten(), self._card, CARD)
        cards = cards.fill_null(-1).to_numpy()
        offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
        has_wrong_card = _in_each_list(cards < 0, offsets)
        has_taken = _in_each_list(cards == np.repeat(taken.fill_null(-1).to_numpy(), sizes), offsets)
        cells.fault("pack is not a JSON or Postgres array of names", has_wrong_card)
        cells.fault(f"pack has over {MAX_PACK} cards", sizes > MAX_PACK)
        cells.fault("card is not in pack", (sizes > 0) & ~has_taken)
        cells.note("Picks with an empty pack, as in {row}, count only towards the pool.", sizes == 0)
        return pa.ListArray.from_arrays(offsets, cards.astype(np.uint16), mask=pa.array(sizes == 0))

    def _card(self, text: str) -> int | None:
        spelling = label(unicodedata.normalize("NFC", text))
        if spelling is None:
            return None
        card = self._cards.key(spelling.casefold())
        if card == len(self._spellings):
            self._spellings.append(spelling)
        if len(self._spellings) > MAX_CARDS:
            raise RefusedFileError(
                f"it names more than {MAX_CARDS:,} cards. Check its columns card and pack."
            )
        return card


def _in_each_list(is_found: Mask, offsets: NDArray[np.int32]) -> Mask:
    """Tell which of the lists that lie between `offsets` have a found element."""
    return np.diff(np.searchsorted(np.flatnonzero(is_found), offsets)) > 0


def _set_code(text: str) -> str | None:
    return code(parse_set_code(text))


def _pack_number(text: str) -> int | None:
    return whole(text, MAX_ROUNDS + 1)


def _pick_number(text: str) -> int | None:
    return whole(text, MAX_PACK + 1)


def _pod_size(text: str) -> int | None:
    seats = whole(text, MAX_PACK + 1)
    return seats if seats and seats > 1 else None
