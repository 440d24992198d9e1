"""A cube from its list, a cube's real nights, and Pick-Two beside Premier.

python -m benchmarks.cubes list DATA/tables/powered-cube
python -m benchmarks.cubes nights DATA/logs/draftmancer --baseline CHECKOUT
python -m benchmarks.cubes formats

Everything goes through the commands. CHECKOUT is a folder with an earlier commit of draftcal.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.calibration.accuracy import accuracy, mean_by_draft
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.demo.files import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.release.published import published_ratings

ROOT = Path(__file__).parents[1]
PICK_TWO = DraftShape(14, 4, cards_per_pick=2)


def draftcal(home, *arguments, checkout=ROOT):
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "DRAFTCAL_HOME": str(home),
        "DRAFTCAL_OFFLINE": "1",
    }
    command = [sys.executable, "-m", "draftcal", *map(str, arguments)]
    result = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"draftcal {arguments[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def new_home(scratch, options, settings=""):
    home = Path(tempfile.mkdtemp(dir=scratch))
    (home / "draftcal.toml").write_text(
        f"[calibration]\npods = {options.pods}\nfield_pod = false\n{settings}"
    )
    return home


def from_a_list(scratch, options):
    """Calibrate 360 cards, drawn at random from a card table, on that table alone."""
    (table,) = options.folder.glob("*.csv")
    (cards,) = options.folder.glob("*.json")
    tabled = pl.read_csv(table, infer_schema=False).select(card="Name", ata=pl.col("ATA").cast(float))
    tabled = tabled[np.random.default_rng(0).permutation(len(tabled))[:360]]
    home = new_home(scratch, options, "[sets.MINE]\nseats = 6\npack_size = 15")
    (home / "list.txt").write_text("\n".join(tabled["card"]), encoding="utf-8")
    draftcal(home, "ingest", home / "list.txt", cards, "--cube", "MINE")
    print(draftcal(home, "calibrate", "--set", "MINE", "--prior", table))
    draftcal(home, "simulate", "--set", "MINE", "--pods", 1000, "--out", home / "picks.parquet")
    picks = pl.read_parquet(home / "picks.parquet")
    repeats = len(picks) - picks.n_unique(["pod", "card"])
    print(f"Seats: {picks['seat'].n_unique()}. Picks a pack: {picks['pick_number'].max()}.")
    print(f"Cards dealt: {picks['card'].n_unique()}. Dealt twice in a pod: {repeats}.")
    ratings = pl.read_csv(Home(home).published("MINE") / "ratings.csv").join(
        tabled, "card", "left", maintain_order="left"
    )
    by_table = set(tabled.sort("ata", nulls_last=True)["card"][:20])
    for order, top in (("rating", ratings[:20]), ("the bots' APN", ratings.sort("bot_apn")[:20])):
        print(
            f"\nBy {order}, with {len(by_table & set(top['card']))} of the table's twenty:",
            "; ".join(top["card"]),
        )


def write_night_list(path, log, with_ratings):
    """Write the cards of a night as a Draftmancer list, which is known before the draft. It holds no picks."""
    keys = ("name", "mana_cost", "type", "subtypes", "colors", *(["rating"] if with_ratings else []))
    cards = {
        card["name"]: {key: card[key] for key in keys if key in card} for card in log["carddata"].values()
    }
    lines = [log["carddata"][card]["name"] for pack in log["boosters"] for card in pack]
    text = "\n".join(["[CustomCards]", json.dumps([*cards.values()], indent=1), "[MainSlot]", *lines])
    path.write_text(text, encoding="utf-8")
    return path


def nights(scratch, options):
    """Calibrate on all nights but one, and score every human seat of that one."""
    logs = {path: json.loads(path.read_bytes()) for path in sorted(options.folder.glob("*.json"))}
    logs = {path: log for path, log in logs.items() if log["type"] == "Draft"}
    home = new_home(scratch, options)
    draftcal(home, "ingest", *logs, "--cube", "OURS")
    print(draftcal(home, "calibrate", "--set", "OURS"))
    print(draftcal(home, "sql", "SELECT drafts, counted_drafts, left_out_drafts FROM sets"))
    print(
        f"| | {' | '.join(path.name[:10] for path in logs)} | All | Gain |\n|---|{'---:|' * (len(logs) + 2)}"
    )
    ways = {"The other nights": None, "And that night's list": False, "And that list's ratings": True}
    first = None
    for way, with_ratings in (({"Baseline": None} if options.baseline else {}) | ways).items():
        checkout = options.baseline if way == "Baseline" else ROOT
        scored = []
        for night, log in logs.items():
            home = new_home(scratch, options)
            files = [path for path in logs if path != night]
            if with_ratings is not None:
                files.append(write_night_list(home / "list.txt", log, with_ratings))
            for command in (
                ("ingest", *files, "--cube", "OURS"),
                ("calibrate", "--set", "OURS"),
                ("evaluate", night, "--set", "OURS", "--out", home / "picks.csv"),
            ):
                draftcal(home, *command, checkout=checkout)
            is_hit = pl.col("human_pick") == pl.col("bot_pick")
            scored.append(
                pl.read_csv(home / "picks.csv").group_by("draft_id").agg(pl.len(), hits=is_hit.sum())
            )
        seats = pl.concat(scored).sort("draft_id")
        hits = seats["hits"].to_numpy().astype(float)
        picks = seats["len"].to_numpy().astype(float)
        first = (hits, picks) if first is None else first
        assert (picks == first[1]).all(), "the two were scored on different picks"
        gain, se = mean_by_draft(hits - first[0], picks)
        cells = [f"{each['hits'].sum() / each['len'].sum():.1%}" for each in (*scored, seats)]
        print(f"| {way} | {' | '.join(cells)} | {100 * gain:.1f} ± {100 * se:.1f} |", flush=True)
    print(f"\nSeats: {len(picks)}. Picks: {picks.sum():.0f}.")


def formats(scratch, options):
    """Calibrate Premier and Pick-Two drafts of one invented set, and the Pick-Two drafts alone."""
    premier = invent_world()
    other_tastes = np.random.default_rng(1).normal(0, 0.4, len(premier.cards))
    two = replace(
        premier,
        boosters=Boosters.by_rarity(premier.cards, PICK_TWO),
        skilled=premier.skilled.shifted(other_tastes),
    )
    files = [scratch / name for name in ("cards.json", "two.csv", "premier.csv")]
    write_cards(files[0], premier.cards)
    for path, world, count, event in (
        (files[1], two, 60, "PickTwoDraft"),
        (files[2], premier, 1500, "PremierDraft"),
    ):
        seats = [Seat(f"{event}{row}") for row in range(count)]
        write_drafts(path, world.drafts(count, count), world.names, seats, "DEMO", event)
    both = new_home(scratch, options, '[sets.DEMO-TWO]\ndrafts_from = "DEMO"\ncards_per_pick = 2')
    draftcal(both, "ingest", *files)
    alone = new_home(scratch, options)
    draftcal(alone, "ingest", *files[:2])
    print(
        "| Calibration | Top-1 | Log-loss | APN error, logged | APN error, fresh |\n|---|---:|---:|---:|---:|"
    )
    for label, home, code, world in (
        ("Premier", both, "DEMO", premier),
        ("Pick-Two, beside it", both, "DEMO-TWO", two),
        ("Pick-Two, alone", alone, "DEMO", two),
    ):
        draftcal(home, "calibrate", "--set", code)
        rated = published_ratings(Home(home), code)
        fresh = world.drafts(5000, seed=2)
        assert rated.shape == fresh.shape
        assert [card.name for card in rated.cards] == world.names
        found = accuracy(rated.bot(), fresh)
        humans = PickStats.of_drafts(fresh, len(world.cards))
        ratings = pl.read_csv(Home(home).published(code) / "ratings.csv").sort("card")
        logged = rms(ratings["bot_apn"].to_numpy() - ratings["human_apn"].to_numpy())
        new = rms(ratings["bot_apn"].to_numpy() - humans.apn)
        print(
            f"| {label} | {found.top1:.1%} | {found.mean_log_loss:.3f} | {logged:.2f} | {new:.2f} |",
            flush=True,
        )


def main():
    measures = {"list": from_a_list, "nights": nights, "formats": formats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), nargs="?")
    parser.add_argument("--baseline", type=lambda text: Path(text).resolve())
    parser.add_argument("--pods", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measures[options.measure](Path(scratch), options)


if __name__ == "__main__":
    main()
