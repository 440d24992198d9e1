"""Game files and ratings exports, from the file to the release."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from pipeline.bots.drafts import NO_CARD
from pipeline.demo.seventeenlands import Seat
from pipeline.demo.world import invent_world
from pipeline.exports.decklists import deck_values_of
from pipeline.release.folders import RunFolder
from pipeline.release.published import published_ratings
from tests.conftest import run_draftcal
from tests.game_files import Games, write_games
from tests.games import Truth, add_games
from tests.homes import SET, configure, copy_home, live_run, rows, update
from tests.logs import NAMES
from tests.warehouses import Warehouse

pytestmark = pytest.mark.slow

WORLD = invent_world(SET)
SLEEPER = "Brass Compass"
TRAP = "Brass Sundial"
LOVED = "Brass Kettle"
TRUTH = Truth(card_values=1.0, in_hand={SLEEPER: 1.5, TRAP: -1.5}, liked={SLEEPER: 2, TRAP: 2, LOVED: 4})
OPTIMISE = f"[sets.{SET}]\noptimise = 0.5"


def release_of(tmp_path, seats, is_win, deck, hand, tutored=None):
    """A release of these games, which are all played in WU."""
    warehouse = Warehouse(tmp_path)
    blank = np.full((len(seats), 1), NO_CARD)
    deck = np.tile(deck, (len(seats), 1))
    hand = np.array(hand)
    games = Games(
        seats, np.array(is_win, bool), deck, hand[:, :1], hand[:, 1:], blank, tutored, ["WU"] * len(seats)
    )
    drafters = [Seat(f"draft{n}", dt.datetime(2025, 1, 1)) for n in range(max(seats) + 1)]
    write_games(warehouse.home.raw / "games.csv", games, NAMES, drafters, "GEN")
    warehouse.add_cards()
    warehouse.ingest()
    return warehouse.release()


def wilson(wins, games):
    return tuple(binomtest(wins, games).proportion_ci(method="wilson"))


def test_card_win_rates_are_counted_as_17lands_counts_them(tmp_path):
    """Card 0 is in hand in 70 games, of which 56 are won, and unseen in 80, of which 48 are: Newcombe's example."""
    hand = [[0, 1]] * 70 + [[1, 1]] * 85
    is_win = [1] * 56 + [0] * 14 + [1] * 48 + [0] * 32 + [1] * 5
    tutored = np.array([[NO_CARD]] * 150 + [[0]] * 5)
    with release_of(tmp_path, np.arange(155), is_win, [0, 1, 1, 2], hand, tutored) as release:
        rates = {row["card"]: row for row in release.sql("FROM card_win_rates").pl().to_dicts()}
    once, twice, never = (rates[name] for name in NAMES[:3])
    assert once["games_in_hand"] == 70
    assert once["games_not_seen"] == 80
    assert once["gih_wr"] == pytest.approx(0.8)
    assert once["gns_wr"] == pytest.approx(0.6)
    assert once["iih"] == pytest.approx(0.2)
    assert (once["gih_wr_low"], once["gih_wr_high"]) == pytest.approx(wilson(56, 70))
    assert (once["iih_low"], once["iih_high"]) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert twice["games_in_hand"] == 240
    assert twice["games_not_seen"] == 70
    assert twice["gih_wr_high"] - twice["gih_wr_low"] > 1.2 * np.ptp(wilson(162, 240))  # 155 games, not 240
    assert never["games_in_hand"] == 0
    assert never["gih_wr"] is None
    assert never["iih"] is None


@pytest.mark.parametrize(("is_win", "trials"), [([1, 0, 1, 0] * 20, 80), ([1] * 40 + [0] * 40, 20)])
def test_a_pairs_interval_widens_when_a_drafts_games_go_together(tmp_path, is_win, trials):
    with release_of(tmp_path, np.arange(20).repeat(4), is_win, [0, 1], [[0, 1]] * 80) as release:
        ((_, pair, *figures),) = release.sql("FROM pair_win_rates").fetchall()
    assert pair == "WU"
    assert figures == pytest.approx([20, 80, 0.5, *wilson(trials // 2, trials)])


def test_each_calibration_checks_the_bots_decks_beside_the_humans(calibrated_home):
    found = rows(calibrated_home, "SELECT name[6:], human, bot, se FROM checks WHERE name LIKE 'deck_%'")
    checks = {name: figures for name, *figures in found}
    assert {"playables", "creatures", "curve_two", "colors", "color_W"} <= set(checks)
    for side in (0, 1):
        spells = sum(figures[side] for name, figures in checks.items() if name.startswith("curve_"))
        assert spells + checks["lands"][side] == pytest.approx(40)
    for name in ("playables", "creatures", "mana_value"):
        human, bot, se = checks[name]
        assert 0 < abs(human - bot) + se < 5 * se


@pytest.fixture(scope="module")
def played_home(calibrated_home, tmp_path_factory):
    """The calibrated set with a game file, halfway from mimic to optimise."""
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("played"))
    add_games(home, TRUTH, games_each=40)
    configure(home, rest=OPTIMISE)
    assert update(home).outcome == "published"
    return home


def run_table(home, name):
    return pl.read_parquet(RunFolder.of(home, live_run(home)).table(name))


def shifts(home):
    """From each card's calibrated rating to its published one."""
    table = run_table(home, "ratings")
    return dict(zip(table["card"], table["rating"] - table["calibrated_rating"], strict=True))


def test_by_default_nothing_is_blended(calibrated_home):
    assert not any(shifts(calibrated_home).values())


def test_game_files_move_the_published_ratings_towards_what_wins(played_home):
    moved = shifts(played_home)
    assert max(moved, key=moved.get) == SLEEPER
    assert min(moved, key=moved.get) == TRAP
    assert not any(moved[card.name] for card in WORLD.cards if card.is_land)
    assert all(
        moved[card] == pytest.approx(by)
        for card, by in run_table(played_home, "blend")["card", "shift"].rows()
    )
    assert rows(played_home, f"SELECT origin FROM ratings WHERE card = '{SLEEPER}'")[0][0].endswith(
        "win rates"
    )


def test_the_blends_cost_in_human_likeness_is_measured(played_home):
    (cost,) = run_table(played_home, "blend_costs").to_dicts()
    assert cost["optimise"] == 0.5
    assert cost["source"] == "game files"
    assert cost["apn_rmse_after"] > 2 * cost["apn_rmse_before"]
    assert cost["top1_after"] < cost["top1_before"]


def test_game_files_give_the_quality_model_and_teach_the_builder(played_home, calibrated_home):
    supported = rows(
        played_home, "SELECT term, games, decks FROM deck_quality WHERE is_supported AND estimate > 0"
    )
    assert ("skill", 8000, 200) in supported
    rated = published_ratings(played_home, SET)
    loved = WORLD.names.index(LOVED)
    assert rated.deck_values[loved].mean() > np.quantile(rated.deck_values.mean(1), 0.95)
    assert (
        np.ptp((deck_values_of(rated).value - rated.deck_values)[:, 0] - rated.bot().ratings.value[:, 0])
        < 1e-9
    )
    assert published_ratings(calibrated_home, SET).deck_values is None


def test_a_17lands_export_can_supply_the_win_rates(own_home, tmp_path):
    rates = 55 + 2 * WORLD.skilled.ratings.rating + 12 * (np.array(WORLD.names) == SLEEPER)
    lines = (f'"{name}","9000","{rate:.1f}%"\n' for name, rate in zip(WORLD.names, rates, strict=True))
    export = tmp_path / "card-ratings.csv"
    export.write_text('"Name","# GIH","GIH WR"\n' + "".join(lines))
    configure(own_home, rest=f'{OPTIMISE}\ncards."{TRAP}".pin = 1.5')
    run_draftcal("calibrate", "--set", SET, "--prior", export, home=own_home.root)
    moved = shifts(own_home)
    assert max(set(moved) - {TRAP}, key=moved.get) == SLEEPER
    assert run_table(own_home, "blend_costs")["source"].item() == "17Lands export"
    assert published_ratings(own_home, SET).bot().ratings.rating[WORLD.names.index(TRAP)] == 1.5


def test_optimising_without_win_rates_warns_and_mimics(own_home, caplog):
    configure(own_home, rest=OPTIMISE)
    assert update(own_home).outcome == "published"
    assert "too few cards have win rates" in caplog.text
    assert not any(shifts(own_home).values())
