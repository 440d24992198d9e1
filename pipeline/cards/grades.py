"""The grades in a review's table: which columns hold them, how they are written, and the slips that are refused."""

import re
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvRow, CsvTable
from pipeline.text.values import is_missing, parse_number

LETTERS = {"S": 5, "A": 4, "B": 3, "C": 2, "D": 1, "E": 0.5, "F": 0}
SIDEBOARD = 0.5  # what the grade "SB" is worth, on the letters' scale
USUAL_TOP = 5  # no grade up to this is taken for a slip
LEAST_AGREEMENT = 0.25  # the correlation of two reviewers, on at least ENOUGH_CARDS
ENOUGH_CARDS = 20

_GRADE_COLUMN = re.compile(r"grade|rating|score|tier|(?<![^\W_])elo(?![^\W_])")
_RANK_COLUMN = re.compile(r"(\w+_)?(rank|ranking|pick_order)")
_NOT_A_GRADE = re.compile(  # words that make a column something about the grades, as in "Number of ratings"
    r"#|(?<![^\W_])(number|num|no\.?_of|count|votes|rank|ranking|order|position|sd|std|stdev|deviation|variance"
    r"|se|error|spread|change|diff|difference|date|notes?|comments?|price)(?![^\W_])"
)
_OF_ANOTHER_QUESTION = re.compile(  # how good a card is in another format, or only among cards like it
    r"edhrec|(?<![^\W_])(edh|commander|constructed|penny_rank|salt_score|(colou?r|rarity)_rank)(?![^\W_])"
)
_LETTER = re.compile(r"[SA-F] ?[+-]?", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(BUILD[ -]?AROUND|SYNERGY|SIDEBOARD):?|[*?!†]")
_NO_GRADE_YET = re.compile(r"tb[acd]|\?+|-+|#[\w/]+[!?]|(un|not )(rated|graded)|build[ -]?around|synergy")
_DATE = re.compile(r"\d+([/-])\d+\1\d+")
_MAX_LENGTH = 200

Column = NDArray[np.float64]


def parse_grade(text: str) -> float | None:
    """Read a number or a letter, less any remark. Two, as in `3.0 // 4.0` or `B/B+`, give their mean; `3/5` is 3."""
    text = text.strip().upper().replace("−", "-").replace("–", "-")
    if text in ("SB", "SIDEBOARD"):
        return SIDEBOARD
    if len(text) > _MAX_LENGTH or _DATE.fullmatch(text):
        return None
    text = re.sub(r"\s*/\s*(5|10|100)$", "", _REMARK.sub(" ", text).strip() or text.strip("()[]"))
    number = parse_number(text)
    if number is not None:
        return number
    letter = re.fullmatch(r"([SA-F]) ?([+-]?)", text)
    if letter:
        return LETTERS[letter[1]] + {"+": 1, "-": -1, "": 0}[letter[2]] / 3
    parts = re.split(r"\s*/+\s*|(?<=\d)\s*-\s*(?=\d)", text)
    if len(parts) == 1:
        return None
    grades = [grade for grade in map(parse_grade, parts) if grade is not None]
    return sum(grades) / len(grades) if len(grades) == len(parts) else None


def grade_keys(table: CsvTable) -> list[str]:
    """List the columns whose headings call them grades or ranks."""
    keys = [key for key in dict.fromkeys(table.header.keys) if not is_of_another_question(key)]
    return [key for key in keys if _is_grade(key) or _RANK_COLUMN.fullmatch(key)]


def is_of_another_question(key: str) -> bool:
    """Tell whether a heading is over grades or ranks that do not compare all cards for a draft."""
    return bool(_OF_ANOTHER_QUESTION.search(key))


def grade_columns(table: CsvTable) -> dict[str, Column]:
    """Read the columns that are called grades or, if there are none, those called ranks. Higher is better in both."""
    columns = {key: read_column(table, key) for key in grade_keys(table) if _is_grade(key)}
    columns = columns or {key: _read_ranks(table, key) for key in grade_keys(table)}
    keys = list(columns)
    if keys and all("tier" in key and _are_whole_numbers(table, key, columns[key]) for key in keys):
        raise RefusedFileError(
            f"its column {title(table, keys[0])!r} holds numbers, and either end may be the best. "
            "Name it `Rank` if the lowest is the best, or `Grade` if the highest is."
        )
    for one, other in combinations(keys, 2):
        if not _agree(columns[one], columns[other]):
            raise RefusedFileError(
                f"its columns {title(table, one)!r} and {title(table, other)!r} do not agree on which cards are "
                "good, so one of them is a count, a rank or out of order. Remove it."
            )
    return columns


def read_column(table: CsvTable, key: str, allows_letters: bool = True) -> Column:
    """Read a column of grades or figures, with NaN for none. Refuse a cell that is neither, or is off the scale."""
    parse = parse_grade if allows_letters else parse_number
    wanted = "a number or a letter such as B+" if allows_letters else "a number"
    found = []
    for row in table.rows:
        cell = row.cells[key]
        is_open = is_missing(cell) or _NO_GRADE_YET.fullmatch(cell.lower())
        grade = np.nan if is_open else parse(cell)
        if grade is None:
            raise bad_cell(table, row, key, f". Write {wanted}, or nothing.")
        found.append(grade)
    grades = np.array(found, float)
    rows = _graded(table, grades)
    sizes = abs(grades[~np.isnan(grades)])
    top = _top_of_scale(sizes)
    if top is not None:
        fault = f", but other grades go up to {top:g}. Mend it: it may have lost its decimal point, or become a date."
        raise bad_cell(table, rows[int(np.argmax(sizes > top))], key, fault)
    is_letter = np.array([bool(_LETTER.fullmatch(row.cells[key])) for row in rows], bool)
    if is_letter.any() and (sizes > USUAL_TOP + 1).any():
        is_odd = is_letter if is_letter.mean() < 0.5 else sizes > USUAL_TOP + 1
        fault = f", which mixes letters with numbers over {USUAL_TOP}. Use one scale."
        raise bad_cell(table, rows[int(np.argmax(is_odd))], key, fault)
    return grades


def is_no_grade(key: str) -> bool:
    """Tell whether a heading says that its column is a count, a spread, a price or the like."""
    return bool(_NOT_A_GRADE.search(key))


def _read_ranks(table: CsvTable, key: str) -> Column:
    """Read ranks, with higher better. The best is 1 among numbers, and S or A among letters."""
    ranks = read_column(table, key)
    has_letters = any(_LETTER.fullmatch(row.cells[key]) for row in table.rows)
    return ranks if has_letters else -ranks


def _is_grade(key: str) -> bool:
    return bool(_GRADE_COLUMN.search(key)) and not is_no_grade(key)


def _are_whole_numbers(table: CsvTable, key: str, grades: Column) -> bool:
    return {row.cells[key].isdecimal() for row in _graded(table, grades)} == {True}


def _top_of_scale(sizes: Column) -> float | None:
    """Find the largest true grade, if others lie so far above it that they must be slips.

    The more grades there are below a gap, the narrower it can be: twice the grade below, for a whole review.
    """
    values, counts = np.unique(sizes[sizes > 0], return_counts=True)
    shares = counts.cumsum()[:-1] / counts.sum()
    ratios = values[1:] / values[:-1]
    is_scale = (np.arange(len(ratios)) >= 4) & (shares >= 0.25)
    is_gap = (ratios > 1000) | ((ratios > 5) & (shares >= 0.6)) | ((ratios > 2) & is_scale)
    tops = values[:-1][is_gap & (values[1:] > USUAL_TOP)]
    return float(tops[0]) if len(tops) else None


def _agree(one: Column, other: Column) -> bool:
    has_both = ~np.isnan(one + other)
    one = one[has_both]
    other = other[has_both]
    if len(one) < ENOUGH_CARDS or not one.std() or not other.std():
        return True
    return bool(np.corrcoef(one, other)[0, 1] >= LEAST_AGREEMENT)


def _graded(table: CsvTable, grades: Column) -> list[CsvRow]:
    return [row for row, grade in zip(table.rows, grades, strict=True) if not np.isnan(grade)]


def title(table: CsvTable, key: str) -> str:
    """Give a column's heading as the file spells it."""
    return table.header.names[table.header.keys.index(key)][:40]


def place_of(table: CsvTable, row: CsvRow) -> str:
    return f"row {row.line} of sheet {table.sheet[:40]!r}" if table.sheet else f"line {row.line}"


def bad_cell(table: CsvTable, row: CsvRow, key: str, fault: str) -> RefusedFileError:
    cell = row.cells[key][:40]
    return RefusedFileError(f"{place_of(table, row)} has {cell!r} under {title(table, key)!r}{fault}")
