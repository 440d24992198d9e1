"""Personalities: how one drafter departs from the mean bot, and the population that they are drawn from."""

from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import COLORS

# The first consideration, preference, takes one number a colour. A personality is a vector in this order.
TRAITS = (
    *(f"prefers_{color}" for color in COLORS),
    "card_values",
    "speculation",
    "roles",
    "curve",
    "signals_received",
    "signals_given",
    "stubbornness",
    "commitment",
    "rare_drafting",
    "fixing",
)
MEAN_PERSONALITY = np.zeros(len(TRAITS))
ASSUMED_SD = np.array([*[0.3] * len(COLORS), 0.1, 0.3, 0.15, 0.15, 0.05, 0.05, 0.01, 0.15, 0.3, 0.3])
DRAW_LIMIT = 2.5  # standard deviations: beyond this, a drawn bot is a caricature
FORCING = 40.0  # a preference that no pool outweighs


@dataclass(frozen=True)
class Population:
    sd: Floats  # each trait's standard deviation
    correlation: Floats  # (traits, traits)
    is_measured: Flags  # false where the sd is assumed

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw personalities, as (count, traits), from a normal distribution with its tails clipped."""
        standard = rng.standard_normal((count, len(TRAITS))) @ np.linalg.cholesky(self.correlation).T
        return np.clip(standard, -DRAW_LIMIT, DRAW_LIMIT) * self.sd

    def seeded(self, seed: int) -> Floats:
        """Draw the personality that a seed names."""
        return self.draw(1, np.random.default_rng(seed))[0]

    def written(self, deviations: dict[str, float], forces: str = "") -> Floats:
        """Make a personality from traits in standard deviations, and colours that it always drafts."""
        traits = np.array([deviations.get(trait, 0.0) for trait in TRAITS]) * self.sd
        traits[: len(COLORS)] += [FORCING if color in forces else 0 for color in COLORS]
        return traits


ASSUMED_POPULATION = Population(ASSUMED_SD, np.eye(len(TRAITS)), np.zeros(len(TRAITS), bool))
