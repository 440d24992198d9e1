"""Recognises a card file by its content."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from pipeline.cards import arena_ids, mtgjson, scryfall
from pipeline.cards.catalogue import Printing
from pipeline.text.decode import decode


@dataclass(frozen=True)
class CardReader:
    format: str
    version: int  # raise it when the same bytes give other cards, so that old files are read again
    recognises: Callable[[str], bool]  # given the start of the text
    read: Callable[[BinaryIO], Iterator[Printing | None]]  # None for an entry that makes no sense


CARD_READERS = (
    CardReader("mtgjson", 1, mtgjson.recognises, mtgjson.read),
    CardReader("scryfall", 1, scryfall.recognises, scryfall.read),
    CardReader("17lands-cards", 1, arena_ids.recognises, arena_ids.read),
)


def card_reader_for(head: bytes) -> CardReader | None:
    text = decode(head)
    return next((reader for reader in CARD_READERS if reader.recognises(text)), None)
