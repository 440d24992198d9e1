"""A pod's decks, as the folder in which Forge keeps a draft."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.atomic import atomic_write
from pipeline.exports.decklists import Decklist, forge_text

MOST_OPPONENTS = 7  # Forge reads no further than ai-7.dck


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
