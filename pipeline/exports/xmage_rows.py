"""XMage's ratings file: rows of `Name:integer`. It is named .csv but is not CSV."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    NOT_LISTED,
    ExportedSet,
    ParsedRatings,
    java_integer,
    java_split,
    without_accents,
)

UNRATED = 0  # in place of a base rating, from 1 to 100

# XMage scales a file by its lowest and highest rows, and release 1.4.61 takes the lowest 1% of that for unrated.
# So a row that names no card stands below them all.
BOTTOM_ROW = "Bottom of the scale"

_UNFIT = "a row cannot hold a name with a colon or a control character"
_TOO_LOW = "its rating is within 1% of the file's lowest, which counts as none"
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")

Rows = list[tuple[str, int]]


def write_rows(exported: ExportedSet, ratings: Floats, *more: tuple[str, int]) -> str:
    """Write every card that can be named, since XMage rates a missing one above a bad one."""
    rows = [
        (xmage_name(card.name), round(rating))
        for card, rating in zip(exported.cards, ratings.tolist(), strict=True)
        if _fits_a_row(card.name)
    ]
    comments = (f"# {line.replace(':', ' ')}" for line in exported.comments)  # one colon would make it a row
    rows = sorted([*rows, *more], key=lambda row: -row[1])
    return "\n".join([*comments, *(f"{name}:{rating}" for name, rating in rows), ""])


def read_rows(lines: Iterable[str]) -> tuple[Rows, tuple[str, ...]]:
    """Read the rows, and note the lines that XMage would skip."""
    rows = []
    notes = []
    for number, line in enumerate(lines, 1):
        fields = java_split(line, ":")
        if len(fields) != 2:
            if line.strip() and not line.startswith("#"):
                notes.append(
                    f"line {number} ({line[:60]!r}) is skipped, as it does not have exactly one colon"
                )
            continue
        rating = java_integer(fields[1])
        if rating is None:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would make XMage abandon the file. "
                "It has one colon, so it must be Name:integer."
            )
        rows.append((fields[0], rating))
    return rows, tuple(notes)


def scaled(rows: Rows, base_of: Callable[[int, int], int]) -> dict[str, int]:
    """Give each name's base rating, from its height above the lowest row and the height of the highest."""
    ratings = [rating for _, rating in rows]
    low = min(ratings, default=0)
    high = max([0, *ratings])
    return {name: base_of(rating - low, high - low) for name, rating in rows}


def matched(exported: ExportedSet, bases: Mapping[str, int], notes: tuple[str, ...]) -> ParsedRatings:
    """Look up the base rating of each card of the set."""
    names = [xmage_name(card.name) for card in exported.cards]
    unrated = {}
    for card, name in zip(exported.cards, names, strict=True):
        if bases.get(name, UNRATED) != UNRATED or card.is_basic_land:
            continue
        if name in bases:
            unrated[card.name] = _TOO_LOW
        elif _fits_a_row(name):
            unrated[card.name] = NOT_LISTED
        else:
            unrated[card.name] = _UNFIT
    native_ratings = np.array([bases.get(name, UNRATED) for name in names], float)
    return ParsedRatings(native_ratings, unrated, tuple(sorted(bases.keys() - {*names, BOTTOM_ROW})), notes)


def installation(exported: ExportedSet) -> str:
    codes = [code.lower() for code in exported.sets]
    return (
        f"Save it as {' and '.join(f'{code}.csv' for code in codes)} in Mage/src/main/resources/ratings/ of "
        f"XMage's source. In setsWithRatings.csv there, put {' and '.join(codes)} in lower case on a line of its "
        "own, with no empty line above it. Then rebuild (or patch the jar) and restart the server."
    )


def xmage_name(name: str) -> str:
    """Spell a name in ASCII, as XMage's cards do."""
    return without_accents(name).translate(_STRAIGHT_QUOTES)


def _fits_a_row(name: str) -> bool:
    return ":" not in name and name.isprintable()
