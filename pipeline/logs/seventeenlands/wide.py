"""A wide file as a stream of parsed chunks, in bounded memory.

The strict parser, on pyarrow, reads small files and whatever the scanner declines.
"""

import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import Document
from pipeline.logs.seventeenlands.cells import (
    COUNT,
    MAX_COUNT,
    UNREADABLE,
    Cells,
    ColumnLayout,
    WideFormat,
    clean,
    lay_out,
)
from pipeline.text.decode import SAMPLE_BYTES, encoding_of, line_too_long, open_text
from pipeline.text.table import MAX_TITLE_LINES, find_header, is_blank, split_line
from pipeline.text.values import is_missing, parse_whole

CHUNK_BYTES = 8 << 20
MAX_LINE = 1 << 20
SMALL_FILE_BYTES = 4 << 20  # the strict parser reads this much before numba could start

_READ_BYTES = 1 << 20  # small enough to stay in the processor's cache
_LINE = re.compile(rb"[^\r\n]*[\r\n]")


@contextmanager
def open_wide(document: Document, kind: WideFormat) -> Iterator[tuple[ColumnLayout, Iterator[Cells]]]:
    """Open a file as its layout and its rows. Each `Cells` is valid until the next is asked for."""
    with document.open() as stream:
        is_utf8 = encoding_of(stream.read(SAMPLE_BYTES)).lower().startswith("utf-8")
        stream.seek(0)
        chunks = _chunks(stream if is_utf8 else _Transcoded(stream))
        first = next(chunks, memoryview(b""))
        layout, end = _read_header(first, kind)
        first[:end] = b"\n" * end
        yield layout, _parse(first, chunks, layout)


def read_layout(document: Document, kind: WideFormat) -> ColumnLayout:
    with open_wide(document, kind) as (layout, _):
        return layout


def _read_header(chunk: memoryview, kind: WideFormat) -> tuple[ColumnLayout, int]:
    """Return the layout, and where the header ends."""
    for line in islice(_LINE.finditer(chunk), 3 * MAX_TITLE_LINES):  # a line end is up to three bytes
        if len(line[0]) > MAX_LINE:
            raise line_too_long(MAX_LINE)
        text = line[0].decode("utf-8-sig", "replace").rstrip("\r\n")
        header = find_header(text, kind.is_header)
        if header:
            return lay_out(header, kind), line.end()
    raise RefusedFileError(f"it lacks the header of a 17Lands {kind.name} file. Download the file again.")


def _parse(first: memoryview, rest: Iterator[memoryview], layout: ColumnLayout) -> Iterator[Cells]:
    """Parse each chunk while a thread unpacks the next.

    That thread is idle whenever the caller has the cells, since a caller may open the document again.
    """
    scanner = None
    if len(first) >= SMALL_FILE_BYTES:
        from pipeline.logs.seventeenlands.scanner import Scanner

        scanner = Scanner(layout, CHUNK_BYTES)
    row = 1
    chunk: memoryview | None = first
    with ThreadPoolExecutor(1) as thread:
        while chunk is not None:
            following = thread.submit(next, rest, None)
            cells = scanner.parse(chunk) if scanner else None
            if cells is None:
                cells = parse_strictly(bytes(chunk), layout, row)
            chunk = following.result()
            row += len(cells)
            if len(cells):
                yield cells


def _chunks(stream: Any) -> Iterator[memoryview]:
    """Yield chunks of whole lines, at the start of two buffers in turn."""
    unfinished_line = bytearray()
    for buffer in cycle(bytearray(CHUNK_BYTES) for _ in range(2)):
        view = memoryview(buffer)
        size = len(unfinished_line)
        view[:size] = unfinished_line
        while size < CHUNK_BYTES:
            read = stream.readinto(view[size : size + _READ_BYTES])
            if not read:
                break
            size += read
        is_last = size < CHUNK_BYTES
        if is_last:
            buffer[size] = ord("\n")
            size += 1
        end = _last_line_end(buffer, size)
        unfinished_line = buffer[end:size]
        yield view[:end]
        if is_last:
            return


def _last_line_end(buffer: bytearray, size: int) -> int:
    """Return where the last whole line ends. Hopping there from line end to line end finds any overlong line."""
    end = 0
    while end < size:
        stop = min(end + MAX_LINE + 1, size)
        found = buffer.rfind(b"\n", end, stop)
        found = max(found, buffer.rfind(b"\r", max(found, end), stop))
        if found < 0:
            if stop - end > MAX_LINE:
                raise line_too_long(MAX_LINE)
            break
        end = found + 1
    return end


class _Transcoded(io.RawIOBase):
    """Gives a stream in another encoding as UTF-8, which is all that the parsers read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._text = open_text(stream)
        self._rest = b""

    def readinto(self, buffer: Any) -> int:
        data = self._rest or self._text.read(_READ_BYTES).encode()
        size = min(len(data), len(buffer))
        buffer[:size] = data[:size]
        self._rest = data[size:]
        return size


def parse_strictly(chunk: bytes, layout: ColumnLayout, first_row: int = 1) -> Cells:
    """Parse whole lines, of which none holds a line end inside a cell."""
    lines = [line for line in chunk.splitlines() if not is_blank(line.decode("latin-1"))]
    table = _read_csv(lines, layout)
    if table is None:
        table = _read_csv(_mended(lines, layout, first_row), layout)
    assert table is not None
    texts = {
        layout.texts[role]: table.column(column).combine_chunks()
        for column, role in enumerate(layout.roles)
        if role >= 0
    }
    counted = np.flatnonzero(layout.roles == COUNT)
    cells = pa.chunked_array([part for column in counted for part in table[int(column)].chunks], pa.binary())
    coded = cells.combine_chunks().dictionary_encode()
    values = np.array([_count(clean(cell)) for cell in coded.dictionary.to_pylist()], np.uint8)
    counts = values[coded.indices.to_numpy()].reshape(len(counted), len(lines)).T
    rows, places = np.nonzero(counts)
    return Cells(
        texts, np.searchsorted(rows, np.arange(len(lines) + 1)), counted[places], counts[rows, places]
    )


def _read_csv(lines: list[bytes], layout: ColumnLayout) -> pa.Table | None:
    """Parse the lines as one row each, or return None."""
    names = [str(column) for column in range(layout.width)]
    schema = pa.schema([(name, pa.binary()) for name in names])
    if not lines:
        return schema.empty_table()
    data = b"\n".join([b"", *lines, b""])
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid:
        return None
    return table if len(table) == len(lines) else None


def _mended(lines: list[bytes], layout: ColumnLayout, first_row: int) -> list[bytes]:
    """Drop spaces before quotes, and spare separators at the end. Other faults refuse the file."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=layout.delimiter, quoting=csv.QUOTE_ALL)
    for row, line in enumerate(lines, first_row):
        cells = split_line(line.decode(errors="replace"), layout.delimiter)
        if len(cells) < layout.width or "".join(cells[layout.width :]).strip():
            cause = "the file is cut off" if len(cells) < layout.width else "the header is cut off"
            raise RefusedFileError(
                f"data row {row:,} has {len(cells):,} cells, but the header has {layout.width:,} columns: "
                f"{cause}, or the row is damaged. Download the file again, or mend the row."
            )
        writer.writerow(cells[: layout.width])
    return out.getvalue().encode().splitlines()


def _count(text: str) -> int:
    count = 0 if is_missing(text) else parse_whole(text)
    return count if count is not None and 0 <= count <= MAX_COUNT else UNREADABLE
