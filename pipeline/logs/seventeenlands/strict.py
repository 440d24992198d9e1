"""The plain parser, on pyarrow. It reads small files and whatever the scanner declines."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pipeline.errors import RefusedFileError
from pipeline.logs.seventeenlands.cells import MAX_COUNT, UNREADABLE, Cells, clean
from pipeline.logs.seventeenlands.layout import COUNT, Layout
from pipeline.text.decode import decode_fragment
from pipeline.text.numbers import is_missing, parse_whole
from pipeline.text.table import is_blank, split_line


def parse(chunk: bytes, layout: Layout, first_row: int = 1) -> Cells:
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


def _read_csv(lines: list[bytes], layout: Layout) -> pa.Table | None:
    """One row a line, or None."""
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


def _mended(lines: list[bytes], layout: Layout, first_row: int) -> list[bytes]:
    """The lines without spaces before quotes or spare separators at the end. Other faults refuse the file."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=layout.delimiter, quoting=csv.QUOTE_ALL)
    for row, line in enumerate(lines, first_row):
        cells = split_line(decode_fragment(line), layout.delimiter)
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
