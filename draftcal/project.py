"""A home, from Python: what the commands do, with tables for results."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from draftcal.bot import Bot, StrPath, check_count, check_difficulty, check_pod, picks_frame
from draftcal.query_output import query_errors
from pipeline.credit import CARD_TABLE
from pipeline.errors import DraftcalError, RefusedFileError, UsageError
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.outcomes import NightResult, Outcome, SetResult
from pipeline.play.reshape import ShapeChange
from pipeline.play.simulate import pod_config
from pipeline.progress import log
from pipeline.release.published import published_pods
from pipeline.settings import load_settings
from pipeline.stages.ingest import IngestResult
from pipeline.text.terminal import printable
from pipeline.text.values import parse_set_code
from pipeline.warehouse.database import open_release_database


class Project:
    """A draftcal home: the folder with data/ and draftcal.toml.

    The default is DRAFTCAL_HOME, or else the working folder. Nothing here downloads, or starts Prefect.
    A failure raises `draftcal.DraftcalError`, whose text gives the remedy.
    """

    def __init__(self, home: StrPath | None = None) -> None:
        self._home = Home.at(os.fspath(home or os.environ.get("DRAFTCAL_HOME", "")))

    def __repr__(self) -> str:
        return f"Project({str(self.home)!r})"

    @property
    def home(self) -> Path:
        return self._home.root

    def ingest(self, *paths: StrPath, cube: str | None = None) -> IngestResult:
        """Load logs and card files, from data/raw if none are named, and publish the database.

        `cube` names the cube whose list or drafts are among them. A refused file raises, once the others are loaded.
        """
        loaded = run_night(self._home, NightOptions(paths=_paths(paths), cube=cube)).loaded
        assert loaded
        if loaded.refusals:
            raise RefusedFileError("\n".join(map(printable, loaded.refusals)))
        return loaded

    def calibrate(
        self,
        set_code: str,
        *,
        priors: Sequence[StrPath] | None = None,
        force: bool = False,
        refit: bool = False,
    ) -> SetResult:
        """Fit, calibrate, check and publish one set, redoing only what changed.

        `priors` are set reviews or 17Lands card tables, which replace those that the set remembers. `force`
        publishes in spite of a failed gate, and `refit` fits even if nothing has changed. A failed gate or a held
        set raises.
        """
        files = (
            None if priors is None else _paths([priors] if isinstance(priors, str | os.PathLike) else priors)
        )
        options = NightOptions(sets=[_code(set_code)], priors=files, force=force, refit=refit)
        (result,) = calibrate_one(self._home, options).sets
        require_ratings(result)
        return result

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> pl.DataFrame:
        """Query the current release, which is read-only. `parameters` fill the query's `?` marks."""
        with open_release_database(self._home.database) as release, query_errors(release, query):
            rows = release.sql(query, params=parameters)
            return pl.DataFrame() if rows is None else rows.pl()

    def bot(self, set_code: str, pod: str = "skilled") -> Bot:
        """Load a set's published bot: a cohort drafter ("skilled"), or one from the ordinary queue ("field")."""
        aliases = load_settings(self._home.settings_file).cards.aliases
        return Bot(*published_pods(self._home, _code(set_code)), pod=pod, aliases=aliases)

    def simulate(
        self,
        set_code: str,
        pods: int = 1000,
        seed: int = 0,
        pod: str = "skilled",
        difficulty: str = "normal",
        *,
        seats: int | None = None,
        pack_size: int | None = None,
        cards_per_pick: int | None = None,
    ) -> pl.DataFrame:
        """Draft all-bot pods, as `draftcal simulate` does: pod, seat, pack_number, pick_number and card.

        `seats`, `pack_size` and `cards_per_pick` take the place of the set's own.
        """
        pods = check_count("pods", pods, 1)
        seed = check_count("seed", seed, 0)
        change = ShapeChange(seats, pack_size, cards_per_pick)
        config = pod_config(
            self._home,
            _code(set_code),
            check_pod(pod),
            difficulty=check_difficulty(difficulty),
            change=change,
        )
        return picks_frame(config, pods, seed)


def calibrate_one(home: Home, options: NightOptions) -> NightResult:
    """Run the part of a night that calibrates a set which is already loaded."""
    load_settings(home.settings_file)
    if not home.warehouse.exists():
        raise DraftcalError(f"Nothing is loaded in {home.root}. Run `draftcal ingest` first.")
    night = run_night(home, options)
    credits = [result.record.credit or "" for result in night.sets if result.record]
    if options.priors and any(CARD_TABLE in credit for credit in credits):
        log.warning(
            "17Lands' card table has no open licence, unlike its public datasets. Its terms are yours to check "
            "before you share the ratings, the report or an export."
        )
    return night


def require_ratings(result: SetResult) -> None:
    if result.outcome in (Outcome.failed, Outcome.held):
        raise DraftcalError(printable(f"{result.set_code} has no new ratings. {result.message}"))


def _code(set_code: str) -> str:
    if not isinstance(set_code, str) or not set_code.strip():
        raise UsageError(f"A set's code is a text such as 'DSK', not {set_code!r}.")
    return parse_set_code(set_code)


def _paths(paths: Sequence[StrPath]) -> list[Path]:
    for path in paths:
        if not isinstance(path, str | os.PathLike) or not Path(path).expanduser().exists():
            raise UsageError(f"{path} is not a file or a folder. Check the path.")
    return [Path(path).expanduser() for path in paths]
