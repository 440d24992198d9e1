"""Scryfall's and MTGJSON's card files, which both describe a card by its faces."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from pipeline.cards.boosters import KINDS
from pipeline.cards.card import BETWEEN_TEXTS, Card, Face, GameFacts
from pipeline.cards.costs import in_order, parse_cost
from pipeline.cards.names import FACES, Printing
from pipeline.errors import RefusedFileError
from pipeline.text.decode import open_text, read_text, size_in_words
from pipeline.text.nested import load_json, refuse_loose_json

NOT_IN_DECKS = frozenset(
    {"token", "double_faced_token", "emblem", "art_series", "planar", "scheme", "vanguard", "front_card"}
)
DECK_PROMOS = frozenset({"starterdeck", "planeswalkerdeck", "buyabox"})
MAX_NAME = 300
MAX_OBJECT = 64 << 20
MAX_SPARE_JUNK = 10_000  # by which a stream's other entries may outnumber its cards
_READ_CHARACTERS = 1 << 16
_SCRYFALL_SIGNS = re.compile(r'"object"\s*:\s*"card"|"(?:type_line|card_faces|oracle_id)"\s*:')
_SCRYFALL_FACE_TEXTS = ("mana_cost", "type_line", "oracle_text", "power", "toughness", "loyalty", "defense")
_OTHER_FORMATS = re.compile(r'"(?:carddata|sessionID|boosters|setRestriction|pick_number)"\s*:')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
MAX_MTGJSON_BYTES = 64 << 20
_MTGJSON_START = re.compile(r'\s*\{\s*"(?:meta"\s*:\s*\{[^{}]*\}\s*,\s*")?data"\s*:\s*\{')


class BadFieldError(ValueError):
    """A field of one card is not of the kind that the format gives it."""


@dataclass(frozen=True)
class CardFields:
    """A JSON object, read with its types checked. A missing field is empty."""

    values: Mapping[str, Any]

    def _get(self, key: str, *kinds: type) -> Any:
        value = self.values.get(key)
        if value is not None and type(value) not in kinds:
            raise BadFieldError(key)
        return value

    def text(self, key: str) -> str:
        value = self._get(key, str, int)
        return "" if value is None else str(value).strip().encode(errors="replace").decode()

    def word(self, key: str) -> str:
        return self.text(key).lower()

    def name(self, key: str) -> str:
        name = self.text(key)
        if not 0 < len(name) <= MAX_NAME:
            raise BadFieldError(key)
        return name

    def number(self, key: str) -> float | None:
        value = self._get(key, int, float, str)
        try:
            number = None if value in (None, "") else float(value)
        except (ValueError, OverflowError):
            raise BadFieldError(key) from None
        if number is not None and not (math.isfinite(number) and 0 <= number < 2**53):
            raise BadFieldError(key)
        return number

    def whole(self, key: str) -> int | None:
        number = self.number(key)
        return None if number is None else int(number)

    def flag(self, key: str) -> bool | None:
        return self._get(key, bool)

    def words(self, key: str) -> set[str]:
        values = self._get(key, list, str) or []
        return set(re.findall(r"\w+", str(values).lower()))

    def colors(self, key: str) -> str | None:
        value = self._get(key, list, str)
        return None if value is None else in_order("".join(map(str, value)))

    def object(self, key: str) -> "CardFields":
        return CardFields(self._get(key, dict) or {})

    def objects(self, key: str) -> list["CardFields"]:
        values = self._get(key, list) or []
        if not all(isinstance(value, dict) for value in values):
            raise BadFieldError(key)
        return [CardFields(value) for value in values]


def card_of(faces: Sequence[Face], layout: str, mana_value: float | None, **printing: str) -> Card:
    """Build the card as it is drafted: by its front, unless it is a split card or a room."""
    front = faces[0]
    is_split = layout in ("split", "aftermath")
    named = faces if is_split else faces[:1]
    cast_alone = [face for face in named if face is front or not face.oracle_text.startswith("Aftermath")]
    if mana_value is None:
        mana_value = parse_cost(front.mana_cost).mana_value
    colors = [face.mana_cost if face.colors is None else face.colors for face in named]
    return Card(
        name=FACES.join(face.name for face in named),
        full_name=FACES.join(face.name for face in faces),
        mana_cost=FACES.join(face.mana_cost for face in cast_alone),
        mana_value=mana_value,
        colors=in_order("".join(colors)),
        type_line=FACES.join(face.type_line for face in faces if face.type_line),
        oracle_text=BETWEEN_TEXTS.join(face.oracle_text for face in faces),
        power=front.power,
        toughness=front.toughness,
        **printing,
    )


def plain_rarity(text: str) -> str:
    """Map a rarity to one of the four. Basic lands are common, and special printings rare."""
    rarity = text.lower()
    others = {"basic": "common", "basic land": "common", "special": "rare", "bonus": "mythic"}
    return others.get(rarity, rarity)


def is_scryfall(head: str) -> bool:
    return bool(
        re.match(r'[\s\[]*\{\s*"', head) and _SCRYFALL_SIGNS.search(head) and not _OTHER_FORMATS.search(head)
    )


def read_scryfall(stream: BinaryIO) -> Iterator[Printing | None]:
    spare_junk = 0
    for value in _objects(stream):
        page = value.get("data")
        entries = page if isinstance(page, list) else [value]
        for entry in entries:
            try:
                if not isinstance(entry, dict) or CardFields(entry).word("object") not in ("", "card"):
                    raise BadFieldError("object")
                if CardFields(entry).word("layout") not in NOT_IN_DECKS:
                    yield _scryfall_printing(CardFields(entry))
                spare_junk -= 1
            except BadFieldError:
                spare_junk += 1
                if spare_junk > MAX_SPARE_JUNK:
                    raise RefusedFileError(
                        f"over {MAX_SPARE_JUNK:,} entries are not cards. Download it again."
                    ) from None
                yield None


def _scryfall_printing(card: CardFields) -> Printing:
    layout = card.word("layout")
    sides = card.objects("card_faces")
    if layout == "reversible_card" and sides:  # one card, printed on both sides
        card = CardFields({**card.values, **sides[0].values})
        sides = []
    faces = [_scryfall_face(side) for side in sides] or _joined_faces(_scryfall_face(card))
    if (
        not layout
        and FACES in card.text("mana_cost")
        and re.search("Instant|Sorcery|Room", faces[0].type_line)
    ):
        layout = "split"
    return Printing(
        card_of(
            faces,
            layout,
            card.number("cmc"),
            rarity=plain_rarity(card.text("rarity")),
            printing_set=card.text("set").upper(),
            collector_number=card.text("collector_number"),
            oracle_id=card.text("oracle_id"),
            color_identity=card.colors("color_identity") or "",
            produced_mana=card.colors("produced_mana") or "",
        ),
        source="scryfall",
        arena_id=card.whole("arena_id"),
        is_booster=card.flag("booster"),
        printed_name=_printed_name(sides[0] if sides else card) or _printed_name(card).partition(FACES)[0],
        is_joke=card.word("set_type") == "funny" or "playtest" in card.words("promo_types"),
        is_deck_only=bool(DECK_PROMOS & card.words("promo_types")),
        game_facts=GameFacts.of(faces if sides else faces[:1], layout),
    )


def _printed_name(front: CardFields) -> str:
    return front.text("flavor_name") or front.text("printed_name")


def _scryfall_face(face: CardFields) -> Face:
    return Face(
        name=face.name("name"),
        colors=face.colors("colors" if "colors" in face.values else "color_indicator"),
        **{key: face.text(key) for key in _SCRYFALL_FACE_TEXTS},
    )


def _joined_faces(card: Face) -> list[Face]:
    """Return the faces of a card from a trimmed file, which has no `card_faces`."""
    names = card.name.split(FACES)
    if len(names) == 1:
        return [card]
    costs = card.mana_cost.split(FACES) + [""] * len(names)
    types = card.type_line.split(FACES) + [""] * len(names)
    texts = [card.oracle_text] + [""] * len(names)
    return [
        replace(card, name=name, mana_cost=cost, type_line=kind, oracle_text=text)
        for name, cost, kind, text in zip(names, costs, types, texts, strict=False)
    ]


def _objects(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    """Yield the outermost JSON objects, whether they stand in an array or one after another."""
    decoder = json.JSONDecoder(strict=False)
    source = open_text(stream)
    text = ""
    start = 0
    open_arrays = 0
    count = 0
    while True:
        gap = _BETWEEN_OBJECTS.match(text, start)
        assert gap
        open_arrays += gap[0].count("[") - gap[0].count("]")
        start = gap.end()
        if start < len(text) and text[start] != "{":
            refuse_loose_json(text, start)
            raise _damaged(count)
        try:
            value, start = decoder.raw_decode(text, start)
        except RecursionError:
            raise RefusedFileError("its JSON is nested far deeper than any card. Get a fresh copy.") from None
        except ValueError as error:
            if isinstance(error, json.JSONDecodeError) and not error.msg.startswith("Unterminated"):
                refuse_loose_json(text, error.pos)
            text = text[start:]
            start = 0
            if len(text) > MAX_OBJECT:
                raise _damaged(count, f"has an object of over {size_in_words(MAX_OBJECT)}") from None
            more = source.read(max(len(text), _READ_CHARACTERS))
            if more:
                text += more
                continue
            if text or open_arrays:
                raise _damaged(count) from None
            return
        count += 1
        yield value


def _damaged(count: int, fault: str = "is cut off or damaged") -> RefusedFileError:
    return RefusedFileError(f"its JSON {fault} after {count:,} whole entries. Download it again.")


def is_mtgjson(head: str) -> bool:
    return bool(_MTGJSON_START.match(head) and re.search(r'"(?:cards|baseSetSize|booster)"\s*:', head))


def read_mtgjson(stream: BinaryIO) -> Iterator[Printing | None]:
    data = load_json(read_text(stream, MAX_MTGJSON_BYTES))["data"]
    wrapped = (data, *data.values()) if isinstance(data, dict) else ()
    sets = [one for one in wrapped if isinstance(one, dict) and isinstance(one.get("cards"), list)]
    if not sets:
        raise RefusedFileError("it has no cards under data.cards. Download MTGJSON's file for one set.")
    for one_set in sets:
        in_sheets = _in_booster_sheets(one_set)
        printings: defaultdict[tuple[str, str], list[CardFields]] = defaultdict(list)
        for entry in one_set["cards"]:
            face = entry if isinstance(entry, dict) else {}
            printings[str(face.get("name")), str(face.get("number", "")).rstrip("ab")].append(
                CardFields(face)
            )
        for faces in printings.values():
            try:
                if faces[0].word("layout") not in NOT_IN_DECKS:
                    yield _mtgjson_printing(faces, CardFields(one_set), in_sheets)
            except BadFieldError:
                yield None


def _in_booster_sheets(one_set: dict[str, Any]) -> set[str]:
    """Give the uuids in the sheets of a set's draft boosters. Many sets have none that can be read."""
    try:
        boosters = CardFields(one_set).object("booster")
        kinds = [boosters.object(kind).object("sheets") for kind in KINDS]
        sheets = [kind.object(name) for kind in kinds for name in kind.values]
        return {uuid for sheet in sheets for uuid in sheet.object("cards").values}
    except BadFieldError:
        return set()


def _mtgjson_printing(entries: list[CardFields], one_set: CardFields, in_sheets: set[str]) -> Printing:
    sides = [side for _, side in sorted({entry.word("side"): entry for entry in entries}.items())]
    front = sides[0]
    layout = sides[0].word("layout")
    ids = front.object("identifiers")
    products = front.words("boosterTypes")
    promos = front.words("promoTypes")
    is_in_sheets = any(entry.text("uuid") in in_sheets for entry in entries)
    distinct_sides = sides[:1] if layout == "reversible_card" else sides
    mana_value_key = "manaValue" if "manaValue" in front.values else "convertedManaCost"
    faces = [_mtgjson_face(side) for side in distinct_sides]
    card = card_of(
        faces,
        layout,
        front.number(mana_value_key),
        rarity=plain_rarity(front.text("rarity")),
        printing_set=(front.text("setCode") or one_set.text("code")).upper(),
        collector_number=front.text("number"),
        oracle_id=ids.text("scryfallOracleId"),
        color_identity=front.colors("colorIdentity") or "",
        produced_mana=front.colors("producedMana") or "",
    )
    return Printing(
        card,
        source="mtgjson",
        arena_id=ids.whole("mtgArenaId"),
        is_booster=is_in_sheets if in_sheets else bool(products & {"default", "draft"}),
        printed_name=front.text("faceFlavorName") or front.text("flavorName") or front.text("printedName"),
        is_joke=bool(front.flag("isFunny")) or one_set.word("type") == "funny" or "playtest" in promos,
        is_deck_only="deck" in products or bool(DECK_PROMOS & promos),
        game_facts=GameFacts.of(faces, layout),
    )


def _mtgjson_face(face: CardFields) -> Face:
    return Face(
        name=face.name("faceName" if face.text("faceName") else "name"),
        mana_cost=face.text("manaCost"),
        colors=face.colors("colors"),
        type_line=face.text("type"),
        oracle_text=face.text("text"),
        power=face.text("power"),
        toughness=face.text("toughness"),
        loyalty=face.text("loyalty"),
        defense=face.text("defense"),
    )
