"""No output replaces what it should not, and a refused command leaves everything as it was."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import draftcal
from draftcal.cli import app
from pipeline.bots.drafts import Boosters
from pipeline.demo.files import write_logs
from pipeline.errors import DraftcalError, UsageError
from pipeline.ratings_file import write_boosters
from tests.bots import WORLD
from tests.homes import SET, copy_home

pytestmark = pytest.mark.slow

SIMULATE = ("simulate", "--set", SET, "--pods", "1")
# Each command with an output, whose path comes last, and a name for that file.
OUTPUTS = {
    "simulate --out": ((*SIMULATE, "--out"), "mine.csv"),
    "simulate --packs": ((*SIMULATE, "--out", "new/picks.csv", "--packs"), "mine.parquet"),
    "simulate --decks": ((*SIMULATE, "--out", "new/picks.csv", "--decks"), "mine.csv"),
    "simulate --replay": ((*SIMULATE, "--out", "new/picks.csv", "--replay"), "mine.html"),
    "draft --replay": (("draft", "--set", SET, "--replay"), "mine.html"),
    "deck --out": (("deck", "--set", SET, "--sealed", "1", "--out"), "mine.txt"),
    "export --out": (("export", "--set", SET, "--format", "draftmancer", "--out"), "mine.txt"),
    "evaluate --out": (("evaluate", "logs", "--set", SET, "--out"), "mine.csv"),
    "review --out": (("review", "logs", "--out"), "mine.html"),
}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    write_logs(folder, WORLD, skilled=1, crowd=0, mtgo=0)
    return folder


@pytest.fixture
def home(calibrated_home, logs, tmp_path, monkeypatch):
    """A home to change, in a working folder that also has `logs`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(logs, "logs")
    return copy_home(calibrated_home, tmp_path / "home")


def command(*args):
    result = CliRunner().invoke(app, [*map(str, args), "--home", "home", "--offline"], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_file_of_the_user_s_or_of_the_home_is_kept(output, home, tmp_path):
    args, name = OUTPUTS[output]
    (tmp_path / name).write_text("Deck\n40 Island\n")
    (tmp_path / "link.csv").symlink_to(home.warehouse)
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=r"did not write.*--overwrite"):
        command(*args, name)
    for path in (
        home.settings_file,
        home.processed / "ledger.json",
        home.published(SET) / "report.html",
        home.priors / SET / "new.csv",
        next(home.raw.glob("*.json")),
        "link.csv",
    ):
        with pytest.raises(UsageError, match="among the data of the home"):
            command(*args, path, "--overwrite")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("output", ["evaluate --out", "review --out"])
def test_a_log_in_a_folder_that_is_read_is_kept_but_an_earlier_output_there_is_passed_over(
    output, home, tmp_path
):
    args, name = OUTPUTS[output]
    log = next((tmp_path / "logs").glob("*.csv*"))
    with pytest.raises(UsageError, match="which the command reads"):
        command(*args, log, "--overwrite")
    out = tmp_path / "logs" / name
    command(*args, out)
    first = out.read_bytes()
    command(*args, out)
    assert out.read_bytes() == first


def test_an_output_that_cannot_be_written_is_refused(home, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DraftcalError, match="another folder"):
        command(*SIMULATE, "--out", "file/picks.csv")


def test_a_simulation_replaces_its_own_earlier_files_and_an_empty_one(home, tmp_path):
    names = {"--out": "a.csv", "--packs": "b.parquet", "--decks": "c.csv", "--replay": "d.html"}
    options = [word for pair in names.items() for word in pair]
    (tmp_path / "a.csv").touch()
    command(*SIMULATE, *options)
    before = contents(tmp_path)
    command(*SIMULATE, *options, "--seed", "1")
    for name in names.values():
        assert (tmp_path / name).read_bytes() != before[tmp_path / name]


def test_a_deck_list_is_replaced_until_its_owner_edits_it(home, tmp_path):
    out = tmp_path / "deck.txt"
    build = ("deck", "--set", SET, "--format", "mtgo", "--out", out, "--sealed")
    command(*build, "1")
    shutil.rmtree(home.outputs)
    command(*build, "1")
    command(*build, "2")
    out.write_text(out.read_text() + "1 Island\n")
    with pytest.raises(UsageError, match="did not write"):
        command(*build, "2")
    command(*build, "2", "--overwrite")
    assert not out.read_text().endswith("\n1 Island\n")


def test_an_export_is_replaced_until_its_owner_edits_it(home, tmp_path):
    out = tmp_path / "demo.rnk"
    export = ("export", "--set", SET, "--format", "forge", "--out", out)
    command(*export)
    first = out.read_text()
    command(*export, "--no-basic-lands")
    assert out.read_text() != first
    edited = out.read_text().replace("Brass Compass", "Brass Kettle")
    out.write_text(edited)
    with pytest.raises(UsageError, match="has been edited"):
        command(*export)
    assert out.read_text() == edited


def test_a_saved_bot_replaces_another_but_no_release_s_file_or_user_s(home, tmp_path):
    bot = draftcal.Project(home.root).bot(SET)
    path = tmp_path / "bot.json"
    path.write_text('{"format_version": 1}')
    with pytest.raises(UsageError, match="overwrite=True"):
        bot.save(path)
    bot.save(path, overwrite=True)
    bot.save(path)
    with pytest.raises(UsageError, match="among the data of the home"):
        bot.save(home.published(SET) / "ratings.json", overwrite=True)


@pytest.mark.parametrize(
    "args",
    [
        ("ingest", "missing"),
        ("ingest", ".", "--cube", " "),
        ("run", "missing"),
        ("run",),
        ("calibrate", "--set", SET),
        ("unload", "missing"),
        ("rollback",),
        ("diff",),
        ("sql", "SELECT 1"),
        (*SIMULATE, "--out", "new/picks.csv"),
        ("draft", "--set", SET),
        ("export", "--set", SET, "--format", "forge", "--out", "new/demo.rnk"),
        ("review", ".", "--out", "new/review.html"),
    ],
    ids=" ".join,
)
def test_a_refused_command_makes_no_home_and_no_folder(args, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DraftcalError):
        command(*args)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    "args",
    [
        ("calibrate", "--set", "TYPO"),
        ("rollback", "--to", "none"),
        ("unload", "missing"),
        ("ingest", "missing"),
    ],
    ids=" ".join,
)
def test_a_refused_command_leaves_a_home_as_it_was(args, home):
    before = contents(home.root)
    with pytest.raises(DraftcalError):
        command(*args)
    assert contents(home.root) == before


def test_packs_that_are_cut_short_or_of_other_cards_are_refused(home):
    path = home.published(SET) / "boosters.npz"
    whole = path.read_bytes()
    path.chmod(0o644)
    for size in (0, 3, len(whole) // 2):
        path.write_bytes(whole[:size])
        with pytest.raises(DraftcalError, match=r"boosters\.npz is damaged"):
            command(*SIMULATE, "--out", "picks.csv")
    with pytest.raises(DraftcalError, match=r"boosters\.npz is damaged"):
        draftcal.Bot.load(path.with_name("ratings.json"))
    shape = WORLD.boosters.shape
    write_boosters(path, Boosters(shape, (np.full((1, shape.pack_size), 9999, np.int16),) * shape.rounds))
    with pytest.raises(DraftcalError, match=r"not those of ratings\.json"):
        command(*SIMULATE, "--out", "picks.csv")
