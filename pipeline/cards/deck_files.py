"""A deck as people keep it: the formats of a pool, less the sideboard and with the basic lands."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pipeline.cards.boards import DEK_SIDEBOARD, is_in_main_board, is_other_board, main_board_text
from pipeline.cards.names import CardIndex
from pipeline.cards.pools import PoolEntry, count_cards, pool_entries, table_entries
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvTable, has_names, is_blank, read_table
from pipeline.text.values import parse_whole

FEWEST_CARDS = 40
MOST_CARDS = 250

_SIDEBOARD_CARD = re.compile(r"\s*SB:")


def read_deck(text: str, index: CardIndex) -> dict[str, int]:
    """Read the copies of each card of the main deck, under its name in the index."""
    copies = count_cards(_main_deck(text, index), index)
    if not FEWEST_CARDS <= copies.total() <= MOST_CARDS:
        raise RefusedFileError(
            f"its main deck has {copies.total():,} cards, and a deck has from {FEWEST_CARDS} to {MOST_CARDS}. "
            "Give one deck, with its basic lands. `draftcal deck --out` writes one from a pool."
        )
    return {index.names[place]: count for place, count in copies.items()}


def _main_deck(text: str, index: CardIndex) -> Iterable[PoolEntry]:
    entries = list(pool_entries(text, index))  # which refuses what is no list of cards
    if text.lstrip().startswith("<"):
        return pool_entries(DEK_SIDEBOARD.sub("", text), index)
    table = read_table(text.rstrip(), has_names)
    if table:
        return _main_rows(table)
    main, _ = main_board_text(_with_gaps_named(text, entries))
    return pool_entries(main, index)


def _main_rows(table: CsvTable) -> Iterable[PoolEntry]:
    rows = tuple(filter(is_in_main_board, table.rows))
    return table_entries(replace(table, rows=rows))


def _with_gaps_named(text: str, entries: Iterable[PoolEntry]) -> str:
    """Write a heading in each gap between cards, unless the list marks its sideboard in another way.

    MTGO starts a sideboard with an empty line. A gap that comes before the 40th card cannot be that.
    """
    lines = text.split("\n")
    if any(is_other_board(line.strip()) or _SIDEBOARD_CARD.match(line) for line in lines):
        return text
    cards = 0
    gaps = []
    last_card = 0
    for entry in entries:
        between = lines[last_card : entry.line - 1]
        if last_card and between and all(map(is_blank, between)):
            gaps.append((last_card, cards))
        cards += parse_whole(entry.count) or 0
        last_card = entry.line
    for place, cards_above in gaps:
        starts_sideboard = cards_above >= FEWEST_CARDS
        if starts_sideboard and len(gaps) > 1:
            raise RefusedFileError(
                f"line {place + 1} is empty, which may start the sideboard. Write `Sideboard` there if it does, "
                "and otherwise remove it."
            )
        lines[place] = "Sideboard" if starts_sideboard else "Deck"
    return "\n".join(lines)
