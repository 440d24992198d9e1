"""Forge's draft rankings: rows of `#rank|Name|Rarity|EDITION`.

Forge's bot: the best card, less 50 if it needs a colour other than the first two that the bot picked.

The hints, needs and flags of Forge's card scripts are not modelled.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.bots.drafts import Cards, Floats
from pipeline.cards.card import Card
from pipeline.cards.costs import LAND_TYPES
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

UNRANKED = -100.0
OFF_COLOR = 50.0


def forge_rule(cards: Sequence[Card]) -> PickRule:
    """Make Forge's rule, whose ratings are 100 for the best rank down to 0 for the worst, or UNRANKED."""
    needs = [COLOR_SETS[mask_of(_needed_colors(card))] for card in cards]
    is_off = [[len(held) == 2 and not set(need) <= set(held) for need in needs] for held in COLOR_SETS]
    # The last column serves NO_CARD.
    adopted = [[mask_of(_adopt(held, need)) for need in (*needs, "")] for held in COLOR_SETS]
    return partial(_ForgeSeats, OFF_COLOR * np.array(is_off), np.array(adopted))


class _ForgeSeats:
    def __init__(self, penalties: Floats, adopted: Masks, native_ratings: Floats, count: int) -> None:
        self.scores = native_ratings - penalties  # (colours held, cards)
        self.adopted = adopted  # likewise
        self.held = np.zeros(count, np.int64)

    def choose(self, packs: Cards) -> Positions:
        return first_best(packs, self.scores, self.held)

    def take(self, cards: Cards) -> None:
        self.held = self.adopted[self.held, cards]


def _adopt(held: str, needed: str) -> str:
    return (held + "".join(color for color in needed if color not in held))[:2]


def _needed_colors(card: Card) -> str:
    if card.is_land:
        named = (color for color, kind in LAND_TYPES.items() if kind.lower() in card.oracle_text.lower())
        return card.color_identity + "".join(named)
    # A second face's cost counts too. A Card has none, so its colour identity stands in where there must be one.
    has_second_cost = any(kind in card.type_line.partition(" // ")[2] for kind in ("Instant", "Sorcery"))
    return card.colors + card.color_identity if has_second_cost else card.colors


CUBE_EDITION = "CUSTOM"
THE_LIST = "PLIST"
FORGE_CODES = {"CON": "CFX", "NEM": "NMS", "PLST": THE_LIST}
DIGITAL_EDITIONS = {"OM1": {"SPM": "OM1", "MAR": "OMB"}}  # by set: the editions of its paper cards
SPECIAL_GUESTS = "SPG"
LEAST_IN_BONUS_SHEET = 5
LEAST_EDITIONS_IN_LIST = 10

# Forge divides a rank by the largest of its edition, so a large one passes finer gaps to the bot. A guest
# edition is shared with other sets' files, whose cards it would promote, so there it stays about as theirs.
OWN_RANKS = 2000
SHARED_RANKS = 300

Ranks = dict[tuple[str, str], int]  # by name and edition


def write(exported: ExportedSet, unit_ratings: Floats) -> str:
    rows = []
    editions = [CUBE_EDITION] * len(exported.cards) if exported.boosters.is_cube else _printings(exported)
    cards = [
        each
        for each in zip(exported.cards, editions, unit_ratings.tolist(), strict=True)
        if _is_ranked(each[0])
    ]
    for edition in dict.fromkeys(edition for _, edition, _ in cards):
        is_own = edition in (CUBE_EDITION, *(FORGE_CODES.get(code, code) for code in exported.sets))
        largest = OWN_RANKS if is_own else SHARED_RANKS
        ranked = [
            (max(1, round(largest * (1 - unit_rating))), _name(card), card.rarity[:1].upper() or "C")
            for card, its_edition, unit_rating in cards
            if its_edition == edition
        ]
        ranked.sort()
        if exported.has_basic_lands:
            ranked.append((largest, "Plains", "C"))
        else:
            ranked[-1] = (largest, *ranked[-1][1:])
        rows += [f"#{rank}|{name}|{rarity}|{edition}" for rank, name, rarity in ranked]
    return "\n".join(["//Rank|Name|Rarity|Set", *(f"//{line}" for line in exported.comments), *rows, ""])


def read(exported: ExportedSet, text: str) -> ParsedRatings:
    ranks, largest, notes = _ranks(text)
    is_custom = exported.boosters.is_cube and CUBE_EDITION in largest
    editions = {name: edition for name, edition in ranks}  # noqa: C416  the keys are pairs
    native_ratings = np.full(len(exported.cards), UNRANKED)
    unrated = {}
    matched = set()
    for c, (card, edition) in enumerate(zip(exported.cards, _printings(exported), strict=True)):
        name = _name(card)
        if is_custom and (name, CUBE_EDITION) in ranks:
            edition = CUBE_EDITION
        if card.is_basic_land:
            continue
        if (name, edition) not in ranks:
            unrated[card.name] = _why_unrated(card, edition, editions)
            continue
        matched.add((name, edition))
        unit_rating = 1 - ranks[name, edition] / largest[edition]
        native_ratings[c] = 50 * (unit_rating + (edition == CUBE_EDITION)) if is_custom else 100 * unit_rating
    basics = {"Plains", "Island", "Swamp", "Mountain", "Forest"} | {
        c.name for c in exported.cards if c.is_basic_land
    }
    unmatched = (
        f"{name} ({edition})"
        for name, edition in ranks
        if (name, edition) not in matched and name not in basics
    )
    return ParsedRatings(native_ratings, unrated, tuple(unmatched), notes)


def installation(exported: ExportedSet) -> str:
    if exported.boosters.is_cube:
        return (
            "Copy it into res/draft/ in Forge's folder, name it after CustomRankings: in the cube's .draft "
            "file, and restart Forge."
        )
    replaced = " and ".join(f"{FORGE_CODES.get(code, code).lower()}.rnk" for code in exported.sets)
    return (
        f"Copy it into res/draft/rankings/ in Forge's folder, in place of {replaced}, and restart Forge. "
        "Keep backups elsewhere: Forge loads every file in that folder."
    )


def _ranks(text: str) -> tuple[Ranks, dict[str, int], tuple[str, ...]]:
    """Read the ranks and each edition's largest, and note the lines that Forge would skip."""
    ranks: Ranks = {}
    largest: dict[str, int] = {}
    notes = []
    lines = java_lines(text)
    for number, line in enumerate(lines, 1):
        if not line:
            if any(lines[number:]):
                notes.append(f"line {number} is empty, so Forge reads no further")
            break
        if line.startswith("//"):
            continue
        fields = java_split(line, "|")
        if len(fields) < 4:
            raise RefusedFileError(
                f"line {number} ({line[:60]!r}) would crash Forge. A row is #rank|Name|Rarity|EDITION, "
                "and a comment begins with //."
            )
        rank, name, _, edition = fields[:4]
        value = java_integer(rank[1:].strip()) if rank.startswith("#") else None
        if value is None:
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


def _printings(exported: ExportedSet) -> list[str]:
    """Give each card's edition in Forge's packs. Guests that come a few each from many sets are from The List."""
    own = exported.sets
    renamed = FORGE_CODES | DIGITAL_EDITIONS.get(own[0], {})
    codes = ["".join(filter(str.isalnum, card.printing_set or own[0])) for card in exported.cards]
    guests = Counter(code for code in codes if code not in (*own, SPECIAL_GUESTS))
    scattered = [code for code, cards in guests.items() if cards < LEAST_IN_BONUS_SHEET]
    if len(scattered) >= LEAST_EDITIONS_IN_LIST and not exported.boosters.is_cube:
        renamed |= dict.fromkeys(scattered, THE_LIST)
    return [renamed.get(code, code) for code in codes]


FORMAT = SimulatorFormat(
    simulator="Forge",
    suffix=".rnk",
    rule=forge_rule,
    write=write,
    read=read,
    installation=installation,
    limits="the hints, needs and flags in Forge's card scripts are left out",
)
