"""The steps that follow the tidy tables, in their order: the cohort, pick statistics, and pair statistics."""

from pipeline.errors import SettingsError
from pipeline.settings import Settings
from pipeline.text.terminal import printable
from pipeline.warehouse.database import (
    Connection,
    query,
    run_sql,
    scalar,
)
from pipeline.warehouse.load import nearest
from pipeline.warehouse.refresh import key_of, refresh, refresh_by_draft
from pipeline.warehouse.screening import keep_patterns, store_keep_patterns
from pipeline.warehouse.transform import rebuild, stated_settings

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


def select_cohort(connection: Connection, settings: Settings) -> None:
    """Build `set_drafts`, `cohort` and `sets`: which drafts count, and with what weight."""
    drafts = key_of(connection, "ingest")
    store_keep_patterns(connection, settings)
    screened = scalar(connection, "SELECT sum(hash(hash(screened_drafts))) FROM screened_drafts")
    taken = scalar(connection, _NAME_IN_USE)
    if taken:
        raise SettingsError(
            f"draftcal.toml: {printable(taken)} has drafts or a list of its own, so it cannot have drafts_from. "
            "Give the second calibration another name."
        )
    stated = stated_settings(settings)
    _refresh(connection, "set-settings", (drafts, settings.cohort.model_dump(), stated), "set_settings")
    filters = [
        {key: value for key, value in table.items() if key not in ("commitment", "include_auto_picks")}
        for table in (settings.cohort.model_dump(), *stated)
    ]
    inputs = drafts, screened, filters
    steps = "admitted_drafts", "set_drafts_for", "cohort_for", "cohort", "sets"
    _refresh(connection, "select-cohort", inputs, *steps)


def pick_stats(connection: Connection, settings: Settings) -> None:
    """Build `cohort_card_stats`: each card's APN, ALSA and wheel rate."""
    inputs = key_of(connection, "select-cohort"), _of_each_cohort(settings, "include_auto_picks")
    steps = "t_975", "pick_error", "source_coverage", "card_stats_for", "cohort_card_stats"
    _refresh(connection, "pick-stats", inputs, *steps)


def pair_values(connection: Connection, settings: Settings) -> None:
    """Build `pair_stats`: each card's APN among the drafters committed to each pair."""

    def build() -> None:
        refresh_by_draft(connection, "analysis/committed_picks", _COMMITMENT_VERSIONS)
        connection.execute(query("analysis/pair_stats"))

    inputs = key_of(connection, "pick-stats"), _of_each_cohort(settings, "commitment")
    refresh(connection, "pair-values", inputs, build)


def data_version(connection: Connection) -> str:
    """Give the fingerprint of all that the analysts' database holds but the runs, as of the last of these steps."""
    return key_of(connection, "pair-values")


def refresh_all(connection: Connection, settings: Settings) -> None:
    """Bring the tidy tables and all of these up to date, with no screening."""
    rebuild(connection, settings)
    select_cohort(connection, settings)
    pick_stats(connection, settings)
    pair_values(connection, settings)


def unmatched_filters(connection: Connection, settings: Settings) -> list[str]:
    """Give a sentence for each value of the cohort's filters, and of `screening.keep`, that matches nothing."""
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


def _refresh(connection: Connection, step: str, inputs: object, *names: str) -> None:
    scripts = [query(f"analysis/{name}") for name in names]
    refresh(connection, step, inputs, lambda: run_sql(connection, *scripts))
