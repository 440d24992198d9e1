"""The meaning of a table's cells, and a count of the rows that have a wrong one."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipeline.logs.schema import NOTES, TIME, Batch, batch_of
from pipeline.logs.seat import opaque
from pipeline.logs.seventeenlands.values import label
from pipeline.logs.tables.files import Table
from pipeline.text.table import column_key, plain_cell
from pipeline.text.values import epoch_time, is_ambiguous, is_day_first, is_missing, parse_flag, parse_time

Mask = NDArray[np.bool_]
Parser = Callable[[str], Any]  # gives None for a text that makes no sense

AN_ID = "a text of up to 200 characters or a number with all its digits"
A_FLAG = "true or false"
A_TIME = "a time such as 2024-01-31 18:30:00"

MAX_COLUMNS_NAMED = 10
CACHED_CELLS = 1 << 19

_POSTGRES_NULL = r"\N"
_LETTER_FLAGS = {"t": True, "y": True, "f": False, "n": False}
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_EXPONENT = re.compile(r"-?\d([.,]\d+)?[eE]\+\d+")
_EPOCH_COUNT = re.compile(r"(\d{9,19})(\.\d*)?")
_MILLISECOND_DIGITS = 13


def identifier(text: str) -> str | None:
    """Read an id as text, so 007 is not 7. pandas writes 7 as 7.0. An id that was rounded gives None."""
    number = _WHOLE_FLOAT.fullmatch(text)
    if number:
        return number[1] if abs(float(text)) < 2**53 else None
    return None if _EXPONENT.fullmatch(text) else label(text)


def hashed_id(text: str) -> str | None:
    plain = identifier(text)
    return plain and opaque("table", plain)


def flag(text: str) -> bool | None:
    return _LETTER_FLAGS.get(text.lower(), parse_flag(text))


class Cells:
    """Reads a table's columns a batch at a time, and notes the rows that are wrong."""

    def __init__(self, table: Table, keys: Sequence[str]) -> None:
        self._table = table
        self._keys = keys
        self._parsers: dict[str, Callable[[str], tuple[Any, bool]]] = {}
        self._notes: dict[str, str] = {}
        self._first_rows: dict[str, int] = {}
        self.faults = Counter[str]()
        self.rows = 0  # not counting empty ones

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield each batch, which the other methods then read. Empty rows and repeats of the header are dropped."""
        first_row = 1
        for batch in self._table.batches(self._keys):
            is_filled = self._is_filled(batch)
            self.batch = batch if is_filled.all() else batch.filter(is_filled)
            self.row_numbers = first_row + np.flatnonzero(is_filled)
            self.is_sound = np.ones(len(self.batch), bool)
            first_row += len(batch)
            self.rows += len(self.batch)
            yield self.batch

    def needed(self, key: str, parse: Parser, kind: pa.DataType, expected: str) -> pa.Array:
        """Read a column in which every cell must make sense. `expected` says what a cell should be."""
        values = self.optional(key, parse, kind, expected)
        self.fault(f"{key} is empty", as_mask(values.is_null()))
        return values

    def optional(self, key: str, parse: Parser, kind: pa.DataType, expected: str) -> pa.Array:
        """Read a column in which a cell may be empty."""
        values, is_wrong = self.parsed(key, self.batch[key], parse, kind)
        self.fault(f"{key} is not {expected}", is_wrong)
        return values

    def times(self, key: str) -> tuple[pa.Array, Mask]:
        """Read a column of times, and tell which cannot be read."""
        column = self.batch[key]
        if pa.types.is_timestamp(column.type):
            return column, np.zeros(len(column), bool)
        return self.parsed(key, column, self._time, TIME)

    def parsed(self, key: str, texts: pa.Array, parse: Parser, kind: pa.DataType) -> tuple[pa.Array, Mask]:
        """Parse each distinct text once. Give the values, and where a text that is not missing made no sense."""
        if texts.null_count == len(texts):
            return pa.nulls(len(texts), kind), np.zeros(len(texts), bool)
        if key not in self._parsers:
            self._parsers[key] = _cached(parse)
        coded = texts.dictionary_encode()
        results = list(map(self._parsers[key], coded.dictionary.cast(pa.string()).to_pylist()))
        values = pa.array([value for value, _ in results], kind)
        is_wrong = np.array([is_wrong for _, is_wrong in results], bool)
        if not is_wrong.any():
            return values.take(coded.indices), np.zeros(len(texts), bool)
        return values.take(coded.indices), as_mask(pa.array(is_wrong).take(coded.indices))

    def fault(self, cause: str, has_fault: Mask) -> None:
        """Mark rows of the batch as wrong. Each is counted under its first fault."""
        rows = np.flatnonzero(has_fault & self.is_sound)
        self.is_sound[rows] = False
        self.count_faults(cause, self.row_numbers[rows])

    def count_faults(self, cause: str, row_numbers: NDArray[np.int64]) -> None:
        if len(row_numbers):
            self.faults[cause] += len(row_numbers)
            self._first_rows.setdefault(cause, int(row_numbers.min()))

    def described(self, cause: str) -> str:
        return f"{cause} (first in data row {self._first_rows[cause]:,})"

    def note(self, text: str, applies: Mask) -> None:
        """Note something of rows that are kept, once, with the first of them in place of `{row}`."""
        rows = self.row_numbers[applies & self.is_sound]
        if len(rows):
            self._notes.setdefault(text, text.format(row=f"data row {rows[0]:,}"))

    def notes(self, repeats: int = 0) -> Iterator[Batch]:
        """Yield notes of the rows and the columns that were left out."""
        causes = {self.described(cause): rows for cause, rows in self.faults.most_common()}
        if repeats:
            causes["the same pick is in an earlier row"] = repeats
        notes = {
            f"{rows:,} {'rows' if rows > 1 else 'row'} set aside: {cause}.": rows
            for cause, rows in causes.items()
        }
        notes |= dict.fromkeys(self._notes.values(), 0)
        others = [key[:40] for key in self._table.keys if key and key not in self._keys]
        if others:
            more = ", and more" if len(others) > MAX_COLUMNS_NAMED else ""
            notes[f"Columns passed over: {', '.join(others[:MAX_COLUMNS_NAMED])}{more}."] = 0
        if notes:
            yield batch_of(NOTES, message=list(notes), rows_set_aside=list(notes.values()))

    def _is_filled(self, batch: pa.RecordBatch) -> Mask:
        """Tell which rows are neither empty nor a repeat of the header, which the first two columns show."""
        is_filled = np.logical_or.reduce([as_mask(column.is_valid()) for column in batch.columns])
        first_two = self._keys[:2]
        if not all(pa.types.is_string(batch[key].type) for key in first_two):
            return is_filled
        headings = {column_key(heading): heading for heading in self._table.headings}
        is_header = np.logical_and.reduce([as_mask(pc.equal(batch[key], headings[key])) for key in first_two])
        return is_filled & ~is_header

    def _time(self, text: str) -> dt.datetime | None:
        count = _EPOCH_COUNT.fullmatch(text)
        if count:  # seconds, or a finer unit
            return epoch_time(int(count[1][:_MILLISECOND_DIGITS]))
        return parse_time(text) or (parse_time(text, self._day_first) if is_ambiguous(text) else None)

    @cached_property
    def _day_first(self) -> bool | None:
        keys = [key for key in self._keys if key.endswith("_at")]
        columns = (batch[0].unique().drop_null() for batch in self._table.batches(keys))
        return is_day_first(text for column in columns for text in column.to_pylist())


def as_mask(flags: pa.Array) -> Mask:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _cached(parse: Parser) -> Callable[[str], tuple[Any, bool]]:
    @lru_cache(CACHED_CELLS)
    def value_and_is_wrong(cell: str) -> tuple[Any, bool]:
        text = plain_cell(cell.strip())
        if is_missing(text) or text == _POSTGRES_NULL:
            return None, False
        value = parse(text)
        return value, value is None

    return value_and_is_wrong
