"""Some rows of a wide file, with the zeros left out."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.text.decode import decode_fragment

MAX_COUNT = 99
UNREADABLE = 255  # stands for a count that is not a whole number from 0 to MAX_COUNT

Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cells:
    """Row `r` has `counts[i]` in `columns[i]`, for `i` from `starts[r]` up to `starts[r + 1]`."""

    texts: Mapping[str, pa.BinaryArray]
    starts: Ints
    columns: Ints
    counts: Ints

    def __len__(self) -> int:
        return len(self.starts) - 1

    def text_rows(self, rows: Ints) -> pa.RecordBatch:
        """A copy, which outlives the parser's buffers."""
        return pa.record_batch(dict(self.texts)).take(rows)

    def has_unreadable_count(self) -> Mask:
        found = np.zeros(len(self), bool)
        found[np.searchsorted(self.starts, np.flatnonzero(self.counts == UNREADABLE), "right") - 1] = True
        return found

    def lists(self, card_of_column: Ints, rows: Ints | None = None) -> "CardLists":
        """The cards that one group of columns counts, in all rows or in some."""
        starts, columns, counts = self.starts, self.columns, self.counts
        if rows is not None:
            starts, entries = _gather(starts, rows)
            columns, counts = columns[entries], counts[entries]
        cards = card_of_column.take(columns)
        entries = np.flatnonzero(cards >= 0)
        return CardLists(np.searchsorted(entries, starts), cards.take(entries), counts.take(entries))


@dataclass(frozen=True)
class CardLists:
    """A list of cards for each row, laid out as in `Cells`."""

    starts: Ints
    cards: Ints
    counts: Ints

    def __getitem__(self, rows: Ints) -> Self:
        starts, entries = _gather(self.starts, rows)
        return type(self)(starts, self.cards.take(entries), self.counts.take(entries))

    def sizes(self) -> Ints:
        return np.diff(_totals(self.counts)[self.starts])

    def copies(self, card_of_row: Ints) -> Ints:
        """How many of its own card each row holds."""
        is_match = self.cards == np.repeat(card_of_row, np.diff(self.starts))
        return np.diff(_totals(self.counts * is_match)[self.starts])

    def to_arrow(self, is_null: Mask | None = None) -> pa.ListArray:
        """One entry a copy."""
        starts, cards = _totals(self.counts)[self.starts], np.repeat(self.cards, self.counts)
        if is_null is None or not is_null.any():
            return pa.ListArray.from_arrays(starts, cards)
        rows = pa.array(np.arange(len(is_null)), mask=is_null)
        return pa.ListArray.from_arrays(starts, cards).take(rows)


@lru_cache(maxsize=4096)
def clean(cell: bytes) -> str:
    """A cell's text. Both parsers leave the quotes on one that follows a space."""
    text = decode_fragment(cell).strip()
    if cell.startswith(b' "') and text.endswith('"'):
        text = text[1:-1].replace('""', '"').strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _totals(values: Ints) -> Ints:
    return np.cumulative_sum(values, dtype=np.int32, include_initial=True)


def _gather(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """New starts for `rows`, and the old places of their entries."""
    lengths = starts[rows + 1] - starts[rows]
    gathered = _totals(lengths)
    return gathered, np.arange(gathered[-1]) + np.repeat(starts[rows] - gathered[:-1], lengths)
