"""What a night costs: a cold run, a night with 1% more drafts, a changed override, and a night with nothing new.

python -m benchmarks.scale --baseline CHECKOUT

The drafts are generated, and all are by skilled drafters, so that every one is fitted. CHECKOUT is a checkout of
another commit, whose cold run is timed on the same drafts.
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
    flow_seconds: float  # without Prefect's start, which is a fixed cost
    cpu_seconds: float
    peak_megabytes: float
    top1: float
    log_loss: float
    apn_rmse: float


def generate(folder: Path, count: int, first: int = 0) -> None:
    """Write a file of drafts. It runs in a process of its own, since a child starts with its parent's peak memory."""
    from pipeline.demo.files import write_cards
    from pipeline.demo.seventeenlands import Seat, write_draft_stream
    from pipeline.demo.world import invent_world

    world = invent_world("GEN", per_color=CARDS_A_COLOR)
    folder.mkdir(parents=True, exist_ok=True)

    def blocks() -> Iterator[Any]:
        for start in range(first, first + count, BLOCK):
            numbers = range(start, min(start + BLOCK, first + count))
            seats = [Seat(f"{number:032x}", games=100, win_rate=0.64) for number in numbers]
            yield world.drafts(len(seats), seed=start, among=world.crowd), seats

    write_cards(folder / "cards.json", world.cards)
    write_draft_stream(folder / f"drafts-from-{first}.csv.gz", blocks(), world.names, "GEN")


def megabytes_of_descendants() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def run(home: Path, checkout: Path, expected: str) -> Cost:
    """Time one `draftcal run` of that checkout's code, with a Prefect server of its own."""
    command = ["env", f"PYTHONPATH={checkout}", sys.executable, "-P", "-m", "draftcal"]
    start = time.perf_counter()
    peak = 0.0
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(measure, *command, "run", "--home", home, "--offline")
        while not wait([running], SAMPLE_SECONDS).done:
            peak = max(peak, megabytes_of_descendants())
    wall = time.perf_counter() - start
    usage = running.result()
    if expected not in usage.output:
        sys.exit(f"expected {expected!r}: {usage.output}")
    times = json.loads((home / "data" / "processed" / "last_run.json").read_bytes())
    started, finished = (dt.datetime.fromisoformat(times[key]) for key in ("started_at", "finished_at"))
    query = "SELECT holdout_top1, holdout_log_loss, apn_rmse FROM runs JOIN live_runs USING (run_id)"
    (figures,) = json.loads(measure(*command, "sql", query, "--format", "json", "--home", home).output)
    flow = (finished - started).total_seconds()
    return Cost(wall, flow, usage.cpu_seconds, max(peak, usage.peak_megabytes), *figures.values())


def add_drafts(home: Path, count: int, first: int = 0) -> Path:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(generate, home / "data" / "raw", count, first).result()
    return home


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drafts", type=int, default=130_000)
    parser.add_argument("--baseline", type=Path, help="a checkout of another commit")
    options = parser.parse_args()
    here = Path(__file__).parents[1]
    live = "new ratings are live"
    costs = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, checkout in enumerate(filter(None, (options.baseline, here))):  # to compile the kernels
            run(add_drafts(Path(scratch, f"warm-up {number}"), WARM_UP_DRAFTS), checkout, live)
        home = add_drafts(Path(scratch, "home"), options.drafts)
        if options.baseline:
            costs["The baseline, cold"] = run(
                shutil.copytree(home, Path(scratch, "baseline")), options.baseline, live
            )
        cold = costs["Cold"] = run(home, here, live)
        costs["1% more drafts"] = run(add_drafts(home, options.drafts // 100, options.drafts), here, live)
        (home / "draftcal.toml").write_text('[sets.GEN.cards]\n"Brass Compass".nudge = 0.5\n')
        costs["A changed override"] = run(home, here, live)
        costs["Nothing new"] = run(home, here, "the release stands")
    print("| Night | Wall s | ÷ cold | Flow s | ÷ cold | CPU s | Peak MB | Top-1 | Log-loss | APN error |")
    print("|---|" + "---:|" * 9)
    for name, cost in costs.items():
        wall = f"{cost.wall_seconds:.0f} | {cost.wall_seconds / cold.wall_seconds:.2f}"
        flow = f"{cost.flow_seconds:.1f} | {cost.flow_seconds / cold.flow_seconds:.2f}"
        figures = f"{cost.top1:.2%} | {cost.log_loss:.4f} | {cost.apn_rmse:.3f}"
        print(
            f"| {name} | {wall} | {flow} | {cost.cpu_seconds:.0f} | {cost.peak_megabytes:.0f} | {figures} |"
        )


if __name__ == "__main__":
    main()
