"""The fast parser: one pass over the bytes, which takes one-digit counts four at a time.

It reads only plain lines, as 17Lands writes them, and declines a chunk that holds anything else. The strict
parser then reads that chunk, or says what is wrong with it.

A chunk ends in a line end, at which every byte loop stops, so no index passes the chunk's end.
"""

from contextlib import suppress

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from pipeline.logs.seventeenlands.cells import COUNT, Cells, ColumnLayout

DECLINED = -1
LF, CR, QUOTE, POINT, ZERO, NINE = b'\n\r".09'
CELLS_A_WORD = 4  # a 64-bit word holds "0,0,0,0,", first cell lowest
LOW_NIBBLES = np.uint64(0x000F_000F_000F_000F)
SIXES = np.uint64(0x0006_0006_0006_0006)  # added to a nibble above 9, this carries out of it

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Words = NDArray[np.uint64]


class Scanner:
    """Parses chunks of up to `capacity` bytes into buffers that the next chunk overwrites."""

    def __init__(self, layout: ColumnLayout, capacity: int) -> None:
        self._layout = layout
        self._runs = _words_in_runs(layout.roles)
        self._busy = np.empty_like(self._runs)
        self._zeros = np.frombuffer(f"0{layout.delimiter}".encode() * 4, np.uint64)[0]
        # A cell takes at least one byte, and a count above zero two. Pages never written cost no memory.
        rows = capacity // layout.width + 2
        self._starts = np.zeros(rows, np.int32)
        self._columns = np.empty(capacity // 2 + 1, np.int32)
        self._counts = np.empty(capacity // 2 + 1, np.uint8)
        self._text_starts = np.zeros((len(layout.texts), rows), np.int32)
        self._texts = np.empty((len(layout.texts), capacity), np.uint8)

    def parse(self, chunk: memoryview) -> Cells | None:
        assert len(chunk) <= self._texts.shape[1]
        assert chunk[-1] in (LF, CR)
        data = np.frombuffer(chunk, np.uint8)
        words = np.ndarray(max(len(chunk) - 7, 0), np.uint64, chunk, strides=(1,))  # one at every byte
        rows = _scan(
            data,
            words,
            ord(self._layout.delimiter),
            self._zeros,
            self._layout.roles,
            self._runs,
            self._busy,
            self._starts,
            self._columns,
            self._counts,
            self._text_starts,
            self._texts,
        )
        if rows == DECLINED:
            return None
        texts = {
            name: pa.Array.from_buffers(pa.binary(), rows, [None, pa.py_buffer(starts), pa.py_buffer(text)])
            for name, starts, text in zip(self._layout.texts, self._text_starts, self._texts, strict=True)
        }
        entries = self._starts[rows]
        return Cells(texts, self._starts[: rows + 1], self._columns[:entries], self._counts[:entries])


def _words_in_runs(roles: Ints) -> Ints:
    """Count the whole words in each run of counts, at its first column. The last column is in no run."""
    edges = np.flatnonzero(np.diff(roles[:-1] == COUNT, prepend=False, append=False))
    words = np.zeros(len(roles), np.int32)
    words[edges[::2]] = (edges[1::2] - edges[::2]) // CELLS_A_WORD
    return words


@njit(inline="always")
def _byte(data: Bytes, at: int) -> int:
    """Read one byte by an unsigned index, which spares numba its test for a negative one."""
    return data[np.uint64(at)]


@njit(inline="always")
def _is_line_end(byte: int) -> bool:
    return (byte == LF) | (byte == CR)


@njit(inline="always")
def _read_count(data: Bytes, at: int) -> tuple[int, int]:
    """Read up to two digits and perhaps `.0`, or nothing. Returns the count and where it ends."""
    count = 0
    start = at
    while at < start + 2 and ZERO <= _byte(data, at) <= NINE:
        count = 10 * count + _byte(data, at) - ZERO
        at += 1
    if at > start and _byte(data, at) == POINT and _byte(data, at + 1) == ZERO:
        at += 2
    return count, at


@njit(inline="always")
def _find_busy_words(words: Words, at: int, length: int, four_zeros: np.uint64, busy: Ints) -> int:
    """List the words of a run that are not all zeros, and count them. There is no branch to mispredict."""
    found = 0
    for word in range(length):
        busy[np.uint64(found)] = word
        found += words[np.uint64(at + 8 * word)] != four_zeros
    return found


@njit(inline="always")
def _add_digits(digits: np.uint64, column: int, columns: Ints, counts: Bytes, entry: int) -> int:
    """Append one word's counts. A zero is written too, and then overwritten. Returns the next entry."""
    for cell in range(CELLS_A_WORD):
        count = np.uint8(digits >> np.uint64(16 * cell))
        columns[np.uint64(entry)] = column + cell
        counts[np.uint64(entry)] = count
        entry += 1 if count > 0 else 0
    return entry


@njit(inline="always")
def _read_run(
    words: Words,
    at: int,
    length: int,
    four_zeros: np.uint64,
    busy: Ints,
    column: int,
    columns: Ints,
    counts: Bytes,
    entry: int,
) -> tuple[int, int]:
    """Read up to `length` words, while they hold only one-digit counts. Returns how many, and the entry."""
    length = min(length, (len(words) - at + 7) // 8)
    for found in range(_find_busy_words(words, at, length, four_zeros, busy)):
        word = busy[found]
        digits = words[np.uint64(at + 8 * word)] ^ four_zeros
        if (digits | (digits + SIXES)) & ~LOW_NIBBLES:
            return word, entry
        entry = _add_digits(digits, column + CELLS_A_WORD * word, columns, counts, entry)
    return length, entry


@njit(inline="always")
def _find_text(data: Bytes, at: int, delimiter: int) -> tuple[int, int, int]:
    """Return where a cell's text starts and stops, inside any quotes, and where the cell ends."""
    if _byte(data, at) != QUOTE:
        stop = at
        while _byte(data, stop) != delimiter and not _is_line_end(_byte(data, stop)):
            stop += 1
        return at, stop, stop
    stop = at + 1
    while _byte(data, stop) != QUOTE or _byte(data, stop + 1) == QUOTE:
        if _is_line_end(_byte(data, stop)):
            return at, at, at  # ends at the quote, which no sound cell does
        stop += 2 if _byte(data, stop) == QUOTE else 1
    return at + 1, stop, stop + 1


@njit(inline="always")
def _copy_text(data: Bytes, start: int, stop: int, is_quoted: bool, text: Bytes, place: int) -> int:
    """Append a cell to `text` at `place`, and return the next place. Inside quotes, two quotes are one."""
    while start < stop:
        text[np.uint64(place)] = byte = _byte(data, start)
        start += 2 if is_quoted and byte == QUOTE else 1
        place += 1
    return place


@njit(inline="always")
def _has_digit(data: Bytes, start: int, stop: int) -> bool:
    while start < stop and not ZERO <= _byte(data, start) <= NINE:
        start += 1
    return start < stop


@njit(nogil=True)
def _scan(
    data: Bytes,
    words: Words,
    delimiter: int,
    four_zeros: np.uint64,
    roles: Ints,
    runs: Ints,
    busy: Ints,
    starts: Ints,
    columns: Ints,
    counts: Bytes,
    text_starts: Ints,
    texts: Bytes,
) -> int:
    """Fill the last five arrays. Returns the number of rows, or DECLINED."""
    at = row = entry = 0
    last = len(roles) - 1
    while at < len(data):
        if _is_line_end(data[at]):
            at += 1
            continue
        column = 0
        line = at
        while column <= last:
            length = runs[column]
            if length > 0:
                read, entry = _read_run(words, at, length, four_zeros, busy, column, columns, counts, entry)
                column = column + CELLS_A_WORD * read
                at = at + 8 * read
            role = roles[column]
            if role == COUNT:
                count, at = _read_count(data, at)
                columns[entry] = column
                counts[entry] = count
                entry += count > 0
            else:
                start, stop, at = _find_text(data, at, delimiter)
                if role >= 0:
                    place = text_starts[role, row]
                    text_starts[role, row + 1] = _copy_text(data, start, stop, at > stop, texts[role], place)
            if not (_is_line_end(data[at]) if column == last else data[at] == delimiter):
                return DECLINED
            column = column + 1
            at = at + 1
        if entry == starts[row] and not _has_digit(data, line, at):  # perhaps only separators
            return DECLINED
        row += 1
        starts[row] = entry
    return row


with suppress(RuntimeError):  # with no folder that it can write to, numba compiles on every run
    _scan.enable_caching()
