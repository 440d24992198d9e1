"""A run: the folder that one calibration writes, and that nothing changes afterwards."""

import datetime as dt
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from pipeline.home import Home, folder_name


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
    started_at: dt.datetime
    finished_at: dt.datetime
    inputs: dict[str, str]  # a hash of each thing that the ratings depend on, the parent aside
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
    top_cards: tuple[str, ...]
    suggested_archetypes: tuple[SuggestedArchetype, ...]


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def named(cls, home: Home, run_id: str) -> "Run":
        return cls(home.runs / run_id)

    @property
    def record(self) -> RunRecord:
        return RunRecord.model_validate_json(self.record_file.read_bytes())

    @property
    def record_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def calibrated(self) -> Path:
        """The bots before a user's overrides and blends, in the format of ratings.json."""
        return self.folder / "calibrated.json"

    @property
    def published(self) -> Path:
        """The folder whose files become the set's folder in a release."""
        return self.folder / "published"

    def table(self, name: str) -> Path:
        """One of ratings, pair_values, checks, rounds, holdout and traits.

        Some runs also have blend, blend_costs and deck_quality.
        """
        return self.folder / f"{name}.parquet"


def new_run_id(set_code: str, started_at: dt.datetime) -> str:
    return f"{folder_name(set_code)}-{started_at:%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"


@contextmanager
def writing(home: Home, run_id: str) -> Iterator[Run]:
    """A run to fill. It gets its name only once it is whole."""
    run = Run(home.runs / f"{run_id}.part")
    run.published.mkdir(parents=True)
    try:
        yield run
        run.folder.rename(home.runs / run_id)
    finally:
        shutil.rmtree(run.folder, ignore_errors=True)
