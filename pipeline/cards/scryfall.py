"""Scryfall's cards: a JSON array, a list object, or JSON lines. Bulk files are read a card at a time."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from pipeline.cards.catalogue import Printing
from pipeline.cards.faces import NOT_IN_DECKS, BadFieldError, Face, Fields, card_of, plain_rarity
from pipeline.cards.names import FACES
from pipeline.errors import RefusedFileError
from pipeline.text.decode import pieces, size_in_words

MAX_OBJECT = 64 << 20

_SIGNS = re.compile(r'"object"\s*:\s*"card"|"(?:type_line|card_faces|oracle_id)"\s*:')
_OTHER_FORMATS = re.compile(r'"(?:carddata|sessionID|boosters|setRestriction)"\s*:')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")


def recognises(head: str) -> bool:
    return bool(re.match(r'[\s\[]*\{\s*"', head) and _SIGNS.search(head) and not _OTHER_FORMATS.search(head))


def read(stream: BinaryIO) -> Iterator[Printing | None]:
    for value in _objects(stream):
        page = value.get("data")
        for entry in page if isinstance(page, list) else [value]:
            try:
                if not isinstance(entry, dict) or Fields(entry).word("object") not in ("", "card"):
                    raise BadFieldError("object")
                if Fields(entry).word("layout") not in NOT_IN_DECKS:
                    yield _printing(Fields(entry))
            except BadFieldError:
                yield None


def _printing(card: Fields) -> Printing:
    layout, sides = card.word("layout"), card.objects("card_faces")
    if layout == "reversible_card" and sides:  # one card, printed on both sides
        card = Fields({**card.values, **sides[0].values})
        sides = []
    faces = [_face(side) for side in sides] or _joined_faces(_face(card))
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
        printed_name=_printed_name(sides[0] if sides else card),
    )


def _printed_name(front: Fields) -> str:
    return front.text("flavor_name") or front.text("printed_name")


def _face(face: Fields) -> Face:
    return Face(
        name=face.name("name"),
        colors=face.colors("colors"),
        **{key: face.text(key) for key in ("mana_cost", "type_line", "oracle_text", "power", "toughness")},
    )


def _joined_faces(card: Face) -> list[Face]:
    """The faces of a card from a trimmed file, which has no `card_faces`."""
    names = card.name.split(FACES)
    if len(names) == 1:
        return [card]
    costs, types = (text.split(FACES) + [""] * len(names) for text in (card.mana_cost, card.type_line))
    texts = [card.oracle_text] + [""] * len(names)
    return [
        replace(card, name=name, mana_cost=cost, type_line=kind, oracle_text=text)
        for name, cost, kind, text in zip(names, costs, types, texts, strict=False)
    ]


def _objects(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects, whether they stand in an array or one after another."""
    decoder, source = json.JSONDecoder(strict=False), pieces(stream)
    text, start, open_arrays, count = "", 0, 0, 0
    while True:
        gap = _BETWEEN_OBJECTS.match(text, start)
        assert gap
        open_arrays += gap[0].count("[") - gap[0].count("]")
        start = gap.end()
        if start < len(text) and text[start] != "{":
            raise _damaged(count)
        try:
            value, start = decoder.raw_decode(text, start)
        except RecursionError:
            raise RefusedFileError("its JSON is nested far deeper than any card. Get a fresh copy.") from None
        except ValueError:
            text, start = text[start:], 0
            if len(text) > MAX_OBJECT:
                raise _damaged(count, f"has an object of over {size_in_words(MAX_OBJECT)}") from None
            if more := _at_least(len(text) + 1, source):
                text += more
                continue
            if text or open_arrays:
                raise _damaged(count) from None
            return
        count += 1
        yield value


def _at_least(length: int, source: Iterator[str]) -> str:
    taken = []
    for piece in source:
        taken.append(piece)
        if (length := length - len(piece)) <= 0:
            break
    return "".join(taken)


def _damaged(count: int, fault: str = "is cut off or damaged") -> RefusedFileError:
    return RefusedFileError(f"its JSON {fault} after {count:,} whole entries. Download it again.")
