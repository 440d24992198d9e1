"""What a night costs, cold and with more drafts; what the short commands cost; and what a long history does.

python -m benchmarks.scale --baseline CHECKOUT

The drafts are generated, and all are by skilled drafters, so that every one is fitted. CHECKOUT is a checkout of
another commit, which is timed on the same drafts in the same run.
"""

import argparse
import datetime as dt
import hashlib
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

from benchmarks.usage import measure

CARDS_A_COLOR = 60  # 331 cards in all, as in a Premier file
SMALL_DRAFTS = 300  # in the home on which the commands and publishing are timed, where they have most to lose
MANY_RUNS = 1000
TRIES = 3
LIVE = "new ratings are live"
BLOCK = 2000  # drafts generated at once
SAMPLE_SECONDS = 0.1

# Loads what is new, and then prints the CPU seconds of the rest of a night that calibrates nothing.
PUBLISH = """
import sys, time
from pathlib import Path
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.settings import Settings
from pipeline.stages.ingest import ingest

home = Home(Path(sys.argv[1]))
ingest(home, Settings())
start = time.process_time()
assert run_night(home, NightOptions()).release
print(time.process_time() - start)
"""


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


def python_in(checkout: Path) -> list[str]:
    return ["env", f"PYTHONPATH={checkout}", sys.executable, "-P"]


def run(home: Path, checkout: Path, expected: str) -> Cost:
    """Time one `draftcal run` of that checkout's code, with a Prefect server of its own."""
    command = [*python_in(checkout), "-m", "draftcal"]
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
    started = dt.datetime.fromisoformat(times["started_at"])
    finished = dt.datetime.fromisoformat(times["finished_at"])
    query = "SELECT holdout_top1, holdout_log_loss, apn_rmse FROM runs JOIN live_runs USING (run_id)"
    (figures,) = json.loads(measure(*command, "sql", query, "--format", "json", "--home", home).output)
    flow = (finished - started).total_seconds()
    return Cost(wall, flow, usage.cpu_seconds, max(peak, usage.peak_megabytes), *figures.values())


def add_drafts(home: Path, count: int, first: int = 0) -> Path:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(generate, home / "data" / "raw", count, first).result()
    return home


def nights(home: Path, checkout: Path, drafts: int, is_baseline: bool) -> dict[str, Cost]:
    """Time a cold run and the nights after it. Of the baseline, only the first two."""
    costs = {"Cold": run(home, checkout, LIVE)}
    costs["1% more drafts"] = run(add_drafts(home, drafts // 100, drafts), checkout, LIVE)
    if is_baseline:
        return costs
    costs["Another 10% more"] = run(add_drafts(home, drafts // 10, 2 * drafts), checkout, LIVE)
    (home / "draftcal.toml").write_text('[sets.GEN.cards]\n"Brass Compass".nudge = 0.5\n')
    costs["A changed override"] = run(home, checkout, LIVE)
    costs["Nothing new"] = run(home, checkout, "the release stands")
    return costs


def short_commands(home: Path, checkout: Path) -> dict[str, float]:
    """Give the least CPU seconds of each command in a few tries."""
    calls = {
        "status": ["status"],
        "explain": ["explain", "--set", "GEN", "--pack", "Brass Compass", "Brass Kettle", "Forest"],
    }
    command = [*python_in(checkout), "-m", "draftcal"]
    return {
        name: min(measure(*command, *call, "--home", home).cpu_seconds for _ in range(TRIES))
        for name, call in calls.items()
    }


def publishing(home: Path, checkout: Path) -> dict[str, float]:
    """Give the CPU seconds of publishing a few new drafts, after one run and after many."""
    seconds = {}
    (home / "draftcal.toml").write_text("[screening]\nenabled = false")  # which would only add to both
    for name, runs in (("Publishing after 1 run", 1), (f"Publishing after {MANY_RUNS:,} runs", MANY_RUNS)):
        lengthen_history(home, runs)
        tries = []
        for number in range(1 + TRIES):  # the first takes in the longer history
            add_drafts(home, 1, 10_000_000 + runs + number)
            tries.append(float(measure(*python_in(checkout), "-c", PUBLISH, home).output.split()[-1]))
        seconds[name] = min(tries[1:])
    return seconds


def lengthen_history(home: Path, runs: int) -> None:
    """Give a home of one run that many, by copying its history under other ids."""
    processed = home / "data" / "processed"
    ledger = json.loads((processed / "ledger.json").read_bytes())
    entries = ledger["sets"]["GEN"]["runs"]
    live = entries[-1]
    for number in range(len(entries), runs):
        run_id = f"GEN-20000101T000000-{number:04x}"
        folder = shutil.copytree(processed / "history" / live["run_id"], processed / "history" / run_id)
        record = folder / "run.json"
        record.write_text(record.read_text().replace(live["run_id"], run_id))
        checksums = json.loads((folder / "checksums.json").read_bytes())
        checksums["run.json"] = hashlib.sha256(record.read_bytes()).hexdigest()
        (folder / "checksums.json").write_text(json.dumps(checksums))
        entries.insert(0, live | {"run_id": run_id})
    (processed / "ledger.json").write_text(json.dumps(ledger))


def print_nights(costs: dict[str, Cost]) -> None:
    cold = costs["Cold"]
    print("| Night | Wall s | ÷ cold | Flow s | ÷ cold | CPU s | Peak MB | Top-1 | Log-loss | APN error |")
    print("|---|" + "---:|" * 9)
    for name, cost in costs.items():
        wall = f"{cost.wall_seconds:.0f} | {cost.wall_seconds / cold.wall_seconds:.2f}"
        flow = f"{cost.flow_seconds:.1f} | {cost.flow_seconds / cold.flow_seconds:.2f}"
        use = f"{cost.cpu_seconds:.0f} | {cost.peak_megabytes:.0f}"
        figures = f"{cost.top1:.2%} | {cost.log_loss:.4f} | {cost.apn_rmse:.3f}"
        print(f"| {name} | {wall} | {flow} | {use} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drafts", type=int, default=130_000)
    parser.add_argument("--baseline", type=Path, help="a checkout of another commit")
    options = parser.parse_args()
    checkouts = {"This checkout": Path(__file__).parents[1], "The baseline": options.baseline}
    with tempfile.TemporaryDirectory() as scratch:
        logs = add_drafts(Path(scratch, "logs"), options.drafts)
        for name, checkout in checkouts.items():
            if not checkout:
                continue
            print(f"\n{name}\n")
            small = add_drafts(Path(scratch, name, "small"), SMALL_DRAFTS)
            run(small, checkout, LIVE)  # which compiles the kernels too
            home = shutil.copytree(logs, Path(scratch, name, "large"))
            print_nights(nights(home, checkout, options.drafts, is_baseline=checkout == options.baseline))
            seconds = short_commands(small, checkout) | publishing(small, checkout)
            for what, cpu in seconds.items():
                print(f"{what}: {cpu:.2f} CPU s", flush=True)


if __name__ == "__main__":
    main()
