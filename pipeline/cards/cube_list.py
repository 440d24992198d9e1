"""A cube's list: plain text, CubeCobra's CSV, a Draftmancer list, or MTGO's .txt or .dek."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from pipeline.cards import draftmancer_list
from pipeline.cards.card import Card
from pipeline.cards.costs import costs, in_order
from pipeline.cards.grades import grade_columns
from pipeline.cards.json_files import plain_rarity
from pipeline.cards.names import FACES, CardIndex, tidy_name
from pipeline.cards.pools import PoolEntry, bare_name, pool_entries, table_entries
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvRow, CsvTable, has_names, read_table
from pipeline.text.values import parse_flag, parse_number, parse_whole

MAX_BYTES = 8 << 20
FEWEST_CARDS, MOST_CARDS = 12, 10_000  # different ones
MOST_COPIES = 500
LONGEST_NAME = 150
LARGEST_PACK = 40

_DRAFTMANCER = re.compile(r"^\s*\[(customcards|settings|layouts|[\w #]+\(\d+\))\s*\]\s*$", re.I | re.M)
_BOARD = re.compile(
    r"(?:#+|//)?\s*\[?(main ?board|maybe ?board|maybe|basics|tokens)\]?(?: ?\(\d+\))?:?", re.I
)
_RATING_COLUMN = re.compile(r"(\w+_)?(elo|rating|grade|score|tier|rank)(_\w+)?")
_NOT_A_NAME = re.compile(r"[\x00-\x1f{}<>=]|^[\W\d_]*$|([,;][^,;]*){5}")


@dataclass(frozen=True)
class ListEntry:
    card: str
    copies: int
    grade: float | None = None  # the list's own rating, standardised
    open_rate: float | None = None  # copies in a pack, in a custom set that is opened in boosters


@dataclass(frozen=True)
class ListFile:
    entries: tuple[ListEntry, ...]
    facts: tuple[Card, ...] = ()  # what the list itself says of its cards
    notes: tuple[str, ...] = ()


def read_cube_list(text: str) -> ListFile:
    """Read a list in any of its formats. Names stay as they are written, less any printing."""
    if _DRAFTMANCER.search(text):
        listed = _from_draftmancer(draftmancer_list.parse(text, None))
    elif not text.lstrip().startswith("<") and (table := read_table(text, has_names)):
        listed = _from_table(table)
    else:
        listed = _from_lines(text)
    listed = replace(listed, entries=tuple(entry for entry in listed.entries if entry.copies))
    if not FEWEST_CARDS <= (count := len({entry.card for entry in listed.entries})) <= MOST_CARDS:
        raise RefusedFileError(
            f"it is no log or card file, and a cube's list names from {FEWEST_CARDS} to {MOST_CARDS:,} cards, "
            f"where this has {count:,}. Write one card a line."
        )
    return listed


def _entry(line: PoolEntry, grade: float | None = None) -> ListEntry:
    name = bare_name(line.name)
    copies = parse_whole(line.count or "1")
    if len(name) > LONGEST_NAME or _NOT_A_NAME.search(name):
        raise RefusedFileError(
            f"it is no log or card file, and line {line.line} is not a card's name, as in a cube's list. "
            "Write one card a line, or give a table a header with a `Name` column."
        )
    if copies is None or not 0 <= copies <= MOST_COPIES:
        raise RefusedFileError(
            f"line {line.line} has {line.count[:20]!r} copies of {name[:60]!r}. Write a whole number up to "
            f"{MOST_COPIES}, or put `1 ` before a name that begins with a number."
        )
    return ListEntry(name, copies, grade)


def _left_out(cards: int) -> tuple[str, ...]:
    return (f"Entries outside the main board, which are not in the cube: {cards:,}.",) if cards else ()


def _from_lines(text: str) -> ListFile:
    """Read a list of names. CubeCobra heads each board with `# name`."""
    lines = text.split("\n")
    is_main = True
    left_out = 0
    for number, line in enumerate(lines):
        board = _BOARD.fullmatch(line.strip(' \t,;"'))
        if board:
            is_main = board[1].lower().startswith("main")
        if board or not is_main:
            lines[number] = ""
            left_out = left_out + bool(not board and line.strip())
    return ListFile(
        tuple(map(_entry, pool_entries("\n".join(lines), CardIndex()))), notes=_left_out(left_out)
    )


def _from_table(whole: CsvTable) -> ListFile:
    rows = {row.line: row for row in whole.rows if _is_in_main_board(row)}
    lines = list(table_entries(replace(whole, rows=tuple(rows.values()))))
    table = replace(whole, rows=tuple(rows[line.line] for line in lines))
    names = tuple(
        name
        for name, key in zip(table.header.names, table.header.keys, strict=True)
        if key == table.header.name_column or _RATING_COLUMN.fullmatch(key)
    )
    columns = grade_columns(replace(table, header=replace(table.header, names=names)))
    entries = tuple(map(_entry, lines, _standardised(list(columns.values()), len(lines))))
    facts = (
        _row_facts(entry.card, row.cells)
        for entry, row in zip(entries, table.rows, strict=True)
        if row.cells.get("type") and {"cmc", "color"} <= row.cells.keys()
    )
    return ListFile(entries, tuple(facts), _left_out(len(whole.rows) - len(rows)))


def _is_in_main_board(row: CsvRow) -> bool:
    board = row.cells.get("board", "").lower().replace(" ", "")
    return board in ("", "main", "mainboard") and not parse_flag(row.cells.get("maybeboard", ""))


def _row_facts(name: str, cells: dict[str, str]) -> Card:
    """Make a card from CubeCobra's columns, which have no mana cost or rules text."""
    colors = in_order(unicodedata.normalize("NFKC", cells["color"]).upper())
    type_line = re.sub(r"\s[-–]\s", " — ", cells["type"])
    card = Card(
        tidy_name(name),
        plain_rarity(cells.get("rarity", "")),
        mana_value=parse_number(cells["cmc"]) or 0.0,
        type_line=type_line,
        printing_set=cells.get("set", "").upper(),
        collector_number=cells.get("collector_number", ""),
        color_identity=colors,
    )
    return _under_its_front(card if card.is_land else replace(card, colors=colors))


def _under_its_front(card: Card) -> Card:
    """Name a card as the card files do. Only split cards and rooms keep both names."""
    if re.search("Instant|Sorcery|Room", card.front_type) and "Land" not in card.type_line:
        return replace(card, full_name=card.name)
    front, cost = (text.split(FACES)[0] for text in (card.name, card.mana_cost))
    return replace(card, name=front, mana_cost=cost, full_name=card.name)


def _standardised(columns: list[np.ndarray], rows: int) -> list[float | None]:
    """Put each column of ratings on one scale, and take each row's mean."""
    total, count = np.zeros((2, rows))
    for column in columns:
        given = column[is_given := ~np.isnan(column)]
        if len(given) and given.std() > 0:
            total[is_given] += (given - given.mean()) / given.std()
            count[is_given] += 1
    return [float(each / n) if n else None for each, n in zip(total, count, strict=True)]


def _from_draftmancer(listed: draftmancer_list.CardList) -> ListFile:
    copies = sum(listed.sheets.values(), Counter[str]())
    customs = [listed.dealt[name] for name in copies]
    rates = _open_rates(listed, copies)
    ratings = [card.rating if card and "rating" in card.model_fields_set else np.nan for card in customs]
    if not rates and (most := copies.most_common(1)) and most[0][1] > MOST_COPIES:
        raise RefusedFileError(f"it has over {MOST_COPIES} copies of {most[0][0][:60]!r}. Check its count.")
    entries = (
        ListEntry(name, 1 if rates else count, grade, rates.get(name, 0.0) if rates else None)
        for (name, count), grade in zip(
            copies.items(), _standardised([np.array(ratings)], len(copies)), strict=True
        )
    )
    return ListFile(tuple(entries), tuple(_custom_facts(card) for card in customs if card and card.type))


def _open_rates(listed: draftmancer_list.CardList, copies: Counter[str]) -> dict[str, float]:
    """Give each card's copies in a pack, if the list is of a set: it has slots by rarity, or its cards recur."""
    layouts = [each for each in listed.layouts.values() if each.weight > 0]
    is_singleton = 2 * sum(count > 1 for count in copies.values()) < len(copies)
    is_by_rarity = all(word in " ".join(listed.sheets).lower() for word in ("common", "rare"))
    if len(listed.sheets) < 2 or (is_singleton and not is_by_rarity and not listed.settings.with_replacement):
        return {}
    rates: dict[str, float] = {}
    for layout in layouts:
        for sheet, cards in layout.cards_from_sheets:
            share = cards * layout.weight / sum(each.weight for each in layouts)
            for name, count in (+listed.sheets[sheet]).items():
                rates[name] = rates.get(name, 0) + share * count / listed.sheets[sheet].total()
    return rates if 2 <= round(sum(rates.values())) <= LARGEST_PACK else {}


def _custom_facts(custom: draftmancer_list.CustomCard) -> Card:
    cost = custom.mana_cost.upper()
    card = Card(
        tidy_name(custom.name),
        plain_rarity(custom.rarity),
        mana_cost=cost if "{" in cost else re.sub(r"\d+|[A-Z]", r"{\g<0>}", cost),
        type_line=" — ".join(filter(None, (custom.type, " ".join(map(str, custom.subtypes))))),
        oracle_text=str(custom.oracle_text or ""),
        printing_set=custom.set.upper(),
        collector_number=custom.collector_number,
        power="" if custom.power is None else str(custom.power),
        toughness="" if custom.toughness is None else str(custom.toughness),
    )
    colors = in_order("".join(custom.colors) or card.mana_cost)
    card = replace(card, colors="" if card.is_land else colors, color_identity=colors)
    return _under_its_front(replace(card, mana_value=costs(card)[0].mana_value))
