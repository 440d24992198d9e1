"""`draftcal ingest` on many small logs: ten times the files should take about ten times as long."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.ingest import measure
from pipeline.demo.files import write_cards, write_mtgo_logs
from tests.logs import NAMES, random_pod
from tests.warehouses import CARDS


def load_logs(count: int) -> tuple[float, float]:
    """The wall and CPU seconds of the whole command, into a new home."""
    with tempfile.TemporaryDirectory() as home:
        raw = Path(home, "data", "raw")
        write_cards(raw / "cards.json", CARDS)
        for first in range(0, count, 8):
            write_mtgo_logs(raw / str(first), random_pod(seed=first)[: count - first], NAMES, "GEN")
        start = time.perf_counter()
        usage = measure(sys.executable, "-m", "draftcal", "ingest", "--home", home, "--offline")
        if f"New drafts: {count:,}." not in usage.output:
            sys.exit(f"expected {count:,} drafts: {usage.output}")
        return time.perf_counter() - start, usage.cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=1000, help="size of the smaller run")
    few = parser.parse_args().logs
    times = {count: load_logs(count) for count in (few, 10 * few)}
    print("| MTGO logs | Wall s | CPU s | Wall ÷ first | CPU ÷ first |\n|---:|---:|---:|---:|---:|")
    for count, (wall, cpu) in times.items():
        ratios = f"{wall / times[few][0]:.1f} | {cpu / times[few][1]:.1f}"
        print(f"| {count:,} | {wall:.1f} | {cpu:.1f} | {ratios} |")


if __name__ == "__main__":
    main()
