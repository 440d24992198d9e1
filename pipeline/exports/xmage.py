"""XMage's ratings: rows of `Name:integer`, in a file that is named .csv but is not CSV."""

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.rules.xmage import unrated_number, xmage_rule
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    NOT_LISTED,
    ExportedSet,
    ParsedRatings,
    SimulatorFormat,
    java_integer,
    java_lines,
    java_split,
    without_accents,
)

_UNFIT = "a row cannot hold a name with a colon or a control character"
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def write(subject: ExportedSet, levels: Floats) -> str:
    """Every card that can be named is written, since XMage rates a missing one above a bad one."""
    rows = [
        (1 + round(999 * level), _folded(card.name))
        for card, level in zip(subject.cards, levels.tolist(), strict=True)
        if _fits_a_row(card.name)
    ]
    comments = (f"# {line.replace(':', ' ')}" for line in subject.comments)  # one colon would make it a row
    rows.sort(key=lambda row: -row[0])
    return "\n".join([*comments, *(f"{name}:{rating}" for rating, name in rows), ""])


def read(subject: ExportedSet, text: str) -> ParsedRatings:
    ratings, notes = _ratings(text)
    low, high = min(ratings.values(), default=0), max(ratings.values(), default=0)
    numbers, unrated = np.empty(len(subject.cards)), {}
    names = [_folded(card.name) for card in subject.cards]
    for c, (card, name) in enumerate(zip(subject.cards, names, strict=True)):
        if name in ratings:
            numbers[c] = 1 + 99 * (ratings[name] - low) // max(high - low, 1)
        else:
            numbers[c] = unrated_number(card)
            if not card.is_basic_land:
                unrated[card.name] = NOT_LISTED if _fits_a_row(name) else _UNFIT
    return ParsedRatings(numbers, unrated, tuple(sorted(ratings.keys() - names)), notes)


def installation(subject: ExportedSet) -> str:
    names = " and ".join(f"{code.lower()}.csv" for code in subject.sets)
    return (
        f"Save it as {names} in Mage/src/main/resources/ratings/ of XMage's source, and see that the set's "
        "code is a line of setsWithRatings.csv. Then rebuild (or patch the jar) and restart the server."
    )


def _ratings(text: str) -> tuple[dict[str, int], tuple[str, ...]]:
    ratings, notes = {}, []
    for number, line in enumerate(java_lines(text), 1):
        if len(fields := java_split(line, ":")) != 2:
            if line.strip() and not line.startswith("#"):
                notes.append(
                    f"line {number} ({line[:60]!r}) is skipped, as it does not have exactly one colon"
                )
        elif (rating := java_integer(fields[1])) is None:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would make XMage abandon the file. Every line with one colon, "
                "even a comment, must be Name:integer."
            )
        else:
            ratings[_folded(fields[0])] = rating
    return ratings, tuple(notes)


def _fits_a_row(name: str) -> bool:
    return ":" not in name and name.isprintable()


def _folded(name: str) -> str:
    return without_accents(name).translate(_STRAIGHT_QUOTES)


FORMAT = SimulatorFormat(
    simulator="XMage",
    suffix=".csv",
    rule=xmage_rule,
    write=write,
    read=read,
    installation=installation,
    limits="it is the 2026 scoring in the older pick loop, as the 2026 choice of colours is not known",
)
