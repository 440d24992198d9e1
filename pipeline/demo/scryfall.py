"""Generated cards, written as Scryfall's JSON."""

import json
import uuid
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pipeline.cards.card import Card


def write_cards(path: Path, cards: Sequence[Card]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([card_object(card) for card in cards], indent=1), encoding="utf-8")


def card_object(card: Card) -> dict[str, Any]:
    name = card.full_name or card.name
    identity = {
        "object": "card",
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{card.printing_set}/{card.collector_number}/{name}")),
        "oracle_id": card.oracle_id,
        "name": name,
        "lang": "en",
        "set": card.printing_set.lower(),
        "collector_number": card.collector_number,
        "rarity": card.rarity,
        "cmc": card.mana_value,
        "type_line": card.type_line,
        "color_identity": list(card.color_identity),
    }
    if card.produced_mana:
        identity["produced_mana"] = list(card.produced_mana)
    front: dict[str, Any] = {"mana_cost": card.mana_cost, "colors": list(card.colors)}
    if card.power or card.toughness:
        front |= {"power": card.power, "toughness": card.toughness}
    if " // " not in name:
        return identity | front | {"layout": "normal", "oracle_text": card.oracle_text}
    faces = _faces(card, name)
    if " // " in card.name:
        return identity | front | {"layout": "split", "card_faces": faces}
    return identity | {"layout": "transform", "card_faces": [faces[0] | front, *faces[1:]]}


def _faces(card: Card, name: str) -> list[dict[str, Any]]:
    parts = zip_longest(
        name.split(" // "),
        card.mana_cost.split(" // "),
        card.type_line.split(" // "),
        card.oracle_text.split("\n//\n"),
        fillvalue="",
    )
    keys = ("name", "mana_cost", "type_line", "oracle_text")
    return [{"object": "card_face", **dict(zip(keys, face, strict=True))} for face in parts]
