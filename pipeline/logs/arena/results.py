"""The player's match results, and the running score of each entry into an event."""

from dataclasses import dataclass
from datetime import datetime

from pipeline.logs.arena.messages import Fields


@dataclass(frozen=True)
class Match:
    account: str | None
    event_name: str | None
    played_at: datetime | None
    is_win: bool | None
    games_won: int
    games_lost: int


@dataclass(frozen=True)
class Course:
    account: str | None
    event_name: str
    wins: int
    losses: int


class ResultTracker:
    def __init__(self) -> None:
        self.matches: dict[str, Match] = {}
        self.courses: dict[str, Course] = {}
        self.unseated: set[str] = set()  # matches in which the player's side is unknown
        self._seat: int | None = None
        self._rooms: dict[str | None, Fields] = {}  # the latest only

    def read(self, fields: Fields, account: str | None) -> None:
        for message in fields.within("gretoclientevent").each("gretoclientmessages"):
            if message.text("type") == "GREMessageType_ConnectResp":
                self._seat = next(iter(message.ids("systemseatids")), None)
        room = fields.within("matchgameroomstatechangedevent", "gameroominfo")
        config, result = room.within("gameroomconfig"), room.within("finalmatchresult")
        if config.each("reservedplayers"):
            self._rooms = {config.text("matchid") or result.text("matchid"): config}
        if match_id := result.text("matchid") or (result.values and config.text("matchid")):
            self._match(match_id, result, account, fields.time())
        for course in [fields, *fields.each("courses"), *fields.each("payload")]:
            self._course(course, account)

    def _match(self, match_id: str, result: Fields, account: str | None, time: datetime | None) -> None:
        seat, self._seat = self._seat, None
        config = self._rooms.get(match_id, Fields({}))
        players = config.each("reservedplayers")
        own = [player for player in players if account and player.text("userid") == account]
        if len(own) != 1:
            own = [player for player in players if seat and player.number("systemseatid") == seat]
        team = own[0].number("teamid") if own else None
        if team is None:
            if match_id not in self.matches:
                self.unseated.add(match_id)
            return
        winners = {
            scope: [
                entry.number("winningteamid")
                for entry in result.each("resultlist")
                if entry.text("scope") == scope
            ]
            for scope in ("MatchScope_Match", "MatchScope_Game")
        }
        games = [winner == team for winner in winners["MatchScope_Game"][:99] if winner]
        for winner in winners["MatchScope_Match"]:
            self.matches[match_id] = Match(
                account=account or own[0].text("userid"),
                event_name=own[0].text("eventid") or config.text("eventid"),
                played_at=time,
                is_win=winner == team if winner else None,
                games_won=games.count(True),
                games_lost=games.count(False),
            )

    def _course(self, course: Fields, account: str | None) -> None:
        """Since 2026 a zero is left out. Up to 2021 the score sat in a module of the course."""
        event_name, course_id = course.text("internaleventname"), course.text("courseid", "id")
        if not event_name or not course_id:
            return
        score = course.within("moduleinstancedata", "winlossgate")
        score = score if score.values else course
        wins, losses = score.number("currentwins") or 0, score.number("currentlosses") or 0
        known = self.courses.get(course_id)
        if known is None or wins + losses >= known.wins + known.losses:
            self.courses[course_id] = Course(account, event_name, wins, losses)
