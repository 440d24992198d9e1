"""A run: one set's ratings as a night made them. It is stored in a folder that nothing changes afterwards."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl
from polars.exceptions import PolarsError

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Boosters
from pipeline.errors import DraftcalError
from pipeline.exports.baseline import HumanBaseline, read_baseline, write_baseline
from pipeline.home import Home
from pipeline.ratings_file import RatedSet, read_boosters, read_ratings, write_boosters, write_ratings
from pipeline.release.damage import damage_in_run
from pipeline.release.folders import (
    BASELINE,
    BOOSTERS,
    CALIBRATED,
    EXPORTS,
    RATINGS,
    RATINGS_TABLE,
    RECORD,
    RunFolder,
    RunRecord,
    write_checksums,
)
from pipeline.release.ledger import GateResult, read_ledger
from pipeline.release.spreadsheet import write_spreadsheet

TRUSTED_TABLES = ("holdout", "sample")  # a run's lists of the drafts that its successor must do as well on


@dataclass(frozen=True)
class Run:
    """A run, which the stages fill in turn. One that has yet to pass its gates, or failed them, has no `published`."""

    record: RunRecord
    calibrated: RatedSet  # before overrides and blends
    boosters: Boosters
    baseline: HumanBaseline
    tables: Mapping[str, pl.DataFrame]
    gates: tuple[GateResult, ...] = ()
    published: RatedSet | None = None
    exports: Mapping[str, str] = field(default_factory=dict)  # each file's text, by its name

    @property
    def failed_gates(self) -> list[GateResult]:
        return [gate for gate in self.gates if gate.status == "failed"]

    def with_record(self, **changes: Any) -> Self:
        return replace(self, record=self.record.model_copy(update=changes))


def write_run(home: Home, run: Run) -> None:
    """Write a run's folder, and its copy in the history."""
    run_id = run.record.run_id
    with atomic_write(home.runs / run_id) as path:
        folder = RunFolder(path)
        path.mkdir()
        (path / RECORD).write_text(run.record.model_dump_json(indent=2), encoding="utf-8")
        for name, rows in run.tables.items():
            rows.fill_nan(None).write_parquet(folder.table(name))
        with atomic_write(home.history / run_id) as copy:
            write_checksums(shutil.copytree(path, copy))
        write_ratings(path / CALIBRATED, run.calibrated)
        write_baseline(path / BASELINE, run.baseline)
        if run.published:
            folder.published.mkdir()
            write_ratings(folder.published / RATINGS, run.published)
            write_boosters(folder.published / BOOSTERS, run.boosters)
            write_spreadsheet(folder.published / RATINGS_TABLE, run.published, run.tables["ratings"])
        for name, text in run.exports.items():
            (folder.published / EXPORTS).mkdir(exist_ok=True)
            (folder.published / EXPORTS / name).write_bytes(text.encode())
        write_checksums(path)


def read_run(home: Home, run_id: str) -> Run:
    """Read a run that was published and is intact."""
    folder = RunFolder.of(home, run_id)
    record = folder.record
    calibrated = read_ratings(folder.path / CALIBRATED)
    entry = read_ledger(home).of(record.set_code).entry(run_id)
    return Run(
        record=record,
        calibrated=calibrated,
        boosters=read_boosters(folder.published / BOOSTERS),
        baseline=read_baseline(folder.path / BASELINE, calibrated.shape),
        tables={path.stem: read_table(folder, path.stem) for path in sorted(folder.path.glob("*.parquet"))},
        gates=entry.gates if entry else (),
        published=read_ratings(folder.published / RATINGS),
    )


def read_bots(home: Home, run_id: str) -> RatedSet | None:
    """Read a run's calibrated bots or, if that file is damaged, its published ones. None if neither can be."""
    folder = RunFolder.of(home, run_id)
    damaged = {folder.path / name for name in damage_in_run(folder)}
    for path in (folder.path / CALIBRATED, folder.published / RATINGS):
        with suppress(DraftcalError):
            if path not in damaged:
                return read_ratings(path)
    return None


def read_draft_ids(home: Home, run_id: str, table: str) -> list[str] | None:
    """List the drafts in one of a run's TRUSTED_TABLES. None if it has no such list."""
    try:
        return read_table(RunFolder.in_history(home, run_id), table)["draft_id"].to_list()
    except (FileNotFoundError, PolarsError):
        return None


def read_table(folder: RunFolder, name: str) -> pl.DataFrame:
    rows = pl.read_parquet(folder.table(name), glob=False)
    return _migrated_ratings(rows) if name == "ratings" and "origin" in rows else rows


def _migrated_ratings(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the columns that the ratings of an earlier version lack. Those said in words what is now in flags."""
    origin = pl.col("origin")
    calibrated_origin = origin.str.split(",").list.first().replace("override", "logs")
    if "calibrated_origin" in rows:
        calibrated_origin = pl.col("calibrated_origin")
    unknown = pl.lit(None, pl.Float64)
    columns = {
        "calibrated_origin": calibrated_origin,
        "has_prior": calibrated_origin.str.contains("prior"),
        "is_overridden": origin.str.contains("override"),
        "is_blended": origin.str.contains("win rates"),
        "table_share": pl.lit(0.0),
        "cohort_apn": unknown,
        "rating_se": unknown,
        "calibrated_rating_se": pl.col("rating_se") if "rating_se" in rows else unknown,
        "fitted_picks": pl.col("human_picks"),
        "pick_score": unknown,
        "pick_score_se": unknown,
    }
    return rows.with_columns(**{name: column for name, column in columns.items() if name not in rows})
