"""Opening the databases, bringing them up to date, and running the queries in sql/."""

import os
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from pipeline.atomic import atomic_write
from pipeline.errors import BusyError, DraftcalError, NewerFormatError, NotPublishedError
from pipeline.queries import MEMORY_LIMIT, NO_EXTENSIONS, SQL, Connection, interruptible, literal, query

RELEASE_FORMAT = 1  # of the analysts' database
MAX_THREADS = 4  # each needs memory of its own


# Without external access, a query could still attach the release again for writing. So no file may be opened at all.
_LOCK = """
    USE draftcal;
    DETACH memory;
    SET enable_external_access = false;
    SET disabled_filesystems = 'LocalFileSystem';
    SET lock_configuration = true
"""


def run_sql(connection: Connection, *scripts: str) -> None:
    """Run SQL that may take long. Another thread runs it, since DuckDB is slow to heed Ctrl-C in its own."""
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(connection.execute, "".join(scripts)).result()
        except (KeyboardInterrupt, SystemExit):
            connection.interrupt()
            raise


def scalar(connection: Connection, sql: str, parameters: Any = None) -> Any:
    """Give a query's first value, or None if it has no rows."""
    rows = connection.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def migrations() -> list[Path]:
    """List the migrations. A warehouse's format version is the number of them that it has had."""
    return sorted((SQL / "migrations").glob("*.sql"))


@contextmanager
def open_warehouse(path: Path) -> Iterator[Connection]:
    """Open the warehouse for writing. It is created if it is missing, and migrated if it is old."""
    with database_errors(path):
        if not path.exists():
            _create(path)
        with (
            duckdb.connect(path, read_only=True, config=NO_EXTENSIONS) as connection,
            interruptible(connection),
        ):
            version = _checked_version(connection, path, len(migrations()))
        limits: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "threads": min(os.cpu_count() or 1, MAX_THREADS),
        }
        with duckdb.connect(path, config=NO_EXTENSIONS | limits) as connection, interruptible(connection):
            connection.execute("SET enable_progress_bar = false")
            _migrate(connection, version)
            yield connection


@contextmanager
def open_release_database(path: Path) -> Iterator[Connection]:
    """Open the analysts' database, with a connection that cannot write it or any other file.

    The file is attached to a database of our own. DuckDB would share a direct connection's settings with any other
    in the process, such as a notebook's, and refuses one whose settings differ.
    """
    if not path.exists():
        raise NotPublishedError(f"There is no release at {path.parent}. Run `draftcal ingest` first.")
    with (
        duckdb.connect(config=NO_EXTENSIONS | {"temp_directory": ""}) as connection,
        interruptible(connection),
    ):
        with database_errors(path):
            connection.execute(f"ATTACH {literal(path.resolve())} AS draftcal (TYPE duckdb, READ_ONLY)")
        connection.execute(_LOCK)
        _checked_version(connection, path, RELEASE_FORMAT)
        yield connection


def _checked_version(connection: Connection, path: Path, newest: int) -> int:
    try:
        version = scalar(connection, "SELECT max(version) FROM format_version")
    except duckdb.CatalogException:
        raise DraftcalError(f"{path} is not one of draftcal's databases. Move it away.") from None
    if version > newest:
        raise NewerFormatError(
            f"{path} has format version {version}, and this draftcal reads up to {newest}. "
            "It was left untouched. Upgrade draftcal."
        )
    return version


@contextmanager
def database_errors(path: Path) -> Iterator[None]:
    """Turn DuckDB's troubles with a file into errors that give the remedy."""
    try:
        yield
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        if "Could not set lock" in cause or "used by another process" in cause:
            raise BusyError(
                f"Another process has {path} open. Wait for it to finish, or close it. "
                "For queries, use the database under data/processed/current."
            ) from error
        if "Unique file handle conflict" in cause or "with a different configuration" in cause:
            raise BusyError(
                f"This program has {path} open already. Close that connection. For queries, connect to the "
                "database under data/processed/current with read_only=True."
            ) from error
        if "newer version of DuckDB" in str(error):
            raise NewerFormatError(f"A newer DuckDB wrote {path}. Upgrade draftcal.") from error
        if any(sign in cause for sign in ("not a valid DuckDB", "Corrupt", "Could not read enough bytes")):
            raise DraftcalError(f"{path} is damaged ({cause}). Restore it, or move it away.") from error
        if isinstance(error, duckdb.OperationalError | duckdb.FatalException):
            raise DraftcalError(
                f"Cannot use {path} ({cause}). Check the free disk space and the permissions, "
                "and run again: what was loaded before is safe."
            ) from error
        raise


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    """Commit if the block ends well, and otherwise roll back."""
    connection.begin()
    try:
        with interruptible(connection):
            yield
    except BaseException:
        with suppress(duckdb.Error):
            connection.rollback()
        raise
    connection.commit()


@contextmanager
def registered(connection: Connection, name: str, rows: Any) -> Iterator[None]:
    """Let queries read an Arrow table by `name`."""
    connection.register(name, rows)
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # a failed transaction takes no more statements
            connection.unregister(name)


def insert(connection: Connection, table: str, new_rows: Any) -> None:
    """Add an Arrow table's rows to a table."""
    # DuckDB finds it by its variable's name. Registered, it would be held until the commit.
    connection.execute(f"INSERT INTO {table} BY NAME FROM new_rows")


def add_comments(connection: Connection) -> None:
    """Comment the current database's tables, views and columns from sql/glossary.toml."""
    tables = _glossary()["tables"]
    columns = _glossary()["columns"]
    statements = []
    for kind, table, column, comment in connection.execute(query("comments")).fetchall():
        about = columns.get(f"{table}.{column}", columns.get(column)) if column else tables.get(table)
        if about and about != comment:
            name = f'"{table}"."{column}"' if column else f'"{table}"'
            statements.append(f"COMMENT ON {kind} {name} IS {literal(about)}")
    with transaction(connection):
        connection.execute(";".join(statements))


@cache
def _glossary() -> dict[str, dict[str, str]]:
    return tomllib.loads((SQL / "glossary.toml").read_text(encoding="utf-8"))


def _create(path: Path) -> None:
    """Make an empty warehouse, which appears whole or not at all."""
    Path(f"{path}.wal").unlink(missing_ok=True)
    with atomic_write(path) as new, duckdb.connect(new, config=NO_EXTENSIONS) as connection:
        connection.execute("CREATE TABLE format_version AS SELECT 0 AS version; CHECKPOINT")


def _migrate(connection: Connection, version: int) -> None:
    for number, script in list(enumerate(migrations(), 1))[version:]:
        with transaction(connection):
            connection.execute(script.read_text(encoding="utf-8"))
            connection.execute("UPDATE format_version SET version = ?", [number])
