"""A platform's own tables: a row for each card taken, or for each match of an account.

`files` opens CSV, Parquet and JSON with DuckDB's readers, and `cells` gives their cells meaning. An account's id
is hashed as it is read, and no message quotes a cell.
"""

from collections.abc import Collection, Iterator

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import Batch, Document, Reader
from pipeline.logs.tables import matches, picks
from pipeline.logs.tables.files import PARQUET, keys_in, open_table

_FEWEST_PICK_COLUMNS = 4  # of those that it needs. A table with these is told what it lacks.
_ANOTHER_TABLE = (
    f"it is not a table of picks, which needs the columns {', '.join(picks.NEEDED)}, "
    f"or of matches, which needs {' and '.join(matches.NEEDED)}. Move other files out of the folder."
)


def recognises(head: str) -> bool:
    """Tell whether a file is a table. Any Parquet file is taken for one, since its columns are at its end."""
    return head.startswith(PARQUET) or bool(keys_in(head, _is_header))


def missing_columns(head: str) -> str | None:
    """Say what a CSV or JSON text lacks, if it is nearly a table."""
    return _missing_columns(keys_in(head, lambda keys: bool(_missing_columns(keys))))


def read(document: Document) -> Iterator[Batch]:
    with open_table(document, _is_header) as table:
        if not _is_header(table.keys):
            raise RefusedFileError(_missing_columns(table.keys) or _ANOTHER_TABLE)
        yield from picks.read(table) if _is_of_picks(table.keys) else matches.read(table)


def _is_of_picks(keys: Collection[str]) -> bool:
    return len(set(picks.NEEDED).intersection(keys)) >= _FEWEST_PICK_COLUMNS


def _needed(keys: Collection[str]) -> tuple[str, ...]:
    return picks.NEEDED if _is_of_picks(keys) else matches.NEEDED


def _is_header(keys: Collection[str]) -> bool:
    return set(_needed(keys)) <= set(keys)


def _missing_columns(keys: Collection[str]) -> str | None:
    needed = _needed(keys)
    missing = [key for key in needed if key not in keys]
    if not 0 < len(missing) < len(needed):
        return None
    kind = "picks" if _is_of_picks(keys) else "matches"
    return f"it has no column {' or '.join(missing)}. A table of {kind} needs {', '.join(needed)}."


READER = Reader("table", 1, recognises, read, "tables of picks or of matches")
