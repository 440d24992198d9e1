"""The basic lands, which a deck may hold whether or not its set has them."""

from pipeline.cards.card import Card
from pipeline.cards.costs import LAND_TYPES


def basic_lands() -> list[Card]:
    cards = [Card("Wastes", type_line="Basic Land", oracle_text="{T}: Add {C}.")]
    cards.append(Card("Snow-Covered Wastes", type_line="Basic Snow Land", oracle_text="{T}: Add {C}."))
    for color, name in LAND_TYPES.items():
        text = f"({{T}}: Add {{{color}}}.)"
        cards.append(Card(name, type_line=f"Basic Land — {name}", oracle_text=text))
        cards.append(Card(f"Snow-Covered {name}", type_line=f"Basic Snow Land — {name}", oracle_text=text))
    return cards
