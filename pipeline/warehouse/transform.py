"""Derives the tidy tables from what was loaded: merged drafts, and cards under one name each."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import pyarrow as pa

from pipeline.cards.card import PAIRS, Card
from pipeline.cards.costs import is_castable, is_colored_spell
from pipeline.cards.names import ListedName, build_catalogue
from pipeline.progress import progress
from pipeline.settings import Settings
from pipeline.warehouse.database import (
    Connection,
    insert,
    query,
    registered,
    run_sql,
    scalar,
)
from pipeline.warehouse.identity import identify_drafts
from pipeline.warehouse.refresh import refresh, refresh_by_draft

UNKNOWN_SET = "UNKNOWN"


_SHAPE_VERSIONS = """
    SELECT draft_key, hash(digest, pack_size, pod_size, cards_per_pick, rounds, cards_left) AS version
    FROM draft_metadata
"""
_GAME_INPUTS = """
    SELECT
        list(hash(sha256, readers) ORDER BY load_order),
        (SELECT sum(hash(hash(spelling_id, card))) FROM spelling_cards)
    FROM live_files SEMI JOIN logged_games USING (file_id)
"""


def rebuild(connection: Connection, settings: Settings) -> None:
    """Bring the tidy tables up to date with the loaded files and the aliases."""
    cohort = _cohort_parameters(settings.cohort.model_dump())
    stated = stated_settings(settings)

    def store_settings() -> None:
        connection.execute(query("tidy/cohort_settings"), cohort)
        connection.execute(query("tidy/stated_settings"))
        for row in stated:
            insert(connection, "stated_settings", pa.Table.from_pylist([row]))

    refresh(connection, "settings", (cohort, stated), store_settings)

    aliases = settings.cards.aliases
    loaded = (scalar(connection, query("load/inputs")), sorted(aliases.items()))
    refresh(connection, "ingest", loaded, partial(_build, connection, aliases))

    games = connection.execute(_GAME_INPUTS).fetchall()
    refresh(connection, "games", games, partial(_run, connection, "card_games", "game_versions"))


def stated_settings(settings: Settings) -> list[dict[str, Any]]:
    """Give a row for each set that states whose drafts it has, a cohort or a shape."""
    rows = {
        code: own.model_dump(include={"drafts_from"}, exclude_none=True)
        | _cohort_parameters(own.cohort.model_dump(exclude_unset=True))
        | own.shape
        for code, own in sorted(settings.sets.items())
    }
    return [{"set_code": code} | row for code, row in rows.items() if row]


def _build(connection: Connection, aliases: Mapping[str, str]) -> None:
    with progress("Merging drafts and cards"):
        _run(connection, "live", "source_files")
        _name_cards(connection, aliases)
        identify_drafts(connection)
        _run(connection, "draft_records", "merged_picks", "draft_picks", "draft_metadata")
        refresh_by_draft(connection, "tidy/shapes", _SHAPE_VERSIONS)
        _run(connection, "found_sets", "draft_sets", "cube_lists", "set_spellings")
        _run(connection, "card_printings", "card_facts", "cards", "unknown_cards")
        _find_colored_spells(connection)
        _run(connection, "colored_spells", "pool_versions")
        refresh_by_draft(connection, "tidy/pool_pairs", "FROM pool_versions")
        connection.execute(query("load/match_rows"))
        _run(
            connection,
            "course_scores",
            "table_results",
            "draft_results",
            "account_skill",
            "drafts",
            "screening",
        )
        connection.execute(query("analysis/admitted_drafts"))
    for (table,) in connection.execute("SELECT table_name FROM duckdb_tables() WHERE temporary").fetchall():
        connection.execute(f"DROP TABLE temp.{table}")


def _run(connection: Connection, *steps: str) -> None:
    run_sql(connection, *(query(f"tidy/{step}") for step in steps))


def cards_from(rows: pa.Table) -> list[Card]:
    """Make cards from rows of the `cards` table."""
    facts = [field.name for field in fields(Card)[1:]]
    return [
        Card(row["card"], **{fact: row[fact] for fact in facts if row[fact] is not None})
        for row in rows.to_pylist()
    ]


def _cohort_parameters(cohort: dict[str, Any]) -> dict[str, Any]:
    return {
        key: ", ".join(value).lower() if isinstance(value, tuple) else value for key, value in cohort.items()
    }


def _name_cards(connection: Connection, aliases: Mapping[str, str]) -> None:
    listed = [
        ListedName(name, source, may_be_a_face, tuple(other_names))
        for name, source, may_be_a_face, other_names in connection.execute(
            query("tidy/listed_names")
        ).fetchall()
    ]
    is_any_unloaded = scalar(connection, "SELECT EXISTS (FROM files WHERE is_unloaded)")
    logged = connection.execute(query("tidy/logged_names"), {"is_any_unloaded": is_any_unloaded}).fetchall()
    catalogue = build_catalogue(
        listed, {spelling for _, spelling, name in logged if spelling is not None and not name}, aliases
    )
    names = [
        catalogue.listed[name] if name else catalogue.logged.get(spelling) for _, spelling, name in logged
    ]
    card_ids = {name: card_id for card_id, name in enumerate(sorted(set(filter(None, names))), 1)}
    _replace_table(
        connection,
        "spelling_cards",
        spelling_id=pa.array([spelling_id for spelling_id, _, _ in logged], pa.int32()),
        card_id=pa.array([card_ids.get(name or "") for name in names], pa.int32()),
        card=pa.array(names, pa.string()),
    )
    _replace_table(
        connection,
        "printing_cards",
        name=pa.array(catalogue.listed.keys(), pa.string()),
        card=pa.array(catalogue.listed.values(), pa.string()),
    )


def _find_colored_spells(connection: Connection) -> None:
    rows = connection.sql(query("tidy/logged_cards")).to_arrow_table()
    spells = rows.filter(pa.array(map(is_colored_spell, cards_from(rows)), pa.bool_()))
    pairs = [[pair for pair in PAIRS if is_castable(card, pair)] for card in cards_from(spells)]
    _replace_table(
        connection,
        "set_spells",
        set_key=spells["set_key"],
        spelling_id=spells["spelling_id"],
        castable_in=pa.array(pairs, pa.list_(pa.string())),
    )


def _replace_table(connection: Connection, name: str, /, **columns: pa.Array) -> None:
    with registered(connection, "new_rows", pa.table(columns)):
        connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM new_rows")
