"""How well a calibration on a season so far predicts the drafts that come next.

python -m benchmarks.season DATA/sos --baseline CHECKOUT

The drafts are dated evenly over 35 days, in their file's order. Each checkout is run through its own commands.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.real_sets import SEASON_DAYS, in_file_order, load_set, write_rows
from pipeline.calibration.pick_stats import PickStats, apn_error

AHEAD = 0.1  # of the season


def forecast(checkout: Path, home: Path, code: str, later: Path) -> tuple[float, dict[str, float]]:
    """Calibrate, and give top-1 on the later drafts and each card's APN in the bots' pods."""

    def draftcal(*arguments: object) -> str:
        command = [
            "env",
            f"PYTHONPATH={checkout}",
            sys.executable,
            "-P",
            "-m",
            "draftcal",
            *map(str, arguments),
        ]
        return subprocess.run(
            [*command, "--home", home, "--offline"], check=True, capture_output=True, text=True
        ).stdout

    (home / "draftcal.toml").write_text("[calibration]\nfield_pod = false\n")
    draftcal("ingest")
    draftcal("calibrate", "--set", code)
    draftcal("evaluate", "--set", code, later, "--out", home / "picks.csv")
    picks = pl.read_csv(home / "picks.csv", infer_schema=False)
    apn = pl.read_csv(draftcal("sql", "SELECT card, bot_apn FROM ratings", "--format", "csv").encode())
    return (picks["human_pick"] == picks["bot_pick"]).mean(), dict(apn.rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--baseline", type=Path, help="a checkout of another commit")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.5, 0.7, 0.85])
    options = parser.parse_args()
    cohort = load_set(options.folder)
    checkouts = {"Baseline": options.baseline, "This": Path(__file__).parents[1]}
    order = in_file_order(options.folder, cohort)
    place = np.arange(len(order)) / len(order)
    print(
        "| Season so far | Checkout | Top-1 | APN error | The later drafts' own noise |\n|---:|---|---:|---:|---:|"
    )
    for share in options.shares:
        is_past = place < share
        later = order[(place >= share) & (place < share + AHEAD)]
        humans = PickStats.of_drafts(cohort.drafts[later], len(cohort.cards))
        noise = np.sqrt(np.mean(humans.apn_se[humans.is_well_known] ** 2))
        for name in filter(checkouts.get, checkouts):
            with tempfile.TemporaryDirectory() as scratch:
                raw = Path(scratch, "data", "raw")
                raw.mkdir(parents=True)
                for cards in options.folder.glob("*.json"):
                    shutil.copy(cards, raw)
                write_rows(raw / "past.csv.gz", cohort, order[is_past], SEASON_DAYS * place[is_past])
                logs = write_rows(Path(scratch, "later.csv.gz"), cohort, later)
                top1, by_name = forecast(checkouts[name], Path(scratch), cohort.set_code, logs)
            apn = np.array([by_name.get(card.name) for card in cohort.cards], float)
            error = apn_error(apn, humans, humans.is_well_known, humans.times_picked)
            print(f"| {share:.0%} | {name} | {top1:.2%} | {error:.3f} | {noise:.3f} |", flush=True)


if __name__ == "__main__":
    main()
