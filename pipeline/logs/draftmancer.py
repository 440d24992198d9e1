"""Draftmancer's JSON log of a whole pod."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError
from pydantic.alias_generators import to_camel

from pipeline.cards.card import COLORS
from pipeline.errors import RefusedFileError
from pipeline.logs.schema import CARD_FACTS, Batch, Document, Reader, Rows
from pipeline.logs.seat import (
    MAX_NAME,
    MAX_PACK,
    MAX_ROUNDS,
    Pick,
    add_draft,
    commonest,
    draftmancer_pod_id,
    joined_set_code,
    wheel,
)
from pipeline.text.decode import read_text
from pipeline.text.nested import load_json
from pipeline.text.values import epoch_time

MAX_BYTES = 32 << 20
MAX_SEATS = 250
MAIN_SET_SHARE = 0.6  # of a round's cards; where no set has as many, the draft is a cube

_SIGN = re.compile(r'"(?:sessionID|setRestriction|carddata|pickNum)"\s*:|"boosters"\s*:\s*\[\s*\[')
_KIND = re.compile(r"[A-Za-z ]{1,30}")


class _DraftmancerModel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True)


class _DraftmancerCard(_DraftmancerModel):
    model_config = ConfigDict(alias_generator=None)

    name: str = Field(min_length=1, max_length=MAX_NAME)
    set: str | None = None
    collector_number: str | None = None
    oracle_id: str | None = None
    rarity: str | None = None
    colors: list[str] | None = None
    mana_cost: str | None = None
    cmc: Annotated[FiniteFloat, Field(ge=0)] | None = None
    type: str | None = None
    subtypes: list[str] | None = None
    back: object = None

    @property
    def is_split(self) -> bool:
        """Whether either half can be cast alone, as against an adventure or a second face."""
        return not self.back and (self.type in ("Instant", "Sorcery") or "Room" in (self.subtypes or ()))

    def front(self, halves: str) -> str:
        return halves if self.is_split or not self.type else halves.split(" // ")[0]


class _DraftmancerPick(_DraftmancerModel):
    booster: list[str] = Field(max_length=MAX_PACK)
    pick: list[int] | int  # indexes into `booster`
    burn: object = None  # more of them
    pack_num: Annotated[int, Field(ge=0, lt=MAX_ROUNDS)] | None = None  # these two came with version 2.1
    pick_num: Annotated[int, Field(ge=0, lt=MAX_PACK)] | None = None


class _DraftmancerUser(_DraftmancerModel):
    is_bot: bool = False
    picks: list[_DraftmancerPick] = Field([], max_length=MAX_PACK * 10)


class _DraftmancerLog(_DraftmancerModel):
    session: str = Field("", alias="sessionID")
    time: int | object = Field(None, union_mode="left_to_right")
    boosters: list[object] = []
    carddata: dict[str, _DraftmancerCard] = {}
    users: dict[str, _DraftmancerUser] = Field(max_length=MAX_SEATS)


def recognises(head: str) -> bool:
    return head.lstrip().startswith("{") and bool(_SIGN.search(head))


def read(document: Document) -> Iterator[Batch]:
    with document.open() as stream:
        log = _validated(load_json(read_text(stream, MAX_BYTES)))
    rows = Rows()
    names = {key: card.front(card.name) for key, card in log.carddata.items()}
    humans = [user for user in log.users.values() if not user.is_bot]
    own = [_before_bot_took_over(user.picks, log.boosters) for user in humans]
    by_bots = sum(len(user.picks) for user in humans) - sum(map(len, own))
    if by_bots:
        rows.note("Picks were set aside because a bot made them for a player who had left.", by_bots)
    placed = [_picks(logged, names) for logged in own]
    seats = [_one_card_each(picks) for picks in placed if picks]
    time = epoch_time(log.time) if isinstance(log.time, int) else None
    if log.time is not None and not time:
        rows.note_bad_time()
    pod_id = draftmancer_pod_id(log.session, log.time) if log.time else None
    sets_of_cards = {names[key]: card.set for key, card in log.carddata.items()}
    pod = {
        "source": "draftmancer",
        "pod_id": pod_id,
        "set_code": _set_code(seats, sets_of_cards),
        "drafted_at": time,
        "is_against_bots": 2 * len(humans) <= len(log.users),
        "pod_size": len(log.users) if len(log.users) > 1 else wheel(seats[0] if seats else ()),  # an import
    }
    for draft, picks in enumerate(seats):
        dealt = len(log.boosters) // len(log.users)
        rounds = {"rounds": dealt} if picks[-1].pack_number <= dealt <= MAX_ROUNDS else {}
        add_draft(rows, draft, picks, **pod, **rounds)
    for name, card in {names[key]: card for key, card in log.carddata.items()}.items():
        _add_facts(rows, name, card)
    set_aside = sum(map(len, own)) - sum(map(len, placed))
    if set_aside:
        rows.note(
            "Picks were set aside because they are repeated or name cards that the log lacks.", set_aside
        )
    if not all(user.picks for user in humans):
        rows.note("Some players have no picks in this log. Download it again after the owner shares it.")
    yield from rows.flush()


def _validated(data: object) -> _DraftmancerLog:
    kind = data.get("type", "Draft") if isinstance(data, dict) else "Draft"
    if str(kind).strip().lower() != "draft":
        named = f"a {kind}" if isinstance(kind, str) and _KIND.fullmatch(kind) else "another kind of game"
        raise RefusedFileError(
            f"this Draftmancer log is of {named}, which is not a booster draft. Move it out of the folder."
        )
    try:
        return _DraftmancerLog.model_validate(data)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = fault["loc"]
        limits = fault.get("ctx", {})
        steps = map(str, place[:1] + place[2:])  # the second is a key, which could name a user
        fields = ".".join(filter(str.isidentifier, steps))
        limit = limits.get("max_length") or limits.get("lt")
        cause = f"is over the limit of {limit:,} in `{fields}`" if limit else f"has no usable `{fields}`"
        raise RefusedFileError(f"this Draftmancer log {cause}. Download it again from Draftmancer.") from None


def _before_bot_took_over(logged: list[_DraftmancerPick], dealt: list[object]) -> list[_DraftmancerPick]:
    """Keep a seat's picks up to where a bot replaced its player, whose picks are numbered one too high."""
    for count, (last, entry) in enumerate(zip([None, *logged], logged, strict=False)):
        if last and entry.pack_num == last.pack_num:
            gone = sum(len(indexes) for indexes in (last.pick, last.burn) if isinstance(indexes, list))
            is_next = len(entry.booster) == len(last.booster) - gone
            is_bots = is_next and entry.pick_num == (last.pick_num or 0) + 2
        elif dealt:
            is_bots = entry.pick_num == 1 and entry.booster in dealt
        else:
            is_full = logged[0].pick_num == 0 and len(entry.booster) == len(logged[0].booster)
            is_bots = entry.pick_num == 1 and is_full
        if is_bots:
            return logged[:count]
    return logged


def _picks(logged: Sequence[_DraftmancerPick], names: Mapping[str, str]) -> list[Pick]:
    picks: dict[tuple[int, int], Pick] = {}
    pack_number = pick_number = size = 0
    for entry in logged:
        if entry.pack_num is not None and entry.pick_num is not None:
            pack_number = entry.pack_num + 1
            pick_number = entry.pick_num + 1
        elif len(entry.booster) >= size or not pack_number:
            pack_number = pack_number + 1
            pick_number = 1
        else:
            pick_number += 1
        size = len(entry.booster)
        indexes = dict.fromkeys([entry.pick] if isinstance(entry.pick, int) else entry.pick)
        if indexes and all(0 <= i < size for i in indexes) and all(key in names for key in entry.booster):
            pack = tuple(names[key] for key in entry.booster)
            pick = Pick(pack_number, pick_number, tuple(pack[i] for i in indexes), pack)
            picks.setdefault((pack_number, pick_number), pick)
    return [picks[place] for place in sorted(picks)]


def _one_card_each(picks: list[Pick]) -> list[Pick]:
    """Split a pick of two cards in two, for drafts such as Double Masters where only a pack's first takes two."""
    if commonest(len(pick.taken) for pick in picks) != 1:
        return picks
    split = []
    for _, round_ in groupby(picks, lambda pick: pick.pack_number):
        extra = 0
        for pick in round_:
            pack = list(pick.pack)
            for position, card in enumerate(pick.taken):
                split.append(
                    Pick(pick.pack_number, pick.pick_number + extra + position, (card,), tuple(pack))
                )
                pack.remove(card)
            extra += len(pick.taken) - 1
    return split


def _set_code(seats: Sequence[Sequence[Pick]], sets: Mapping[str, str | None]) -> str | None:
    """Infer the set from the cards, because `setRestriction` names a set even for a cube."""
    rounds: dict[int, set[str]] = {}
    for picks in seats:
        for pick in picks:
            rounds.setdefault(pick.pack_number, set()).update(map(str, pick.pack))
    codes = []
    for _, cards in sorted(rounds.items()):
        [(code, count)] = Counter(sets[card] for card in cards).most_common(1)
        if not code:
            return None
        if count < MAIN_SET_SHARE * len(cards) or not re.fullmatch(r"[A-Za-z0-9]{2,5}", code):
            return "CUBE"
        codes.append(code.upper())
    return joined_set_code(codes)


def _add_facts(rows: Rows, name: str, card: _DraftmancerCard) -> None:
    if card.type:
        rows.add(
            CARD_FACTS,
            card=rows.card(name),
            rarity=card.rarity,
            colors="".join(color for color in COLORS if color in (card.colors or ())),
            mana_cost=card.front(card.mana_cost or ""),
            mana_value=card.cmc,
            type_line=" — ".join(filter(None, (card.type, " ".join(card.subtypes or ())))),
            printing_set=card.set and card.set.upper(),
            collector_number=card.collector_number,
            oracle_id=card.oracle_id,
        )


READER = Reader("draftmancer", 2, recognises, read, "Draftmancer logs")
