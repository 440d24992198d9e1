"""XMage's ratings: rows of `Name:integer`, in a file that is named .csv but is not CSV.

XMage's bot: its 2026 scoring, in its older pick loop. How the 2026 bot chooses colours is not known.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.cards.card import Card
from pipeline.cards.costs import costs, is_castable
from pipeline.cards.roles import roles
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    COLOR_SETS,
    NOT_LISTED,
    ExportedSet,
    Masks,
    ParsedRatings,
    PickRule,
    Positions,
    SimulatorFormat,
    first_best,
    java_integer,
    java_lines,
    java_split,
    mask_of,
    without_accents,
)

OFF_COLOR = 100.0
WEAK, STRONG = 30, 80  # a strong card of any colour is taken over a weak one of the bot's own
PICKS_BEFORE_COLORS = 3

_RARITY_POINTS = {"uncommon": 60, "rare": 75, "mythic": 90}
_TYPE_POINTS = {"Planeswalker": 15, "Creature": 10, "Equipment": 8, "Instant": 7, "Aura": 5}


def unrated_rating(card: Card) -> int:
    """Rate a card as XMage does when no file rates it. Removal is told by our roles, not by XMage's effects."""
    kind = next((points for name, points in _TYPE_POINTS.items() if name in card.front_type), 6)
    is_spell = any(name in card.front_type for name in ("Instant", "Sorcery", "Enchantment"))
    removal = 40 * (is_spell and "removal" in roles(card))
    return (_RARITY_POINTS.get(card.rarity, 40) + 2 * kind - 2 * _symbols(card) + removal) // 2


@dataclass(frozen=True)
class _XmageFacts:
    penalties: Floats  # (colours held, cards)
    guides: Masks  # each card's colours if it has one or two, else 0; the last serves NO_CARD
    symbols: NDArray[np.int64]


def xmage_rule(cards: Sequence[Card]) -> PickRule:
    """Make XMage's rule, whose ratings are whole numbers from 1 to 100."""
    is_off = [[bool(held) and _is_off_color(card, held) for card in cards] for held in COLOR_SETS]
    guides = [mask_of(card.colors) * (len(card.colors) <= 2) for card in cards]
    facts = _XmageFacts(
        OFF_COLOR * np.array(is_off), np.array([*guides, 0]), np.array([*map(_symbols, cards)])
    )
    return partial(_XmageSeats, facts)


class _XmageSeats:
    def __init__(self, facts: _XmageFacts, native_ratings: Floats, count: int) -> None:
        self.native_ratings, self.scores, self.guides = (
            native_ratings,
            native_ratings - facts.penalties,
            facts.guides,
        )
        self.standing = np.append(native_ratings + facts.symbols / 100, 0)  # symbols only break ties
        self.held = np.zeros(count, np.int64)
        self.picks: list[Cards] = []

    def choose(self, packs: Cards) -> Positions:
        positions = first_best(packs, self.scores, self.held)
        weak = np.flatnonzero(self.native_ratings[packs[np.arange(len(packs)), positions]] <= WEAK)
        any_color = first_best(packs[weak], self.scores, np.zeros(len(weak), np.int64))
        is_strong = self.native_ratings[packs[weak, any_color]] >= STRONG
        positions[weak[is_strong]] = any_color[is_strong]
        return positions

    def take(self, cards: Cards) -> None:
        self.picks.append(cards)
        if len(self.picks) >= PICKS_BEFORE_COLORS and (undecided := np.flatnonzero(self.held == 0)).size:
            pools = np.stack([picks[undecided] for picks in self.picks], axis=1)
            has_enough = (pools != NO_CARD).sum(1) >= PICKS_BEFORE_COLORS
            self.held[undecided] = self._colors_of(pools) * has_enough

    def _colors_of(self, pools: Cards) -> Masks:
        """Give the colours of the best pick, joined if need be by the best that adds to them; 0 if none does."""
        guides, standing, rows = self.guides[pools], self.standing[pools], np.arange(len(pools))
        first = guides[rows, np.where(guides > 0, standing, -1).argmax(1)]
        second = guides[rows, np.where(guides & ~first[:, None] > 0, standing, -1).argmax(1)]
        colors = np.where(np.bitwise_count(first) == 2, first, first | second)
        return colors * (np.bitwise_count(colors) >= 2)


def _symbols(card: Card) -> int:
    return min(len(cost.pips) for cost in costs(card))


def _is_off_color(card: Card, held: str) -> bool:
    if card.is_land:
        return card.is_basic_land or not set(card.color_identity + card.produced_mana) & set(held)
    return not is_castable(card, held)


_UNFIT = "a row cannot hold a name with a colon or a control character"
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    """Write every card that can be named, since XMage rates a missing one above a bad one."""
    rows = [
        (1 + round(999 * unit_rating), _folded(card.name))
        for card, unit_rating in zip(exported.cards, unit_ratings.tolist(), strict=True)
        if _fits_a_row(card.name)
    ]
    comments = (f"# {line.replace(':', ' ')}" for line in exported.comments)  # one colon would make it a row
    rows.sort(key=lambda row: -row[0])
    return "\n".join([*comments, *(f"{name}:{rating}" for rating, name in rows), ""])


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    ratings, notes = _ratings(text)
    low, high = min(ratings.values(), default=0), max(ratings.values(), default=0)
    native_ratings, unrated = np.empty(len(exported.cards)), {}
    names = [_folded(card.name) for card in exported.cards]
    for c, (card, name) in enumerate(zip(exported.cards, names, strict=True)):
        if name in ratings:
            native_ratings[c] = 1 + 99 * (ratings[name] - low) // max(high - low, 1)
        else:
            native_ratings[c] = unrated_rating(card)
            if not card.is_basic_land:
                unrated[card.name] = NOT_LISTED if _fits_a_row(name) else _UNFIT
    return ParsedRatings(native_ratings, unrated, tuple(sorted(ratings.keys() - names)), notes)


def installation(exported: ExportedSet) -> str:
    names = " and ".join(f"{code.lower()}.csv" for code in exported.sets)
    return (
        f"Save it as {names} in Mage/src/main/resources/ratings/ of XMage's source, and see that the set's "
        "code is a line of setsWithRatings.csv. Then rebuild (or patch the jar) and restart the server."
    )


def _ratings(text: str) -> tuple[dict[str, int], tuple[str, ...]]:
    ratings, notes = {}, []
    for number, line in enumerate(java_lines(text), 1):
        if len(fields := java_split(line, ":")) != 2:
            if line.strip() and not line.startswith("#"):
                notes.append(
                    f"line {number} ({line[:60]!r}) is skipped, as it does not have exactly one colon"
                )
        elif (rating := java_integer(fields[1])) is None:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would make XMage abandon the file. Every line with one colon, "
                "even a comment, must be Name:integer."
            )
        else:
            ratings[_folded(fields[0])] = rating
    return ratings, tuple(notes)


def _fits_a_row(name: str) -> bool:
    return ":" not in name and name.isprintable()


def _folded(name: str) -> str:
    return without_accents(name).translate(_STRAIGHT_QUOTES)


FORMAT = SimulatorFormat(
    simulator="XMage",
    suffix=".csv",
    rule=xmage_rule,
    write=write,
    read=read,
    installation=installation,
    limits="it is the 2026 scoring in the older pick loop, as the 2026 choice of colours is not known",
)
