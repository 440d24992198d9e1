"""The stages that follow the load: the cohort, pick statistics, and pair statistics.

Each first brings the stages before it up to date, does nothing if its own inputs are unchanged, and gives
its key.
"""

from pipeline.settings import Settings
from pipeline.text.terminal import printable
from pipeline.warehouse.database import (
    Connection,
    content_key,
    query,
    refresh_by_draft,
    run_sql,
    run_stage,
    scalar,
)
from pipeline.warehouse.load import nearest
from pipeline.warehouse.screening import keep_patterns, store_keep_patterns
from pipeline.warehouse.transform import TIDY_CODE, rebuild

_COMMITMENT_VERSIONS = """
    SELECT draft_key, hash(version, rounds, is_complete) AS version
    FROM pool_versions JOIN merged_drafts USING (draft_key) SEMI JOIN (FROM cohort WHERE weight > 0) USING (draft_key)
"""
_KEEPS_SOMETHING = """
    SELECT EXISTS (FROM drafts WHERE draft_id ILIKE $1 ESCAPE '/') OR EXISTS (
        FROM (SELECT unnest(string_split(path, '/')) AS name FROM source_files) WHERE name ILIKE $2 ESCAPE '/'
    )
"""


def select_cohort(connection: Connection, settings: Settings) -> str:
    """Build `cohort` and `sets`: which drafts count, and with what weight."""
    drafts = rebuild(connection, settings)
    store_keep_patterns(connection, settings)
    screened = scalar(connection, "SELECT sum(hash(hash(screened_drafts))) FROM screened_drafts")
    filters = settings.cohort.model_dump(exclude={"commitment", "include_auto_picks"})
    return _sql_stage(
        connection,
        "select-cohort",
        (drafts, screened, filters),
        "admitted_drafts",
        "cohort_for",
        "cohort",
        "sets",
    )


def pick_stats(connection: Connection, settings: Settings) -> str:
    """Build `cohort_card_stats`: each card's APN, ALSA and wheel rate."""
    inputs = select_cohort(connection, settings), settings.cohort.include_auto_picks
    steps = "t_975", "pick_error", "card_stats_for", "cohort_card_stats"
    return _sql_stage(connection, "pick-stats", inputs, *steps)


def pair_stats(connection: Connection, settings: Settings) -> str:
    """Build `pair_stats`: each card's APN among the drafters committed to each pair."""
    code = [*TIDY_CODE, "sql/analysis/committed_picks.sql"]
    definition = content_key(settings.cohort.commitment, code=code)
    key = content_key(pick_stats(connection, settings), definition, code=["sql/analysis/pair_stats.sql"])

    def build() -> None:
        refresh_by_draft(connection, "analysis/committed_picks", _COMMITMENT_VERSIONS, definition)
        connection.execute(query("analysis/pair_stats"))

    return run_stage(connection, "pair-values", key, build)


def data_version(connection: Connection, settings: Settings) -> str:
    """Bring up to date all that the analysts' database holds but the runs, and give its key."""
    code = ["sql/analysis/*", "sql/runs/tables.sql", "sql/runs/views.sql", "sql/glossary.toml"]
    return content_key(
        pair_stats(connection, settings), code=[*code, "pipeline/warehouse/release_database.py"]
    )


def unmatched_filters(connection: Connection, settings: Settings) -> list[str]:
    """Give a sentence for each value of the cohort's filters, and of `screening.keep`, that matches nothing."""
    rebuild(connection, settings)
    sentences = []
    for column in ("rank", "event_type", "source"):
        sql = f"SELECT DISTINCT {column} FROM drafts WHERE {column} IS NOT NULL"
        known = [value for (value,) in connection.execute(sql).fetchall()]
        for value in getattr(settings.cohort, f"{column}s"):
            if value.lower() not in map(str.lower, known):
                sentences.append(
                    f"cohort.{column}s: no draft has '{printable(value)}'.{nearest(value, known)}"
                )
    for entry in settings.screening.keep:
        if not scalar(connection, _KEEPS_SOMETHING, keep_patterns(entry)):
            sql = "SELECT path FROM source_files WHERE drafts > 0 UNION SELECT draft_id FROM screened_drafts"
            hint = nearest(entry, [name for (name,) in connection.execute(sql).fetchall()])
            sentences.append(f"screening.keep: no draft or file is named '{printable(entry)}'.{hint}")
    return sentences


def _sql_stage(connection: Connection, stage: str, inputs: object, *steps: str) -> str:
    names = [f"analysis/{step}" for step in steps]
    key = content_key(inputs, code=[f"sql/{name}.sql" for name in names])
    return run_stage(connection, stage, key, lambda: run_sql(connection, *map(query, names)))
