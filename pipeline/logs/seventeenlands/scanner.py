"""The fast parser: one pass over the bytes, which steps over four zero cells at a time.

It reads only plain lines, as 17Lands writes them, and declines a chunk that holds anything else. The strict
parser then reads that chunk, or says what is wrong with it.

A chunk ends in a line end, at which every loop stops. So no index passes the chunk's end, but for the
eight-byte look-ahead, which is why PADDING bytes must follow it.
"""

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from pipeline.logs.seventeenlands.cells import Cells
from pipeline.logs.seventeenlands.layout import COUNT, Layout

PADDING = 8
DECLINED = -1
LF, CR, QUOTE, POINT, ZERO, NINE = b'\n\r".09'

Bytes = NDArray[np.uint8]


class Scanner:
    """Parses chunks of up to `capacity` bytes into buffers that the next chunk overwrites."""

    def __init__(self, layout: Layout, capacity: int) -> None:
        self._layout = layout
        self._runs = _count_runs(layout.roles)
        self._zeros = np.frombuffer(f"0{layout.delimiter}".encode() * 4, np.uint64)[0]
        # A cell takes at least one byte, and a count above zero two. Pages never written cost no memory.
        rows = capacity // layout.width + 2
        self._starts = np.zeros(rows, np.int32)
        self._columns = np.empty(capacity // 2 + 1, np.int32)
        self._counts = np.empty(capacity // 2 + 1, np.uint8)
        self._text_starts = np.zeros((len(layout.texts), rows), np.int32)
        self._texts = np.empty((len(layout.texts), capacity), np.uint8)

    def parse(self, chunk: memoryview) -> Cells | None:
        """`chunk` is the start of a buffer that is at least PADDING bytes longer."""
        assert isinstance(chunk.obj, bytearray) and len(chunk.obj) >= len(chunk) + PADDING
        assert len(chunk) <= self._texts.shape[1] and chunk[-1] in (LF, CR)
        data = np.frombuffer(chunk.obj, np.uint8, len(chunk))
        words = np.ndarray(len(chunk) + 1, np.uint64, chunk.obj, strides=(1,))  # one at every byte
        rows = _scan(
            data,
            words,
            ord(self._layout.delimiter),
            self._zeros,
            self._layout.roles,
            self._runs,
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


def _count_runs(roles: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each column, where the run of counts from it ends. The last column is in no run."""
    stops = np.flatnonzero(np.append(roles[:-1] != COUNT, True))
    return stops[np.searchsorted(stops, np.arange(len(roles)))].astype(np.int32)


@njit(inline="always")
def _byte(data: Bytes, at: int) -> int:
    """An unsigned index spares numba its test for a negative one."""
    return data[np.uint64(at)]


@njit(inline="always")
def _is_line_end(byte: int) -> bool:
    return (byte == LF) | (byte == CR)


@njit(inline="always")
def _read_count(data: Bytes, at: int) -> tuple[int, int]:
    """Up to two digits and perhaps `.0`, or nothing. Returns the count and where it ends."""
    count, start = 0, at
    while at < start + 2 and ZERO <= _byte(data, at) <= NINE:
        count = 10 * count + _byte(data, at) - ZERO
        at += 1
    if at > start and _byte(data, at) == POINT and _byte(data, at + 1) == ZERO:
        at += 2
    return count, at


@njit(inline="always")
def _find_text(data: Bytes, at: int, delimiter: int) -> tuple[int, int, int]:
    """Where a cell's text starts and stops, inside any quotes, and where the cell ends."""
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


@njit(cache=True, nogil=True)
def _scan(
    data: Bytes,
    words: NDArray[np.uint64],
    delimiter: int,
    four_zeros: np.uint64,
    roles: NDArray[np.int32],
    runs: NDArray[np.int32],
    starts: NDArray[np.int32],
    columns: NDArray[np.int32],
    counts: Bytes,
    text_starts: NDArray[np.int32],
    texts: Bytes,
) -> int:
    """Fill the last five arrays. Returns the number of rows, or DECLINED."""
    at = row = entry = 0
    last = len(roles) - 1
    while at < len(data):
        if _is_line_end(data[at]):
            at += 1
            continue
        column, line = 0, at
        while column <= last:
            run_end = runs[column]
            while column + 4 <= run_end and words[np.uint64(at)] == four_zeros:
                column, at = column + 4, at + 8
            role = roles[column]
            if role == COUNT:
                count, at = _read_count(data, at)
                columns[entry], counts[entry] = column, count
                entry += count > 0
            else:
                start, stop, at = _find_text(data, at, delimiter)
                if role >= 0:
                    place = text_starts[role, row]
                    text_starts[role, row + 1] = _copy_text(data, start, stop, at > stop, texts[role], place)
            if not (_is_line_end(data[at]) if column == last else data[at] == delimiter):
                return DECLINED
            column, at = column + 1, at + 1
        if entry == starts[row] and not _has_digit(data, line, at):  # perhaps only separators
            return DECLINED
        row += 1
        starts[row] = entry
    return row
