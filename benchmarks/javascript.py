"""The bot in JavaScript beside Python's: scores on held-out picks, APN in pods of seats, speed and size.

Give a home and one of its published sets. The picks are the hold-out of the logs in --logs, or else simulated ones.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.real_sets import load_set
from pipeline.bots.drafts import NO_CARD
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict
from pipeline.bots.simulator import simulate
from pipeline.home import SITE, Home
from pipeline.release.published import published_pods
from pipeline.report.site import site_folder_name
from tests.javascript import apn_gaps, as_lists, ask, personality_of, run, simulated_picks

DRAFTS_AT_ONCE = 200


def held_out(folder, rated):
    cohort = load_set(folder)
    assert [card.name for card in cohort.cards] == [card.name for card in rated.cards], (
        "calibrate these logs first"
    )
    return cohort.drafts[cohort.is_holdout]


def score_gaps(ratings, bot, drafts, personalities):
    """The largest gap between the two bots' scores at each pick."""
    ours = predict(replace(bot, tiers=None), drafts, personalities).scores
    gaps = []
    for start in range(0, len(drafts), DRAFTS_AT_ONCE):
        rows = range(start, min(start + DRAFTS_AT_ONCE, len(drafts)))
        seats = [
            as_lists(drafts, row) | {"personality": personality_of(bot, personalities[row])} for row in rows
        ]
        for row, views in zip(rows, ask(ratings=ratings, method="score", drafts=seats), strict=True):
            for turn, view in enumerate(views):
                if view:
                    theirs = [card["score"] for card in view["cards"]]
                    gaps.append(np.abs(theirs - ours[row, turn, drafts.packs[row, turn] != NO_CARD]).max())
    return np.array(gaps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Home.at)
    parser.add_argument("set_code")
    parser.add_argument("--logs", type=Path)
    parser.add_argument("--pods", type=int, default=5000)
    options = parser.parse_args()
    rated, boosters = published_pods(options.home, options.set_code)
    bot = rated.bot()
    folder = options.home.current / SITE / site_folder_name(options.set_code)
    ratings = folder / "ratings.json"

    drafts = held_out(options.logs, rated) if options.logs else simulate(bot, boosters, 25, 1).drafts()
    personalities = {"mean": np.tile(MEAN_PERSONALITY, (len(drafts), 1))}
    if bot.population:
        personalities["drawn"] = bot.population.draw(len(drafts), np.random.default_rng(0))
    for name, traits in personalities.items():
        gaps = score_gaps(ratings, bot, drafts, traits)
        print(f"Scores, {name} personality: the largest gap in {len(gaps):,} picks is {gaps.max():.5f}")

    theirs = simulated_picks(ratings, folder / "boosters.json", options.pods)
    ours = simulate(bot, boosters, options.pods, 0).picks
    gaps = apn_gaps(theirs, ours, rated.shape, len(rated.cards))
    print(
        f"APN of {len(gaps)} cards in {options.pods:,} pods, in standard errors: the root mean square gap is "
        f"{np.sqrt(np.mean(gaps**2)):.2f}, and the largest is {np.abs(gaps).max():.1f}"
    )

    speed = json.loads(run("node", Path(__file__).with_suffix(".js"), folder))
    print(
        "Milliseconds: {load:.0f} to load, {first:.0f} for the first pod, {median:.1f} for the median pod. "
        "The module is {gzipped:,} bytes gzipped".format(**speed)
    )


if __name__ == "__main__":
    main()
