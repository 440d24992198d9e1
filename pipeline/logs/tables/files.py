"""Opens a CSV, Parquet or JSON file as batches of rows, through DuckDB's readers."""

import io
import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

import duckdb
import pyarrow as pa

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import HEAD_BYTES, Document
from pipeline.queries import NO_EXTENSIONS, Connection, interruptible, literal, query
from pipeline.text.decode import open_text
from pipeline.text.table import CsvHeader, IsHeader, column_key, find_header, is_blank

PARQUET = "PAR1"
ROWS_AT_ONCE = 100_000
MAX_ROW_BYTES = 1 << 20

_EXACT_TYPES = ("BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UBIGINT")
_BEFORE_RECORD = re.compile(r"[\s,\[]*+(?=\{)")
_DAMAGED_PARQUET = "the Parquet file is damaged or cut off. Export or copy it again."
_CSV_FAULTS = {
    "Expected Number of Columns": "has more or fewer cells than the header. Put quotes around a cell that holds "
    "commas, and check that the file is not cut off",
    "Maximum line size": "is longer than the limit of 1 MB. Check its quotes",
}


@dataclass(frozen=True)
class Table:
    """An open table. Its columns go by their `column_key`."""

    connection: Connection
    copy: IO[bytes]
    headings: tuple[str, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(column_key, self.headings))

    def batches(self, keys: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yield these columns in the file's order. A column that the file lacks is null."""
        for key in keys:
            if self.keys.count(key) > 1:
                raise RefusedFileError(f"it has the column {key} twice. Remove one.")
        with self.connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            try:
                with interruptible(cursor):
                    rows = cursor.sql(f"FROM {self._source(keys)}")
                    types = dict(zip(rows.columns, map(str, rows.types), strict=True))
                    columns = [f"{_read_as(key, types.get(key))} AS {key}" for key in keys]
                    yield from rows.select(", ".join(columns)).to_arrow_reader(ROWS_AT_ONCE)
            except (duckdb.Error, OSError) as error:  # its text quotes the file
                raise RefusedFileError(self._fault(str(error))) from None

    def _source(self, keys: Sequence[str]) -> str:
        """Give the SQL that reads those of `keys` that the file has, under those names."""
        raise NotImplementedError

    def _fault(self, message: str) -> str:
        """Put DuckDB's error in words that quote nothing."""
        raise NotImplementedError

    def _by_place(self, keys: Sequence[str]) -> list[str]:
        return [key if key in keys else f"other_{place}" for place, key in enumerate(self.keys)]


class _ParquetTable(Table):
    def _source(self, keys: Sequence[str]) -> str:
        return f"read_parquet({_path(self.copy)}, binary_as_string = true) AS t({', '.join(self._by_place(keys))})"

    def _fault(self, message: str) -> str:
        return _DAMAGED_PARQUET


@dataclass(frozen=True)
class _CsvTable(Table):
    header: CsvHeader

    def _source(self, keys: Sequence[str]) -> str:
        columns = ", ".join(f"{name}: 'VARCHAR'" for name in self._by_place(keys))
        return f"""read_csv(
            {_path(self.copy)}, auto_detect = false, header = false, columns = {{{columns}}},
            delim = {literal(self.header.delimiter)}, quote = '"', escape = '"', max_line_size = {MAX_ROW_BYTES}
        )"""

    def _fault(self, message: str) -> str:
        found = re.search(r"CSV Error on Line: (\d+)", message)
        line = f"line {self.header.line + int(found[1]):,}" if found else "a line"
        faults = [fault for sign, fault in _CSV_FAULTS.items() if sign in message]
        fault = (
            faults[0] if faults else "is not valid CSV. Check its quotes, and that the file is not cut off"
        )
        return f"{line} {fault}."


@dataclass(frozen=True)
class _JsonTable(Table):
    """JSON Lines, or one array. `headings` are those of its first records, and later ones may have more."""

    is_array: bool

    def _source(self, keys: Sequence[str]) -> str:
        headings = dict(zip(self.keys, self.headings, strict=True))
        columns = ", ".join(f"{literal(headings.get(key, key))}: 'VARCHAR'" for key in keys)
        layout = "array" if self.is_array else "unstructured"
        return f"read_json({_path(self.copy)}, format = '{layout}', columns = {{{columns}}}) AS t({', '.join(keys)})"

    def _fault(self, message: str) -> str:
        self.copy.seek(0)
        for number, line in enumerate(self.copy, 1):
            record = line.strip(b"[], \t\n")
            if record and not _is_record(record):
                return f"line {number:,} is not one whole JSON object. Mend it, or export the table again."
        return "its JSON is damaged or cut off, or a record has a field twice. Export the table again."


def keys_in(head: str, is_header: IsHeader) -> tuple[str, ...]:
    """Give the columns at the start of a CSV or JSON text, or none if they are not a table's."""
    if _BEFORE_RECORD.match(head):
        keys = tuple(map(column_key, _json_fields(head)))
        return keys if is_header(keys) else ()
    header = find_header(head, is_header)
    return header.keys if header else ()


@contextmanager
def open_table(document: Document, is_header: IsHeader) -> Iterator[Table]:
    """Open a document that was recognised as a table.

    DuckDB reads a copy, which is unpacked and in UTF-8. It is deleted on closing, and DuckDB has nowhere to spill
    to, so no account's id stays on the disk.
    """
    config: dict[str, Any] = NO_EXTENSIONS | {"temp_directory": "", "threads": 1}
    with _temporary_file() as copy, duckdb.connect(config=config) as connection, document.open() as stream:
        connection.execute("SET GLOBAL TimeZone = 'UTC'")
        connection.execute(query("tables/card_list"))
        is_parquet = stream.read(len(PARQUET)) == PARQUET.encode()
        stream.seek(0)
        if is_parquet:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield _ParquetTable(connection, copy, _parquet_columns(connection, copy))
        else:
            yield _text_table(connection, open_text(stream), copy, is_header)


def _text_table(
    connection: Connection, text: io.TextIOWrapper, copy: IO[bytes], is_header: IsHeader
) -> Table:
    text.reconfigure(newline=None)  # DuckDB refuses mixed line ends
    head = text.read(HEAD_BYTES).lstrip("\ufeff")
    header = None if _BEFORE_RECORD.match(head) else find_header(head, is_header)
    pieces = iter(partial(text.readline, MAX_ROW_BYTES), "")
    lines = chain(io.StringIO(head + next(pieces, "")), pieces)
    for line in islice(lines, header.line if header else 0, None):
        is_empty = header and '"' not in line and is_blank(line.strip())
        copy.write(b"\n" if is_empty else line.encode())
    copy.flush()
    if header:
        return _CsvTable(connection, copy, header.names, header)
    return _JsonTable(connection, copy, _json_fields(head), head.lstrip().startswith("["))


def _parquet_columns(connection: Connection, copy: IO[bytes]) -> tuple[str, ...]:
    try:
        return tuple(connection.sql(f"FROM read_parquet({_path(copy)})").columns)
    except duckdb.Error:
        raise RefusedFileError(_DAMAGED_PARQUET) from None


def _json_fields(head: str) -> tuple[str, ...]:
    """List the fields of the whole records at the start of a text."""
    fields: dict[str, object] = {}
    decoder = json.JSONDecoder()
    gap = _BEFORE_RECORD.match(head)
    with suppress(ValueError, RecursionError):  # the text ends within a record
        while gap:
            record, end = decoder.raw_decode(head, gap.end())
            fields |= record
            gap = _BEFORE_RECORD.match(head, end)
    return tuple(fields)


def _is_record(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _temporary_file() -> IO[bytes]:
    """Open a file that DuckDB can open too. On Linux it needs no name, so not even a killed process leaves it."""
    return TemporaryFile() if sys.platform == "linux" else NamedTemporaryFile()


def _path(copy: IO[bytes]) -> str:
    return literal(f"/proc/self/fd/{copy.name}" if isinstance(copy.name, int) else copy.name)


def _read_as(key: str, stored_type: str | None) -> str:
    """Give the SQL that reads `pack` as a list, a stored time or whole number as it is, and all else as text."""
    if stored_type is None:
        return "NULL::VARCHAR[]" if key == "pack" else "NULL::BOOLEAN"
    if key == "pack" and stored_type.endswith("]"):
        return "pack::VARCHAR[]"
    if key == "pack":
        return "card_list(trim(replace(pack::VARCHAR, chr(160), ' ')))"  # that is a no-break space
    if key.endswith("_at") and stored_type.startswith(("TIMESTAMP", "DATE")):
        return f"if(isfinite({key}), {key}::TIMESTAMP, NULL)"
    return key if stored_type in _EXACT_TYPES else f"{key}::VARCHAR"
