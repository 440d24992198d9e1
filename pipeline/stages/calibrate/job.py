"""What a calibration is asked to do, and everything that its result depends on."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pipeline
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.home import Home, folder_name
from pipeline.settings import Settings
from pipeline.warehouse.snapshot import read_snapshot

_CODE = ("bots", "calibration", "cards", "decks", "exports", "stages/calibrate")


@dataclass(frozen=True)
class Job:
    set_code: str
    snapshot_fingerprint: str
    parent_run_id: str | None = None  # the set's live run: the warm start, and the bot to beat
    weights_run_id: str | None = None  # the live run of the set named by `weights_from`

    def snapshot(self, home: Home) -> Path:
        return snapshot_folder(home, self.set_code)


def snapshot_folder(home: Home, set_code: str) -> Path:
    return home.snapshots / folder_name(set_code)


def inputs_of(home: Home, settings: Settings, job: Job) -> dict[str, str]:
    """If these equal an earlier run's, there is nothing new to fit."""
    return {
        "drafts": job.snapshot_fingerprint,
        "priors": _digest(*sorted(path.read_bytes() for path in priors_of(home, job.set_code))),
        "settings": _digest(json.dumps(settings_of(settings, job.set_code)).encode()),
        "weights": job.weights_run_id or "defaults",
        "code": code_version(),
    }


def settings_of(settings: Settings, set_code: str) -> dict[str, Any]:
    """The settings that bear on one set's run."""
    return {
        "cohort": settings.cohort.model_dump(mode="json"),
        "cards": settings.cards.model_dump(mode="json"),
        "calibration": settings.calibration.model_dump(mode="json", exclude={"threads"}),
        "set": settings.for_set(set_code).model_dump(mode="json"),
        "exports": sorted(set(settings.release.exports)),
    }


@cache
def code_version() -> str:
    """The package's version and a hash of the code that makes ratings, which changes between versions too."""
    root = Path(pipeline.__file__).parent
    files = sorted(path for folder in _CODE for path in (root / folder).rglob("*.py"))
    return f"{version('draftcal')}+{_digest(*(path.read_bytes() for path in files))[:12]}"


def priors_of(home: Home, set_code: str) -> list[Path]:
    return sorted((home.priors / folder_name(set_code)).glob("*.csv"))


def remember_priors(home: Home, settings: Settings, set_code: str, files: Sequence[Path]) -> None:
    """Make `files` the set's priors, in place of any earlier ones, if all of them fit its snapshot."""
    read_priors(
        files, CardIndex(read_snapshot(snapshot_folder(home, set_code)).cards, settings.cards.aliases)
    )
    folder = home.priors / folder_name(set_code)
    folder.mkdir(parents=True, exist_ok=True)
    kept = {folder / f"prior-{_digest(path.read_bytes())[:12]}.csv": path for path in files}
    for copy, path in kept.items():
        Path(shutil.copyfile(path, copy.with_suffix(".part"))).replace(copy)
    for old in set(priors_of(home, set_code)) - set(kept):
        old.unlink()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
