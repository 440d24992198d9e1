"""A pool as people keep it: Arena, MTGO, Forge or XMage lists, plain names with counts, or a CSV."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from pipeline.cards.basic_lands import basic_lands
from pipeline.cards.names import CardIndex, name_key
from pipeline.errors import DraftcalError, RefusedFileError
from pipeline.text.table import CsvHeader, CsvRow, CsvTable, column_key, has_names, is_blank, read_table
from pipeline.text.values import parse_whole

MAX_BYTES = 1_000_000
MAX_CARDS = 1000
MAX_LINE = 300
MAX_LINES = 10_000
UNKNOWN_SHOWN = 10

COUNT_WORDS = ("quantity", "qty", "count", "copies", "amount")
_OF_COPIES = ("card", "cards", "total", "number", "no", "#", "of", "in", "pool", "deck", "owned")

BASICS = {name_key(card.name) for card in basic_lands()}
_SECTIONS = (
    "deck|main|main ?deck|mainboard|side ?board|pool|companion|commander|about|name|card|card name|"
    "creatures?|spells?|lands?|instants?|sorcer(?:y|ies)|artifacts?|enchantments?|planeswalkers?|other"
)
_HEADING = re.compile(rf"\[([\w ]+)\]|({_SECTIONS}) ?(?:\(\d+\))?:?", re.IGNORECASE)
_FACT_SECTIONS = ("about", "metadata")  # a deck's name and such, in Arena's and Forge's files
_COMMENT = re.compile(r"#|//|NAME:|LAYOUT ")
_FACT = re.compile(r"(?:[A-Z_]+|(?i:name|author|event|format|date|description|source|url)):(?!\s*\d+$).*")
_TAGS = re.compile(r"\s+(?:#(?! ?\d+\b).+|\^[^^]*\^|<[^<>]*>|\(F\))")
_MAY_BE_NUMBERED = re.compile(r'"?(\d{1,4})"?[\s,;]+(?![x×]\s)')
_COUNT = r"(?P<count>-?\d+(?:\.\d+)?)"
_COUNTED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf'"?{_COUNT}"? ?[x×]?[\s,;]+(?P<name>.+)',
        rf'(?P<name>.+?)(?:\s[x×] ?|\s*[,;:\t]\s*)"?{_COUNT}"?',
        rf"(?P<name>.+?)\s+\([x×]?(?=\d\d?\)){_COUNT}\)",  # three digits would be a set's code
        rf"(?P<name>[^()\[\]|#]+?)\s+(?=\d\d?[x×]?$){_COUNT}[x×]?",  # after a printing, it is the card's number
    )
)
_PRINTING = re.compile(r"\|.*|\[[^\]]*\]|\*\w+\*|\s\(\w{2,6}(?:[ :#/-]+[^\s()]*\d[^\s()]*)?\)(?: \S+)?")
_DEK_CARD = re.compile(r"<Cards\s[^<>]*>")
_ATTRIBUTE = re.compile(r"""\s(\w+)=(["'])(.*?)\2""")


@dataclass(frozen=True)
class PoolEntry:
    line: int
    name: str
    count: str = "1"


def read_pool(text: str, index: CardIndex) -> list[int]:
    """Read the place in the set of each copy, main deck and sideboard together. Basic lands are left out."""
    pool = count_cards(pool_entries(text, index), index, passed_over=BASICS)
    if not pool:
        raise RefusedFileError(
            "it holds no cards, basic lands aside. Write one card a line, such as `2 Card Name`."
        )
    return list(pool.elements())


def count_cards(
    entries: Iterable[PoolEntry], index: CardIndex, passed_over: Collection[str] = ()
) -> Counter[int]:
    """Count the copies at each place of the index. An unknown name is refused, unless its key is `passed_over`."""
    copies: Counter[int] = Counter()
    unknown: dict[str, int] = {}
    for entry in entries:
        count = parse_whole(entry.count)
        if count is None or count < 0:
            raise RefusedFileError(
                f"line {entry.line} has {entry.count[:20]!r} copies of {entry.name[:60]!r}. Write a whole number."
            )
        name = entry.name if index.find(entry.name) is not None else bare_name(entry.name)
        if not count or name_key(bare_name(name)) in passed_over:
            continue
        place = index.find(name)
        if place is None:
            unknown.setdefault(name, entry.line)
        else:
            copies[place] += count
    if unknown:
        raise RefusedFileError(_describe(unknown, index, bool(copies)))
    if copies.total() > MAX_CARDS:
        raise RefusedFileError(
            f"it holds {copies.total():,} cards, and a pool can have {MAX_CARDS:,}. Check its counts."
        )
    return copies


def pool_entries(text: str, index: CardIndex) -> Iterator[PoolEntry]:
    """Yield the lines or rows that name a card. The `index` tells a name from a heading or a count."""
    if text.startswith("PK\x03\x04"):
        raise RefusedFileError("it is a workbook or an archive. Save it as CSV or text.")
    if text.lstrip().startswith("<"):
        return _dek_entries(text)
    text = text.rstrip()
    if text.count("\n") > MAX_LINES:
        raise RefusedFileError(f"it has over {MAX_LINES:,} lines, the limit for a pool. Remove stray lines.")
    table = read_table(text, has_names)
    if table:
        return table_entries(table)
    _refuse_row_numbers(text)
    return _list_entries(text, index)


def _refuse_row_numbers(text: str) -> None:
    """Refuse a list whose counts could as well be row numbers: 1, 2, 3, or five that only rise."""
    found = (_MAY_BE_NUMBERED.match(line.strip()) for line in text.split("\n"))
    numbers = [int(match[1]) for match in found if match]
    is_run = len(numbers) >= 3 and numbers[0] <= 1 and numbers[-1] - numbers[0] == len(numbers) - 1
    if (is_run or len(numbers) >= 5) and all(one < other for one, other in pairwise(numbers)):
        raise RefusedFileError(
            f"its lines begin {', '.join(map(str, numbers[:3]))}, which may be row numbers or copies. "
            "Remove them if they are row numbers, or write copies as `2x Card Name`."
        )


def _dek_entries(text: str) -> Iterator[PoolEntry]:
    """Yield the cards of MTGO's .dek file, which is XML with one flat element a card."""
    line = 1
    counted = 0
    for card in _DEK_CARD.finditer(text):
        line = line + text.count("\n", counted, card.start())
        counted = card.start()
        facts = {key: text for key, _, text in _ATTRIBUTE.findall(card[0])}
        yield PoolEntry(line, html.unescape(facts.get("Name", ""))[:MAX_LINE], facts.get("Quantity", "1"))


def table_entries(table: CsvTable) -> Iterator[PoolEntry]:
    """Yield the rows that name a card."""
    name = table.header.name_column
    no_card = ("", name, "total")  # a gap, a second header, or a sum
    rows = [row for row in table.rows if column_key(row.cells[name]) not in no_card]
    count = _count_column(table.header, rows)
    return (
        PoolEntry(row.line, row.cells[name][:MAX_LINE], row.cells[count] if count else "1") for row in rows
    )


def _count_column(header: CsvHeader, rows: list[CsvRow]) -> str | None:
    """Find the column of counts, if there is one. Any other that may be it, such as `Pick Count`, is refused."""
    named = [key for key in COUNT_WORDS if key in header.keys]
    of_anything = [key for key in header.keys if set(key.split("_")) & set(COUNT_WORDS)]
    named += [key for key in of_anything if set(key.split("_")) <= {*COUNT_WORDS, *_OF_COPIES}]
    if named:
        return named[0]
    for key, title in zip(header.keys, header.names, strict=True):
        numbers = [parse_whole(row.cells[key]) for row in rows]
        is_mostly_ones = None not in numbers and len(rows) / 2 <= numbers.count(1) < len(rows)
        if is_mostly_ones or key in of_anything:
            raise RefusedFileError(
                f"its column {title[:40]!r} may hold counts. Name it `Quantity` if it does, or else remove it."
            )
    return None


def _list_entries(text: str, index: CardIndex) -> Iterator[PoolEntry]:
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        line = re.sub(r"^(?:SB:|(?:[-*•]|\d+[.)])\s)\s*", "", line.strip()[:MAX_LINE].replace("\xa0", " "))
        if is_blank(line) or _COMMENT.match(line):
            continue
        line = _TAGS.sub("", line)
        matches = (pattern.fullmatch(line) for pattern in _COUNTED)
        counted = next(filter(None, matches), None)
        heading = _HEADING.fullmatch(line)
        if _is_card(line, index) and not (counted and _is_card(counted["name"], index)):
            yield PoolEntry(number, line)  # a name can look like a heading, or begin with a number
        elif heading:
            section = (heading[1] or heading[2]).casefold()
        elif _FACT.fullmatch(line) and not _is_card(bare_name(counted["name"] if counted else line), index):
            continue  # such as XMage's `AUTHOR:`
        elif section == "companion":  # Arena lists it again in the sideboard
            section = ""
        elif section not in _FACT_SECTIONS:
            yield PoolEntry(number, counted["name"], counted["count"]) if counted else PoolEntry(number, line)


def _is_card(name: str, index: CardIndex) -> bool:
    return index.find(name) is not None


def bare_name(name: str) -> str:
    """Strip the printing that other programs add: `Name|SET|1`, `[SET:12] Name`, `Name (SET) 12 *F*`.

    Quotes go too, unless they are around only a part of the name.
    """
    bare = _PRINTING.sub("", name).strip()
    unquoted = bare.strip(' "')
    return bare if unquoted.count('"') % 2 and not bare.count('"') % 2 else unquoted


def _describe(unknown: dict[str, int], index: CardIndex, has_known: bool) -> str:
    lines = []
    for name, line in list(unknown.items())[:UNKNOWN_SHOWN]:
        try:
            index.require(name)
        except DraftcalError as error:
            lines.append(f"\n  line {line}: {error}")
    if len(unknown) > UNKNOWN_SHOWN:
        lines.append(f"\n  and {len(unknown) - UNKNOWN_SHOWN:,} more")
    if has_known:
        return "some of its names are unknown." + "".join(lines)
    return "none of its names is known. Check --set, and that a CSV has a `Name` column." + "".join(lines)
