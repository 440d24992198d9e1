"""Rows from the release's database and from a run's tables, as the report's dataclasses."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.parquet

from pipeline.warehouse.database import Connection, query

Row = dict[str, Any]
Kind = TypeVar("Kind")


def query_rows(connection: Connection, name: str, **parameters: object) -> list[Row]:
    """The answer to sql/report/NAME.sql."""
    answer = connection.execute(query(f"report/{name}"), parameters)
    columns = [column[0] for column in answer.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in answer.fetchall()]


def run_rows(run_folder: Path, name: str) -> list[Row]:
    """No rows, if the run had no reason to write the table."""
    if not (path := run_folder / f"{name}.parquet").exists():
        return []
    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read().to_pylist()


def filled(kind: type[Kind], row: Row) -> Kind:
    """A field that the row lacks, as in a run of an older version, is None."""
    return kind(**{field.name: row.get(field.name) for field in fields(kind)})  # type: ignore[arg-type]
