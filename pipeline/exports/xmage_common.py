"""What XMage's two bots share: the points for a card's facts, the choice from a pack, and the ratings file.

That file has rows of `Name:integer`. It is named .csv but is not CSV.
"""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from pipeline.bots.drafts import Cards, Floats
from pipeline.cards.card import STRAIGHT_QUOTES, Card
from pipeline.cards.costs import LAND_TYPES, Cost, costs
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    NOT_LISTED,
    ExportedSet,
    Masks,
    ParsedRatings,
    Positions,
    first_best,
    java_integer,
    java_split,
    without_accents,
)

OFF_COLOR = -100
REMOVAL_POINTS = 40
WEAK = 30  # base ratings: a strong card of any colour is taken over a weak one of the bot's own
STRONG = 80

_RARITY_BASES = {"uncommon": 60, "rare": 75, "mythic": 90}
_TYPE_POINTS = {"Planeswalker": 30, "Creature": 20, "Equipment": 16, "Aura": 10, "Instant": 14}

_REMOVAL = re.compile(
    "|".join(
        (
            r"\bfights?\b|deals damage equal to its power to (?!each)",
            r"deals [^.]*damage[^.]* (?:to|among) [^.]*\btargets?\b(?! player or planeswalker)",
            r"target (?:player|opponent) loses [^.]*life",
            r"(?:destroy|exile) (?:[\w ]+ )?target (?![^.]*\bcards?\b|spell|player|opponent)"
            r"(?![\s\S]*(?:its controller|this way|exiled with))",
        )
    )
)
_LOWERS_TOUGHNESS = re.compile(r"gets? [+-][\dx]+/-[1-9x]")

UNRATED = 0  # in place of a base rating, from 1 to 100

# XMage scales a file by its lowest and highest rows, and release 1.4.61 takes the lowest 1% of that for unrated.
# So a row that names no card stands below them all.
BOTTOM_ROW = "Bottom of the scale"

_UNFIT = "a row cannot hold a name with a colon or a control character"
_TOO_LOW = "its rating is within 1% of the file's lowest, which counts as none"

Rows = list[tuple[str, int]]


def rarity_base(card: Card) -> int:
    """Give the base rating of a card that no file rates."""
    return 1 if is_free_land(card) else _RARITY_BASES.get(card.rarity, 40)


def type_points(card: Card) -> int:
    return next((points for name, points in _TYPE_POINTS.items() if name in card.front_type), 12)


def is_removal(card: Card) -> bool:
    """Tell from the rules text whether XMage takes the card for removal. XMage goes by the card's code.

    It looks at instants, sorceries and enchantments, but not at a room's doors. An effect that lowers toughness
    counts. One that damages, destroys or exiles needs a target, and only the first mode's targets are seen.

    A card that goes on to use what it destroyed or exiled often has code of its own, which XMage does not
    recognise. It is left out, since an export then has it taken a little early, and otherwise far too late.
    """
    if not re.search("Instant|Sorcery|Enchantment", card.front_type) or "Room" in card.front_type:
        return False
    text = re.sub(r"\([^)]*\)", "", card.oracle_text).lower()
    first_modes = re.sub(r"(\n•.*)(?:\n•.*)+", r"\1", text)
    return bool(_LOWERS_TOUGHNESS.search(text) or _REMOVAL.search(first_modes))


def is_free_land(card: Card) -> bool:
    """Tell whether the card is one of the five basic lands. XMage knows them by name, so a snow land is not."""
    return card.name in LAND_TYPES.values()


def printed_costs(card: Card) -> tuple[Cost, ...]:
    """List the cost of each half of a split card or room, or the one cost of any other card."""
    return costs(card) if card.mana_cost or card.mana_value else (Cost(0, ()),)


def plain_symbols(cost: Cost) -> str:
    """Give the symbols that are exactly W, U, B, R or G."""
    return "".join(pip for pip in cost.pips if len(pip) == 1)


def choose(packs: Cards, scores: Floats, held: Masks, bases: Floats) -> Positions:
    """Find the top score in each pack under the colours held, unless it is weak and the top of all is strong."""
    positions = first_best(packs, scores, held)
    weak = np.flatnonzero(bases[packs[np.arange(len(packs)), positions]] <= WEAK)
    any_color = first_best(packs[weak], scores, np.zeros(len(weak), np.int64))
    is_strong = bases[packs[weak, any_color]] >= STRONG
    positions[weak[is_strong]] = any_color[is_strong]
    return positions


def write_rows(exported: ExportedSet, ratings: Floats, *more: tuple[str, int]) -> str:
    """Write every card that can be named, since XMage rates a missing one above a bad one."""
    rows = [
        (xmage_name(card.name), round(rating))
        for card, rating in zip(exported.cards, ratings.tolist(), strict=True)
        if _fits_a_row(card.name)
    ]
    comments = (f"# {line.replace(':', ' ')}" for line in exported.comments)  # one colon would make it a row
    rows = sorted([*rows, *more], key=lambda row: -row[1])
    return "\n".join([*comments, *(f"{name}:{rating}" for name, rating in rows), ""])


def read_rows(lines: Iterable[str]) -> tuple[Rows, tuple[str, ...]]:
    """Read the rows, and note the lines that XMage would skip."""
    rows = []
    notes = []
    for number, line in enumerate(lines, 1):
        fields = java_split(line, ":")
        if len(fields) != 2:
            if line.strip() and not line.startswith("#"):
                notes.append(
                    f"line {number} ({line[:60]!r}) is skipped, as it does not have exactly one colon"
                )
            continue
        rating = java_integer(fields[1])
        if rating is None:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would make XMage abandon the file. "
                "It has one colon, so it must be Name:integer."
            )
        rows.append((fields[0], rating))
    return rows, tuple(notes)


def scaled(rows: Rows, base_of: Callable[[int, int], int]) -> dict[str, int]:
    """Give each name's base rating, from its height above the lowest row and the height of the highest."""
    ratings = [rating for _, rating in rows]
    low = min(ratings, default=0)
    high = max([0, *ratings])
    return {name: base_of(rating - low, high - low) for name, rating in rows}


def matched(exported: ExportedSet, bases: Mapping[str, int], notes: tuple[str, ...]) -> ParsedRatings:
    """Look up the base rating of each card of the set."""
    names = [xmage_name(card.name) for card in exported.cards]
    unrated = {}
    for card, name in zip(exported.cards, names, strict=True):
        if bases.get(name, UNRATED) != UNRATED or card.is_basic_land:
            continue
        if name in bases:
            unrated[card.name] = _TOO_LOW
        elif _fits_a_row(name):
            unrated[card.name] = NOT_LISTED
        else:
            unrated[card.name] = _UNFIT
    native_ratings = np.array([bases.get(name, UNRATED) for name in names], float)
    return ParsedRatings(native_ratings, unrated, tuple(sorted(bases.keys() - {*names, BOTTOM_ROW})), notes)


def installation(exported: ExportedSet) -> str:
    codes = [code.lower() for code in exported.sets]
    return (
        f"Save it as {' and '.join(f'{code}.csv' for code in codes)} in Mage/src/main/resources/ratings/ of "
        f"XMage's source. In setsWithRatings.csv there, put {' and '.join(codes)} in lower case on a line of its "
        "own, with no empty line above it. Then rebuild (or patch the jar) and restart the server."
    )


def xmage_name(name: str) -> str:
    """Spell a name in ASCII, as XMage's cards do."""
    return without_accents(name).translate(STRAIGHT_QUOTES)


def _fits_a_row(name: str) -> bool:
    return ":" not in name and name.isprintable()
