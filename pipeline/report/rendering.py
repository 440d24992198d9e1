"""What the report and the replay share: one template environment, which escapes everything."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.cards.card import PAIRS, Card

MISSING = "–"
CURVE_LABELS = ("≤1", "2", "3", "4", "5", "6+")


def number(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"z{spec}").replace("-", "−")


def signed(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"+z{spec}").replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def card_facts(cards: Iterable[Card]) -> list[list[str]]:
    """What templates/cards.js shows on hover."""
    return [
        [
            card.name,
            card.mana_cost,
            card.type_line,
            card.oracle_text,
            stats(card),
            card.rarity,
            color_class(card),
        ]
        for card in cards
    ]


def stats(card: Card) -> str:
    return f"{card.power}/{card.toughness}" if card.power else ""


def color_class(card: Card) -> str:
    """The letters of one colour or two, M for more, or C for none."""
    return "M" if len(card.colors) > 2 else card.colors or "C"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "signed": signed,
        "percent": percent,
        "color_class": color_class,
    }
    environment.globals["pairs"] = PAIRS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
