"""The bots being served, which follow the current release, and the most that a request to them may hold."""

import hashlib
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, get_args
from urllib.parse import unquote

import numpy as np
from pydantic import Field

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Floats
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.cards.names import CardIndex
from pipeline.errors import DraftcalError
from pipeline.home import SITE, Home, folder_name
from pipeline.progress import log
from pipeline.ratings_file import read_ratings
from pipeline.release.folders import RATINGS
from pipeline.release.ledger import MANIFEST, Manifest, read_model
from pipeline.settings import Difficulty

MAX_PACK = 100
MAX_POOL = 500
MAX_ROUNDS = 30

Name = Annotated[str, Field(max_length=300)]


POLL_SECONDS = 0.5


class ServedSet:
    """One set's bots, ready to answer."""

    def __init__(self, path: Path, checksum: str | None, aliases: Mapping[str, str]) -> None:
        rated = read_ratings(path)
        self.rated = rated
        self.file = path.read_bytes()
        self.etag = f'"{hashlib.sha256(self.file).hexdigest()}"'
        if checksum and self.etag != f'"{checksum}"':
            raise ValueError("its ratings.json is damaged. `draftcal run` mends it")
        self.index = CardIndex(rated.cards, aliases)
        self.by_oracle_id = {
            card.oracle_id.lower(): c for c, card in enumerate(rated.cards) if card.oracle_id
        }
        self.scorers = {
            (pod, difficulty): PickScorer(at_difficulty(bot, difficulty), rated.shape)
            for pod, bot in rated.bots.items()
            for difficulty in get_args(Difficulty)
            if pod != "fitted"
        }
        for scorer in self.scorers.values():  # the first pick compiles the kernel, and tries the ratings
            trial = PickState(range(min(len(rated.cards), 15)), [0], personality=drawn(scorer, 0))
            if not np.isfinite(scorer.score(trial).scores).all():
                raise ValueError("its bot gives scores that are not numbers")


def drawn(scorer: PickScorer, seed: int) -> Floats:
    """Draw the personality of a seat in the pods that were calibrated."""
    population = scorer.bot.population
    return population.seeded(seed) if population else MEAN_PERSONALITY


@dataclass(frozen=True)
class SiteFile:
    path: Path
    checksum: str


@dataclass(frozen=True)
class LoadedRelease:
    """The sets of one release. It is replaced whole, so that a request sees one release."""

    name: str | None = None
    sets: Mapping[str, ServedSet] = field(default_factory=dict)  # by code, in upper case
    problems: tuple[str, ...] = ()
    site: Mapping[str, SiteFile] = field(default_factory=dict)  # by path from the site's folder


class BotStore:
    def __init__(self, home: Home, pod: str, aliases: Mapping[str, str]) -> None:
        self.home = home
        self.pod = pod
        self.aliases = aliases
        self.release = LoadedRelease()
        self._loaded: object = None

    def refresh(self) -> None:
        """Load the current release if it has changed. A set that cannot be loaded keeps its old ratings."""
        release = self.home.current.resolve()
        folders = {unquote(folder.name) for folder in release.glob("*") if folder.is_dir()} - {SITE}
        watched = (release / MANIFEST, *(_ratings_file(release, code) for code in sorted(folders)))
        version = [*map(_stamp, watched)]
        if version == self._loaded:
            return
        old = self.release
        manifest = _manifest(release)
        listed = _listed_sets(manifest) if manifest else None
        problems = [f"{self.home.current} does not lead to a whole release"] if listed is None else []
        # Only a manifest can withdraw a set: a folder may be missing by accident.
        sets = {
            code: each for code, each in old.sets.items() if listed is None or each.rated.set_code in listed
        }
        for code in sorted(folders if listed is None else listed):
            try:
                served = ServedSet(_ratings_file(release, code), (listed or {}).get(code), self.aliases)
                served.rated.bot(self.pod)
                sets[code.upper()] = served
            except Exception as error:  # whatever is wrong with one file, the server must go on
                problems.append(f"{code} was not loaded: {error}")
        name = release.name if manifest else old.name
        site = _site_files(release, manifest) if manifest else old.site
        self.release = LoadedRelease(name, sets, tuple(problems), site)
        self._loaded = version
        for problem in problems:
            log.warning("%s", problem)
        log.info(
            "Serving %s", ", ".join(f"{code} ({s.rated.run_id})" for code, s in sets.items()) or "no sets"
        )

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep refreshing, away from the thread that answers requests."""
        is_over = threading.Event()

        def follow() -> None:
            while not is_over.wait(POLL_SECONDS):
                try:
                    self.refresh()
                except (OSError, RuntimeError) as error:  # RuntimeError is a loop of links
                    log.warning("Cannot read %s: %s", self.home.current, error)

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()


def _manifest(release: Path) -> Manifest | None:
    try:
        return read_model(release / MANIFEST, Manifest)
    except (DraftcalError, OSError):
        return None


def _site_files(release: Path, manifest: Manifest) -> dict[str, SiteFile]:
    return {
        name.removeprefix(f"{SITE}/"): SiteFile(release / name, checksum)
        for name, checksum in manifest.checksums.items()
        if name.startswith(f"{SITE}/")
    }


def _listed_sets(manifest: Manifest) -> dict[str, str | None]:
    """Give the checksum of each set's ratings in the release."""
    return {code: manifest.checksums.get(f"{folder_name(code)}/{RATINGS}") for code in manifest.live_runs}


def _ratings_file(release: Path, set_code: str) -> Path:
    return release / folder_name(set_code) / RATINGS


def _stamp(path: Path) -> tuple[Path, int, int]:
    try:
        status = path.stat()
    except OSError:
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size
