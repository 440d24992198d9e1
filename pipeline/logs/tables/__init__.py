"""A platform's own tables: a row for each card taken, or for each match of an account.

`files` opens CSV, Parquet and JSON with DuckDB's readers, and `cells` gives their cells meaning. An account's id
is hashed as it is read, and no message quotes a cell.
"""

from collections.abc import Collection, Iterator

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import Batch, Document, Reader
from pipeline.logs.tables import matches, picks
from pipeline.logs.tables.files import PARQUET, headings_in, open_table

_FEWEST_PICK_COLUMNS = 4  # of those that it needs. A table with these is told what it lacks.


def recognises(head: str) -> bool:
    """Tell whether a file is a table. Any Parquet file is taken for one, since its columns are at its end."""
    return head.startswith(PARQUET) or bool(headings_in(head, _is_header))


def read(document: Document) -> Iterator[Batch]:
    with open_table(document, _is_header) as table:
        if _is_of_picks(table.keys):
            yield from picks.read(table)
        elif _is_of_matches(table.keys):
            yield from matches.read(table)
        else:
            raise RefusedFileError(
                f"it is not a table of picks, which needs the columns {', '.join(picks.NEEDED)}, "
                f"or of matches, which needs {' and '.join(matches.NEEDED)}. Move other files out of the folder."
            )


def _is_of_picks(keys: Collection[str]) -> bool:
    return len(set(picks.NEEDED).intersection(keys)) >= _FEWEST_PICK_COLUMNS


def _is_of_matches(keys: Collection[str]) -> bool:
    needed = set(matches.NEEDED).intersection(keys)
    optional = set(matches.OPTIONAL).intersection(keys)
    return len(needed) == len(matches.NEEDED) or bool(needed and optional)


def _is_header(keys: Collection[str]) -> bool:
    return _is_of_picks(keys) or _is_of_matches(keys)


READER = Reader("table", 1, recognises, read, "tables of picks or of matches")
