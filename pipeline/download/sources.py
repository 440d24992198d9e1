"""Keeps local copies of 17Lands' public datasets and of Scryfall's cards, one file a set."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from pipeline.atomic import atomic_write
from pipeline.cards.names import FACES, name_key, tidy_name
from pipeline.download.http import AbsentError, DownloadError, Service, UnchangedError
from pipeline.errors import RefusedFileError
from pipeline.home import folder_name
from pipeline.logs.archives import entries
from pipeline.logs.seventeenlands import DRAFT_FILE, GAME_FILE
from pipeline.logs.seventeenlands.wide import read_layout
from pipeline.progress import progress
from pipeline.text.decode import decode, read_text
from pipeline.text.table import find_header, has_columns, read_table
from pipeline.text.values import parse_whole

_KINDS = {kind.name: kind for kind in (DRAFT_FILE, GAME_FILE)}
_IS_CARD_TABLE = has_columns("id", "expansion", "name")
SCRYFALL_INTERVAL_SECONDS = 0.5
CACHE_SECONDS = 24 * 3600
IDENTIFIERS_A_REQUEST = 75
MAX_PAGES = 30
# Prices and the like change daily, and would make every night's file a new one.
_LASTING_FIELDS = frozenset(
    {"object", "id", "oracle_id", "arena_id", "set", "collector_number", "rarity", "booster", "lang"}
    | {"name", "printed_name", "flavor_name", "layout", "card_faces", "type_line", "oracle_text"}
    | {"mana_cost", "cmc", "colors", "color_indicator", "color_identity", "produced_mana"}
    | {"power", "toughness", "loyalty"}
)
CardObject = dict[str, Any]


@dataclass(frozen=True)
class Dataset:
    folder: str
    name: str
    recognises: Callable[[str], object]


CARD_TABLE = Dataset("cards", "cards.csv", lambda head: find_header(head, _IS_CARD_TABLE))


def dataset(kind: str, set_code: str, event: str) -> Dataset:
    """Name one of a set's files. `kind` is `draft` or `game`."""
    name = f"{kind}_data_public.{folder_name(set_code)}.{folder_name(event)}.csv.gz"
    return Dataset(f"{kind}_data", name, _KINDS[kind].recognises)


def fetch_dataset(service: Service, dataset: Dataset, folder: Path) -> bool:
    """Bring the local copy up to date, and say whether it changed. Only a whole file replaces it."""
    path = folder / dataset.name
    known = read_json(receipt_of(path), dict) if path.exists() else {}
    try:
        with atomic_write(path) as part:
            validators = service.save(f"/{dataset.folder}/{dataset.name}", part, known)
            _check(part, dataset)
    except UnchangedError:
        return False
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
                if kind := next(
                    (kind for kind in _KINDS.values() if kind.recognises(decode(entry.head))), None
                ):
                    names.update(read_layout(entry.document, kind).spellings)
                    break
        except RefusedFileError:
            continue
    return names


def guest_printings(card_table: Path, set_code: str) -> dict[str, str]:
    """Map each `name_key` to the set of the printing that would be in this set's packs.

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


@dataclass(frozen=True)
class FetchedCards:
    has_changed: bool
    cards: int
    not_found: tuple[str, ...]


def fetch_cards(
    service: Service,
    path: Path,
    set_code: str,
    names: Collection[str],
    guest_printings: Callable[[], Mapping[str, str]],
) -> FetchedCards:
    """Add the named cards to the file at `path`; with no names, the cards printed in the set."""
    held = _lasting(read_json(path, list))
    asked = read_json(receipt_of(path), dict) if held else {}
    now, codes = service.clock.now(), list(dict.fromkeys(set_code.split("-")))
    wanted = sorted({tidy_name(name) for name in names})
    due = [key for key in wanted or codes if not 0 <= now - asked.get(key, 0) < CACHE_SECONDS]
    found: list[CardObject] = []
    if due:
        with progress(f"Asking Scryfall for the cards of {set_code}"):
            if wanted:
                found = _by_name(service, due, codes, guest_printings)
            else:
                found = [card for code in due for card in _by_set(service, code)]
    by_name = {card["name"]: card for card in (*held, *reversed(found))}
    cards = [by_name[name] for name in sorted(by_name)]
    if cards != held:
        write_json(path, cards)
    if due and cards:
        write_json(receipt_of(path), asked | dict.fromkeys(due, now))
    return FetchedCards(cards != held, len(cards), tuple(_missing(wanted, cards)))


def _by_set(service: Service, code: str) -> Iterator[CardObject]:
    try:
        page = service.json("/cards/search", params={"q": f"set:{code.lower()}"})
    except AbsentError:
        return
    for _ in range(MAX_PAGES):
        yield from _cards_in(page)
        if not page.get("has_more"):
            return
        page = service.json(service.path_of(str(page.get("next_page"))))
    raise DownloadError(f"Scryfall lists more than {MAX_PAGES} pages for {code}. Check the set code")


def _by_name(
    service: Service, names: list[str], codes: list[str], guest_printings: Callable[[], Mapping[str, str]]
) -> list[CardObject]:
    """Fetch the set's own printing of each card, or else the likely guest, or else any: it decides the rarity."""
    found: list[CardObject] = []

    def ask(printings: Mapping[str, str | None]) -> None:
        found.extend(_collection(service, printings))
        split = [name for name in _missing(list(printings), found) if FACES in name]
        found.extend(_collection(service, {name.partition(FACES)[0]: printings[name] for name in split}))

    for code in codes:
        ask(dict.fromkeys(_missing(names, found), code))
    if missing := _missing(names, found):
        guests = guest_printings()
        ask({name: guests[name_key(name)] for name in missing if name_key(name) in guests})
    ask(dict.fromkeys(_missing(names, found)))
    return found


def _collection(service: Service, printings: Mapping[str, str | None]) -> Iterator[CardObject]:
    identifiers = [
        {"name": name} | ({"set": code.lower()} if code else {}) for name, code in printings.items()
    ]
    for start in range(0, len(identifiers), IDENTIFIERS_A_REQUEST):
        body = {"identifiers": identifiers[start : start + IDENTIFIERS_A_REQUEST]}
        yield from _cards_in(service.json("/cards/collection", body=body))


def _missing(names: list[str], cards: list[CardObject]) -> list[str]:
    """List the names that no card has. A back face is no match, since it can be the name of another card."""
    known = {
        name_key(str(name))
        for card in cards
        for name in (card["name"], card["name"].partition(FACES)[0], card.get("printed_name", ""))
    }
    return [name for name in names if name_key(name) not in known]


def _cards_in(answer: Any) -> list[CardObject]:
    if not isinstance(answer, dict) or not isinstance(answer.get("data"), list):
        raise DownloadError("Scryfall's answer was not a list of cards. Check its address")
    return _lasting(answer["data"])


def _lasting(objects: list[Any]) -> list[CardObject]:
    cards = [
        {field: value for field, value in card.items() if field in _LASTING_FIELDS}
        for card in objects
        if isinstance(card, dict) and isinstance(card.get("name"), str)
    ]
    for card in cards:
        if isinstance(card.get("card_faces"), list):
            card["card_faces"] = _lasting(card["card_faces"])
    return cards


def write_json(path: Path, value: object) -> None:
    with atomic_write(path) as part:
        part.write_text(json.dumps(value, indent=1, sort_keys=True), encoding="utf-8")


def read_json(path: Path, kind: type) -> Any:
    """Read a JSON file, or give an empty `kind` if it is missing or damaged, since it can be fetched again."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return kind()
    return value if isinstance(value, kind) else kind()


def receipt_of(path: Path) -> Path:
    """Name the dotfile that remembers what was asked for, and when. Ingest passes over it."""
    return path.with_name(f".{path.name}.json")
