"""The card table for a new cohort: the `card_stats_for` macro beside spells-mtg's uncached query.

Both start from their own converted copy of one generated 17Lands file, and must give the same APN and ALSA.
Only the query is timed, each time in a new process, and the best run stands.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.ingest import SPELLS, generate, measure

MIN_GAMES = 100
MIN_WIN_RATE = 0.56

TIMED = """
import json, time
wall, cpu = time.perf_counter(), time.process_time()
rows = ask()
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, sorted(rows)]))
"""
MACRO = f"""
import sys, duckdb
def ask():
    table = "card_stats_for(min_games := {MIN_GAMES}, min_win_rate := {MIN_WIN_RATE})"
    connection = duckdb.connect(sys.argv[1], read_only=True)
    connection.execute("SET enable_progress_bar = false")
    return [(row[1], row[3], row[8]) for row in connection.sql(f"FROM {{table}}").fetchall()]
"""
# spells-mtg would download its card table if it had none, so it is given one with the names alone.
SUMMON = f"""
import polars as pl
from spells import cache, cards, draft_data, summon
draft_data.write_card_file = None
columns = pl.scan_parquet(cache.data_file_path("GEN", "draft")).collect_schema().names()
names = [column.removeprefix("pack_card_") for column in columns if column.startswith("pack_card_")]
blanks = {{str(column): 0.0 if column == "mana_value" else "" for column in cards.CardAttr}}
pl.DataFrame([blanks | {{"name": name}} for name in names]).write_parquet(cache.data_file_path("GEN", "card"))
def ask():
    cohort = [
        {{"lhs": "user_n_games_bucket", "op": ">=", "rhs": {MIN_GAMES}}},
        {{"lhs": "user_game_win_rate_bucket", "op": ">=", "rhs": {MIN_WIN_RATE}}},
    ]
    options = {{"filter_spec": {{"$and": cohort}}, "read_cache": False, "write_cache": False}}
    return summon("GEN", columns=["ata", "alsa"], **options).rows()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drafts", type=int, default=130_000)
    parser.add_argument("--spells-python", type=Path, help="an interpreter that has spells-mtg")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        file = generate(Path(home, "data", "raw"), options.drafts * 42)
        measure(sys.executable, "-m", "draftcal", "ingest", "--home", home, "--offline")
        database = Path(home, "data", "processed", "current", "draftcal.duckdb")
        contenders = {"`card_stats_for`": (sys.executable, "-c", MACRO + TIMED, database)}
        if options.spells_python:
            _convert_for_spells(options.spells_python, file, Path(home, "spells"))
            contenders["spells-mtg's `summon`"] = (options.spells_python, "-c", SUMMON + TIMED)
        runs = [
            {
                name: json.loads(measure(*command).output.splitlines()[-1])
                for name, command in contenders.items()
            }
            for _ in range(options.repeats)
        ]
    best = {name: [min(run[name][part] for run in runs) for part in (0, 1)] for name in contenders}
    ours, *others = (rows for _, _, rows in runs[0].values())
    if not all(_agree(ours, theirs) for theirs in others):
        sys.exit("the two disagree about APN or ALSA")
    macro_wall, macro_cpu = next(iter(best.values()))
    print(f"| At {options.drafts:,} drafts | Wall s | CPU s | Wall ÷ macro | CPU ÷ macro |")
    print("|---|---:|---:|---:|---:|")
    for name, (wall, cpu) in best.items():
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {wall / macro_wall:.1f} | {cpu / macro_cpu:.1f} |")


def _convert_for_spells(python: Path, file: Path, home: Path) -> None:
    os.environ["SPELLS_DATA_HOME"] = str(home)
    folder = home / "external" / "GEN"
    folder.mkdir(parents=True)
    copy = shutil.copyfile(file, folder / "drafts.csv.gz")
    measure(python, "-c", SPELLS, copy, folder / "GEN_PremierDraft_draft.parquet")


def _agree(ours: list[list], theirs: list[list]) -> bool:
    return len(ours) == len(theirs) and all(
        a[0] == b[0] and abs(a[1] - b[1]) + abs(a[2] - b[2]) < 1e-6 for a, b in zip(ours, theirs, strict=True)
    )


if __name__ == "__main__":
    main()
