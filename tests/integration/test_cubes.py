"""A cube from its list to its logs, and second calibrations of a set."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import draftcal
from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.bots.simulator import simulate
from pipeline.calibration.accuracy import accuracy
from pipeline.demo.files import write_cards, write_logs
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.release.published import published_ratings
from tests.bots import WORLD
from tests.conftest import run_draftcal
from tests.draftmancer_log import draftmancer_log
from tests.homes import SET, configure, copy_home, load, rows, update

pytestmark = pytest.mark.slow

TRUTH = dict(zip(WORLD.names, WORLD.skilled.ratings.rating.tolist(), strict=True))
SPELLS = [card.name for card in WORLD.cards if not card.is_land]
LISTED = SPELLS[:120]
SPARE = SPELLS[120:]
SHAPE = "[sets.MINE]\nseats = 4\npack_size = 10"


def write_list(path, names):
    rated = pl.DataFrame({"Name": names, "Elo": [round(1200 + 100 * TRUTH[name]) for name in names]})
    rated.write_csv(path)
    return path


def ratings(home, code="MINE"):
    return dict(rows(home, f"SELECT card, rating FROM ratings WHERE set_code = '{code}'"))


def dealt(home):
    return draftcal.Project(home.root).simulate("MINE", pods=20)


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("cube"))
    configure(home, rest=SHAPE)
    write_cards(home.raw / "cards.json", WORLD.cards)
    files = write_list(home.root / "list.csv", LISTED), home.raw / "cards.json"
    assert "MINE 120" in run_draftcal("ingest", *files, "--cube", "mine", home=home.root).stdout
    run_draftcal("calibrate", "--set", "MINE", home=home.root)
    return home


def test_each_pod_is_dealt_the_whole_list_once(cube):
    picks = dealt(cube)
    assert picks["seat"].max() == 4
    assert picks["pick_number"].max() == 10
    assert all(sorted(pod["card"]) == LISTED for pod in picks.partition_by("pod"))


def test_ratings_follow_the_list_s_own_and_not_the_rarities(cube, tmp_path):
    found = ratings(cube)
    assert np.corrcoef([*found.values()], [*map(TRUTH.get, found)])[0, 1] > 0.99
    other = Home(tmp_path)
    configure(other, rest=SHAPE)
    write_cards(other.raw / "cards.json", [replace(card, rarity="mythic") for card in WORLD.cards])
    draftcal.Project(tmp_path).ingest(cube.root / "list.csv", other.raw, cube="MINE")
    update(other, "MINE")
    assert ratings(other) == pytest.approx(found)


def test_a_new_list_is_dealt_while_old_logs_of_any_shape_still_count(cube, tmp_path):
    project = draftcal.Project(tmp_path)
    home = copy_home(cube, tmp_path)
    for seats in (3, 4):
        boosters = Boosters.of_cube(np.isin(WORLD.names, LISTED).astype(int), DraftShape(10, seats))
        pod = simulate(WORLD.skilled, boosters, 1, seats).drafts()
        log = draftmancer_log(pod, WORLD.names, "", bots=[0])
        (home.raw / f"{seats}.json").write_text(log, encoding="utf-8")
    newer = [*LISTED[len(SPARE) :], *SPARE]
    project.ingest(write_list(tmp_path / "newer.csv", newer), home.raw, cube="MINE")
    assert update(home, "MINE").outcome == "published"
    assert rows(home, "SELECT drafts, counted_drafts, odd_shaped_drafts FROM sets") == [(5, 5, 2)]
    assert set(dealt(home)["card"]) == set(newer) == set(ratings(home))
    assert rows(home, "SELECT count(*) FROM ratings WHERE origin = 'prior'") == [(len(SPARE),)]
    run_draftcal("unload", tmp_path / "newer.csv", home=tmp_path)
    assert rows(home, "SELECT card FROM cube_lists ORDER BY card") == [(name,) for name in LISTED]


def test_a_cube_can_start_from_another_s_ratings(cube, tmp_path):
    home = copy_home(cube, tmp_path)
    configure(home, rest=f"{SHAPE}\n[sets.YOURS]\nratings_from = 'MINE'")
    (tmp_path / "yours.txt").write_text("\n".join(LISTED[20:] + SPARE))
    draftcal.Project(tmp_path).ingest(tmp_path / "yours.txt", cube="YOURS")
    assert update(home, "YOURS").outcome == "published"
    mine = ratings(home)
    yours = ratings(home, "YOURS")
    assert np.corrcoef([(mine[name], yours[name]) for name in LISTED[20:]], rowvar=False)[0, 1] > 0.95


def test_a_list_too_short_for_its_seats_is_refused_with_both_counts(cube, tmp_path):
    configure(copy_home(cube, tmp_path), rest="[sets.MINE]\nseats = 8")
    result = run_draftcal("calibrate", "--set", "MINE", home=tmp_path, check=False)
    assert result.returncode == 1
    assert "has 120 cards, and 8 seats" in result.stderr


@pytest.fixture(scope="module")
def formats(tmp_path_factory):
    """A set with many Premier drafts and a few of Pick-Two, calibrated three ways."""
    home = Home(tmp_path_factory.mktemp("formats"))
    two = DraftShape(14, 4, cards_per_pick=2)
    world = replace(WORLD, boosters=Boosters.by_rarity(WORLD.cards, two))
    write_logs(home.raw, WORLD, skilled=150, crowd=100, mtgo=0)
    seats = [Seat(f"two{row}") for row in range(20)]
    write_drafts(home.raw / "two.csv", world.drafts(20), world.names, seats, SET, "PickTwoDraft")
    configure(
        home,
        rest=f"[sets.TWO]\ndrafts_from = '{SET}'\ncards_per_pick = 2\n"
        f"[sets.TOP]\ndrafts_from = '{SET}'\ncohort.enough_drafts = 0",
    )
    assert {update(home, code).outcome for code in (SET, "TWO", "TOP")} == {"published"}
    return home, world


def test_each_calibration_has_its_own_cohort_and_shape_and_no_draft_is_repeated(formats):
    home, _ = formats
    sql = "SELECT set_code, cards_per_pick, counted_drafts, left_out_drafts FROM sets ORDER BY ALL"
    assert rows(home, sql) == [(SET, 1, 270, 0), ("TOP", 1, 150, 120), ("TWO", 2, 270, 0)]
    assert rows(
        home, "SELECT set_code, count(*) FROM drafts JOIN cohort USING (set_code, draft_id) GROUP BY ALL"
    ) == [(SET, 270)]
    assert rows(home, "SELECT max(apn) <= 7 FROM card_stats WHERE set_code = 'TWO'") == [(True,)]
    assert (
        "Left out: 120 by drafters of lower"
        in rows(home, "SELECT cohort FROM runs WHERE set_code = 'TOP'")[0][0]
    )
    picks = draftcal.Project(home.root).simulate("TWO", pods=1)
    assert picks["seat"].max() == 4
    assert picks["pick_number"].max() == 7


def test_picks_of_another_shape_count_as_evidence_for_a_pick_score(formats):
    home, _ = formats
    sql = "SELECT set_code, stddev(pick_score) FROM ratings GROUP BY ALL"
    spreads = dict(rows(home, sql))
    assert spreads["TWO"] == pytest.approx(spreads[SET], rel=0.03)


def test_the_smaller_format_gains_from_the_larger(formats, tmp_path):
    home, world = formats
    alone = copy_home(home, tmp_path / "copy")
    configure(alone, rest=f"[sets.ALONE]\ndrafts_from = '{SET}'\ncohort.event_types = ['PickTwoDraft']")
    load(alone)
    update(alone, "ALONE")
    fresh = world.drafts(1000, seed=9)
    beside = accuracy(published_ratings(alone, "TWO").bot(), fresh)
    apart = accuracy(published_ratings(alone, "ALONE").bot(), fresh)
    assert beside.mean_log_loss < apart.mean_log_loss - 0.01


def test_a_second_calibration_scores_its_source_s_logs(formats, tmp_path):
    home, _ = formats
    run_draftcal(
        "evaluate", home.raw / "two.csv", "--set", "TWO", "--out", tmp_path / "p.csv", home=home.root
    )
    assert pl.read_csv(tmp_path / "p.csv")["draft_id"].n_unique() == 20
