"""Rules text and costs as designers type them, rewritten as Oracle prints them, since the engine misreads all else."""

import re
import unicodedata

from pipeline.cards.card import STRAIGHT_QUOTES

_HYBRIDS = ("W/U", "W/B", "U/B", "U/R", "B/R", "B/G", "R/G", "R/W", "G/W", "G/U")  # in their printed order
_REVERSED = {hybrid[::-1]: hybrid for hybrid in _HYBRIDS}
_MANA = rf"\d{{1,7}}|[WUBRGCSX]|[2C]/[WUBRG]|[WUBRG]/P|({'|'.join(_HYBRIDS)})(/P)?"
_COST = re.compile(rf"(\{{({_MANA})\}})*")
_SYMBOL = re.compile(rf"\{{({_MANA}|[TQEP])\}}")
_STRAY_SYMBOL = re.compile(r"[{}]|\b(\d+|X)?[WUBRG]+\b")

_REPLACEMENTS = (
    (r"<br ?/?>", "\n"),
    (r"</?(?:i|b|em|strong)>", ""),
    (r"[^\S\n]+", " "),
    (r"(?m)^ | $", ""),
    (r"\bCARDNAME\b", "~"),
    (r"\b(costs?) (\d+) (less|more)\b", r"\1 {\2} \3"),
    (r"(?m)^[-–*] ", "• "),  # a mode
    (r"–(?=[\dX]+[/:])|(?<=/)–", "-"),  # a minus
    (r"(?m)--|–|(?<= )-(?= |$)|(?<=\w)-(?=\{)", "—"),
)


def as_printed(text: str) -> str:
    """Give a cost or a rules text Oracle's punctuation and symbols."""
    text = unicodedata.normalize("NFC", text).translate(STRAIGHT_QUOTES)
    for pattern, replacement in _REPLACEMENTS:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"\{[^{}]*\}", lambda symbol: symbol[0].upper(), text)
    return re.sub(r"(?<=\{)\w/\w", lambda pair: _REVERSED.get(pair[0], pair[0]), text)


def is_known_cost(cost: str) -> bool:
    return bool(_COST.fullmatch(cost))


def has_unknown_symbol(text: str, name: str) -> bool:
    """Tell whether a rules text has a symbol that the engine would take as free: an odd one, or one with no braces."""
    return bool(_STRAY_SYMBOL.search(_SYMBOL.sub(" ", without_reminders(text.replace(name, "~")))))


def without_reminders(text: str) -> str:
    return re.sub(r" ?\([^()]*\)", "", text)


def clauses(text: str) -> list[re.Match[str]]:
    """Find each line, each sentence that follows another on its line, and each sentence's end from its last `and`."""
    patterns = ("^.+", r'(?<=\.) [^."\n]+\.?', r',? and (?:(?! and )[^.,"\n])*(?=\.|$)')
    return [clause for pattern in patterns for clause in re.finditer(pattern, text, re.MULTILINE)]
