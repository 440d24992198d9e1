"""What `draftcal ingest` costs for the same picks in 17Lands' layout and as a pick table.

python -m benchmarks.tables --picks 10000000 --formats parquet

The drafts are generated. The table is draftcal's own `picks`, with an account and a time for each draft.
"""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.scale import generate
from benchmarks.usage import Usage, measure

PICKS_A_DRAFT = 42
FORMATS = ("parquet", "csv", "json")

TABLE = """
    SELECT
        set_code, draft_id, pack_number, pick_number, card, {pack} AS pack,
        hash(draft_id) % 50000 AS account_id,
        TIMESTAMP '2025-01-01' + to_seconds(hash(draft_id) % 3000000) AS drafted_at
    FROM picks
"""
CHECKSUM = "SELECT count(*), sum(hash(picks)) FROM picks"


def draftcal(home: Path, *arguments: object) -> Usage:
    return measure(sys.executable, "-m", "draftcal", *arguments, "--home", home, "--offline")


def write_table(home: Path, path: Path) -> None:
    """Write a home's picks as a table. Like `generate`, it runs in a process of its own."""
    import duckdb

    from pipeline.home import Home

    kind = path.suffix[1:]
    rows = TABLE.format(pack="to_json(pack)" if kind == "csv" else "pack")
    with duckdb.connect(Home(home).database, read_only=True) as release:
        release.execute("SET enable_progress_bar = false")
        release.execute(f"COPY ({rows}) TO ? (FORMAT {kind})", [str(path)])


def report(layout: str, usage: Usage) -> None:
    print(f"| {layout} | {usage.cpu_seconds:.0f} | {usage.peak_megabytes:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picks", type=int, default=1_000_000)
    parser.add_argument("--logs", type=Path, help="a folder that `generate` wrote, in place of new drafts")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        folder = Path(name)
        logs = arguments.logs or folder / "logs"
        if not arguments.logs:
            pool.submit(generate, logs, -(-arguments.picks // PICKS_A_DRAFT)).result()
        wide = folder / "wide"
        usage = draftcal(wide, "ingest", logs)
        checksum = draftcal(wide, "sql", CHECKSUM).output
        print(f"{checksum}\n\n| Layout | CPU s | Peak MB |\n|---|---:|---:|")
        report("17Lands", usage)
        for kind in arguments.formats:
            table = folder / f"picks.{kind}"
            pool.submit(write_table, wide, table).result()
            home = folder / kind
            report(kind, draftcal(home, "ingest", table, logs / "cards.json"))
            if draftcal(home, "sql", CHECKSUM).output != checksum:
                sys.exit(f"the {kind} table gave other picks")
            table.unlink()
            shutil.rmtree(home)


if __name__ == "__main__":
    main()
