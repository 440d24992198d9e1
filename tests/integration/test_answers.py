"""The answers that analysts ask for: pick orders, errors and comparisons."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import draftcal
from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.calibration.pick_order import first_pick_scores, pick_scores
from pipeline.cards.card import PAIRS
from pipeline.cards.reviews import read_review
from pipeline.demo.files import write_logs, write_mtgo_logs
from pipeline.home import Home
from tests.bots import WORLD
from tests.conftest import run_draftcal
from tests.homes import SET, configure, load, rows, update
from tests.planted import coverage

pytestmark = pytest.mark.slow


def ask(home, sql):
    return draftcal.Project(home.root).sql(sql)


def test_every_list_of_cards_is_in_the_order_of_first_picks(calibrated_home):
    order = ask(calibrated_home, "FROM pick_order('demo')")["card"].to_list()
    assert pl.read_csv(calibrated_home.published(SET) / "ratings.csv")["card"].to_list() == order
    assert ask(calibrated_home, "FROM pick_order('DEMO', NULL)")["card"].to_list() == order
    truth = first_pick_scores(WORLD.skilled)[[*map(WORLD.names.index, order)]]
    assert np.corrcoef(truth, np.arange(len(order)))[0, 1] < -0.9


def test_a_card_that_was_taken_once_does_not_come_first():
    scores = np.array([[8.0], [6.0], [0.0], [0.0], [-3.0]])
    picks = np.array([1, 90, 90, 90, 90])
    assert pick_scores(scores, picks, np.zeros(5, bool)).argmax() == 1
    assert pick_scores(scores, picks, np.ones(5, bool)).argmax() == 0


def test_a_pair_s_order_has_just_the_cards_that_it_can_cast(calibrated_home):
    order = ask(calibrated_home, "FROM pick_order('DEMO', 'bw')")
    assert order.equals(ask(calibrated_home, "FROM pick_order('DEMO', pair := 'WB')"))
    usable = {c.name for c in WORLD.cards if c.is_basic_land or set(c.color_identity) <= {"W", "B"}}
    assert set(order["card"]) == usable
    assert order["pick_score"].is_sorted(descending=True)


def test_a_card_has_values_in_just_the_pairs_that_can_cast_it(calibrated_home):
    sheet = pl.read_csv(calibrated_home.published(SET) / "ratings.csv")
    in_sheet = {(card, pair) for pair in PAIRS for card in sheet.drop_nulls(f"value_{pair}")["card"]}
    castable = set(rows(calibrated_home, "SELECT card, pair FROM castability WHERE is_castable"))
    assert len(castable) < len(PAIRS) * len(sheet)
    assert in_sheet == castable
    for table in ("pair_values", "run_pair_values"):
        sql = f"SELECT card, pair FROM {table} WHERE coalesce(value, value_se, pick_score) NOT NULL"
        assert set(rows(calibrated_home, sql)) == castable


def test_the_spreadsheet_has_the_database_s_rarity_adjusted_apn(calibrated_home):
    sheet = pl.read_csv(calibrated_home.published(SET) / "ratings.csv").drop_nulls("apn_adjusted")
    in_database = rows(
        calibrated_home, "SELECT card, apn_adjusted FROM card_stats WHERE apn_adjusted NOT NULL"
    )
    assert len(in_database) > 50
    assert dict(sheet.select("card", "apn_adjusted").rows()) == pytest.approx(dict(in_database), abs=0.001)


@pytest.mark.parametrize("source", ["ratings.csv", "ratings", "card_stats", "pick_order('DEMO')"])
def test_draftcal_s_own_tables_are_read_as_card_tables(calibrated_home, tmp_path, source):
    path = calibrated_home.published(SET) / source
    if not path.exists():
        path = tmp_path / "table.csv"
        ask(calibrated_home, f"FROM {source}").write_csv(path)
    review = read_review(path)
    assert review.is_card_table
    assert review.unknown_columns == ()


def test_a_nudge_moves_its_card_alone_up_the_order(calibrated_home, own_home):
    sql = "SELECT card, pick_score FROM pick_order('DEMO')"
    configure(own_home, rest="[sets.DEMO.cards]\n'Brass Kettle'.nudge = 20")
    assert update(own_home).record.top_cards[0] == "Brass Kettle"
    assert [card for card, _ in set(rows(own_home, sql)) - set(rows(calibrated_home, sql))] == [
        "Brass Kettle"
    ]


def test_a_gain_is_over_the_card_s_other_pairs(calibrated_home):
    found = ask(calibrated_home, "FROM pair_values WHERE card = 'Brass Kettle'").sort("pair")
    assert found["gain"][0] == pytest.approx(found["value"][0] - found["value"][1:].mean())
    assert rows(calibrated_home, "SELECT count(gain) FROM pair_values WHERE card LIKE '%Envoy'") == [(0,)]


def test_intervals_hold_the_planted_values_and_stay_in_the_pack(tmp_path):
    home = Home(tmp_path)
    covered = coverage(home, drafts=500, seed=7)
    assert covered.pop("pair share").sum() >= 8
    assert {name: each.mean() for name, each in covered.items()} == pytest.approx(
        dict.fromkeys(covered, 0.93), abs=0.06
    )
    for table, figure in (("card_stats", "apn"), ("card_stats", "apn_adjusted"), ("pair_values", "apn")):
        ((low, high),) = rows(home, f"SELECT min({figure}_low), max({figure}_high) FROM {table}")
        assert 1 <= low < high <= 14


@pytest.fixture(scope="module")
def platforms(tmp_path_factory):
    """Skilled drafters and a crowd on Arena, and on MTGO skilled ones with 20-card packs who overrate one card."""
    home = Home(tmp_path_factory.mktemp("platforms"))
    boosters = Boosters.by_rarity(WORLD.cards, DraftShape(20))
    write_logs(home.raw, WORLD, skilled=400, crowd=400, mtgo=0)
    keen = WORLD.skilled.shifted(5.0 * (np.array(WORLD.names) == "Brass Kettle"))
    drafts = replace(WORLD, boosters=boosters).drafts(60, 1, keen, WORLD.crowd)
    write_mtgo_logs(home.raw / "mtgo", drafts, WORLD.names, SET)
    load(home)
    return home


def test_skilled_drafters_take_earlier_what_the_rest_underrate(platforms):
    found = ask(platforms, "FROM skill_comparison('demo') WHERE least(skilled_picks, other_picks) > 30")
    underrated = (WORLD.skilled.ratings.rating - WORLD.crowd.ratings.rating)[
        [*map(WORLD.names.index, found["card"])]
    ]
    assert np.corrcoef(underrated, found["apn_gap"])[0, 1] < -0.6


def test_the_platforms_are_compared_on_one_scale_whatever_their_packs(platforms):
    cards = ask(platforms, "FROM platform_cards ORDER BY apn_gap / apn_gap_se DESC")
    assert cards["card"][0] == "Brass Kettle"
    assert np.average(cards["mtgo_apn"], weights=cards["mtgo_picks"]) == pytest.approx(7.5)
    pairs = ask(platforms, "FROM platform_pairs")
    assert pairs.select("arena_drafts", "mtgo_drafts", "share_gap").sum().row(0) == pytest.approx(
        (800, 60, 0)
    )


def test_a_pair_s_demand_is_set_against_its_depth_and_its_win_rate(eventful_home):
    found = ask(eventful_home, "FROM pair_demand ORDER BY win_rate_rank")
    assert sorted(found["pair"]) == sorted(PAIRS)
    assert found["game_win_rate"].is_sorted(descending=True, nulls_last=True)
    assert (found["share"] / found["share_for_depth"]).to_list() == pytest.approx(
        found["depth"] / found["depth"].sum()
    )
    assert 20 < found["depth"].mean() < 120  # of the 336 cards that a pod opens


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("card_stats_for(min_games := 100)", "mtgo drafts have no games or win rate"),
        ("skill_comparison('DEMO')", "mtgo drafts have no games or win rate"),
        ("pick_order('DEMO')", "DEMO has no ratings"),
    ],
)
def test_a_question_that_the_data_cannot_answer_says_why(tmp_path, query, cause):
    home = Home(tmp_path)
    write_logs(home.raw, WORLD, skilled=0, crowd=0, mtgo=2)
    load(home)
    result = run_draftcal("sql", f"FROM {query}", home=tmp_path, check=False)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_wrong_pair_is_named(calibrated_home):
    with pytest.raises(draftcal.DraftcalError, match="WW is not a pair"):
        ask(calibrated_home, "FROM pick_order('DEMO', 'WW')")
