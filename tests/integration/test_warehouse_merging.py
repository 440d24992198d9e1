import datetime as dt
import hashlib
import pickle
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.cards.card import Card
from pipeline.demo.seventeenlands import Seat
from pipeline.errors import NotEnoughDataError, RefusedFileError
from pipeline.fingerprint import fingerprint
from pipeline.warehouse.temporary import read_drafts
from tests.arena_log import Event, arena_log, draft_lines
from tests.draftmancer_log import draftmancer_log
from tests.game_files import Games, write_games
from tests.logs import IDS, NAMES, random_pod
from tests.mtgo_log import mtgo_log
from tests.warehouses import ARENA_TABLE, CARDS, Warehouse, in_cohort, named, random_pods, without

POD = random_pod()


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path)


def nameless_log(drafts, row=0):
    """Today's MTGO puts the set's code only in the file's name."""
    return mtgo_log(drafts, row, NAMES, "GEN", "2023")


def test_a_newer_17lands_file_completes_drafts_updates_their_facts_and_stores_no_pick_twice(warehouse):
    warehouse.add_17lands("old", POD[:2], [Seat("a", rank="gold"), Seat("b", rank="gold")])
    warehouse.add_17lands("older", without(POD[2:3], slice(20, None)), [Seat("c")])
    warehouse.ingest()
    assert warehouse.column("SELECT is_complete FROM drafts ORDER BY draft_id") == [True, True, False]
    warehouse.add_17lands("new", POD[:4], [Seat("a", rank="mythic"), Seat("b"), Seat("c"), Seat("d")])
    assert warehouse.ingest().new_drafts == 1
    assert warehouse.column("SELECT rank FROM drafts ORDER BY draft_id") == ["mythic", None, None, None]
    assert in_cohort(warehouse.cohort()) == named(POD[:4], NAMES)
    assert warehouse.column("SELECT count(*) FROM listed_picks") == [4 * 42 + 20]


@pytest.mark.slow
def test_equal_picks_under_two_17lands_ids_are_two_drafts(warehouse):
    warehouse.add_17lands("twins", POD[np.array([0, 0])])
    assert warehouse.ingest().drafts_by_set == {"GEN": 2}


@pytest.mark.slow
def test_drafts_that_begin_alike_and_then_differ_are_two_even_with_a_stub_that_fits_both(warehouse):
    other = random_pod(seed=1)
    other.picks[:, :14] = POD.picks[:, :14]
    other.packs[:, :14] = POD.packs[:, :14]
    for name, drafts in {"a": POD, "b": other, "stub": without(POD, slice(3, None))}.items():
        warehouse.add(name, mtgo_log(drafts, 0, NAMES, "GEN"))
    assert warehouse.ingest().drafts_by_set == {"GEN": 2}
    assert sorted(in_cohort(warehouse.cohort())) == sorted(named(POD[:1], NAMES) + named(other[:1], NAMES))


@pytest.mark.parametrize("resumes_at", [10, 17])
@pytest.mark.slow
def test_an_mtgo_draft_in_two_logs_is_one_and_keeps_the_id_of_the_part_that_came_first(warehouse, resumes_at):
    warehouse.add("end", mtgo_log(without(POD, slice(resumes_at)), 0, NAMES, "GEN"))
    warehouse.ingest()
    first_id = warehouse.column("SELECT draft_id FROM drafts")
    warehouse.add("start", mtgo_log(without(POD, slice(17, None)), 0, NAMES, "GEN"))
    warehouse.ingest()
    assert warehouse.column("SELECT draft_id FROM drafts") == first_id
    assert in_cohort(warehouse.cohort()) == named(POD[:1], NAMES)


@pytest.mark.slow
def test_a_quick_draft_is_one_draft_wherever_its_log_is_cut(warehouse):
    pod = random_pod(seed=5)
    cuts = [(42, 42), (43, 43), (85, 85), (43, 44), (40, 46), (28, 22), (44, 42), (20, 26)]
    for row, (end, start) in enumerate(cuts):  # after the join, each pick is a pack's line and a pick's
        lines = draft_lines(pod, row, IDS, Event("QuickDraft_GEN_20250107", None, f"course-{row}"))
        parts = [lines[:end], lines[start:]]
        if row == 6:  # the client stopped before this pick reached the server, and the player chose again
            taken = pod.picks[row, 20]
            other = next(c for c in pod.packs[row, 20] if c != pod.picks[row, 20])
            parts = [[*lines[:43], lines[43].replace(str(IDS[taken]), str(IDS[other]))], lines[42:60]]
            parts.append(lines[60:])
        if row == 7:
            parts[1:] = lines[start:50], lines[54:]
        for number, part in enumerate(parts):
            warehouse.add(f"{row}-{number}.log", arena_log(part, account=None))
    warehouse.add("cards.csv", ARENA_TABLE)
    warehouse.configure(cohort={"include_bot_drafts": True})
    assert warehouse.ingest().drafts_by_set == {"GEN": 8}
    assert warehouse.column("SELECT picks FROM drafts ORDER BY picks") == [37, 39, 41, 42, 42, 42, 42, 42]
    assert named(pod[6:7], NAMES)[0] in in_cohort(warehouse.cohort())


@pytest.mark.slow
def test_an_arena_log_joins_its_17lands_row_once_the_ids_are_known(warehouse):
    warehouse.add_17lands(
        "public", without(POD[:1], [0], packs_only=True), [Seat("a", games=50, win_rate=0.7)]
    )
    warehouse.add("Player.log", arena_log(draft_lines(POD, 0, IDS, Event())))
    assert warehouse.ingest().drafts_by_set == {"GEN": 2}
    warehouse.add("cards.csv", ARENA_TABLE)
    warehouse.ingest()
    assert warehouse.rows("SELECT games, is_skilled FROM drafts") == [(50, True)]
    assert in_cohort(warehouse.cohort()) == named(POD[:1], NAMES)


@pytest.mark.slow
def test_the_hold_out_is_a_hash_of_the_id_and_keeps_a_pod_together(warehouse):
    warehouse.add_17lands("public", random_pods(5))
    for seed in range(100, 120):
        time = dt.datetime(2025, 1, 1, 0, seed - 100)
        warehouse.add(f"{seed}.json", draftmancer_log(random_pod(seed=seed), NAMES, "GEN", time=time))
    warehouse.ingest()
    for draft_id, is_holdout in warehouse.rows(
        "SELECT draft_id, is_holdout FROM drafts WHERE source = '17lands'"
    ):
        assert is_holdout == (int(hashlib.md5(draft_id.encode()).hexdigest()[:8], 16) % 10 == 0)
    held = "SELECT sum(is_holdout::INT) FROM drafts WHERE source = 'draftmancer' GROUP BY drafted_at"
    assert set(warehouse.column(held)) == {0, 8}


@pytest.mark.slow
def test_the_order_of_loading_makes_no_difference(tmp_path):
    cohorts = []
    for step in (1, -1):
        warehouse = Warehouse(tmp_path / str(step))
        warehouse.add_cards()
        warehouse.add("cards.csv", ARENA_TABLE)
        warehouse.add("Player.log", arena_log(draft_lines(POD, 0, IDS, Event())))
        warehouse.add("draft.txt", nameless_log(POD, 1).replace("Séance", "Seance"))
        for path in sorted(warehouse.home.raw.iterdir())[::step]:
            warehouse.ingest(path)
        cohorts.append(warehouse.cohort())
    assert pickle.dumps(cohorts[0]) == pickle.dumps(cohorts[1])
    assert sorted(in_cohort(cohorts[0])) == sorted(named(POD[:2], NAMES))
    assert cohorts[0].unknown_cards == ()


@pytest.mark.slow
def test_unknown_cards_are_counted_until_an_alias_names_them(warehouse):
    taken = NAMES[POD.picks[0, 0]]
    warehouse.add_cards([replace(card, name="Renamed") if card.name == taken else card for card in CARDS])
    warehouse.add_17lands("public", POD)
    warehouse.ingest()
    cohort = warehouse.cohort()
    assert cohort.unknown_cards == (taken,)
    assert cohort.unknown_share == np.mean(POD.picks == POD.picks[0, 0])
    warehouse.configure(cards={"aliases": {taken: "Renamed"}})
    assert warehouse.cohort().unknown_cards == ()


def test_rarity_is_that_of_the_printing_in_the_packs(warehouse):
    guest, reprint = CARDS[:2]
    warehouse.add_cards([replace(guest, printing_set="SPG", rarity="mythic"), *CARDS[1:]])
    older = [
        replace(card, printing_set=code, rarity="rare")
        for card in (guest, reprint)
        for code in ("AAA", "ZZZ")
    ]
    warehouse.add_cards(older, "older.json")
    warehouse.add_17lands("public", random_pods(3))
    warehouse.ingest()
    cards = {card.name: (card.printing_set, card.rarity) for card in warehouse.cohort().cards}
    assert cards[guest.name] == ("SPG", "mythic")
    assert cards[reprint.name] == ("GEN", "common")


@pytest.mark.slow
def test_the_set_of_each_round_comes_from_the_cards(warehouse):
    mixed = random_pod(cards=100)
    for cards in (mixed.picks[:, 28:], mixed.packs[:, 28:]):
        cards[cards != NO_CARD] += 100
    warehouse.add("mixed.txt", nameless_log(mixed))
    warehouse.add("plain.txt", nameless_log(random_pod(seed=1, cards=100)))
    warehouse.add("cube.txt", nameless_log(POD))
    assert warehouse.ingest().drafts_by_set == {"UNKNOWN": 3}
    warehouse.add_cards([replace(card, printing_set="SA") for card in CARDS[:100]], "a.json")
    warehouse.add_cards([replace(card, printing_set="SB") for card in CARDS[100:]], "b.json")
    assert warehouse.ingest().drafts_by_set == {"CUBE": 1, "SA": 1, "SA-SA-SB": 1}
    assert warehouse.ingest(cube="Ours").drafts_by_set == {"OURS": 1, "SA": 1, "SA-SA-SB": 1}
    warehouse.ingest()
    assert warehouse.cohort("OURS").is_cube


@pytest.mark.parametrize(
    "shape", [DraftShape(13), DraftShape(15, 6), DraftShape(14, 4, cards_per_pick=2)], ids=str
)
@pytest.mark.slow
def test_a_cohort_holds_the_drafts_in_the_shape_that_their_picks_show(warehouse, shape):
    drafts = random_pod(shape)
    warehouse.add_17lands("public", drafts)
    warehouse.ingest()
    cohort = warehouse.cohort()
    assert cohort.drafts.shape == shape
    assert cohort.drafts.is_choice.all()
    assert in_cohort(cohort) == named(drafts, NAMES)


@pytest.mark.slow
def test_missing_turns_unseen_packs_and_auto_picks_are_no_choices(warehouse):
    warehouse.add_17lands("public", without(without(POD, [0], packs_only=True), slice(40, None)))
    warehouse.ingest()
    warehouse.rows("UPDATE listed_picks SET is_auto_pick = pack_number = 1 AND pick_number = 6")
    assert np.flatnonzero(~warehouse.cohort().drafts.is_choice[0]).tolist() == [0, 5, 40, 41]
    warehouse.configure(cohort={"include_auto_picks": True})
    assert np.flatnonzero(~warehouse.cohort().drafts.is_choice[0]).tolist() == [0, 40, 41]


@pytest.mark.slow
def test_a_cohorts_key_changes_only_with_its_own_sets_data(warehouse):
    warehouse.add_17lands("public", POD)
    warehouse.ingest()
    before = fingerprint(warehouse.cohort())
    warehouse.add_17lands("another", random_pod(seed=1), set_code="AAA")
    warehouse.ingest()
    assert fingerprint(warehouse.cohort()) == before
    warehouse.add_17lands("more", random_pod(seed=2))
    warehouse.ingest()
    assert fingerprint(warehouse.cohort()) != before


@pytest.mark.slow
def test_before_any_draft_a_set_is_its_card_file_guests_included(warehouse):
    warehouse.add_cards([*CARDS, Card("Guest", "rare", type_line="Artifact", printing_set="SPG")])
    warehouse.ingest()
    cohort = warehouse.cohort()
    assert [card.name for card in cohort.cards] == sorted([*NAMES, "Guest"])
    assert len(cohort.drafts) == 0
    with pytest.raises(NotEnoughDataError, match="no drafts and no cards of the set XYZ"):
        warehouse.cohort("XYZ")


def test_games_count_once_each_and_by_copies_in_hand(warehouse):
    hands = np.array([[0, 0], [0, 1], [1, 1]], np.int16)
    drawn = np.array([[1], [2], [2]], np.int16)
    games = Games(np.zeros(3, int), np.array([True, False, True]), np.hstack([hands, drawn]), hands, drawn)
    for name in ("games.csv", "games.csv.gz"):
        write_games(warehouse.home.raw / name, games, NAMES, [Seat("a", dt.datetime(2025, 1, 1))], "GEN")
    warehouse.add_cards()
    warehouse.ingest()
    cohort = warehouse.cohort()
    places = [[card.name for card in cohort.cards].index(name) for name in NAMES[:4]]
    assert cohort.games_in_hand[places].tolist() == [3, 4, 2, 0]
    assert cohort.wins_in_hand[places].tolist() == [2, 3, 1, 0]


@pytest.mark.slow
def test_logs_are_read_for_evaluation_without_a_warehouse(warehouse):
    small = random_pod(DraftShape(15, 4))
    warehouse.add_17lands("public", POD, [Seat(f"id{row}") for row in range(8)])
    warehouse.add_17lands("another", POD, set_code="AAA")
    warehouse.add("draft.txt", nameless_log(small))
    home = warehouse.home
    settings = warehouse.settings
    stranger = NAMES[POD.picks[0, 0]]
    given = [card for card in CARDS if card.name != stranger]
    usual, odd = read_drafts([home.raw], "GEN", given, home, settings)
    names = [*(card.name for card in given), *usual.extra_names]
    assert usual.draft_ids == tuple(f"id{row}" for row in range(8))
    assert usual.extra_names == (stranger,)
    assert named(usual.drafts, names) == named(POD, NAMES)
    assert named(odd.drafts, names) == named(small[:1], NAMES)
    assert not home.processed.exists()
    with pytest.raises(NotEnoughDataError, match="only of AAA"):
        read_drafts([home.raw / "another.csv"], "GEN", CARDS, home, settings)
    with pytest.raises(RefusedFileError, match=r"notes\.txt"):
        read_drafts([warehouse.add("notes.txt", "milk, eggs")], "GEN", CARDS, home, settings)
