"""What it takes to cast a card, and which colours a card can supply."""

import re
from dataclasses import dataclass
from functools import cache

from pipeline.cards.card import COLORS, Card

LAND_TYPES = dict(zip(COLORS, ("Plains", "Island", "Swamp", "Mountain", "Forest"), strict=True))


@dataclass(frozen=True)
class Cost:
    """One way to cast a card."""

    mana_value: float
    pips: tuple[str, ...]  # for each symbol that needs coloured mana, the colours that can pay it

    def missing(self, colors: str) -> tuple[str, ...]:
        """Return the symbols that `colors` cannot pay."""
        return tuple(pip for pip in self.pips if not set(pip) & set(colors))


def in_order(colors: str) -> str:
    """Return the colour letters in `colors`, once each, in WUBRG order."""
    return "".join(color for color in COLORS if color in colors)


@cache
def parse_cost(text: str) -> Cost:
    """Read a cost such as `{1}{W/U}{B}`. Phyrexian and `{2/R}` symbols need no colour."""
    mana_value = 0.0
    pips = []
    for symbol in re.findall(r"\{([^}]*)\}", text.upper()):
        options = symbol.split("/")
        if options[0].isdecimal():
            mana_value += int(options[0][:7])
        elif symbol not in ("X", "Y", "Z"):
            mana_value += 1
            if all(option in LAND_TYPES for option in options):
                pips.append(in_order(symbol))
    return Cost(mana_value, tuple(pips))


def costs(card: Card) -> tuple[Cost, ...]:
    """List every way to cast the card. Without a printed cost, a spell needs each of its colours once."""
    if card.mana_cost.strip(" /"):
        return tuple(parse_cost(half) for half in card.mana_cost.split("//") if half.strip())
    return (Cost(card.mana_value, () if card.is_land else tuple(card.colors)),)


def is_castable(card: Card, colors: str) -> bool:
    return any(not cost.missing(colors) for cost in costs(card))


def is_colored_spell(card: Card) -> bool:
    """Tell whether the card is a spell that cannot be cast without coloured mana."""
    return not card.is_land and not is_castable(card, "")


def mana_colors(card: Card) -> str:
    """Return the colours that the card makes or fetches. Card files may omit them, so the rules text counts too."""
    text = re.sub(r"\([^)]*\)", "", card.oracle_text) if not card.is_land else card.oracle_text
    made = "".join(re.findall(r"[Aa]dd (\{[^.\n]*)", text))
    searched = " ".join(re.findall(r"[Ss]earch your library for [^.]*|\w+cycling", text))
    if re.search(r"[Aa]dds? [^.]*mana (of|in) (any|the chosen)|basic land card|Basic landcycling", text):
        return COLORS
    fetched = "".join(
        color
        for color, kind in LAND_TYPES.items()
        if kind in searched or (card.is_land and kind in card.front_type)
    )
    printed = "".join(re.findall(r"\{([WUBRG])\}", made)) + card.produced_mana + fetched
    has_no_text = card.is_land and not card.oracle_text
    return in_order(printed or (card.color_identity if has_no_text else ""))
