"""The database that analysts query: self-contained, and readable by any DuckDB from 1.0."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa

from pipeline.bots.features import Reach, features_of
from pipeline.cards.card import PAIRS
from pipeline.progress import progress
from pipeline.warehouse.database import (
    RELEASE_FORMAT,
    Connection,
    add_comments,
    database_errors,
    insert,
    interruptible,
    literal,
    query,
    registered,
    run_sql,
    scalar,
    transaction,
)
from pipeline.warehouse.statistics import data_version
from pipeline.warehouse.transform import cards_from

_COPIED = (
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
    "set_settings",
    "set_drafts",
    "cube_lists",
    "cohort",
    "sets",
    "screened_drafts",
    "cohort_card_stats",
    "pair_stats",
)
_SHARED = ("cards", "unknown_cards", "card_games", "cube_lists")  # a second calibration has its source's rows
# DuckDB 1.0 cannot read a stretch of a list column that holds no elements, so none may be stored.
_COLUMNS = {
    "games": "* EXCLUDE (deck, opening_hand, drawn, tutored)",
    "draft_picks": "* REPLACE (coalesce(pack_spellings, [spelling_id]) AS pack_spellings), "
    "pack_spellings IS NOT NULL AS is_pack_seen",
}
_DERIVED = (
    "analysis/t_975",
    "analysis/pick_error",
    "analysis/admitted_drafts",
    "analysis/set_drafts_for",
    "analysis/cohort_for",
    "analysis/source_coverage",
    "analysis/card_stats_for",
    "analysis/picks",
    "analysis/wilson",
    "analysis/pair_shares",
    "analysis/comparisons",
    "analysis/source_comparison",
    "analysis/weeks",
    "analysis/card_win_rates",
    "analysis/pair_win_rates",
    "runs/tables",
    "runs/views",
    "runs/pick_order",
)


def write_release_database(
    connection: Connection,
    path: Path,
    add_runs: Callable[[Connection], None] | None = None,
    start: Path | None = None,
) -> None:
    """Write a new file from the warehouse, whose tables must be up to date.

    `add_runs` is given a connection to the new file, to fill the tables of sql/runs/tables.sql. The file begins as a
    copy of `start`, which has either those tables alone, or a whole release of the same `data_version`.
    """
    if start:
        shutil.copyfile(start, path)
    warehouse = scalar(connection, "SELECT current_database()")
    with writing_database(connection, path) as release:
        if ("tidy_state",) in release.execute("SHOW TABLES").fetchall():
            _forget_tabled_cards(connection, release)
        else:
            _copy_warehouse(release, warehouse, data_version(connection))
        if add_runs:
            add_runs(release)
            _add_tabled_cards(connection, release)
            release.execute(query("runs/uncastable_values"))


@contextmanager
def writing_database(connection: Connection, path: Path) -> Iterator[Connection]:
    """Open or create a file in DuckDB 1.0's format, beside the warehouse. It is complete if the block ends well."""
    warehouse = scalar(connection, "SELECT current_database()")
    with database_errors(path), connection.cursor() as cursor:
        cursor.execute(f"ATTACH {literal(path)} AS new_release (STORAGE_VERSION 'v1.0.0')")
        try:
            with interruptible(cursor):
                cursor.execute("SET enable_progress_bar = false; USE new_release")
                yield cursor
                cursor.execute("CHECKPOINT new_release")
        finally:
            cursor.execute(f'USE "{warehouse}"; DETACH new_release')


def _copy_warehouse(release: Connection, warehouse: str, version: str) -> None:
    release.execute(f"CREATE TABLE format_version AS SELECT {RELEASE_FORMAT} AS version")
    release.execute("CREATE TABLE tidy_state AS SELECT ? AS data_version", [version])
    with progress("Writing the analysts' database", len(_COPIED)) as advance:
        for table in _COPIED:
            columns = _COLUMNS.get(table, "*")
            source = "live_printings" if table == "printings" else table
            run_sql(release, f'CREATE TABLE {table} AS SELECT {columns} FROM "{warehouse}".{source}')
            advance(1)
    with transaction(release):
        for table in _SHARED:
            release.execute(
                f"INSERT INTO {table} SELECT own.* REPLACE (s.set_code AS set_code) FROM {table} own "
                "JOIN set_settings s ON s.drafts_from = own.set_code ORDER BY ALL"
            )
        release.execute(
            "CREATE TABLE castability (set_code VARCHAR, card VARCHAR, pair VARCHAR, is_castable BOOLEAN)"
        )
        _add_castability(release, release.sql("FROM cards").to_arrow_table())
        run_sql(release, *map(query, _DERIVED))
    add_comments(release)


def _forget_tabled_cards(warehouse: Connection, release: Connection) -> None:
    cards = warehouse.sql("SELECT set_code, card FROM cards").to_arrow_table()
    with registered(release, "warehouse_cards", cards):
        release.execute(query("runs/forget_tabled_cards"))


def _add_tabled_cards(warehouse: Connection, release: Connection) -> None:
    """Give facts to the rated cards that are in a set only because its card table names them."""
    wanted = release.sql(query("runs/tabled_cards")).to_arrow_table()
    if not len(wanted):
        return
    with registered(warehouse, "wanted", wanted):
        rows = warehouse.sql("SELECT *, true AS is_known FROM card_facts('wanted') WHERE type_line <> ''")
        cards = rows.to_arrow_table()
    insert(release, "cards", cards)
    _add_castability(release, cards)


def _add_castability(release: Connection, rows: pa.Table) -> None:
    """Tabulate which pairs can cast each of these cards, as the bot sees it."""
    if len(rows):
        is_on = features_of(cards_from(rows)).reach == Reach.ON
        wide = pl.DataFrame(rows.select(["set_code", "card"])).hstack(
            pl.DataFrame(is_on, PAIRS, orient="row")
        )
        long = wide.unpivot(index=["set_code", "card"], variable_name="pair", value_name="is_castable")
        insert(release, "castability", long.to_arrow())
