"""17Lands' cards.csv, the table of Arena's ids. It has no costs, so colour identity stands in for colour."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from pipeline.cards.card import Card
from pipeline.cards.catalogue import Printing
from pipeline.cards.costs import in_order
from pipeline.cards.faces import MAX_NAME, plain_rarity
from pipeline.text.decode import read_text
from pipeline.text.numbers import is_missing, parse_flag, parse_number, parse_whole
from pipeline.text.table import find_header, has_columns, read_table

MAX_BYTES = 32 << 20

_IS_HEADER = has_columns("id", "expansion", "name", "rarity")


def recognises(head: str) -> bool:
    return "expansion" in head[:8192].lower() and find_header(head, _IS_HEADER) is not None


def read(stream: BinaryIO) -> Iterator[Printing | None]:
    table = read_table(read_text(stream, MAX_BYTES), _IS_HEADER)
    for row in table.rows if table else ():
        if row.cells["rarity"].lower() != "token":
            yield _printing({key: "" if is_missing(text) else text for key, text in row.cells.items()})


def _printing(cells: dict[str, str]) -> Printing | None:
    arena_id, name = parse_whole(cells["id"]), cells["name"]
    mana_value = parse_number(cells.get("mana_value") or "0")
    if arena_id is None or not 0 <= arena_id < 2**53 or not 0 < len(name) <= MAX_NAME or mana_value is None:
        return None
    type_line = re.sub(r"\s[-–]\s", " — ", cells.get("types", ""))
    identity = in_order(cells.get("color_identity", "").upper())
    card = Card(
        name=name,
        full_name=name,
        rarity=plain_rarity(cells["rarity"]),
        colors="" if "Land" in type_line else identity,
        color_identity=identity,
        mana_value=mana_value,
        type_line=type_line,
        printing_set=cells["expansion"].upper(),
    )
    return Printing(card, "17lands", arena_id, parse_flag(cells.get("is_booster", "")) is not False)
