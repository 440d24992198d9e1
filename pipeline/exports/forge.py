"""Forge's draft rankings: rows of `#rank|Name|Rarity|EDITION`."""

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.rules.forge import UNRANKED, forge_rule
from pipeline.cards.card import Card
from pipeline.errors import RefusedFileError
from pipeline.exports.format import (
    NOT_LISTED,
    ExportedSet,
    ParsedRatings,
    SimulatorFormat,
    java_integer,
    java_lines,
    java_split,
    without_accents,
)

CUBE_EDITION = "CUSTOM"
FORGE_CODES = {"CON": "CFX"}

# Forge divides a rank by the largest of its edition, so a large one passes finer gaps to the bot. A guest
# edition is shared with other sets' files, whose cards it would promote, so there it stays about as theirs.
OWN_RANKS = 2000
SHARED_RANKS = 300

Ranks = dict[tuple[str, str], int]  # by name and edition


def write(subject: ExportedSet, levels: Floats) -> str:
    rows = []
    for edition in dict.fromkeys(_edition(card, subject) for card in subject.cards if _is_ranked(card)):
        is_own = edition in (CUBE_EDITION, *(FORGE_CODES.get(code, code) for code in subject.sets))
        largest = OWN_RANKS if is_own else SHARED_RANKS
        ranked = [
            (max(1, round(largest * (1 - level))), _name(card), card.rarity[:1].upper() or "C")
            for card, level in zip(subject.cards, levels.tolist(), strict=True)
            if _is_ranked(card) and _edition(card, subject) == edition
        ]
        ranked.sort()
        if subject.has_basic_lands:
            ranked.append((largest, "Plains", "C"))
        else:
            ranked[-1] = (largest, *ranked[-1][1:])
        rows += [f"#{rank}|{name}|{rarity}|{edition}" for rank, name, rarity in ranked]
    return "\n".join(["//Rank|Name|Rarity|Set", *(f"//{line}" for line in subject.comments), *rows, ""])


def read(subject: ExportedSet, text: str) -> ParsedRatings:
    ranks, largest, notes = _ranks(text)
    is_custom = subject.boosters.is_cube and CUBE_EDITION in largest
    editions = {name: edition for name, edition in ranks}  # noqa: C416  the keys are pairs
    numbers, unrated, matched = np.full(len(subject.cards), UNRANKED), {}, set()
    for c, card in enumerate(subject.cards):
        name, edition = _name(card), _printing(card, subject)
        if is_custom and (name, CUBE_EDITION) in ranks:
            edition = CUBE_EDITION
        if card.is_basic_land:
            continue
        if (name, edition) not in ranks:
            unrated[card.name] = _why_unrated(card, edition, editions)
            continue
        matched.add((name, edition))
        level = 1 - ranks[name, edition] / largest[edition]
        numbers[c] = 50 * (level + (edition == CUBE_EDITION)) if is_custom else 100 * level
    basics = {"Plains", "Island", "Swamp", "Mountain", "Forest"} | {
        c.name for c in subject.cards if c.is_basic_land
    }
    unmatched = (
        f"{name} ({edition})"
        for name, edition in ranks
        if (name, edition) not in matched and name not in basics
    )
    return ParsedRatings(numbers, unrated, tuple(unmatched), notes)


def installation(subject: ExportedSet) -> str:
    if subject.boosters.is_cube:
        return (
            "Copy it into res/draft/ in Forge's folder, name it after CustomRankings: in the cube's .draft "
            "file, and restart Forge."
        )
    replaced = " and ".join(f"{FORGE_CODES.get(code, code).lower()}.rnk" for code in subject.sets)
    return (
        f"Copy it into res/draft/rankings/ in Forge's folder, in place of {replaced}, and restart Forge. "
        "Keep backups elsewhere: Forge loads every file in that folder."
    )


def _ranks(text: str) -> tuple[Ranks, dict[str, int], tuple[str, ...]]:
    """The ranks, each edition's largest, and notes on the lines that Forge would skip."""
    ranks: Ranks = {}
    largest: dict[str, int] = {}
    notes, lines = [], java_lines(text)
    for number, line in enumerate(lines, 1):
        if not line:
            if any(lines[number:]):
                notes.append(f"line {number} is empty, so Forge reads no further")
            break
        if line.startswith("//"):
            continue
        if len(fields := java_split(line, "|")) < 4:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would crash Forge. A row is #rank|Name|Rarity|EDITION, "
                "and a comment begins with //."
            )
        rank, name, _, edition = fields[:4]
        if not rank.startswith("#") or (value := java_integer(rank[1:].strip())) is None:
            notes.append(f"line {number} is skipped, as {rank[:20]!r} is not a rank such as #12")
            continue
        ranks[without_accents(name), edition] = value
        largest[edition] = max(largest.get(edition, 1), value)
    return ranks, largest, tuple(notes)


def _why_unrated(card: Card, edition: str, editions: dict[str, str]) -> str:
    if not _is_ranked(card):
        return "a row cannot hold a name with | or a control character"
    if _name(card) in editions:
        return f"it is ranked under {editions[_name(card)]!r}, but the packs hold its {edition} printing"
    if without_accents(card.name) in editions:
        return "Forge wants one space in place of ' // '"
    return NOT_LISTED


def _is_ranked(card: Card) -> bool:
    return not card.is_basic_land and "|" not in card.name and card.name.isprintable()


def _name(card: Card) -> str:
    return without_accents(card.name).replace(" // ", " ")


def _printing(card: Card, subject: ExportedSet) -> str:
    code = "".join(filter(str.isalnum, card.printing_set or subject.sets[0]))
    return FORGE_CODES.get(code, code)


def _edition(card: Card, subject: ExportedSet) -> str:
    return CUBE_EDITION if subject.boosters.is_cube else _printing(card, subject)


FORMAT = SimulatorFormat(
    simulator="Forge",
    suffix=".rnk",
    rule=forge_rule,
    write=write,
    read=read,
    installation=installation,
    limits="the hints, needs and flags in Forge's card scripts are left out",
)
