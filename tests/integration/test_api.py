"""The Python API."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import draftcal
from draftcal import DraftcalError
from draftcal.frames import cards_from, drafts_from
from pipeline.bots.drafts import DraftShape
from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.warehouse.database import open_release_database
from tests.bots import WORLD, correlation
from tests.conftest import run_draftcal
from tests.homes import SET, configure, load
from tests.warehouses import named

pytestmark = pytest.mark.slow

PACK = WORLD.names[:40:4]
POOL = WORLD.names[50:53]


@pytest.fixture(scope="module")
def project(calibrated_home):
    return draftcal.Project(calibrated_home.root)


@pytest.fixture(scope="module")
def picks(project):
    return project.sql("FROM picks ORDER BY draft_id, pack_number, pick_number")


@pytest.fixture(scope="module")
def cards(project):
    return project.sql("FROM cards")


@pytest.mark.long
def test_the_example_runs_without_prefect(calibrated_home, tmp_path):
    configure(Home(tmp_path))
    example = Path(__file__).parents[2] / "docs" / "example.py"
    program = f"import runpy, sys; runpy.run_path({str(example)!r}); assert 'prefect' not in sys.modules"
    result = subprocess.run(
        [sys.executable, "-c", program, calibrated_home.raw, tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert re.findall(r"shape: \((.*)\)", result.stdout) == ["5, 2", "9, 3", "33_600, 5", "5, 2"]


def test_the_default_home_is_that_of_the_commands(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DRAFTCAL_HOME", raising=False)
    assert draftcal.Project().home == tmp_path
    monkeypatch.setenv("DRAFTCAL_HOME", "~/drafts")
    assert draftcal.Project().home == Path("~/drafts").expanduser().resolve()


def test_simulate_gives_the_commands_rows(project, tmp_path):
    run_draftcal(
        "simulate", "--set", SET, "--pods", 3, "--seed", 1, "--out", tmp_path / "a.parquet", home=project.home
    )
    assert_frame_equal(project.simulate("demo", pods=3, seed=1), pl.read_parquet(tmp_path / "a.parquet"))


def test_a_bot_scores_a_pack_in_its_order_and_a_loaded_one_agrees(project, tmp_path):
    bot = project.bot(SET)
    scores = bot.score([name.upper() for name in PACK], pool=POOL)
    assert scores.columns == ["card", "score", "chance"]
    assert scores["card"].to_list() == PACK
    assert scores["chance"].sum() == pytest.approx(1)
    terms = bot.explain(PACK, POOL).drop("card", "score", "chance")
    assert terms.sum_horizontal().to_list() == pytest.approx(scores["score"].to_list(), abs=1e-4)
    bot.save(tmp_path / "mine.json")
    loaded = draftcal.Bot.load(tmp_path / "mine.json")
    assert_frame_equal(loaded.score(PACK, POOL), scores)
    assert len(draftcal.simulate(loaded, pods=1)) == 8 * 42


@pytest.mark.parametrize("is_notebook_first", [True, False])
def test_queries_work_beside_a_notebook_s_own_connection_and_cannot_write(is_notebook_first, own_home):
    project = draftcal.Project(own_home.root)
    path = own_home.database.resolve()
    files = sorted(path.parent.iterdir())
    with ExitStack() as stack:
        if not is_notebook_first:
            stack.enter_context(open_release_database(path))
        notebook = stack.enter_context(duckdb.connect(own_home.database, read_only=True))
        assert project.sql("FROM drafts").height == 200
        for target in (path, f"{path}.wal", f"{path}.wal.checkpoint", f"{path}.wal.recovery", f"{path}.csv"):
            with pytest.raises(DraftcalError):
                project.sql(f"COPY (SELECT 1) TO '{target}' (FORMAT csv, USE_TMP_FILE false)")
        for query in ("DELETE FROM drafts", "CREATE TABLE t (a INT)", "SET enable_external_access = true"):
            with pytest.raises(DraftcalError):
                project.sql(query)
        notebook.execute(
            f"COPY drafts TO '{own_home.root}/drafts.csv'"
        )  # its own settings are as it made them
    assert sorted(path.parent.iterdir()) == files


def test_a_notebook_that_has_the_release_open_for_writing_is_told_so(own_home):
    own_home.database.chmod(0o644)
    with duckdb.connect(own_home.database), pytest.raises(DraftcalError, match="read_only=True"):
        draftcal.Project(own_home.root).sql("FROM drafts")


def test_a_bot_calibrated_for_the_field_saves_a_calibrated_skilled_pod_and_its_credit(
    project, picks, tmp_path
):
    bot = project.bot(SET)
    options = {"pods": 300, "personalities": False, "credit": "Picks from our own store."}
    draftcal.calibrate(bot, picks, pod="field", **options).save(tmp_path / "field.json")
    saved = draftcal.Bot.load(tmp_path / "field.json")
    assert_frame_equal(saved.ratings, draftcal.calibrate(bot, picks, **options).ratings, abs_tol=1e-5)
    assert "CC BY 4.0" in saved.credit
    assert "Picks from our own store." in saved.credit


def test_the_fit_and_the_loop_work_on_tables(picks, calibrated_home):
    fitted = draftcal.fit(picks, next(calibrated_home.raw.glob("*.json")))
    assert fitted.ratings["card"].to_list() == WORLD.names
    assert correlation(fitted.ratings["rating"], WORLD.skilled.ratings.rating) > 0.95

    def error(bot):
        apn = (
            each.group_by("card").agg(pl.col("pick_number").mean()).sort("card")
            for each in (picks, draftcal.simulate(bot))
        )
        return np.std(np.subtract(*(each["pick_number"].to_numpy() for each in apn)))

    assert error(draftcal.calibrate(fitted, picks, pods=1000)) < 0.7 * error(fitted)
    with pytest.raises(DraftcalError, match="did not converge"):
        draftcal.calibrate(fitted, picks, max_rounds=1)


@pytest.mark.parametrize("shape", [DraftShape(15), DraftShape(14, 4, cards_per_pick=2)])
def test_a_table_of_picks_gives_the_drafts_that_were_logged(shape, tmp_path):
    world = invent_world(shape=shape)
    home = Home(tmp_path)
    write_logs(home.raw, world, skilled=5, crowd=0, mtgo=0)
    load(home)
    project = draftcal.Project(tmp_path)
    table = project.sql("FROM picks ORDER BY draft_id, pack_number, pick_number, position")
    drafts, cards = drafts_from(table, cards_from(project.sql("FROM cards")))
    assert drafts.shape == shape
    turns = [turn for draft in named(drafts, [card.name for card in cards]) for turn in draft]
    assert [card for card, _ in turns] == table["card"].to_list()
    assert [len(pack) for _, pack in turns] == (table["pack"].list.len() - table["position"] + 1).to_list()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: p.simulate(SET, pods=0), "pods must be a whole number"),
        (lambda p: p.simulate(SET, seed=-1), "seed must be"),
        (lambda p: p.simulate(SET, pods=2.5), "pods must be"),
        (lambda p: p.bot(SET, pod="fitted"), "'skilled' or 'field'"),
        (lambda p: p.bot(SET, pod="field"), "no ratings for the field pod"),
        (lambda p: p.bot("DEMI"), "sets with ratings: DEMO"),
        (lambda p: p.bot(None), "such as 'DSK'"),
        (lambda p: p.bot(SET).score("Brass Kettle"), "pack must be a list"),
        (lambda p: p.bot(SET).score([]), "empty"),
        (lambda p: p.bot(SET).score([99_999]), "cards' names"),
        (lambda p: p.bot(SET).score(["Brass Ketle"]), "Did you mean 'Brass Kettle'"),
        (lambda p: p.bot(SET).score(PACK, seen=[PACK]), "1 packs were seen"),
        (lambda p: p.sql("FROM nowhere"), "SHOW TABLES"),
        (lambda p: p.sql("DROP TABLE cards"), "only read"),
        (lambda p: p.ingest("no such folder"), "not a file or a folder"),
        (lambda p: draftcal.Bot.load(p.home / "draftcal.toml"), "damaged"),
        (lambda p: draftcal.simulate("DEMO"), "Expected a draftcal.Bot"),
    ],
)
def test_a_wrong_argument_is_named(project, call, cause):
    with pytest.raises(DraftcalError, match=cause):
        call(project)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda picks: picks.to_dicts(), "must be a polars.DataFrame"),
        (lambda picks: picks.drop("pack"), "lacks the column pack"),
        (lambda picks: picks.clear(), "no pack with a choice"),
        (lambda picks: picks.with_columns(pl.col("pick_number") - 1), "must count from 1"),
        (lambda picks: picks.with_columns(pack_number=pl.lit("first")), "wrong type"),
        (lambda picks: picks.with_columns(pl.col("card").shift()), "missing values"),
        (lambda picks: picks.with_columns(pl.col("card").reverse()), "not in its pack"),
        (lambda picks: pl.concat([picks, picks.head(1)]), "more cards than"),
        (lambda picks: picks.with_columns(pl.col("card").str.replace("Kettle", "Teapot")), "no card named"),
    ],
)
def test_a_wrong_table_never_reaches_a_kernel(picks, cards, spoil, cause):
    with pytest.raises(DraftcalError, match=cause):
        draftcal.fit(spoil(picks), cards)


def test_a_wrong_setting_is_named(picks, cards):
    with pytest.raises(DraftcalError, match="did you mean 'model'"):
        draftcal.fit(picks, cards, modle="core")


def test_a_refused_file_and_a_failed_gate_raise(own_home):
    project = draftcal.Project(own_home.root)
    (own_home.raw / "notes.txt").write_text("milk, eggs")
    with pytest.raises(DraftcalError, match=r"notes\.txt: .*not recognised"):
        project.ingest()
    configure(own_home, "max_rounds = 1\nwarm_start = false")
    with pytest.raises(DraftcalError, match="ran out of rounds"):
        project.calibrate(SET)
    assert project.calibrate(SET, force=True).outcome == "forced"
