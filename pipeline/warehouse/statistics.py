"""The stages that follow the load: the cohort, pick statistics, and pair statistics.

Each first brings the stages before it up to date, does nothing if its own inputs are unchanged, and gives
its key.
"""

from pipeline.errors import SettingsError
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
from pipeline.warehouse.transform import TIDY_CODE, rebuild, stated_settings

_COMMITMENT_VERSIONS = """
    SELECT draft_key, hash(version, rounds, is_complete, commitments) AS version
    FROM pool_versions JOIN merged_drafts USING (draft_key) JOIN (
        SELECT draft_key, list_sort(list_distinct(list(commitment))) AS commitments
        FROM set_drafts JOIN set_settings USING (set_key) WHERE weight > 0 GROUP BY draft_key
    ) USING (draft_key)
"""
_NAME_IN_USE = """
    SELECT set_code FROM stated_settings
    WHERE drafts_from IS NOT NULL AND set_code IN (SELECT set_code FROM set_spellings)
"""
_KEEPS_SOMETHING = """
    SELECT EXISTS (FROM drafts WHERE draft_id ILIKE $1 ESCAPE '/') OR EXISTS (
        FROM (SELECT unnest(string_split(path, '/')) AS name FROM source_files) WHERE name ILIKE $2 ESCAPE '/'
    )
"""


def select_cohort(connection: Connection, settings: Settings) -> str:
    """Build `set_drafts`, `cohort` and `sets`: which drafts count, and with what weight."""
    drafts = rebuild(connection, settings)
    store_keep_patterns(connection, settings)
    screened = scalar(connection, "SELECT sum(hash(hash(screened_drafts))) FROM screened_drafts")
    taken = scalar(connection, _NAME_IN_USE)
    if taken:
        raise SettingsError(
            f"draftcal.toml: {printable(taken)} has drafts or a list of its own, so it cannot have drafts_from. "
            "Give the second calibration another name."
        )
    stated = stated_settings(settings)
    _sql_stage(connection, "set-settings", (drafts, settings.cohort.model_dump(), stated), "set_settings")
    filters = [
        {key: value for key, value in table.items() if key not in ("commitment", "include_auto_picks")}
        for table in (settings.cohort.model_dump(), *stated)
    ]
    inputs = drafts, screened, filters, content_key(code=["sql/analysis/set_settings.sql"])
    steps = "admitted_drafts", "set_drafts_for", "cohort_for", "cohort", "sets"
    return _sql_stage(connection, "select-cohort", inputs, *steps)


def pick_stats(connection: Connection, settings: Settings) -> str:
    """Build `cohort_card_stats`: each card's APN, ALSA and wheel rate."""
    inputs = select_cohort(connection, settings), _of_each_cohort(settings, "include_auto_picks")
    steps = "t_975", "pick_error", "source_coverage", "card_stats_for", "cohort_card_stats"
    return _sql_stage(connection, "pick-stats", inputs, *steps)


def pair_stats(connection: Connection, settings: Settings) -> str:
    """Build `pair_stats`: each card's APN among the drafters committed to each pair."""
    code = [*TIDY_CODE, "sql/analysis/committed_picks.sql"]
    definition = content_key(code=code)
    inputs = pick_stats(connection, settings), _of_each_cohort(settings, "commitment"), definition
    key = content_key(*inputs, code=["sql/analysis/pair_stats.sql"])

    def build() -> None:
        refresh_by_draft(connection, "analysis/committed_picks", _COMMITMENT_VERSIONS, definition)
        connection.execute(query("analysis/pair_stats"))

    return run_stage(connection, "pair-values", key, build)


def data_version(connection: Connection, settings: Settings) -> str:
    """Bring up to date all that the analysts' database holds but the runs, and give its key."""
    code = [
        "sql/analysis/*",
        "sql/runs/tables.sql",
        "sql/runs/views.sql",
        "sql/runs/pick_order.sql",
        "sql/glossary.toml",
    ]
    return content_key(
        pair_stats(connection, settings), code=[*code, "pipeline/warehouse/release_database.py"]
    )


def unmatched_filters(connection: Connection, settings: Settings) -> list[str]:
    """Give a sentence for each value of the cohort's filters, and of `screening.keep`, that matches nothing."""
    rebuild(connection, settings)
    sentences = []
    cohorts = {"cohort": settings.cohort} | {
        f"sets.{code}.cohort": own.cohort for code, own in settings.sets.items()
    }
    for column in ("rank", "event_type", "source"):
        sql = f"SELECT DISTINCT {column} FROM drafts WHERE {column} IS NOT NULL"
        known = [value for (value,) in connection.execute(sql).fetchall()]
        for table, cohort in cohorts.items():
            for value in getattr(cohort, f"{column}s"):
                if value.lower() not in map(str.lower, known):
                    sentences.append(
                        printable(f"{table}.{column}s: no draft has '{value}'.") + nearest(value, known)
                    )
    for entry in settings.screening.keep:
        if not scalar(connection, _KEEPS_SOMETHING, keep_patterns(entry)):
            sql = "SELECT path FROM source_files WHERE drafts > 0 UNION SELECT draft_id FROM screened_drafts"
            hint = nearest(entry, [name for (name,) in connection.execute(sql).fetchall()])
            sentences.append(f"screening.keep: no draft or file is named '{printable(entry)}'.{hint}")
    return sentences


def _of_each_cohort(settings: Settings, key: str) -> tuple[object, dict[str, object]]:
    """Give a setting of [cohort], and the sets' own values of it."""
    own = {row["set_code"]: row[key] for row in stated_settings(settings) if key in row}
    return getattr(settings.cohort, key), own


def _sql_stage(connection: Connection, stage: str, inputs: object, *steps: str) -> str:
    names = [f"analysis/{step}" for step in steps]
    key = content_key(inputs, code=[f"sql/{name}.sql" for name in names])
    return run_stage(connection, stage, key, lambda: run_sql(connection, *map(query, names)))
