"""Keeps local copies of 17Lands' public datasets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pipeline.atomic import atomic_write
from pipeline.download.http import DownloadError, Service, UnchangedError, discard_partial
from pipeline.download.receipts import read_json, receipt_of, write_json
from pipeline.errors import RefusedFileError
from pipeline.home import folder_name
from pipeline.logs.archives import entries
from pipeline.logs.seventeenlands import DRAFT_FILE, GAME_FILE
from pipeline.logs.seventeenlands.wide import read_layout
from pipeline.text.decode import decode, read_text
from pipeline.text.table import find_header, has_columns, read_table
from pipeline.text.values import parse_whole

DRAFT_EVENTS = ("PremierDraft", "PickTwoDraft", "TradDraft", "PickTwoTradDraft")  # the most wanted first
EVENTS = (*DRAFT_EVENTS, "QuickDraft", "PickTwoQuickDraft", "Sealed", "TradSealed")

_KINDS = {kind.name: kind for kind in (DRAFT_FILE, GAME_FILE)}
_IS_CARD_IDS = has_columns("id", "expansion", "name")


@dataclass(frozen=True)
class Dataset:
    folder: str
    name: str
    recognises: Callable[[str], object]


CARD_IDS = Dataset("cards", "cards.csv", lambda head: find_header(head, _IS_CARD_IDS))


def dataset(kind: str, set_code: str, event: str) -> Dataset:
    """Name one of a set's files. `kind` is `draft` or `game`. A name in words is spelt as in `Cube_-_Powered`."""
    is_words = " " in set_code or set_code == "CUBE"
    expansion = "_".join(map(str.capitalize, set_code.split())) if is_words else set_code
    name = f"{kind}_data_public.{folder_name(expansion)}.{folder_name(event)}.csv.gz"
    return Dataset(f"{kind}_data", name, _KINDS[kind].recognises)


def fetch_dataset(service: Service, dataset: Dataset, folder: Path) -> bool:
    """Bring the local copy up to date, and say whether it changed. Only a whole file replaces it."""
    path = folder / dataset.name
    partial = folder / f".{dataset.name}.partial"
    known = read_json(receipt_of(path), dict) if path.exists() else {}
    try:
        validators = service.save(f"/{dataset.folder}/{dataset.name}", partial, known)
    except UnchangedError:
        discard_partial(partial)
        return False
    try:
        _check(partial, dataset)
        with atomic_write(path) as new:
            partial.replace(new)
    finally:
        discard_partial(partial)
    write_json(receipt_of(path), validators)
    return True


def _check(path: Path, dataset: Dataset) -> None:
    """Refuse a download that is not the dataset. Reading to the end tests the gzip checksum."""
    is_recognised = False
    try:
        for entry in entries(path):
            is_recognised |= bool(dataset.recognises(decode(entry.head)))
            with entry.document.open() as stream:
                while stream.read(1 << 18):
                    pass
    except RefusedFileError as error:
        raise DownloadError(str(error).rstrip(".")) from None
    if not is_recognised:
        raise DownloadError("the answer was not a 17Lands file. Check the network, and the address")


def card_names(paths: Iterable[Path]) -> set[str]:
    """Return the cards in the headers of downloaded files. Ingest reports any file that cannot be read."""
    names: set[str] = set()
    for path in paths:
        try:
            for entry in entries(path):
                kind = next((kind for kind in _KINDS.values() if kind.recognises(decode(entry.head))), None)
                if kind:
                    names.update(read_layout(entry.document, kind).spellings)
                    break
        except RefusedFileError:
            continue
    return names


@dataclass(frozen=True)
class ArenaPrinting:
    arena_id: int
    set_code: str
    name: str


def arena_printings(folder: Path) -> list[ArenaPrinting]:
    """Read the downloaded table of Arena's ids; nothing if there is none."""
    try:
        with next(entries(folder / CARD_IDS.name)).document.open() as stream:
            table = read_table(read_text(stream), _IS_CARD_IDS)
    except RefusedFileError:
        return []
    if not table:
        return []
    printings = []
    for row in table.rows:
        arena_id = parse_whole(row.cells["id"])
        if arena_id is not None and row.cells.get("rarity") != "token":
            printings.append(ArenaPrinting(arena_id, row.cells["expansion"].upper(), row.cells["name"]))
    return printings
