"""A deck as people keep it: the formats of a pool, less the sideboard and with the basic lands."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from pipeline.cards.boards import DEK_SIDEBOARD, is_in_main_board, is_other_board, main_board_text
from pipeline.cards.names import CardIndex, name_key
from pipeline.cards.pools import BASICS, PoolEntry, bare_name, count_cards, pool_entries, table_entries
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvRow, CsvTable, has_names, is_blank, read_table
from pipeline.text.values import parse_whole

FEWEST_CARDS = 40
MOST_CARDS = 250

_SIDEBOARD = re.compile(r"\s*SB:|\W*(side ?board|side|sb)[\W\d]*(cards\W*)?$", re.IGNORECASE)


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
    lines = text.split("\n")
    table = read_table(text.rstrip(), has_names)
    if table:
        return _main_rows(table, lines)
    if not any(map(_SIDEBOARD.match, lines)):
        other_boards = (number for number, line in enumerate(lines, 1) if is_other_board(line.strip()))
        end = next(other_boards, len(lines) + 1)
        entries = [entry for entry in entries if entry.line < end]
        gaps = _gaps(lines, entries)
        sideboard = _sideboard_gap(gaps, entries)
        for gap in gaps:
            lines[gap - 1] = "Sideboard" if gap == sideboard else "Deck"
    main, _ = main_board_text("\n".join(lines))
    return pool_entries(main, index)


def _main_rows(table: CsvTable, lines: Sequence[str]) -> Iterable[PoolEntry]:
    """Leave out the rows that any cell puts in another board or, if none does, those below a sideboard's gap."""

    def is_main(row: CsvRow) -> bool:
        cells = (cell for column, cell in row.cells.items() if column != table.header.name_column)
        return is_in_main_board(row) and not any(map(_SIDEBOARD.match, cells))

    rows = tuple(filter(is_main, table.rows))
    entries = list(table_entries(replace(table, rows=rows)))
    if len(rows) < len(table.rows):
        return entries
    sideboard = _sideboard_gap(_gaps(lines, entries), entries)
    return [entry for entry in entries if not sideboard or entry.line < sideboard]


def _gaps(lines: Sequence[str], entries: Sequence[PoolEntry]) -> list[int]:
    """Give the first line of each stretch of empty lines that has a card just above it and just below."""
    gaps = []
    for above, below in pairwise(entries):
        between = lines[above.line : below.line - 1]
        if between and all(map(is_blank, between)):
            gaps.append(above.line + 1)
    return gaps


def _sideboard_gap(gaps: Sequence[int], entries: Sequence[PoolEntry]) -> int | None:
    """Find the gap that starts the sideboard, as one does in MTGO's lists. Gaps that may or may not are refused."""
    if not gaps or _copies(entries) <= FEWEST_CARDS:
        return None
    above = [entry for entry in entries if entry.line < gaps[-1]]
    parts_lands = _has_basics(entries) and not _has_basics(above)
    if len(gaps) == 1 and _copies(above) >= FEWEST_CARDS and not parts_lands:
        return gaps[0]
    raise RefusedFileError(
        f"line {gaps[-1]} is empty, which may start the sideboard. Write `Sideboard` there if it does, "
        "and otherwise remove the empty lines."
    )


def _copies(entries: Iterable[PoolEntry]) -> int:
    return sum(parse_whole(entry.count) or 0 for entry in entries)


def _has_basics(entries: Iterable[PoolEntry]) -> bool:
    return any(name_key(bare_name(entry.name)) in BASICS for entry in entries)
