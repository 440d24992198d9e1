"""What `playtest` costs beside a bare loop over the engine, and what a second core gives.

python -m benchmarks.game_speed HOME --set DSK

The machine should be idle. `playtest` is timed whole, with its start, its drafts and its page. The first bare loop
plays the very same games in this process. The second gives the same decks and seeds to the engine's players as they
come, with no stops, and gives up on a game at the same time limit.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import phase
import pyarrow.parquet

from benchmarks.usage import measure
from pipeline.games import engine
from pipeline.games.limits import Limits
from pipeline.games.runner import GameResult
from pipeline.home import Home
from pipeline.play.game_cards import game_cards
from pipeline.play.playtest import GAMES_FILE, playtest
from pipeline.play.simulate import pod_config
from pipeline.report.playtest import PlaytestPlan

ROUNDS = 3
GAMES = 2


class Recorder(Executor):
    """Notes the games that it is given, and plays none."""

    def __init__(self) -> None:
        self.requests: list[dict[str, Any]] = []

    def submit(self, function: Callable[..., Any], request: str, limits: Limits) -> Future[GameResult]:
        self.requests.append(json.loads(request))
        future = Future()
        future.set_result(GameResult(None, cause="time"))
        return future


def requests_of(home: Home, set_code: str, pods: int) -> list[dict[str, Any]]:
    config = pod_config(home, set_code, "skilled")
    recorder = Recorder()
    with tempfile.TemporaryDirectory() as scratch:
        plan = PlaytestPlan(pods, ROUNDS, GAMES, seed=0, bots="")
        playtest(config, game_cards(home, config.rated), plan, Limits(), recorder, Path(scratch))
    return recorder.requests


def play_unaided(request: dict[str, Any]) -> None:
    cards = phase.Engine.from_json(json.dumps(request["faces"]))
    game = cards.new_game(*request["decks"], seed=request["seed"], first_player=0, format="Limited")
    deadline = time.process_time() + Limits.cpu_seconds
    while game.waiting_for()["type"] != "GameOver" and time.process_time() < deadline:
        actor = engine.player_to_act(game.waiting_for())
        game.apply(actor, game.choose_action(actor, difficulty=engine.DIFFICULTY), fast_forward=True)


def cpu_seconds(play: Callable[[dict[str, Any]], object], requests: list[dict[str, Any]]) -> float:
    start = time.process_time()
    for request in requests:
        play(request)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Home.at)
    parser.add_argument("--set", required=True)
    parser.add_argument("--pods", type=int, default=2)
    options = parser.parse_args()
    logging.disable()
    requests = requests_of(options.home, options.set, options.pods)
    command = [
        sys.executable,
        "-m",
        "draftcal",
        "playtest",
        "--home",
        options.home.root,
        "--set",
        options.set,
    ]
    command += ["--pods", options.pods, "--rounds", ROUNDS, "--games", GAMES]
    wall = {}
    cpu = {}
    games = {}
    with tempfile.TemporaryDirectory() as scratch:
        for cores in (2, 1):
            out = Path(scratch, str(cores))
            start = time.perf_counter()
            usage = measure(*map(str, [*command, "--cores", cores, "--out", out]))
            wall[cores] = time.perf_counter() - start
            cpu[cores] = usage.cpu_seconds
            games[cores] = pyarrow.parquet.read_table(out / GAMES_FILE)
            print(
                f"Cores: {cores}. {wall[cores]:.0f} s, and {cpu[cores] / len(requests):.2f} CPU s a game.",
                flush=True,
            )
    print(f"Of {len(requests)} games, {games[1]['outcome'].to_pylist().count('win')} finished.")
    print(f"Two cores give {wall[1] / wall[2]:.2f} times the games of one.")
    print(f"The outcomes are {'the same' if games[1] == games[2] else 'DIFFERENT'}.", flush=True)
    for name, play in (("the same games", engine.play), ("unaided players", play_unaided)):
        bare = cpu_seconds(play, requests)
        print(
            f"A bare loop, {name}: {bare / len(requests):.2f} CPU s a game. Ours is {cpu[1] / bare:.2f} of it.",
            flush=True,
        )


if __name__ == "__main__":
    main()
