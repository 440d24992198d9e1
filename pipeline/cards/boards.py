"""Which lines of a cube's or a deck's list are its main board. A heading has a meaning only if it is listed here."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import dropwhile

from pipeline.cards.pools import MAX_LINES
from pipeline.errors import RefusedFileError
from pipeline.text.table import CsvRow, is_blank
from pipeline.text.values import is_missing, parse_flag

_MAIN = re.compile(r"main( ?(board|deck|cube|list))?|deck|cube( ?list)?")
_OTHER = re.compile(
    r"(maybe|side|acquire)( ?board(ed)?| cards)?|maybes|basics|tokens( (& |and )?extras)?|on ?deck|cuts|cut cards"
    r"|considering|(wish|watch|buy) ?list|scratchpad|removed( cards)?|retired|attractions|stickers"
)
_GROUP_WORD = (
    r"(mono[ -]?)?(white|blue|black|red|green)|colou?rless|multi([ -]?colou?r(ed)?)?|gold|hybrid|guilds?"
    r"|azorius|dimir|rakdos|gruul|selesnya|orzhov|izzet|golgari|boros|simic"
    r"|bant|esper|grixis|jund|naya|abzan|jeskai|sultai|mardu|temur"
    r"|(non[ -]?)?(creatures?|lands?|basic)|spells?|instants?|sorcer(y|ies)|artifacts?|enchantments?"
    r"|planeswalkers?|battles?|conspirac(y|ies)|(un)?commons?|rares?|mythics?"
    r"|(cmc|mv|mana value) ?\d+\+?|\d+\+?[ -]?(drops?|cmc|mv)|cards|total"
)
_MARKED_GROUP_WORD = (  # which could be a card's name if it stood unmarked
    rf"{_GROUP_WORD}|[wubrg]{{1,5}}|c|other|misc|utility|removal|ramp|(mana )?(fixing|rocks)|(card )?draw|burn"
    r"|counterspells|tutors|sweepers|aggro|control|midrange|combo"
)
_JOINED = r"({0})(( ?[/&,+-] ?| and | )({0}))*"
_GROUP = re.compile(rf"{_GROUP_WORD}|{_JOINED.format(_GROUP_WORD)}(?<=s)")
_MARKED_GROUP = re.compile(_JOINED.format(_MARKED_GROUP_WORD))
_OF_DECK_FILES = ("metadata", "about", "commander", "companion", "other")  # `pool_entries` reads these
_MARKED = re.compile(r"(#|//|==|--|\*\*|__).*|\[[^\[\]]*\]|[^:]*:")
_SIZE = re.compile(r"[(\[]\d+( cards)?[)\]]|(?<=[:-]) ?\d+( cards)?$|(?<=board) \d+$|^// \d+ (?!drop|cmc|mv)")
_COUNTED = re.compile(r"(\d+)[x×]?\s+\S.*", re.IGNORECASE)
_CATEGORIES = re.compile(r"\S\s+\[([^\]]*)\]")
_LONGEST_HEADING = 60
_BOARD_COLUMNS = ("board", "board_name", "boardname")
_MAIN_FLAGS = ("mainboard", "main_board", "in_cube")
DEALT_BOARDS = ("basics", "tokens")  # which a pack can have a slot for
_CATEGORY_COLUMNS = ("category", "categories", "section", "status")
DEK_SIDEBOARD = re.compile(r"""<Cards\s[^<>]*\bSideboard=["']true["'][^<>]*>""", re.I)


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


def main_board_text(text: str) -> tuple[str, int]:
    """Blank the lines of a list that are outside its main board, and count them."""
    written = dict(enumerate(text.rstrip().split("\n", MAX_LINES + 1), 1))
    lines = {number: line.strip(' \t\xa0,;"') for number, line in written.items() if not is_blank(line)}
    boards = find_boards(lines)
    written |= dict.fromkeys(boards.outside, "") | dict.fromkeys(boards.headings, "Deck")
    return "\n".join(written.values()), len(boards.outside)


def is_in_main_board(row: CsvRow) -> bool:
    return not any(_marks_another_board(row, column) for column in row.cells)


def _marks_another_board(row: CsvRow, column: str) -> bool:
    """Tell whether a cell names another board, says yes in a column named for one, or no in the main board's."""
    text = row.cells[column]
    if is_missing(text):
        return False
    if column in _BOARD_COLUMNS:
        return not is_main_board(text)
    if column in _CATEGORY_COLUMNS:
        return is_outside_category(text)
    is_flag_of_main = column.removeprefix("is_") in _MAIN_FLAGS
    if not is_flag_of_main and not _is_flag_of_board(column):
        return False
    flag = parse_flag(text)
    if flag is None:
        raise RefusedFileError(f"line {row.line} has {text[:20]!r} under {column}. Write true or false.")
    return flag != is_flag_of_main


def _is_flag_of_board(column: str) -> bool:
    """Tell whether a column is named for another board. Those for tokens and basics describe a card."""
    return is_other_board(column.removeprefix("is_")) and column not in DEALT_BOARDS


def find_boards(lines: Mapping[int, str], cards: Collection[int] = ()) -> Boards:
    """Sort a list's lines, which are given by number. A heading that might start another board is refused.

    Above the first card, an unknown heading is the list's title, unless the main board starts further down.
    The lines in `cards` are known to be no headings.
    """
    kinds = {number: _heading(line) for number, line in lines.items() if _words(line) or _MARKED.match(line)}
    kinds |= dict.fromkeys(kinds.keys() & cards)
    kinds |= {number: _marked_heading(lines[number]) for number in _uncounted_headings(lines, kinds)}
    _refuse_unmarked_sideboard(lines, kinds)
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


def _refuse_unmarked_sideboard(lines: Mapping[int, str], kinds: Mapping[int, Heading | None]) -> None:
    """Refuse two blocks of counted cards, since MTGO and Arena can mark a sideboard by nothing but a gap."""
    below_title = list(dropwhile(lambda number: kinds.get(number), lines))
    starts = [number for number in below_title[1:] if number - 1 not in lines]
    if len(starts) == 1 and all(_COUNTED.fullmatch(lines[number]) for number in below_title):
        raise RefusedFileError(
            f"line {starts[0] - 1} is empty, which in MTGO's format starts the sideboard. Write `# mainboard` "
            "there if the cards below it are in the cube, and `# maybeboard` if they are not."
        )


def _uncounted_headings(lines: Mapping[int, str], kinds: Mapping[int, Heading | None]) -> list[int]:
    """Find the unmarked headings of a list that counts every card, even single copies. Each starts a block."""
    unmarked = [number for number, kind in kinds.items() if kind is None]
    counted = {number: _COUNTED.fullmatch(lines[number].removeprefix("SB:").strip()) for number in unmarked}
    uncounted = [number for number, match in counted.items() if not match]
    counts_singles = any(match[1] == "1" for match in counted.values() if match)
    last = max(unmarked, default=0)
    are_headings = all(number - 1 not in lines and number != last for number in uncounted)
    may_be_first_card = uncounted == list(lines)[:1] and all(number + 1 in lines for number in uncounted)
    is_mostly_counted = 2 * len(uncounted) < len(counted)
    return (
        uncounted if counts_singles and is_mostly_counted and are_headings and not may_be_first_card else []
    )


def _marked_heading(line: str) -> Heading:
    return _heading(f"# {line}") or Heading.UNKNOWN


def _words(heading: str) -> str:
    """Give a heading in lower case, without its marks and its count of cards."""
    words = _SIZE.sub("", heading.casefold().rstrip(" #/=*_"))
    words = _SIZE.sub("", words.strip(" #/=*_[]"))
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
    if words in _OF_DECK_FILES or (_MARKED_GROUP if is_marked else _GROUP).fullmatch(words):
        return Heading.GROUP
    return Heading.UNKNOWN if is_marked or not words else None


def _is_marked_outside(line: str) -> bool:
    categories = _CATEGORIES.findall(line)
    return line.startswith("SB:") or any(map(is_outside_category, categories))


def _doubt(number: int, heading: str) -> RefusedFileError:
    return RefusedFileError(
        f"line {number} ({heading[:60]!r}) may start another board. Write `# mainboard` in its place if the cards "
        "below it are to be used, and `# maybeboard` if they are not. If it is a card, write `1 ` and its name."
    )
