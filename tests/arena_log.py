"""Generated drafts and matches, written as each era of Arena's Player.log has them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pipeline.bots.drafts import Drafts
from pipeline.logs.seat import Pick
from tests.logs import seat_picks

Era = Literal["2020", "2021", "2024", "2025", "2026-early", "2026"]  # two cards a pick need 2025 or later

_LOGGER = "[UnityCrossThreadLogger]"


@dataclass(frozen=True)
class Event:
    """One entry into an event. With no `draft_id` the draft is against bots."""

    name: str = "PremierDraft_GEN_20250107"
    draft_id: str | None = "draft-1"
    course_id: str = "course-1"
    era: Era = "2026"


def arena_log(*parts: Sequence[str], account: str | None = "ACCOUNT") -> str:
    """A session of the client, from `draft_lines` and `match_lines`."""
    login = {"authenticateResponse": {"clientId": account, "screenName": "Drafter0", "sessionId": "TICKET"}}
    lines = ["DETAILED LOGS: ENABLED", f"{_LOGGER}1/13/2025 6:30:00 PM", json.dumps(login) if account else ""]
    return "\r\n".join([*lines, *(line for part in parts for line in part), ""])


def draft_lines(drafts: Drafts, row: int, arena_ids: Sequence[int], event: Event) -> list[str]:
    """From the join to the completion. In `2026-early` the first pack is nowhere, as in the real client."""
    picks = seat_picks(drafts, row, [int(id_) for id_ in arena_ids])
    lines = [_request(event, "Event.Join", {"EventName": event.name}), _course(event, CardPool=[])]
    if event.draft_id is None:
        return [*lines, *_bot_lines(picks, event)]
    lines += (line for pick in picks for line in _human_lines(pick, event))
    if (drafts.picks[row] >= 0).all():
        label = "Event.CompleteHumanDraft" if event.era == "2020" else "Draft.CompleteDraft"
        pool = [card for pick in picks for card in pick.taken]
        lines += [_request(event, label, {"EventName": event.name}), _course(event, CardPool=pool)]
    return lines


def match_lines(event: Event, results: Sequence[bool | None]) -> list[str]:
    """A match for each result (None is a draw), from either seat in turn, and then the course's score."""
    lines = []
    for number, is_win in enumerate(results):
        seat = number % 2 + 1
        match_id = f"{event.course_id}-match-{number}"
        winner = {} if is_win is None else {"winningTeamId": seat if is_win else 3 - seat}
        players = [
            {"playerName": f"Drafter{side}", "systemSeatId": side, "teamId": side, "eventId": event.name}
            for side in (1, 2)
        ]
        room = {
            "gameRoomConfig": {"reservedPlayers": players, "matchId": match_id},
            "finalMatchResult": {
                "matchId": match_id,
                "resultList": [{"scope": f"MatchScope_{scope}"} | winner for scope in ("Game", "Match")],
            },
        }
        connected = {"type": "GREMessageType_ConnectResp", "systemSeatIds": [seat]}
        stamp = str(1_736_800_000_000 + 900_000 * number)
        lines += [
            json.dumps({"greToClientEvent": {"greToClientMessages": [connected]}}),
            json.dumps({"timestamp": stamp, "matchGameRoomStateChangedEvent": {"gameRoomInfo": room}}),
        ]
    score = {"CurrentWins": results.count(True), "CurrentLosses": results.count(False)}
    return [*lines, _course(event, **{key: count for key, count in score.items() if count})]


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _request(event: Event, label: str, fields: dict[str, Any]) -> str:
    """`label` is spelt as in 2020, with a dot."""
    if event.era == "2020":
        fields = {"method": label, "params": {key[0].lower() + key[1:]: item for key, item in fields.items()}}
    else:
        label = label.replace(".", "_" if event.era in ("2021", "2024") else "")
        fields = {"Type": 600, "Payload": _compact(fields)} if event.era == "2021" else fields
    return f"{_LOGGER}==> {label} {_compact({'id': 'request', 'request': _compact(fields)})}"


def _course(event: Event, **fields: Any) -> str:
    fields["InternalEventName"] = event.name
    if event.era == "2020":
        return f"{_LOGGER}<== Event.Join {_compact({'payload': {'Id': event.course_id} | fields})}"
    return _compact({"CourseId": event.course_id, "CurrentModule": "DeckSelect"} | fields)


def _human_lines(pick: Pick, event: Event) -> Iterator[str]:
    draft_id = event.draft_id
    pack = pick.pack_number
    number = pick.pick_number
    first = pick.taken[0]
    if pick.pack and ((pack, number) != (1, 1) or event.era == "2026"):
        cards = ",".join(map(str, pick.pack))
        notice = {"draftId": draft_id, "SelfPick": number, "SelfPack": pack, "PackCards": cards}
        yield f"{_LOGGER}Draft.Notify {_compact(notice)}"
    place = {"DraftId": draft_id, "PackNumber": pack, "PickNumber": number}
    telemetry = place | {
        "EventId": event.name,
        "PickGrpId": first,
        "CardsInPack": pick.pack,
        "AutoPick": pick.is_auto_pick,
    }
    if event.era == "2020":
        strings = {key: str(item) for key, item in (place | {"CardId": first}).items()}
        yield _request(event, "Draft.MakeHumanDraftPick", strings)
        yield _request(event, "Log.BI", {"MessageName": "HumanDraft.PickMade", "PayloadObject": telemetry})
        return
    forms: dict[str, dict[str, Any]] = {
        "2021": {"GrpId": first},
        "2024": {"GrpId": first},
        "2025": {"GrpId": 0, "GrpIds": pick.taken},
    }
    taken = forms.get(event.era, {"GrpIds": pick.taken})
    yield _request(
        event, "Event.PlayerDraftMakePick", {"DraftId": draft_id, "Pack": pack, "Pick": number} | taken
    )
    if event.era in forms:
        yield _request(event, "LogBusinessEvents", telemetry)


def _bot_lines(picks: Sequence[Pick], event: Event) -> Iterator[str]:
    pool: list[str] = []
    place: dict[str, Any] = {}

    def status(state: str, pack: Sequence[object]) -> str:
        payload = place | {
            "DraftStatus": state,
            "DraftPack": list(map(str, pack)),
            "PickedCards": sorted(pool),
        }
        return _compact({"CurrentModule": "BotDraft", "Payload": _compact(payload)})

    for pick in picks:
        place = {
            "EventName": event.name,
            "PackNumber": pick.pack_number - 1,
            "PickNumber": pick.pick_number - 1,
        }
        yield status("PickNext", pick.pack)
        cards = list(map(str, pick.taken))
        taken: dict[str, Any] = (
            {"CardId": cards[0]} if event.era < "2025" else {"CardId": None, "CardIds": cards}
        )
        yield _request(event, "BotDraft.DraftPick", {"EventName": event.name, "PickInfo": place | taken})
        pool += cards
    yield status("Completed", ())
