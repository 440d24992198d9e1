"""Reads a custom card list, and refuses what Draftmancer refuses."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from pipeline.cards.costs import LAND_TYPES
from pipeline.errors import RefusedFileError
from pipeline.settings import describe_fault
from pipeline.text.nested import check_depth

LONGEST_LINE = 1000  # of a sheet

_LINE = re.compile(
    r"(?:(?P<count>\d{1,9})\s+)?"
    r"(?P<whole>(?P<name>.+?)(?:\s\((?P<set>\w+)\)(?:\s+(?P<number>[^+\s()]+))?)?)(?:\s+\+?F)?"
)
_SHEET_TITLE = re.compile(r'(?P<name>[^"\[\]{}]+?)\s*(?:\((?P<count>\d{1,9})\))?\s*(?:\{.*\})?')
_COST_SYMBOL = re.compile(r"\{[^}]*\}|(?P<bare>[2WUBRGC]/[WUBRGP](?:/P)?|\d+(?!/[WUBRG])|[A-Z])")
_FACT_FIELDS = {"mana_cost", "type", "colors", "rarity", "oracle_text", "power", "toughness", "loyalty"}
_TRAILING_COMMA = re.compile(r'([el"\d}\]]\s*),(?=\s*[\]}])')
_BRACKETS = {"customcards": "[]", "settings": "{}"}


class _Strict(BaseModel):
    """A field may be left out, but its type is never converted. Other fields are passed over."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)


class CustomCard(_Strict):
    name: str
    rating: float = Field(0, ge=-1e15, le=1e15)
    mana_cost: str = ""
    type: str = ""
    subtypes: list[Any] = []
    colors: list[Literal["W", "U", "B", "R", "G"]] = []
    rarity: Literal["common", "uncommon", "rare", "mythic", "special"] = "rare"
    set: str = ""
    collector_number: str = ""
    oracle_text: Any = None
    power: Any = None
    toughness: Any = None
    loyalty: Any = None
    defense: Any = None
    layout: Any = None
    back: Any = None

    @property
    def printing(self) -> tuple[str, str]:
        return self.set.lower(), self.collector_number

    @property
    def has_facts(self) -> bool:
        return bool(_FACT_FIELDS & self.model_fields_set)

    @property
    def cost_in_braces(self) -> str:
        """The cost as Scryfall writes it. Without braces the longest symbol is taken, so `2W/U` is `{2}{W/U}`."""
        return _COST_SYMBOL.sub(_in_braces, self.mana_cost.upper())


def _in_braces(symbol: re.Match[str]) -> str:
    return f"{{{symbol[0]}}}" if symbol["bare"] else symbol[0]


class _Named(_Strict):
    name: str


class _Weighted(_Named):
    weight: float = 1


class _Slot(_Named):
    count: int
    sheets: list[_Weighted | str] = []

    @property
    def drawn_on(self) -> list[_Weighted]:
        sheets = self.sheets or [self.name]
        return [_Weighted(name=each) if isinstance(each, str) else each for each in sheets]


class Layout(_Strict):
    weight: int
    slots: dict[str, int] | list[_Slot]

    @property
    def sheets(self) -> list[tuple[str, int]]:
        """Name each sheet that it draws on, with the size of that slot."""
        if isinstance(self.slots, dict):
            return list(self.slots.items())
        return [(each.name, slot.count) for slot in self.slots for each in slot.drawn_on]

    @property
    def cards_from_sheets(self) -> list[tuple[str, float]]:
        """Name each sheet that it draws on, with the mean number of a pack's cards that come from it."""
        if isinstance(self.slots, dict):
            return list(self.slots.items())
        shares = []
        for slot in self.slots:
            sheets = [each for each in slot.drawn_on if each.weight > 0]
            total = sum(each.weight for each in sheets)
            shares += [(each.name, slot.count * each.weight / total) for each in sheets]
        return shares


class ListSettings(_Strict):
    model_config = ConfigDict(alias_generator=to_camel)

    name: str = ""
    layouts: dict[str, Layout] = {}
    predetermined_layouts: list[str | list[str] | dict[str, int] | list[_Weighted]] = []
    boosters_per_player: int = 3
    with_replacement: bool = False
    layout_with_replacement: bool = True
    color_balance: bool = True
    duplicate_protection: bool = True
    show_slots: bool = False


@dataclass
class CardList:
    cards: dict[str, list[CustomCard]] = field(default_factory=dict)  # each name's printings
    settings: ListSettings = field(default_factory=ListSettings)
    layouts: dict[str, Layout] = field(default_factory=dict)
    sheets: dict[str, Counter[str]] = field(default_factory=dict)
    dealt: dict[str, CustomCard | None] = field(default_factory=dict)  # the entry behind each name in a sheet

    @property
    def rounds(self) -> list[dict[str, float]]:
        """The weight of each layout in each round. Rounds that are all alike are given once."""
        weights = {name: float(layout.weight) for name, layout in self.layouts.items()}
        rounds: list[dict[str, float]] = []
        for choices in self.settings.predetermined_layouts:
            if isinstance(choices, str):
                rounds.append({choices: 1})
            elif isinstance(choices, dict):
                rounds.append(dict(choices))
            else:
                rounds.append(dict(_with_weight(choice, weights) for choice in choices))
        return rounds or [weights]

    @property
    def cards_from_sheets(self) -> dict[str, float]:
        """The mean number of a pack's cards that come from each sheet in use."""
        cards: dict[str, float] = {}
        rounds = self.rounds
        for weights in rounds:
            in_use = {name: weight for name, weight in weights.items() if weight > 0}
            total = sum(in_use.values()) * len(rounds)
            for name, weight in in_use.items():
                for sheet, count in self.layouts[name].cards_from_sheets:
                    cards[sheet] = cards.get(sheet, 0) + count * weight / total
        return cards

    @property
    def sheets_in_packs(self) -> dict[str, Counter[str]]:
        """The sheets that some pack draws on. Without layouts, there is only one."""
        in_use = self.cards_from_sheets if self.layouts else self.sheets
        return {title: sheet for title, sheet in self.sheets.items() if title in in_use}


def _with_weight(choice: str | _Weighted, weights: dict[str, float]) -> tuple[str, float]:
    return (choice, weights.get(choice, 0)) if isinstance(choice, str) else (choice.name, choice.weight)


class _Line(NamedTuple):
    number: int
    text: str

    def __str__(self) -> str:
        return f"line {self.number} ({self.text[:60]!r})"


class _AnyName(set[str]):
    def __contains__(self, name: object) -> bool:
        return True


def parse(text: str, real_names: Collection[str] | None) -> CardList:
    """Read a list. `real_names` stand for Draftmancer's card database, which we lack. With None, any card is real."""
    listed = CardList()
    sizes = {}
    real = _AnyName() if real_names is None else {*real_names, *LAND_TYPES.values()}
    for title, lines in _sections(text):
        if title.lower() == "customcards":
            _add_cards(listed, _json_of("CustomCards", lines), real)
        elif title.lower() == "settings":
            listed.settings = _validated(ListSettings, _json_of("Settings", lines), "[Settings]")
            listed.layouts = listed.settings.layouts or listed.layouts
        elif title.lower() == "layouts":
            if listed.layouts:
                raise RefusedFileError("it has layouts both in [Layouts] and above it. Keep one of them.")
            listed.layouts = _plain_layouts(lines)
        else:
            name, size = _name_and_size(title)
            if name in listed.sheets:
                raise RefusedFileError(f"it has two sheets named {name[:60]!r}. Join them, or rename one.")
            listed.sheets[name] = _sheet(listed, lines, real)
            if size is not None:
                sizes[name] = size
    if sizes and listed.layouts:
        raise RefusedFileError("it has both layouts and a sheet with a size in its title. Remove the size.")
    if sizes:
        listed.layouts = {"default": Layout(weight=1, slots=sizes)}
    _check_packs(listed)
    return listed


def _name_and_size(title: str) -> tuple[str, int | None]:
    """Read a sheet's title. Its options say in what order cards are drawn, and are passed over."""
    parts = _SHEET_TITLE.fullmatch(title) if len(title) <= LONGEST_LINE else None
    if not parts:
        raise RefusedFileError(
            f"the title {title[:60]!r} is empty or holds quotes or brackets. Write one such as [Common(10)]."
        )
    return parts["name"], int(parts["count"]) if parts["count"] else None


def fits_a_line(name: str) -> bool:
    """Tell whether a card of this name can have an entry, and be named in a sheet."""
    line = _LINE.fullmatch(f"1 {name}")
    is_plain = name.isprintable() and name == name.strip() and not set(name) & set("[]")
    return is_plain and line is not None and line["name"] == name


def _sections(text: str) -> Iterator[tuple[str, list[_Line]]]:
    """Yield each section's title and its lines, without comments and empty lines."""
    if "\r" in text.rstrip() and "\n" not in text.rstrip():
        raise RefusedFileError(
            "its lines end in CR alone, which Draftmancer cannot read. Save it with LF or CRLF."
        )
    numbered = (_Line(number, line.strip()) for number, line in enumerate(text.split("\n"), 1))
    lines = [line for line in numbered if line.text and not line.text.startswith("#")]
    start = 0
    if lines and not lines[0].text.startswith("["):
        yield "default", lines
        return
    while start < len(lines):
        if not (lines[start].text.startswith("[") and lines[start].text.endswith("]")):
            raise RefusedFileError(f"{lines[start]} is in no section. Put a title such as [Common] above it.")
        title = lines[start].text[1:-1].strip()
        end = start + 1
        brackets = _BRACKETS.get(title.lower())
        if brackets:
            end = _end_of_json(title, lines, end, *brackets)
        else:
            while end < len(lines) and not lines[end].text.startswith("["):
                end += 1
        yield title, lines[start + 1 : end]
        start = end


def _end_of_json(title: str, lines: list[_Line], start: int, opening: str, closing: str) -> int:
    """Find the line after a section's JSON. Draftmancer counts every bracket, even one inside a string."""
    if start == len(lines) or not lines[start].text.startswith(opening):
        raise RefusedFileError(f"[{title}] must hold one JSON {'array' if opening == '[' else 'object'}.")
    depth = 0
    for end in range(start, len(lines)):
        depth += lines[end].text.count(opening) - lines[end].text.count(closing)
        if depth <= 0:
            return end + 1
    raise RefusedFileError(f"[{title}] is not valid JSON: a {opening} is never closed. Mend it.")


def _json_of(title: str, lines: list[_Line]) -> Any:
    text = "\n".join(line.text for line in lines)
    check_depth(text)
    try:
        return json.JSONDecoder().raw_decode(_TRAILING_COMMA.sub(r"\1", text))[0]
    except json.JSONDecodeError as error:
        raise RefusedFileError(
            f"[{title}] is not valid JSON at {lines[error.lineno - 1]}. Mend it."
        ) from None
    except ValueError:
        raise RefusedFileError(f"[{title}] holds a number of thousands of digits. Mend it.") from None


Model = TypeVar("Model", bound=BaseModel)


def _validated(model: type[Model], value: Any, subject: str) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise RefusedFileError(
            f"Draftmancer refuses {subject}. {describe_fault(error.errors()[0])}."
        ) from None


def _add_cards(listed: CardList, entries: list[Any], real: Collection[str]) -> None:
    by_lower_case = {name.lower(): name for name in real}
    for number, entry in enumerate(entries, 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(name, str):
            raise RefusedFileError(f"card {number} of [CustomCards] has no name. Give it one.")
        name = by_lower_case.get(name.lower(), name)
        printings = listed.cards.setdefault(name, [])
        inherited = printings[0].model_dump(exclude_unset=True) if printings else {}
        card = _validated(CustomCard, inherited | entry, f"the entry of {name[:80]!r}")
        if any(card.printing == other.printing for other in printings):
            raise RefusedFileError(f"[CustomCards] has two entries for {name[:80]!r}. Remove one.")
        if name not in real and not {"mana_cost", "type"} <= card.model_fields_set:
            raise RefusedFileError(
                f"{name[:80]!r} is no card of the set, and Draftmancer refuses a new card without a mana_cost and "
                f"a type. Check --set, or add them.{_suggestion(name, real)}"
            )
        printings.append(card)


def _sheet(listed: CardList, lines: list[_Line], real: Collection[str]) -> Counter[str]:
    sheet: Counter[str] = Counter()
    by_lower_case = {name.lower(): name for name in (*real, *listed.cards)}

    def as_known(name: str) -> str:
        return name if name in listed.cards else by_lower_case.get(name.lower(), name)

    for line in lines:
        parts = _LINE.fullmatch(line.text) if len(line.text) <= LONGEST_LINE else None
        if not parts:
            raise RefusedFileError(f"{line} is not a card. Write: count Name (SET) number.")
        name = as_known(parts["name"])
        whole = as_known(parts["whole"])
        printings = listed.cards.get(name, [])
        if parts["number"]:  # an entry that gives no printing has that of a real card, which may be this one
            set_code = parts["set"].lower()
            number = parts["number"]
            wanted = {(set_code, number), (set_code, ""), ("", "")} if name in real else {(set_code, number)}
            printings = [card for card in printings if card.printing in wanted]
        if not printings and (name not in real or whole in listed.cards):
            name = whole  # its parentheses may be part of the name
            printings = listed.cards.get(name, [])
        if not printings and name not in real:
            raise RefusedFileError(
                f"{line} is no card of the set, and has no entry in [CustomCards] above it. Draftmancer refuses "
                f"a card that it cannot find. Check --set, or add an entry.{_suggestion(name, real)}"
            )
        listed.dealt.setdefault(name, printings[0] if printings else None)
        sheet[name] += int(parts["count"] or 1)
    return sheet


def _suggestion(name: str, real: Collection[str]) -> str:
    return "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name[:80], real, n=1))


def _plain_layouts(lines: list[_Line]) -> dict[str, Layout]:
    """Read the older form of layouts: `- Name (weight)`, and under it a line of `count Sheet` for each slot."""
    found: dict[str, dict[str, Any]] = {}
    layout: dict[str, Any] | None = None
    for line in lines:
        title = re.match(r"-\s*([a-zA-Z]+)\s*\((\d{1,9})\)", line.text)
        slot = re.match(r"(\d{1,9})\s+([a-zA-Z]+)", line.text)
        if title:
            layout = {"weight": int(title[2]), "slots": {}}
            found[title[1]] = layout
        elif layout and slot:
            layout["slots"][slot[2]] = int(slot[1])
        else:
            raise RefusedFileError(
                f"{line} is not part of a layout. Write `- Name (weight)` or `count Sheet`."
            )
    return {name: Layout(**layout) for name, layout in found.items()}


def _check_packs(listed: CardList) -> None:
    if not any(listed.sheets.values()):
        raise RefusedFileError("it has no sheet of cards, so Draftmancer could make no packs. Add one.")
    if len(listed.sheets) > 1 and not listed.layouts:
        raise RefusedFileError("it has several sheets and no layout. Give each a size, as in [Common(10)].")
    for name, layout in listed.layouts.items():
        if not layout.sheets or min(size for _, size in layout.sheets) < 1:
            raise RefusedFileError(f"the layout {name!r} has no slot, or a slot of no cards. Mend it.")
        for sheet, _ in layout.sheets:
            if sheet not in listed.sheets:
                raise RefusedFileError(
                    f"the layout {name!r} draws on {sheet!r}, which is not a sheet. Add it."
                )
    for weights in listed.rounds:
        for name in weights:
            if name not in listed.layouts:
                raise RefusedFileError(f"predeterminedLayouts names {name!r}, which is not a layout. Add it.")
