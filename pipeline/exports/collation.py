"""The sheets and layouts that make a set's packs, as estimated from the packs that were opened."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Boosters, Cards
from pipeline.calibration.targets import pack_groups
from pipeline.cards.card import Card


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
