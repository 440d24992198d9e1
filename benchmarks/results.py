"""What the deck-quality model recovers from generated games, and what blending in real win rates costs.

python -m benchmarks.results recovery
python -m benchmarks.results blend HOME LOGS EXPORT.csv
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.real_sets import default_problem, load_set
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.calibrate import simulator_for
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.decks.quality import deck_effects
from pipeline.decks.values import DeckValues
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.release.runs import published_ratings
from pipeline.stages.overrides import Blend
from tests.games import Truth, play, random_pools, with_synergy

TRUE = {"card_values": 0.6, "removal": 0.06, "cheap_creatures": 0.04, "synergy": 0.4}
SIZES = (12_000, 167)  # decks, of six games each
STEPS = (0.25, 0.5, 1.0)


def recovery() -> None:
    world = with_synergy(invent_world())
    table = DeckValues.of(world.cards, world.skilled)
    decks = play(world, random_pools(world, max(SIZES)), Truth(**TRUE)).decks
    sizes = " | ".join(f"{decks[:size].games.sum():,} games" for size in SIZES)
    print(f"| Term | True | {sizes} |\n|---|---|{'---|' * len(SIZES)}")
    for effects in zip(*(deck_effects(table, decks[:size]) for size in SIZES), strict=True):
        term = effects[0].term
        found = (f"{each.estimate:.3f} ± {each.se:.3f}{' ✓' * each.is_supported}" for each in effects)
        print(f"| `{term}` | {(TRUE | {'skill': 1}).get(term, 0)} | {' | '.join(found)} |")


def blend(home: Path, logs: Path, export: Path) -> None:
    """`home` holds the set of `logs`, calibrated with no blend."""
    snapshot = load_set(logs)
    problem = default_problem(snapshot)
    reviews = read_priors([export], CardIndex(snapshot.cards))
    mimic = published_ratings(Home(home), snapshot.set_code).bot()
    simulator = simulator_for(problem.boosters, problem.settings)
    sources = {"export": (reviews.games_in_hand, reviews.wins_in_hand)}
    is_scored = PickStats.of_drafts(problem.training, len(snapshot.cards)).is_well_known
    bots = {0.0: mimic} | {
        step: Blend.of(step, sources, snapshot.cards, mimic.ratings.rating).apply(mimic) for step in STEPS
    }
    apn = {
        step: PickStats.of_pods(simulator.fresh_pods("skilled", bot, bot), len(bot.features)).apn
        for step, bot in bots.items()
    }
    print("| `optimise` | Hold-out top-1 | APN moved, RMS | APN moved, most |\n|---|---|---|---|")
    for step, bot in bots.items():
        top1 = accuracy(bot, problem.holdout).top1
        moved = (apn[step] - apn[0])[is_scored]
        print(f"| {step:g} | {top1:.1%} | {rms(moved):.2f} | {np.abs(moved).max():.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("recovery").set_defaults(run=recovery)
    blending = commands.add_parser("blend", description=blend.__doc__)
    blending.set_defaults(run=blend)
    for name in ("home", "logs", "export"):
        blending.add_argument(name, type=Path)
    options = vars(parser.parse_args())
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
