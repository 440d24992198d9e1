"""Personalities: how one drafter departs from the mean bot, and the population that they are drawn from."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Flags, Floats
from pipeline.cards.card import COLORS

# The first consideration, preference, takes one number a colour.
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
# A personality is a vector of the traits, and then the seed of its tastes in cards. A seed of 0 means no tastes.
MEAN_PERSONALITY = np.zeros(len(TRAITS) + 1)
TASTE_SEEDS = 2**24  # all that a 32-bit float holds exactly
ASSUMED_SD = np.array([*[0.3] * len(COLORS), 0.1, 0.3, 0.15, 0.15, 0.05, 0.05, 0.01, 0.15, 0.3, 0.3])
DRAW_LIMIT = 2.5  # standard deviations: beyond this, a drawn bot is a caricature
TASTE_FIELDS = ("taste_sd", "sharpening", "duplicate", "many_colors", "rare_bonus")  # of a Population
FORCING = 40.0  # a preference that no pool outweighs


@dataclass(frozen=True)
class Population:
    spread: Floats  # each trait's standard deviation
    correlation: Floats  # (traits, traits)
    is_measured: Flags  # false where the spread is assumed
    taste_sd: float = 0.0  # of a drafter's lasting value for each card, in log-odds
    # The mean bot's noise stands for all that it does not know of a drafter, so one with tastes needs less of it.
    # These are added to the weights of such a drafter:
    sharpening: float = 0.0  # to the scale on its scores
    duplicate: float = 0.0
    many_colors: float = 0.0  # to its preference for three colours or more
    rare_bonus: float = 0.0

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw personalities, a row each. The traits are normal, with their tails clipped."""
        standard = rng.standard_normal((count, len(TRAITS))) @ np.linalg.cholesky(self.correlation).T
        traits = np.clip(standard, -DRAW_LIMIT, DRAW_LIMIT) * self.spread
        return np.column_stack([traits, rng.integers(1, TASTE_SEEDS, count)])

    def seeded(self, seed: int) -> Floats:
        """Draw the personality that a seed names."""
        return self.draw(1, np.random.default_rng(seed))[0]

    def written(self, deviations: dict[str, float], forces: str = "") -> Floats:
        """Make a personality without tastes, from traits in standard deviations and colours that it forces."""
        traits = np.array([deviations.get(trait, 0.0) for trait in TRAITS]) * self.spread
        traits[: len(COLORS)] += [FORCING if color in forces else 0 for color in COLORS]
        return np.append(traits, 0)


NO_TASTES = Population(ASSUMED_SD, np.eye(len(TRAITS)), np.zeros(len(TRAITS), bool))
ASSUMED_POPULATION = replace(NO_TASTES, taste_sd=1.4, sharpening=0.55, duplicate=-2.0)  # as real sets measure
