"""Calibrate from a 17Lands card table and a card file alone.

python -m benchmarks.card_tables DATA/tables/* --cards DATA/sos/scryfall-cards.json

Each folder has card tables, a card file unless --cards gives it, and perhaps `drafts/` to score on.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np

from pipeline.bots.simulator import simulate
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.play.evaluate import evaluate
from pipeline.release.published import published_pods


def alsa_distances(home: Home, code: str, table: Path, others: list[Path]) -> None:
    """Print how far the field pod's ALSA, and that of the folder's other tables, are from this table's."""
    rated, boosters = published_pods(home, code)
    pods = simulate(rated.bot("field"), boosters, 20_000, 0, first_seat=rated.bot("fitted"))
    alsa = {path.stem: read_priors([path], CardIndex(rated.cards)).table["alsa"] for path in (table, *others)}
    alsa["the field pod"] = PickStats.of_pods(pods, len(rated.cards), slice(1)).alsa
    own = alsa.pop(table.stem)
    print(
        "  ALSA, from this table's:",
        "; ".join(f"{name} {rms(each - own):.2f}" for name, each in alsa.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--cards", type=Path, help="the card file for a folder that has none")
    options = parser.parse_args()
    top1s = []
    logging.disable()
    print("| Table | Outcome | Pack | Seats | APN error | Top-1 |\n|---|---|---:|---:|---:|---:|")
    for folder in options.folders:
        code = folder.name.upper()
        tables = sorted(folder.glob("*.csv"), key=lambda path: len(path.name))
        for table in tables:
            with tempfile.TemporaryDirectory() as scratch:
                home = Home(Path(scratch))
                cards = [*folder.glob("*.json")] or [options.cards]
                (result,) = run_night(home, NightOptions(paths=cards, sets=[code], priors=[table])).sets
                shape = published_pods(home, code)[0].shape
                top1 = ""
                if (folder / "drafts").exists():
                    found = evaluate(home, code, "skilled", [folder / "drafts"], home.root / "picks.csv")
                    top1s.append(found.new.hits / found.new.choices)
                    top1 = f"{top1s[-1]:.1%}"
                cells = (
                    f"{folder.name}/{table.stem}",
                    result.failure or result.outcome,
                    shape.pack_size,
                    shape.pod_size,
                )
                print(
                    f"| {' | '.join(map(str, cells))} | {result.record.apn_rmse:.3f} | {top1} |", flush=True
                )
                if table == tables[0] and tables[1:]:
                    alsa_distances(home, code, table, tables[1:])
    if top1s:
        print(f"\nMean top-1: {np.mean(top1s):.1%}")


if __name__ == "__main__":
    main()
