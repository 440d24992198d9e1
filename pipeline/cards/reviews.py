"""Set reviews and card tables: what others say of each card, for a set that has few logs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from pipeline.cards.figures import (
    FEWEST_TABLED,
    FIGURES,
    GROUP_HEADINGS,
    PICK_NUMBERS,
    REVIEWER_HEADINGS,
    WHOLE_GROUPS,
    Figures,
    as_grades,
    figure_under,
    has_order,
    is_one_of,
    is_unused,
    may_label_rows,
    read_figures,
)
from pipeline.cards.grades import (
    Column,
    grade_columns,
    grade_keys,
    is_no_grade,
    is_of_another_question,
    parse_grade,
    place_of,
)
from pipeline.cards.names import CardIndex
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvTable, column_key, has_names, with_distinct_headings
from pipeline.text.values import is_missing
from pipeline.text.workbook import read_tables

MAX_BYTES = 20_000_000
MOST_REVIEWERS = 100
LEAST_MATCHED = 0.5
HEADINGS_SHOWN = 8
ROWS_A_ROW_KEPT = 10  # at most, in the table that a filtered one has its rows' numbers from


@dataclass(frozen=True)
class Review:
    """The rows of a review or a card table. NaN is a grade or a figure that a row lacks."""

    names: tuple[str, ...]
    lines: tuple[str, ...]  # where each row is in the file, in words
    grades: dict[str, Column]  # by reviewer, with higher better; none in a card table
    figures: Figures  # all the FIGURES
    unknown_columns: tuple[str, ...]  # the headings of the numbers or grades that were passed over

    @property
    def is_card_table(self) -> bool:
        """Tell whether enough rows have pick numbers for the file to say what is in the packs."""
        has_pick_number = ~np.isnan(np.fmax(self.figures["ata"], self.figures["alsa"]))
        return bool(has_pick_number.sum() >= FEWEST_TABLED)


@dataclass(frozen=True)
class ReviewMatches:
    """What one file says of a set's cards."""

    path: Path = field(compare=False)
    graded: int  # the cards that it grades, of any set
    matched: int  # those of them that are cards of the set
    grades: tuple[Column, ...]  # each reviewer's; a card table is one reviewer
    figures: Figures
    is_card_table: bool
    warnings: tuple[str, ...]  # of what was passed over


@dataclass(frozen=True)
class ReviewPriors:
    """Reviews brought together, for each card of a set."""

    grades: Column  # standardised; NaN for a card that none of them grades
    games_in_hand: Column
    wins_in_hand: Column
    matches: tuple[ReviewMatches, ...]  # one for each file
    table: Figures  # the pick numbers and counts of the card table with the most games, if there is one

    @property
    def has_site_figures(self) -> bool:
        """Tell whether any of the files gave an ATA, an ALSA or a win rate."""
        return any(has_order(each.figures) for each in self.matches)


def read_review(path: Path) -> Review:
    """Read a CSV or an .xlsx workbook, whatever its suffix."""
    try:
        with path.open("rb") as stream:
            tables = read_tables(stream, has_names, MAX_BYTES)
        if not tables:
            raise RefusedFileError(
                "no header names a card column. A review is a table with `Name` and `Grade` columns."
            )
        tables = [_rows_of_cards(table) for table in tables]
        review = _joined([_parse(part) for table in tables for part in _by_reviewer(table)])
        columns = (*review.grades.values(), as_grades(review.figures))
        if not any(len(np.unique(column[~np.isnan(column)])) > 1 for column in columns):
            raise _nothing_to_read(tables)
        return review
    except RefusedFileError as error:
        raise RefusedFileError(f"{path.name}: {error}") from error


def read_priors(paths: Sequence[Path], index: CardIndex, has_list: bool = False) -> ReviewPriors:
    """Read the reviews, put each reviewer's grades on one scale, and take each card's mean.

    A set that `has_list` can learn from a review of another cube, which shares only some of its cards.
    """
    cards = len(index.names)
    matches = tuple(_match(path, index, has_list) for path in paths)
    total = np.zeros(cards)
    count = np.zeros(cards)
    games = np.zeros(cards)
    wins = np.zeros(cards)
    for each in matches:
        for grades in each.grades:
            is_graded = ~np.isnan(grades)
            given = grades[is_graded]
            if len(given) and given.std() > 0:
                total[is_graded] += (given - given.mean()) / given.std()
                count[is_graded] += 1
        won = each.figures["games_in_hand"] * each.figures["win_rate"]
        is_larger = ~np.isnan(won) & (each.figures["games_in_hand"] > games)  # two tables hold the same games
        games[is_larger] = each.figures["games_in_hand"][is_larger]
        wins[is_larger] = won[is_larger]
    means = np.divide(total, count, out=np.full(cards, np.nan), where=count > 0)
    largest = max((each.figures for each in matches if each.is_card_table), key=_sample_size, default={})
    table = {name: column for name, column in largest.items() if name != "win_rate"}
    return ReviewPriors(means, games, wins, matches, table)


def _sample_size(figures: Figures) -> tuple[float, ...]:
    return tuple(float(np.nansum(figures[name])) for name in ("games_in_hand", "times_picked", "ata"))


def _rows_of_cards(table: CsvTable) -> CsvTable:
    """Keep the rows that name a card. Of rows for each deck colour or kind of player, keep those for all."""
    name = table.header.name_column
    if table.header.keys.count(name) > 1:
        raise RefusedFileError("it has two columns of names. Put its tables one below the other.")
    table = with_distinct_headings(table)
    rows = [row for row in table.rows if row.cells[name]]
    for key in _keys_under(table, GROUP_HEADINGS):
        whole = {cell for cell in {row.cells[key] for row in rows} if is_one_of(cell, WHOLE_GROUPS)}
        if whole and len({row.cells[name] for row in rows}) < len(rows):
            rows = [row for row in rows if row.cells[key] in whole]
    return replace(table, rows=tuple(rows))


def _by_reviewer(table: CsvTable) -> list[CsvTable]:
    """Split a table that has a row for each reviewer and card."""
    keys = _keys_under(table, REVIEWER_HEADINGS)
    if not keys or not table.rows:
        return [table]
    groups = defaultdict(list)
    for row in table.rows:
        groups[row.cells[keys[0]]].append(row)
    if len(groups) > MOST_REVIEWERS:
        raise RefusedFileError(f"it has over {MOST_REVIEWERS} reviewers. Give each card's mean grade.")
    return [replace(table, rows=tuple(rows)) for rows in groups.values()]


def _keys_under(table: CsvTable, headings: tuple[str, ...]) -> list[str]:
    columns = zip(table.header.names, table.header.keys, strict=True)
    return [key for heading, key in columns if is_one_of(heading, headings)]


def _parse(table: CsvTable) -> Review:
    figures = read_figures(table)
    unknown = _unknown_columns(table)
    if has_order(figures):
        _require_no_figure_among(unknown, figures)
        grades = {} if _has_most_pick_numbers(figures) else grade_columns(table)
    else:
        grades = grade_columns(table)
        _require_no_grade_among(unknown, has_grades=bool(grades))
    reviewers = [row.cells[key] for key in _keys_under(table, REVIEWER_HEADINGS) for row in table.rows[:1]]
    return Review(
        tuple(row.cells[table.header.name_column] for row in table.rows),
        tuple(place_of(table, row) for row in table.rows),
        {" by ".join([key, *reviewers]): column for key, column in grades.items()},
        {figure: figures.get(figure, np.full(len(table.rows), np.nan)) for figure in FIGURES},
        tuple(unknown),
    )


def _has_most_pick_numbers(figures: Figures) -> bool:
    """Tell whether most rows have an ATA or an ALSA, and so need no grade."""
    return any(np.isfinite(figures[name]).mean() > 0.5 for name in PICK_NUMBERS if name in figures)


def _require_no_figure_among(unknown: Sequence[str], figures: Figures) -> None:
    """Refuse a card table whose unknown columns may be figures that it lacks."""
    lacking = [f"`{spellings[0]}`" for figure, spellings in FIGURES.items() if figure not in figures]
    if unknown and lacking:
        raise RefusedFileError(
            f"its column {unknown[0]!r} holds numbers under an unknown heading. If it is the table's "
            f"{' or '.join(lacking)}, give it that heading. If not, remove it."
        )


def _require_no_grade_among(unknown: Sequence[str], has_grades: bool) -> None:
    """Refuse a review whose unknown columns may say which cards are good."""
    doubtful = [heading for heading in unknown if not (has_grades and is_no_grade(column_key(heading)))]
    if doubtful:
        raise RefusedFileError(
            f"its column {doubtful[0]!r} has an unknown heading, so it is not known which end is the best. "
            "Put `Grade` in the heading if the highest is the best, as in `Ann's grade`. Name it `Rank` if the "
            "lowest is, or `ATA` if it is the mean pick at which the card is taken. Otherwise remove it."
        )


def _unknown_columns(table: CsvTable) -> list[str]:
    """List the headings that are not known, of the columns that hold numbers or letter grades."""
    known = {
        table.header.name_column,
        *grade_keys(table),
        *_keys_under(table, GROUP_HEADINGS + REVIEWER_HEADINGS),
    }
    unknown = []
    for heading, key in zip(table.header.names, table.header.keys, strict=True):
        if key in known or figure_under(heading) or is_unused(heading) or is_of_another_question(key):
            continue
        cells = [row.cells[key] for row in table.rows if not is_missing(row.cells[key])]
        if may_label_rows(heading) and _are_row_numbers(cells):
            continue
        if 2 * sum(parse_grade(cell) is not None for cell in cells) > len(cells):
            unknown.append(heading[:40])
    return unknown


def _are_row_numbers(cells: Sequence[str]) -> bool:
    digits = len(str(ROWS_A_ROW_KEPT * len(cells)))
    is_distinct = len(set(cells)) == len(cells)
    return is_distinct and all(cell.isdecimal() and len(cell) <= digits for cell in cells)


def _nothing_to_read(tables: Sequence[CsvTable]) -> RefusedFileError:
    for table in tables:
        figures = read_figures(table)
        empty = [FIGURES[name][0] for name in PICK_NUMBERS if name in figures]
        if empty and not has_order(figures):
            return RefusedFileError(
                f"its pick numbers are empty: no card has an {' or an '.join(empty)}. Download the table "
                "again when the set has been drafted, and check its dates and format. Until then, give a review."
            )
    headings = ", ".join(repr(heading[:40]) for heading in tables[0].header.names[:HEADINGS_SHOWN])
    return RefusedFileError(
        "it holds no grades that differ, and no `ATA`, `ALSA` or `GIH WR`. Put numbers or letters in a `Grade` "
        f"column, or give that heading to the column that is to be read. Its headings begin {headings}."
    )


def _joined(sheets: Sequence[Review]) -> Review:
    """Stack a workbook's sheets. One of new cards goes on with the same reviewers, and any other has its own."""
    names = tuple(name for sheet in sheets for name in sheet.names)
    grades: dict[str, Column] = {}
    start = 0
    for sheet in sheets:
        is_repeat = 2 * len(set(names[:start]).intersection(sheet.names)) > len(sheet.names)
        for key, column in sheet.grades.items():
            reviewer = f"{key} from row {start}" if is_repeat else key
            grades.setdefault(reviewer, np.full(len(names), np.nan))[start : start + len(column)] = column
        start += len(sheet.names)
    lines = tuple(line for sheet in sheets for line in sheet.lines)
    figures = {figure: np.concatenate([sheet.figures[figure] for sheet in sheets]) for figure in FIGURES}
    unknown_columns = dict.fromkeys(heading for sheet in sheets for heading in sheet.unknown_columns)
    return Review(names, lines, grades, figures, tuple(unknown_columns))


def _match(path: Path, index: CardIndex, has_list: bool) -> ReviewMatches:
    """Read a file, and put its rows on the set's cards."""
    review = read_review(path)
    cards = len(index.names)
    places = [index.find(name) for name in review.names]
    unmatched = [*dict.fromkeys(name for name, c in zip(review.names, places, strict=True) if c is None)]
    found = len(set(places) - {None})
    named = found + len(unmatched)
    examples = ", ".join(map(repr, unmatched[:5]))
    if found < LEAST_MATCHED * min(named, cards, FEWEST_TABLED if has_list else cards):
        raise RefusedFileError(
            f"{path.name}: {len(unmatched)} of its {named} cards are not in the set, such as {examples}. "
            "Give a review of this set."
        )
    warnings = [
        f"its column {heading!r} has an unknown heading and is ignored" for heading in review.unknown_columns
    ]
    if unmatched:
        warnings.append(f"{len(unmatched)} names are not in the set and are ignored, such as {examples}")

    rows = _rows_to_read(review.names, places)
    try:
        figures = {name: _by_card(review, column, rows, cards) for name, column in review.figures.items()}
        grades = [_by_card(review, column, rows, cards) for column in review.grades.values()]
    except RefusedFileError as error:
        raise RefusedFileError(f"{path.name}: {error}") from error
    if has_order(figures):
        grades.append(as_grades(figures))
    matched = int(np.isfinite(grades).any(0).sum())
    has_grade = np.isfinite([*review.grades.values(), as_grades(review.figures)]).sum(0) > 0
    graded = matched + len(set(compress(review.names, has_grade)).intersection(unmatched))
    return ReviewMatches(path, graded, matched, tuple(grades), figures, review.is_card_table, tuple(warnings))


def _rows_to_read(names: Sequence[str], places: Sequence[int | None]) -> dict[int, int]:
    """Give the card of each row that has one. Arena's rebalanced version of a card gives way to the original."""
    rows = {row: c for row, c in enumerate(places) if c is not None}
    originals = {c for row, c in rows.items() if not names[row].startswith("A-")}
    return {row: c for row, c in rows.items() if c not in originals or not names[row].startswith("A-")}


def _by_card(review: Review, column: Column, rows: dict[int, int], cards: int) -> Column:
    """Put a column on the set's cards. A card may come twice only if its rows agree."""
    values = np.full(cards, np.nan)
    first_rows: dict[int, int] = {}
    for row, c in rows.items():
        if np.isnan(column[row]):
            continue
        first = first_rows.setdefault(c, row)
        if column[first] != column[row]:
            raise RefusedFileError(
                f"{review.names[row][:60]!r} comes twice with different figures, at {review.lines[first]} and "
                f"{review.lines[row]}. Keep one row for each card, or tell the rows apart by a `Reviewer` "
                "column, or by a `Deck Color` column that says `All` in those to be read."
            )
        values[c] = column[row]
    return values
