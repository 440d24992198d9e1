"""Draftmancer's custom card list: rated cards, and the sheets and layouts that replace the set's boosters."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.rules.draftmancer import draftmancer_rule
from pipeline.cards.card import RARITIES, Card
from pipeline.errors import RefusedFileError
from pipeline.exports.collation import collation_of
from pipeline.exports.format import ExportedSet, ParsedRatings, SimulatorFormat
from pipeline.text.nested import check_depth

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


def write(subject: ExportedSet, levels: Floats) -> str:
    rated = sorted(zip(levels.tolist(), subject.cards, strict=True), key=lambda pair: -pair[0])
    entries = (_json(_entry(card, round(TOP_RATING * level, 3))) for level, card in rated if _is_listed(card))
    return "[CustomCards]\n[\n" + ",\n".join(entries) + "\n]\n" + _boosters(subject)


def read(subject: ExportedSet, text: str) -> ParsedRatings:
    listed = parse(text)
    numbers, unrated, matched = np.empty(len(subject.cards)), {}, set()
    for c, card in enumerate(subject.cards):
        names = [name for name in (card.full_name, card.name) if name in listed.ratings]
        matched.update(names)
        if names:
            numbers[c] = listed.ratings[names[0]]
        elif card.is_basic_land:
            numbers[c] = 0
        else:
            numbers[c] = BY_RARITY.get(card.rarity, BY_RARITY["common"])
            unrated[card.name] = (
                "[CustomCards] has no entry for it" if _is_listed(card) else "a sheet cannot hold its name"
            )
    return ParsedRatings(numbers, unrated, tuple(name for name in listed.ratings if name not in matched))


def installation(subject: ExportedSet) -> str:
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
    """Cost and type are for a Draftmancer that does not know the card; colours are what its bot goes by."""
    kind = card.front_type.partition(" — ")[0]
    printing = {"set": card.printing_set.lower(), "collector_number": card.collector_number}
    return (
        {"name": card.full_name or card.name, "rating": rating}
        | {"mana_cost": card.mana_cost.partition(" // ")[0], "type": kind, "colors": list(card.colors)}
        | ({"rarity": card.rarity} if card.rarity in RARITIES else {})
        | {key: value for key, value in printing.items() if value}
    )


@lru_cache(1)  # a calibration writes one subject many times
def _boosters(subject: ExportedSet) -> str:
    cards, is_cube = subject.cards, subject.boosters.is_cube
    collation = collation_of(cards, subject.boosters, [_is_listed(card) for card in cards])
    settings: dict[str, Any] = {
        "name": " ".join(subject.comments) or subject.set_code,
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
    """Each section's title, its text, and the number of its first line."""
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
