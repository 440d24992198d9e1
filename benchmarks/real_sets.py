"""A real set, loaded for a benchmark."""

import tempfile
from dataclasses import replace
from pathlib import Path

from pipeline.calibration.solve import Problem
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.home import Home
from pipeline.settings import CalibrationSettings, Settings
from pipeline.stages.calibrate.problem import problem_of
from pipeline.stages.calibrate.tailoring import Tailoring
from pipeline.stages.ingest import ingest
from pipeline.warehouse.database import open_warehouse
from pipeline.warehouse.snapshot import Snapshot, read_snapshot, set_codes, write_snapshot


def load_set(folder: Path) -> Snapshot:
    """The one set whose logs and card file are in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        home, settings = Home(Path(scratch)), Settings()
        ingest(home, settings, [folder])
        with open_warehouse(home.warehouse) as connection:
            (set_code,) = set_codes(connection)
            write_snapshot(connection, set_code, settings, home.snapshots)
        return read_snapshot(home.snapshots)


def default_problem(snapshot: Snapshot, reviews: tuple[Path, ...] = (), **calibration: object) -> Problem:
    """The problem that `draftcal calibrate` would solve, with these [calibration] settings."""
    settings, index = Settings(calibration=CalibrationSettings(**calibration)), CardIndex(snapshot.cards)
    tailoring = Tailoring.of(settings.for_set(snapshot.set_code), index)
    return problem_of(snapshot, settings, tailoring, read_priors(reviews, index), None, None)


def with_training(snapshot: Snapshot, count: int) -> Snapshot:
    """The snapshot with its hold-out and only its first `count` training drafts."""
    keep = snapshot.is_holdout | ((~snapshot.is_holdout).cumsum() <= count)
    return replace(snapshot, drafts=snapshot.drafts[keep], is_holdout=snapshot.is_holdout[keep])
