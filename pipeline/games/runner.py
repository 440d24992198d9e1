"""Plays games, each in a process of its own within limits, and keeps their results so that a stopped run resumes."""

import hashlib
import json
import sqlite3
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import psutil

from pipeline.errors import DraftcalError
from pipeline.games import engine
from pipeline.games.limits import Limits
from pipeline.progress import log, progress

POLL_SECONDS = 0.2
LONGEST_ERROR = 200
MOST_WAITING = 512  # games that are submitted and not yet played

CAUSES = {  # of an unfinished game, with the words that follow a count of them
    "time": "passed the time limit",
    "memory": "passed the memory limit",
    "crash": "crashed",
    "loop": "went on without end",
    "draw": "ended in a draw",
}

_stopping = threading.Event()


@dataclass(frozen=True)
class Game:
    decks: tuple[Mapping[str, int], Mapping[str, int]]  # copies, by name
    starter: int  # 0 or 1
    seed: int


@dataclass(frozen=True)
class GameResult:
    winner: int | None  # 0 or 1; None if the game is unfinished
    turns: int | None = None  # of both players together
    cause: str = ""  # one of CAUSES, if it is unfinished
    error: str = ""  # the last words of a crash

    def outcome(self, deck: int) -> str:
        if self.winner is None:
            return "unfinished"
        return "win" if self.winner == deck else "loss"


def causes_in_words(causes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {CAUSES[cause]}" for cause, count in causes.most_common())


def game_seed(*numbers: int) -> int:
    """Give a game a seed of its own, from the run's seed and the game's place in the run."""
    return int(np.random.SeedSequence([len(numbers), *numbers]).generate_state(1, np.uint64)[0])


def play_games(
    games: Sequence[Game],
    rules: Mapping[str, engine.Rules],
    limits: Limits,
    executor: Executor,
    saved: Path | None,
) -> list[GameResult]:
    """Play the games whose results are not yet in the file `saved`, and give the results of all.

    A result is kept under the hash of all that it depends on, so another deck, card or seed never finds it.
    With no file, nothing is kept.
    """
    results: dict[int, GameResult] = {}
    waiting: dict[Future[GameResult], tuple[int, str]] = {}
    with (
        _SavedResults.open(saved) as store,
        progress(f"Playing games: {len(games):,}", len(games)) as advance,
    ):

        def collect() -> None:
            for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                number, key = waiting.pop(future)
                results[number] = future.result()
                store.add(key, limits, results[number])
                advance(1)

        resumed = 0
        for number, game in enumerate(games):
            in_turn = (game.decks[game.starter], game.decks[1 - game.starter])
            request = engine.game_request(in_turn, rules, game.seed)
            key = hashlib.sha256(request.encode()).hexdigest()
            earlier = store.find(key, limits)
            if earlier:
                results[number] = earlier
                resumed += 1
                advance(1)
                continue
            waiting[executor.submit(play_game, request, limits)] = (number, key)
            if len(waiting) >= MOST_WAITING or next(iter(waiting)).done():
                collect()
        if resumed:
            log.info("Games that were played before: %s", f"{resumed:,}")
        while waiting:
            collect()
    for error, count in Counter(result.error for result in results.values() if result.error).items():
        log.warning("Games in which the engine crashed with %r: %d", error, count)
    return [_by_deck(results[number], game) for number, game in enumerate(games)]


def _by_deck(result: GameResult, game: Game) -> GameResult:
    """Number the winner as the game's decks are numbered, and not by who started."""
    if result.winner is None:
        return result
    return GameResult(result.winner ^ game.starter, result.turns)


def play_game(request: str, limits: Limits) -> GameResult:
    """Play one game in a new process, which is killed if it passes a limit."""
    engine.require_engine()  # a cluster's worker can have joined since the command checked
    command = [sys.executable, "-P", "-m", engine.__name__, str(limits.cpu_seconds)]
    with tempfile.TemporaryFile() as source:
        source.write(request.encode())
        source.seek(0)
        with psutil.Popen(
            command,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # so that Ctrl-C is not taken for a crash
        ) as process:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=POLL_SECONDS)
                    break
                cause = _limit_passed(process, limits)
                if cause or _stopping.is_set():
                    process.kill()
                    return GameResult(None, cause=cause)
    return _result_of(process.returncode, output.decode().splitlines(), errors.decode(errors="replace"))


def _limit_passed(process: psutil.Popen, limits: Limits) -> str:
    with suppress(psutil.NoSuchProcess):
        if sum(process.cpu_times()[:2]) > limits.cpu_seconds:
            return "time"
        if process.memory_info().rss > limits.megabytes * 1e6:
            return "memory"
    return ""


def _result_of(exit_code: int, lines: list[str], errors: str) -> GameResult:
    if not exit_code:
        return GameResult(**json.loads(lines[-1]))
    error = errors.strip().rpartition("\n")[2][:LONGEST_ERROR] or f"exit code {exit_code}"
    is_killed = exit_code < 0
    if engine.STARTED not in lines and not is_killed:
        raise DraftcalError(
            f"The rules engine did not start ({error}). Wherever games are played, install this version of "
            "draftcal with its extra: pip install 'draftcal[games]'"
        )
    if errors.startswith("Timeout"):
        return GameResult(None, cause="time")
    return GameResult(None, cause="crash", error=error)


@contextmanager
def local_executor(cores: int) -> Iterator[Executor]:
    """Play so many games at once on this machine. Those still in play when the block ends are killed."""
    threads = ThreadPoolExecutor(cores)
    try:
        yield threads
    finally:
        _stopping.set()
        threads.shutdown(cancel_futures=True)
        _stopping.clear()


class _SavedResults:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    @contextmanager
    def open(cls, path: Path | None) -> Iterator["_SavedResults"]:
        try:
            with closing(sqlite3.connect(path or ":memory:", isolation_level=None)) as connection:
                connection.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)")
                yield cls(connection)
        except sqlite3.Error as error:
            raise DraftcalError(
                f"Cannot keep the games' results in {path} ({error}). Check the free disk space. "
                "If the file is damaged, delete it, and its games are played again."
            ) from error

    def find(self, key: str, limits: Limits) -> GameResult | None:
        query = "SELECT result FROM results WHERE key IN (?, ?) ORDER BY key"
        row = self._connection.execute(query, [key, f"{key} {limits}"]).fetchone()
        return GameResult(**json.loads(row[0])) if row else None

    def add(self, key: str, limits: Limits, result: GameResult) -> None:
        """Keep a result. A game that passed a limit is played again under another, and one that crashed always is."""
        if result.cause == "crash":
            return
        if result.cause in ("time", "memory"):
            key = f"{key} {limits}"
        self._connection.execute("REPLACE INTO results VALUES (?, ?)", [key, json.dumps(asdict(result))])
