"""The jobs that a card does in a deck, read from its type line and rules text."""

import difflib
import re
from collections.abc import Sequence

from pipeline.cards.card import Card
from pipeline.cards.costs import costs, mana_colors
from pipeline.errors import UsageError

ROLES = ("creature", "removal", "trick", "draw", "counter", "ramp")
CURVE = ("one", "two", "three", "four", "five", "six_plus")

_VICTIM = r"(?:[\w,-]+ ){0,4}?(?:creature|permanent)s?\b(?! cards?| you control| you own| spell)"
_REMOVAL = re.compile(
    "|".join(
        (
            rf"(?:destroy|exile) (?:up to \w+ )?(?:another |other )?(?:target|all|each) {_VICTIM}",
            rf"damage[^.]* to (?:any (?:other )?target|(?:up to \w+ |another )?(?:target|each) {_VICTIM})",
            r"damage divided",
            r"(?:target|enchanted|all) creatures?[^.]* gets? [+-][\dx]+/-[1-9x]",
            r"-1/-1 counters? on (?:up to \w+ )?target creature(?! you control)",
            r"\bfights?\b",
            r"enchanted (?:creature|permanent) (?:can't attack|doesn't untap|loses all abilities)",
            r"(?:opponent|target player) sacrifices [^.]*creature",
            r"gain control of target creature\.|you control enchanted creature",
            r"owner of target (?:creature|nonland permanent)[^.]* library",
        )
    )
)
_TRICK = re.compile(
    r"(?:gets?|get an additional) \+[\dx]+/|gains? [^.]*until end of turn|\+1/\+1 counters? on"
    r"|base power and toughness"
)
_DRAW = re.compile(
    r"\bdraws? (?:a|two|three|four|x|that many) cards?|top [^.]* library\.[^\n]* into your hand"
)
_COUNTER = re.compile(r"counter target [^.]*spell")
_RAMP = re.compile(
    r"\badd (?:\{|one|two|three|x)|search your library for [^.]*land[^.]*onto the battlefield|treasure"
)


def roles(card: Card) -> frozenset[str]:
    if card.is_land:
        return frozenset()
    text = re.sub(r"\([^)]*\)", "", card.oracle_text).lower()
    is_permanent = not re.search("Instant|Sorcery", card.front_type)
    is_removal = bool(_REMOVAL.search(text))
    found = {
        "creature": "Creature" in card.front_type
        or (not is_permanent and bool(re.search(r"create [^.]*creature token", text))),
        "removal": is_removal,
        "trick": "Instant" in card.front_type and not is_removal and bool(_TRICK.search(text)),
        "draw": bool(_DRAW.search(text)),
        "counter": bool(_COUNTER.search(text)),
        "ramp": bool(_RAMP.search(text)),
    }
    return frozenset(role for role in ROLES if found[role])


def curve_slot(card: Card) -> int | None:
    """Return the spell's index in CURVE, by its cheapest cost. Lands and unknown cards have none."""
    if card.is_land or not card.is_known:
        return None
    mana_value = min(cost.mana_value for cost in costs(card))
    if "{X}" in card.mana_cost:
        mana_value += 2
    return int(min(max(mana_value, 1), len(CURVE))) - 1


def is_fixer(card: Card) -> bool:
    """Tell whether the card supplies its owner with a choice of colours."""
    gives_lands_away = (
        "controller may search" in card.oracle_text or "controller searches" in card.oracle_text
    )
    return len(mana_colors(card)) > 1 and not gives_lands_away


_PLURALS = (("f", "ves"), ("fe", "ves"), ("y", "ies"), ("ouse", "ice"), ("", "es"), ("", "s"))


def tribe_cards(cards: Sequence[Card], tribe: str) -> list[int]:
    """Return the places of the cards that have the subtype, name it in their rules text, or are changelings."""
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
