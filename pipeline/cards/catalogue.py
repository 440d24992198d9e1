"""Gathers the names in card files and logs into cards. The order in which they came makes no difference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pipeline.cards.card import Card
from pipeline.cards.names import FACES, Aliases, CardIndex, may_be_damaged, tidy_name

SOURCES = ("scryfall", "mtgjson", "log", "17lands")  # the fullest facts first


@dataclass(frozen=True)
class Printing:
    """What one card file says of one printing."""

    card: Card
    source: str
    arena_id: int | None = None
    is_booster: bool | None = None
    printed_name: str = ""  # such as an Omenpaths name


@dataclass(frozen=True)
class ListedName:
    """A name that a card file lists."""

    name: str
    source: str
    may_be_a_face: bool = False  # 17Lands lists each half of a split card as if it were a card
    other_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """The card that each name stands for."""

    listed: dict[str, str]
    logged: dict[str, str]


def build_catalogue(
    listed: Iterable[ListedName], logged: Iterable[str], aliases: Mapping[str, str]
) -> Catalogue:
    """Map every name to a card. From the most trusted down, each joins an earlier card or starts a new one."""
    follow = Aliases(aliases).follow
    index = CardIndex()
    catalogue = Catalogue({}, {})

    def place_of(name: str, *, is_whole: bool) -> int:
        name = tidy_name(follow(name))
        place = index.find_whole(name) if is_whole else index.find(name)
        return index.add(name) if place is None else place

    def take(entry: ListedName) -> None:
        if entry.name not in catalogue.listed:
            place = place_of(entry.name, is_whole=not entry.may_be_a_face)
            index.add_other_names(place, *entry.other_names)
            catalogue.listed[entry.name] = index.names[place]

    entries = sorted(listed, key=lambda e: (SOURCES.index(e.source), e.may_be_a_face, _trust(e.name)))
    spellings = sorted(logged, key=lambda name: (FACES in name, _trust(name)))
    for is_damaged in (False, True):
        for entry in entries:
            if may_be_damaged(entry.name) == is_damaged:
                take(entry)
        for spelling in spellings:
            if may_be_damaged(spelling) == is_damaged:
                catalogue.logged[spelling] = index.names[place_of(spelling, is_whole=False)]
    return catalogue


def _trust(name: str) -> tuple[bool, bool, bool, bool, str]:
    """Make a key that sorts first the spelling that is likeliest to be today's printed one."""
    return ("Æ" in name, name.isascii(), name.islower() or name.isupper(), FACES not in name, name)
