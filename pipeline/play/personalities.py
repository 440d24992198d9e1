"""Finds the personality that a user names."""

import difflib

from pipeline.bots.drafts import Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import ASSUMED_POPULATION, MEAN_PERSONALITY
from pipeline.errors import UsageError
from pipeline.settings import Settings


def personality_named(name: str | None, bot: BotModel, settings: Settings) -> Floats:
    """Give a personality from draftcal.toml, a seeded one if `name` is a number, or the mean one for None."""
    if name is None:
        return MEAN_PERSONALITY
    population = bot.population or ASSUMED_POPULATION
    written = settings.personalities.get(name)
    if written:
        deviations = written.model_dump(exclude={"forces", "colors"})
        for colors, liking in written.colors.items():
            for color in colors:
                deviations[f"prefers_{color}"] = deviations.get(f"prefers_{color}", 0) + liking
        return population.written(deviations, written.forces or "")
    if name.isdecimal():
        return population.seeded(int(name))
    near = difflib.get_close_matches(name, settings.personalities, n=1)
    remedy = (
        f"Did you mean '{near[0]}'?"
        if near
        else "Give a whole number as a seed, or add it under [personalities]."
    )
    raise UsageError(f"draftcal.toml has no personality named {name!r}. {remedy}")
