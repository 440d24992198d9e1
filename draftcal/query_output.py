"""Runs a user's query on a release, and writes the rows as a table, CSV or JSON."""

import csv
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb

from pipeline.errors import DraftcalError, UsageError
from pipeline.progress import log
from pipeline.text.table import safe_cell
from pipeline.text.terminal import text_table
from pipeline.warehouse.database import Connection, open_release_database

MAX_TABLE_ROWS = 10_000

Rows = Iterator[Sequence[Any]]


def write_answer(database: Path, sql: str, output: str, stream: TextIO) -> None:
    with open_release_database(database) as connection, query_errors(connection, sql):
        connection.execute(sql)
        _WRITERS[output]([column[0] for column in connection.description or ()], _rows(connection), stream)


@contextmanager
def query_errors(connection: Connection, sql: str) -> Iterator[None]:
    """Refuse an empty query, and add the remedy to DuckDB's errors in the block."""
    try:
        if not isinstance(sql, str) or not connection.extract_statements(sql):
            raise UsageError("The query is empty. Try: draftcal sql 'SHOW TABLES'")
        yield
    except duckdb.Error as error:
        remedy = "`SHOW TABLES` lists the tables, and `DESCRIBE name` their columns."
        if isinstance(error, duckdb.PermissionException) or "read-only mode" in str(error):
            remedy = "A query can only read the release. To save rows, use --format csv."
        elif isinstance(error, duckdb.InvalidInputException):  # as from a macro, which gives its own remedy
            remedy = ""
        raise DraftcalError(f"{error}\n{remedy}".strip()) from None


def _rows(connection: Connection) -> Rows:
    for rows in iter(lambda: connection.fetchmany(10_000), []):
        yield from rows


def _as_json(value: Any) -> Any:
    """Convert a value for JSON, which has no NaN, dates or decimals."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(_as_json(value), ensure_ascii=False)
    return "" if value is None else str(value)


def _write_json(names: list[str], rows: Rows, stream: TextIO) -> None:
    keys = [f"{name}_{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)]
    stream.write("[")
    for number, row in enumerate(rows):
        stream.write(("," if number else "") + "\n" + json.dumps(dict(zip(keys, _as_json(row), strict=True))))
    stream.write("\n]\n")


def _write_csv(names: list[str], rows: Rows, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(safe_cell, names))
    writer.writerows([safe_cell(_as_text(value)) for value in row] for row in rows)


def _write_table(names: list[str], rows: Rows, stream: TextIO) -> None:
    shown = list(islice(rows, MAX_TABLE_ROWS))
    numeric = {i for row in shown for i, value in enumerate(row) if type(value) in (int, float, Decimal)}
    cells = (
        [_rounded(value) if isinstance(value, float) else _as_text(value) for value in row] for row in shown
    )
    print(text_table(names, cells, numeric), file=stream)
    if next(rows, None) is not None:
        log.warning("Only the first %s rows are shown. Use --format csv for all.", f"{MAX_TABLE_ROWS:,}")


def _rounded(number: float) -> str:
    return f"{number:.3g}" if 0 < abs(number) < 0.001 else f"{number:.4f}"


_WRITERS: dict[str, Callable[[list[str], Rows, TextIO], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "json": _write_json,
}
