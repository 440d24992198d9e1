"""What another simulator's format must provide. Each is the FORMAT of a module named in `ExportFormat`."""

import importlib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Floats
from pipeline.cards.card import Card
from pipeline.errors import UsageError
from pipeline.exports.rules import PickRule
from pipeline.home import folder_name, sets_in
from pipeline.settings import ExportFormat

FORMAT_NAMES: tuple[str, ...] = get_args(ExportFormat)
NOT_LISTED = "the file has no row for it"


@dataclass(frozen=True, eq=False)
class ExportedSet:
    """The set that a file rates."""

    set_code: str
    cards: tuple[Card, ...]
    boosters: Boosters
    provenance: tuple[str, ...] = ()  # sentences for the file's comments
    has_basic_lands: bool = True  # whether to write the basic-land rows that fix a file's scale

    @property
    def sets(self) -> tuple[str, ...]:
        return sets_in(self.set_code)

    @property
    def comments(self) -> list[str]:
        return [" ".join(sentence.split()) for sentence in self.provenance if sentence]


@dataclass(frozen=True)
class ParsedRatings:
    """A file as the simulator would understand it."""

    native_ratings: Floats  # what its bot holds for each card, rated or not
    unrated: Mapping[str, str]  # the set's cards that get no rating from the file, and why
    unmatched: tuple[str, ...]  # the file's names that rate no card of the set
    notes: tuple[str, ...] = ()  # lines that were skipped


@dataclass(frozen=True)
class SimulatorFormat:
    simulator: str
    suffix: str
    rule: Callable[[Sequence[Card]], PickRule]
    write: Callable[[ExportedSet, Floats], str]  # from a rating for each card, 0 (the worst) to 1
    read: Callable[
        [ExportedSet, str], ParsedRatings
    ]  # raises RefusedFileError where the simulator would give up
    installation: Callable[[ExportedSet], str]
    limits: str  # what the rule leaves out of the real bot


def format_named(name: str) -> SimulatorFormat:
    if name.lower() not in FORMAT_NAMES:
        raise UsageError(f"There is no format named {name!r}. Use one of {', '.join(FORMAT_NAMES)}.")
    return importlib.import_module(f"{__package__}.{name.lower()}").FORMAT


def export_name(set_code: str, format_name: str) -> str:
    """Name a set's file among a release's exports."""
    return f"{folder_name(set_code).lower()}{format_named(format_name).suffix}"


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(
        letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)
    )


def java_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def java_split(line: str, separator: str) -> list[str]:
    """Split as Java does, dropping empty fields from the end, and trim the fields."""
    return [field.strip(" \t") for field in line.rstrip(separator).split(separator)]


def java_integer(text: str) -> int | None:
    digits = text[1:] if text.startswith(("+", "-")) else text
    is_valid = digits.isdecimal() and len(digits) <= 10 and -(2**31) <= int(text) < 2**31
    return int(text) if is_valid else None
