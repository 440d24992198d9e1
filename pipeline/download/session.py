"""Fetch what is public about a set. A failure is a message, and the run goes on with what it has."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock

from pipeline.atomic import PART, discard
from pipeline.download import sources
from pipeline.download.http import (
    AbsentError,
    Clock,
    DownloadError,
    ForbiddenError,
    Service,
    UnreachableError,
)
from pipeline.home import Home, folder_name
from pipeline.logs.schema import is_arena_placeholder
from pipeline.settings import Settings

REAL_CLOCK = Clock()


@dataclass(frozen=True)
class DownloadResult:
    """Sentences for the user. Nothing has been printed."""

    changed: tuple[Path, ...] = ()  # new or replaced files, under data/raw
    messages: tuple[str, ...] = ()  # fetched, up to date, or not published yet
    warnings: tuple[str, ...] = ()  # what went wrong, and the remedy


def download(
    home: Home, settings: Settings, set_codes: Iterable[str], *, clock: Clock = REAL_CLOCK
) -> DownloadResult:
    """Fetch each set's 17Lands files and the cards that they name; before those appear, the set's own cards."""
    codes = list(dict.fromkeys(code.upper() for code in set_codes))
    if not codes:
        return DownloadResult()
    kinds = ("draft", "game") if settings.download.games else ("draft",)
    with _session(home, settings, clock) as session:
        session.fetch_dataset(sources.CARD_TABLE)
        for code in codes:
            wanted = [
                sources.dataset(kind, code, event) for event in settings.download.events for kind in kinds
            ]
            for dataset in wanted:
                session.fetch_dataset(dataset)
            session.fetch_cards(code, sources.card_names(session.folder / each.name for each in wanted))
    return session.result()


def download_cards(
    home: Home, settings: Settings, names: Mapping[str, Collection[str]], *, clock: Clock = REAL_CLOCK
) -> DownloadResult:
    """Fetch cards by name for each set code, such as those that ingest found in logs but in no card file."""
    if not any(names.values()):
        return DownloadResult()
    with _session(home, settings, clock) as session:
        session.fetch_dataset(sources.CARD_TABLE)
        for code, spellings in names.items():
            if named := [name for name in spellings if not is_arena_placeholder(name)]:
                session.fetch_cards(code, named)
    return session.result()


class _Downloader:
    def __init__(self, folder: Path, seventeenlands: Service, scryfall: Service) -> None:
        self.folder, self._seventeenlands, self._scryfall = folder, seventeenlands, scryfall
        self._changed: list[Path] = []
        self._messages: list[str] = []
        self._warnings: list[str] = []

    def fetch_dataset(self, dataset: sources.Dataset) -> None:
        path = self.folder / dataset.name
        with self._warning_of_failure(path):
            try:
                self._report(path, sources.fetch_dataset(self._seventeenlands, dataset, self.folder))
            except (AbsentError, ForbiddenError):
                if path.exists():
                    self._messages.append(f"{path.name} is no longer published; the local copy is kept.")
                else:
                    self._messages.append(f"{path.name} is not published yet.")

    def fetch_cards(self, set_code: str, names: Collection[str]) -> None:
        path = self.folder / f"scryfall.{folder_name(set_code)}.json"
        guests = partial(sources.guest_printings, self.folder / sources.CARD_TABLE.name, set_code)
        with self._warning_of_failure(path):
            fetched = sources.fetch_cards(self._scryfall, path, set_code, names, guests)
            if fetched.cards:
                self._report(path, fetched.has_changed)
            elif not names:
                self._messages.append(f"Scryfall has no cards of {set_code} yet. Check the set code.")
            if missing := fetched.not_found:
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


@contextmanager
def _session(home: Home, settings: Settings, clock: Clock) -> Iterator[_Downloader]:
    folder = home.raw / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder / ".lock"),
        Service("17Lands", settings.download.seventeenlands_url, clock) as seventeenlands,
        Service(
            "Scryfall", settings.download.scryfall_url, clock, sources.SCRYFALL_INTERVAL_SECONDS
        ) as cards,
    ):
        for unfinished in folder.glob(f".*{PART}"):  # left by a download that was killed
            discard(unfinished)
        yield _Downloader(folder, seventeenlands, cards)
