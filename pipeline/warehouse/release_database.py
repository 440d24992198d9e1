"""The database that analysts query: self-contained, and readable by any DuckDB from 1.0."""

from collections.abc import Callable
from pathlib import Path

from pipeline.progress import progress
from pipeline.settings import Settings
from pipeline.warehouse.database import (
    Connection,
    add_comments,
    database_errors,
    literal,
    query,
    scalar,
)
from pipeline.warehouse.transform import rebuild

_COPIED = (
    "format_version",
    "tidy_state",
    "source_files",
    "printings",
    "spelling_cards",
    "colored_spells",
    "cards",
    "unknown_cards",
    "games",
    "card_games",
    "drafts",
    "draft_picks",
    "whole_rounds",
    "pool_pairs",
    "cohort_settings",
    "cohort",
    "sets",
)
# DuckDB 1.0 cannot read a stretch of a list column that holds no elements, so none may be stored.
_COLUMNS = {
    "games": "* EXCLUDE (deck, opening_hand, drawn, tutored)",
    "draft_picks": "* REPLACE (coalesce(pack_spellings, [spelling_id]) AS pack_spellings), "
    "pack_spellings IS NOT NULL AS is_pack_seen",
}
_DERIVED = (
    "analysis/t_975",
    "analysis/pick_error",
    "analysis/cohort_for",
    "analysis/card_stats_for",
    "analysis/cohort_card_stats",
    "analysis/pair_stats",
    "analysis/picks",
    "analysis/pair_shares",
    "analysis/source_comparison",
    "analysis/wilson",
    "analysis/card_win_rates",
    "analysis/pair_win_rates",
    "runs/tables",
    "runs/views",
)


def write_release_database(
    connection: Connection,
    settings: Settings,
    path: Path,
    add_runs: Callable[[Connection], None] | None = None,
) -> str:
    """Write a new file from the warehouse, and give its `data_version`.

    `add_runs` is given a connection to the new file, to fill the tables of sql/runs/tables.sql.
    """
    version = rebuild(connection, settings)
    warehouse = scalar(connection, "SELECT current_database()")
    with (
        database_errors(path),
        progress("Writing the analysts' database", len(_COPIED + _DERIVED)) as advance,
        connection.cursor() as release,
    ):
        release.execute(f"ATTACH {literal(path)} AS new_release (STORAGE_VERSION 'v1.0.0')")
        try:
            release.execute("SET enable_progress_bar = false; USE new_release")
            for table in _COPIED:
                columns = _COLUMNS.get(table, "*")
                release.execute(f'CREATE TABLE {table} AS SELECT {columns} FROM "{warehouse}".{table}')
                advance(1)
            for name in _DERIVED:
                release.execute(query(name))
                advance(1)
            if add_runs:
                add_runs(release)
            add_comments(release)
            release.execute("CHECKPOINT new_release")
        finally:
            release.execute(f'USE "{warehouse}"; DETACH new_release')
    return version
