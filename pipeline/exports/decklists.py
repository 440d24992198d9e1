"""Decks with their cards' names, the text that Arena, MTGO and Forge read, and Forge's folder of a pod's decks."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from numpy.typing import NDArray

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import NO_CARD
from pipeline.cards.card import Card
from pipeline.cards.costs import LAND_TYPES
from pipeline.cards.names import FACES
from pipeline.decks.builder import Deck, build_deck
from pipeline.decks.options import DeckOptions
from pipeline.decks.values import DeckValues
from pipeline.ratings_file import RatedSet

MOST_OPPONENTS = 7  # Forge reads no further than ai-7.dck


@dataclass(frozen=True)
class Decklist:
    """A deck by name: each mapping is from a card's name to its copies."""

    title: str  # such as "DSK WUr"
    deck: Deck
    spells: Mapping[str, int]  # by mana value, then name
    lands: Mapping[str, int]
    sideboard: Mapping[str, int]

    @classmethod
    def of(cls, set_code: str, cards: Sequence[Card], pool: Sequence[int] | NDArray, deck: Deck) -> Self:
        def named(places: Counter[int]) -> dict[str, int]:
            order = sorted(places, key=lambda c: (cards[c].mana_value, cards[c].name))
            return {cards[c].name: places[c] for c in order}

        basics = {name: n for name, n in zip(LAND_TYPES.values(), deck.basics, strict=True) if n}
        held = Counter(int(c) for c in pool if c != NO_CARD and not cards[c].is_basic_land)
        return cls(
            title=f"{set_code} {deck.label}",
            deck=deck,
            spells=named(Counter(deck.spells)),
            lands=named(Counter(deck.lands)) | basics,
            sideboard=named(held - Counter(deck.spells + deck.lands)),
        )

    @property
    def main(self) -> dict[str, int]:
        return {**self.spells, **self.lands}


def deck_values_of(rated: RatedSet, pod: str = "skilled") -> DeckValues:
    return DeckValues.of(rated.cards, rated.bot(pod), rated.deck_values)


def decklists(
    rated: RatedSet,
    pools: Sequence[Sequence[int]] | NDArray,
    pod: str = "skilled",
    options: DeckOptions | None = None,
) -> list[Decklist]:
    """Build the best deck of each pool."""
    table = deck_values_of(rated, pod)
    return [
        Decklist.of(rated.set_code, rated.cards, pool, build_deck(table, pool, options)) for pool in pools
    ]


def arena_text(deck: Decklist) -> str:
    sideboard = f"\nSideboard\n{_lines(deck.sideboard)}" if deck.sideboard else ""
    return f"Deck\n{_lines(deck.main)}{sideboard}"


def mtgo_text(deck: Decklist) -> str:
    """Write MTGO's list, which has `A/B` for a split card and a blank line before the sideboard."""
    return "\n".join(_lines(part) for part in (deck.main, deck.sideboard) if part).replace(FACES, "/")


def forge_text(deck: Decklist) -> str:
    title = " ".join(deck.title.split())
    return f"[metadata]\nName={title}\n[Main]\n{_lines(deck.main)}[Sideboard]\n{_lines(deck.sideboard)}"


WRITERS: Mapping[str, Callable[[Decklist], str]] = {
    "arena": arena_text,
    "mtgo": mtgo_text,
    "forge": forge_text,
}


def _lines(cards: Mapping[str, int]) -> str:
    return "".join(f"{copies} {' '.join(name.split())}\n" for name, copies in cards.items())


def new_draft_folder(parent: Path, title: str) -> Path:
    """Name a folder in `parent` that does not exist, with no character that Forge would leave out of its name."""
    stem = " ".join(re.sub(r"[^A-Za-z0-9_-]", " ", title).split())
    names = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return next(parent / name for name in names if not (parent / name).exists())


def write_forge_draft(parent: Path, title: str, decks: Sequence[Decklist]) -> Path:
    """Write a new folder in `parent`, with the first deck as the person's, and give its path.

    Forge knows a draft by the name inside human.dck, and saves changes to the folder of that name. So the two
    are the same.
    """
    folder = new_draft_folder(parent, title)
    files = {"human.dck": replace(decks[0], title=folder.name)}
    for number, deck in enumerate(decks[1:], 1):
        files[f"ai-{number}.dck"] = replace(deck, title=f"Seat {number + 1} {deck.deck.label}")
    with atomic_write(folder) as new:
        new.mkdir()
        for name, deck in files.items():
            (new / name).write_bytes(forge_text(deck).encode())
    return folder
