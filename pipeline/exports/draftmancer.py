"""Draftmancer's custom card list: rated cards, and the sheets and layouts that replace the set's boosters.

Draftmancer's SimpleBot: a card's rating, plus 0.35 for each colour that it shares with each pool card.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Boosters, Cards, DraftShape, Floats
from pipeline.bots.kernels import kernel
from pipeline.calibration.targets import pack_groups
from pipeline.cards.card import RARITIES, Card
from pipeline.cards.draftmancer_list import CardList, fits_a_line, parse
from pipeline.exports.format import (
    COLOR_SETS,
    ExportedSet,
    Masks,
    ParsedRatings,
    PickRule,
    Positions,
    SimulatorFormat,
    mask_of,
)

COLOR_BONUS = 0.35

_SHARED = np.array([[len(set(one) & set(other)) for other in COLOR_SETS] for one in COLOR_SETS], np.int16)


@dataclass(frozen=True)
class PackLayout:
    packs: int  # how many of the opened packs had it
    slots: Mapping[str, int]  # cards from each sheet


@dataclass(frozen=True)
class Collation:
    sheets: Mapping[str, Mapping[int, int]]  # for each card, how often it was opened
    layouts: Mapping[str, PackLayout]
    rounds: tuple[tuple[str, ...], ...]  # the layouts that each round opens


def collation_of(cards: Sequence[Card], boosters: Boosters, is_listed: Sequence[bool]) -> Collation:
    """Estimate the sheets and layouts of a set's packs.

    A sheet is a printing's set and a rarity, with lands apart. A cube is one sheet, with its copies of each card.
    """
    shape = boosters.shape
    if boosters.is_cube:
        cube = {
            c: copies
            for c, copies in enumerate(np.bincount(boosters.cube).tolist())
            if copies and is_listed[c]
        }
        layouts = {"Pack": PackLayout(1, {"Cube": shape.pack_size})}
        return Collation({"Cube": cube}, layouts, (("Pack",),) * shape.rounds)

    kinds, kind_of = np.unique([_kind(card) for card in cards], return_inverse=True)
    groups = pack_groups(boosters, len(cards))
    firsts = [int(np.bincount(groups[packs.ravel()]).argmax()) for packs in boosters.by_round]
    sheets: dict[str, dict[int, int]] = {}
    layouts = {}
    by_group = {}
    for group in dict.fromkeys(firsts):
        packs = boosters.by_round[group]
        prefix = f"Round{group + 1}" if len(set(firsts)) > 1 else ""
        for c, times in enumerate(np.bincount(packs.ravel()).tolist()):
            if times and is_listed[c]:
                sheets.setdefault(prefix + kinds[kind_of[c]], {})[c] = times
        found = _layouts(packs, [prefix + kind for kind in kinds], kind_of, sheets)
        by_group[group] = tuple(f"{prefix}Pack{number}" for number in range(1, len(found) + 1))
        layouts.update(zip(by_group[group], found, strict=True))
    return Collation(sheets, layouts, tuple(by_group[group] for group in firsts))


def _layouts(
    packs: Cards, names: list[str], kind_of: np.ndarray, sheets: Mapping[str, Mapping[int, int]]
) -> list[PackLayout]:
    """List the layouts, commonest first. A slot that its sheet cannot fill goes to the largest sheet."""
    largest = max((name for name in names if name in sheets), key=lambda name: len(sheets[name]))
    patterns, times = np.unique(np.sort(kind_of[packs], axis=1), axis=0, return_counts=True)
    layouts = []
    for pattern, count in zip(patterns.tolist(), times.tolist(), strict=True):
        wanted = Counter(names[kind] for kind in pattern)
        slots = Counter({name: min(size, len(sheets.get(name, ()))) for name, size in wanted.items()})
        slots[largest] += len(pattern) - slots.total()
        layouts.append(PackLayout(count, dict(+slots)))
    return sorted(layouts, key=lambda layout: -layout.packs)


def _kind(card: Card) -> str:
    rarity = "Basic" if card.is_basic_land else card.rarity.title() or "Unknown"
    is_land_slot = card.is_land and rarity == "Common"
    printing = "" if card.is_basic_land else card.printing_set
    return "".join(filter(str.isalnum, printing + rarity + ("Land" if is_land_slot else "")))


def draftmancer_rule(cards: Sequence[Card]) -> PickRule:
    """Make SimpleBot's rule, whose ratings are those written."""
    colors = np.array([*(mask_of(card.colors) for card in cards), 0])  # 0 serves NO_CARD
    return partial(_DraftmancerSeats, colors)


class _DraftmancerSeats:
    def __init__(self, colors: Masks, native_ratings: Floats, count: int) -> None:
        self.colors = colors
        self.native_ratings = native_ratings
        # The colours that a card of each set of colours would share with the pool.
        self.shared = np.zeros((count, len(COLOR_SETS)), np.int16)

    def choose(self, packs: Cards) -> Positions:
        positions = np.zeros(len(packs), np.int64)
        _choose(packs, self.native_ratings, self.colors, self.shared, positions)
        return positions

    def take(self, cards: Cards) -> None:
        self.shared += _SHARED[self.colors[cards]]


@kernel
def _choose(
    packs: NDArray, native_ratings: NDArray, colors: NDArray, shared: NDArray, positions: NDArray
) -> None:
    for s in range(len(packs)):
        top = -1e30
        for i, card in enumerate(packs[s]):
            if card != NO_CARD:
                score = native_ratings[card] + COLOR_BONUS * shared[s, colors[card]]
                if score > top:
                    top = score
                    positions[s] = i


TOP_RATING = 5
# Stand-ins for Draftmancer's built-in ratings, which we lack. It uses these for a card that they lack.
BY_RARITY = dict(zip(RARITIES, (0.5, 0.7, 0.8, 1.0), strict=True))


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    rated = sorted(zip(unit_ratings.tolist(), exported.cards, strict=True), key=lambda pair: -pair[0])
    entries = (
        _json(_entry(card, round(TOP_RATING * unit_rating, 3)))
        for unit_rating, card in rated
        if _is_listed(card)
    )
    return "[CustomCards]\n[\n" + ",\n".join(entries) + "\n]\n" + _boosters(exported)


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    real_names = {name for card in exported.cards for name in (card.name, card.full_name)}
    listed = parse(text, real_names)
    native_ratings = np.zeros(len(exported.cards))
    unrated = {}
    for c, card in enumerate(exported.cards):
        rating = _rating_or_cause(listed, card)
        if not isinstance(rating, str):
            native_ratings[c] = rating
        elif not card.is_basic_land:
            native_ratings[c] = BY_RARITY.get(card.rarity, BY_RARITY["common"])
            unrated[card.name] = rating
    return ParsedRatings(
        native_ratings, unrated, tuple(name for name in listed.cards if name not in real_names)
    )


def _rating_or_cause(listed: CardList, card: Card) -> float | str:
    """Give the rating of the card as the list's packs hold it, or say why it keeps Draftmancer's own."""
    names = (card.full_name, card.name)
    entry = next((listed.cards[name][0] for name in names if name in listed.cards), None)
    if entry is None:
        return "[CustomCards] has no entry for it" if _is_listed(card) else "a sheet cannot hold its name"
    entry = next((listed.dealt[name] for name in names if name in listed.dealt), entry)
    if entry is None:
        return "its sheet gives another name or printing than its entry in [CustomCards]"
    return entry.rating if "rating" in entry.model_fields_set else "its entry in [CustomCards] has no rating"


def installation(exported: ExportedSet) -> str:
    return (
        "As the session's owner, upload it in Draftmancer's settings as the custom card list. "
        "It replaces the set's boosters, and its custom cards switch the bots to SimpleBot."
    )


def _entry(card: Card, rating: float) -> dict[str, Any]:
    """Describe a custom card. Cost and type serve where Draftmancer lacks it, and its bot goes by the colours."""
    kind = card.front_type.partition(" — ")[0]
    # Draftmancer finds the card's picture by its printing, and has no number such as "Digital".
    number = card.collector_number if any(map(str.isdigit, card.collector_number)) else ""
    printing = {"set": card.printing_set.lower(), "collector_number": number}
    return (
        {"name": card.full_name or card.name, "rating": rating}
        | {"mana_cost": card.mana_cost.partition(" // ")[0], "type": kind, "colors": list(card.colors)}
        | ({"rarity": card.rarity} if card.rarity in RARITIES else {})
        | {key: value for key, value in printing.items() if value}
    )


@lru_cache(1)  # a calibration writes one subject many times
def _boosters(exported: ExportedSet) -> str:
    cards = exported.cards
    is_cube = exported.boosters.is_cube
    collation = collation_of(cards, exported.boosters, [_is_listed(card) for card in cards])
    settings: dict[str, Any] = {
        "name": " ".join(exported.comments) or exported.set_code,
        "boostersPerPlayer": len(collation.rounds),
        "withReplacement": not is_cube,
        "colorBalance": not is_cube,
        "duplicateProtection": True,
    }
    shape = exported.boosters.shape
    if shape.cards_per_pick > 1 or shape.cards_left:
        settings["boosterSettings"] = [_picks_and_burns(shape)] * len(collation.rounds)
    if len(set(collation.rounds)) > 1:
        settings["predeterminedLayouts"] = collation.rounds
    layouts = (
        f"{_json(name)}: {_json({'weight': layout.packs, 'slots': layout.slots})}"
        for name, layout in collation.layouts.items()
    )
    lines = ["[Settings]", _json(settings)[:-1] + ', "layouts": {', ",\n".join(layouts), "}}"]
    for name, sheet in collation.sheets.items():
        lines += [
            f"[{name}]",
            *(f"{times} {cards[c].full_name or cards[c].name}" for c, times in sheet.items()),
        ]
    return "\n".join([*lines, ""])


def _picks_and_burns(shape: DraftShape) -> dict[str, list[int]]:
    """Give the cards taken and burnt at each pick of a pack. Its last pick burns the cards that are left."""
    earlier = shape.picks_per_round - 1
    last = shape.cards_per_round - earlier * shape.cards_per_pick
    return {"picks": [shape.cards_per_pick] * earlier + [last], "burns": [0] * earlier + [shape.cards_left]}


def _is_listed(card: Card) -> bool:
    return fits_a_line(card.full_name or card.name)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


FORMAT = SimulatorFormat(
    simulator="Draftmancer",
    suffix=".txt",
    rule=draftmancer_rule,
    write=write,
    read=read,
    installation=installation,
    limits="a card without a custom rating is rated by rarity, not by Draftmancer's built-in ratings",
)
