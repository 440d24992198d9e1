"""Blends win rates into a set's ratings, as far as its `optimise` setting asks, and measures the cost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from pipeline.bots.drafts import Floats
from pipeline.bots.model import Bot, Tier
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.blend import FEWEST_CARDS, win_ratings
from pipeline.calibration.pick_stats import rms
from pipeline.calibration.solve import Problem, Solution
from pipeline.cards.reviews import ReviewPriors
from pipeline.progress import log
from pipeline.warehouse.snapshot import Snapshot

CLEAR_SHIFT = 1.0  # a card moved this far against its tier is let off the rails
STREAM = 6


@dataclass(frozen=True)
class Blend:
    optimise: float
    source: str
    games: Floats  # with each card in hand
    wins: Floats
    gap: Floats  # from the calibrated rating to the one that the win rate speaks for

    @classmethod
    def of(cls, optimise: float, snapshot: Snapshot, reviews: ReviewPriors, rating: Floats) -> Self | None:
        """Of game files and a 17Lands export, the one with more games: they may hold the same ones.

        Lands are left alone, since a land's win rate is that of the decks that play it.
        """
        if not optimise:
            return None
        is_spell = np.array([not card.is_land for card in snapshot.cards])
        sources: dict[str, Snapshot | ReviewPriors] = {"game files": snapshot, "17Lands export": reviews}
        source = max(sources, key=lambda name: sources[name].games_in_hand @ is_spell)
        games, wins = (
            1.0 * is_spell * n for n in (sources[source].games_in_hand, sources[source].wins_in_hand)
        )
        if np.count_nonzero(games) < FEWEST_CARDS:
            log.warning(
                "%s: `optimise` is set, but too few cards have win rates. Ingest a 17Lands game file, "
                "or give a 17Lands ratings export with `calibrate --prior`.",
                snapshot.set_code,
            )
            return None
        return cls(optimise, source, games, wins, win_ratings(rating, games, wins) - rating)

    @property
    def shift(self) -> Floats:
        return self.optimise * self.gap

    def apply(self, bot: Bot) -> Bot:
        if bot.tiers is not None:
            is_overruled = bot.tiers * self.shift < -CLEAR_SHIFT
            bot = replace(bot, tiers=np.where(is_overruled, Tier.ORDINARY, bot.tiers).astype(np.int8))
        return bot.shifted(self.shift)

    def tables(self, names: list[str], problem: Problem, solution: Solution) -> dict[str, pl.DataFrame]:
        """What the blend moved, and what it cost the skilled pod, overrides aside."""
        simulator, skilled, is_scored = problem.simulator, solution.skilled, solution.humans.is_well_known
        costs: dict[str, object] = {"pod_type": "skilled", "optimise": self.optimise, "source": self.source}
        for when, bot in (("before", skilled.bot), ("after", self.apply(skilled.bot))):
            error = simulator.tally(bot, simulator.iteration.pods, (STREAM,)).apn - skilled.target_apn
            costs[f"top1_{when}"] = accuracy(bot, problem.holdout, simulator.threads).top1
            costs[f"apn_rmse_{when}"] = rms(error[is_scored])
        moved = {
            "card": names,
            "games": np.rint(self.games).astype(np.int64),
            "win_rate": self.wins / np.maximum(self.games, 1),
            "win_rating": skilled.bot.ratings.rating + self.gap,
            "shift": self.shift,
        }
        return {
            "blend": pl.DataFrame(moved).filter(pl.col("games") > 0),
            "blend_costs": pl.DataFrame([costs]),
        }
