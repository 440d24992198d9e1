"""The pod simulator: on one core and on two, core bot and full.

Every contender opens its packs and draws its personalities. They take turns, and the best run of each stands.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.model import Ratings, tiers
from pipeline.bots.personality import ASSUMED_POPULATION
from pipeline.bots.simulator import simulate
from pipeline.demo.world import invent_world

CARDS_A_COLOR = 60  # 331 cards in all


def bot_and_boosters(is_core):
    """The work in a pick does not depend on the ratings, so invented ones will do."""
    world = invent_world(per_color=CARDS_A_COLOR, is_core=is_core)
    features = features_of(world.cards, (*PAIR_STRATEGIES, MANY_COLORS))
    rating = world.skilled.ratings.rating
    bot = replace(world.skilled, features=features, ratings=Ratings.plain(rating, len(features.strategies)))
    if not is_core:
        bot = replace(bot, population=ASSUMED_POPULATION, tiers=tiers(-rating))
    return bot, world.boosters


def speed(bot, boosters, pods, threads):
    """Millions of picks a second."""
    start = time.perf_counter()
    simulate(bot, boosters, pods, seed=0, threads=threads)
    return pods * boosters.shape.pod_size * boosters.shape.turns / (time.perf_counter() - start) / 1e6


def speeds(bot, boosters, pods):
    return [speed(bot, boosters, pods, threads) for threads in (1, 2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    models = {"Core": bot_and_boosters(is_core=True), "Full": bot_and_boosters(is_core=False)}
    with threadpool_limits(1):
        runs = [[speeds(*model, options.pods) for model in models.values()] for _ in range(options.repeats)]
    best = np.max(runs, axis=0)
    print("| Bot | One core | Two cores | Two ÷ one | ÷ core bot |")
    print("|---|---:|---:|---:|---:|")
    for name, (one, two) in zip(models, best, strict=True):
        print(f"| {name} | {one:.1f} | {two:.1f} | {two / one:.2f} | {two / best[0, 1]:.2f} |")


if __name__ == "__main__":
    main()
