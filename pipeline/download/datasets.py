"""17Lands' public datasets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from pipeline.cards.names import name_key
from pipeline.download.http import DownloadError, Service
from pipeline.download.store import part_file, read_json, receipt_of, write_json
from pipeline.errors import RefusedFileError
from pipeline.home import folder_name
from pipeline.logs.archives import entries
from pipeline.logs.seventeenlands import drafts, games
from pipeline.logs.seventeenlands.wide import read_layout
from pipeline.text.decode import decode, read_text
from pipeline.text.numbers import parse_whole
from pipeline.text.table import find_header, has_columns, read_table

_KINDS = {kind.name: kind for kind in (drafts.KIND, games.KIND)}
_IS_CARD_TABLE = has_columns("id", "expansion", "name")


@dataclass(frozen=True)
class Dataset:
    folder: str
    name: str
    recognises: Callable[[bytes], object]


CARD_TABLE = Dataset("cards", "cards.csv", lambda head: find_header(decode(head), _IS_CARD_TABLE))


def dataset(kind: str, set_code: str, event: str) -> Dataset:
    """`kind` is `draft` or `game`."""
    name = f"{kind}_data_public.{folder_name(set_code)}.{folder_name(event)}.csv.gz"
    return Dataset(f"{kind}_data", name, _KINDS[kind].recognises)


def fetch(service: Service, dataset: Dataset, folder: Path) -> bool:
    """Bring the local copy up to date, and say whether it changed. Only a whole file replaces it."""
    path = folder / dataset.name
    known = read_json(receipt_of(path), dict) if path.exists() else {}
    with part_file(path) as part:
        validators = service.save(f"/{dataset.folder}/{dataset.name}", part, known)
        if validators is None:
            return False
        _check(part, dataset)
        part.replace(path)
    write_json(receipt_of(path), validators)
    return True


def _check(path: Path, dataset: Dataset) -> None:
    """Reading to the end tests the gzip checksum."""
    is_recognised = False
    try:
        for entry in entries(path):
            is_recognised |= bool(dataset.recognises(entry.head))
            with entry.document.open() as stream:
                while stream.read(1 << 18):
                    pass
    except RefusedFileError as error:
        raise DownloadError(str(error).rstrip(".")) from None
    if not is_recognised:
        raise DownloadError("the answer was not a 17Lands file. Check the network, and the address")


def card_names(paths: Iterable[Path]) -> set[str]:
    """The cards in the headers of downloaded files. Ingest reports any file that cannot be read."""
    names: set[str] = set()
    for path in paths:
        try:
            for entry in entries(path):
                if kind := next((kind for kind in _KINDS.values() if kind.recognises(entry.head)), None):
                    names.update(read_layout(entry.document, kind).spellings)
                    break
        except RefusedFileError:
            continue
    return names


def guest_printings(card_table: Path, set_code: str) -> dict[str, str]:
    """For each `name_key`, the set of the printing that would be in this set's packs.

    Arena numbers a set's guests together with the set, so it is the printing with the nearest id.
    """
    try:
        with next(entries(card_table)).document.open() as stream:
            table = read_table(read_text(stream), _IS_CARD_TABLE)
    except RefusedFileError:
        return {}
    printings = [
        (arena_id, row.cells["expansion"].upper(), row.cells["name"])
        for row in (table.rows if table else ())
        if (arena_id := parse_whole(row.cells["id"])) is not None
    ]
    if not (own := [arena_id for arena_id, code, _ in printings if code == set_code]):
        return {}
    middle = median(own)
    printings.sort(key=lambda printing: -abs(printing[0] - middle))
    return {name_key(name): code for _, code, name in printings}
