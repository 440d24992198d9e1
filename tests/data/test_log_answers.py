"""Every real client log gives the answers that were recorded for it."""

import json
from collections import Counter

import pytest

from pipeline.errors import RefusedFileError
from pipeline.logs.files import find_files
from tests.logs import read_log

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def answers(real_data):
    return json.loads((real_data / "reference" / "expected-logs.json").read_text(encoding="utf-8"))


@pytest.fixture
def logs(real_data, answers):
    """Each log under a folder, with its answers; a log that has none is an error."""

    def logs(folder):
        paths = [path for path in find_files([real_data / folder]) if "scryfall" not in path.name]
        assert paths
        return [(path, answers[path.relative_to(real_data).as_posix()]) for path in paths]

    return logs


def read(path):
    return read_log(path.read_bytes(), path.name)


def front(name):
    return name.split(" // ")[0]


def ends(log, draft=0):
    picks = log.picks(draft)
    return [picks[min(picks)][0], picks[max(picks)][0]]


@pytest.mark.parametrize("folder", ["logs/mtgo", "soi"])
def test_mtgo_logs_give_the_recorded_drafts(logs, folder):
    for path, answer in logs(folder):
        log = read(path)
        found = [
            (len(log.picks(n)), draft["pack_size"], *ends(log, n)) for n, draft in enumerate(log["drafts"])
        ]
        assert found == [
            (draft["picks"], draft["first_pack_size"], [draft["first_pick"]], [draft["last_pick"]])
            for draft in answer["drafts"]
            if draft["picks"]
        ], path.name
        assert not log.notes, path.name
        for draft in log["drafts"]:
            assert draft["pod_size"] == (4 if answer.get("players") == 4 else 8), path.name
            assert draft["drafted_at"], path.name
        for pick in log["picks"]:
            assert pick["pick_number"] + len(pick["pack"]) == log["drafts"][0]["pack_size"] + 1, path.name


def test_arena_logs_give_the_recorded_drafts(logs):
    for path, answer in logs("logs/arena"):
        log = read(path)
        picks = log.picks()
        found = {
            "drafts": len(log["drafts"]),
            "draft_ids": [draft["source_id"] for draft in log["drafts"] if draft["source_id"]],
            "event": log.draft["event_name"] if picks else None,
            "pick_events": len(picks),
            "cards_picked": len(log["picks"]),
            "picks_without_pack": [list(place) for place, (_, pack) in picks.items() if not pack],
            "packs_without_pick": [[pack["pack_number"], pack["pick_number"]] for pack in log["open_packs"]],
            "auto_picks": sum(bool(pick["is_auto_pick"]) for pick in log["picks"]),
            "matches": [
                {"event": match["event_name"], "result": "win" if match["is_win"] else "loss"}
                for match in log["matches"]
            ],
        }
        assert found == {key: answer[key] for key in found}, path.name
        if picks:
            assert ends(log) == [sorted(id_ for id_, _ in answer[key]) for key in ("first_pick", "last_pick")]
        if answer["opening_pack_size"]:
            assert log.draft["pack_size"] == answer["opening_pack_size"], path.name
        scores = [(course["event_name"], [course["wins"], course["losses"]]) for course in log["courses"]]
        assert all(record in scores for record in answer["last_course_record"].items()), path.name
        assert ("Detailed Logs" in log.notes) if "disabled" in path.name else not log.notes, path.name


def test_draftmancer_logs_give_the_recorded_human_seats(logs):
    for path, answer in logs("logs/draftmancer"):
        if answer["type"] != "Draft":
            with pytest.raises(RefusedFileError, match="not a booster draft"):
                read(path)
            continue
        log = read(path)
        found_seats = Counter(
            (len(log.picks(n)), *(front(taken[0]) for taken in ends(log, n)))
            for n in range(len(log["drafts"]))
        )
        human_seats = Counter(
            (user["picks"], front(user["first_pick"]), front(user["last_pick"]))
            for user in answer["users"]
            if not user["bot"]
        )
        assert found_seats == human_seats, path.name
        assert {(d["set_code"], d["pod_size"]) for d in log["drafts"]} == {("CUBE", answer["seats"])}
