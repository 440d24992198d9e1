"""Dates and times in the spellings of other locales and of spreadsheets."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable

from dateutil import parser

from pipeline.text.numbers import parse_number

YEARS = range(1993, 2100)

_MAX_LENGTH = 80
_SPREADSHEET_EPOCH = dt.datetime(1899, 12, 30)
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d/-])")
_MORNING = re.compile(r"上午|午前|오전|\ba\. ?m\.?", re.IGNORECASE)
_AFTERNOON = re.compile(r"下午|午後|오후|\bp\. ?m\.?", re.IGNORECASE)


def parse_time(text: str, day_first: bool | None = None) -> dt.datetime | None:
    """The time in `text`, or None. It is converted to UTC if it names a zone, and carries none.

    `day_first` settles a date such as 01/02/2024, which is otherwise None: see `is_day_first`.
    """
    text = text.strip()
    try:
        time = _parse(text, day_first) if 0 < len(text) <= _MAX_LENGTH else None
        if time and time.tzinfo:
            time = time.astimezone(dt.UTC).replace(tzinfo=None)
    except (ValueError, ArithmeticError):
        return None
    return time if time and time.year in YEARS else None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """The order of day and month in the first date that shows it, or None if none does."""
    for text in texts:
        for first, mark, second, _ in _YEAR_LAST.findall(text):
            if max(int(first), int(second)) > 12:
                return int(first) > 12
            if mark == ".":
                return True
    return None


def is_ambiguous(text: str) -> bool:
    """Whether day and month could be either way round, and it matters."""
    date = _YEAR_LAST.search(text)
    return date is not None and int(date[1]) != int(date[3]) and is_day_first([text]) is None


def _parse(text: str, day_first: bool | None) -> dt.datetime | None:
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        text = unicodedata.normalize("NFKC", text)
    if (days := parse_number(text)) is not None:
        return _SPREADSHEET_EPOCH + dt.timedelta(seconds=round(days * 86_400))
    if is_ambiguous(text):
        if day_first is None:
            return None
    else:
        day_first = bool(is_day_first([text]))
    for marks, suffix in ((_MORNING, " AM"), (_AFTERNOON, " PM")):
        if marks.search(text):
            text = marks.sub(" ", text) + suffix
    text = re.sub(r"(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", r"\1/\2/\3 ", text)
    text = re.sub(r"^(\d+)\. ?(\d+)\. ?(\d+)\.?", r"\1/\2/\3 ", text)
    text = re.sub(r" (\d\d?)\.(\d\d)\.(\d\d)\b", r" \1:\2:\3", text)
    # The parser fills gaps from its default, so two defaults show whether the date was whole.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=lambda _, offset: offset)
        for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 3))
    )
    return one if one == other else None
