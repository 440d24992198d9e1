"""Numbers and truth values as spreadsheets write them."""

import math
import re
import unicodedata

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_FLAGS = {"true": True, "yes": True, "wahr": True, "vrai": True, "verdadero": True}
_FLAGS |= {"false": False, "no": False, "falsch": False, "faux": False, "falso": False}


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def parse_number(text: str) -> float | None:
    """A finite number, or None. `55.5%` is 0.555, and a lone comma or point is the decimal mark."""
    text = "".join(unicodedata.normalize("NFKC", text).lower().replace("−", "-").split())
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%")
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        return None
    return number / scale


def parse_whole(text: str) -> int | None:
    """A whole number, or None. `12.0` is 12; `1,000` and `1.000` are a thousand."""
    if re.fullmatch(r"[1-9]\d{0,2}([,.']\d{3})+", text := text.strip()):
        text = re.sub(r"\D", "", text)
    number = parse_number(text)
    return int(number) if number is not None and number.is_integer() else None


def parse_flag(text: str) -> bool | None:
    if (word := text.strip().lower()) in _FLAGS:
        return _FLAGS[word]
    number = parse_number(word)
    return bool(number) if number in (0, 1) else None
