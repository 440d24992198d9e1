"""Keeps a local file of Scryfall's cards for each set."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from pipeline.cards.json_files import NOT_IN_DECKS
from pipeline.cards.names import FACES, CardIndex, name_key, tidy_name
from pipeline.download.datasets import ArenaPrinting
from pipeline.download.http import AbsentError, DownloadError, Service
from pipeline.download.receipts import read_json, receipt_of, write_json
from pipeline.home import sets_in
from pipeline.logs.schema import arena_placeholder, is_arena_placeholder
from pipeline.progress import progress

INTERVAL_SECONDS = 0.5
CACHE_SECONDS = 24 * 3600
IDENTIFIERS_A_REQUEST = 75
MAX_PAGES = 30
MAX_GUEST_SEARCHES = 3

_SET_CODE = re.compile(r"[A-Za-z0-9]{3,6}")  # for any other, Scryfall refuses the whole request
_MTGO_CODE = re.compile(r"[A-Za-z0-9]{2}")
# Prices and the like change daily, and would make every night's file a new one.
_LASTING_FIELDS = frozenset(
    {"object", "id", "oracle_id", "arena_id", "set", "collector_number", "rarity", "booster", "lang"}
    | {"name", "printed_name", "flavor_name", "layout", "card_faces", "type_line", "oracle_text"}
    | {"mana_cost", "cmc", "colors", "color_indicator", "color_identity", "produced_mana"}
    | {"power", "toughness", "loyalty", "set_type", "promo_types"}
)
CardObject = dict[str, Any]
ArenaTable = Callable[[], Sequence[ArenaPrinting]]  # read only if it is needed


@dataclass(frozen=True)
class FetchedCards:
    has_changed: bool
    cards: int
    not_found: tuple[str, ...]


def fetch_cards(
    service: Service, path: Path, set_code: str, names: Collection[str], arena_table: ArenaTable
) -> FetchedCards:
    """Add the named cards to the file at `path`; with no names, the cards printed in the set."""
    held = _lasting(read_json(path, list))
    asked = read_json(receipt_of(path), dict) if held else {}
    now = service.clock.now()
    wanted = _real_names(names, arena_table)
    due = [key for key in wanted or [set_code] if not 0 <= now - asked.get(key, 0) < CACHE_SECONDS]
    found: list[CardObject] = []
    if due:
        with progress(f"Asking Scryfall for the cards of {set_code}"):
            codes = list(_scryfall_codes(service, set_code))
            if wanted:
                found = _by_name(service, due, codes, arena_table)
            else:
                found = [card for code in codes for card in _by_set(service, code)]
    by_name = {card["name"]: card for card in (*held, *reversed(found))}
    cards = [by_name[name] for name in sorted(by_name)]
    if cards != held:
        write_json(path, cards)
    if due and cards:
        write_json(receipt_of(path), asked | dict.fromkeys(due, now))
    not_found = (name for name in _missing(wanted, cards) if not is_arena_placeholder(name))
    return FetchedCards(cards != held, len(cards), tuple(not_found))


def _real_names(names: Collection[str], arena_table: ArenaTable) -> list[str]:
    """Tidy the names, and replace each Arena id that the table knows by its card's name."""
    printings = arena_table() if any(map(is_arena_placeholder, names)) else ()
    named = {arena_placeholder(printing.arena_id): printing.name for printing in printings}
    return sorted({tidy_name(named.get(name, name)) for name in names})


def _scryfall_codes(service: Service, set_code: str) -> Iterator[str]:
    """Yield Scryfall's code for each of a draft's sets. A cube has none, and MTGO's short codes are looked up."""
    if "CUBE" in set_code:
        return
    for code in sets_in(set_code):
        if _MTGO_CODE.fullmatch(code):
            try:
                answer = service.json(f"/sets/{code.lower()}")
            except AbsentError:
                continue
            code = str(answer.get("code", "") if isinstance(answer, dict) else "").upper()
        if _SET_CODE.fullmatch(code):
            yield code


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
    service: Service, names: list[str], codes: list[str], arena_table: ArenaTable
) -> list[CardObject]:
    """Fetch the set's own printing of each card, or else the likely guest, or else any: it decides the rarity.

    Only a search of its set finds a card by a printing's own name, by a damaged name or by its Arena id.
    """
    found: list[CardObject] = []
    spelt = [name for name in names if not is_arena_placeholder(name)]

    def ask(printings: Mapping[str, str | None]) -> None:
        found.extend(_collection(service, printings))
        split = [name for name in _missing(list(printings), found) if FACES in name]
        found.extend(_collection(service, {name.partition(FACES)[0]: printings[name] for name in split}))

    for code in codes:
        ask(dict.fromkeys(_missing(spelt, found), code))
    guests = _guest_sets(arena_table(), spelt, codes) if _missing(spelt, found) else {}
    ask({name: guests[name] for name in _missing(spelt, found) if name in guests})
    ask(dict.fromkeys(_missing(spelt, found)))
    others = Counter(guests[name] for name in _missing(spelt, found) if name in guests)
    for code in dict.fromkeys([*codes, *(code for code, _ in others.most_common(MAX_GUEST_SEARCHES))]):
        missing = _missing(names, found)
        if missing:
            cards = list(_by_set(service, code))
            found += (cards[place] for place in map(_index(cards).find, missing) if place is not None)
    return found


def _guest_sets(printings: Sequence[ArenaPrinting], names: list[str], codes: list[str]) -> dict[str, str]:
    """Map names to the set of the printing that would be in these packs.

    Arena numbers a set's guests together with the set, so it is the printing with the nearest id. Where
    Arena has no set of that code, the ids of the named cards stand for it.
    """
    by_key = {name_key(name): name for name in names}
    named = [
        each for each in printings if name_key(each.name) in by_key and _SET_CODE.fullmatch(each.set_code)
    ]
    if not named:
        return {}
    middle = median(each.arena_id for each in [each for each in printings if each.set_code in codes] or named)
    named.sort(key=lambda printing: -abs(printing.arena_id - middle))
    return {by_key[name_key(printing.name)]: printing.set_code for printing in named}


def _collection(service: Service, printings: Mapping[str, str | None]) -> Iterator[CardObject]:
    identifiers = [
        {"name": name} | ({"set": code.lower()} if code else {}) for name, code in printings.items()
    ]
    for start in range(0, len(identifiers), IDENTIFIERS_A_REQUEST):
        body = {"identifiers": identifiers[start : start + IDENTIFIERS_A_REQUEST]}
        yield from _cards_in(service.json("/cards/collection", body=body))


def _missing(names: list[str], cards: list[CardObject]) -> list[str]:
    index = _index(cards)
    return [name for name in names if index.find(name) is None]


def _index(cards: list[CardObject]) -> CardIndex:
    """Index cards by all that a log may call them. A back face is left out, since it can be another card's name."""
    index = CardIndex()
    for card in cards:
        sides = (card, *card.get("card_faces", ())[:1])
        printed = [str(side.get(key, "")) for side in sides for key in ("printed_name", "flavor_name")]
        arena_id = arena_placeholder(card["arena_id"]) if "arena_id" in card else ""
        index.add(card["name"].partition(FACES)[0], card["name"], *printed, arena_id)
    return index


def _cards_in(answer: Any) -> list[CardObject]:
    if not isinstance(answer, dict) or not isinstance(answer.get("data"), list):
        raise DownloadError("Scryfall's answer was not a list of cards. Check its address")
    return _lasting(answer["data"])


def _lasting(objects: list[Any]) -> list[CardObject]:
    cards = [
        {field: value for field, value in card.items() if field in _LASTING_FIELDS}
        for card in objects
        if isinstance(card, dict)
        and isinstance(card.get("name"), str)
        and str(card.get("layout")) not in NOT_IN_DECKS
    ]
    for card in cards:
        faces = card.pop("card_faces", None)
        if isinstance(faces, list):
            card["card_faces"] = _lasting(faces)
    return cards
