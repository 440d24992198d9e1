"""A real set, loaded for a benchmark."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.bots.drafts import Boosters, Drafts
from pipeline.calibration.fit import Prior
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.home import Home
from pipeline.settings import CalibrationSettings, SetSettings, Settings
from pipeline.stages.cohort import select_cohort
from pipeline.stages.fit import boosters_of, set_prior
from pipeline.stages.ingest import ingest
from pipeline.warehouse.snapshot import Snapshot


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
        home, settings = Home(Path(scratch)), Settings()
        ingest(home, settings, [folder])
        (cohort,) = select_cohort(home, settings, ()).values()
        return cohort.snapshot.load()


def default_problem(snapshot: Snapshot, reviews: tuple[Path, ...] = (), **calibration: object) -> Problem:
    """Set up what `draftcal calibrate` would fit, with these [calibration] settings."""
    settings, training = Settings(calibration=calibration), snapshot.drafts[~snapshot.is_holdout]
    prior = set_prior(
        snapshot.cards, settings, SetSettings(), read_priors(reviews, CardIndex(snapshot.cards)).grades
    )
    boosters = boosters_of(training, snapshot.cards, snapshot.set_code, snapshot.is_cube)
    return Problem(training, snapshot.drafts[snapshot.is_holdout], prior, boosters, settings.calibration)


def with_training(snapshot: Snapshot, count: int) -> Snapshot:
    """Keep the snapshot's hold-out, and only its first `count` training drafts."""
    keep = snapshot.is_holdout | ((~snapshot.is_holdout).cumsum() <= count)
    return replace(snapshot, drafts=snapshot.drafts[keep], is_holdout=snapshot.is_holdout[keep])
