"""Whole runs on real sets. docs/performance.md has the figures themselves."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest

from pipeline.bots.simulator import simulate
from pipeline.home import Home
from pipeline.play.reshape import reshaped
from pipeline.release.folders import RunFolder
from pipeline.release.published import published_pods
from pipeline.settings import Settings
from pipeline.warehouse.temporary import read_drafts
from tests.conftest import run_draftcal
from tests.homes import configure, live_run, rows
from tests.true_pages import check_replays, check_reviews

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def calibrated(real_data, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    run_draftcal("run", real_data / "dsk", home=home.root)
    return home, "DSK"


def check(calibrated, name, pod="skilled"):
    """The humans' figure and the bots'."""
    sql = f"SELECT human, bot FROM checks WHERE name = '{name}' AND pod_type = '{pod}'"
    return rows(calibrated[0], sql)[0]


def test_fresh_pods_match_the_target_and_the_held_out_humans(calibrated):
    assert check(calibrated, "target_apn_rmse")[1] <= 0.10
    humans, bots = check(calibrated, "holdout_apn_rmse")
    assert bots <= 1.15 * humans


def test_the_calibrated_bot_predicts_held_out_picks(calibrated):
    home, code = calibrated
    record = RunFolder.of(home, live_run(home, code)).record
    assert record.holdout_top1 >= 0.64
    assert record.holdout_top1_before - record.holdout_top1 <= 0.007


def test_whole_drafts_look_human(calibrated):
    assert check(calibrated, "pair_share_distance")[1] <= 0.04
    for name in ("rares_passed", "duplicates"):
        humans, bots = check(calibrated, name)
        assert bots == pytest.approx(humans, rel=0.1)


def test_the_rails_change_few_picks_and_no_first_pick_is_a_blunder(calibrated):
    home, code = calibrated
    assert check(calibrated, "picks_barred_by_rails")[1] < 0.01
    rated, boosters = published_pods(home, code)
    known = dict(rows(home, "SELECT card, apn FROM card_stats WHERE times_picked >= 30"))
    apn = np.array([known.get(card.name, np.nan) for card in rated.cards])
    opened = simulate(rated.bot(), boosters, 20_000, 1).packs[:, 0]
    has_top_ten = (apn[opened] <= np.sort(apn)[9]).any(2)
    assert has_top_ten.sum() > 5000
    assert not (has_top_ten & (apn[opened[..., 0]] > np.nanmedian(apn))).any()


def test_in_the_field_pod_the_cohort_seat_sees_and_takes_what_humans_did(calibrated):
    assert check(calibrated, "alsa_rmse", "field")[1] <= 0.08
    humans, seat = check(calibrated, "apn", "field")
    assert seat == pytest.approx(humans, abs=0.1)


def test_the_rarity_adjustment_moves_rares_most(calibrated):
    assert rows(calibrated[0], "SELECT min(apn_adjusted) >= 1 FROM card_stats") == [(True,)]
    shifts = "SELECT rarity, median(apn_adjusted - apn) FROM card_stats JOIN cards USING (set_code, card) GROUP BY 1"
    shift = dict(rows(calibrated[0], shifts))
    assert shift["common"] == 0
    assert 0 < shift["uncommon"] < shift["rare"] < 0.6


def test_real_reviews_say_only_true_things(calibrated, real_data):
    home, code = calibrated
    rated, boosters = published_pods(home, code)
    logged = read_drafts([real_data / "dsk"], code, rated.cards, home, Settings())[0]
    said = check_reviews(rated, boosters, logged.drafts[:200])
    assert said.total() > 10_000
    assert len(said) >= 12


@pytest.mark.parametrize(("seats", "cards_per_pick", "pods"), [(8, 1, 8), (4, 1, 6), (4, 2, 6)])
def test_replays_of_a_real_set_say_only_true_things(calibrated, seats, cards_per_pick, pods):
    rated, boosters = published_pods(*calibrated)
    shape = replace(boosters.shape, pod_size=seats, cards_per_pick=cards_per_pick)
    said = check_replays(rated, reshaped(boosters, rated.cards, shape), pods)
    assert said.total() > 2000
    assert len(said) >= 12


@pytest.mark.long
def test_a_review_alone_predicts_most_picks(real_data, tmp_path):
    configure(Home(tmp_path))
    run_draftcal("ingest", real_data / "sos" / "scryfall-cards.json", home=tmp_path)
    review = real_data / "ratings" / "sos-review-0-to-5.csv"
    run_draftcal("calibrate", "--set", "SOS", "--prior", review, home=tmp_path)
    out = tmp_path / "picks.csv"
    run_draftcal("evaluate", real_data / "sos", "--set", "SOS", "--out", out, home=tmp_path)
    top1 = f"SELECT avg((human_pick = bot_pick)::INT) FROM '{out}'"
    assert duckdb.sql(top1).fetchall()[0][0] >= 0.55


@pytest.mark.long
def test_a_hundred_mtgo_logs_calibrate_and_are_called_thin(real_data, tmp_path):
    (tmp_path / "draftcal.toml").write_text("[calibration]\npods = 2000")
    result = run_draftcal("run", real_data / "soi", home=tmp_path)
    assert "SOI: new ratings are live" in result.stdout
    assert "thin" in result.stdout.lower()
