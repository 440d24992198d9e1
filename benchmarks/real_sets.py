"""A real set, loaded for a benchmark."""

import datetime as dt
import tempfile
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts
from pipeline.calibration.fit import Prior
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.settings import CalibrationSettings, Settings
from pipeline.stages.cohort import select_cohort
from pipeline.stages.config import PriorConfig
from pipeline.stages.fit import prior_from_facts
from pipeline.stages.ingest import ingest
from pipeline.stages.priors import boosters_in
from pipeline.warehouse.snapshot import Snapshot
from tests.homes import rows

SEASON_START = dt.datetime(2026, 4, 21)
SEASON_DAYS = 35  # over which undated drafts are spread, in their file's order


@dataclass(frozen=True)
class Problem:
    training: Drafts
    holdout: Drafts
    prior: Prior
    boosters: Boosters
    settings: CalibrationSettings


def load_set(folder: Path) -> Snapshot:
    """Load the one set whose logs and card file are in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        settings = Settings()
        ingest(home, settings, [folder])
        (cohort,) = select_cohort(home, settings, ()).values()
        return cohort.cohort.load()


def default_problem(snapshot: Snapshot, reviews: tuple[Path, ...] = (), **calibration: object) -> Problem:
    """Set up what `draftcal calibrate` would fit, with these [calibration] settings."""
    settings = Settings(calibration=calibration)
    training = snapshot.drafts[~snapshot.is_holdout]
    prior = prior_from_facts(
        snapshot.cards,
        PriorConfig(is_core=settings.calibration.model == "core"),
        read_priors(reviews, CardIndex(snapshot.cards)).grades,
    )
    boosters = boosters_in(training, snapshot.set_code, snapshot.is_cube)
    return Problem(training, snapshot.drafts[snapshot.is_holdout], prior, boosters, settings.calibration)


def in_file_order(folder: Path, snapshot: Snapshot) -> np.ndarray:
    """Give the snapshot's rows in the order of their drafts in the logs."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        run_night(home, NightOptions(paths=[folder]))
        ids = [each for (each,) in rows(home, "SELECT draft_id FROM drafts ORDER BY drafted_at, draft_key")]
    index = {each: row for row, each in enumerate(snapshot.draft_ids)}
    return np.array([index[each] for each in ids if each in index])


def write_rows(path: Path, snapshot: Snapshot, some: np.ndarray, days: np.ndarray | None = None) -> Path:
    """Write some of the snapshot's drafts as a 17Lands file, dated so many days into a season."""
    dates = [None] * len(some) if days is None else [SEASON_START + dt.timedelta(day) for day in days]
    seats = [Seat(snapshot.draft_ids[row], date) for row, date in zip(some, dates, strict=True)]
    write_drafts(
        path, snapshot.drafts[some], [card.name for card in snapshot.cards], seats, snapshot.set_code
    )
    return path


def with_training(snapshot: Snapshot, count: int) -> Snapshot:
    """Keep the snapshot's hold-out, and only its first `count` training drafts."""
    keep = snapshot.is_holdout | ((~snapshot.is_holdout).cumsum() <= count)
    return replace(
        snapshot,
        drafts=snapshot.drafts[keep],
        draft_ids=tuple(compress(snapshot.draft_ids, keep)),
        is_holdout=snapshot.is_holdout[keep],
        days=snapshot.days[keep],
    )
