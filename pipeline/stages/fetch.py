"""What a nightly run downloads: the wanted sets first, and then the cards that the logs turn out to lack."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.download.session import DownloadResult, download, download_cards
from pipeline.home import Home
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.warehouse.database import open_warehouse, query


def fetch_sets(home: Home, settings: Settings, named: Sequence[str]) -> None:
    _tell(download(home, settings, [*named, *settings.download.sets]))


def fetch_unknown_cards(home: Home, settings: Settings) -> tuple[Path, ...]:
    """The card files that are new or changed."""
    with open_warehouse(home.warehouse) as connection:
        names = dict(connection.execute(query("runs/cards_to_fetch")).fetchall())
    return _tell(download_cards(home, settings, names)).changed


def with_downloads(home: Home, paths: Sequence[Path]) -> list[Path]:
    """What was downloaded is loaded even if the user names other paths."""
    folder = home.raw / "downloads"
    return [*paths, folder] if paths and folder.is_dir() else list(paths)


def _tell(result: DownloadResult) -> DownloadResult:
    for message in result.messages:
        log.info("%s", message)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result
