"""Cards as `draftcal draft` lists them: a line each, or with their whole text."""

import re
from collections.abc import Sequence

from rich.padding import Padding
from rich.text import Text

from pipeline.cards.card import COLORS, RARITIES, Card
from pipeline.progress import stderr
from pipeline.report.rendering import stats
from pipeline.text.terminal import printable

STYLES = {"W": "bold", "U": "bright_blue", "B": "magenta", "R": "red", "G": "green", "M": "yellow", "C": ""}
WIDEST_COLUMN = 36  # a longer entry pushes only its own line along
UNKNOWN = "No card file describes it."


def pack_order(card: Card) -> tuple[bool, int, int, str]:
    """Rarest first, and then by colour, which gives no rating away."""
    rarity = RARITIES.index(card.rarity) if card.rarity in RARITIES else 0
    return card.is_basic_land, -rarity, f"{COLORS}MC".index(_color(card)), card.name


def show_briefly(cards: Sequence[Card], labels: Sequence[str]) -> None:
    """In columns, with as much of the rules as the line has room for."""
    rows = [[printable(cell) for cell in (card.name, _cost(card), _kind(card))] for card in cards]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    for card, label, row in zip(cards, labels, rows, strict=True):
        name, cost, kind = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        line = _heading(card, label, name).append(f"  {cost}  {kind}  ").append(_gist(card), "dim")
        line.rstrip()
        stderr.print(line, no_wrap=True, overflow="ellipsis")


def show_fully(cards: Sequence[Card], labels: Sequence[str]) -> None:
    for card, label in zip(cards, labels, strict=True):
        stderr.print(_heading(card, label, printable(card.name)).append(f"  {printable(_cost(card))}"))
        lines = [f"{card.type_line or UNKNOWN}  {stats(card)}", *card.oracle_text.splitlines()]
        stderr.print(Padding.indent(Text("\n".join(map(printable, lines))), 8))


def _heading(card: Card, label: str, name: str) -> Text:
    rarity = printable(card.rarity[:1].upper() or " ")
    return Text.assemble(f"{label:>3} ", (rarity, "dim"), " ", (name, STYLES[_color(card)]))


def _color(card: Card) -> str:
    return "M" if len(card.colors) > 1 else card.colors or "C"


def _cost(card: Card) -> str:
    """{2}{U} is 2U. A hybrid symbol keeps its braces."""
    return re.sub(r"\{(\w+)\}", r"\1", card.mana_cost).replace(" // ", "/")


def _kind(card: Card) -> str:
    """A creature's size, or another card's last type."""
    types = card.front_type.partition("—")[0].split()
    return stats(card) if "Creature" in types and card.power else "".join(types[-1:])


def _gist(card: Card) -> str:
    """The rules on one line, without reminders."""
    lines = re.sub(r" ?\([^)]*\)", "", card.oracle_text if card.is_known else UNKNOWN).splitlines()
    return printable(" · ".join(filter(None, lines)))
