"""The pod simulator: beside the same bot in vectorised NumPy, on one core and on two, core bot and full.

Every contender opens its packs and draws its personalities. They take turns, and the best run of each stands.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.model import Ratings, tiers
from pipeline.bots.packed import personality_records
from pipeline.bots.personality import ASSUMED_POPULATION, MEAN_PERSONALITY
from pipeline.bots.simulator import simulate
from pipeline.demo.world import invent_world
from tests import numpy_bot

CARDS_A_COLOR = 60  # 331 cards in all
NUMPY_BATCHES = (100, 400)  # pods at once; NumPy gets the better of these


def bot_and_boosters(is_core):
    """The work in a pick does not depend on the ratings, so invented ones will do."""
    world = invent_world(per_color=CARDS_A_COLOR, is_core=is_core)
    features = features_of(world.cards, (*PAIR_STRATEGIES, MANY_COLORS))
    rating = world.skilled.ratings.rating
    bot = replace(world.skilled, features=features, ratings=Ratings.plain(rating, len(features.strategies)))
    if not is_core:
        bot = replace(bot, population=ASSUMED_POPULATION, tiers=tiers(-rating))
    return bot, world.boosters


def in_numpy(bot, boosters, pods):
    rng = np.random.default_rng(0)
    shape = boosters.shape
    seats = pods * shape.pod_size
    traits = bot.population.draw(seats, rng) if bot.population else np.tile(MEAN_PERSONALITY, (seats, 1))
    uniforms = rng.random((pods, shape.pod_size, shape.turns), np.float32)
    personalities = personality_records(bot, traits).reshape(pods, -1)
    numpy_bot.draft_pods(bot, shape, boosters.open(pods, rng), uniforms, personalities)


def speeds(bot, boosters, pods):
    """Millions of picks a second: NumPy, numba on one thread, and numba on two."""

    def speed(work, pods, **options):
        start = time.perf_counter()
        work(bot, boosters, pods, **options)
        return pods * boosters.shape.pod_size * boosters.shape.turns / (time.perf_counter() - start) / 1e6

    numpy = max(speed(in_numpy, batch) for batch in NUMPY_BATCHES)
    return [numpy, *(speed(simulate, pods, seed=0, threads=threads) for threads in (1, 2))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    models = {"Core": bot_and_boosters(is_core=True), "Full": bot_and_boosters(is_core=False)}
    with threadpool_limits(1):
        runs = [[speeds(*model, options.pods) for model in models.values()] for _ in range(options.repeats)]
    best = np.max(runs, axis=0)
    print("| Bot | NumPy | One core | Two cores | One ÷ NumPy | Two ÷ NumPy | Two ÷ one | ÷ core bot |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    for name, (numpy, one, two) in zip(models, best, strict=True):
        ratios = f"{one / numpy:.1f} | {two / numpy:.1f} | {two / one:.2f} | {two / best[0, 2]:.2f}"
        print(f"| {name} | {numpy:.2f} | {one:.1f} | {two:.1f} | {ratios} |")


if __name__ == "__main__":
    main()
