"""Set reviews and 17Lands' card-ratings export: reviews of cards, for a set that has few logs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.cards.names import CardIndex
from pipeline.errors import RefusedFileError
from pipeline.progress import log
from pipeline.text.decode import read_text
from pipeline.text.table import CsvRow, read_table
from pipeline.text.values import is_missing, parse_number, parse_whole

MAX_BYTES = 20_000_000
NAME_COLUMNS = ("name", "card", "card_name", "cardname")
GRADE_COLUMN = re.compile(r"grade|rating|score|tier")
# Columns of a 17Lands export, from the most to the least telling of pick order, and which way is up.
EXPORT_COLUMNS = {"ata": -1, "alsa": -1, "gih_wr": 1}
FACT_COLUMNS = re.compile(
    r"colou?rs?|rarity|set|type.*|cmc|mana.*|cost|.*number|#.*|no\.?|id|rank|notes?|comments?|"
)
LETTERS = {"S": 5, "A": 4, "B": 3, "C": 2, "D": 1, "E": 0.5, "F": 0}
SIDEBOARD = 0.5  # what the grade "SB" is worth, on the letters' scale
LEAST_MATCHED = 0.5


@dataclass(frozen=True)
class Review:
    names: tuple[str, ...]
    grades: NDArray[np.float64]  # (names, reviewers): higher is better, and NaN is no grade
    games_in_hand: NDArray[np.float64]  # 0 unless this is a 17Lands export
    wins_in_hand: NDArray[np.float64]


@dataclass(frozen=True)
class ReviewPriors:
    """Reviews brought together, for each card of a set."""

    grades: NDArray[np.float64]  # standardised; NaN for a card that none of them grades
    games_in_hand: NDArray[np.float64]
    wins_in_hand: NDArray[np.float64]


def read_review(path: Path) -> Review:
    try:
        with path.open("rb") as stream:
            return _parse(read_text(stream, MAX_BYTES))
    except RefusedFileError as error:
        raise RefusedFileError(f"{path.name}: {error}") from error


def read_priors(paths: Sequence[Path], index: CardIndex) -> ReviewPriors:
    """Read the reviews, put each reviewer's grades on one scale, and take each card's mean."""
    cards = len(index.names)
    total, count, games, wins = np.zeros((4, cards))
    for path in paths:
        review = read_review(path)
        places = [index.find(name) for name in review.names]
        _check_matches(path, review, places, cards)
        rows = [row for row, place in enumerate(places) if place is not None]
        matched = np.array([place for place in places if place is not None])
        for grades in review.grades[rows].T:
            is_graded = ~np.isnan(grades)
            if len(given := grades[is_graded]) and given.std() > 0:
                np.add.at(total, matched[is_graded], (given - given.mean()) / given.std())
                np.add.at(count, matched[is_graded], 1)
        is_larger = review.games_in_hand[rows] > games[matched]  # two exports hold the same games
        games[matched[is_larger]] = review.games_in_hand[rows][is_larger]
        wins[matched[is_larger]] = review.wins_in_hand[rows][is_larger]
    return ReviewPriors(np.divide(total, count, out=np.full(cards, np.nan), where=count > 0), games, wins)


def parse_grade(text: str) -> float | None:
    """Read a number or a letter. Two grades, as in `3.0 // 4.0` or `B/B+`, give their mean; `3/5` is 3."""
    text = re.sub(r"\s*/\s*(5|10|100)$", "", text.strip().upper().replace("−", "-").replace("–", "-"))
    if (number := parse_number(text)) is not None:
        return number
    if letter := re.fullmatch(r"([SA-F]) ?([+-]?)", text):
        return LETTERS[letter[1]] + {"+": 1, "-": -1, "": 0}[letter[2]] / 3
    if text == "SB":
        return SIDEBOARD
    parts = re.split(r"\s*/+\s*|(?<=\d)\s*-\s*(?=\d)", text)
    grades = [grade for part in parts if len(parts) > 1 and (grade := parse_grade(part)) is not None]
    return sum(grades) / len(grades) if len(grades) == len(parts) else None


def _parse(text: str) -> Review:
    table = read_table(text, lambda keys: len(keys) > 1 and any(key in NAME_COLUMNS for key in keys))
    if table is None:
        raise RefusedFileError(
            "no header names a card column. A review is a table with `Name` and `Grade` columns."
        )
    keys = table.header.keys
    name = next(key for key in NAME_COLUMNS if key in keys)
    rows = [row for row in table.rows if row.cells[name]]
    exported = [sign * _column(rows, key) for key, sign in EXPORT_COLUMNS.items() if key in keys]
    grades = [column for column in exported if not np.isnan(column).all()][:1] or [
        _column(rows, key) for key in _grade_columns([key for key in keys if key != name], rows)
    ]
    if not any(len(np.unique(column[~np.isnan(column)])) > 1 for column in grades):
        raise RefusedFileError("it holds no grades that differ. Put numbers or letters in a `Grade` column.")
    rates = _column(rows, "gih_wr") if "gih_wr" in keys else np.full(len(rows), np.nan)
    games = np.array([parse_whole(row.cells.get("#_gih", "")) or 0 for row in rows]) * ~np.isnan(rates)
    wins = games * np.nan_to_num(np.where(rates > 1, rates / 100, rates))
    return Review(tuple(row.cells[name] for row in rows), np.column_stack(grades), games.astype(float), wins)


def _grade_columns(keys: list[str], rows: list[CsvRow]) -> list[str]:
    """Return the columns called a grade, or else those that hold grades, as under each reviewer's name."""
    return [key for key in keys if GRADE_COLUMN.search(key)] or [
        key
        for key in keys
        if not FACT_COLUMNS.fullmatch(key)
        and 2 * sum(parse_grade(row.cells[key]) is not None for row in rows) > len(rows)
    ]


def _column(rows: list[CsvRow], key: str) -> NDArray[np.float64]:
    grades = []
    for row in rows:
        grade = np.nan if is_missing(cell := row.cells[key]) else parse_grade(cell)
        if grade is None:
            raise RefusedFileError(
                f"line {row.line} has {cell[:40]!r} under {key!r}. Write a number or a letter such as B+, or nothing."
            )
        grades.append(grade)
    return np.array(grades, float)


def _check_matches(path: Path, review: Review, places: list[int | None], cards: int) -> None:
    unmatched = [name for name, place in zip(review.names, places, strict=True) if place is None]
    examples = ", ".join(map(repr, unmatched[:5]))
    if len(places) - len(unmatched) < LEAST_MATCHED * min(len(places), cards):
        raise RefusedFileError(
            f"{path.name}: {len(unmatched)} of its {len(places)} cards are not in the set, such as {examples}. "
            "Give a review of this set."
        )
    if unmatched:
        log.warning(
            "%s: %d names are not in the set and are ignored, such as %s", path.name, len(unmatched), examples
        )
