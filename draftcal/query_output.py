"""Runs a user's query on a release, and writes the rows as a table, CSV or JSON."""

import csv
import json
import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb
from rich.cells import cell_len

from pipeline.errors import DraftcalError, UsageError
from pipeline.progress import log
from pipeline.text.table import safe_cell
from pipeline.warehouse.database import Connection, open_release_database

MAX_TABLE_ROWS = 10_000

Rows = Iterator[Sequence[Any]]


def write_answer(database: Path, sql: str, output: str, stream: TextIO) -> None:
    with open_release_database(database) as connection:
        try:
            if not connection.extract_statements(sql):
                raise UsageError("The query is empty. Try: draftcal sql 'SHOW TABLES'")
            connection.execute(sql)
            names = [column[0] for column in connection.description or ()]
            _WRITERS[output](names, _rows(connection), stream)
        except duckdb.Error as error:
            is_write = isinstance(error, duckdb.PermissionException) or "read-only mode" in str(error)
            remedy = (
                "A query can only read the release. To save rows, use --format csv."
                if is_write
                else "`SHOW TABLES` lists the tables, and `DESCRIBE name` their columns."
            )
            raise DraftcalError(f"{error}\n{remedy}") from None


def _rows(connection: Connection) -> Rows:
    while rows := connection.fetchmany(10_000):
        yield from rows


def _as_json(value: Any) -> Any:
    """JSON has no NaN, dates or decimals."""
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
    columns = [_column(name, [row[i] for row in shown]) for i, name in enumerate(names)]
    stream.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
    if next(rows, None) is not None:
        log.warning("Only the first %s rows are shown. Use --format csv for all.", f"{MAX_TABLE_ROWS:,}")


def _column(name: str, values: list[Any]) -> list[str]:
    """The heading, a rule and the cells, at one width. Control characters are spelt out."""
    texts = [name, *(_rounded(value) if isinstance(value, float) else _as_text(value) for value in values)]
    texts = ["".join(c if c.isprintable() else repr(c)[1:-1] for c in text) for text in texts]
    width = max(map(cell_len, texts))
    is_numeric = any(type(value) in (int, float, Decimal) for value in values)
    gaps = (" " * (width - cell_len(text)) for text in texts)
    heading, *cells = (
        gap + text if is_numeric else text + gap for gap, text in zip(gaps, texts, strict=True)
    )
    return [heading, "-" * width, *cells]


def _rounded(number: float) -> str:
    return f"{number:.3g}" if 0 < abs(number) < 0.001 else f"{number:.4f}"


_WRITERS: dict[str, Callable[[list[str], Rows, TextIO], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "json": _write_json,
}
