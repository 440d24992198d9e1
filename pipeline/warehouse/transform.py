"""Derives the tidy tables from what was loaded: whole, so that the order of loading does not matter."""

from collections.abc import Mapping
from dataclasses import fields

import pyarrow as pa

from pipeline.cards.card import PAIRS, Card
from pipeline.cards.catalogue import ListedName, build_catalogue
from pipeline.cards.costs import is_castable, is_colored_spell
from pipeline.progress import progress
from pipeline.settings import CohortSettings, Settings
from pipeline.warehouse.database import Connection, content_key, query, registered, run_stage, scalar
from pipeline.warehouse.identity import identify_drafts

UNKNOWN_SET = "UNKNOWN"

_DRAFT_STEPS = (
    "draft_records",
    "merged_picks",
    "draft_picks",
    "stated",
    "round_counts",
    "shapes",
    "pod_sizes",
    "whole_rounds",
    "found_sets",
    "coded",
    "file_sets",
    "sightings",
    "cards",
    "unknown_cards",
)
_POOL_STEPS = (
    "pool_pairs",
    "course_scores",
    "account_skill",
    "drafts",
    "games",
    "card_games",
    "source_files",
    "screening",
)
_CODE = (
    "sql/tidy/*",
    "pipeline/cards/*.py",
    "pipeline/warehouse/transform.py",
    "pipeline/warehouse/identity.py",
)


def rebuild(connection: Connection, settings: Settings) -> str:
    """Bring the tidy tables up to date, in one transaction, and give their key."""
    inputs = scalar(connection, query("load/inputs")), sorted(settings.cards.aliases.items())
    key = content_key(inputs, settings.cohort.model_dump(), code=_CODE)
    return run_stage(connection, "ingest", key, lambda: _build(connection, settings))


def _build(connection: Connection, settings: Settings) -> None:
    with progress("Merging drafts and cards", len(_DRAFT_STEPS + _POOL_STEPS)) as advance:
        connection.execute(query("tidy/cohort_settings"), _cohort_parameters(settings.cohort))
        _name_cards(connection, settings.cards.aliases)
        identify_drafts(connection)
        for step in _DRAFT_STEPS + _POOL_STEPS:
            if step == _POOL_STEPS[0]:
                _find_colored_spells(connection)
            connection.execute(query(f"tidy/{step}"))
            advance(1)
        connection.execute(query("analysis/admitted_drafts"))
        for (table,) in connection.execute(
            "SELECT table_name FROM duckdb_tables() WHERE temporary"
        ).fetchall():
            connection.execute(f"DROP TABLE temp.{table}")


def cards_from(rows: pa.Table) -> list[Card]:
    """Cards from rows of the `cards` table."""
    facts = [field.name for field in fields(Card)[1:]]
    return [
        Card(row["card"], **{fact: row[fact] for fact in facts if row[fact] is not None})
        for row in rows.to_pylist()
    ]


def _cohort_parameters(cohort: CohortSettings) -> dict[str, object]:
    lists = {key: ", ".join(getattr(cohort, key)).lower() for key in ("ranks", "event_types", "sources")}
    return cohort.model_dump() | lists


def _name_cards(connection: Connection, aliases: Mapping[str, str]) -> None:
    listed = [
        ListedName(name, source, may_be_a_face, tuple(other_names))
        for name, source, may_be_a_face, other_names in connection.execute(
            query("tidy/listed_names")
        ).fetchall()
    ]
    logged = connection.execute(query("tidy/logged_names")).fetchall()
    catalogue = build_catalogue(listed, {spelling for _, spelling, name in logged if not name}, aliases)
    names = [catalogue.listed[name] if name else catalogue.logged[spelling] for _, spelling, name in logged]
    card_ids = {name: card_id for card_id, name in enumerate(sorted(set(names)), 1)}
    _replace_table(
        connection,
        "spelling_cards",
        spelling_id=pa.array([spelling_id for spelling_id, _, _ in logged], pa.int32()),
        card_id=pa.array([card_ids[name] for name in names], pa.int32()),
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
    spells = {
        spelling_id: [pair for pair in PAIRS if is_castable(card, pair)]
        for spelling_id, card in zip(rows["spelling_id"].to_pylist(), cards_from(rows), strict=True)
        if is_colored_spell(card)
    }
    _replace_table(
        connection,
        "colored_spells",
        spelling_id=pa.array(spells.keys(), pa.int32()),
        castable_in=pa.array(spells.values(), pa.list_(pa.string())),
    )


def _replace_table(connection: Connection, name: str, /, **columns: pa.Array) -> None:
    with registered(connection, "new_rows", pa.table(columns)):
        connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM new_rows")
