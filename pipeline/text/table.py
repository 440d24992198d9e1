"""CSV files that have been through a spreadsheet, and cells that a spreadsheet shows as text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pipeline.errors import RefusedFileError

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def safe_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def plain_cell(text: str) -> str:
    """Return a cell as it was before `safe_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


DELIMITERS = ",;\t"
MAX_COLUMNS = 20_000
MAX_LINES = 250_000  # of a table that is read whole; the list of all Arena's cards has a tenth of that
MAX_TITLE_LINES = 30
NAME_COLUMNS = (
    *("name", "card_name", "card", "cardname", "card.name"),
    *("ï..name", "x...name", "x.u.feff.name"),  # what R makes of a byte-order mark before `Name`
)

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|average|mean):?", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")

IsHeader = Callable[[Sequence[str]], bool]  # given each cell's `column_key`


@dataclass(frozen=True)
class CsvHeader:
    line: int  # from 1
    delimiter: str
    names: tuple[str, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(column_key, self.names))

    @property
    def name_column(self) -> str:
        """The key of the column of cards' names; empty if there is none."""
        return next((key for key in NAME_COLUMNS if key in self.keys), "")


@dataclass(frozen=True)
class CsvRow:
    line: int  # from 1
    cells: dict[str, str]  # by `column_key`, stripped; of two columns with one name, the first
    values: tuple[str, ...] = ()  # the same cells, one for each column


@dataclass(frozen=True)
class CsvTable:
    header: CsvHeader
    rows: tuple[CsvRow, ...]
    sheet: str = ""  # of a workbook


def column_key(name: str) -> str:
    """Normalise a column's name: `Mana Value`, `MANA_VALUE` and ` mana-value` are all `mana_value`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def has_columns(*keys: str) -> IsHeader:
    return lambda found: set(keys) <= set(found)


def has_names(keys: Sequence[str]) -> bool:
    """Tell whether this is the header of a table that says something of each card."""
    return len(keys) > 1 and any(key in NAME_COLUMNS for key in keys)


def is_blank(line: str) -> bool:
    """Tell whether a line holds only separators, or is the fence around a pasted table."""
    return not line.strip(DELIMITERS + ' "\x1a') or bool(re.fullmatch(r"```\w*", line))


def split_line(line: str, delimiter: str) -> list[str]:
    """Return one line's cells; none if its quotes make no sense."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def find_header(text: str, is_header: IsHeader) -> CsvHeader | None:
    """Return the header among the first lines of `text`, which `decode` gave. It need not be the whole file."""
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES], 1):
        splits = {delimiter: split_line(line, delimiter) for delimiter in DELIMITERS}
        for delimiter in sorted(splits, key=lambda delimiter: -len(splits[delimiter])):
            header = CsvHeader(number, delimiter, tuple(name.strip() for name in splits[delimiter]))
            if not is_header(header.keys):
                continue
            if len(header.names) > MAX_COLUMNS:
                raise RefusedFileError(
                    f"it has {len(header.names):,} columns, and the limit is {MAX_COLUMNS:,}. "
                    "Check that its line ends are intact."
                )
            return header
    return None


def read_table(text: str, is_header: IsHeader) -> CsvTable | None:
    """Return the rows below the header, or None if there is no such header.

    A short row is filled with empty cells, since spreadsheets drop those. A long one is refused, unless the
    commas of a card's name explain it. Rows of totals and repeats of the header are left out.
    """
    text = text.rstrip()
    header = find_header(text, is_header)
    if not header:
        return None
    if text.count("\n") > MAX_LINES:
        raise RefusedFileError(
            f"it has over {MAX_LINES:,} lines, the limit for a table of cards. Remove stray lines."
        )
    return CsvTable(header, tuple(_rows(text, header)))


def with_distinct_headings(table: CsvTable) -> CsvTable:
    """Number the repeats of a heading, as in `Grade.1`, so that no column hides another."""
    seen = Counter[str]()
    names = []
    for name, key in zip(table.header.names, table.header.keys, strict=True):
        names.append(f"{name}.{seen[key]}" if seen[key] else name)
        seen[key] += 1
    header = replace(table.header, names=tuple(names))
    keys = header.keys
    rows = tuple(replace(row, cells=dict(zip(keys, row.values, strict=True))) for row in table.rows)
    return replace(table, header=header, rows=rows)


def _rows(text: str, header: CsvHeader) -> Iterator[CsvRow]:
    keys = header.keys
    has_odd_quote = text.count('"') % 2
    body = io.StringIO("".join(text.split("\n", header.line)[header.line :]))
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True)
    line = header.line + 1
    try:
        for cells in reader:
            if len(cells) > len(keys) and header.delimiter == "," and header.name_column:
                cells = _with_whole_name(cells, keys.index(header.name_column), len(keys))
            if any(cell.strip() for cell in cells[len(keys) :]):
                raise RefusedFileError(
                    f"line {line} has {len(cells)} cells, but the header has {len(keys)}. "
                    f"Put quotes around any cell that holds {header.delimiter!r}."
                )
            if has_odd_quote and any("\n" in cell for cell in cells):
                raise csv.Error("a quote is never closed")
            if not is_blank("".join(cells)) and not _is_total_or_header(cells, keys):
                padded = [plain_cell(cell.strip()) for cell in cells] + [""] * len(keys)
                values = tuple(padded[: len(keys)])
                yield CsvRow(line, dict(zip(keys[::-1], values[::-1], strict=True)), values)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise RefusedFileError(f"line {line} is not valid CSV: {error}. Check its quotes.") from None


def _with_whole_name(cells: list[str], start: int, width: int) -> list[str]:
    """Join the cells that a name's unquoted commas made. A number or a grade is no part of a name."""
    filled = max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
    end = start + 1 + filled - width
    if filled <= width or not all(map(_WORD.search, cells[start:end])):
        return cells
    return [*cells[:start], ", ".join(cells[start:end]), *cells[end:]]


def _is_total_or_header(cells: list[str], keys: Sequence[str]) -> bool:
    words = (cell.strip() for cell in cells if _WORD.search(cell))
    if _SUMMARY.fullmatch(next(words, "")) and next(words, None) is None:
        return True
    return all(column_key(cell) == key for cell, key in zip(cells, keys, strict=False)) and len(cells) > 1
