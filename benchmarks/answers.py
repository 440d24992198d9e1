"""Whether the pick order predicts first picks, and whether the intervals cover planted values.

python -m benchmarks.answers order HOME SOS
python -m benchmarks.answers coverage
"""

import argparse
import logging
import tempfile

import numpy as np
import polars as pl

import draftcal
from pipeline.home import Home
from tests.planted import coverage

FIRST_PICKS = """
    SELECT card, pack FROM picks JOIN drafts USING (set_code, draft_id)
    WHERE set_code = '{}' AND is_holdout AND pack_number = 1 AND pick_number = 1 AND pack IS NOT NULL
"""
PLAIN_APN = """
    SELECT card FROM picks JOIN drafts USING (set_code, draft_id)
    WHERE set_code = '{}' AND NOT is_holdout GROUP BY card ORDER BY avg(pick_number)
"""


def order(options):
    """Take the highest card of each held-out first pack, by each order."""
    project = draftcal.Project(options.home)
    sheet = Home.at(options.home).published(options.set) / "ratings.csv"
    picks = project.sql(FIRST_PICKS.format(options.set))
    ratings = pl.read_csv(sheet)
    orders = {
        "Plain APN": project.sql(PLAIN_APN.format(options.set)),
        "`rating`": ratings.sort("rating", descending=True),
        "`ratings.csv`": ratings,
    }
    print(f"| {len(picks):,} first picks | The human's pick | Points over plain APN |\n|---|---:|---:|")
    plain = None
    for name, rows in orders.items():
        place = {card: i for i, card in enumerate(rows["card"])}
        hits = np.array(
            [min(pack, key=lambda c: place.get(c, np.inf)) == card for card, pack in picks.rows()], float
        )
        if plain is None:
            plain = hits
        gain = hits - plain
        print(
            f"| {name} | {hits.mean():.1%} | {100 * gain.mean():+.1f} ± {196 * gain.std() / len(gain) ** 0.5:.1f} |"
        )


def intervals(options):
    """Calibrate several invented sets of each size, and pool their coverage."""
    for drafts in options.drafts:
        found = []
        for seed in range(options.sets):
            with tempfile.TemporaryDirectory() as folder:
                found.append(coverage(Home.at(folder), drafts, seed))
        shares = (f"{name} {np.concatenate([each[name] for each in found]).mean():.1%}" for name in found[0])
        print(f"{drafts:,} drafts: {'; '.join(shares)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(required=True)
    first = measures.add_parser("order")
    first.set_defaults(measure=order)
    first.add_argument("home")
    first.add_argument("set")
    second = measures.add_parser("coverage")
    second.set_defaults(measure=intervals)
    second.add_argument("--drafts", type=int, nargs="+", default=[200, 1000, 5000])
    second.add_argument("--sets", type=int, default=4)
    options = parser.parse_args()
    logging.disable()
    options.measure(options)


if __name__ == "__main__":
    main()
