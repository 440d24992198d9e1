"""Reads a set's bots from the current release."""

from pathlib import Path

from pipeline.bots.drafts import Boosters
from pipeline.errors import NotPublishedError
from pipeline.home import Home
from pipeline.ratings_file import RatedSet, are_packs_of, damaged, read_boosters, read_ratings
from pipeline.release.folders import BOOSTERS, RATINGS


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
