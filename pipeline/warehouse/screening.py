"""Stores the verdicts on new drafts. A verdict belongs to a draft's id together with its picks and its set."""

import datetime as dt
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.bots.drafts import Flags, Floats
from pipeline.logs.files import recorded_path
from pipeline.settings import Settings
from pipeline.warehouse.database import Connection, query, registered, transaction

FILES_NAMED = 3


class Verdict(NamedTuple):
    draft_id: str
    reason: str | None = None  # None if it passed
    copy_of: str | None = None  # the id of a copy's original
    cause: str | None = None  # what a steered draft's batch pushed


class SteeredBatch(NamedTuple):
    """Drafts that are kept out for steering a set in the same way."""

    set_code: str
    cause: str
    drafts: int
    paths: list[str]
    is_latest: bool  # the set has admitted no draft since

    @property
    def description(self) -> str:
        files = ", ".join(self.paths[:FILES_NAMED])
        if self.paths[FILES_NAMED:]:
            files += f" and {len(self.paths) - FILES_NAMED:,} more"
        return (
            f"{self.drafts:,} drafts in {files} are kept out for steering {self.set_code}. They took {self.cause}. "
            "If they are sound, add their files to screening.keep in draftcal.toml. If not, `draftcal unload` them."
        )


def unscreened(connection: Connection, set_code: str) -> set[str]:
    """Give the ids of the set's drafts that have no verdict, or passed without their picks being judged."""
    sql = """
        SELECT draft_id FROM drafts
        ANTI JOIN (FROM standing_verdicts WHERE reason IS NOT NULL OR judged_at IS NOT NULL) USING (draft_id)
        WHERE set_code = ?
    """
    return {draft_id for (draft_id,) in connection.execute(sql, [set_code]).fetchall()}


def origins(connection: Connection, draft_ids: NDArray) -> tuple[NDArray, Floats, Flags]:
    """Give a number for each draft's file, its day or NaN, and whether it has never had a verdict."""
    wanted = pa.table({"draft_id": pa.array(draft_ids, pa.string()), "row": np.arange(len(draft_ids))})
    with registered(connection, "wanted", wanted):
        rows = connection.sql(query("screening/origins")).to_arrow_table()
    return rows["file"].to_numpy(), rows["day"].to_numpy(), rows["is_new"].to_numpy()


def picks_by_position(connection: Connection, draft_ids: NDArray) -> Flags:
    """Tell which drafts take the first card of each pack as it was logged, or the last."""
    with registered(connection, "wanted", pa.table({"draft_id": pa.array(draft_ids, pa.string())})):
        found = {draft_id for (draft_id,) in connection.execute(query("screening/by_position")).fetchall()}
    return np.array([draft_id in found for draft_id in draft_ids], bool)


def steered_batches(connection: Connection) -> list[SteeredBatch]:
    """List the steered drafts that are kept out, the oldest first."""
    return [SteeredBatch(*row) for row in connection.execute(query("screening/steered")).fetchall()]


def record_verdicts(connection: Connection, verdicts: Sequence[Verdict], judged_at: dt.datetime) -> None:
    """Store the verdicts, each in place of any earlier one on the same draft."""
    columns = {
        name: pa.array([getattr(each, name) for each in verdicts], pa.string()) for name in Verdict._fields
    }
    judged = pa.table({**columns, "judged_at": pa.repeat(judged_at, len(verdicts))})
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
