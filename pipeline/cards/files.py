"""Recognises a card file by its content, and reads 17Lands' cards.csv, the table of Arena's ids."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from pipeline.cards.card import Card
from pipeline.cards.costs import in_order
from pipeline.cards.json_files import (
    MAX_NAME,
    is_mtgjson,
    is_scryfall,
    plain_rarity,
    read_mtgjson,
    read_scryfall,
)
from pipeline.cards.names import Printing
from pipeline.text.decode import decode, read_text
from pipeline.text.table import find_header, has_columns, read_table
from pipeline.text.values import is_missing, parse_flag, parse_number, parse_whole

MAX_ARENA_IDS_BYTES = 32 << 20

_IS_HEADER = has_columns("id", "expansion", "name", "rarity")


def is_arena_ids(head: str) -> bool:
    return "expansion" in head[:8192].lower() and find_header(head, _IS_HEADER) is not None


def read_arena_ids(stream: BinaryIO) -> Iterator[Printing | None]:
    table = read_table(read_text(stream, MAX_ARENA_IDS_BYTES), _IS_HEADER)
    if not table:
        return
    for row in table.rows:
        if row.cells["rarity"].lower() != "token":
            yield _arena_ids_printing(
                {key: "" if is_missing(text) else text for key, text in row.cells.items()}
            )


def _arena_ids_printing(cells: dict[str, str]) -> Printing | None:
    arena_id = parse_whole(cells["id"])
    name = cells["name"]
    mana_value = parse_number(cells.get("mana_value") or "0")
    if arena_id is None or not 0 <= arena_id < 2**53 or not 0 < len(name) <= MAX_NAME:
        return None
    if mana_value is None or mana_value < 0:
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


@dataclass(frozen=True)
class CardReader:
    format: str
    version: int  # raise it when the same bytes give other cards, so that old files are read again
    recognises: Callable[[str], bool]  # given the start of the text
    read: Callable[[BinaryIO], Iterator[Printing | None]]  # None for an entry that makes no sense


CARD_READERS = (
    CardReader("mtgjson", 4, is_mtgjson, read_mtgjson),
    CardReader("scryfall", 4, is_scryfall, read_scryfall),
    CardReader("17lands-cards", 3, is_arena_ids, read_arena_ids),
)


def card_reader_for(head: bytes) -> CardReader | None:
    text = decode(head)
    return next((reader for reader in CARD_READERS if reader.recognises(text)), None)
