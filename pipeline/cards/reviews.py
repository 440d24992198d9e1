"""Set reviews and 17Lands' card-ratings export: reviews of cards, for a set that has few logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.cards.grades import grade_columns, read_column
from pipeline.cards.names import CardIndex
from pipeline.errors import RefusedFileError
from pipeline.progress import log
from pipeline.text.table import CsvTable, has_names
from pipeline.text.values import parse_whole
from pipeline.text.workbook import read_tables

MAX_BYTES = 20_000_000
# Columns of a 17Lands export, from the most to the least telling of pick order, and which way is up.
EXPORT_COLUMNS = {"ata": -1, "alsa": -1, "gih_wr": 1}
# The columns of a card table that the loop can use, by their names in the code.
TABLE_COLUMNS = {
    "ata": "ata",
    "alsa": "alsa",
    "times_picked": "#_picked",
    "times_seen": "#_seen",
    "games_in_hand": "#_gih",
}
FEWEST_TABLED = 20  # cards with pick numbers, for a table to say what is in the packs
LATEST_PICK = 40
LEAST_MATCHED = 0.5

Columns = dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class Review:
    names: tuple[str, ...]
    grades: dict[str, NDArray[np.float64]]  # by reviewer; higher is better, and NaN is no grade
    games_in_hand: NDArray[np.float64]  # 0 unless this is a 17Lands export
    wins_in_hand: NDArray[np.float64]
    table: Columns  # the TABLE_COLUMNS; none unless this is a card table with pick numbers


@dataclass(frozen=True)
class ReviewMatches:
    path: Path
    graded: int  # the file's names that have a grade
    matched: int  # those of them that are cards of the set


@dataclass(frozen=True)
class ReviewPriors:
    """Reviews brought together, for each card of a set."""

    grades: NDArray[np.float64]  # standardised; NaN for a card that none of them grades
    games_in_hand: NDArray[np.float64]
    wins_in_hand: NDArray[np.float64]
    matches: tuple[ReviewMatches, ...]  # one for each file
    table: Columns  # of the card table with the most games, if there is one


def read_review(path: Path) -> Review:
    """Read a CSV or an .xlsx workbook, whatever its suffix."""
    try:
        with path.open("rb") as stream:
            tables = read_tables(stream, has_names, MAX_BYTES)
        if not tables:
            raise RefusedFileError(
                "no header names a card column. A review is a table with `Name` and `Grade` columns."
            )
        review = _join_sheets([_parse(table) for table in tables])
        if not any(len(np.unique(column[~np.isnan(column)])) > 1 for column in review.grades.values()):
            raise RefusedFileError(
                "it holds no grades that differ. Put numbers or letters in a `Grade` column."
            )
        return review
    except RefusedFileError as error:
        raise RefusedFileError(f"{path.name}: {error}") from error


def read_priors(paths: Sequence[Path], index: CardIndex, has_list: bool = False) -> ReviewPriors:
    """Read the reviews, put each reviewer's grades on one scale, and take each card's mean.

    A set that `has_list` can learn from a review of another cube, which shares only some of its cards.
    """
    cards = len(index.names)
    total, count, games, wins = np.zeros((4, cards))
    matches = []
    tables = []
    for path in paths:
        review = read_review(path)
        places = [index.find(name) for name in review.names]
        _check_matches(path, review, places, min(cards, FEWEST_TABLED) if has_list else cards)
        rows = [row for row, place in enumerate(places) if place is not None]
        matched = np.array([place for place in places if place is not None])
        table = np.column_stack(list(review.grades.values()))
        has_grade = np.isfinite(table).sum(axis=1) > 0
        matches.append(ReviewMatches(path, int(has_grade.sum()), int(has_grade[rows].sum())))
        for grades in table[rows].T:
            is_graded = ~np.isnan(grades)
            given = grades[is_graded]
            if len(given) and given.std() > 0:
                np.add.at(total, matched[is_graded], (given - given.mean()) / given.std())
                np.add.at(count, matched[is_graded], 1)
        if review.table:
            tables.append({name: np.full(cards, np.nan) for name in review.table})
            for name, column in review.table.items():
                tables[-1][name][matched] = column[rows]
        is_larger = review.games_in_hand[rows] > games[matched]  # two exports hold the same games
        games[matched[is_larger]] = review.games_in_hand[rows][is_larger]
        wins[matched[is_larger]] = review.wins_in_hand[rows][is_larger]
    means = np.divide(total, count, out=np.full(cards, np.nan), where=count > 0)
    largest = max(tables, key=lambda t: (np.nansum(t["games_in_hand"]), np.nansum(t["ata"])), default={})
    return ReviewPriors(means, games, wins, tuple(matches), largest)


def _parse(table: CsvTable) -> Review:
    keys = table.header.keys
    name = table.header.name_column
    if keys.count(name) > 1:
        raise RefusedFileError("it has two columns of names. Put its tables one below the other.")
    table = replace(table, rows=tuple(row for row in table.rows if row.cells[name]))
    exported = {key: read_column(table, key) for key in EXPORT_COLUMNS if key in keys}
    for key in exported.keys() & {"ata", "alsa"}:
        exported[key][exported[key] < 1] = np.nan  # some tools write 0 for a card with no picks
    rates = exported.get("gih_wr", np.full(len(table.rows), np.nan))
    rates[rates > 1] /= 100
    orders = [EXPORT_COLUMNS[key] * column for key, column in exported.items() if not np.isnan(column).all()]
    grades = {"export": reduce(_fill_gaps, orders)} if orders else grade_columns(table)
    games = np.array([parse_whole(row.cells.get("#_gih", "")) or 0 for row in table.rows]) * ~np.isnan(rates)
    return Review(
        tuple(row.cells[name] for row in table.rows),
        grades,
        games.astype(float),
        games * np.nan_to_num(rates),
        _table_columns(table, exported) if exported.keys() & {"ata", "alsa"} else {},
    )


def _table_columns(table: CsvTable, exported: Columns) -> Columns:
    """Gather a card table's pick numbers and counts, with NaN for what it lacks."""
    for key in exported.keys() & {"ata", "alsa"}:
        if (exported[key] > LATEST_PICK).any():
            row = table.rows[int(np.nanargmax(exported[key]))]
            raise RefusedFileError(
                f"line {row.line} has an {key.upper()} of {row.cells[key]}, which is no pick number."
            )

    def counts(key: str) -> NDArray[np.float64]:
        return np.array(
            [None if key in EXPORT_COLUMNS else parse_whole(row.cells.get(key, "")) for row in table.rows],
            float,
        )

    return {name: exported[key] if key in exported else counts(key) for name, key in TABLE_COLUMNS.items()}


def _fill_gaps(better: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fill a column's gaps from another, scaled to the same mean and spread on the cards that have both."""
    has_both = ~np.isnan(better + other)
    ours = better[has_both]
    theirs = other[has_both]
    if has_both.sum() < 3 or not ours.std() or not theirs.std():
        return min(better, other, key=lambda column: int(np.isnan(column).sum()))
    return np.where(
        np.isnan(better), ours.mean() + (other - theirs.mean()) * ours.std() / theirs.std(), better
    )


def _join_sheets(sheets: Sequence[Review]) -> Review:
    """Stack a workbook's sheets. One of new cards goes on with the same reviewers, and any other has its own."""
    names = tuple(name for sheet in sheets for name in sheet.names)
    grades: dict[str, NDArray[np.float64]] = {}
    start = 0
    for sheet in sheets:
        is_repeat = 2 * len(set(names[:start]).intersection(sheet.names)) > len(sheet.names)
        for key, column in sheet.grades.items():
            reviewer = f"{key} from row {start}" if is_repeat else key
            grades.setdefault(reviewer, np.full(len(names), np.nan))[start : start + len(column)] = column
        start += len(sheet.names)
    games = np.concatenate([sheet.games_in_hand for sheet in sheets])
    table = {
        name: np.concatenate([sheet.table.get(name, np.full(len(sheet.names), np.nan)) for sheet in sheets])
        for name in TABLE_COLUMNS
    }
    is_table = np.count_nonzero(~np.isnan(table["ata"]) | ~np.isnan(table["alsa"])) >= FEWEST_TABLED
    wins = np.concatenate([sheet.wins_in_hand for sheet in sheets])
    return Review(names, grades, games, wins, table if is_table else {})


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
