"""Which lines of a cube's list are its main board. A heading has a meaning only if it is listed here."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from pipeline.errors import RefusedFileError

_MAIN = re.compile(r"main( ?(board|deck|cube|list))?|deck|cube( ?list)?")
_OTHER = re.compile(
    r"(maybe|side)( ?board)?|maybes|basics|tokens( (& |and )?extras)?|on ?deck|cuts|cut cards|considering"
    r"|(wish|watch|buy) ?list|removed( cards)?|retired|attractions|stickers"
)
_GROUP_WORD = (
    r"(mono[ -]?)?(white|blue|black|red|green)|colou?rless|multi([ -]?colou?r(ed)?)?|gold|hybrid|guilds?"
    r"|azorius|dimir|rakdos|gruul|selesnya|orzhov|izzet|golgari|boros|simic"
    r"|bant|esper|grixis|jund|naya|abzan|jeskai|sultai|mardu|temur"
    r"|(non[ -]?)?(creatures?|lands?|basic)|spells?|instants?|sorcer(y|ies)|artifacts?|enchantments?"
    r"|planeswalkers?|battles?|conspirac(y|ies)|(un)?commons?|rares?|mythics?"
    r"|(cmc|mv|mana value) ?\d+\+?|\d+\+?[ -]?(drops?|cmc|mv)|cards"
)
_GROUP = re.compile(rf"({_GROUP_WORD})(( ?[/&,+-] ?| and | )({_GROUP_WORD}))*")
_OF_DECK_FILES = ("metadata", "about", "commander", "companion", "other")  # `pool_entries` reads these
_MARKED = re.compile(r"(#|//|==|--|\*\*|__).*|\[[^\[\]]*\]|[^:]*:")
_SIZE = re.compile(r"\(\d+( cards)?\)|(?<=[:-]) ?\d+( cards)?$")
_CATEGORIES = re.compile(r"\S\s+\[([^\]]*)\]")
_LONGEST_HEADING = 60


class Heading(Enum):
    MAIN = auto()
    OTHER = auto()  # another board
    GROUP = auto()  # of one board's cards, such as a colour
    UNKNOWN = auto()


@dataclass(frozen=True)
class Boards:
    """The numbers of a list's lines that are not main-board cards."""

    headings: frozenset[int]
    outside: frozenset[int]


def is_main_board(name: str) -> bool:
    return bool(_MAIN.fullmatch(_words(name)))


def is_other_board(name: str) -> bool:
    return bool(_OTHER.fullmatch(_words(name)))


def is_outside_category(categories: str) -> bool:
    """Tell whether Archidekt's categories put a card outside the deck. The first of them decides."""
    first = categories.split(",")[0]
    return "{nodeck}" in first.lower() or is_other_board(first.partition("{")[0])


def find_boards(lines: Mapping[int, str], cards: Collection[int] = ()) -> Boards:
    """Sort a list's lines, which are given by number. A heading that might start another board is refused.

    Above the first card, an unknown heading is the list's title, unless the main board starts further down.
    The lines in `cards` are known to be no headings.
    """
    kinds = {number: _heading(line) for number, line in lines.items() if _words(line) or _MARKED.match(line)}
    kinds |= dict.fromkeys(kinds.keys() & cards)
    has_main_heading = Heading.MAIN in kinds.values()
    board = None
    has_cards = False
    doubtful = None
    outside = set()
    for number, kind in kinds.items():
        if kind in (Heading.MAIN, Heading.OTHER):
            board = kind
            doubtful = None
        elif kind is None:
            if doubtful:
                raise _doubt(doubtful, lines[doubtful])
            has_cards = True
            if board is Heading.OTHER or _is_marked_outside(lines[number]):
                outside.add(number)
        elif not _words(lines[number]):
            continue  # a rule across the page
        elif board is Heading.OTHER:
            doubtful = doubtful if has_main_heading else doubtful or number
        elif kind is Heading.UNKNOWN and (has_cards or (has_main_heading and board is None)):
            doubtful = doubtful or number
    headings = {
        number for number, kind in kinds.items() if kind and _words(lines[number]) not in _OF_DECK_FILES
    }
    return Boards(frozenset(headings), frozenset(outside))


def _words(heading: str) -> str:
    """Give a heading in lower case, without its marks and its count of cards."""
    words = _SIZE.sub("", heading.casefold().strip(" #/=*_[]"))
    return " ".join(words.strip(" #/=*_[]:-").replace("_", " ").split())


def _heading(line: str) -> Heading | None:
    """Tell what a line heads. None is a line that is no heading."""
    words = _words(line)
    is_marked = bool(_MARKED.fullmatch(line)) and not line.startswith("___")  # blanks are in some names
    if len(words) > _LONGEST_HEADING:
        return Heading.UNKNOWN if is_marked else None
    if is_main_board(words):
        return Heading.MAIN
    if is_other_board(words) or (is_marked and words == "cut"):
        return Heading.OTHER
    if re.fullmatch(_GROUP_WORD, words) or words in _OF_DECK_FILES or (is_marked and _GROUP.fullmatch(words)):
        return Heading.GROUP
    return Heading.UNKNOWN if is_marked or not words else None


def _is_marked_outside(line: str) -> bool:
    categories = _CATEGORIES.findall(line)
    return line.startswith("SB:") or any(map(is_outside_category, categories))


def _doubt(number: int, heading: str) -> RefusedFileError:
    return RefusedFileError(
        f"line {number} ({heading[:60]!r}) may start another board. Write `# mainboard` in its place if the cards "
        "below it are in the cube, and `# maybeboard` if they are not."
    )
