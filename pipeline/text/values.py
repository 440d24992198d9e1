"""Numbers, truth values and times, as spreadsheets, game clients and other locales write them."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Iterable

from dateutil import parser

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nan%", "none", "null"})

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_FLAGS = {"true": True, "yes": True, "wahr": True, "vrai": True, "verdadero": True}
_FLAGS |= {"false": False, "no": False, "falsch": False, "faux": False, "falso": False}
YEARS = range(1993, 2100)
_MAX_LENGTH = 80
_SPREADSHEET_EPOCH = dt.datetime(1899, 12, 30)
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d/-])")
_MORNING = re.compile(r"上午|午前|오전|\ba\. ?m\.?", re.IGNORECASE)
_AFTERNOON = re.compile(r"下午|午後|오후|\bp\. ?m\.?", re.IGNORECASE)
_EPOCH = dt.datetime(1970, 1, 1)
_TICKS_AT_EPOCH = 621_355_968_000_000_000
_UNITED_STATES = re.compile(r"[1-9]\d?/[1-9]\d?/\d+ .*[AP]M", re.IGNORECASE)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def parse_number(text: str) -> float | None:
    """Read a finite number, or give None. `55.5%` is 0.555, and a lone comma or point is the decimal mark."""
    text = "".join(unicodedata.normalize("NFKC", text).lower().replace("−", "-").split())
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%")
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number / scale if math.isfinite(number) else None


def parse_whole(text: str) -> int | None:
    """Read a whole number, or give None. `12.0` is 12; `1,000` and `1.000` are a thousand."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2}([,.']\d{3})+", text):
        text = re.sub(r"\D", "", text)
    number = parse_number(text)
    return int(number) if number is not None and number.is_integer() else None


def parse_set_code(text: str) -> str:
    """Read a set's code as the warehouse has it. 17Lands' file names write `Cube - Powered` as `Cube_-_Powered`."""
    return text.upper().replace("_-_", " - ")


def parse_flag(text: str) -> bool | None:
    word = text.strip().lower()
    if word in _FLAGS:
        return _FLAGS[word]
    number = parse_number(word)
    return bool(number) if number in (0, 1) else None


def parse_time(text: str, day_first: bool | None = None) -> dt.datetime | None:
    """Return the time in `text`, or None. It is converted to UTC if it names a zone, and carries none.

    `day_first` settles a date such as 01/02/2024, which is otherwise None: see `is_day_first`.
    """
    text = text.strip()
    try:
        time = _parse_time(text, day_first) if 0 < len(text) <= _MAX_LENGTH else None
        if time and time.tzinfo:
            time = time.astimezone(dt.UTC).replace(tzinfo=None)
    except (ValueError, ArithmeticError):
        return None
    return time if time and time.year in YEARS else None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Return the order of day and month in the first date that shows it, or None if none does."""
    for text in texts:
        for first, mark, second, _ in _YEAR_LAST.findall(text):
            if max(int(first), int(second)) > 12:
                return int(first) > 12
            if mark == ".":
                return True
    return None


def is_ambiguous(text: str) -> bool:
    """Tell whether day and month could be either way round, and it matters."""
    date = _YEAR_LAST.search(text)
    return date is not None and int(date[1]) != int(date[3]) and is_day_first([text]) is None


def _parse_time(text: str, day_first: bool | None) -> dt.datetime | None:
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        text = unicodedata.normalize("NFKC", text)
    days = parse_number(text)
    if days is not None:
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

    def completed_from(default: dt.datetime) -> dt.datetime:
        return parser.parse(text, default=default, dayfirst=day_first, tzinfos=lambda _, offset: offset)

    # The parser fills gaps from its default, so two defaults show whether the date was whole.
    one = completed_from(dt.datetime(2000, 1, 1))
    other = completed_from(dt.datetime(2004, 3, 3))
    return one if one == other else None


def local_time(text: str) -> dt.datetime | None:
    """Read a client's time. Where day and month are in doubt, the day is first unless the form is American.

    Windows' US format has a 12-hour clock and never pads with zeros.
    """
    return parse_time(text, day_first=not _UNITED_STATES.fullmatch(text.strip()))


def epoch_time(count: int | None) -> dt.datetime | None:
    """Read seconds, milliseconds or .NET ticks, whichever gives a year in which Magic is played."""
    if count is None:
        return None
    for milliseconds in (count * 1000, count, (count - _TICKS_AT_EPOCH) // 10_000):
        if 0 < milliseconds < 10**13:
            time = _EPOCH + dt.timedelta(milliseconds=milliseconds)
            if time.year in YEARS:
                return time
    return None
