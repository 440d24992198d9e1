"""Reading a 17Lands draft file: CPU beside polars and spells-mtg, and memory at full size.

Each contender is a process of its own, so start-up counts. They take turns, and the best run of each stands.
spells-mtg pins an older polars: install it in another environment, and pass that one's interpreter.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# spells-mtg's own conversion step, which reads a local file, deletes it, and downloads nothing.
SPELLS = "import sys; from spells.external import _process_zipped_file as convert; convert(*sys.argv[1:])"
PARTS = [sys.executable, "-m", "benchmarks.ingest_parts"]


@dataclass(frozen=True, order=True)
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    output: str


def measure(*command: object) -> Usage:
    """A child starts with its parent's peak memory, which is why this module imports so little."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, output.strip())


def generate(folder: Path, picks: int) -> Path:
    measure(*PARTS, "generate", folder, picks)
    return next(folder.glob("*.csv.gz"))


def run_ingest(file: Path) -> Usage:
    """The whole command, into a new home, with the card file beside `file`."""
    with tempfile.TemporaryDirectory() as home:
        inputs = [file, *file.parent.glob("*.json")]
        return measure(sys.executable, "-m", "draftcal", "ingest", *inputs, "--home", home, "--offline")


def run_spells(python: Path, file: Path) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(file, Path(folder, "drafts.csv.gz"))
        return measure(python, "-c", SPELLS, copy, Path(folder, "drafts.parquet"))


def compare(file: Path, spells_python: Path | None, repeats: int) -> None:
    reader = "draftcal's reader"
    command = "`draftcal ingest`: read, load, merge and publish"
    polars = {"polars, streaming from isal": "polars-chunks", "polars, `scan_csv` in batches": "polars-scan"}
    contenders: dict[str, Callable[[], Usage]] = {
        name: lambda part=part: measure(*PARTS, part, file)  # type: ignore[misc]
        for name, part in {reader: "draftcal", **polars}.items()
    }
    contenders[command] = lambda: run_ingest(file)
    if spells_python:
        contenders["spells-mtg, to wide Parquet"] = lambda: run_spells(spells_python, file)
    contenders[reader]()  # compiles the scanner, if this is its first run
    runs = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    best = {name: min(run[name] for run in runs) for name in contenders}
    if len({best[name].output for name in (reader, *polars)}) != 1:
        sys.exit("the readers disagree about the file")

    print(f"{best[reader].output}\n")
    print("| Contender | CPU s | Peak MB | Reader's CPU ÷ this | Command's CPU ÷ this |")
    print("|---|---:|---:|---:|---:|")
    for name, usage in best.items():
        ratios = " | ".join(f"{best[ours].cpu_seconds / usage.cpu_seconds:.2f}" for ours in (reader, command))
        print(f"| {name} | {usage.cpu_seconds:.1f} | {usage.peak_megabytes:.0f} | {ratios} |")


def show_memory(file: Path, picks: int) -> None:
    print(f"\n| At {picks:,} generated picks | CPU s | Peak MB |\n|---|---:|---:|")
    usages = {"draftcal's reader": measure(*PARTS, "draftcal", file), "`draftcal ingest`": run_ingest(file)}
    for name, usage in usages.items():
        print(f"| {name} | {usage.cpu_seconds:.1f} | {usage.peak_megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picks", type=int, default=3_000_000, help="size of the comparison; 0 skips it")
    parser.add_argument("--file", type=Path, help="compare on this .csv.gz, and not on a generated one")
    parser.add_argument("--memory-picks", type=int, default=10_000_000, help="0 skips the memory run")
    parser.add_argument("--spells-python", type=Path, help="an interpreter that has spells-mtg")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.picks:
            file = options.file or generate(Path(folder, "compare"), options.picks)
            compare(file, options.spells_python, options.repeats)
        if options.memory_picks:
            show_memory(generate(Path(folder, "memory"), options.memory_picks), options.memory_picks)


if __name__ == "__main__":
    main()
