"""Whether the screening and the gates raise false alarms on real drafts, and what bad drafts cost.

python -m benchmarks.nights DATA/sos --nights 12

First the drafts arrive in their file's order, over that many nights, with dates assigned. Then a home that
has the first half gets the second half together with bad drafts, which make up 5%, 20% or 50% of all.
"""

import argparse
import datetime as dt
import logging
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.real_sets import SEASON_DAYS, SEASON_START, in_file_order, load_set, write_rows
from pipeline.bots.simulator import simulate
from pipeline.calibration.accuracy import accuracy, on_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.release.runs import published_pods
from tests.bad_drafts import always_first, at_random
from tests.homes import copy_home, rows

SHARES = (0.05, 0.2, 0.5)


class RealSet:
    def __init__(self, folder: Path, scratch: Path, settings: str) -> None:
        self.folder = folder
        self.scratch = scratch
        self.settings = settings
        self.snapshot = load_set(folder)
        self.order = in_file_order(folder, self.snapshot)
        self.logs = sorted([*folder.rglob("*.txt"), *folder.rglob("*.log")])  # MTGO's, a draft a file

    def new_home(self, name: str) -> Home:
        home = Home(self.scratch / name)
        home.raw.mkdir(parents=True)
        home.settings_file.write_text(self.settings)
        for cards in self.folder.glob("*.json"):
            shutil.copy(cards, home.raw)
        return home

    def add(self, home: Home, part: int, parts: int) -> None:
        """Add one of `parts` equal parts of the real drafts."""
        if self.logs:
            for index in np.array_split(np.arange(len(self.logs)), parts)[part]:
                shutil.copy(self.logs[index], home.raw)
        else:
            places = np.array_split(np.arange(len(self.order)), parts)[part]
            days = SEASON_DAYS * places / len(self.order)
            write_rows(home.raw / f"night{part}.csv.gz", self.snapshot, self.order[places], days)

    def write(self, home: Home, name: str, drafts, ids) -> None:
        names = [card.name for card in self.snapshot.cards]
        seats = [Seat(each, SEASON_START + dt.timedelta(SEASON_DAYS)) for each in ids]  # the newest of all
        write_drafts(home.raw / f"{name}.csv.gz", drafts, names, seats, self.snapshot.set_code)

    def top1(self, home: Home) -> float:
        """Score the live bot on all the real held-out drafts."""
        snapshot = self.snapshot
        (rated, _) = published_pods(home, self.snapshot.set_code)
        return accuracy(
            rated.bot(), on_cards(snapshot.drafts[snapshot.is_holdout], snapshot.cards, rated.cards)
        ).top1


def night(home: Home):
    (result,) = run_night(home, NightOptions(paths=(), sets=())).sets
    ((screened,),) = rows(home, "SELECT count(*) FROM screened_drafts")
    return result, screened


def season(real: RealSet, nights: int) -> None:
    home = real.new_home("season")
    print(
        "| Night | Outcome | Screened out so far | Half-life | Forward top-1 | The gate on log-loss |\n"
        + "|---" * 6
        + "|"
    )
    for number in range(nights):
        real.add(home, number, nights)
        result, screened = night(home)
        figures = f"{result.record.half_life_days or 0:.1f} | {result.record.forward_top1 or 0:.2%}"
        print(
            f"| {number + 1} | {result.outcome} | {screened} | {figures} | {result.gates[-1].message} |",
            flush=True,
        )


def contamination(real: RealSet) -> None:
    base = real.new_home("base")
    snapshot = real.snapshot
    real.add(base, 0, 2)
    night(base)
    real.add(base, 1, 2)
    rated, boosters = published_pods(base, snapshot.set_code)
    before = real.top1(base)
    print(f"\nBefore the second half, top-1 is {before:.2%}.\n")
    print(
        "| Bad drafts | Share | Added | Screened out | Outcome | Top-1, change |\n|---|---:|---:|---:|---|---:|"
    )
    for kind, share in [
        ("none", 0.0),
        *((kind, share) for kind in ("random", "first card", "copies") for share in SHARES),
    ]:
        home = copy_home(base, real.scratch / f"{kind} {share}")
        count = round(len(real.order) * share / (1 - share))
        if kind == "copies":
            bad = snapshot.drafts[np.resize(real.order[:20], count)]
        elif count:
            packs = on_cards(
                simulate(rated.bot(), boosters, count, 1).drafts(slice(1)), rated.cards, snapshot.cards
            )
            bad = at_random(packs) if kind == "random" else always_first(packs)
        if count:
            real.write(home, "bad", bad, [f"bad{row}" for row in range(count)])
        result, screened = night(home)
        change = 100 * (real.top1(home) - before)
        print(f"| {kind} | {share:.0%} | {count:,} | {screened:,} | {result.outcome} | {change:+.2f} |")
        shutil.rmtree(home.root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nights", type=int, default=4)
    parser.add_argument("--settings", type=Path, help="a draftcal.toml to use in place of the defaults")
    parser.add_argument("--only", choices=["season", "contamination"])
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        real = RealSet(
            options.folder, Path(scratch), options.settings.read_text() if options.settings else ""
        )
        if options.only != "contamination":
            season(real, options.nights)
        if options.only != "season":
            contamination(real)


if __name__ == "__main__":
    main()
