"""Keeps the warehouse's derived tables up to date. Each step stores the fingerprint of its inputs."""

from collections.abc import Callable

from pipeline.fingerprint import code_version, fingerprint
from pipeline.warehouse.database import Connection, query, run_sql, scalar, transaction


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
    depend on. The SQL finds its drafts in `stale_drafts`.
    """
    table = name.rpartition("/")[2]
    unchanged = f"SELECT draft_key FROM draft_versions WHERE result = '{table}'"
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE stale_drafts AS
        SELECT '{table}' AS result, draft_key, hash(version, '{code_version()}') AS version FROM ({versions});
        DELETE FROM draft_versions
        WHERE result = '{table}' AND NOT EXISTS (
            FROM stale_drafts s WHERE s.draft_key = draft_versions.draft_key AND s.version = draft_versions.version
        );
        CREATE OR REPLACE TEMP TABLE stale_drafts AS FROM stale_drafts WHERE draft_key NOT IN ({unchanged})
    """)
    if scalar(connection, f"SELECT EXISTS ({unchanged})"):
        connection.execute(f"DELETE FROM {table} WHERE draft_key NOT IN ({unchanged})")
        run_sql(connection, f"INSERT INTO {table} {query(name)}")
    else:
        run_sql(connection, f"CREATE OR REPLACE TABLE {table} AS {query(name)}")
    connection.execute("INSERT INTO draft_versions FROM stale_drafts; DROP TABLE stale_drafts")
