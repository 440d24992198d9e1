"""The stages that follow the load: the cohort, pick statistics, and pair statistics.

Each first brings the stages before it up to date, does nothing if its own inputs are unchanged, and gives
its key.
"""

from pipeline.settings import Settings
from pipeline.warehouse.database import Connection, content_key, query, run_stage, scalar
from pipeline.warehouse.screening import store_keep_patterns
from pipeline.warehouse.transform import rebuild


def select_cohort(connection: Connection, settings: Settings) -> str:
    """Build `cohort` and `sets`: which drafts count, and with what weight."""
    drafts = rebuild(connection, settings)
    store_keep_patterns(connection, settings)
    screened = scalar(connection, "SELECT bit_xor(hash(screened_drafts)) FROM screened_drafts")
    filters = settings.cohort.model_dump(exclude={"commitment", "include_auto_picks"})
    return _run_sql(connection, "select-cohort", (drafts, screened, filters), "cohort_for", "cohort", "sets")


def pick_stats(connection: Connection, settings: Settings) -> str:
    """Build `cohort_card_stats`: each card's APN, ALSA and wheel rate."""
    inputs = select_cohort(connection, settings), settings.cohort.include_auto_picks
    steps = "t_975", "pick_error", "card_stats_for", "cohort_card_stats"
    return _run_sql(connection, "pick-stats", inputs, *steps)


def pair_stats(connection: Connection, settings: Settings) -> str:
    """Build `pair_stats`: each card's APN among the drafters committed to each pair."""
    inputs = pick_stats(connection, settings), settings.cohort.commitment
    return _run_sql(connection, "pair-values", inputs, "pair_stats")


def data_version(connection: Connection, settings: Settings) -> str:
    """Bring up to date all that the analysts' database holds but the runs, and give its key."""
    code = ["sql/analysis/*", "sql/runs/tables.sql", "sql/runs/views.sql", "sql/glossary.toml"]
    return content_key(
        pair_stats(connection, settings), code=[*code, "pipeline/warehouse/release_database.py"]
    )


def _run_sql(connection: Connection, stage: str, inputs: object, *steps: str) -> str:
    key = content_key(inputs, code=[f"sql/analysis/{step}.sql" for step in steps])
    script = "".join(query(f"analysis/{step}") for step in steps)
    return run_stage(connection, stage, key, lambda: connection.execute(script))
