"""What each column of a wide file holds, and some of its rows with the zeros left out."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvHeader, find_header

# A column's role is one of these, or its place among the text columns that are kept.
COUNT = -1
IGNORED = -2

OLD_NAMES = {
    "user_rank": "rank",
    "user_n_matches_bucket": "user_n_games_bucket",
    "user_match_win_rate_bucket": "user_game_win_rate_bucket",
    "user_win_rate_bucket": "user_game_win_rate_bucket",
}
MAX_COUNT = 99
UNREADABLE = 255  # stands for a count that is not a whole number from 0 to MAX_COUNT
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class WideFormat:
    """Draft files or game files."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    groups: tuple[str, ...]  # prefixes of the count columns; the first marks this kind of file

    def is_header(self, keys: Sequence[str]) -> bool:
        marks = sum(key.startswith(f"{self.groups[0]}_") for key in keys)
        return marks >= 10 or (marks > 0 and any(key in self.required for key in keys))

    def recognises(self, text: str) -> bool:
        if self.groups[0] not in text.lower().replace(" ", "_") or text.lstrip().startswith(("{", "[")):
            return False
        return find_header(text, self.is_header) is not None


@dataclass(frozen=True)
class ColumnLayout:
    delimiter: str
    roles: NDArray[np.int32]  # (columns,)
    texts: tuple[str, ...]  # the text columns that are kept
    spellings: tuple[str, ...]  # by card key
    cards: Mapping[str, NDArray[np.int32]]  # for each group, each column's card key, or -1

    @property
    def width(self) -> int:
        return len(self.roles)


def lay_out(header: CsvHeader, kind: WideFormat) -> ColumnLayout:
    keys = header.keys
    prefix = re.compile(f"({'|'.join(kind.groups)})_(.+)".replace("_", "[_ ]"), re.IGNORECASE | re.ASCII)
    roles = np.full(len(keys), IGNORED, np.int32)
    cards = {group: np.full(len(keys), -1, np.int32) for group in kind.groups}
    texts: list[str] = []
    spellings: dict[str, int] = {}
    seen: set[str] = set()
    for column, (name, key) in enumerate(zip(header.names, keys, strict=True)):
        if key in OLD_NAMES and OLD_NAMES[key] not in [*keys, *texts]:
            key = OLD_NAMES[key]
        count = prefix.fullmatch(name)
        if key in kind.required + kind.optional:
            roles[column] = len(texts)
            name = key
            texts.append(key)
        elif count:
            roles[column] = COUNT
            group = count[1].lower().replace(" ", "_")
            cards[group][column] = spellings.setdefault(count[2], len(spellings))
        else:
            continue
        if name in seen:
            raise RefusedFileError(f"it has two columns named {name[:80]!r}. Remove one.")
        seen.add(name)
    missing = [key for key in kind.required if key not in texts]
    if missing:
        raise RefusedFileError(
            f"it looks like a 17Lands {kind.name} file, but has no column {', '.join(missing)}. "
            "Restore the header, or download the file again."
        )
    return ColumnLayout(header.delimiter, roles, tuple(texts), tuple(spellings), cards)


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
        """Copy some rows' text cells, so that they outlive the parser's buffers."""
        return pa.record_batch(dict(self.texts)).take(rows)

    def has_unreadable_count(self) -> Mask:
        found = np.zeros(len(self), bool)
        found[np.searchsorted(self.starts, np.flatnonzero(self.counts == UNREADABLE), "right") - 1] = True
        return found

    def lists(self, card_of_column: Ints, rows: Ints | None = None) -> "CardLists":
        """Return the cards that one group of columns counts, in all rows or in some."""
        starts = self.starts
        columns = self.columns
        counts = self.counts
        if rows is not None:
            starts, entries = _gather(starts, rows)
            columns = columns[entries]
            counts = counts[entries]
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
        """Return how many of its own card each row holds."""
        is_match = self.cards == np.repeat(card_of_row, np.diff(self.starts))
        return np.diff(_totals(self.counts * is_match)[self.starts])

    def to_arrow(self, is_null: Mask | None = None) -> pa.ListArray:
        """Convert to Arrow lists with one entry a copy."""
        starts = _totals(self.counts)[self.starts]
        cards = np.repeat(self.cards, self.counts)
        if is_null is None or not is_null.any():
            return pa.ListArray.from_arrays(starts, cards)
        rows = pa.array(np.arange(len(is_null)), mask=is_null)
        return pa.ListArray.from_arrays(starts, cards).take(rows)


@lru_cache(maxsize=4096)
def clean(cell: bytes) -> str:
    """Decode and trim a cell. Both parsers leave the quotes on one that follows a space."""
    text = cell.decode(errors="replace").strip()
    if cell.startswith(b' "') and text.endswith('"'):
        text = text[1:-1].replace('""', '"').strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _totals(values: Ints) -> Ints:
    return np.cumulative_sum(values, dtype=np.int32, include_initial=True)


def _gather(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return new starts for `rows`, and the old places of their entries."""
    lengths = starts[rows + 1] - starts[rows]
    gathered = _totals(lengths)
    return gathered, np.arange(gathered[-1]) + np.repeat(starts[rows] - gathered[:-1], lengths)
