"""What every use of DuckDB shares: the queries in sql/, its settings, and stopping it at Ctrl-C."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection

SQL = Path(__file__).parents[1] / "sql"
MEMORY_LIMIT = "512MB"  # DuckDB spills the rest to disk
NO_EXTENSIONS: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


@cache
def query(name: str) -> str:
    """Read sql/NAME.sql."""
    return (SQL / f"{name}.sql").read_text(encoding="utf-8")


def literal(text: str | Path) -> str:
    """Quote text, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def interruptible(connection: Connection) -> Iterator[None]:
    """Stop the running query at Ctrl-C, and raise KeyboardInterrupt in place of DuckDB's own errors."""
    try:
        yield
    except (RuntimeError, OSError, duckdb.Error) as error:
        if not re.search(
            "Query interrupted|KeyboardInterrupt|INTERRUPT Error", str(error).partition("\n")[0]
        ):
            raise
        connection.interrupt()
        raise KeyboardInterrupt from None
