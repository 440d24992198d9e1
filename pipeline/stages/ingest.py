"""Loads logs and card files into the warehouse.

Reading is most of the work, and can be spread over workers: `unread_files` lists it, `read_files` does
a share of it, and `ingest` then finds it done.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.warehouse.database import Connection, open_warehouse, query, scalar
from pipeline.warehouse.load import FileResult, load_files, unread
from pipeline.warehouse.staging import file_hash, stage
from pipeline.warehouse.statistics import select_cohort
from pipeline.warehouse.transform import UNKNOWN_SET, rebuild

MAX_WARNINGS = 20
MAX_SETS_NAMED = 3


@dataclass(frozen=True)
class IngestResult:
    files_loaded: int
    files_unchanged: int
    refusals: tuple[str, ...]  # of files newly refused: the path and the cause
    new_drafts: int
    drafts_by_set: dict[str, int]  # all that the warehouse now holds

    @property
    def summary(self) -> str:
        files = f"{self.files_loaded:,} loaded, {self.files_unchanged:,} unchanged"
        files += f", {len(self.refusals):,} refused"
        sets = ", ".join(f"{code} {drafts:,}" for code, drafts in self.drafts_by_set.items())
        return f"Files: {files}. New drafts: {self.new_drafts:,}. Drafts by set: {sets or 'none'}."


def unread_files(home: Home, paths: Sequence[Path] = ()) -> list[Path]:
    """The files that `ingest` would have to read."""
    hashes = {path: file_hash(path) for path in _files(home, paths)}
    with open_warehouse(home.warehouse) as connection:
        return list(unread(connection, hashes).values())


def read_files(home: Home, files: Iterable[Path]) -> None:
    """Read files into the home's staging folder, without opening the warehouse."""
    for path in files:
        stage(path, home.staging)


def ingest(
    home: Home, settings: Settings, paths: Sequence[Path] = (), cube: str | None = None
) -> IngestResult:
    """Load what is new under `paths`, or under data/raw. `cube` names the cube drafts among them."""
    if cube is not None and (cube := cube.strip().upper()) in ("", UNKNOWN_SET):
        raise UsageError(f"A cube cannot be named '{cube}'. Choose another name.")
    files = _files(home, paths)
    with open_warehouse(home.warehouse) as connection:
        has_drafts = scalar(connection, "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'drafts'")
        before = scalar(connection, "SELECT count(*) FROM drafts") if has_drafts else 0
        outcomes = load_files(connection, files, home.staging, cube)
        _warn_of_files(outcomes)
        rebuild(connection, settings)
        select_cohort(connection, settings)  # until the night calls it
        counts = "SELECT set_code, count(*) FROM drafts GROUP BY ALL ORDER BY ALL"
        drafts_by_set = dict(connection.execute(counts).fetchall())
        _warn_of_gaps(connection, drafts_by_set)
    new = [outcome for outcome in outcomes if outcome.is_new]
    return IngestResult(
        files_loaded=sum(not outcome.is_refused for outcome in new),
        files_unchanged=len(outcomes) - len(new),
        refusals=tuple(f"{outcome.name}: {outcome.message}" for outcome in new if outcome.is_refused),
        new_drafts=max(sum(drafts_by_set.values()) - before, 0),
        drafts_by_set=drafts_by_set,
    )


def _files(home: Home, paths: Sequence[Path]) -> list[Path]:
    """Never the home's own output, even if a folder above it is named."""
    if not paths:
        home.raw.mkdir(parents=True, exist_ok=True)
    own = [path.resolve() for path in (home.processed, home.prefect, home.settings_file)]
    files = [
        path for path in find_files(paths or [home.raw]) if not any(map(path.resolve().is_relative_to, own))
    ]
    if not files:
        log.warning("There are no files in %s", ", ".join(map(str, paths or [home.raw])))
    return files


def _warn_of_files(outcomes: Sequence[FileResult]) -> None:
    for outcome in outcomes:
        if outcome.is_new and outcome.is_refused:
            log.warning("Refused %s: %s", outcome.name, outcome.message)
    noted = [outcome for outcome in outcomes if outcome.is_new and outcome.message and not outcome.is_refused]
    for outcome in noted[:MAX_WARNINGS]:
        log.warning("%s: %s", outcome.name, outcome.message)
    if len(noted) > MAX_WARNINGS:
        log.warning("More files with notes: %d. The table source_files has them.", len(noted) - MAX_WARNINGS)
    if old := sum(outcome.is_refused and not outcome.is_new for outcome in outcomes):
        log.warning("Files that were refused before: %d. The table source_files says why.", old)


def _warn_of_gaps(connection: Connection, drafts_by_set: dict[str, int]) -> None:
    gaps = connection.execute(query("load/card_gaps")).fetchall()
    for set_code, count, examples, has_arena_ids in gaps[:MAX_SETS_NAMED]:
        log.warning(
            "Unknown cards in %s: %d, such as %s. Add %s; the table unknown_cards lists them.",
            set_code,
            count,
            ", ".join(map(repr, examples)),
            "17Lands' cards.csv" if has_arena_ids else "their Scryfall or MTGJSON file",
        )
    if others := [set_code for set_code, *_ in gaps[MAX_SETS_NAMED:]]:
        log.warning("There are unknown cards in these sets too: %s", ", ".join(others))
    if UNKNOWN_SET in drafts_by_set:
        log.warning(
            "Drafts whose set cannot be told: %d. Add their card file, or name their cube with --cube.",
            drafts_by_set[UNKNOWN_SET],
        )
