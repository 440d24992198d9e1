"""Draftmancer's custom card list: rated cards, and the sheets and layouts that replace the set's boosters.

Draftmancer's SimpleBot: a card's rating, plus 0.35 for each colour that it shares with each pool card.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Boosters, Cards, Floats
from pipeline.bots.kernels import kernel
from pipeline.calibration.targets import pack_groups
from pipeline.cards.card import RARITIES, Card
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    COLOR_SETS,
    ExportedSet,
    Masks,
    ParsedRatings,
    PickRule,
    Positions,
    SimulatorFormat,
    mask_of,
)
from pipeline.text.nested import check_depth


@dataclass(frozen=True)
class PackLayout:
    packs: int  # how many of the opened packs had it
    slots: Mapping[str, int]  # cards from each sheet


@dataclass(frozen=True)
class Collation:
    sheets: Mapping[str, Mapping[int, int]]  # for each card, how often it was opened
    layouts: Mapping[str, PackLayout]
    rounds: tuple[tuple[str, ...], ...]  # the layouts that each round opens


def collation_of(cards: Sequence[Card], boosters: Boosters, is_listed: Sequence[bool]) -> Collation:
    """Estimate the sheets and layouts of a set's packs.

    A sheet is a printing's set and a rarity, with lands apart. A cube is one sheet, with a copy of each card.
    """
    shape = boosters.shape
    if boosters.is_cube:
        cube = {c: 1 for c in np.unique(np.concatenate(boosters.by_round)).tolist() if is_listed[c]}
        layouts = {"Pack": PackLayout(1, {"Cube": shape.pack_size})}
        return Collation({"Cube": cube}, layouts, (("Pack",),) * shape.rounds)

    kinds, kind_of = np.unique([_kind(card) for card in cards], return_inverse=True)
    groups = pack_groups(boosters, len(cards))
    firsts = [int(np.bincount(groups[packs.ravel()]).argmax()) for packs in boosters.by_round]
    sheets: dict[str, dict[int, int]] = {}
    layouts, by_group = {}, {}
    for group in dict.fromkeys(firsts):
        packs = boosters.by_round[group]
        prefix = f"Round{group + 1}" if len(set(firsts)) > 1 else ""
        for c, times in enumerate(np.bincount(packs.ravel()).tolist()):
            if times and is_listed[c]:
                sheets.setdefault(prefix + kinds[kind_of[c]], {})[c] = times
        found = _layouts(packs, [prefix + kind for kind in kinds], kind_of, sheets)
        by_group[group] = tuple(f"{prefix}Pack{number}" for number in range(1, len(found) + 1))
        layouts.update(zip(by_group[group], found, strict=True))
    return Collation(sheets, layouts, tuple(by_group[group] for group in firsts))


def _layouts(
    packs: Cards, names: list[str], kind_of: np.ndarray, sheets: Mapping[str, Mapping[int, int]]
) -> list[PackLayout]:
    """List the layouts, commonest first. A slot that its sheet cannot fill goes to the largest sheet."""
    largest = max((name for name in names if name in sheets), key=lambda name: len(sheets[name]))
    patterns, times = np.unique(np.sort(kind_of[packs], axis=1), axis=0, return_counts=True)
    layouts = []
    for pattern, count in zip(patterns.tolist(), times.tolist(), strict=True):
        wanted = Counter(names[kind] for kind in pattern)
        slots = Counter({name: min(size, len(sheets.get(name, ()))) for name, size in wanted.items()})
        slots[largest] += len(pattern) - slots.total()
        layouts.append(PackLayout(count, dict(+slots)))
    return sorted(layouts, key=lambda layout: -layout.packs)


def _kind(card: Card) -> str:
    rarity = "Basic" if card.is_basic_land else card.rarity.title() or "Unknown"
    is_land_slot = card.is_land and rarity == "Common"
    printing = "" if card.is_basic_land else card.printing_set
    return "".join(filter(str.isalnum, printing + rarity + ("Land" if is_land_slot else "")))


COLOR_BONUS = 0.35

_SHARED = np.array([[len(set(one) & set(other)) for other in COLOR_SETS] for one in COLOR_SETS], np.int16)


def draftmancer_rule(cards: Sequence[Card]) -> PickRule:
    """Make SimpleBot's rule, whose ratings are those written."""
    return partial(
        _DraftmancerSeats, np.array([*(mask_of(card.colors) for card in cards), 0])
    )  # 0 serves NO_CARD


class _DraftmancerSeats:
    def __init__(self, colors: Masks, native_ratings: Floats, count: int) -> None:
        self.colors, self.native_ratings = colors, native_ratings
        # The colours that a card of each set of colours would share with the pool.
        self.shared = np.zeros((count, len(COLOR_SETS)), np.int16)

    def choose(self, packs: Cards) -> Positions:
        positions = np.zeros(len(packs), np.int64)
        _choose(packs, self.native_ratings, self.colors, self.shared, positions)
        return positions

    def take(self, cards: Cards) -> None:
        self.shared += _SHARED[self.colors[cards]]


@kernel
def _choose(
    packs: NDArray, native_ratings: NDArray, colors: NDArray, shared: NDArray, positions: NDArray
) -> None:
    for s in range(len(packs)):
        top = -1e30
        for i, card in enumerate(packs[s]):
            if card != NO_CARD:
                score = native_ratings[card] + COLOR_BONUS * shared[s, colors[card]]
                if score > top:
                    top, positions[s] = score, i


TOP_RATING = 5
# Stand-ins for Draftmancer's built-in ratings, which we lack. It uses these for a card that they lack.
BY_RARITY = dict(zip(RARITIES, (0.5, 0.7, 0.8, 1.0), strict=True))

_HEADER = re.compile(r"^[ \t]*\[(.*)\][ \t]*\r?$", re.MULTILINE)
_LINE = re.compile(r"(?:(?P<count>\d{1,9})\s+)?(?P<name>[^(]+?)(?:\s\(\w+\)(?:\s+\S+)?)?(?:\s\+?F)?")
_LONGEST_LINE = 1000


@dataclass
class CardList:
    ratings: dict[str, float] = field(default_factory=dict)  # of the custom cards
    settings: dict[str, Any] = field(default_factory=dict)
    sheets: dict[str, dict[str, int]] = field(default_factory=dict)


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    rated = sorted(zip(unit_ratings.tolist(), exported.cards, strict=True), key=lambda pair: -pair[0])
    entries = (
        _json(_entry(card, round(TOP_RATING * unit_rating, 3)))
        for unit_rating, card in rated
        if _is_listed(card)
    )
    return "[CustomCards]\n[\n" + ",\n".join(entries) + "\n]\n" + _boosters(exported)


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    listed = parse(text)
    native_ratings, unrated, matched = np.empty(len(exported.cards)), {}, set()
    for c, card in enumerate(exported.cards):
        names = [name for name in (card.full_name, card.name) if name in listed.ratings]
        matched.update(names)
        if names:
            native_ratings[c] = listed.ratings[names[0]]
        elif card.is_basic_land:
            native_ratings[c] = 0
        else:
            native_ratings[c] = BY_RARITY.get(card.rarity, BY_RARITY["common"])
            unrated[card.name] = (
                "[CustomCards] has no entry for it" if _is_listed(card) else "a sheet cannot hold its name"
            )
    return ParsedRatings(
        native_ratings, unrated, tuple(name for name in listed.ratings if name not in matched)
    )


def installation(exported: ExportedSet) -> str:
    return (
        "As the session's owner, upload it in Draftmancer's settings as the custom card list. "
        "It replaces the set's boosters, and its custom cards should switch the bots to SimpleBot."
    )


def parse(text: str) -> CardList:
    listed = CardList()
    for title, body, line_number in _sections(text):
        if title == "CustomCards":
            listed.ratings.update(_ratings(_section_json(title, body, list)))
        elif title == "Settings":
            listed.settings = _section_json(title, body, dict)
        elif title != "Layouts":
            listed.sheets[title.partition("(")[0].strip()] = _sheet(body, line_number)
    if not any(listed.sheets.values()):
        raise RefusedFileError("it has no sheet of cards, so Draftmancer could make no packs. Add one.")
    _check_layouts(listed)
    return listed


def _entry(card: Card, rating: float) -> dict[str, Any]:
    """Describe a custom card. Cost and type serve where Draftmancer lacks it, and its bot goes by the colours."""
    kind = card.front_type.partition(" — ")[0]
    printing = {"set": card.printing_set.lower(), "collector_number": card.collector_number}
    return (
        {"name": card.full_name or card.name, "rating": rating}
        | {"mana_cost": card.mana_cost.partition(" // ")[0], "type": kind, "colors": list(card.colors)}
        | ({"rarity": card.rarity} if card.rarity in RARITIES else {})
        | {key: value for key, value in printing.items() if value}
    )


@lru_cache(1)  # a calibration writes one subject many times
def _boosters(exported: ExportedSet) -> str:
    cards, is_cube = exported.cards, exported.boosters.is_cube
    collation = collation_of(cards, exported.boosters, [_is_listed(card) for card in cards])
    settings: dict[str, Any] = {
        "name": " ".join(exported.comments) or exported.set_code,
        "boostersPerPlayer": len(collation.rounds),
        "withReplacement": not is_cube,
        "colorBalance": False,
        "duplicateProtection": True,
    }
    if len(set(collation.rounds)) > 1:
        settings["predeterminedLayouts"] = collation.rounds
    layouts = (
        f"{_json(name)}: {_json({'weight': layout.packs, 'slots': layout.slots})}"
        for name, layout in collation.layouts.items()
    )
    lines = ["[Settings]", _json(settings)[:-1] + ', "layouts": {', ",\n".join(layouts), "}}"]
    for name, sheet in collation.sheets.items():
        lines += [
            f"[{name}]",
            *(f"{times} {cards[c].full_name or cards[c].name}" for c, times in sheet.items()),
        ]
    return "\n".join([*lines, ""])


def _is_listed(card: Card) -> bool:
    name = card.full_name or card.name
    line = _LINE.fullmatch(f"1 {name}")
    return name.isprintable() and line is not None and line["name"] == name


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _sections(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield each section's title, its text, and the number of its first line."""
    title, start, position = "default", 0, 0
    while True:
        if title in ("CustomCards", "Settings"):  # a line of JSON can look like a header
            position = _end_of_json(title, text, start)
        header = _HEADER.search(text, position)
        body = text[start : header.start() if header else None]
        if start or body.strip():
            yield title, body, text.count("\n", 0, start) + 1
        if not header:
            return
        title, start, position = header[1].strip(), header.end(), header.end()


def _end_of_json(title: str, text: str, start: int) -> int:
    check_depth(text[start:])
    try:
        return json.JSONDecoder().raw_decode(text, len(text) - len(text[start:].lstrip()))[1]
    except ValueError as error:
        raise RefusedFileError(f"[{title}] is not valid JSON ({error}). Mend it.") from None


def _section_json(title: str, body: str, kind: type) -> Any:
    value, end = json.JSONDecoder().raw_decode(body := body.strip())
    if not isinstance(value, kind) or end < len(body):
        raise RefusedFileError(
            f"[{title}] must hold one JSON {'array' if kind is list else 'object'}, and no more."
        )
    return value


def _ratings(entries: list[Any]) -> Iterator[tuple[str, float]]:
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            raise RefusedFileError(f"card {number} of [CustomCards] has no name. Give it one.")
        rating = entry.get("rating", 0)
        if type(rating) not in (int, float) or abs(rating) > 1e15 or math.isnan(rating):
            raise RefusedFileError(
                f"the rating of {entry['name']!r} is {repr(rating)[:40]}. Give a number from 0 to 5, without quotes."
            )
        yield entry["name"], float(rating)


def _sheet(body: str, first_line: int) -> dict[str, int]:
    sheet: dict[str, int] = {}
    for number, line in enumerate(map(str.strip, body.split("\n")), first_line):
        if not line:
            continue
        if len(line) > _LONGEST_LINE or not (parts := _LINE.fullmatch(line)):
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) is not a card. Write: count Name (SET) number."
            )
        sheet[parts["name"]] = sheet.get(parts["name"], 0) + int(parts["count"] or 1)
    return sheet


def _check_layouts(listed: CardList) -> None:
    layouts = listed.settings.get("layouts")
    for name, layout in layouts.items() if isinstance(layouts, dict) else ():
        slots = layout.get("slots") if isinstance(layout, dict) else None
        for sheet in slots if isinstance(slots, dict) else ():
            if sheet not in listed.sheets:
                raise RefusedFileError(
                    f"the layout {name!r} draws on {sheet!r}, which is not a sheet. Add it."
                )


FORMAT = SimulatorFormat(
    simulator="Draftmancer",
    suffix=".txt",
    rule=draftmancer_rule,
    write=write,
    read=read,
    installation=installation,
    limits="a card without a custom entry is rated by rarity, not by Draftmancer's built-in ratings",
)
