"""The download stages: the wanted sets first, and then the cards that the logs turn out to lack."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.download import session
from pipeline.download.datasets import CARD_IDS
from pipeline.home import Home
from pipeline.progress import log
from pipeline.settings import Settings
from pipeline.warehouse.database import open_warehouse, query


def download(home: Home, settings: Settings, sets: Sequence[str]) -> None:
    """Fetch the public files of the named sets, and of those in the settings."""
    _log(session.download(home, settings, map(settings.source_of, [*sets, *settings.download.sets])))


def download_cards(home: Home, settings: Settings) -> tuple[Path, ...]:
    """Fetch the cards whose rules no card file gives, and return the files that are new or changed."""
    with open_warehouse(home.warehouse) as connection:
        names = dict(connection.execute(query("runs/cards_to_fetch")).fetchall())
    return _log(session.download_cards(home, settings, names)).changed


def may_add_cards(card_files: Sequence[Path]) -> bool:
    """Tell whether 17Lands' cards.csv is among the files. It names a set's booster cards, but gives no rules."""
    return any(path.name == CARD_IDS.name for path in card_files)


def with_downloads(home: Home, paths: Sequence[Path]) -> list[Path]:
    """Add what was downloaded, which is loaded even if the user names other paths."""
    folder = home.raw / "downloads"
    return [*paths, folder] if paths and folder.is_dir() else list(paths)


def _log(result: session.DownloadResult) -> session.DownloadResult:
    for message in result.messages:
        log.info("%s", message)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result
