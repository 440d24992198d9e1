"""The cards of a tribe, and those that reward it."""

import difflib
import re
from collections.abc import Sequence

from pipeline.cards.card import Card
from pipeline.errors import UsageError

_PLURALS = (("f", "ves"), ("fe", "ves"), ("y", "ies"), ("ouse", "ice"), ("", "es"), ("", "s"))


def tribe_cards(cards: Sequence[Card], tribe: str) -> list[int]:
    """The places of the cards that have the subtype, name it in their rules text, or are changelings."""
    known = sorted({subtype for card in cards for subtype in _subtypes(card)})
    subtype = next((each for each in known if tribe.strip().title() in _forms(each.title())), None)
    if subtype is None:
        near = difflib.get_close_matches(tribe.title(), known, n=1)
        remedy = f"Did you mean '{near[0]}'?" if near else f"Its types are: {', '.join(known) or 'none'}."
        raise UsageError(f"No card of the set has the type {tribe!r}. {remedy}")
    named = re.compile(rf"(?<!non-)\b(?:{'|'.join(map(re.escape, _forms(subtype)))}|Changeling)\b")
    return [
        place
        for place, card in enumerate(cards)
        if subtype in _subtypes(card) or named.search(card.oracle_text.replace(card.name, ""))
    ]


def _subtypes(card: Card) -> list[str]:
    return [word for after in re.findall(r"\s[—–-]\s([^/]*)", card.type_line) for word in after.split()]


def _forms(subtype: str) -> list[str]:
    return [
        subtype,
        *(subtype.removesuffix(end) + plural for end, plural in _PLURALS if subtype.endswith(end)),
    ]
