from collections import Counter
from dataclasses import replace

import duckdb
import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from draftcal import Project
from draftcal.cli import app
from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.errors import NotPublishedError, UsageError
from pipeline.play import simulate
from pipeline.play.reshape import ShapeChange, reshaped
from pipeline.play.simulate import pod_config
from pipeline.text.table import plain_cell
from tests.conftest import run_draftcal
from tests.pages import HOSTILE_NAMES, home_with_bots, hostile_world

pytestmark = pytest.mark.slow

WORLD = hostile_world()


@pytest.fixture
def home(tmp_path):
    return home_with_bots(tmp_path, WORLD)


def picks(home, pods=20, seed=0, pod="skilled", name="picks.parquet", **options):
    path = home.root / name
    simulate.write_picks(pod_config(home, "DEMO", pod, **options), pods, seed, path)
    return pl.read_csv(path) if name.endswith("csv") else pl.read_parquet(path)


def test_the_command_writes_every_pick_once_numbered_from_one(home):
    out = home.root / "new folder" / "picks.parquet"
    run_draftcal("simulate", "--set", "demo", "--pods", 3, "--seed", 1, "--out", out, home=home.root)
    rows = duckdb.read_parquet(str(out))
    assert rows.columns == ["pod", "seat", "pack_number", "pick_number", "card"]
    assert [row[:4] for row in rows.fetchall()] == [
        (pod, seat, pack, pick)
        for pod in (1, 2, 3)
        for seat in range(1, 9)
        for pack in (1, 2, 3)
        for pick in range(1, 15)
    ]
    assert pl.read_parquet(out).equals(picks(home, pods=3, seed=1))
    assert pl.read_parquet(out).schema["card"] == pl.String


def test_csv_holds_the_same_picks_and_no_formula(home):
    exact = picks(home)
    sheet = picks(home, name="picks.csv")
    assert set(HOSTILE_NAMES) <= set(exact["card"])
    assert not sheet["card"].str.starts_with("=").any()
    assert [(*row[:4], plain_cell(row[4])) for row in sheet.rows()] == exact.rows()


def test_pods_written_in_several_parts_are_all_different(home, monkeypatch):
    monkeypatch.setattr(simulate, "PODS_AT_ONCE", 2)
    pods = [part for seed in (0, 1, 2) for part in picks(home, pods=5, seed=seed).partition_by("pod")]
    assert [part["pod"][0] for part in pods] == [1, 2, 3, 4, 5] * 3
    assert len({tuple(part["card"]) for part in pods}) == 15


def test_a_pick_two_pick_is_two_rows(tmp_path):
    home = home_with_bots(tmp_path, hostile_world(DraftShape(pod_size=4, cards_per_pick=2)))
    rows = picks(home, pods=1).filter(seat=4, pack_number=2)
    assert rows["pick_number"].to_list() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7]


@pytest.mark.parametrize(("seats", "pack_size", "cards_per_pick"), [(6, 16, 1), (3, 9, 2)])
def test_a_pod_of_any_shape_writes_its_picks_packs_and_decks(home, seats, pack_size, cards_per_pick):
    files = {"out": "picks.parquet", "packs": "packs.csv", "decks": "decks.csv"}
    shape = {"seats": seats, "pack_size": pack_size, "cards_per_pick": cards_per_pick}
    options = (
        shape | {flag: home.root / name for flag, name in files.items()} | {"pods": 2, "home": home.root}
    )
    flags = [f"--{flag.replace('_', '-')}={value}" for flag, value in options.items()]
    assert (
        CliRunner().invoke(app, ["simulate", "--set", "DEMO", *flags], catch_exceptions=False).exit_code == 0
    )
    taken = pl.read_parquet(options["out"])

    def written(flag):
        return pl.read_csv(options[flag]).with_columns(pl.col("card").map_elements(plain_cell, pl.String))

    packs = written("packs")
    decks = written("decks")
    assert len(taken) == 2 * seats * 3 * pack_size
    assert taken.equals(Project(home.root).simulate("DEMO", pods=2, **shape))
    assert Counter(packs.filter("is_taken").drop("is_taken").rows()) == Counter(taken.rows())

    def pack(seat, pick, *conditions):
        return sorted(packs.filter(*conditions, pod=2, seat=seat, pack_number=1, pick_number=pick)["card"])

    assert len(pack(1, 1)) == pack_size
    assert pack(1, 1, ~pl.col("is_taken")) == pack(2, 2)
    basics = {card.name for card in WORLD.cards if card.is_basic_land}
    for (pod, seat), deck in decks.group_by("pod", "seat"):
        assert deck.filter(~pl.col("is_sideboard"))["copies"].sum() == 40
        held = Counter(
            card for card, n in deck["card", "copies"].rows() for _ in range(n) if card not in basics
        )
        assert held == Counter(
            card for card in taken.filter(pod=pod, seat=seat)["card"] if card not in basics
        )


@pytest.mark.parametrize("pack_size", [8, 20])
def test_packs_of_another_size_keep_their_rares(home, pack_size):
    rares = [card.name for card in WORLD.cards if card.is_rare]
    own = picks(home, pods=100, change=ShapeChange(pack_size=None))["card"].is_in(rares).sum()
    other = picks(home, pods=100, change=ShapeChange(pack_size=pack_size))["card"].is_in(rares).sum()
    assert other == pytest.approx(own, rel=0.05)


def test_a_cube_is_dealt_without_repeats_or_refused(tmp_path):
    home = home_with_bots(tmp_path, replace(WORLD, boosters=replace(WORLD.boosters, is_cube=True)))
    assert picks(home, pods=1, change=ShapeChange(3, 15))["card"].n_unique() == 3 * 3 * 15
    with pytest.raises(UsageError, match="need 720"):
        picks(home, change=ShapeChange(16, 15))


def test_a_cube_s_copies_count_towards_its_size():
    cube = Boosters.of_cube(np.full(60, 3), DraftShape(15, 2))
    assert reshaped(cube, WORLD.cards, DraftShape(15, 4)).shape.pod_size == 4
    with pytest.raises(UsageError, match="The cube has 180 cards"):
        reshaped(cube, WORLD.cards, DraftShape(15, 5))


@pytest.mark.parametrize("shape", [{"seats": 1}, {"pack_size": 9.5}, {"pack_size": 3, "cards_per_pick": 4}])
def test_an_impossible_shape_is_refused(home, shape):
    with pytest.raises(UsageError, match=r"must be a whole number|from a pack of 3"):
        Project(home.root).simulate("DEMO", **shape)


def test_flat_packs_open_a_mythic_as_often_as_a_common(home):
    def mythic_to_common(rows):
        counts = Counter(rows["card"])
        spells = [card for card in WORLD.cards if not card.is_basic_land]
        mythic = pl.Series([counts[card.name] for card in spells if card.rarity == "mythic"]).mean()
        common = pl.Series([counts[card.name] for card in spells if card.rarity == "common"]).mean()
        return mythic / common

    assert mythic_to_common(picks(home, pods=200, is_flat=True)) == pytest.approx(1, abs=0.1)
    assert mythic_to_common(picks(home, pods=200)) < 0.3


def test_a_named_personality_sits_in_the_seat_that_was_chosen(home):
    home.settings_file.write_text('[personalities.gruul]\nforces = "RG"\n')
    red_green = [card.name for card in WORLD.cards if card.colors in ("R", "G", "RG")]
    rows = picks(home, pods=50, personalities=["3=gruul"]).filter(pl.col("pick_number") <= 6)
    shares = dict(rows.group_by("seat").agg(pl.col("card").is_in(red_green).mean()).rows())
    assert shares.pop(3) > 0.7 > 0.5 > max(shares.values())


def test_the_field_pod_seats_the_cohort_bot_only_when_asked(home):
    ratings = dict(zip(WORLD.names, WORLD.skilled.ratings.rating - WORLD.crowd.ratings.rating, strict=True))

    def first_seats_lead(**options):
        """How much more than the other seats it takes the cards that the cohort rates above the field."""
        rows = picks(home, pods=300, pod="field", **options).filter(pack_number=1, pick_number=1)
        lead = rows["card"].replace_strict(ratings)
        return lead.filter(rows["seat"] == 1).mean() - lead.filter(rows["seat"] > 1).mean()

    assert abs(first_seats_lead()) < 0.2 < first_seats_lead(has_cohort_seat=True)


@pytest.mark.parametrize(
    ("options", "error", "remedy"),
    [
        ({"name": "picks.txt"}, UsageError, ".parquet or .csv"),
        ({"personalities": ["9=1"]}, UsageError, "from 1 to 8"),
        ({"personalities": ["2=nobody"]}, UsageError, "no personality named 'nobody'"),
        ({"pod": "field"}, NotPublishedError, "field_pod"),
    ],
)
def test_a_wrong_call_names_the_remedy(tmp_path, options, error, remedy):
    with pytest.raises(error, match=remedy):
        picks(home_with_bots(tmp_path, WORLD, pods=["skilled"]), **options)


def test_an_interrupted_run_leaves_the_older_file(home, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = picks(home)
    monkeypatch.setattr(simulate, "simulate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        picks(home, seed=1)
    assert pl.read_parquet(home.root / "picks.parquet").equals(before)
    assert not list(home.root.glob("*.part"))
