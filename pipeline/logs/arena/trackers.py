"""Follows drafts and match results through an Arena log.

Packs and picks are joined by their place in the draft, never by their order in the log.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from pipeline.errors import RefusedFileError
from pipeline.logs.arena.messages import (
    PACK_KEYS,
    PACK_NUMBER_KEYS,
    PICK_NUMBER_KEYS,
    ArenaMessage,
    MessageFields,
)
from pipeline.logs.seat import MAX_PACK, MAX_ROUNDS, Pick, holds

MAX_DRAFTS = 20_000

_SET_CODE = re.compile(r"_((?!\d{3})[A-Z0-9]{3})(?=_|$)")
_CUBE_NAME = re.compile(r"CubeDraft_(?!Trad)([A-Za-z]+?)(?:Traditional|Trad)?(?:_|$)")
_JOINS = ("eventjoin", "eventjoinpodmaking")
_COMPLETIONS = ("eventcompletehumandraft", "draftcompletedraft")

Place = tuple[int, int]  # pack and pick, from 1
Ids = tuple[int, ...]


@dataclass
class EventEntry:
    """One entry into an event."""

    event_name: str | None = None
    course_id: str | None = None


@dataclass
class ArenaDraft:
    draft_id: str | None  # a draft against bots has none
    entry: EventEntry
    packs: dict[Place, Ids] = field(default_factory=dict)
    taken: dict[Place, Ids] = field(default_factory=dict)
    auto_picks: dict[Place, bool] = field(default_factory=dict)
    pools: dict[Place, Ids] = field(default_factory=dict)  # before each bot pack, and at the end
    final_pool: Ids = ()
    cards_per_pick: int | None = None
    is_finished: bool = False
    drafted_at: datetime | None = None
    account: str | None = None
    rank: str | None = None

    def take(self, place: Place, cards: Ids) -> None:
        """Record a pick, unless it is telemetry's repeat, which names only the first of two cards.

        A request for a card that is not in the pack was rejected, and so replaces no pick.
        """
        earlier = self.taken.get(place, ())
        pack = self.packs.get(place, ())
        is_rejected = earlier and holds(pack, earlier) and not holds(pack, cards)
        if not is_rejected and not holds(earlier, cards):
            self.taken[place] = cards

    def picks(self) -> list[Pick]:
        """List the picks in order. A pack that lacks the card taken from it counts as unseen."""
        picks = []
        for place in sorted(self.packs.keys() | self.taken.keys()):
            taken = self.taken.get(place, ())
            pack = self.packs.get(place, ())
            picks.append(Pick(*place, taken, pack if holds(pack, taken) else (), self.auto_picks.get(place)))
        return picks

    @property
    def pool(self) -> list[int]:
        return [card for cards in self.taken.values() for card in cards]

    @property
    def earlier_pool(self) -> list[int]:
        """The cards taken before the log's first pick, where a bot pack tells of them."""
        if not self.pools:
            return []
        place = min(self.pools)
        logged = Counter(card for at, cards in self.taken.items() if at < place for card in cards)
        return list((Counter(self.pools[place]) - logged).elements())


def set_code_of(event_name: str) -> str | None:
    """Read the set from an event's name. A cube gets 17Lands' name for it, so that their drafts are one set."""
    if "cube" in event_name.lower():
        named = _CUBE_NAME.search(event_name)
        return f"CUBE - {named[1].upper()}" if named and named[1] != "Arena" else "CUBE"
    code = _SET_CODE.search(event_name)
    return code[1] if code else None


class DraftTracker:
    """Follows any number of drafts through one log."""

    def __init__(self) -> None:
        self.drafts: list[ArenaDraft] = []
        self._by_id: dict[str, ArenaDraft] = {}
        self._against_bots: dict[str | None, ArenaDraft] = {}  # the latest of each event
        self._open_courses: dict[str, str] = {}  # by event; an account has one at a time
        self._joined: str | None = None  # an event that no draft has claimed yet
        self._latest: ArenaDraft | None = None
        self._requested: Place | None = None  # in that draft, if its last message was a pick

    def read(self, message: ArenaMessage) -> ArenaDraft | None:
        """Take in a message, and return the draft whose pack or pick it is, if it is one."""
        fields = message.fields
        if message.request in _JOINS:
            self._join(fields.text("eventname", "queueid"))
        elif message.request in _COMPLETIONS and self._latest:
            self._complete(self._latest, fields)
        for course in [fields, *fields.each("courses"), *fields.each("payload")]:
            self._course(course)

        pack_number = fields.number(*PACK_NUMBER_KEYS, below=MAX_ROUNDS)
        pick_number = fields.number(*PICK_NUMBER_KEYS, below=MAX_PACK)
        if pack_number is None or pick_number is None:
            return None
        pack = fields.ids(*PACK_KEYS)
        taken = fields.ids("grpids", "pickgrpids", "cardids", "grpid", "pickgrpid", "cardid")
        draft_id = fields.text("draftid")
        if draft_id and ":" not in draft_id:
            place = (pack_number, pick_number)
            draft = self._human_draft(draft_id, place, fields) if min(place) and (pack or taken) else None
        elif "selfpack" in fields:  # a rejected pick's reply, which says what the table still waits for
            if self._latest and self._requested == (pack_number, pick_number):
                self._latest.taken.pop(self._requested, None)
            return None
        elif "draftpack" in fields or "pickinfo" in fields or draft_id:
            place = (pack_number + 1, pick_number + 1)
            draft = self._bot_draft(place, pack, taken, fields)
        else:
            return None
        if draft:
            if pack:
                draft.packs[place] = pack
            draft.take(place, taken)
            self._requested = place if taken and draft is self._latest else None
            is_auto_pick = fields.flag("autopick")
            if is_auto_pick is not None:
                draft.auto_picks[place] = is_auto_pick
        return draft

    def _join(self, event_name: str | None) -> None:
        """Note the event joined. A player can enter another between paying for a draft and sitting down to it."""
        if event_name and ("draft" in event_name.lower() or "draft" not in (self._joined or "").lower()):
            self._joined = event_name

    def _complete(self, draft: ArenaDraft, request: MessageFields) -> None:
        if not (draft.is_finished or request.flag("isbotdraft")):
            self._name(draft, request.text("eventname"))
            draft.is_finished = True

    def _name(self, draft: ArenaDraft, event_name: str | None) -> None:
        if event_name and event_name != draft.entry.event_name:
            draft.entry = EventEntry(event_name, self._open_courses.get(event_name))

    def _course(self, course: MessageFields) -> None:
        """Tie a course to a draft by its event or its pool, since course lists cover every open event."""
        event_name = course.text("internaleventname")
        course_id = course.text("courseid", "id")
        if not event_name or not course_id:
            return
        pool = course.ids("cardpool")
        if pool:
            self._open_courses.pop(event_name, None)
        else:
            self._open_courses[event_name] = course_id
        for draft in filter(None, (self._latest, self._against_bots.get(event_name))):
            if (
                pool
                and not draft.final_pool
                and _is_course_of(draft, EventEntry(event_name, course_id), pool)
            ):
                draft.entry = EventEntry(event_name, course_id)
                draft.final_pool = pool

    def _human_draft(self, draft_id: str, place: Place, fields: MessageFields) -> ArenaDraft:
        if draft_id not in self._by_id:
            joined = self._joined
            self._joined = None
            is_plausible = place <= (1, 2) or "draft" in (joined or "").lower()
            self._by_id[draft_id] = self._start(draft_id, joined if is_plausible else None)
        self._latest = self._by_id[draft_id]
        self._name(self._latest, fields.text("eventid"))
        return self._latest

    def _bot_draft(self, place: Place, pack: Ids, taken: Ids, fields: MessageFields) -> ArenaDraft | None:
        """Find or start a draft against bots. Its id up to 2021, `account:event:Draft`, must not be kept."""
        event_name = (
            fields.text("eventname") or "".join((fields.text("draftid") or "").split(":")[1:2]) or None
        )
        draft = self._against_bots.get(event_name)
        if not pack and not taken:
            if draft and "complete" in (fields.text("draftstatus") or "").lower():
                draft.is_finished = True
                draft.final_pool = fields.ids("pickedcards")
                draft.pools[MAX_ROUNDS, MAX_PACK] = draft.final_pool
            return None
        course_id = self._open_courses.get(event_name or "")
        if draft is None or _is_another_draft(draft, place, pack, course_id):
            if draft and event_name and course_id == draft.entry.course_id:
                self._open_courses.pop(event_name, None)
            self._joined = None if self._joined == event_name else self._joined
            draft = self._start(None, event_name)
            self._against_bots[event_name] = draft
        if pack:
            draft.pools[place] = fields.ids("pickedcards")
            draft.cards_per_pick = draft.cards_per_pick or fields.number("numcardstopick", below=MAX_PACK)
        return draft

    def _start(self, draft_id: str | None, event_name: str | None) -> ArenaDraft:
        if len(self.drafts) == MAX_DRAFTS:
            raise RefusedFileError(f"it holds over {MAX_DRAFTS:,} drafts, the limit for one log. Split it.")
        self.drafts.append(
            ArenaDraft(draft_id, EventEntry(event_name, self._open_courses.pop(event_name or "", None)))
        )
        return self.drafts[-1]


def _is_another_draft(draft: ArenaDraft, place: Place, pack: Ids, course_id: str | None) -> bool:
    """Tell whether a bot pack starts a new draft. A place that comes again does so only with another pack."""
    if not pack:
        return False
    if place in draft.packs:
        return sorted(pack) != sorted(draft.packs[place])
    if draft.is_finished or (course_id and draft.entry.course_id not in (None, course_id)):
        return True
    return place == (1, 1) and max(draft.packs.keys() | draft.taken.keys()) > (1, 2)


def _is_course_of(draft: ArenaDraft, entry: EventEntry, pool: Ids) -> bool:
    if draft.entry.course_id:
        return draft.entry.course_id == entry.course_id
    is_named = draft.entry.event_name == entry.event_name
    return len(draft.pool) >= (1 if is_named and draft.is_finished else 5) and holds(pool, draft.pool)


@dataclass(frozen=True)
class MatchResult:
    account: str | None
    event_name: str | None
    played_at: datetime | None
    is_win: bool | None
    games_won: int
    games_lost: int


@dataclass(frozen=True)
class CourseScore:
    account: str | None
    event_name: str
    wins: int
    losses: int


class ResultTracker:
    def __init__(self) -> None:
        self.matches: dict[str, MatchResult] = {}
        self.courses: dict[str, CourseScore] = {}
        self.unseated: set[str] = set()  # matches in which the player's side is unknown
        self.has_bad_time = False
        self._seat: int | None = None
        self._rooms: dict[str | None, MessageFields] = {}  # the latest only

    def read(self, fields: MessageFields, account: str | None) -> None:
        for message in fields.within("gretoclientevent").each("gretoclientmessages"):
            if message.text("type") == "GREMessageType_ConnectResp":
                self._seat = next(iter(message.ids("systemseatids")), None)
        room = fields.within("matchgameroomstatechangedevent", "gameroominfo")
        config = room.within("gameroomconfig")
        result = room.within("finalmatchresult")
        if config.each("reservedplayers"):
            self._rooms = {config.text("matchid") or result.text("matchid"): config}
        match_id = result.text("matchid") or (result.values and config.text("matchid"))
        if match_id:
            self._match(match_id, result, account, fields.time())
            self.has_bad_time |= fields.has_time() and not fields.time()
        for course in [fields, *fields.each("courses"), *fields.each("payload")]:
            self._course(course, account)

    def _match(
        self, match_id: str, result: MessageFields, account: str | None, time: datetime | None
    ) -> None:
        seat = self._seat
        self._seat = None
        config = self._rooms.get(match_id, MessageFields({}))
        players = config.each("reservedplayers")
        own = [player for player in players if account and player.text("userid") == account]
        if len(own) != 1:
            own = [player for player in players if seat and player.number("systemseatid") == seat]
        team = own[0].number("teamid") if own else None
        if team is None:
            if match_id not in self.matches:
                self.unseated.add(match_id)
            return

        def winners(scope: str) -> list[int | None]:
            entries = result.each("resultlist")
            return [entry.number("winningteamid") for entry in entries if entry.text("scope") == scope]

        match_winners = winners("MatchScope_Match")
        game_winners = winners("MatchScope_Game")
        games = [winner == team for winner in game_winners[:99] if winner]
        for winner in match_winners:
            self.matches[match_id] = MatchResult(
                account=account or own[0].text("userid"),
                event_name=own[0].text("eventid") or config.text("eventid"),
                played_at=time,
                is_win=winner == team if winner else None,
                games_won=games.count(True),
                games_lost=games.count(False),
            )

    def _course(self, course: MessageFields, account: str | None) -> None:
        """Record a course's score. Since 2026 a zero is left out; up to 2021 the score sat in a module."""
        event_name = course.text("internaleventname")
        course_id = course.text("courseid", "id")
        if not event_name or not course_id:
            return
        score = course.within("moduleinstancedata", "winlossgate")
        score = score if score.values else course
        wins = score.number("currentwins") or 0
        losses = score.number("currentlosses") or 0
        known = self.courses.get(course_id)
        if known is None or wins + losses >= known.wins + known.losses:
            self.courses[course_id] = CourseScore(account, event_name, wins, losses)
