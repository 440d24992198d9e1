"""Seats a set's published bots at a table, as `simulate` and `draft` ask for them."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Floats
from pipeline.bots.model import Bot
from pipeline.bots.personality import ASSUMED_POPULATION, MEAN_PERSONALITY, TRAITS
from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.release.published import published_pods
from pipeline.release.runs import Run
from pipeline.settings import Settings, load_settings


@dataclass(frozen=True)
class PodConfig:
    """Who sits in a pod, and the packs that they open."""

    rated: RatedSet
    cohort: str
    boosters: Boosters
    pod: str
    bot: Bot
    first_seat: Bot
    personalities: Floats  # (pod_size, traits): NaN for a seat that draws its own
    personality_names: Mapping[int, str]  # by seat, from 0
    threads: int | None


def pod_config(
    home: Home,
    set_code: str,
    pod: str,
    personalities: Sequence[str] = (),
    *,
    is_flat: bool = False,
    has_cohort_seat: bool = False,
) -> PodConfig:
    """Seat a set's published bots. `personalities` are SEAT=NAME, from 1, or NAME for the other seats."""
    settings = load_settings(home.settings_file)
    rated, boosters = published_pods(home, set_code)
    bot, seats = rated.bot(pod), boosters.shape.pod_size
    names = _by_seat(personalities, seats)
    traits = np.full((seats, len(TRAITS)), np.nan)
    for seat, name in names.items():
        traits[seat] = personality_named(name, bot, settings)
    run = Run.in_history(home, rated.run_id)
    record = run.record if run.folder.exists() else None  # a release can be copied without its runs
    cohort = f"Cohort: {record.cohort}" if record else ""
    if record:
        (log.warning if record.is_thin else log.info)("%s", cohort)
    if rated.credit:
        log.info("%s", rated.credit)
    if is_flat:
        boosters = Boosters.flat(rated.cards, boosters.shape)
    first_seat = rated.bot("fitted") if has_cohort_seat else bot
    return PodConfig(
        rated, cohort, boosters, pod, bot, first_seat, traits, names, settings.calibration.threads
    )


def _by_seat(specs: Sequence[str], seats: int) -> dict[int, str]:
    names: dict[int, str] = {}
    for spec in sorted(specs, key=lambda spec: "=" in spec):
        seat, is_for_one, name = (part.strip() for part in spec.partition("="))
        if not is_for_one:
            names = dict.fromkeys(range(seats), seat)
        elif seat in map(str, range(1, seats + 1)):
            names[int(seat) - 1] = name
        else:
            raise UsageError(
                f"--personality {spec!r} names no seat. Write SEAT=NAME, with a seat from 1 to {seats}."
            )
    return names


def personality_named(name: str | None, bot: Bot, settings: Settings) -> Floats:
    """Give a personality from draftcal.toml, a seeded one if `name` is a number, or the mean one for None."""
    if name is None:
        return MEAN_PERSONALITY
    population = bot.population or ASSUMED_POPULATION
    if written := settings.personalities.get(name):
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
