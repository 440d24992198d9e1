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
from pipeline.warehouse.cohort import Cohort
from pipeline.warehouse.database import open_warehouse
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


def load_set(folder: Path) -> Cohort:
    """Load the one set whose logs and card file are in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        settings = Settings()
        ingest(home, settings, [folder])
        with open_warehouse(home.warehouse) as warehouse:
            (data,) = select_cohort(warehouse, home, settings, ()).values()
        return data.cohort.load()


def default_problem(cohort: Cohort, reviews: tuple[Path, ...] = (), **calibration: object) -> Problem:
    """Set up what `draftcal calibrate` would fit, with these [calibration] settings."""
    settings = Settings(calibration=calibration)
    training = cohort.drafts[~cohort.is_holdout]
    prior = prior_from_facts(
        cohort.cards,
        PriorConfig(is_core=settings.calibration.model == "core"),
        read_priors(reviews, CardIndex(cohort.cards)).grades,
    )
    boosters = boosters_in(training, cohort.set_code, cohort.is_cube)
    return Problem(training, cohort.drafts[cohort.is_holdout], prior, boosters, settings.calibration)


def in_file_order(folder: Path, cohort: Cohort) -> np.ndarray:
    """Give the cohort's rows in the order of their drafts in the logs."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        run_night(home, NightOptions(paths=[folder]))
        ids = [each for (each,) in rows(home, "SELECT draft_id FROM drafts ORDER BY drafted_at, draft_key")]
    index = {each: row for row, each in enumerate(cohort.draft_ids)}
    return np.array([index[each] for each in ids if each in index])


def write_rows(path: Path, cohort: Cohort, some: np.ndarray, days: np.ndarray | None = None) -> Path:
    """Write some of the cohort's drafts as a 17Lands file, dated so many days into a season."""
    dates = [None] * len(some) if days is None else [SEASON_START + dt.timedelta(day) for day in days]
    seats = [Seat(cohort.draft_ids[row], date) for row, date in zip(some, dates, strict=True)]
    write_drafts(path, cohort.drafts[some], [card.name for card in cohort.cards], seats, cohort.set_code)
    return path


def with_training(cohort: Cohort, count: int) -> Cohort:
    """Keep the cohort's hold-out, and only its first `count` training drafts."""
    return with_drafts(cohort, cohort.is_holdout | ((~cohort.is_holdout).cumsum() <= count))


def with_drafts(cohort: Cohort, is_kept: np.ndarray) -> Cohort:
    """Keep only these of the cohort's drafts."""
    return replace(
        cohort,
        drafts=cohort.drafts[is_kept],
        draft_ids=tuple(compress(cohort.draft_ids, is_kept)),
        is_holdout=cohort.is_holdout[is_kept],
        days=cohort.days[is_kept],
    )
