"""What a person sees and types in `draftcal draft`. It all goes to standard error; the deck is the result."""

import re
import sys
from collections import Counter
from collections.abc import Sequence

from rich.padding import Padding
from rich.text import Text

from pipeline.bots.reasons import PickFacts
from pipeline.bots.scorer import LivePod
from pipeline.cards.card import COLORS, RARITIES, Card
from pipeline.cards.names import name_key
from pipeline.cards.roles import curve_slot
from pipeline.play.explain import compare_best, explain_pick
from pipeline.progress import stderr
from pipeline.report.rendering import CURVE_LABELS, stats
from pipeline.text.terminal import printable

STYLES = {"W": "bold", "U": "bright_blue", "B": "magenta", "R": "red", "G": "green", "M": "yellow", "C": ""}
WIDEST_COLUMN = 36  # a longer entry pushes only its own line along
UNKNOWN = "No card file describes it."


def pack_order(card: Card) -> tuple[bool, int, int, str]:
    """Order cards by rarity and then by colour, which gives no rating away."""
    rarity = RARITIES.index(card.rarity) if card.rarity in RARITIES else 0
    return card.is_basic_land, -rarity, f"{COLORS}MC".index(_color(card)), card.name


def show_briefly(cards: Sequence[Card], labels: Sequence[str]) -> None:
    """List cards in columns, with as much of the rules as the line has room for."""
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
    """Write {2}{U} as 2U. A hybrid symbol keeps its braces."""
    return re.sub(r"\{(\w+)\}", r"\1", card.mana_cost).replace(" // ", "/")


def _kind(card: Card) -> str:
    """Give a creature's size, or another card's last type."""
    types = card.front_type.partition("—")[0].split()
    return stats(card) if "Creature" in types and card.power else "".join(types[-1:])


def _gist(card: Card) -> str:
    """Put the rules on one line, without reminders."""
    lines = re.sub(r" ?\([^)]*\)", "", card.oracle_text if card.is_known else UNKNOWN).splitlines()
    return printable(" · ".join(filter(None, lines)))


HELP = """\
  3 or a name  take that card (two numbers, where a pick is two cards)
  ?3 or ?name  read a card in the pack or in your pool
  t            show or hide the full text of every card
  p            your pool
  h            a hint: the bot's three best cards, and why
  a            let the bot make this pick
  f            let the bot finish your draft
  q            leave the draft"""
SHORTEST_NAME = 3  # so that a slip of one key takes no card
HINTS = 3


class Screen:
    def __init__(self, pod: LivePod, cards: Sequence[Card]) -> None:
        self.pod = pod
        self.cards = cards
        self.shows_text = self.is_leaving = False

    def play(self) -> None:
        """Play until the draft is over or the person leaves. Raise EOFError if the input ends first."""
        _say("Type a card's number to take it, ?3 to read card 3, or ? for all the keys.", "dim")
        shown = None
        while not (self.pod.is_over or self.is_leaving):
            view = (self.pod.turn, self.shows_text)
            if view != shown:
                shown = view
                self._show_pack()
            stderr.print("pick> ", end="", style="bold")
            line = sys.stdin.readline() if sys.stdin else ""  # a closed stdin is None
            if not line:
                raise EOFError
            self._obey(line.strip().lstrip("\ufeff"))

    @property
    def _pack(self) -> list[int]:
        return sorted(self.pod.pack, key=lambda c: pack_order(self.cards[c]))

    @property
    def _cards_due(self) -> int:
        """Count how many more cards this pick takes."""
        shape = self.pod.shape
        position = self.pod.turn % shape.cards_per_round
        return min(shape.cards_per_pick - position % shape.cards_per_pick, shape.cards_per_round - position)

    def _obey(self, line: str) -> None:
        match line.lower():
            case "?" | "help":
                stderr.print(HELP)
            case "q" | "quit":
                self.is_leaving = True
            case "t" | "text":
                self.shows_text = not self.shows_text
            case "p" | "pool":
                self._show_pool()
            case "h" | "hint":
                self._show_hint()
            case "a" | "auto":
                self._take_best(self._cards_due)
            case "f" | "finish":
                self._take_best(self.pod.shape.turns - self.pod.turn)
            case "" if len(self._pack) == 1:
                self._take(self._pack[0])
            case _ if line.startswith("?"):
                for card in self._meant(line[1:], [*self._pack, *self.pod.pool]):
                    show_fully([self.cards[card]], [""])
            case _:
                chosen = self._meant(line, self._pack)
                if len(chosen) > self._cards_due:
                    _say(f"This pick takes {self._cards_due}, and that was {len(chosen)} cards.", "yellow")
                    return
                for card in chosen:
                    self._take(card)

    def _meant(self, text: str, among: list[int]) -> list[int]:
        """Find the cards with those numbers, or the one whose name holds the text. If there are none, say why."""
        pack = self._pack
        words = text.replace(",", " ").split()
        key = name_key(text)
        numbered = {str(number): card for number, card in enumerate(pack, 1)}
        if words and len(set(words) & set(numbered)) == len(words):
            return [numbered[word] for word in words]
        keys = {c: name_key(self.cards[c].name) for c in among}
        exact = [c for c in keys if key and keys[c] == key]
        named = exact or [c for c in keys if len(key) >= SHORTEST_NAME and key in keys[c]]
        if len(named) == 1:
            return named
        if named:
            _say(f"That could be {' or '.join(self.cards[c].name for c in named)}.", "yellow")
        else:
            _say(f"Type a number from 1 to {len(pack)} or part of a card's name, or ? for help.", "yellow")
        return []

    def _take(self, card: int) -> None:
        self.pod.take(card)
        _say(f"You take {self.cards[card].name}.")

    def _take_best(self, count: int) -> None:
        for _ in range(count):
            self._take(self.pod.pack[self.pod.advice().best])

    def _show_pack(self) -> None:
        shape = self.pod.shape
        turn = self.pod.turn
        title = f"Pack {shape.pack_numbers[turn]}, pick {shape.pick_numbers[turn]}"
        notes = [f"passing {'left' if shape.pack_numbers[turn] % 2 else 'right'}"]
        if shape.cards_per_pick > 1:
            notes.append(f"take {self._cards_due}")
        colors = Counter(color for c in self.pod.pool for color in self.cards[c].colors)
        if colors:
            notes.append("you have " + " ".join(f"{count}{color}" for color, count in colors.most_common()))
        stderr.print(Text.assemble("\n", (title, "bold"), (f"  ({'; '.join(notes)})", "dim")))
        show = show_fully if self.shows_text else show_briefly
        pack = self._pack
        show([self.cards[c] for c in pack], [str(number) for number in range(1, len(pack) + 1)])

    def _show_pool(self) -> None:
        pool = Counter(self.cards[c] for c in self.pod.pool)
        cards = sorted(pool, key=lambda card: (card.colors, card.mana_value, card.name))
        _say(f"Your pool: {pool.total()} of {self.pod.shape.turns} cards", "bold")
        show_briefly(cards, [f"{pool[card]}x" for card in cards])
        curve = Counter(slot for slot in map(curve_slot, pool.elements()) if slot is not None)
        if curve:
            creatures = sum("Creature" in card.front_type for card in pool.elements())
            costs = ", ".join(f"{count} at {CURVE_LABELS[slot]}" for slot, count in sorted(curve.items()))
            _say(f"Creatures: {creatures}. Spells by cost: {costs}.")

    def _show_hint(self) -> None:
        pod = self.pod
        explanation = explain_pick(pod.adviser, pod.state(), self.cards, pod.shape)
        chances: dict[str, float] = {}
        for each in explanation.best_first:
            chances[each.card] = chances.get(each.card, 0) + each.probability
        names = [self.cards[c].name for c in self._pack]
        best = (f"{names.index(name) + 1} {name} ({chances[name]:.0%})" for name in list(chances)[:HINTS])
        _say(f"The bot would take: {', '.join(best)}")
        comparison = compare_best(PickFacts(self.cards, pod.adviser.bot, pod.shape, pod.state()), explanation)
        if comparison:
            for line in comparison.lines:
                _say(line, "dim")


def _say(text: str, style: str = "") -> None:
    stderr.print(Text(printable(text), style), soft_wrap=True)
