"""The meaning of text cells, a count of those that have none, and a file's card keys."""

import datetime as dt
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.cards.names import letters_of
from pipeline.errors import RefusedFileError
from pipeline.logs.schema import NOTES, SPELLINGS, TIME, Batch, Document, batch_of
from pipeline.logs.seventeenlands.cells import Cells, Ints, Mask, clean
from pipeline.text.decode import lines
from pipeline.text.table import MAX_COLUMNS, column_key, plain_cell
from pipeline.text.values import (
    YEARS,
    is_ambiguous,
    is_day_first,
    is_missing,
    parse_number,
    parse_time,
    parse_whole,
)

SKILL_COLUMNS = ("user_n_games_bucket", "user_game_win_rate_bucket")
DRAFTER_COLUMNS = ("expansion", "event_type", "draft_time", "rank", *SKILL_COLUMNS)

ABSENT = -1
MAX_TEXT = 200
FEW_ROWS = 10
MAX_SHARE_SET_ASIDE = 0.2

Parser = Callable[[str], Any]
MAX_CARDS = 2 * MAX_COLUMNS


def label(text: str) -> str | None:
    text = " ".join(text.split())
    return text if 0 < len(text) <= MAX_TEXT and text.isprintable() else None


def code(text: str) -> str | None:
    return label(unicodedata.normalize("NFKC", text).upper().rstrip("."))


def rank(text: str) -> str | None:
    return label(text.lower())


@lru_cache(maxsize=1024)
def whole(text: str, below: int = 1 << 15) -> int | None:
    number = parse_whole(text)
    return number if number is not None and 0 <= number < below else None


@lru_cache(maxsize=1024)
def share(text: str) -> float | None:
    """Read a share from 0 to 1, rounded so that `0.5999999999999999` passes a test for 0.6."""
    number = parse_number(text)
    return round(number, 6) if number is not None and 0 <= number <= 1 else None


def integers(cells: Cells, name: str, parse: Callable[[str], int | None]) -> Ints:
    """Return a column as integers, with ABSENT where `parse` gives None. It sees each distinct cell once."""
    if name not in cells.texts:
        return np.full(len(cells), ABSENT, np.int32)
    coded = cells.texts[name].dictionary_encode()
    values = [parse(clean(cell)) for cell in coded.dictionary.to_pylist()]
    return np.array([ABSENT if value is None else value for value in values], np.int32).take(coded.indices)


class ValueReader:
    """Reads one document's descriptive columns, and keeps count of what it cannot use."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._rows = 0
        self._set_aside: Counter[str] = Counter()
        self._first_row: dict[str, int] = {}
        self._unread: dict[str, str] = {}

    def column(self, texts: pa.RecordBatch, name: str, parse: Parser, kind: pa.DataType) -> pa.Array:
        """Return a column, with null for a cell that is empty or makes no sense."""
        if name not in texts.column_names:
            return pa.nulls(len(texts), kind)
        coded = texts[name].dictionary_encode()
        values: list[Any] = []
        for text in map(clean, coded.dictionary.to_pylist()):
            if is_missing(text):
                values.append(None)
                continue
            values.append(parse(text))
            if values[-1] is None:
                self._unread.setdefault(name, text)
        return pa.array(values, kind).take(coded.indices)

    def drafter(self, texts: pa.RecordBatch) -> dict[str, pa.Array]:
        """Return the columns that draft files and game files share."""
        column = partial(self.column, texts)
        return {
            "source_id": column("draft_id", label, pa.string()),
            "set_code": column("expansion", code, pa.string()),
            "event_type": column("event_type", label, pa.string()),
            "drafted_at": column("draft_time", self.time, TIME),
            "rank": column("rank", rank, pa.string()),
            "games": column("user_n_games_bucket", partial(whole, below=1 << 31), pa.int32()),
            "win_rate": column("user_game_win_rate_bucket", share, pa.float64()),
        }

    def time(self, text: str) -> dt.datetime | None:
        return parse_time(text) or (parse_time(text, self._day_first) if is_ambiguous(text) else None)

    @cached_property
    def _day_first(self) -> bool | None:
        with self._document.open() as stream:
            return is_day_first(lines(stream))

    def sound_rows(self, cells: Cells, faults: dict[str, Mask]) -> Mask:
        """Return the rows with no fault. The others are counted under their first. Call it once for each chunk."""
        is_sound = np.ones(len(cells), bool)
        for cause, has_fault in {
            "a card count is not a number": cells.has_unreadable_count(),
            **faults,
        }.items():
            rows = np.flatnonzero(has_fault & is_sound)
            if len(rows):
                self._set_aside[cause] += len(rows)
                self._first_row.setdefault(cause, self._rows + rows[0] + 1)
                is_sound[rows] = False
        self._rows += len(cells)
        return is_sound

    def notes(self, repeats: int = 0) -> Iterator[Batch]:
        """Yield notes of what was left out, or refuse the file if that is more than a few rows."""
        causes = {
            f"{cause} (first in data row {self._first_row[cause]:,})": rows
            for cause, rows in self._set_aside.most_common()
        }
        faulty = self._set_aside.total()
        if faulty > max(FEW_ROWS, MAX_SHARE_SET_ASIDE * self._rows) or 0 < faulty == self._rows:
            raise RefusedFileError(
                f"{faulty:,} of its {self._rows:,} rows are inconsistent, mostly because "
                f"{next(iter(causes))}. Download the file again."
            )
        if repeats:
            causes["the same pick is in an earlier row"] = repeats
        notes = {
            f"{rows:,} {'rows' if rows > 1 else 'row'} set aside: {cause}.": rows
            for cause, rows in causes.items()
        }
        for name, text in self._unread.items():
            fault = "could be day first or month first" if is_ambiguous(text) else "cannot be read"
            remedy = (
                f" Write dates as 2024-01-31, from {YEARS[0]} to {YEARS[-1]}."
                if name.endswith("_time")
                else ""
            )
            notes[f"Cells of {name} such as {text[:40]!r} {fault}, and count as unknown.{remedy}"] = 0
        if notes:
            yield batch_of(NOTES, message=list(notes), rows_set_aside=list(notes.values()))


def _letters(spelling: str) -> str:
    """Give a name's letters. Those of an Alchemy card keep its `A-`, since it has a column of its own."""
    return letters_of(spelling.replace("-", " "))


class CardKeys:
    def __init__(self, spellings: tuple[str, ...]) -> None:
        self._spellings = [unicodedata.normalize("NFC", spelling) for spelling in spellings]
        self._exact = {spelling: card for card, spelling in enumerate(self._spellings)}
        self._loose = {column_key(spelling): card for spelling, card in self._exact.items()}
        self._by_letters = {_letters(spelling): card for spelling, card in self._exact.items()}
        self._is_used = np.zeros(MAX_CARDS, bool)

    def card(self, text: str) -> int | None:
        """Return the key of a picked card. A header can lose case and punctuation, so the row's spelling wins."""
        if text in self._exact:
            return self._exact[text]
        spelling = label(plain_cell(text))
        if not spelling or is_missing(spelling):
            return None
        if len(self._exact) >= MAX_CARDS:
            raise RefusedFileError(f"it names more than {MAX_CARDS:,} cards. Check its pick column.")
        nearest = self._by_letters.get(_letters(spelling), len(self._spellings))
        card = self._loose.setdefault(column_key(spelling), nearest)
        self._exact[text] = card
        if card == len(self._spellings):
            self._spellings.append(spelling)
        elif not (spelling.isupper() or spelling.islower()):
            self._spellings[card] = spelling
        return card

    def use(self, cards: Ints) -> None:
        self._is_used[cards] = True

    def spellings(self) -> Iterator[Batch]:
        """Yield the spellings of the cards in use, since a header also lists cards that were never seen."""
        cards = np.flatnonzero(self._is_used)
        if len(cards):
            yield batch_of(SPELLINGS, card=cards, spelling=[self._spellings[card] for card in cards])
