"""Refuses a platform's table if its rows cannot be told from other rows, its own or those already loaded."""

from collections.abc import Sequence

from pipeline.errors import RefusedFileError
from pipeline.warehouse.database import Connection, query, scalar

_HAS_MATCHES = "SELECT EXISTS (FROM account_matches WHERE file_id IN (SELECT unnest(?::INTEGER[])))"
_HAS_PICK_TABLES = "SELECT EXISTS (FROM records WHERE source = 'table')"
_UNCLEAR_MATCHES = {
    "reused id": "have one account and one match_id, but are not the same match",
    "same time": "have one account and one played_at, so they may be one match or two",
    "not comparable": "are of one account, and nothing says whether they are one match or two",
}


def refuse_clashes(connection: Connection, file_ids: Sequence[int]) -> None:
    """Check these files, whose rows are stored, against all that are not unloaded."""
    if scalar(connection, _HAS_MATCHES, [file_ids]):
        _refuse_unclear_matches(connection, file_ids)
    if scalar(connection, _HAS_PICK_TABLES):
        _refuse_reused_draft_ids(connection, file_ids)


def _refuse_unclear_matches(connection: Connection, file_ids: Sequence[int]) -> None:
    connection.execute(query("load/match_rows"))
    found = connection.execute(query("load/unclear_matches"), [file_ids]).fetchall()
    for cause, row, other_row, sha256, is_own in found:
        fault = f"{_UNCLEAR_MATCHES[cause]}. Give every match a match_id of its own"
        if is_own:
            raise RefusedFileError(f"Data rows {row:,} and {other_row:,} {fault}.")
        raise RefusedFileError(
            f"Data row {row:,}, and data row {other_row:,} of {_name(connection, sha256)}, {fault}, "
            f"or put all the matches in one table. {_how_to_replace(sha256)}"
        )


def _refuse_reused_draft_ids(connection: Connection, file_ids: Sequence[int]) -> None:
    found = connection.execute(query("load/reused_draft_ids"), [file_ids]).fetchall()
    for set_code, draft_id, sha256 in found:
        raise RefusedFileError(
            f"The {set_code} draft {draft_id!r} has mostly other picks in {_name(connection, sha256)}. "
            f"If they are two drafts, give each a draft_id of its own. {_how_to_replace(sha256)}"
        )


def _name(connection: Connection, sha256: str) -> str:
    """Name a file. One that is being loaded has no stored name yet."""
    name = scalar(connection, "SELECT min(path) FROM file_paths WHERE sha256 = ?", [sha256])
    return name or "another of the files given"


def _how_to_replace(sha256: str) -> str:
    return f"If this file replaces that one, run `draftcal unload {sha256[:12]}`, and load it again."
