"""The facts of one card."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

COLORS = "WUBRG"
PAIRS = ("WU", "UB", "BR", "RG", "WG", "WB", "UR", "BG", "WR", "UG")
RARITIES = ("common", "uncommon", "rare", "mythic")
BETWEEN_TEXTS = "\n//\n"  # of a card's faces
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")  # as Oracle prints them


@dataclass(frozen=True)
class Card:
    """One printing. Colours are letters in WUBRG order; a fact that no card file gave is empty."""

    name: str  # the front face; "A // B" for split cards and rooms
    rarity: str = ""
    colors: str = ""
    mana_cost: str = ""  # the front face's; "A // B" only where either half can be cast alone
    mana_value: float = 0.0
    type_line: str = ""  # every face, joined by " // "
    oracle_text: str = ""  # every face, joined by BETWEEN_TEXTS
    printing_set: str = ""  # upper case
    collector_number: str = ""
    oracle_id: str = ""
    full_name: str = ""  # every face, as Scryfall writes it
    color_identity: str = ""
    produced_mana: str = ""
    power: str = ""
    toughness: str = ""

    @property
    def is_known(self) -> bool:
        return bool(self.type_line)

    @property
    def front_type(self) -> str:
        return self.type_line.split(" // ")[0]

    @property
    def is_land(self) -> bool:
        return "Land" in self.front_type

    @property
    def is_basic_land(self) -> bool:
        return self.is_land and "Basic" in self.front_type

    @property
    def is_rare(self) -> bool:
        return self.rarity in ("rare", "mythic")


@dataclass(frozen=True)
class Face:
    """One face of a card, or one half of a split card."""

    name: str
    mana_cost: str = ""
    colors: str | None = None  # None where they are those of the cost
    type_line: str = ""
    oracle_text: str = ""
    power: str = ""
    toughness: str = ""
    loyalty: str = ""
    defense: str = ""


@dataclass(frozen=True)
class GameFacts:
    """What a game needs of a card, and a draft does not. A fact that no card file gave is None."""

    layout: str | None = None
    loyalty: str | None = None  # this and `defense` are the front face's
    defense: str | None = None
    back_face: str | None = None  # a `Face`, in JSON

    @classmethod
    def of(cls, faces: Sequence[Face], layout: str) -> "GameFacts":
        back_face = json.dumps(asdict(faces[1]), ensure_ascii=False) if len(faces) == 2 else None
        return cls(layout or None, faces[0].loyalty or None, faces[0].defense or None, back_face)
