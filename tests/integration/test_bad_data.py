"""Bad data never goes live, and can be taken back. Each case goes through the commands."""

import datetime as dt
import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from pipeline.calibration.accuracy import accuracy
from pipeline.demo.files import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.release.published import published_ratings
from pipeline.warehouse.database import open_warehouse
from tests.bad_drafts import always_first, always_last, at_random, taking
from tests.bots import WORLD, correlation
from tests.conftest import run_draftcal
from tests.homes import SET, add_logs, configure, live_run, load, rows, status, update
from tests.warehouses import without

pytestmark = pytest.mark.slow

DAY = dt.datetime(2026, 2, 3)
UNSCREENED = "[screening]\nenabled = false"


def add(home, name, drafts, when=DAY):
    seats = [Seat(f"{name}{row}", when, games=100, win_rate=0.7) for row in range(len(drafts))]
    path = home.raw / f"{name}.csv"
    write_drafts(path, drafts, WORLD.names, seats, SET)
    return path


def night(home, *flags):
    """Run `ingest` and `calibrate`, and give the second's exit code and all that both printed."""
    results = [
        run_draftcal(*call, home=home.root, check=False)
        for call in (["ingest"], ["calibrate", "--set", SET, *flags])
    ]
    printed = "".join(result.stdout + result.stderr for result in results)
    assert "Traceback" not in printed
    return results[1].returncode, printed


def truth_recovered(home):
    return correlation(rows(home, "SELECT rating FROM ratings ORDER BY card"), WORLD.skilled.ratings.rating)


def test_random_mechanical_and_copied_drafts_are_screened_out_and_weak_ones_stay(own_home):
    home = own_home
    fresh = WORLD.drafts(460, seed=1)
    add(home, "honest", fresh[:20])
    assert update(home).outcome == "published"
    good = truth_recovered(home)
    add(home, "dice", at_random(fresh[20:320]))
    add(home, "robot", always_first(fresh[320:380]))
    add(home, "echo", fresh[np.arange(60) % 20])
    add(home, "quitter", without(fresh[380:400], slice(4, None)))
    code, printed = night(home)
    found = dict(rows(home, "SELECT path || ' ' || reason, count(*) FROM screened_drafts GROUP BY ALL"))
    assert found.pop("dice.csv random") + found.pop("dice.csv mechanical", 0) >= 285
    assert found == {"robot.csv mechanical": 60, "echo.csv copy": 60}
    assert "screened out of robot.csv: 60 mechanical" in printed
    assert "screening.keep" in printed
    assert code == 0
    assert truth_recovered(home) > good - 0.01
    add(home, "novice", at_random(WORLD.drafts(40, 2, WORLD.crowd), share=0.1))
    update(home)
    assert rows(home, "SELECT count(*) FROM cohort WHERE draft_id LIKE 'novice%'") >= [(39,)]


def screened(home):
    return dict(rows(home, "SELECT path, count(*) FROM screened_drafts WHERE NOT is_kept GROUP BY ALL"))


def test_a_first_load_is_screened_once_its_cards_are_known(tmp_path):
    home = Home(tmp_path)
    configure(home)
    fresh = WORLD.drafts(150, seed=1)
    add(home, "honest", fresh[:90])
    add(home, "dice", at_random(fresh[90:120]))
    add(home, "robot", always_last(fresh[120:]))
    assert update(home).outcome == "failed"
    write_cards(home.raw / "cards.json", WORLD.cards)
    assert update(home).outcome == "published"
    assert screened(home) == {"dice.csv": pytest.approx(30, abs=1), "robot.csv": 30}


def test_drafts_that_an_earlier_version_passed_unjudged_are_screened(own_home):
    add(own_home, "dice", at_random(WORLD.drafts(60, seed=1)))
    load(own_home)
    with open_warehouse(own_home.warehouse) as connection:
        connection.execute("UPDATE verdicts SET reason = NULL, judged_at = NULL")
    load(own_home)
    assert screened(own_home) == {"dice.csv": pytest.approx(60, abs=2)}


def test_a_steered_night_is_kept_out_and_named_until_the_user_keeps_it(own_home):
    home = own_home
    old = live_run(home)
    rares = [c for c, card in enumerate(WORLD.cards) if card.is_rare]
    for seed, name in enumerate(["monday", "tuesday"], 1):
        add(home, name, taking(WORLD.drafts(60, seed, among=WORLD.crowd), rares), DAY + dt.timedelta(seed))
        update(home)
        assert live_run(home) == old
    result = run_draftcal("status", home=home.root, check=False)
    assert result.returncode == 1
    assert "monday.csv" in result.stdout
    assert "tuesday.csv" in result.stdout
    assert "They took rares and mythics 100% of the times offered" in result.stdout

    add(home, "wednesday", WORLD.drafts(60, 3, among=WORLD.crowd), DAY + dt.timedelta(3))
    load(home)
    assert screened(home) == {"monday.csv": 60, "tuesday.csv": 60}
    assert status(home).is_ok
    assert "monday.csv" in status(home).sets[0].steered[0]

    configure(home, rest="[screening]\nkeep = ['monday.csv', 'tuesday.csv']")
    load(home)
    assert rows(home, "SELECT count(*) FROM cohort") == [(380,)]
    assert not status(home).sets[0].steered


def test_steered_drafts_cannot_push_the_earlier_ones_out_of_the_cohort(own_home):
    configure(own_home, rest="[cohort]\nlast_days = 14")
    red = [c for c, card in enumerate(WORLD.cards) if "R" in card.colors]
    add(own_home, "late", taking(WORLD.drafts(60, seed=1), red), DAY + dt.timedelta(90))
    load(own_home)
    assert screened(own_home) == {"late.csv": 60}


@pytest.mark.parametrize(
    ("spoil", "count", "overrule"),
    [(at_random, 300, UNSCREENED), (always_first, 200, "[screening]\nkeep = ['bad.csv']")],
    ids=["random", "first card"],
)
def test_bad_drafts_that_the_user_keeps_still_fail_the_gate(own_home, spoil, count, overrule):
    home = own_home
    old = live_run(own_home)
    configure(home, rest=overrule)
    add(home, "bad", spoil(WORLD.drafts(count, seed=1)))
    code, printed = night(home)
    assert rows(home, "SELECT count(*) FROM cohort") == [(200 + count,)]
    assert code == 1
    assert live_run(home) == old
    assert "worse than the live run's" in printed


@pytest.mark.long
def test_bad_ratings_that_were_forced_are_taken_back_by_unloading_their_deleted_file(own_home):
    def top1():
        return accuracy(published_ratings(home, SET).bot(), WORLD.drafts(300, 2, among=WORLD.crowd)).top1

    home = own_home
    good = top1()
    configure(home, rest=UNSCREENED)
    path = add(home, "bad", at_random(WORLD.drafts(300, seed=1)))
    assert update(home, force=True).outcome == "forced"
    assert top1() < good - 0.005  # the margin within which it comes back, below
    path.unlink()
    assert "Drafts taken out: 300" in run_draftcal("unload", path, home=home.root).stdout
    assert night(home)[0] == 0
    assert top1() == pytest.approx(good, abs=0.005)
    assert "Drafts brought back: 300" in run_draftcal("unload", path, "--undo", home=home.root).stdout
    assert rows(home, "SELECT count(*) FROM drafts") == [(500,)]


@pytest.mark.long
def test_a_real_change_in_how_people_draft_gets_through(own_home):
    moved = np.zeros(len(WORLD.cards))
    moved[::3] = np.resize([2.0, -2.0], len(moved[::3]))
    add(
        own_home,
        "later",
        WORLD.drafts(400, 1, WORLD.skilled.shifted(moved), WORLD.crowd),
        DAY + dt.timedelta(90),
    )
    configure(own_home, rest="[cohort]\nlast_days = 14")
    assert night(own_home)[0] == 0
    assert rows(own_home, "SELECT count(*) FROM screened_drafts") == [(0,)]
    assert rows(own_home, "SELECT count(*) FROM gates WHERE message LIKE '%drafting has changed%'") == [(1,)]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ('event_types = ["Premier Draft"]', "PremierDraft"),
        ('sources = ["17land"]', "17lands"),
        ("since = 2090-01-01", "[cohort]"),
    ],
)
def test_an_empty_cohort_replaces_nothing(own_home, setting, named):
    old = live_run(own_home)
    configure(own_home, rest=f"[cohort]\n{setting}")
    code, printed = night(own_home)
    assert code == 1
    assert live_run(own_home) == old
    assert "No drafts are left" in printed
    assert named in status(own_home).problems[0]


def test_a_cohort_of_a_few_drafts_replaces_nothing(own_home):
    old = live_run(own_home)
    configure(own_home, rest="[cohort]\nlast_days = 1")
    assert night(own_home)[0] == 1
    assert live_run(own_home) == old


@pytest.mark.long
def test_a_live_set_stays_when_none_of_its_drafts_are_left_to_compare_on(own_home):
    old = live_run(own_home)
    run_draftcal("unload", *own_home.raw.glob("*.gz"), home=own_home.root)
    add_logs(own_home, seed=1)
    code, printed = night(own_home)
    assert code == 1
    assert live_run(own_home) == old
    assert "cannot be compared" in printed


def test_settings_for_no_known_set_are_named(own_home):
    configure(own_home, rest="[sets.DEMI]\noptimise = 0.5")
    assert "[sets.DEMI], but there is no such set; did you mean 'DEMO'?" in night(own_home)[1]


def test_a_draft_from_the_future_does_not_move_the_window(own_home):
    configure(own_home, rest="[cohort]\nlast_days = 60")
    add(own_home, "future", WORLD.drafts(1, seed=1), dt.datetime(2062, 1, 1))
    code, printed = night(own_home)
    assert code == 0
    assert "future.csv: Drafts with an impossible date" in printed
    assert rows(own_home, "SELECT count(*) FROM cohort") == [(200,)]


@pytest.mark.long
def test_a_wrong_card_file_is_corrected_by_the_right_one(own_home):
    def cost():
        rated = json.loads((own_home.published(SET) / "ratings.json").read_bytes())
        return rated["cards"][0]["mana_cost"]

    wrong = [replace(WORLD.cards[0], mana_cost="{9}{R}"), *WORLD.cards[1:]]
    write_cards(own_home.raw / "wrong.json", wrong)
    update(own_home, force=True)
    assert cost() == "{9}{R}"
    write_cards(own_home.raw / "right.json", WORLD.cards[::-1])
    assert night(own_home)[0] == 0
    assert cost() == WORLD.cards[0].mana_cost


@pytest.mark.long
def test_a_good_file_that_is_restored_undoes_its_bad_version(own_home):
    (path,) = own_home.raw.glob("*.gz")
    picks = "SELECT sum(hash(picks)) FROM picks"
    good = path.read_bytes()
    before = rows(own_home, picks)
    old = live_run(own_home)
    seats = [
        Seat(*row) for row in rows(own_home, "SELECT draft_id, drafted_at, rank, games, win_rate FROM drafts")
    ]
    write_drafts(path, at_random(WORLD.drafts(200, seed=1)), WORLD.names, seats, SET)
    assert night(own_home)[0] == 1
    assert live_run(own_home) == old
    path.write_bytes(good)
    assert night(own_home)[0] == 0
    assert live_run(own_home) == old
    assert rows(own_home, picks) == before
    assert status(own_home).is_ok


def test_a_draft_can_be_corrected_to_be_shorter_and_to_have_no_date(own_home):
    draft = WORLD.drafts(1, seed=1)
    query = "SELECT picks, drafted_at FROM drafts WHERE draft_id = 'one0'"
    for drafts, when, picks in ((draft, DAY, 42), (without(draft, slice(30, None)), None, 30)):
        add(own_home, "one", drafts, when)
        run_draftcal("ingest", home=own_home.root)
        assert rows(own_home, query) == [(picks, when)]


def test_logs_that_stop_arriving_are_noticed(own_home):
    assert "Newest draft: 2026-02-01" in run_draftcal("status", home=own_home.root).stdout
    configure(own_home, rest="[release]\nmax_draft_age_days = 7")
    result = run_draftcal("status", home=own_home.root, check=False)
    assert result.returncode == 1
    assert "logs are still arriving" in result.stdout
    add(own_home, "today", WORLD.drafts(1, seed=1), dt.datetime.now() - dt.timedelta(1))
    run_draftcal("ingest", home=own_home.root)
    assert status(own_home).is_ok
    configure(own_home, rest="[release]\nmax_draft_age_days = 7\n[sets.DEMO]\nmax_draft_age_days = 0.1")
    assert not status(own_home).is_ok


def test_a_files_name_cannot_steer_the_terminal(own_home):
    (own_home.raw / "a\x1b[2J\nwarning: b.gz").write_bytes(gzip.compress(b"milk, eggs"))
    printed = run_draftcal("ingest", home=own_home.root, check=False).stderr
    assert r"a\x1b[2J\nwarning: b.gz" in printed
    assert "\x1b" not in printed
