"""Cards' names: their spellings, and which of the names in logs and card files are one card."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from pipeline.cards.card import Card, GameFacts
from pipeline.errors import DraftcalError

FACES = " // "

_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "'": "", "’": "", "‘": "", "`": ""})
_REBALANCED = re.compile(r"(?:^|(?<=// ))A-(?=\S)")
_PRINTING_SUFFIX = re.compile(r" \((?:FOIL|[A-Z0-9]{2,6}|\w{2,6} \d\w*)\)(?: \S+)?$")
_LOST_LETTER = re.compile(r"[?\ufffd]")


def tidy_name(text: str) -> str:
    """Mend a name's encoding and spaces, put ` // ` between its faces, and drop Alchemy's `A-`."""
    if not text.isascii():
        for codec in ("cp1252", "latin-1", "cp1252"):
            with suppress(UnicodeError):
                text = text.encode(codec).decode()
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return _REBALANCED.sub("", re.sub(r" /{1,3} ", FACES, text))


def name_key(text: str) -> str:
    """Return what spellings of one name share: its words, without case, accents or punctuation."""
    name = tidy_name(text).casefold()
    letters = name.translate(_LETTERS)
    if not letters.isascii():
        letters = "".join(c for c in unicodedata.normalize("NFKD", letters) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", letters)) or name


def letters_of(name: str) -> str:
    """Return a name's letters and digits, which are all that R keeps of it in a column's heading."""
    return name_key(name).replace(" ", "")


def _is_from_r(name: str) -> bool:
    """Tell whether a name may have dots in place of its spaces and punctuation: `Bandit.s.Map`."""
    return "." in name and " " not in name


def may_be_damaged(name: str) -> bool:
    return bool(_LOST_LETTER.search(name))


class Aliases:
    """The user's table of other names."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._targets = {name_key(alias): tidy_name(target) for alias, target in table.items()}

    def follow(self, name: str) -> str:
        """Return the name at the end of the chain. All the names of a circle lead to one of them."""
        chain: list[str] = []
        while self._targets:
            target = self._targets.get(name_key(name))
            if target is None:
                break
            if target in chain:
                return min(chain[chain.index(target) :])
            chain.append(target)
            name = target
        return name


class CardIndex:
    """Finds a card's place in a list by any spelling of its name.

    A back face is never a spelling: it can be the name of another card.
    """

    def __init__(self, cards: Iterable[Card] = (), aliases: Mapping[str, str] | None = None) -> None:
        self.names: list[str] = []
        self._aliases = Aliases(aliases or {})
        self._exact: dict[str, int] = {}
        self._by_key: dict[str, int] = {}
        self._by_other_key: dict[str, int] = {}
        self._by_letters: dict[str, int] = {}
        self._accented: list[int] = []
        for card in cards:
            self.add(card.name, card.full_name)

    def add(self, name: str, *other_names: str) -> int:
        """Append a card, and give its place."""
        place = len(self.names)
        self.names.append(name)
        self._exact.setdefault(name, place)
        key = name_key(name)
        self._by_key.setdefault(key, place)
        self._by_letters.setdefault(key.replace(" ", ""), place)
        if not name.isascii():
            self._accented.append(place)
        self.add_other_names(place, *other_names, *(name.split(FACES) if FACES in name else ()))
        return place

    def add_other_names(self, place: int, *names: str) -> None:
        for name in names:
            if name and name != self.names[place]:
                self._by_other_key.setdefault(name_key(name), place)

    def find_whole(self, name: str) -> int | None:
        """Find the card with this very name, spelling aside."""
        if name in self._exact:
            return self._exact[name]
        place = self._by_key.get(name_key(name))
        if place is None and _is_from_r(name):
            return self._by_letters.get(letters_of(name.removeprefix("A.")))
        return self._find_damaged(name) if place is None else place

    def find(self, name: str) -> int | None:
        """Find a card also by an alias, a full or printed name, half of a split card, or a name with its printing."""
        if name in self._exact:
            return self._exact[name]
        name = tidy_name(self._aliases.follow(name))
        bare = self._aliases.follow(_PRINTING_SUFFIX.sub("", name))
        for spelling in dict.fromkeys((name, bare)):
            place = self.find_whole(spelling)
            if place is None:
                place = self._by_other_key.get(name_key(spelling))
            if place is not None:
                return place
        return self.find_whole(bare.split(FACES)[0]) if FACES in bare else None

    def require(self, name: str) -> int:
        place = self.find(name)
        if place is not None:
            return place
        near = difflib.get_close_matches(name_key(name), self._by_key, n=1, cutoff=0.5)
        remedy = f"Did you mean '{self.names[self._by_key[near[0]]]}'?" if near else "Check its spelling."
        raise DraftcalError(f"The set has no card named {name!r}. {remedy}")

    def _find_damaged(self, name: str) -> int | None:
        """Find the one card that fits a name with a lost letter: `Bespoke B?` is `Bespoke Bō`."""
        if not may_be_damaged(name):
            return None
        pattern = re.compile(r"[^\x00-\x7f]".join(map(re.escape, _LOST_LETTER.split(name))), re.IGNORECASE)
        fits = [place for place in self._accented if pattern.fullmatch(self.names[place])]
        return fits[0] if len(fits) == 1 else None


SOURCES = ("scryfall", "mtgjson", "log", "17lands", "custom")  # in the order that their spellings are trusted


@dataclass(frozen=True)
class Printing:
    """What one card file says of one printing."""

    card: Card
    source: str
    arena_id: int | None = None
    is_booster: bool | None = None
    printed_name: str = ""  # such as an Omenpaths name
    is_joke: bool = False  # a playtest card, or one of a joke set
    is_deck_only: bool = False  # sold in a ready-made deck or given with a box
    game_facts: GameFacts = field(default_factory=GameFacts)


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
    spellings = sorted(logged, key=lambda name: (_is_from_r(name), FACES in name, _trust(name)))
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
