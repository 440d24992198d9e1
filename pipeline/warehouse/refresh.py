"""Keeps the warehouse's derived tables up to date. Each step stores the fingerprint of its inputs."""

from collections.abc import Callable

from pipeline.fingerprint import code_version, fingerprint
from pipeline.warehouse.database import Connection, query, run_sql, scalar, transaction

DRAFTS_AT_ONCE = 10_000  # a query over all picks at once takes more memory than DuckDB is given


def refresh(connection: Connection, step: str, inputs: object, build: Callable[[], object]) -> None:
    """Call `build` in one transaction, unless the step's tables were built from these inputs by this code."""
    key = fingerprint(code_version(), inputs)
    if key_of(connection, step) == key:
        return
    with transaction(connection):
        build()
        connection.execute("DELETE FROM stage_keys WHERE stage = ?", [step])
        connection.execute("INSERT INTO stage_keys VALUES (?, ?)", [step, key])


def key_of(connection: Connection, step: str) -> str:
    """Give the fingerprint that a step's tables were built under, which stands for them as another step's input."""
    return scalar(connection, "SELECT key FROM stage_keys WHERE stage = ?", [step]) or ""


def refresh_by_draft(connection: Connection, name: str, versions: str) -> None:
    """Keep the rows of sql/NAME.sql in a table of that name, running it only for drafts that have changed.

    The query `versions` gives each draft that should be there, with a `version`: a hash of all that its rows
    depend on. The SQL finds its drafts in `stale_drafts`, a batch at a time.
    """
    table = name.rpartition("/")[2]
    unchanged = f"SELECT draft_key FROM draft_versions WHERE result = '{table}'"
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE new_versions AS
        SELECT '{table}' AS result, draft_key, hash(version, '{code_version()}') AS version FROM ({versions});
        DELETE FROM draft_versions
        WHERE result = '{table}' AND NOT EXISTS (
            FROM new_versions n WHERE n.draft_key = draft_versions.draft_key AND n.version = draft_versions.version
        );
        CREATE OR REPLACE TEMP TABLE new_versions AS FROM new_versions WHERE draft_key NOT IN ({unchanged})
    """)
    statement = f"CREATE OR REPLACE TABLE {table} AS"
    if scalar(connection, f"SELECT EXISTS ({unchanged})"):
        connection.execute(f"DELETE FROM {table} WHERE draft_key NOT IN ({unchanged})")
        statement = f"INSERT INTO {table}"
    stale = scalar(connection, "SELECT count(*) FROM new_versions")
    for first in range(0, max(stale, 1), DRAFTS_AT_ONCE):  # with no drafts, the table is still made
        batch = f"SELECT draft_key FROM new_versions ORDER BY draft_key LIMIT {DRAFTS_AT_ONCE} OFFSET {first}"
        connection.execute(f"CREATE OR REPLACE TEMP TABLE stale_drafts AS {batch}")
        run_sql(connection, f"{statement} {query(name)}")
        statement = f"INSERT INTO {table}"
    connection.execute("INSERT INTO draft_versions FROM new_versions")
    connection.execute("DROP TABLE new_versions; DROP TABLE stale_drafts")
