"""The commands that play games on the rules engine."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    DifficultyChoice,
    DifficultyOption,
    HomeOption,
    JsonOption,
    NeverDownloads,
    OverwriteOption,
    PodChoice,
    PodOption,
    SetOption,
)
from pipeline.errors import UsageError
from pipeline.games.engine import require_engine
from pipeline.games.limits import Limits
from pipeline.home import Home
from pipeline.outputs import check_outputs
from pipeline.text.terminal import printable

app = typer.Typer()

DeckArgument = Annotated[
    Path,
    typer.Argument(exists=True, dir_okay=False, metavar="DECK", help="A deck list, with its basic lands."),
]
SeedOption = Annotated[int, typer.Option(min=0, metavar="K", help="The same seed gives the same games.")]
CoresOption = Annotated[
    int | None,
    typer.Option(min=1, max=1024, metavar="N", help="Games at once. The default is one on each core."),
]
DaskOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Play on this Dask cluster. The default is the night's, if it has one."
    ),
]
TimeLimitOption = Annotated[
    int,
    typer.Option(min=1, max=86_400, metavar="SECONDS", help="The CPU time after which a game is unfinished."),
]
MemoryLimitOption = Annotated[
    int, typer.Option(min=1, metavar="MB", help="The memory beyond which a game is unfinished.")
]


@app.command()
def match(
    first: DeckArgument,
    second: DeckArgument,
    set_code: SetOption,
    games: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many games to play.")] = 20,
    seed: SeedOption = 0,
    json: JsonOption = False,
    cores: CoresOption = None,
    dask_scheduler: DaskOption = None,
    time_limit: TimeLimitOption = Limits.cpu_seconds,
    memory_limit: MemoryLimitOption = Limits.megabytes,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Play two decks against each other on the rules engine."""
    require_engine()

    from draftcal.match_output import as_json, summary
    from pipeline.play.match import play_match, read_match

    folder = Home.at(home)
    limits = Limits(time_limit, memory_limit)
    this_match = read_match(folder, set_code, (first, second))
    with _executor(folder, cores, dask_scheduler) as executor:
        score = play_match(folder, this_match, games, seed, limits, executor)
    print(as_json(score, this_match) if json else summary(score, this_match))


@app.command()
def playtest(
    set_code: SetOption,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", file_okay=False, help="Where to write the games and the page.")
    ],
    pods: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many pods to draft.")] = 10,
    seed: SeedOption = 0,
    rounds: Annotated[
        int, typer.Option(min=1, max=15, metavar="N", help="Opponents that each deck meets.")
    ] = 3,
    games: Annotated[int, typer.Option(min=1, max=20, metavar="N", help="Games against each opponent.")] = 2,
    pod: PodOption = PodChoice.skilled,
    difficulty: DifficultyOption = DifficultyChoice.normal,
    cores: CoresOption = None,
    dask_scheduler: DaskOption = None,
    time_limit: TimeLimitOption = Limits.cpu_seconds,
    memory_limit: MemoryLimitOption = Limits.megabytes,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Let the bots draft, build and play, and report what wins."""
    require_engine()

    from pipeline.play import playtest as play
    from pipeline.play.game_cards import game_cards
    from pipeline.play.simulate import pod_config
    from pipeline.report.playtest import PlaytestPlan

    folder = Home.at(home)
    for name in (play.GAMES_FILE, play.DECKS_FILE, play.PAGE_FILE):
        check_outputs({"--out": out / name}, folder, overwrite=overwrite)
    config = pod_config(folder, set_code, pod.value, difficulty=difficulty.value)
    cards = game_cards(folder, config.rated)
    strength = "" if difficulty is DifficultyChoice.normal else f"{difficulty.value} "
    plan = PlaytestPlan(pods, rounds, games, seed, bots=f"the {pod.value} pod's {strength}bots")
    with _executor(folder, cores, dask_scheduler) as executor:
        test = play.playtest(config, cards, plan, Limits(time_limit, memory_limit), executor, out)
    play.write_playtest(test, out)
    print(test.finish_in_words)
    print(test.findings_in_words)
    print(printable(f"Wrote {out / play.PAGE_FILE}, with {play.GAMES_FILE} and {play.DECKS_FILE} beside it."))


def _executor(home: Home, cores: int | None, dask_scheduler: str | None) -> AbstractContextManager[Executor]:
    """Choose where games are played. `cores` keeps them on this machine, even if the night has a cluster."""
    from pipeline.cores import core_count
    from pipeline.games.runner import local_executor
    from pipeline.settings import load_settings

    if cores and dask_scheduler:
        raise UsageError("--cores is for games on this machine. Leave it out when you give --dask-scheduler.")
    address = dask_scheduler or load_settings(home.settings_file).nightly.dask_scheduler
    if cores or not address:
        return local_executor(cores or core_count())

    from flows.session import dask_executor

    return dask_executor(address, check=require_engine)
