import datetime as dt
import json
import random
from dataclasses import replace

import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.errors import RefusedFileError
from tests.arena_log import Event, arena_log, draft_lines, match_lines
from tests.logs import IDS, picks_in, random_pod, read_log

POD = random_pod()
PICKS = picks_in(POD, 0, IDS)
HUMAN = Event()
BOTS = Event("QuickDraft_GEN_20250107", draft_id=None)
BOTH = pytest.mark.parametrize("event", [HUMAN, BOTS], ids=["human", "bots"])


def lines(event=HUMAN, row=0, pod=POD):
    return draft_lines(pod, row, IDS, event)


def test_a_first_pick_with_no_pack_is_in_the_pool_and_is_no_choice():
    log = read_log(arena_log(lines(Event(era="2026-early"))))
    assert log.picks() == PICKS | {(1, 1): (PICKS[1, 1][0], None)}
    assert log.shape() == POD.shape


def test_two_drafts_in_one_log_leak_nothing():
    other = Event("PickTwoDraft_TWO_20250107", "draft-2", "course-2")
    pod = random_pod(DraftShape(14, 4, 3, 2))
    log = read_log(arena_log(lines()[:30], lines(other, pod=pod), lines()[30:]))
    assert [(d["source_id"], d["set_code"], d["event_type"], d["course_id"]) for d in log["drafts"]] == [
        ("draft-1", "GEN", "PremierDraft", "course-1"),
        ("draft-2", "TWO", "PickTwoDraft", "course-2"),
    ]
    assert [log.picks(0), log.picks(1), log.shape(1)] == [PICKS, picks_in(pod, 0, IDS), pod.shape]


def test_a_draft_with_no_join_does_not_take_the_event_of_the_one_before():
    log = read_log(arena_log(lines(), lines(replace(HUMAN, draft_id="draft-2"), row=1)[2:40]))
    assert [(d["event_name"], d["course_id"]) for d in log["drafts"]] == [
        (HUMAN.name, "course-1"),
        (None, None),
    ]


@pytest.mark.parametrize("has_second_join", [True, False])
def test_two_bot_drafts_of_one_event_are_told_apart(has_second_join):
    second = lines(replace(BOTS, course_id="course-2"), row=1)
    log = read_log(arena_log(lines(BOTS), second if has_second_join else second[2:]))
    assert [log.picks(0), log.picks(1)] == [PICKS, picks_in(POD, 1, IDS)]
    assert [draft["course_id"] for draft in log["drafts"]] == [
        "course-1",
        "course-2" if has_second_join else None,
    ]


@BOTH
def test_a_log_that_starts_mid_draft_is_read_with_true_pick_numbers(event):
    log = read_log("\n".join(lines(event)[42:-2]))
    assert log.picks().items() <= PICKS.items()
    assert min(log.picks()) == (2, 7)
    assert log.shape() == POD.shape


def test_a_draft_with_no_join_is_named_by_its_completion():
    draft = read_log("\n".join(lines()[42:])).draft
    assert draft["event_name"] == HUMAN.name
    assert draft["set_code"] == "GEN"
    assert draft["course_id"] == "course-1"


def test_a_resumed_bot_draft_tells_what_was_taken_before():
    log = read_log("\n".join(lines(BOTS)[11:]))
    earlier = sorted(log.spellings[card] for card in log.draft["earlier_pool"])
    assert earlier == sorted(PICKS[1, pick][0][0] for pick in range(1, 5))


@BOTH
def test_the_same_pack_announced_five_times_counts_once(event):
    log = read_log(arena_log([line for line in lines(event) for _ in range(5)]))
    assert len(log["drafts"]) == 1
    assert len(log["picks"]) == 42
    assert log.picks() == PICKS


@BOTH
def test_a_whole_draft_written_twice_counts_once(event):
    log = read_log(arena_log(lines(event), lines(event)))
    assert len(log["drafts"]) == 1
    assert log.picks() == PICKS


def test_packs_and_picks_are_joined_by_place_and_not_by_order():
    pod = random_pod(DraftShape(14, 4, 3, 2))
    shuffled = lines(Event(era="2025"), pod=pod)
    random.Random(1).shuffle(shuffled)
    assert read_log(arena_log(shuffled)).picks() == picks_in(pod, 0, IDS)


@BOTH
def test_packs_with_no_picks_give_a_warning(event):
    log = read_log(
        arena_log([line.replace("GrpIds", "New").replace("CardIds", "New") for line in lines(event)])
    )
    assert len(log["picks"]) == 0
    assert len(log["open_packs"]) == 42
    assert "Packs were found but no picks" in log.notes


@pytest.mark.parametrize(
    ("name", "set_code"),
    [
        ("MWM_GEN_BotDraft_20220712", "GEN"),
        ("CubeDraft_Powered_20251028", "CUBE - POWERED"),
        ("CubeDraft_PoweredTraditional_20261020", "CUBE - POWERED"),
        ("CubeDraft_Planar_Somewhere", "CUBE - PLANAR"),
        ("CubeDraft_Arena_20220812", "CUBE"),
        ("ArenaOpen_Day2_DraftOne_20240623", None),
        ("Jamboree_G3N_20990101", "G3N"),
        ("Jamboree", None),
    ],
)
def test_an_event_name_never_seen_before_is_still_a_draft(name, set_code):
    log = read_log(arena_log(lines(Event(name))[:-2]))
    assert log.picks() == PICKS
    assert log.draft["event_name"] == name
    assert log.draft["set_code"] == set_code


@BOTH
def test_an_archived_log_with_frame_numbers_reads_as_the_plain_one(event):
    text = arena_log(lines(event))
    framed = "".join(f"[{frame}] {line}" for frame, line in enumerate(text.splitlines(True)))
    assert read_log(framed) == read_log(text)
    assert read_log(framed).draft["drafted_at"] == dt.datetime(2025, 1, 13, 18, 30)


@pytest.mark.parametrize("gap", ["\n", " "])
@pytest.mark.parametrize("event", [replace(HUMAN, era="2020"), BOTS], ids=["human", "bots"])
def test_json_that_is_spread_over_lines_reads_as_if_on_one(event, gap):
    parts = (line.partition("{") for line in lines(event))
    spread = [label + gap + json.dumps(json.loads("{" + rest), indent=2) for label, _, rest in parts]
    assert read_log(arena_log(spread)) == read_log(arena_log(lines(event)))


def test_spread_json_that_is_cut_off_is_reported_and_swallows_nothing():
    log = read_log(arena_log(["==> Draft.MakePick(2):", "{", '  "params": {', *lines()]))
    assert log.picks() == PICKS
    assert "cut off or damaged" in log.notes


@pytest.mark.parametrize("screen_name", ["DraftFan", "Ann"])
def test_a_rejected_pick_is_no_pick_and_no_other_draft(screen_name):
    whole = lines()
    pack, pick = whole[4:6]
    (taken,), offered = PICKS[1, 2]
    wrong = pick.replace(str(taken), str(next(card for card in offered if card != taken)))
    waiting = {"PackCards": offered, "SelfPack": 1, "SelfPick": 2}
    reply = {"TableInfo": {"Players": [{"ScreenName": screen_name}]}, "PickInfo": waiting}
    rejected = [wrong, json.dumps(reply, separators=(",", ":"))]
    assert read_log(arena_log([*whole[:5], *rejected, *rejected, *whole[5:]])) == read_log(arena_log(whole))
    assert read_log(arena_log([*whole[:4], pack, *rejected])).picks() == {(1, 1): PICKS[1, 1]}
    assert read_log(arena_log([*whole[:6], pick.replace(str(taken), "5"), *whole[6:]])).picks() == PICKS


def test_other_events_that_are_listed_or_joined_do_not_name_the_draft():
    listed = json.dumps(
        {"Courses": [{"CourseId": "x", "InternalEventName": "TradDraft_ZZZ_1", "CardPool": [5]}]}
    )
    ladder = lines(Event("Ladder", course_id="ladder"))[:2]
    draft = read_log(arena_log(lines()[:2], ladder, [listed], lines()[2:20], [listed])).draft
    assert draft["event_name"] == HUMAN.name
    assert draft["course_id"] == "course-1"


def test_an_auto_pick_is_marked():
    pod = random_pod()
    pod.is_choice[0, 3] = False
    picks = read_log(arena_log(lines(Event(era="2024"), pod=pod)))["picks"]
    assert [pick["pick_number"] for pick in picks if pick["is_auto_pick"]] == [4]


def test_a_pack_that_lacks_its_pick_is_set_aside_and_counted():
    log = read_log(
        arena_log([line.replace(str(PICKS[1, 2][0][0]), "9") for line in lines()[4:5]], lines()[5:])
    )
    assert log.picks()[1, 2] == (PICKS[1, 2][0], None)
    assert log["notes"][0]["rows_set_aside"] == 1


def test_a_final_pool_that_disagrees_with_the_picks_gives_a_warning():
    assert "final pool" in read_log(arena_log(lines()[:-1], lines(row=1)[-1:])).notes


def test_a_bot_draft_of_2020_keeps_nothing_of_its_id():
    place = {"DraftId": "SECRET:QuickDraft_GEN_20200101:Draft", "PackNumber": 0, "PickNumber": 0}
    status = {"payload": place | {"DraftPack": ["5", "6"]}}
    pick = {"request": json.dumps({"params": place | {"cardId": "6"}})}
    log = read_log(
        arena_log([f"<== Draft.DraftStatus {json.dumps(status)}", f"==> Draft.MakePick {json.dumps(pick)}"])
    )
    assert log.picks() == {(1, 1): ([6], [5, 6])}
    assert log.draft["set_code"] == "GEN"
    assert "SECRET" not in repr(log)


@pytest.mark.parametrize(
    ("stamp", "meant"),
    [
        ("<11:21:06 12/29/21><08:37:29 12/06/21>", "2021-12-06 08:37:29"),
        ("<12072022 16:40:56>,", "2022-07-12 16:40:56"),
        ("[UnityCrossThreadLogger]13.01.2025 18:30:00\n", "2025-01-13 18:30:00"),
        ("[UnityCrossThreadLogger]2025/01/13 下午 06:30:00\n", "2025-01-13 18:30:00"),
        ("[UnityCrossThreadLogger]2025. 1. 13. 오후 6:30:00\n", "2025-01-13 18:30:00"),
        ("[UnityCrossThreadLogger]2025-01-13 6:30:00 p.m.\n", "2025-01-13 18:30:00"),
        (
            "[UnityCrossThreadLogger]1/2/2025 6:30:00 PM\n[UnityCrossThreadLogger]99/99/9999 1:00:00\n",
            "2025-01-02 18:30",
        ),
        ("[UnityCrossThreadLogger]3 assets at 88:99\n", None),
    ],
)
def test_no_date_and_no_noise_like_one_loses_the_draft(stamp, meant):
    log = read_log("\n".join(stamp + line for line in lines()))
    assert log.picks() == PICKS
    assert log.draft["drafted_at"] == (meant and dt.datetime.fromisoformat(meant))


def test_matches_are_scored_from_the_players_own_seat():
    log = read_log(arena_log(lines(), match_lines(HUMAN, [True, True, False, None, False, True])))
    assert [match["is_win"] for match in log["matches"]] == [True, True, False, None, False, True]
    assert {(m["event_name"], m["account"]) for m in log["matches"]} == {(HUMAN.name, log.draft["account"])}
    assert log.draft["event_wins"] == 3
    assert log.draft["event_losses"] == 2


def test_a_match_whose_side_is_unknown_is_set_aside_and_not_guessed():
    first, _, _, second, _ = match_lines(HUMAN, [True, False])
    log = read_log(arena_log([first, match_lines(HUMAN, [True])[1], second]))
    assert [match["is_win"] for match in log["matches"]] == [True]
    assert log["notes"][0]["rows_set_aside"] == 1


def test_the_account_key_is_the_same_in_every_log_and_follows_a_change_of_account():
    key = read_log(arena_log(lines(), account="ONE")).draft["account"]
    later = "[UnityCrossThreadLogger]1/14/2025 6:30:00 PM: Match to ONE: GreToClientEvent"
    both = arena_log([later], match_lines(HUMAN, [True]), account=None) + arena_log(
        match_lines(Event(course_id="course-2"), [True]), account="TWO"
    )
    first, second = (match["account"] for match in read_log(both)["matches"])
    assert first == key
    assert second != key


def test_no_name_account_id_or_ticket_reaches_the_rows():
    damaged = '[UnityCrossThreadLogger]Draft.Notify {"draftId":"TICKET'
    log = read_log(arena_log(lines(), match_lines(HUMAN, [True]), [damaged]))
    assert log["notes"][0]["rows_set_aside"] == 1
    assert not [secret for secret in ("TICKET", "ACCOUNT", "Drafter") if secret in repr(log)]


def test_a_log_without_details_names_the_setting():
    log = read_log("Mono path[0] = 'C:/MTGA/MTGA_Data/Managed'\nDETAILED LOGS: DISABLED\n")
    assert not log["drafts"]
    assert "Detailed Logs (Plugin Support)" in log.notes


def test_a_line_of_a_few_megabytes_is_no_obstacle():
    assert read_log(arena_log([json.dumps({"Drafts": ["x" * 30] * 90_000})], lines())).picks() == PICKS


@pytest.mark.parametrize("depth", [0, 1])
def test_json_nested_too_deep_is_refused_without_being_quoted(depth):
    nested = '{"TICKET":' * 5000
    line = json.dumps({"request": nested}) if depth else nested
    with pytest.raises(RefusedFileError, match="nested") as refusal:
        read_log(arena_log([f"Draft.Notify {line}"]))
    assert "TICKET" not in str(refusal.value)
