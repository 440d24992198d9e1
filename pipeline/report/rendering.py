"""What the report and the replay share: templates that escape everything, and the geometry of SVG charts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.cards.card import PAIRS, Card

MISSING = "–"
Z_95 = 1.96  # standard errors to each side, in a 95% interval
CURVE_LABELS = ("≤1", "2", "3", "4", "5", "6+")
WIDTH = 360
# The margins of a chart
LEFT = 48
RIGHT = 12
TOP = 10
BOTTOM = 42
MOST_TICKS = 7


def number(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"z{spec}").replace("-", "−")


def signed(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"+z{spec}").replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")


def margin(se: float | None, spec: str = ".2f") -> str:
    """Write the 95% margin of a figure with this standard error, or nothing if that is not known."""
    return "" if se is None else f"±{number(Z_95 * se, spec)}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def card_facts(cards: Iterable[Card]) -> list[list[str]]:
    """Return what templates/cards.js shows on hover."""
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
    """Return the letters of one colour or two, M for more, or C for none."""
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
        "margin": margin,
        "counted": counted,
        "color_class": color_class,
    }
    environment.globals["pairs"] = PAIRS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: tuple[float, ...]
    spec: str = "g"
    is_log: bool = False
    names: tuple[str, ...] = ()  # for the ticks, in place of their numbers

    @property
    def labels(self) -> dict[float, str]:
        return dict(
            zip(self.ticks, self.names or [number(tick, self.spec) for tick in self.ticks], strict=True)
        )

    @classmethod
    def over(
        cls, label: str, values: Iterable[float | None], least_step: float = 0.01, spec: str = "g"
    ) -> Self:
        """Return a linear axis that holds all the values, with round ticks."""
        known = [value for value in values if value is not None] or [0]
        low = min(known)
        high = max(known)
        rough = max((high - low) / MOST_TICKS, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
        low = low - 0.3 * step
        high = high + 0.3 * step
        ticks = tuple(i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1))
        return cls(label, low, high, ticks, spec)

    @classmethod
    def logarithmic(cls, label: str, values: list[float]) -> Self:
        low = min(values) / 1.8
        high = max(values) * 1.8
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = (multiple * 10.0**power for power in powers for multiple in (1, 3))
        return cls(label, low, high, tuple(tick for tick in ticks if low <= tick <= high), is_log=True)

    def share(self, value: float) -> float:
        """Return how far along the axis the value lies. One beyond it is put at its end."""
        scale = math.log if self.is_log else float
        inside = min(max(value, self.low), self.high)
        return (scale(inside) - scale(self.low)) / (scale(self.high) - scale(self.low))


@dataclass(frozen=True)
class Frame:
    across: Axis
    up: Axis
    height: int = 330
    width: int = WIDTH

    def x(self, value: float) -> float:
        return round(LEFT + self.across.share(value) * (self.width - LEFT - RIGHT), 1)

    def y(self, value: float) -> float:
        return round(self.height - BOTTOM - self.up.share(value) * (self.height - TOP - BOTTOM), 1)

    def line(self, points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)

    def cross(self, x: float, y: float, x_se: float | None, y_se: float | None) -> str:
        """Return a path for the 95% intervals around a point."""
        dx = Z_95 * (x_se or 0)
        dy = Z_95 * (y_se or 0)
        return f"M{self.x(x - dx)} {self.y(y)}H{self.x(x + dx)}M{self.x(x)} {self.y(y - dy)}V{self.y(y + dy)}"
