"""Stores the verdicts on new drafts. A verdict belongs to a draft's id together with its picks and its set."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from pipeline.logs.files import recorded_path
from pipeline.settings import Settings
from pipeline.warehouse.database import Connection, registered, transaction


def unscreened(connection: Connection, set_code: str) -> set[str]:
    """Give the ids of the set's drafts that have no verdict."""
    sql = "SELECT draft_id FROM drafts ANTI JOIN standing_verdicts USING (draft_id) WHERE set_code = ?"
    return {draft_id for (draft_id,) in connection.execute(sql, [set_code]).fetchall()}


def record_verdicts(
    connection: Connection,
    draft_ids: Sequence[str],
    reasons: Sequence[str | None],
    copies_of: Sequence[str | None],
) -> None:
    """Store a verdict on each draft: no reason if it passed, and for a copy the id of its original."""
    columns = {"draft_id": draft_ids, "reason": reasons, "copy_of": copies_of}
    judged = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    with transaction(connection), registered(connection, "judged", judged):
        connection.execute(
            "CREATE TEMP TABLE new_verdicts AS "
            "SELECT judged.*, set_code, digest FROM judged JOIN merged_drafts USING (draft_id);"
            "DELETE FROM verdicts "
            "WHERE (draft_id, set_code, digest) IN (SELECT draft_id, set_code, digest FROM new_verdicts);"
            "INSERT INTO verdicts BY NAME FROM new_verdicts; DROP TABLE new_verdicts"
        )


def withdrawn(connection: Connection, draft_ids: Iterable[str]) -> set[str]:
    """Give those of the ids whose drafts have left the warehouse, or are screened out."""
    with registered(connection, "wanted", pa.table({"draft_id": pa.array(draft_ids, pa.string())})):
        rows = connection.execute("FROM wanted ANTI JOIN admitted_drafts USING (draft_id)").fetchall()
    return {draft_id for (draft_id,) in rows}


def store_keep_patterns(connection: Connection, settings: Settings) -> None:
    """Store which drafts the user keeps, for the view `screened_drafts`."""
    rows = set(map(keep_patterns, settings.screening.keep if settings.screening.enabled else ["*"]))
    if rows != set(connection.execute("FROM keep_patterns").fetchall()):
        with transaction(connection):
            connection.execute("DELETE FROM keep_patterns")
            for row in rows:
                connection.execute("INSERT INTO keep_patterns VALUES (?, ?)", row)


def keep_patterns(entry: str) -> tuple[str, str]:
    """Turn an entry of `screening.keep` into LIKE patterns for a draft's id and for a file's recorded name."""
    like = str.maketrans({"*": "%", "?": "_", "%": "/%", "_": "/_", "/": "//"})
    return entry.translate(like), recorded_path(entry).rpartition("/")[2].translate(like)
