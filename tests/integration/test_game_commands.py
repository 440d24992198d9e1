"""`match` and `playtest`, with real games on the engine."""

import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib.metadata import PackageNotFoundError

import psutil
import pyarrow.parquet
import pytest
from typer.testing import CliRunner

from draftcal.cli import app
from flows import session
from pipeline.errors import DraftcalError
from pipeline.games import engine, runner
from pipeline.games.cards import read_cards
from pipeline.games.limits import Limits
from pipeline.games.runner import Game, GameResult, local_executor, play_game, play_games
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from tests.conftest import run_draftcal
from tests.homes import SET

pytestmark = pytest.mark.slow

# Games with these are over in a few turns.
GIANT = {"name": "Roaring Giant", "mana_cost": "R", "type": "Creature", "power": 20, "toughness": 1}
BOLT = {
    "name": "Last Word",
    "mana_cost": "R",
    "type": "Sorcery",
    "oracle_text": "Each opponent loses 20 life.",
}
ODDITY = {
    "name": "Odd Relic",
    "mana_cost": "1",
    "type": "Artifact",
    "oracle_text": "{T}: Draw a card and frobnicate.",
}
DECKS = {
    "giants.txt": "20 Roaring Giant\n3 Last Word\n2 Odd Relic\n15 Mountain",
    "words.txt": "4 Last Word\n19 Roaring Giant\n17 Mountain",
    "lands.txt": "40 Mountain",
    "oddities.txt": "23 Odd Relic\n17 Mountain",
}


def load_list(home, entries, **options):
    listed = home.root / "cube.txt"
    listed.write_text(
        "\n".join(["[CustomCards]", json.dumps(entries), "[Cube]", *(e["name"] for e in entries)])
    )
    run_night(home, NightOptions(paths=[listed], cube="MINE", **options))


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    """A home with a list of custom cards and no ratings, and some decks of them."""
    home = Home(tmp_path_factory.mktemp("cube"))
    entries = [GIANT, BOLT, ODDITY, *(GIANT | {"name": f"Giant {letter}"} for letter in "ABCDEFGHI")]
    load_list(home, entries)
    for name, text in DECKS.items():
        (home.root / name).write_text(text)
    return home


def match_arguments(cube, first, second, *options):
    return ["match", cube.root / first, cube.root / second, "--set", "MINE", "--json", *map(str, options)]


def match(cube, *arguments):
    return json.loads(run_draftcal(*match_arguments(cube, *arguments), home=cube.root).stdout)


def test_a_deck_of_custom_cards_beats_a_deck_of_lands_from_either_side(cube):
    result = run_draftcal(*match_arguments(cube, "lands.txt", "giants.txt", "--games", 2), home=cube.root)
    answer = json.loads(result.stdout)
    assert (answer["wins"], answer["losses"], answer["unfinished"]) == (0, 2, 0)
    assert answer["unplayable"] == {"Odd Relic": 'the engine would pass over "and frobnicate"'}
    assert "In giants.txt, Mountain takes the place of these cards" in result.stderr
    assert "Odd Relic" in result.stderr


def test_a_deck_that_is_mostly_unplayable_is_refused(cube):
    result = run_draftcal(*match_arguments(cube, "oddities.txt", "giants.txt"), home=cube.root, check=False)
    assert result.returncode == 1
    assert "cannot play 1 of the 1 spells, such as Odd Relic" in result.stderr


def test_a_game_past_its_memory_limit_is_unfinished(cube):
    answer = match(cube, "lands.txt", "lands.txt", "--games", 2, "--memory-limit", 1)
    assert (answer["wins"], answer["losses"], answer["unfinished"]) == (0, 0, 2)
    assert answer["causes"] == {"memory": 2}


def test_a_game_past_its_time_limit_is_unfinished(cube):
    (cube.root / "long.txt").write_text("250 Mountain")
    answer = match(cube, "long.txt", "long.txt", "--games", 1, "--time-limit", 1)
    assert answer["causes"] == {"time": 1}


def lands_request():
    return json.loads(engine.game_request([{"Island": 40}] * 2, read_cards([], {}).rules, seed=0))


def test_a_card_that_the_engine_skips_ends_the_game_as_a_crash():
    request = lands_request()
    request["decks"][0][0] = "no such card"
    result = play_game(json.dumps(request), Limits())
    assert result == GameResult(
        None, cause="crash", error="RuntimeError: The engine left a card out of a deck."
    )


def test_a_player_takes_the_choice_that_it_rates_higher_whatever_the_seed():
    """Left with the seed 7, the engine's players never play a land."""
    game = engine.start_game(lands_request() | {"seed": 7})
    for player in (0, 1):
        game.apply(
            player, {"type": "MulliganDecision", "data": {"choice": {"type": "Keep"}}}, fast_forward=True
        )
    actions = game.actions()
    assert len(actions) == 8
    assert actions.index(game.choose_action(0, difficulty=engine.DIFFICULTY)) == 4


def test_only_a_game_that_passed_its_limit_is_played_again_under_another(tmp_path, monkeypatch):
    results = iter([GameResult(0, 9), GameResult(None, cause="time"), GameResult(None, cause="crash")])
    monkeypatch.setattr(runner, "play_game", lambda request, limits: next(results, GameResult(1, 9)))
    games = [Game(({"Island": 40}, {"Swamp": 40}), 0, seed) for seed in range(3)]

    def winners(limits):
        with local_executor(1) as executor:
            played = play_games(games, read_cards([], {}).rules, limits, executor, tmp_path / "saved.sqlite")
        return [result.winner for result in played]

    assert winners(Limits(1)) == [0, None, None]
    assert winners(Limits(1)) == [0, None, 1]
    assert winners(Limits(2)) == [0, 1, 1]


def test_a_game_without_end_is_unfinished(monkeypatch):
    monkeypatch.setattr(engine, "MOST_TURNS", 3)
    assert engine.play(lands_request()) == {"winner": None, "turns": 4, "cause": "loop"}


def test_an_engine_that_cannot_start_is_an_error_and_no_result(tmp_path, monkeypatch):
    request = json.dumps(lands_request())
    (tmp_path / "phase.py").write_text("raise ImportError('a library is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(DraftcalError, match=r"did not start \(ImportError: a library is missing\)"):
        play_game(request, Limits())


@pytest.mark.parametrize("command", [["match", __file__, __file__], ["playtest", "--out", "unused"]])
def test_without_the_extra_the_commands_say_how_to_install_it(command, monkeypatch):
    def not_installed(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(engine, "version", not_installed)
    result = CliRunner().invoke(app, [*command, "--set", SET])
    assert "pip install 'draftcal[games]'" in str(result.exception)


def saved_games(folder):
    with (
        suppress(sqlite3.Error, StopIteration),
        closing(sqlite3.connect(next(folder.glob("*.sqlite")))) as saved,
    ):
        return saved.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


def test_a_stopped_match_resumes_and_ends_as_it_does_on_a_dask_cluster(cube):
    distributed = pytest.importorskip("distributed")
    options = ("giants.txt", "words.txt", "--games", 7, "--seed", 3)
    command = [
        sys.executable,
        "-m",
        "draftcal",
        *match_arguments(cube, *options, "--cores", 1, "--home", cube.root),
    ]
    with psutil.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as stopped:
        while not saved_games(cube.matches) and stopped.poll() is None:
            time.sleep(0.02)
        games = stopped.children()
        os.killpg(stopped.pid, signal.SIGINT)
        assert b"Nothing is lost" in stopped.communicate()[1]
    assert not [game for game in games if game.is_running()]
    kept = saved_games(cube.matches)
    assert 0 < kept < 7
    resumed = run_draftcal(*match_arguments(cube, *options, "--cores", 2), home=cube.root)
    assert f"Games that were played before: {kept}" in resumed.stderr
    assert json.loads(resumed.stdout)["unfinished"] == 0
    assert not list(cube.matches.iterdir())
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
    ):
        on_cluster = match(cube, *options, "--dask-scheduler", cluster.scheduler_address)
    assert on_cluster == json.loads(resumed.stdout)
    assert len(stream.data) == 7


def test_a_match_stops_when_its_cluster_has_lost_every_worker(cube, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(session, "DASK_SECONDS", 2)
    options = ("giants.txt", "words.txt", "--games", 50, "--home", cube.root)
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        ThreadPoolExecutor(1) as thread,
    ):
        arguments = match_arguments(cube, *options, "--dask-scheduler", cluster.scheduler_address)
        running = thread.submit(CliRunner().invoke, app, list(map(str, arguments)))
        while not saved_games(cube.matches) and not running.done():
            time.sleep(0.02)
        cluster.scale(0)
        assert "stopped working. Start it, and run the command again" in str(running.result().exception)
    assert 0 < saved_games(cube.matches) < 50
    shutil.rmtree(cube.matches)


def test_a_playtest_writes_both_seats_of_each_game_and_plays_none_twice(calibrated_home, tmp_path):
    arguments = ["playtest", "--set", SET, "--pods", 1, "--rounds", 1, "--games", 1, "--out", tmp_path]
    run_draftcal(*arguments, home=calibrated_home.root)
    games = pyarrow.parquet.read_table(tmp_path / "games.parquet")
    by_seat = {row["seat"]: row for row in games.to_pylist()}
    assert games.column_names[:6] == ["pod", "seat", "opponent", "game", "colors", "outcome"]
    assert sorted(games["seat"].to_pylist()) == list(range(1, 9))
    for row in by_seat.values():
        other = by_seat[row["opponent"]]
        assert {row["outcome"], other["outcome"]} == {"win", "loss"}
        assert row["is_on_play"] != other["is_on_play"]
    decks = pyarrow.parquet.read_table(tmp_path / "decks.parquet").to_pylist()
    assert all(row["colors"] == by_seat[row["seat"]]["colors"] for row in decks)
    assert "4 of 4 games finished." in (tmp_path / "playtest.html").read_text(encoding="utf-8")
    again = run_draftcal(*arguments, home=calibrated_home.root)
    assert "Games that were played before: 4" in again.stderr
    assert pyarrow.parquet.read_table(tmp_path / "games.parquet") == games


def test_a_playtest_refuses_a_list_that_has_changed_until_it_is_calibrated(tmp_path):
    home = Home(tmp_path)
    home.settings_file.write_text("[calibration]\npods = 200\nfield_pod = false\n[sets.MINE]\nseats = 2")
    names = ("".join(letters) for letters in itertools.product("BCDFG", "aeiou", "lmnr"))
    entries = [
        GIANT | {"name": f"Giant {name}", "mana_cost": f"{number % 3}R"} for number, name in enumerate(names)
    ]
    arguments = ["playtest", "--set", "MINE", "--pods", 1, "--games", 1, "--out", tmp_path / "out"]
    load_list(home, entries, sets=["MINE"])
    load_list(home, [entries[0] | {"mana_cost": "UU"}, *entries[2:], BOLT])
    refused = run_draftcal(*arguments, home=home.root, check=False)
    assert "3 of the cards of MINE have come, gone or changed" in refused.stderr
    assert "draftcal calibrate --set MINE" in refused.stderr
    run_night(home, NightOptions(sets=["MINE"]))
    assert "1 of 1 game finished" in run_draftcal(*arguments, home=home.root).stdout


def test_a_playtest_writes_over_no_file_of_the_user_s(calibrated_home, tmp_path):
    (tmp_path / "playtest.html").write_text("my notes")
    result = run_draftcal("playtest", "--set", SET, "--out", tmp_path, home=calibrated_home.root, check=False)
    assert result.returncode == 2
    assert (tmp_path / "playtest.html").read_text() == "my notes"
