"""Fetch what is public about a set. A failure is a message, and the run goes on with what it has."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from pipeline.atomic import PART, discard
from pipeline.download import datasets, scryfall
from pipeline.download.http import (
    AbsentError,
    Clock,
    DownloadError,
    ForbiddenError,
    Service,
    UnreachableError,
)
from pipeline.errors import SettingsError
from pipeline.home import Home, folder_name
from pipeline.settings import DownloadSettings, Settings, did_you_mean
from pipeline.text.values import parse_set_code

REAL_CLOCK = Clock()


@dataclass(frozen=True)
class DownloadResult:
    """Sentences for the user. Nothing has been printed."""

    changed: tuple[Path, ...] = ()  # new or replaced files, under data/raw
    messages: tuple[str, ...] = ()  # fetched, up to date, or not published
    warnings: tuple[str, ...] = ()  # what went wrong, and the remedy


def download(
    home: Home, settings: Settings, set_codes: Iterable[str], *, clock: Clock = REAL_CLOCK
) -> DownloadResult:
    """Fetch each set's 17Lands files and the cards that they name; before those appear, the set's own cards."""
    codes = list(dict.fromkeys(map(parse_set_code, set_codes)))
    if not codes:
        return DownloadResult()
    with _session(home, settings, clock) as session:
        session.fetch_card_ids()
        for code in codes:
            session.fetch_cards(code, datasets.card_names(session.fetch_logs(code, settings.download)))
    return session.result()


def download_cards(
    home: Home, settings: Settings, names: Mapping[str, Collection[str]], *, clock: Clock = REAL_CLOCK
) -> DownloadResult:
    """Fetch cards by name or Arena id for each set code, such as those whose rules no card file gives."""
    if not any(names.values()):
        return DownloadResult()
    with _session(home, settings, clock) as session:
        session.fetch_card_ids()
        for code, spellings in names.items():
            if spellings:
                session.fetch_cards(code, spellings)
    return session.result()


class _Downloader:
    def __init__(self, folder: Path, seventeenlands: Service, cards: Service) -> None:
        self.folder = folder
        self._seventeenlands = seventeenlands
        self._scryfall = cards
        self._arena_table = cache(partial(datasets.arena_printings, folder))
        self._changed: list[Path] = []
        self._messages: list[str] = []
        self._warnings: list[str] = []

    def fetch_card_ids(self) -> None:
        if not self._fetch(datasets.CARD_IDS):
            self._messages.append(f"{datasets.CARD_IDS.name} is not published.")

    def fetch_logs(self, set_code: str, options: DownloadSettings) -> list[Path]:
        """Fetch a set's draft and game files, and give their paths. By default, any event stands in for Premier."""
        known = {event.lower(): event for event in datasets.EVENTS}
        events = [known.get(event.lower(), event) for event in options.events]
        drafts = partial(datasets.dataset, "draft", set_code)
        games = partial(datasets.dataset, "game", set_code)
        drafted = [event for event in events if self._fetch(drafts(event))]
        if not drafted and tuple(events) == DownloadSettings().events:
            others = (event for event in datasets.DRAFT_EVENTS if event not in events)
            other = next((event for event in others if self._fetch(drafts(event))), None)
            if other:
                self._messages.append(f"17Lands has no {events[0]} file of {set_code}, so {other} is used.")
                events = [other]
                drafted = [other]
        played = [event for event in events if options.games and self._fetch(games(event))]
        for event in events:
            if event in drafted:
                if options.games and event not in played:
                    self._messages.append(f"{games(event).name} is not published yet.")
            elif event not in datasets.EVENTS:
                fault = f"download.events has {event!r}, of which 17Lands has no file for {set_code}; "
                fault += did_you_mean(event, datasets.EVENTS)
                if not drafted:
                    raise SettingsError(f"draftcal.toml: {fault}")
                self._warnings.append(fault)
            elif drafted:
                self._messages.append(f"{drafts(event).name} is not published.")
        if events and not drafted:
            self._warnings.append(_why_no_drafts(set_code, events, bool(played)))
        return [self.folder / kind(event).name for event in events for kind in (drafts, games)]

    def _fetch(self, dataset: datasets.Dataset) -> bool:
        """Bring a file up to date. False if the service says that it has none, and there is no local copy."""
        path = self.folder / dataset.name
        with self._warning_of_failure(path):
            try:
                self._report(path, datasets.fetch_dataset(self._seventeenlands, dataset, self.folder))
            except (AbsentError, ForbiddenError):
                if not path.exists():
                    return False
                self._messages.append(f"{path.name} is no longer published; the local copy is kept.")
        return True

    def fetch_cards(self, set_code: str, names: Collection[str]) -> None:
        path = self.folder / f"scryfall.{folder_name(set_code)}.json"
        with self._warning_of_failure(path):
            fetched = scryfall.fetch_cards(self._scryfall, path, set_code, names, self._arena_table)
            if fetched.cards:
                self._report(path, fetched.has_changed)
            elif not names:
                self._messages.append(f"Scryfall has no cards of {set_code} yet. Check the set code.")
            missing = fetched.not_found
            if missing:
                listed = "; ".join(missing[:5]) + ("; ..." if missing[5:] else "")
                self._warnings.append(
                    f"Scryfall does not know {len(missing)} of {set_code}'s cards ({listed}). "
                    "Add a card file, or an alias under [cards.aliases]."
                )

    def result(self) -> DownloadResult:
        return DownloadResult(
            tuple(self._changed), tuple(self._messages), tuple(dict.fromkeys(self._warnings))
        )

    def _report(self, path: Path, has_changed: bool) -> None:
        if has_changed:
            self._changed.append(path)
        self._messages.append(f"Downloaded {path.name}." if has_changed else f"{path.name} is up to date.")

    @contextmanager
    def _warning_of_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            self._warnings.append(f"{error}.")
        except DownloadError as error:
            self._warnings.append(f"{path.name} was not downloaded: {error}.")
        except OSError as error:
            self._warnings.append(
                f"{path} cannot be written: {error.strerror}. Check the disk and the folder."
            )


def _why_no_drafts(set_code: str, events: list[str], has_games: bool) -> str:
    if has_games:
        cause = f"17Lands has published games of {set_code} but no draft file, and may never publish one."
    elif "CUBE" in set_code:
        cause = (
            f"17Lands has no draft file of {set_code}. Its names for Arena's cubes are like 'Cube - Powered'."
        )
    else:
        cause = (
            f"17Lands has no {' or '.join(events)} file of {set_code}. A new set's comes some weeks after its "
            "release, and many old sets have none."
        )
    return f"{cause} Unless you have logs of it, its ratings rest on card facts and on any --prior."


@contextmanager
def _session(home: Home, settings: Settings, clock: Clock) -> Iterator[_Downloader]:
    folder = home.raw / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder / ".lock"),
        Service("17Lands", settings.download.seventeenlands_url, clock) as seventeenlands,
        Service("Scryfall", settings.download.scryfall_url, clock, scryfall.INTERVAL_SECONDS) as cards,
    ):
        for unfinished in folder.glob(f".*{PART}"):  # of a download that was killed as it landed
            discard(unfinished)
        yield _Downloader(folder, seventeenlands, cards)
