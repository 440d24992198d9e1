"""A table of matches. The warehouse decides which rows are the same match, since that depends on other files."""

from collections.abc import Iterator

import pyarrow as pa

from pipeline.errors import RefusedFileError
from pipeline.logs.schema import ACCOUNT_MATCHES, Batch, batch_of
from pipeline.logs.tables.cells import A_FLAG, A_TIME, AN_ID, Cells, as_mask, flag, hashed_id, identifier
from pipeline.logs.tables.files import Table

NEEDED = ("account_id", "is_win")
OPTIONAL = ("match_id", "played_at", "draft_id")


def read(table: Table) -> Iterator[Batch]:
    """Read the matches. One wrong row refuses them all, since it could change whose drafts count."""
    cells = Cells(table, (*NEEDED, *OPTIONAL))
    for _ in cells.batches():
        yield _matches(cells)
    for cause in cells.faults:
        raise RefusedFileError(f"{cells.described(cause)}. Mend it, and load the table again.")
    yield from cells.notes()


def _matches(cells: Cells) -> Batch:
    account = cells.optional("account_id", hashed_id, pa.string(), AN_ID)
    is_win = cells.optional("is_win", flag, pa.bool_(), f"{A_FLAG}, or empty for a draw")
    match_id = cells.optional("match_id", hashed_id, pa.string(), AN_ID)  # it can be made of its players' ids
    source_id = cells.optional("draft_id", identifier, pa.string(), AN_ID)
    played_at, is_unreadable = cells.times("played_at")
    cells.fault(f"played_at is not {A_TIME}", is_unreadable & as_mask(match_id.is_null()))
    cells.note(f"Where played_at is not {A_TIME}, as in {{row}}, the match has no date.", is_unreadable)
    cells.note("Matches with no account_id, as in {row}, count for nobody.", as_mask(account.is_null()))
    cells.note("Matches with no is_win, as in {row}, count as not played.", as_mask(is_win.is_null()))
    matches = batch_of(
        ACCOUNT_MATCHES,
        data_row=cells.row_numbers,
        account=account,
        is_win=is_win,
        match_id=match_id,
        played_at=played_at,
        source_id=source_id,
    )
    return Batch(ACCOUNT_MATCHES, matches.rows.filter(account.is_valid()))
