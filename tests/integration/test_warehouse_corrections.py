"""Newer versions of files, impossible dates, and unloading."""

import datetime as dt
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pipeline.demo.seventeenlands import Seat
from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.warehouse.transform import rebuild
from tests.arena_log import Event, arena_log, draft_lines, match_lines
from tests.game_files import Games, write_games
from tests.logs import IDS, NAMES, random_pod
from tests.mtgo_log import mtgo_log
from tests.warehouses import ARENA_TABLE, CARDS, Warehouse, in_cohort, named, without

POD = random_pod()
DAY = dt.datetime(2025, 1, 1)
MURDER = CARDS[POD.picks[0, 0]]
WRONG_CARDS = [replace(c, mana_cost="{9}{R}", rarity="mythic") if c is MURDER else c for c in CARDS]


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path / "home")


def add_version(warehouse, win_rate, name="public"):
    return warehouse.add_17lands(name, POD[:1], [Seat("a", DAY, games=50, win_rate=win_rate)])


def win_rate_after(warehouse, *paths):
    warehouse.ingest(*paths)
    return warehouse.column("SELECT win_rate FROM drafts")[0]


def murder(warehouse):
    return warehouse.rows(f"SELECT mana_cost, rarity FROM cards WHERE card = '{MURDER.name}'")[0]


def add_games(warehouse, name, is_win):
    hand = np.array([[0, 1]], np.int16)
    games = Games(np.zeros(1, int), np.array([is_win]), hand, hand[:, :1], hand[:, 1:])
    write_games(warehouse.home.raw / name, games, NAMES, [Seat("a", DAY)], "GEN")
    return warehouse.home.raw / name


@pytest.mark.parametrize("name", ["cards.json", "a.json"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.slow
def test_the_newest_card_file_wins(warehouse, name, step):
    older, newer = [WRONG_CARDS, CARDS][::step]
    warehouse.add_17lands("public", POD)
    warehouse.add_cards(older)
    warehouse.ingest()
    warehouse.add_cards(newer, name)
    warehouse.ingest()
    card = newer[CARDS.index(MURDER)]
    assert murder(warehouse) == (card.mana_cost, card.rarity)


@pytest.mark.slow
def test_a_restored_file_is_the_newest_again_even_with_the_bad_one_beside_it(warehouse):
    for win_rate in (0.7, 0.1, 0.7, 0.1):
        path = add_version(warehouse, win_rate)
        assert win_rate_after(warehouse) == win_rate
    path.rename(path.with_name("bad.csv"))
    add_version(warehouse, 0.7)
    assert win_rate_after(warehouse) == 0.7
    key = warehouse.data_version()
    for paths in ([], sorted(warehouse.home.raw.iterdir()), [path], []):
        assert win_rate_after(warehouse, *paths) == 0.7
        assert warehouse.data_version() == key


@pytest.mark.slow
def test_an_old_file_wins_again_when_it_is_named_but_not_for_lying_in_a_folder(warehouse, tmp_path):
    old = add_version(warehouse, 0.1)
    warehouse.ingest()
    correction = add_version(warehouse, 0.7, "fixed").rename(tmp_path / "fixed.csv")
    assert win_rate_after(warehouse, correction) == 0.7
    assert win_rate_after(warehouse) == 0.7
    warehouse.home = Home(warehouse.home.root.rename(tmp_path / "moved"))
    assert win_rate_after(warehouse) == 0.7
    assert win_rate_after(warehouse, warehouse.home.raw / old.name) == 0.1


@pytest.mark.slow
def test_naming_a_loaded_file_again_changes_nothing_if_no_newer_one_has_its_drafts(warehouse):
    first = add_version(warehouse, 0.7)
    warehouse.ingest()
    warehouse.ingest(warehouse.add_17lands("other", POD[1:]))
    key = warehouse.call(rebuild, warehouse.settings)
    assert warehouse.ingest(first).files_unchanged == 1
    assert warehouse.call(rebuild, warehouse.settings) == key


def test_of_versions_that_come_together_the_last_modified_wins(warehouse):
    add_version(warehouse, 0.7, "a")
    os.utime(add_version(warehouse, 0.1, "b"), (0, 0))
    assert win_rate_after(warehouse) == 0.7


@pytest.mark.parametrize("name", ["public", "another"])
@pytest.mark.slow
def test_a_17lands_correction_can_shorten_a_draft_and_blank_its_facts(warehouse, name):
    add_version(warehouse, 0.9)
    warehouse.ingest()
    warehouse.add_17lands(name, without(POD[:1], slice(30, None)), [Seat("a", games=50)])
    warehouse.ingest()
    assert warehouse.rows("SELECT picks, drafted_at, games, win_rate FROM drafts") == [(30, None, 50, None)]


@pytest.mark.slow
def test_a_log_that_is_edited_where_it_lies_is_corrected_and_keeps_its_id(warehouse):
    warehouse.add("draft.txt", mtgo_log(POD, 0, NAMES, "GEN"))
    warehouse.ingest()
    before = warehouse.column("SELECT draft_id FROM drafts")
    mended = without(POD, slice(30, None))
    mended.picks[0, 0] = next(card for card in POD.packs[0, 0] if card != POD.picks[0, 0])
    warehouse.add("draft.txt", mtgo_log(mended, 0, NAMES, "GEN"))
    warehouse.ingest()
    assert warehouse.column("SELECT draft_id FROM drafts") == before
    assert in_cohort(warehouse.cohort()) == named(mended[:1], NAMES)


@pytest.mark.slow
def test_overwritten_grown_split_and_namesake_logs_lose_nothing(warehouse):
    start = without(POD, slice(20, None))
    end = without(POD, slice(18))
    warehouse.add("cards.csv", ARENA_TABLE)
    warehouse.add("Player.log", arena_log(draft_lines(start, 0, IDS, Event())))
    warehouse.add("grows.txt", mtgo_log(start, 1, NAMES, "GEN"))
    warehouse.add("a/draft.txt", mtgo_log(POD, 2, NAMES, "GEN"))
    warehouse.add_17lands("part", start[3:4], [Seat("split")])
    warehouse.ingest()
    warehouse.add("Player.log", arena_log(draft_lines(end, 0, IDS, Event())))
    warehouse.add("grows.txt", mtgo_log(POD, 1, NAMES, "GEN"))
    warehouse.add("b/draft.txt", mtgo_log(start, 2, NAMES, "GEN"))
    warehouse.add("c/draft.txt", mtgo_log(POD, 4, NAMES, "GEN"))
    warehouse.add_17lands("part", without(POD, slice(20))[3:4], [Seat("split")])
    warehouse.ingest()
    assert sorted(in_cohort(warehouse.cohort())) == sorted(named(POD[:5], NAMES))


@pytest.mark.slow
def test_drafts_that_a_newer_version_lacks_stay_until_the_older_is_unloaded(warehouse, caplog):
    warehouse.add_17lands("public", POD)
    warehouse.ingest()
    warehouse.add_17lands("public", POD[:5])
    assert warehouse.ingest().drafts_by_set == {"GEN": 8}
    older = re.search(r"public.csv: .* earlier version had: 3\. .*`draftcal unload (\w+)`", caplog.text)[1]
    assert warehouse.unload(Path(older)).drafts == 3


def test_an_impossible_date_is_set_aside_and_does_not_move_the_window(warehouse, caplog):
    days = [DAY, dt.datetime(2062, 1, 1), dt.datetime(1999, 1, 1), DAY]
    warehouse.add_17lands("dates", POD[:4], [Seat(str(row), day) for row, day in enumerate(days)])
    warehouse.configure(cohort={"last_days": 14})
    warehouse.ingest()
    assert "dates.csv: Drafts with an impossible date, such as 2062-01-01: 2." in caplog.text
    assert warehouse.column("SELECT drafted_at FROM drafts ORDER BY draft_id") == [DAY, None, None, DAY]
    cohort = warehouse.cohort()
    assert cohort.draft_ids == ("0", "3")


def test_a_newline_in_a_files_name_starts_no_line(warehouse, caplog):
    warehouse.add("a\nwarning: all is lost\x1b[2J.txt", "milk, eggs")
    [refusal] = warehouse.ingest().refusals
    assert refusal.isprintable()
    assert caplog.messages
    assert all(map(str.isprintable, caplog.messages))


@pytest.mark.slow
def test_unloading_takes_back_all_that_a_folder_gave_and_undo_restores_it_without_the_files(warehouse):
    event = Event()
    warehouse.add("cards.csv", ARENA_TABLE)
    warehouse.add_cards(CARDS[4:])
    warehouse.add("Player.log", arena_log(draft_lines(POD, 0, IDS, event)))
    warehouse.add("shared.txt", mtgo_log(POD, 1, NAMES, "GEN").replace("Card 1", "CARD 1"))
    add_games(warehouse, "games.csv", is_win=True)
    warehouse.ingest()
    clean = warehouse.answers()

    bad = warehouse.add("bad/matches.log", arena_log(match_lines(event, [True, False]))).parent
    warehouse.add("bad/copy.txt", mtgo_log(POD, 1, NAMES, "GEN"))
    warehouse.add_17lands("bad/public", POD[2:])
    warehouse.add_cards(WRONG_CARDS, "bad/cards.json")
    add_games(warehouse, "bad/games.csv", is_win=False)
    warehouse.ingest()
    spoilt = warehouse.answers()

    result = warehouse.unload(bad)
    assert result.summary.startswith("Files unloaded: 5. Drafts taken out: 6.")
    assert clean != spoilt
    assert warehouse.answers() == clean
    paths = list(bad.iterdir())
    shutil.rmtree(bad)
    assert warehouse.unload(*paths, undo=True).drafts == 6
    assert warehouse.answers() == spoilt


@pytest.mark.slow
def test_an_unloaded_spelling_no_longer_names_an_unknown_card(warehouse):
    log = mtgo_log(POD, 0, [f"Seance {number}" for number in range(len(NAMES))], "GEN")
    warehouse.add("plain.txt", log)
    accented = warehouse.add("accented.txt", log.replace("Seance", "Séance"))
    warehouse.ingest()
    assert warehouse.column("SELECT DISTINCT card[:6] FROM cards") == ["Séance"]
    warehouse.unload(accented)
    assert warehouse.column("SELECT DISTINCT card[:6] FROM cards") == ["Seance"]


@pytest.mark.slow
def test_an_unloaded_file_stays_out_under_any_name_and_ingest_says_so(warehouse, caplog):
    bad = warehouse.add_17lands("bad", POD)
    warehouse.ingest()
    warehouse.unload(bad)
    shutil.copyfile(bad, bad.with_name("copy.csv"))
    result = warehouse.ingest()
    assert result.files_loaded == 0
    assert result.drafts_by_set == {}
    assert "unloaded, and are passed over: 2" in caplog.text
    assert warehouse.column("SELECT status FROM source_files") == ["unloaded"] * 2
    assert warehouse.unload(bad).summary == "Nothing changed: those files were already unloaded."


@pytest.mark.slow
def test_unloading_a_bad_version_brings_back_the_older_one(warehouse):
    for win_rate in (0.7, 0.1):
        path = add_version(warehouse, win_rate)
        warehouse.ingest()
    warehouse.unload(path)
    assert win_rate_after(warehouse) == 0.7


@pytest.mark.slow
def test_a_draft_keeps_its_id_while_the_log_that_named_it_is_out_and_after_it_is_back(warehouse):
    warehouse.add("cards.csv", ARENA_TABLE)
    first = warehouse.add("Player.log", arena_log(draft_lines(POD, 0, IDS, Event())))
    seat = warehouse.add("Seat.log", arena_log(draft_lines(POD, 1, IDS, Event(course_id="2")), account="B"))
    warehouse.ingest()
    add_version(warehouse, 0.7)
    warehouse.ingest()
    ids = "SELECT draft_id, is_holdout FROM drafts ORDER BY ALL"
    before = warehouse.rows(ids)
    assert warehouse.unload(first, seat).drafts == 1
    assert warehouse.rows(ids) == before[:1]
    warehouse.unload(seat, undo=True)
    assert warehouse.rows(ids) == before


@pytest.mark.slow
def test_a_deleted_file_is_found_by_its_name_or_else_nothing_changes(warehouse):
    names = ["a/draft.txt", "b/draft.txt", "Somebody-2025.1.13-7000-GENGENGEN.txt"]
    paths = [warehouse.add(name, mtgo_log(POD, row, NAMES, "GEN")) for row, name in enumerate(names)]
    warehouse.ingest()
    for path in paths:
        path.unlink()
    for path, message in [
        (Path("draft.txt"), "2 loaded files were named draft.txt"),
        (Path("drfat.txt"), "The nearest is 'draft.txt'"),
        (warehouse.add("new.txt", "never loaded"), "holds nothing that was loaded"),
    ]:
        with pytest.raises(UsageError, match=message):
            warehouse.unload(paths[0], path)
    assert warehouse.column("SELECT DISTINCT status FROM source_files") == ["loaded"]
    assert warehouse.unload(paths[0], Path("elsewhere", names[2])).drafts == 2
    assert warehouse.unload(Path("draft.txt"), undo=True).drafts == 1
