import json

import pytest

from pipeline.errors import RefusedFileError
from tests.draftmancer_log import draftmancer_log
from tests.logs import NAMES, picks_in, random_pod, read_log
from tests.mtgo_log import mtgo_log

POD = random_pod()


@pytest.fixture
def log():
    return json.loads(draftmancer_log(POD, NAMES, "GEN"))


def read(log):
    return read_log(json.dumps(log, sort_keys=True))


@pytest.mark.parametrize(("bots", "is_against_bots"), [({0}, False), ({0, 2, 3, 4, 5, 6}, True)])
def test_bot_seats_are_left_out_but_count_in_the_pod(bots, is_against_bots):
    read = read_log(draftmancer_log(POD, NAMES, "GEN", bots))
    assert len(read["drafts"]) == 8 - len(bots)
    assert read.picks(0) == picks_in(POD, 1)
    assert {(d["pod_size"], d["is_against_bots"]) for d in read["drafts"]} == {(8, is_against_bots)}


def test_an_imported_log_of_one_seat_has_the_pod_size_that_its_packs_show(log):
    log["users"] = dict([next(iter(log["users"].items()))])
    log["boosters"] = []
    assert read(log).draft["pod_size"] == 8


def test_the_seats_of_a_pod_and_their_text_exports_share_a_pod_id(log):
    exported = read_log(mtgo_log(POD, 0, NAMES, "GEN", "draftmancer")).draft["pod_id"]
    assert exported is not None
    assert {draft["pod_id"] for draft in read(log)["drafts"]} == {exported}


def test_the_cards_and_not_the_set_restriction_tell_a_cube(log):
    assert read(log)["drafts"][0]["set_code"] == "GEN"
    for number, card in enumerate(log["carddata"].values()):
        card["set"] = f"s{number % 20:02}"
    assert read(log)["drafts"][0]["set_code"] == "CUBE"


@pytest.mark.parametrize(
    ("card", "name", "cost"),
    [
        ({"type": "Instant"}, "Up // Down", "{U} // {B}"),
        ({"type": "Enchantment", "subtypes": ["Room"]}, "Up // Down", "{U} // {B}"),
        ({"type": "Creature", "subtypes": ["Mouse"]}, "Up", "{U}"),
        ({"type": "Sorcery", "back": {"name": "Down"}}, "Up", "{U}"),
    ],
)
def test_the_logs_card_facts_name_the_front_face_unless_the_card_is_split(log, card, name, cost):
    log["carddata"]["card-0"] |= {
        "name": "Up // Down",
        "mana_cost": "{U} // {B}",
        "colors": ["B", "U"],
    } | card
    found = read(log)
    [facts] = found["card_facts"]
    assert found.spellings[facts["card"]] == name
    assert facts["mana_cost"] == cost
    assert facts["colors"] == "UB"


def test_a_first_pick_of_two_cards_among_single_picks_is_two_picks(log):
    packs = [([0, 1, 2, 3], [1, 0]), ([4, 5], [1]), ([6], [0])]
    picks = [{"booster": [f"card-{card + 4}" for card in pack], "pick": taken} for pack, taken in packs]
    log["users"] = {"user": {"picks": picks}}
    assert [(place, taken, len(pack)) for place, (taken, pack) in read(log).picks().items()] == [
        ((1, 1), ["Card 1"], 4),
        ((1, 2), ["Card 0"], 3),
        ((1, 3), ["Card 5"], 2),
        ((1, 4), ["Card 6"], 1),
    ]
    assert not read(log).notes


def test_a_pick_outside_its_pack_is_set_aside_and_counted(log):
    log["users"]["user-0"]["picks"][3]["pick"] = [-1]
    found = read(log)
    assert set(picks_in(POD, 0)) - set(found.picks()) == {(1, 4)}
    assert found["notes"][0]["rows_set_aside"] == 1


def test_seats_that_the_owner_has_not_shared_give_a_warning(log):
    del log["users"]["user-3"]["picks"]
    found = read(log)
    assert len(found["drafts"]) == 7
    assert "no picks" in found.notes


@pytest.mark.parametrize("kind", ["Grid Draft", "Minesweeper Draft", "Sealed"])
def test_other_games_are_refused_as_not_booster_drafts(log, kind):
    with pytest.raises(RefusedFileError, match=f"{kind}, which is not a booster draft"):
        read(log | {"type": kind})


def test_a_wrong_field_is_named_and_its_user_is_not(log):
    log["users"] = {"Ann": {"picks": [{"booster": 5, "pick": [0]}]}}
    with pytest.raises(RefusedFileError, match=r"`users\.picks\.booster`"):
        read(log)


@pytest.mark.parametrize("count", [1_736_793_000, 1_736_793_000_000, 638_723_898_000_000_000])
def test_the_time_is_read_in_any_unit(log, count):
    assert str(read(log | {"time": count})["drafts"][0]["drafted_at"]) == "2025-01-13 18:30:00"


def test_a_log_is_recognised_when_its_users_come_first():
    log = json.loads(draftmancer_log(random_pod(), NAMES, "GEN"))
    assert len(read_log(json.dumps({"users": log["users"]} | log, indent=4))["drafts"]) == 8


@pytest.mark.parametrize(("own", "has_boosters"), [(0, True), (14, True), (14, False), (20, True)])
def test_the_picks_of_a_bot_that_replaced_a_player_are_set_aside(log, own, has_boosters):
    if not has_boosters:
        del log["boosters"]
    for pick in log["users"]["user-0"]["picks"][own:]:
        pick["pickNum"] += 1
    del log["users"]["user-1"]["picks"][own]  # a gap is no bot
    found = read_log(json.dumps(log))
    expected = [count for count in (own, 41, *[42] * 6) if count]
    assert [len(found.picks(draft)) for draft in range(len(found["drafts"]))] == expected
    [note] = found["notes"]
    assert "a bot made them" in note["message"]
    assert note["rows_set_aside"] == 42 - own
