"""Cards from Scryfall's API, kept as one file a set."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.cards.names import FACES, name_key, tidy_name
from pipeline.download.http import AbsentError, DownloadError, Service
from pipeline.download.store import read_json, receipt_of, write_json
from pipeline.progress import progress

INTERVAL_SECONDS = 0.5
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
class Fetched:
    has_changed: bool
    cards: int
    not_found: tuple[str, ...]


def fetch(
    service: Service,
    path: Path,
    set_code: str,
    names: Collection[str],
    guest_printings: Callable[[], Mapping[str, str]],
) -> Fetched:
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
    return Fetched(cards != held, len(cards), tuple(_missing(wanted, cards)))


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
    """The printing decides the rarity. So try the set's own, then the likely guest, and only then any."""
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
    """A back face is no match, since it can be the name of another card."""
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
