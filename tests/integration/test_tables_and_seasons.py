"""A set from its card table to its logs, and through a season, by the commands."""

import datetime as dt
import html
import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from typer.testing import CliRunner

from draftcal.cli import app
from pipeline.bots.drafts import Boosters, Drafts, DraftShape
from pipeline.calibration.accuracy import accuracy
from pipeline.cards.card import Card
from pipeline.credit import credit_for
from pipeline.demo.files import card_object, write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.release.published import published_pods, published_ratings
from tests.bots import WORLD
from tests.card_tables import table_of, write_table
from tests.conftest import run_draftcal
from tests.homes import SET, add_logs, configure, copy_home, live_run, load, rows, update

pytestmark = pytest.mark.slow

RISER = "Brass Lantern"


@pytest.fixture(scope="module")
def tabled(tmp_path_factory):
    """A home with a card file and a card table, and what calibrating it printed."""
    home = Home(tmp_path_factory.mktemp("tabled"))
    home.raw.mkdir(parents=True)
    home.settings_file.write_text(
        "[calibration]\npods = 2000\npersonalities = false\n[release]\nexports = ['forge']"
    )
    write_cards(home.raw / "cards.json", WORLD.cards)
    load(home)
    table = write_table(home.root / "table.csv", WORLD, table_of(WORLD))
    done = run_draftcal("calibrate", "--set", SET, "--prior", table, home=home.root)
    return home, done.stdout + done.stderr


def top1(home):
    return accuracy(published_ratings(home, SET).bot(), WORLD.drafts(1000, seed=9)).top1


def test_a_card_table_alone_calibrates_both_pods_and_everything_is_published(tabled):
    home, printed = tabled
    listed = sum(not card.is_basic_land for card in WORLD.cards)
    assert f"A card table: {listed} of {listed} graded names" in printed
    errors = dict(rows(home, "SELECT pod_type || ' ' || name, bot FROM checks"))
    assert max(errors["skilled target_apn_rmse"], errors["field alsa_rmse"]) < 0.15
    assert rows(home, "SELECT status FROM gates WHERE name = 'converged'") == [("passed",)]
    assert top1(home) > accuracy(WORLD.skilled, WORLD.drafts(1000, seed=9)).top1 - 0.03
    assert "calibrated on a card table alone" in (home.published(SET) / "report.html").read_text(
        encoding="utf-8"
    )
    assert len([*(home.published(SET) / "exports").iterdir()]) == 1


def test_a_card_table_is_credited_everywhere_under_its_own_terms(tabled):
    home, printed = tabled
    credit = credit_for(has_card_table=True)
    report = html.unescape((home.published(SET) / "report.html").read_text(encoding="utf-8"))
    assert "terms are yours to check" in " ".join(printed.split())
    assert published_ratings(home, SET).credit == credit
    assert rows(home, "SELECT credit FROM runs") == [(credit,)]
    assert credit in (home.published(SET) / "exports" / "demo.rnk").read_text(encoding="utf-8")
    assert credit in re.sub("</?a[^>]*>", "", report)
    assert "CC BY" not in report


def test_a_set_carries_the_credit_of_the_one_whose_ratings_it_takes(tabled, tmp_path):
    home = copy_home(tabled[0], tmp_path)
    configure(home, rest="[sets.MINE]\nratings_from = 'DEMO'")
    write_cards(home.raw / "mine.json", [replace(card, printing_set="mine") for card in WORLD.cards])
    assert update(home, "MINE").record.credit == credit_for(has_card_table=True)


def test_a_few_logs_do_a_table_no_harm_and_lose_it_no_cards(tabled, tmp_path):
    home = copy_home(tabled[0], tmp_path)
    add_logs(home, drafts=2)
    assert update(home).outcome == "published"
    assert top1(home) > top1(tabled[0]) - 0.005
    assert len(np.unique(published_pods(home, SET)[1].by_round[0])) == len(WORLD.cards)
    assert rows(home, "SELECT max(forward_drafts) FROM runs") == [(2,)]
    assert published_ratings(home, SET).credit == credit_for(has_datasets=True, has_card_table=True)


@pytest.mark.parametrize("heading", ["Grade", "Rank"])
def test_a_prior_that_is_upside_down_is_refused_and_the_ratings_stay(tabled, tmp_path, heading):
    home = copy_home(tabled[0], tmp_path / "home")
    worst_first = {"Grade": -1, "Rank": 1}[heading] * WORLD.skilled.ratings.rating
    review = tmp_path / "review.csv"
    pl.DataFrame({"Name": WORLD.names, heading: worst_first.argsort().argsort() + 1}).write_csv(review)
    arguments = ["calibrate", "--home", str(home.root), "--set", SET, "--prior", str(review)]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code != 0
    assert "review.csv: it looks upside down" in f"{result.output} {result.exception}"
    assert live_run(home) == live_run(tabled[0])


def test_a_first_day_s_table_puts_every_kind_of_cost_where_the_bots_take_it(tmp_path):
    table = table_of(WORLD)
    earliest = np.argsort(table.ata)[:20]
    costs = ["{2/G}{2/G}", "{1}{B/P}{B/P}", "{W/U}{W/U}", "{4}"]
    cards = list(WORLD.cards)
    for c, cost in zip(earliest[1::2], costs, strict=False):
        cards[c] = replace(cards[c], mana_cost=cost)
    cards[earliest[9]] = replace(
        cards[earliest[9]], mana_cost="", type_line="Land", oracle_text="{T}: Add {C}."
    )
    home = Home(tmp_path)
    configure(home)
    home.raw.mkdir(parents=True)
    write_cards(home.raw / "cards.json", cards)
    first_day = replace(table, ata=np.where(np.isin(np.arange(len(cards)), earliest), np.nan, table.ata))
    assert update(home, priors=[write_table(tmp_path / "t.csv", WORLD, first_day)]).outcome == "published"

    sheet = pl.read_csv(home.published(SET) / "ratings.csv").with_row_index("place")
    sheet = sheet.with_columns(place_by_bots=pl.col("bot_apn").rank() - 1)
    best = pl.DataFrame({"card": np.array(WORLD.names)[earliest], "ata": table.ata[earliest]}).join(
        sheet, "card"
    )
    assert best["human_apn"].null_count() == len(earliest)
    assert spearmanr(best["place"], best["ata"]).statistic > 0.75
    assert (best["place"] - best["place_by_bots"]).abs().max() < 10


def test_the_shape_and_a_card_s_rate_can_be_stated(tabled, tmp_path):
    home = copy_home(tabled[0], tmp_path)
    configure(home, rest=f"[sets.DEMO]\npack_size = 15\nseats = 6\nopen_rates = {{ '{RISER}' = 0.5 }}")
    assert update(home).outcome == "published"
    _, boosters = published_pods(home, SET)
    assert boosters.shape == DraftShape(15, 6)
    assert (boosters.by_round[0] == WORLD.names.index(RISER)).sum(1).mean() == pytest.approx(0.5, abs=0.03)


def test_a_table_gives_a_cube_its_cards_from_a_file_that_names_no_set(tmp_path):
    home = Home(tmp_path)
    configure(home)
    home.raw.mkdir(parents=True)
    write_cards(home.raw / "cards.json", [replace(card, printing_set="") for card in WORLD.cards])
    table = table_of(WORLD, Boosters.flat(WORLD.cards, DraftShape(15)))
    assert update(home, "MINE", priors=[write_table(tmp_path / "t.csv", WORLD, table)]).outcome == "published"
    rated, boosters = published_pods(home, "MINE")
    assert len(rated.cards) == table.is_listed.sum()
    assert boosters.is_cube
    assert rated.shape.pack_size == 15


@pytest.mark.long
def test_a_season_is_followed_and_each_night_is_scored_on_the_next(tmp_path):
    drift = np.random.default_rng(0).normal(0, 0.4, len(WORLD.cards))
    commons = [c for c, card in enumerate(WORLD.cards) if card.rarity == "common" and card.colors]
    weak = min(commons, key=lambda c: abs(WORLD.skilled.ratings.rating[c] + 2.5))
    drift[weak] = 1.2
    riser = WORLD.names[weak]

    def add_weeks(*weeks):
        drafts = Drafts.joined([WORLD.drafts(300, w, WORLD.skilled.shifted(w * drift)) for w in weeks])
        start = dt.datetime(2026, 3, 1) + dt.timedelta(weeks=weeks[0])
        seats = [Seat(f"{weeks}{i}", start + dt.timedelta(7 * i / 300)) for i in range(len(drafts))]
        write_drafts(home.raw / f"{weeks[0]}.csv", drafts, WORLD.names, seats, SET)

    home = Home(tmp_path)
    configure(home)
    home.raw.mkdir(parents=True)
    write_cards(home.raw / "cards.json", WORLD.cards)
    add_weeks(0, 1, 2, 3)
    first = update(home).record
    assert first.half_life_days < 14
    assert first.forward_top1 is None
    add_weeks(4)
    load(home)
    run_draftcal(
        "evaluate", "--set", SET, home.raw / "4.csv", "--out", tmp_path / "picks.csv", home=home.root
    )
    picks = pl.read_csv(tmp_path / "picks.csv")
    second = update(home).record
    assert second.forward_drafts == 300
    assert second.forward_top1 == pytest.approx((picks["human_pick"] == picks["bot_pick"]).mean())
    assert "<h1>The last run" in (home.published(SET) / "report.html").read_text(encoding="utf-8")

    weeks = rows(home, f"SELECT week_start, apn FROM weekly_card_stats WHERE card = '{riser}' ORDER BY 1")
    assert [start for start, _ in weeks] == [dt.date(2026, 3, 1 + 7 * week) for week in range(5)]
    ((target,),) = rows(home, f"SELECT human_apn FROM ratings WHERE card = '{riser}'")
    assert abs(target - weeks[-1][1]) < abs(target - weeks[2][1])
    moving = [card for (card,) in rows(home, "SELECT card FROM moving_cards")]
    assert riser in moving
    assert np.median(abs(drift[[*map(WORLD.names.index, moving)]])) > 0.4

    configure(home, rest="[sets.DEMO]\nhalf_life_days = 'none'")
    assert update(home, force=True).record.half_life_days is None


def test_simulate_takes_a_difficulty(calibrated_home, tmp_path):
    rating = {c["name"]: r for c, r in zip(*_cards_and_ratings(calibrated_home), strict=True)}

    def first_picks(level):
        out = tmp_path / f"{level}.csv"
        run_draftcal(
            "simulate",
            "--set",
            SET,
            "--pods",
            100,
            "--difficulty",
            level,
            "--out",
            out,
            home=calibrated_home.root,
        )
        return np.mean(
            [rating[card] for card in pl.read_csv(out).filter(pack_number=1, pick_number=1)["card"]]
        )

    assert first_picks("easy") < first_picks("hard") - 0.2


def _cards_and_ratings(home):
    rated = json.loads((home.published(SET) / "ratings.json").read_bytes())
    return rated["cards"], rated["bots"]["skilled"]["rating"]


def test_a_snow_land_that_drafters_want_is_not_held_back_as_a_basic_land(tmp_path):
    table = table_of(WORLD)
    snow = int(np.nanargmin(np.where([card.rarity == "common" for card in WORLD.cards], table.ata, np.nan)))
    land = Card("Snow-Covered Forest", "common", type_line="Basic Snow Land — Forest", printing_set=SET)
    world = replace(WORLD, cards=tuple(land if c == snow else card for c, card in enumerate(WORLD.cards)))
    home = Home(tmp_path)
    configure(home)
    write_cards(home.raw / "cards.json", world.cards)
    assert update(home, priors=[write_table(tmp_path / "t.csv", world, table)]).outcome == "published"
    assert (
        rows(home, f"SELECT bot_apn FROM ratings WHERE card = '{land.name}'")[0][0]
        < table.ata[snow] + 0.5
        < 6
    )


def test_a_table_can_name_cards_as_their_printings_do(tmp_path):
    renamed = replace(WORLD, cards=tuple(replace(card, name=f"Other {card.name}") for card in WORLD.cards))
    cards = [card_object(card) | {"printed_name": f"Other {card.name}"} for card in WORLD.cards]
    home = Home(tmp_path)
    configure(home)
    home.raw.mkdir(parents=True)
    (home.raw / "cards.json").write_text(json.dumps(cards))
    record = update(home, priors=[write_table(tmp_path / "t.csv", renamed, table_of(WORLD))]).record
    assert record.has_card_table
    assert record.grades_matched == record.grades
