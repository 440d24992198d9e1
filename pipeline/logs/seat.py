"""One seat's picks as a client logs them: the shape that they show, and their rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pipeline.logs.schema import DRAFTS, OPEN_PACKS, PICKS, Rows

MAX_PACK = 250  # cards in a pack, and picks from it
MAX_ROUNDS = 99
MAX_NAME = 200
USUAL_ROUNDS = 3
POD_SIZES = range(2, 17)

Spelling = str | int  # a name, or an Arena id


@dataclass(frozen=True)
class Pick:
    """One pick. `taken` is empty for a pack that still awaits its pick, and `pack` for a pack not seen."""

    pack_number: int
    pick_number: int
    taken: tuple[Spelling, ...]
    pack: tuple[Spelling, ...]
    is_auto_pick: bool | None = None


def opaque(*parts: object) -> str:
    """Return a key that is equal for equal parts, and shows none of them."""
    return sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def commonest(values: Iterable[int]) -> int | None:
    """Return the commonest value, or the largest of those that tie."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=None)


def holds(pack: Sequence[Spelling], cards: Sequence[Spelling]) -> bool:
    """Tell whether the pack has every one of the cards, copy for copy."""
    return all(card in pack and pack.count(card) >= cards.count(card) for card in cards)


def joined_set_code(codes: Sequence[str]) -> str | None:
    """Join the rounds' set codes into one for the draft."""
    return "-".join(codes) if len(set(codes)) > 1 else next(iter(codes), None)


def pack_size(picks: Sequence[Pick], cards_per_pick: int) -> int | None:
    """Infer the pack size from the earliest pack seen in each round, since cards can be burnt along the way."""
    earliest = {pick.pack_number: pick for pick in reversed(picks) if pick.pack}
    return commonest(len(pick.pack) + (pick.pick_number - 1) * cards_per_pick for pick in earliest.values())


def cards_left(picks: Sequence[Pick], size: int, cards_per_pick: int) -> int:
    """Infer the cards thrown away from each pack. Two rounds must end alike, since a log may merely stop."""
    last = {pick.pack_number: pick.pick_number for pick in picks}
    left = [size - pick_number * cards_per_pick for pick_number in last.values()]
    return max(min(left), 0) if left.count(min(left)) > 1 else 0


def wheel(picks: Sequence[Pick]) -> int | None:
    """Infer the pod size, as the number of picks after which packs come back; None if they are not seen to.

    Any pack may hold a given card or two by chance, so packs count by their size.
    """
    packs = {(pick.pack_number, pick.pick_number): pick.pack for pick in picks if pick.pack}
    for lag in range(1, POD_SIZES.stop):
        seen = returned = 0
        for (pack_number, pick_number), pack in packs.items():
            later = packs.get((pack_number, pick_number + lag))
            if later:
                seen += len(later)
                returned += len(later) * holds(pack, later)
        if returned >= max(3, 0.7 * seen):
            return lag if lag in POD_SIZES else None
    return None


def add_draft(rows: Rows, draft: int, picks: Sequence[Pick], /, **facts: Any) -> None:
    """Add a seat's rows, from its picks in order. Any shape that `facts` leaves out is inferred."""
    cards_per_pick = facts.get("cards_per_pick") or commonest(len(p.taken) for p in picks if p.taken)
    size = pack_size(picks, cards_per_pick or 1)
    shape = {
        "cards_per_pick": cards_per_pick,
        "pack_size": size,
        "rounds": max(USUAL_ROUNDS, picks[-1].pack_number),
        "cards_left": cards_left(picks, size, cards_per_pick or 1) if size else 0,
    }
    rows.add(DRAFTS, draft=draft, **(shape | facts))
    for pick in picks:
        place = {"draft": draft, "pack_number": pick.pack_number, "pick_number": pick.pick_number}
        pack = [rows.card(card) for card in pick.pack] or None
        if not pick.taken:
            rows.add(OPEN_PACKS, **place, pack=pack)
        for position, card in enumerate(pick.taken, start=1):
            rows.add(
                PICKS,
                **place,
                position=position,
                card=rows.card(card),
                pack=pack,
                is_auto_pick=pick.is_auto_pick,
            )


def draftmancer_pod_id(session: object, started_ms: object) -> str:
    """Hash a session, which may name a player, into the id that a Draftmancer log and its exports share."""
    return opaque("draftmancer", session, started_ms)
