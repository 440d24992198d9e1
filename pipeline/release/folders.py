"""Where a run is stored: its folder, its record and its checksums. Reading these needs none of the maths."""

import datetime as dt
import hashlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from pipeline.atomic import atomic_write
from pipeline.errors import DraftcalError
from pipeline.home import Home, folder_name

RECORD = "run.json"
CALIBRATED = "calibrated.json"  # the bots before overrides and blends, in the format of ratings.json
BASELINE = "yardstick.npz"
CHECKSUMS = "checksums.json"
PUBLISHED = "published"  # the folder that becomes the set's folder in a release, and holds these:
RATINGS = "ratings.json"
RATINGS_TABLE = "ratings.csv"
BOOSTERS = "boosters.npz"
EXPORTS = "exports"

# A run's tables, each with the release's table that it fills: for every run, and for live runs alone.
OF_EVERY_RUN = {
    "ratings": "run_ratings",
    "checks": "checks",
    "rounds": "run_rounds",
    "traits": "run_traits",
    "deck_quality": "deck_quality",
}
OF_LIVE_RUNS = {"pair_values": "run_pair_values", "blend": "blend", "blend_costs": "blend_costs"}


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
    inputs: dict[str, str]  # the fingerprint of each thing that the run was made from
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
    # These are of the parent run's bots, on the drafts that have arrived since.
    forward_drafts: int | None = None
    forward_top1: float | None = None
    forward_top1_se: float | None = None
    forward_log_loss: float | None = None
    forward_apn_rmse: float | None = None
    grades: int | None = None  # in the prior files
    grades_matched: int | None = None
    has_card_table: bool = False
    credit: str | None = None  # as in ratings.json
    drafts_at_last_fit: int | None = None  # fewer than its training drafts if that fit stood for the rest
    top_cards: tuple[str, ...] = ()
    suggested_archetypes: tuple[SuggestedArchetype, ...] = ()
    failed_stages: dict[str, str] = {}  # those that are free to fail, each with its error

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        """Complete the record of an earlier version, every run of which had a fit of its own."""
        if isinstance(fields, dict):
            return {"fit_run_id": fields.get("run_id"), "fitted_at": fields.get("finished_at")} | fields
        return fields


@dataclass(frozen=True)
class RunFolder:
    """A run's folder, or its copy in the history, which has only the record and the tables."""

    path: Path

    @classmethod
    def of(cls, home: Home, run_id: str) -> Self:
        return cls(home.runs / run_id)

    @classmethod
    def in_history(cls, home: Home, run_id: str) -> Self:
        return cls(home.history / run_id)

    @property
    def record(self) -> RunRecord:
        try:
            return RunRecord.model_validate_json((self.path / RECORD).read_bytes())
        except (FileNotFoundError, ValueError):
            raise DraftcalError(f"{self.path / RECORD} is damaged. `draftcal run` mends it.") from None

    @property
    def published(self) -> Path:
        return self.path / PUBLISHED

    def table(self, name: str) -> Path:
        return self.path / f"{name}.parquet"


def new_run_id(set_code: str) -> str:
    return f"{folder_name(set_code)}-{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(2)}"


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
