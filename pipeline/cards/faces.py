"""Builds a card from its faces, as Scryfall and MTGJSON both describe them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipeline.cards.card import Card
from pipeline.cards.costs import in_order, parse_cost
from pipeline.cards.names import FACES

NOT_IN_DECKS = frozenset(
    {"token", "double_faced_token", "emblem", "art_series", "planar", "scheme", "vanguard"}
)
MAX_NAME = 300


class BadFieldError(ValueError):
    """A field of one card is not of the kind that the format gives it."""


@dataclass(frozen=True)
class Fields:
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
        if not 0 < len(name := self.text(key)) <= MAX_NAME:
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

    def colors(self, key: str) -> str | None:
        value = self._get(key, list, str)
        return None if value is None else in_order("".join(map(str, value)))

    def object(self, key: str) -> "Fields":
        return Fields(self._get(key, dict) or {})

    def objects(self, key: str) -> list["Fields"]:
        values = self._get(key, list) or []
        if not all(isinstance(value, dict) for value in values):
            raise BadFieldError(key)
        return [Fields(value) for value in values]


@dataclass(frozen=True)
class Face:
    name: str
    mana_cost: str
    colors: str | None
    type_line: str
    oracle_text: str
    power: str
    toughness: str


def card_of(faces: Sequence[Face], layout: str, mana_value: float | None, **printing: str) -> Card:
    """The card as it is drafted: by its front, unless it is a split card or a room."""
    front, is_split = faces[0], layout in ("split", "aftermath")
    named = faces if is_split else faces[:1]
    cast_alone = [face for face in named if face is front or not face.oracle_text.startswith("Aftermath")]
    return Card(
        name=FACES.join(face.name for face in named),
        full_name=FACES.join(face.name for face in faces),
        mana_cost=FACES.join(face.mana_cost for face in cast_alone),
        mana_value=parse_cost(front.mana_cost).mana_value if mana_value is None else mana_value,
        colors=in_order("".join(face.mana_cost if face.colors is None else face.colors for face in named)),
        type_line=FACES.join(face.type_line for face in faces if face.type_line),
        oracle_text="\n//\n".join(face.oracle_text for face in faces),
        power=front.power,
        toughness=front.toughness,
        **printing,
    )


def plain_rarity(text: str) -> str:
    """One of the four rarities. Basic lands are common, and special printings rare."""
    rarity = text.lower()
    others = {"basic": "common", "basic land": "common", "special": "rare", "bonus": "mythic"}
    return others.get(rarity, rarity)
