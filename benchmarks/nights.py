"""Whether the screening and the gates raise false alarms on real drafts, and what bad drafts cost.

python -m benchmarks.nights DATA/sos --nights 12

season         The drafts arrive in their file's order, over that many nights, with dates assigned.
contamination  A home that has the first half gets the second, with bad drafts that make up 5%, 20% or 50% of all.
first-load     A new home gets all the drafts, or 300, with the picks of 30% of them replaced.
steering       A home that has 800 drafts gets 300 more, in which some cards are pushed up or down.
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
from pipeline.release.published import published_pods
from tests.bad_drafts import always_first, always_last, at_random, passing, taking
from tests.homes import copy_home, rows, status

SHARES = (0.05, 0.2, 0.5)
FIRST_LOAD_SHARE = 0.3
SMALL_LOAD = 300
EARLIER = 800
STEERED = 300


class RealSet:
    def __init__(self, folder: Path, scratch: Path, settings: str) -> None:
        self.folder = folder
        self.scratch = scratch
        self.settings = settings
        self.cohort = load_set(folder)
        self.order = in_file_order(folder, self.cohort)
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
            write_rows(home.raw / f"night{part}.csv.gz", self.cohort, self.order[places], days)

    def write(self, home: Home, name: str, drafts, ids) -> None:
        names = [card.name for card in self.cohort.cards]
        seats = [Seat(each, SEASON_START + dt.timedelta(SEASON_DAYS)) for each in ids]  # the newest of all
        write_drafts(home.raw / f"{name}.csv.gz", drafts, names, seats, self.cohort.set_code)

    def top1(self, home: Home) -> float:
        """Score the live bot on all the real held-out drafts."""
        cohort = self.cohort
        (rated, _) = published_pods(home, self.cohort.set_code)
        return accuracy(
            rated.bot(), on_cards(cohort.drafts[cohort.is_holdout], cohort.cards, rated.cards)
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
    cohort = real.cohort
    real.add(base, 0, 2)
    night(base)
    real.add(base, 1, 2)
    rated, boosters = published_pods(base, cohort.set_code)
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
            bad = cohort.drafts[np.resize(real.order[:20], count)]
        elif count:
            packs = on_cards(
                simulate(rated.bot(), boosters, count, 1).drafts(slice(1)), rated.cards, cohort.cards
            )
            bad = at_random(packs) if kind == "random" else always_first(packs)
        if count:
            real.write(home, "bad", bad, [f"bad{row}" for row in range(count)])
        result, screened = night(home)
        change = 100 * (real.top1(home) - before)
        print(f"| {kind} | {share:.0%} | {count:,} | {screened:,} | {result.outcome} | {change:+.2f} |")
        shutil.rmtree(home.root)


def ratings(home: Home) -> dict[str, tuple[float, float]]:
    """Give each card's live rating and its standard error."""
    found = rows(home, "SELECT card, rating, rating_se FROM ratings WHERE pod_type = 'skilled'")
    return {card: (rating, error) for card, rating, error in found}


def first_load(real: RealSet) -> None:
    """Compare each load with a clean one of its real drafts, and with one of all the drafts as they were."""
    cohort = real.cohort
    print(
        "\n| Drafts | Bad ones | Of those, kept out | Real ones kept out | Correlation | With all unspoilt |"
    )
    print("|---:|---|---:|---:|---:|---:|")
    for size in sorted({min(SMALL_LOAD, len(real.order)), len(real.order)}):
        order = np.random.default_rng(0).permutation(real.order[:size])
        spoilt, sound = np.split(order, [round(FIRST_LOAD_SHARE * size)])
        clean = []
        for kind, spoil in [
            ("unspoilt", None),
            ("none", None),
            ("random", at_random),
            ("last card", always_last),
        ]:
            home = real.new_home(f"first {size} {kind}")
            write_rows(home.raw / "real.csv.gz", cohort, order if kind == "unspoilt" else sound)
            if spoil:
                real.write(home, "bad", spoil(cohort.drafts[spoilt]), [f"bad{row}" for row in spoilt])
            night(home)
            found = ratings(home)
            if not spoil:
                clean.insert(0, found)
                continue
            out = dict(rows(home, "SELECT path, count(*) FROM screened_drafts GROUP BY ALL"))
            pairs = ([(found[card][0], other[card][0]) for card in found if card in other] for other in clean)
            correlations = " | ".join(f"{np.corrcoef(each, rowvar=False)[0, 1]:.4f}" for each in pairs)
            counts = (
                f"{out.get('bad.csv.gz', 0)} of {len(spoilt)} | {out.get('real.csv.gz', 0)} of {len(sound)}"
            )
            print(f"| {size:,} | {kind} | {counts} | {correlations} |", flush=True)


def steering(real: RealSet) -> None:
    """Add each steered night to a copy of one home, and measure how far the live ratings move."""
    cohort = real.cohort
    base = real.new_home("earlier")
    write_rows(base.raw / "earlier.csv.gz", cohort, real.order[:EARLIER], np.linspace(27, 35, EARLIER))
    night(base)
    before = ratings(base)
    rating = np.array([before[card.name][0] if card.name in before else 0 for card in cohort.cards])
    spells = [c for c in np.argsort(rating) if not cohort.cards[c].is_land]
    rares = [c for c, card in enumerate(cohort.cards) if card.is_rare]
    red = [c for c, card in enumerate(cohort.cards) if "R" in card.colors]
    drafts = cohort.drafts[real.order[EARLIER : EARLIER + STEERED]]
    nights = {
        "As they were": drafts,
        "The worst spell, always": taking(drafts, spells[:1]),
        "The worst spell, a fifth of the time": taking(drafts, spells[:1], share=0.2),
        "The best spell, never": passing(drafts, spells[-1:], rating),
        "Every rare": taking(drafts, rares),
        "Every red card": taking(drafts, red),
    }
    print("\n| Night | Kept out | Outcome | Largest move, in errors | Status |\n|---|---:|---|---:|---|")
    for name, steered in nights.items():
        home = copy_home(base, real.scratch / name)
        real.write(home, "night", steered, [f"night{row}" for row in range(len(steered))])
        result, screened = night(home)
        after = ratings(home)
        move = max(abs(after[card][0] - old) / error for card, (old, error) in before.items())
        problems = " ".join(status(home).problems)
        print(f"| {name} | {screened} | {result.outcome} | {move:.2f} | {problems} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nights", type=int, default=4)
    parser.add_argument("--settings", type=Path, help="a draftcal.toml to use in place of the defaults")
    parser.add_argument("--only", choices=["season", "contamination", "first-load", "steering"])
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        real = RealSet(
            options.folder, Path(scratch), options.settings.read_text() if options.settings else ""
        )
        if options.only in (None, "season"):
            season(real, options.nights)
        if options.only in (None, "contamination"):
            contamination(real)
        if options.only in (None, "first-load"):
            first_load(real)
        if options.only in (None, "steering") and len(real.order) >= EARLIER + STEERED:
            steering(real)


if __name__ == "__main__":
    main()
