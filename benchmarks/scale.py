"""A whole `draftcal run` at SOS's size and at ten times that: the ratio of the times, and the peak memory.

The drafts are generated, and all are by skilled drafters, so that every one is fitted. Each run has a new home.
"""

import argparse
import datetime as dt
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.ingest import measure

CARDS_A_COLOR = 60  # 331 cards in all, as in a Premier file
WARM_UP_DRAFTS = 300
BLOCK = 2000  # drafts generated at once
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    flow_seconds: float  # without Prefect's start, a fixed cost that would flatter the ratio
    cpu_seconds: float
    peak_megabytes: float


def generate(folder: Path, count: int) -> None:
    """Runs in a process of its own, since a child starts with its parent's peak memory."""
    from pipeline.demo.files import write_cards
    from pipeline.demo.seventeenlands import Seat, write_draft_stream
    from pipeline.demo.world import invent_world

    world = invent_world("GEN", per_color=CARDS_A_COLOR)

    def blocks() -> Iterator[Any]:
        for start in range(0, count, BLOCK):
            numbers = range(start, min(start + BLOCK, count))
            seats = [Seat(f"{number:032x}", games=100, win_rate=0.64) for number in numbers]
            yield world.drafts(len(seats), seed=start, among=world.crowd), seats

    write_cards(folder / "cards.json", world.cards)
    write_draft_stream(folder / "draft_data_public.GEN.PremierDraft.csv.gz", blocks(), world.names, "GEN")


def megabytes_of_descendants() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def whole_run(count: int, settings: Path | None) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(generate, Path(home, "data", "raw"), count).result()
        if settings:
            shutil.copyfile(settings, Path(home, "draftcal.toml"))
        start, peak = time.perf_counter(), 0.0
        with ThreadPoolExecutor(1) as threads:
            run = threads.submit(
                measure, sys.executable, "-m", "draftcal", "run", "--home", home, "--offline"
            )
            while not wait([run], SAMPLE_SECONDS).done:
                peak = max(peak, megabytes_of_descendants())
        wall, usage = time.perf_counter() - start, run.result()
        if f"New drafts: {count:,}." not in usage.output:
            sys.exit(f"expected {count:,} drafts: {usage.output}")
        times = json.loads(Path(home, "data", "processed", "last_run.json").read_bytes())
    started, finished = (dt.datetime.fromisoformat(times[key]) for key in ("started_at", "finished_at"))
    return Cost(
        wall, (finished - started).total_seconds(), usage.cpu_seconds, max(peak, usage.peak_megabytes)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drafts", type=int, default=13_000, help="size of the smaller run")
    parser.add_argument("--settings", type=Path, help="a draftcal.toml to use in place of the defaults")
    parser.add_argument("--no-warm-up", action="store_true", help="the kernels are already compiled")
    options = parser.parse_args()
    if not options.no_warm_up:
        whole_run(WARM_UP_DRAFTS, options.settings)
    costs = {count: whole_run(count, options.settings) for count in (options.drafts, 10 * options.drafts)}
    first = costs[options.drafts]
    print("| Drafts | Wall s | Flow s | CPU s | Wall ÷ first | Flow ÷ first | Peak MB, all processes |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    for count, cost in costs.items():
        times = f"{cost.wall_seconds:.0f} | {cost.flow_seconds:.0f} | {cost.cpu_seconds:.0f}"
        ratios = (
            f"{cost.wall_seconds / first.wall_seconds:.1f} | {cost.flow_seconds / first.flow_seconds:.1f}"
        )
        print(f"| {count:,} | {times} | {ratios} | {cost.peak_megabytes:.0f} |")


if __name__ == "__main__":
    main()
