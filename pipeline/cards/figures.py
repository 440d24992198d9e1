"""The figures in a card table: pick numbers, win rates and counts, each from the column with its heading."""

import re
from collections.abc import Sequence

import numpy as np

from pipeline.cards.grades import Column, bad_cell, read_column, title
from pipeline.cards.headings import FIGURES, figure_under
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvTable
from pipeline.text.values import is_missing, parse_number, parse_whole

PICK_NUMBERS = ("ata", "alsa")
ORDERS = {"ata": -1, "alsa": -1, "win_rate": 1}  # from the most telling of pick order, with which way is up
LATEST_PICK = 40
FEWEST_TABLED = 20  # cards with pick numbers, for a table to say what is in the packs

_LESSER_AND_GREATER = (("alsa", "ata"), ("times_picked", "times_seen"))  # for nearly every card
_THOUSANDS = re.compile(r"\d{1,3}([,.']\d{3})+")

Figures = dict[str, Column]  # by their names in FIGURES. NaN is a figure that a card lacks.


def read_figures(table: CsvTable) -> Figures:
    """Read the FIGURES that a table has a column for."""
    figures: Figures = {}
    keys: dict[str, str] = {}
    for heading, key in zip(table.header.names, table.header.keys, strict=True):
        figure = figure_under(heading)
        if not figure:
            continue
        column = _read_figure(table, key, figure)
        if figure in figures and not np.array_equal(column, figures[figure], equal_nan=True):
            raise RefusedFileError(
                f"its columns {title(table, keys[figure])!r} and {title(table, key)!r} both hold the "
                f"{FIGURES[figure][0]}, and they differ. Remove one."
            )
        figures[figure] = column
        keys[figure] = key
    for lesser, greater in _LESSER_AND_GREATER:
        if {lesser, greater} <= figures.keys() and _is_mostly_above(figures[lesser], figures[greater]):
            raise RefusedFileError(
                f"most cards have more under {title(table, keys[lesser])!r} than under "
                f"{title(table, keys[greater])!r}, which drafts do not give. Check those two headings."
            )
    return figures


def has_order(figures: Figures) -> bool:
    """Tell whether any of the figures says which cards are good."""
    return any(not np.isnan(figures[name]).all() for name in ORDERS.keys() & figures.keys())


def as_grades(figures: Figures) -> Column:
    """Grade each card by its ATA or, if it has none, by its ALSA or else its win rate."""
    grades, *others = (sign * figures[name] for name, sign in ORDERS.items())
    for other in others:
        grades = _fill_gaps(grades, other)
    return grades


def _read_figure(table: CsvTable, key: str, figure: str) -> Column:
    if figure in PICK_NUMBERS:
        column = read_column(table, key, allows_letters=False)
        column[column == 0] = np.nan  # some tools write 0 for a card with no picks
        is_wrong = (column < 1) | (column > LATEST_PICK)
        kind = "pick number"
    elif figure == "win_rate":
        column = read_column(table, key, allows_letters=False)
        column[column > 1] /= 100
        is_wrong = (column < 0) | (column > 1)
        kind = "win rate"
    else:
        cells = [row.cells[key] for row in table.rows]
        column = _parse_counts(cells)
        is_wrong = ~(column >= 0) & np.array([not is_missing(cell) for cell in cells], bool)
        kind = "count"
    if is_wrong.any():
        row = table.rows[int(is_wrong.argmax())]
        raise bad_cell(table, row, key, f", which is no {kind}. Mend the cell, or the column's heading.")
    return column


def _parse_counts(cells: Sequence[str]) -> Column:
    """Read counts, with NaN for a cell that is none. Weighted counts have a decimal mark, which some cell shows."""
    decimals = [cell for cell in cells if not _THOUSANDS.fullmatch(cell) and parse_number(cell) is not None]
    marks = {mark for cell in decimals for mark in re.findall(r"([,.])\d*$", cell)}
    counts = [parse_number(cell) if marks.intersection(cell) else parse_whole(cell) for cell in cells]
    return np.where(["%" in cell for cell in cells], np.nan, np.array(counts, float))


def _is_mostly_above(one: Column, other: Column) -> bool:
    has_both = (one > 0) & (other > 0)
    return bool(has_both.sum() >= FEWEST_TABLED and (one > other)[has_both].mean() > 0.5)


def _fill_gaps(better: Column, other: Column) -> Column:
    """Fill a column's gaps from another, scaled to the same mean and spread on the cards that have both."""
    has_both = ~np.isnan(better + other)
    ours = better[has_both]
    theirs = other[has_both]
    if has_both.sum() < 3 or not ours.std() or not theirs.std():
        return min(better, other, key=lambda column: int(np.isnan(column).sum()))
    scaled = ours.mean() + (other - theirs.mean()) * ours.std() / theirs.std()
    return np.where(np.isnan(better), scaled, better)
