"""Arena's Player.log of every era, and the copies that draft tools make of it.

The log holds login tickets. Nothing of it is kept or quoted but card ids, event names and the ids of
drafts, courses and matches; the account id is kept as a hash.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict

from pipeline.errors import RefusedFileError
from pipeline.logs.arena.messages import ArenaMessage, account_in, message_in, stamp_in, time_of, whole_lines
from pipeline.logs.arena.trackers import ArenaDraft, DraftTracker, ResultTracker, set_code_of
from pipeline.logs.schema import COURSES, MATCHES, Batch, Document, Reader, Rows
from pipeline.logs.seat import MAX_PACK, MAX_ROUNDS, add_draft, commonest, holds, opaque, wheel
from pipeline.text.decode import lines

FREE_MESSAGES = 50_000
MESSAGES_EACH = 2_000  # for a draft or a match

_SIGN = re.compile(
    r"\[UnityCrossThreadLogger\]|DETAILED LOGS: |MTGA[/\\_]|Draft\.Notify |"
    r'"CurrentModule" ?:|"greToClientEvent"|"matchGameRoomStateChangedEvent"'
)
_DRAFT_LINE = re.compile(r"Draft\.Notify|MakePick|DraftPick|DraftPack")


def recognises(head: str) -> bool:
    return bool(_SIGN.search(head))


def read(document: Document) -> Iterator[Batch]:
    session = _ArenaLog()
    with document.open() as stream:
        for line in whole_lines(lines(stream)):
            session.read(line)
    yield from session.rows().flush()


class _ArenaLog:
    """What a log has said so far. Drafts and results from before it names an account are the first's."""

    def __init__(self) -> None:
        self._drafts = DraftTracker()
        self._results = ResultTracker()
        self._stamps: deque[str] = deque(maxlen=3)  # noise can look like one
        self._account: str | None = None
        self._first_account: str | None = None
        self._rank: str | None = None
        self._first_rank: str | None = None
        self._is_detail_off = False
        self._has_bad_time = False
        self._messages = self._damaged_lines = self._lines_past_limits = 0

    def read(self, line: str) -> None:
        stamp = stamp_in(line)
        if stamp:
            self._stamps.append(stamp)
        self._log_in(account_in(line))
        self._is_detail_off |= "DETAILED LOGS: DISABLED" in line
        message = message_in(line)
        if message:
            self._count_message()
            if message.fields.values:
                self._message(message)
            elif _DRAFT_LINE.search(line):
                self._damaged_lines += 1

    def _count_message(self) -> None:
        """Count a message, and refuse a log of far more than its drafts and matches explain: they are slow to read."""
        self._messages += 1
        if self._messages > FREE_MESSAGES + MESSAGES_EACH * (
            len(self._drafts.drafts) + len(self._results.matches)
        ):
            raise RefusedFileError(
                f"it has over {self._messages - 1:,} lines about drafts and matches, far more than it has of either. "
                "Remove the lines that are repeated or damaged."
            )

    def _log_in(self, account: str | None) -> None:
        if account and account != self._account:
            self._rank = None if self._account else self._rank
            self._account = account
            self._first_account = self._first_account or account

    def _message(self, message: ArenaMessage) -> None:
        fields = message.fields
        self._log_in(fields.within("authenticateresponse").text("clientid") or fields.text("playerid"))
        rank = fields.text("limitedclass")
        if rank:
            self._rank = rank.lower()
            self._first_rank = self._first_rank or rank.lower()
        self._results.read(fields, self._account)
        self._lines_past_limits += fields.is_past_limits()
        draft = self._drafts.read(message)
        if draft:
            draft.account = draft.account or self._account
            draft.rank = draft.rank or self._rank
            if not draft.drafted_at:
                stamped = (time_of(stamp) for stamp in reversed(self._stamps))
                draft.drafted_at = fields.time() or next(filter(None, stamped), None)
                self._has_bad_time |= not draft.drafted_at and (bool(self._stamps) or fields.has_time())

    def _key(self, account: str | None) -> str | None:
        account = account or self._first_account
        return opaque("arena", account) if account else None

    def rows(self) -> Rows:
        rows = Rows()
        for number, draft in enumerate(self._drafts.drafts):
            self._add_draft(rows, number, draft)
        for match_id, match in self._results.matches.items():
            rows.add(MATCHES, **asdict(match) | {"match_id": match_id, "account": self._key(match.account)})
        for course_id, course in self._results.courses.items():
            rows.add(
                COURSES, **asdict(course) | {"course_id": course_id, "account": self._key(course.account)}
            )
        if self._is_detail_off:
            rows.note(
                "Detailed logs were off, so Arena wrote no drafts. Turn on Options > Account > "
                "Detailed Logs (Plugin Support), and restart Arena."
            )
        if self._damaged_lines:
            rows.note(
                "Draft lines were set aside because their JSON is cut off or damaged.", self._damaged_lines
            )
        if self._lines_past_limits:
            rows.note(
                f"Packs or picks were set aside because they are over the limit of {MAX_ROUNDS} packs, "
                f"or of {MAX_PACK} cards in a pack.",
                self._lines_past_limits,
            )
        if self._has_bad_time or self._results.has_bad_time:
            rows.note_bad_time()
        unseated = len(self._results.unseated)
        if unseated:
            rows.note(
                "Matches were set aside because the log does not say which side was the player's.", unseated
            )
        return rows

    def _add_draft(self, rows: Rows, number: int, draft: ArenaDraft) -> None:
        picks = draft.picks()
        event_name = draft.entry.event_name
        score = self._results.courses.get(draft.entry.course_id or "")
        add_draft(
            rows,
            number,
            picks,
            source="arena",
            source_id=draft.draft_id,
            pod_id=draft.draft_id,
            set_code=event_name and set_code_of(event_name),
            event_type=event_name and event_name.partition("_")[0],
            event_name=event_name,
            drafted_at=draft.drafted_at,
            rank=draft.rank or self._first_rank,
            is_against_bots=draft.draft_id is None,
            pod_size=wheel(picks),
            cards_per_pick=draft.cards_per_pick or _cards_per_pick(draft),
            cards_left=0,
            account=self._key(draft.account),
            course_id=draft.entry.course_id,
            event_wins=score and score.wins,
            event_losses=score and score.losses,
            earlier_pool=[rows.card(card) for card in draft.earlier_pool] or None,
        )
        _add_warnings(rows, draft)


def _cards_per_pick(draft: ArenaDraft) -> int | None:
    """Infer the cards in a pick from how packs shrink, if they are seen to: telemetry names one card of two."""
    shrinkage = []
    for (pack_number, pick_number), pack in draft.packs.items():
        later = draft.packs.get((pack_number, pick_number + 1), ())
        if 0 < len(later) < len(pack):
            shrinkage.append(len(pack) - len(later))
    return commonest(shrinkage) or commonest(map(len, draft.taken.values()))


def _add_warnings(rows: Rows, draft: ArenaDraft) -> None:
    if len(draft.packs) > 1 and not draft.taken:
        rows.note(
            "Packs were found but no picks. Arena may have changed its log: keep it, and update draftcal."
        )
    strays = sum(
        place in draft.packs and not holds(draft.packs[place], cards) for place, cards in draft.taken.items()
    )
    if strays:
        rows.note("Packs were set aside because they lack the card that was taken from them.", strays)
    if draft.final_pool and not holds(draft.final_pool, draft.pool):
        rows.note("A draft's final pool lacks cards that the log shows as taken. The picks were kept.")


READER = Reader("arena", 3, recognises, read, "Arena logs")
