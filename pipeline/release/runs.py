"""A run: one set's ratings as a night made them, in a folder that nothing changes afterwards."""

import datetime as dt
import hashlib
import json
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, model_validator

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Boosters
from pipeline.errors import DraftcalError, NotPublishedError
from pipeline.home import Home, folder_name
from pipeline.ratings_file import (
    RatedSet,
    are_packs_of,
    damaged,
    read_boosters,
    read_ratings,
    write_boosters,
    write_ratings,
)

if TYPE_CHECKING:  # these are slow to import, and a command that only reads the bots needs neither
    import polars as pl

    from pipeline.exports.baseline import HumanBaseline

RECORD = "run.json"
CALIBRATED = "calibrated.json"  # the bots before overrides and blends, in the format of ratings.json
BASELINE = "yardstick.npz"
CHECKSUMS = "checksums.json"
PUBLISHED = "published"  # the folder that becomes the set's folder in a release, and holds these:
RATINGS = "ratings.json"
RATINGS_TABLE = "ratings.csv"
BOOSTERS = "boosters.npz"
EXPORTS = "exports"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class SuggestedArchetype(Frozen):
    colors: str
    key_cards: tuple[str, ...]
    share: float
    separation: float


class RunRecord(Frozen):
    """run.json. A figure that the data cannot give is None."""

    run_id: str
    set_code: str
    parent_run_id: str | None  # the live run when this one began
    fit_run_id: str  # this run, unless it only changed the overrides, blend or exports of that one
    started_at: dt.datetime
    finished_at: dt.datetime
    fitted_at: dt.datetime
    inputs: dict[str, str]  # a hash of each thing that the run depends on, the parent aside
    settings: dict[str, Any]
    seed: int
    code_version: str
    cohort: str
    is_thin: bool
    sources: tuple[str, ...]
    training_drafts: int
    holdout_drafts: int
    fit_iterations: int
    has_converged: bool  # the fit and every pod's loop
    apn_rmse_before: float | None  # against the reachable target
    apn_rmse: float | None
    apn_surplus: float | None
    holdout_top1_before: float | None
    holdout_top1: float | None
    holdout_top1_se: float | None
    holdout_log_loss: float | None
    half_life_days: float | None = None  # None if nothing was forgotten
    forward_drafts: int | None = (
        None  # those that arrived since the parent run, whose bots these figures are of
    )
    forward_top1: float | None = None
    forward_top1_se: float | None = None
    forward_log_loss: float | None = None
    forward_apn_rmse: float | None = None
    grades: int | None = None  # in the prior files
    grades_matched: int | None = None
    has_card_table: bool = False
    credit: str | None = None  # as in ratings.json
    top_cards: tuple[str, ...] = ()
    suggested_archetypes: tuple[SuggestedArchetype, ...] = ()
    failed_stages: dict[str, str] = {}  # those that are free to fail, each with its error

    @model_validator(mode="before")
    @classmethod
    def _default_to_its_own_fit(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {"fit_run_id": fields.get("run_id"), "fitted_at": fields.get("finished_at")} | fields
        return fields


@dataclass(frozen=True)
class RunContents:
    """A run in memory. One that has yet to pass its gates, or failed them, has no `published`."""

    record: RunRecord
    calibrated: RatedSet
    boosters: Boosters
    baseline: "HumanBaseline"
    tables: Mapping[str, "pl.DataFrame"]
    published: RatedSet | None = None
    exports: Mapping[str, str] = field(default_factory=dict)  # each file's text, by its name


@dataclass(frozen=True)
class Run:
    """A run's folder, or its copy in the history, which has only the record and the tables."""

    folder: Path

    @classmethod
    def named(cls, home: Home, run_id: str) -> "Run":
        return cls(home.runs / run_id)

    @classmethod
    def in_history(cls, home: Home, run_id: str) -> "Run":
        return cls(home.history / run_id)

    @property
    def record(self) -> RunRecord:
        try:
            return RunRecord.model_validate_json((self.folder / RECORD).read_bytes())
        except (FileNotFoundError, ValueError):
            raise DraftcalError(f"{self.folder / RECORD} is damaged. `draftcal run` mends it.") from None

    @property
    def published(self) -> Path:
        return self.folder / PUBLISHED

    def table(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def read_table(self, name: str) -> "pl.DataFrame":
        import polars as pl

        return pl.read_parquet(self.table(name), glob=False)

    def load(self) -> RunContents:
        from pipeline.exports.baseline import read_baseline

        calibrated = read_ratings(self.folder / CALIBRATED)
        return RunContents(
            self.record,
            calibrated,
            read_boosters(self.published / BOOSTERS),
            read_baseline(self.folder / BASELINE, calibrated.shape),
            {path.stem: self.read_table(path.stem) for path in self.folder.glob("*.parquet")},
        )


def new_run_id(set_code: str) -> str:
    return f"{folder_name(set_code)}-{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"


def write_run(home: Home, contents: RunContents) -> None:
    """Write a run's folder, and its copy in the history."""
    from pipeline.exports.baseline import write_baseline
    from pipeline.release.spreadsheet import write_spreadsheet

    run_id = contents.record.run_id
    with atomic_write(home.runs / run_id) as folder:
        run = Run(folder)
        folder.mkdir()
        (folder / RECORD).write_text(contents.record.model_dump_json(indent=2), encoding="utf-8")
        for name, rows in contents.tables.items():
            rows.fill_nan(None).write_parquet(run.table(name))
        with atomic_write(home.history / run_id) as copy:
            write_checksums(shutil.copytree(folder, copy))
        write_ratings(folder / CALIBRATED, contents.calibrated)
        write_baseline(folder / BASELINE, contents.baseline)
        if contents.published:
            run.published.mkdir()
            write_ratings(run.published / RATINGS, contents.published)
            write_boosters(run.published / BOOSTERS, contents.boosters)
            write_spreadsheet(run.published / RATINGS_TABLE, contents.published, contents.tables["ratings"])
        for name, text in contents.exports.items():
            (run.published / EXPORTS).mkdir(exist_ok=True)
            (run.published / EXPORTS / name).write_bytes(text.encode())
        write_checksums(folder)


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """Hash each file under a folder, by its path from there."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def write_checksums(folder: Path) -> None:
    text = json.dumps(checksums(folder), indent=2)
    with atomic_write(folder / CHECKSUMS) as path:
        path.write_text(text, encoding="utf-8")


def published_folder(home: Home, set_code: str) -> Path:
    """Find the set's folder in one release, which stays the same if another is published meanwhile."""
    folder = home.published(set_code).resolve()
    if not (folder / RATINGS).exists():
        sets = ", ".join(sorted(path.parent.name for path in home.current.glob(f"*/{RATINGS}"))) or "none"
        raise NotPublishedError(
            f"{home.root} has no ratings for {set_code} (sets with ratings: {sets}). "
            f"Run `draftcal run`, or `draftcal calibrate --set {set_code}`."
        )
    return folder


def published_ratings(home: Home, set_code: str) -> RatedSet:
    return read_ratings(published_folder(home, set_code) / RATINGS)


def published_pods(home: Home, set_code: str) -> tuple[RatedSet, Boosters]:
    folder = published_folder(home, set_code)
    rated = read_ratings(folder / RATINGS)
    boosters = read_boosters(folder / BOOSTERS)
    if not are_packs_of(boosters, rated):
        raise damaged(folder / BOOSTERS, f"its packs are not those of {RATINGS}")
    return rated, boosters
