"""MTGJSON's set files, which have one entry a face."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from pipeline.cards.catalogue import Printing
from pipeline.cards.faces import NOT_IN_DECKS, BadFieldError, Face, Fields, card_of, plain_rarity
from pipeline.errors import RefusedFileError
from pipeline.text.decode import read_text
from pipeline.text.nested import load_json

MAX_BYTES = 64 << 20

_START = re.compile(r'\s*\{\s*"(?:meta"\s*:\s*\{[^{}]*\}\s*,\s*")?data"\s*:\s*\{')


def recognises(head: str) -> bool:
    return bool(_START.match(head) and re.search(r'"(?:cards|baseSetSize|booster)"\s*:', head))


def read(stream: BinaryIO) -> Iterator[Printing | None]:
    data = load_json(read_text(stream, MAX_BYTES))["data"]
    wrapped = (data, *data.values()) if isinstance(data, dict) else ()
    sets = [one for one in wrapped if isinstance(one, dict) and isinstance(one.get("cards"), list)]
    if not sets:
        raise RefusedFileError("it has no cards under data.cards. Download MTGJSON's file for one set.")
    for one_set in sets:
        printings: defaultdict[tuple[str, str], list[Fields]] = defaultdict(list)
        for entry in one_set["cards"]:
            face = entry if isinstance(entry, dict) else {}
            printings[str(face.get("name")), str(face.get("number", "")).rstrip("ab")].append(Fields(face))
        for faces in printings.values():
            try:
                if faces[0].word("layout") not in NOT_IN_DECKS:
                    yield _printing(faces, Fields(one_set).text("code"))
            except BadFieldError:
                yield None


def _printing(entries: list[Fields], set_code: str) -> Printing:
    sides = [side for _, side in sorted({entry.word("side"): entry for entry in entries}.items())]
    front, layout = sides[0], sides[0].word("layout")
    ids = front.object("identifiers")
    return Printing(
        card_of(
            [_face(side) for side in (sides[:1] if layout == "reversible_card" else sides)],
            layout,
            front.number("manaValue" if "manaValue" in front.values else "convertedManaCost"),
            rarity=plain_rarity(front.text("rarity")),
            printing_set=(front.text("setCode") or set_code).upper(),
            collector_number=front.text("number"),
            oracle_id=ids.text("scryfallOracleId"),
            color_identity=front.colors("colorIdentity") or "",
            produced_mana=front.colors("producedMana") or "",
        ),
        source="mtgjson",
        arena_id=ids.whole("mtgArenaId"),
        is_booster=bool(front.values.get("boosterTypes")),
        printed_name=front.text("faceFlavorName") or front.text("flavorName") or front.text("printedName"),
    )


def _face(face: Fields) -> Face:
    return Face(
        name=face.name("faceName" if face.text("faceName") else "name"),
        mana_cost=face.text("manaCost"),
        colors=face.colors("colors"),
        type_line=face.text("type"),
        oracle_text=face.text("text"),
        power=face.text("power"),
        toughness=face.text("toughness"),
    )
