"""A cube's list: plain text, CubeCobra's CSV, a Draftmancer list, or MTGO's .txt or .dek."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import mode

import numpy as np
from pydantic import ValidationError

from pipeline.cards import draftmancer_list
from pipeline.cards.boards import (
    DEALT_BOARDS,
    DEK_SIDEBOARD,
    find_boards,
    is_in_main_board,
    is_other_board,
    main_board_text,
)
from pipeline.cards.card import Card, Face, GameFacts
from pipeline.cards.costs import costs, in_order
from pipeline.cards.grades import grade_columns
from pipeline.cards.json_files import plain_rarity
from pipeline.cards.names import FACES, CardIndex, tidy_name
from pipeline.cards.pools import MAX_LINES, PoolEntry, bare_name, pool_entries, table_entries
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvRow, CsvTable, has_names, read_table
from pipeline.text.values import is_missing, parse_number, parse_whole

MAX_BYTES = 8 << 20
FEWEST_CARDS = 12  # different ones
MOST_CARDS = 10_000
MOST_COPIES = 500
LONGEST_NAME = 150
LARGEST_PACK = 40

_DRAFTMANCER = re.compile(
    r"^[ \t]*\[ *(customcards|settings|layouts|[^\"\[\]{}\n]+(\(\d+\)|(\(\d+\) *)?\{\".*\})) *\][ \t]*$",
    re.I | re.M,
)
_FIRST_CELL = re.compile(r'"((?:[^"]|"(?! *[,;\t]))*)"(?=[,;\t])')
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
    is_custom: bool = False  # those facts define custom cards, and do not merely describe real ones
    notes: tuple[str, ...] = ()
    game_facts: Mapping[str, GameFacts] = field(default_factory=dict)  # of its custom cards, by name


def read_cube_list(text: str) -> ListFile:
    """Read a list's main board, in any of its formats. Names stay as they are written, less any printing."""
    listed = _in_any_format(text)
    listed = replace(listed, entries=tuple(entry for entry in listed.entries if entry.copies))
    count = len({entry.card for entry in listed.entries})
    if not FEWEST_CARDS <= count <= MOST_CARDS:
        raise RefusedFileError(
            f"it is no log or card file, and a cube's list names from {FEWEST_CARDS} to {MOST_CARDS:,} cards, "
            f"where this has {count:,}. Write one card a line."
        )
    return listed


def _in_any_format(text: str) -> ListFile:
    if _DRAFTMANCER.search(text):
        return _from_draftmancer(draftmancer_list.parse(text, None))
    if text.lstrip().startswith("<"):
        return _from_dek(text)
    lines = text.split("\n", MAX_LINES)
    table = read_table("\n".join(map(_with_quotes_escaped, lines)), has_names)
    return _from_table(table) if table else _from_lines(text)


def _with_quotes_escaped(line: str) -> str:
    """Double the quotes inside a row's first cell, where CubeCobra has left a name's own as they were."""
    cell = _FIRST_CELL.match(line)
    if not cell or '"' not in cell[1]:
        return line
    try:
        next(csv.reader([line], delimiter=line[cell.end()], strict=True))
    except csv.Error:
        escaped = cell[1].replace('""', '"').replace('"', '""')
        return f'"{escaped}"{line[cell.end() :]}'
    return line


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


def _from_dek(text: str) -> ListFile:
    main, left_out = DEK_SIDEBOARD.subn("", text)
    return ListFile(tuple(map(_entry, pool_entries(main, CardIndex()))), notes=_left_out(left_out))


def _from_lines(text: str) -> ListFile:
    main, left_out = main_board_text(text)
    return ListFile(tuple(map(_entry, pool_entries(main, CardIndex()))), notes=_left_out(left_out))


def _from_table(whole: CsvTable) -> ListFile:
    name_cells = {row.line: row.cells[whole.header.name_column] for row in whole.rows}
    filled = {row.line for row in whole.rows if sum(map(bool, row.cells.values())) > 1}
    boards = find_boards(name_cells, cards=filled)
    cards = [row for row in whole.rows if row.line not in boards.headings]
    rows = {row.line: row for row in cards if row.line not in boards.outside and is_in_main_board(row)}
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
        _row_facts(entry.card, row)
        for entry, row in zip(entries, table.rows, strict=True)
        if row.cells.get("type") and {"cmc", "color"} <= row.cells.keys()
    )
    return ListFile(entries, tuple(facts), notes=_left_out(len(cards) - len(rows)))


def _row_facts(name: str, row: CsvRow) -> Card:
    """Make a card from CubeCobra's columns, which have no mana cost or rules text."""
    cells = row.cells
    colors = in_order(unicodedata.normalize("NFKC", cells["color"]).upper())
    type_line = re.sub(r"\s[-–]\s", " — ", cells["type"])
    card = Card(
        tidy_name(name),
        plain_rarity(cells.get("rarity", "")),
        mana_value=_mana_value(row),
        type_line=type_line,
        printing_set=cells.get("set", "").upper(),
        collector_number=cells.get("collector_number", ""),
        color_identity=colors,
    )
    return _under_its_front(card if card.is_land else replace(card, colors=colors))


def _mana_value(row: CsvRow) -> float:
    """Read a row's mana value. An empty cell gives 0, which leaves the value to the card files."""
    text = row.cells["cmc"]
    value = 0.0 if is_missing(text) else parse_number(text)
    if value is None or value < 0:
        raise RefusedFileError(f"line {row.line} has the mana value {text[:20]!r}. Write a number from 0 up.")
    return value


def _under_its_front(card: Card) -> Card:
    """Name a card as the card files do. Only split cards and rooms keep both names."""
    if re.search("Instant|Sorcery|Room", card.front_type) and "Land" not in card.type_line:
        return replace(card, full_name=card.name)
    front = card.name.split(FACES)[0]
    cost = card.mana_cost.split(FACES)[0]
    return replace(card, name=front, mana_cost=cost, full_name=card.name)


def _standardised(columns: list[np.ndarray], rows: int) -> list[float | None]:
    """Put each column of ratings on one scale, and take each row's mean."""
    total = np.zeros(rows)
    count = np.zeros(rows)
    for column in columns:
        is_given = ~np.isnan(column)
        given = column[is_given]
        if len(given) and given.std() > 0:
            total[is_given] += (given - given.mean()) / given.std()
            count[is_given] += 1
    return [float(each / n) if n else None for each, n in zip(total, count, strict=True)]


def _from_draftmancer(listed: draftmancer_list.CardList) -> ListFile:
    sheets = listed.sheets_in_packs
    for title in sheets:
        if is_other_board(title) and title.lower() not in DEALT_BOARDS:
            raise RefusedFileError(
                f"its packs draw on the sheet {title[:60]!r}, which is named like another board. Rename the "
                "sheet if its cards are in the cube, and remove it if they are not."
            )
    copies = sum(sheets.values(), Counter[str]())
    rates = _open_rates(listed) if _is_of_a_set(listed, copies) else {}
    for name, count in copies.items():
        if count > MOST_COPIES and not rates:
            raise RefusedFileError(f"it has over {MOST_COPIES} copies of {name[:60]!r}. Check its count.")
    customs = [listed.dealt[name] for name in copies]
    ratings = [card.rating if card and "rating" in card.model_fields_set else np.nan for card in customs]
    grades = _standardised([np.array(ratings)], len(copies))
    entries = (
        ListEntry(name, 1 if rates else count, grade, rates.get(name))
        for (name, count), grade in zip(copies.items(), grades, strict=True)
    )
    described = [card for card in customs if card and card.has_facts]
    facts = tuple(map(_custom_facts, described))
    game_facts = {card.name: _game_facts(custom) for card, custom in zip(facts, described, strict=True)}
    left_out = sum(len(sheet) for title, sheet in listed.sheets.items() if title not in sheets)
    return ListFile(tuple(entries), facts, is_custom=True, notes=_left_out(left_out), game_facts=game_facts)


def _is_of_a_set(listed: draftmancer_list.CardList, copies: Counter[str]) -> bool:
    """Tell whether packs are opened and not dealt: slots are by rarity, or copies say how often a card comes."""
    sheets = listed.sheets_in_packs
    titles = " ".join(sheets).lower()
    is_by_rarity = "common" in titles and "rare" in titles
    is_singleton = 2 * sum(count > 1 for count in copies.values()) < len(copies)
    usual_copies = {mode(sheet.values()) for sheet in sheets.values() if sheet}
    is_weighted = not is_singleton and len(usual_copies) > 1
    return len(sheets) > 1 and (is_by_rarity or is_weighted or listed.settings.with_replacement)


def _open_rates(listed: draftmancer_list.CardList) -> dict[str, float]:
    """Give each card's copies in a pack."""
    rates: dict[str, float] = {}
    for sheet, cards in listed.cards_from_sheets.items():
        for name, count in (+listed.sheets[sheet]).items():
            rates[name] = rates.get(name, 0) + cards * count / listed.sheets[sheet].total()
    return rates if 2 <= round(sum(rates.values())) <= LARGEST_PACK else {}


def _custom_facts(custom: draftmancer_list.CustomCard) -> Card:
    """Make a card of what an entry states. The rest is left empty, since a real card may give it."""
    stated = custom.model_fields_set
    front = _custom_face(custom)
    card = Card(
        front.name,
        plain_rarity(custom.rarity) if "rarity" in stated else "",
        mana_cost=front.mana_cost,
        type_line=front.type_line,
        oracle_text=front.oracle_text,
        printing_set=custom.set.upper(),
        collector_number=custom.collector_number,
        power=front.power,
        toughness=front.toughness,
    )
    colors = in_order("".join(custom.colors) if "colors" in stated else card.mana_cost)
    card = replace(card, colors="" if card.is_land else colors, color_identity=colors)
    return _under_its_front(replace(card, mana_value=costs(card)[0].mana_value))


def _custom_face(custom: draftmancer_list.CustomCard) -> Face:
    types = _capitalised(custom.type)
    subtypes = _capitalised(" ".join(map(str, custom.subtypes)))
    figures = {name: getattr(custom, name) for name in ("power", "toughness", "loyalty", "defense")}
    return Face(
        tidy_name(custom.name),
        mana_cost=custom.cost_in_braces,
        colors=in_order("".join(custom.colors)) if "colors" in custom.model_fields_set else None,
        type_line=f"{types} — {subtypes}" if types and subtypes else types,
        oracle_text=str(custom.oracle_text or ""),
        **{name: str(figure).removesuffix(".0") for name, figure in figures.items() if figure is not None},
    )


def _capitalised(words: str) -> str:
    return " ".join(word[0].upper() + word[1:] for word in words.split())


def _game_facts(custom: draftmancer_list.CustomCard) -> GameFacts:
    """Give what only a game needs of an entry. A back that makes no sense has no facts, so it is never played."""
    faces = [_custom_face(custom)]
    if custom.back is not None:
        try:
            faces.append(_custom_face(draftmancer_list.CustomCard.model_validate(custom.back)))
        except ValidationError:
            faces.append(Face(""))
    return GameFacts.of(faces, str(custom.layout or ""))
