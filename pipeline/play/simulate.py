"""Seats a set's published bots in pods, and writes their drafts a few pods at a time, in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Boosters, Floats, Pods
from pipeline.bots.model import BotModel
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.simulator import simulate
from pipeline.errors import UsageError
from pipeline.exports.decklists import Decklist, decklists
from pipeline.home import Home
from pipeline.play.personalities import personality_named
from pipeline.play.pod_tables import (
    DECKS,
    PACKS,
    PICKS,
    check_table_name,
    deck_rows,
    pack_rows,
    pick_rows,
    table_file,
)
from pipeline.play.reshape import ShapeChange, reshaped
from pipeline.progress import Advance, log, progress
from pipeline.ratings_file import RatedSet
from pipeline.release.folders import RunFolder
from pipeline.release.published import published_pods
from pipeline.report.replay import replay_page
from pipeline.report.story import Player
from pipeline.settings import Difficulty, load_settings


@dataclass(frozen=True)
class PodConfig:
    """Who sits in a pod, and the packs that they open."""

    rated: RatedSet
    cohort: str
    boosters: Boosters
    pod: str
    bot: BotModel
    first_seat: BotModel
    personalities: Floats  # a row for each seat: NaN for a seat that draws its own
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
    difficulty: Difficulty = "normal",
    change: ShapeChange | None = None,
) -> PodConfig:
    """Seat a set's published bots. `personalities` are SEAT=NAME, from 1, or NAME for the other seats."""
    settings = load_settings(home.settings_file)
    rated, boosters = published_pods(home, set_code)
    shape = change.applied_to(boosters.shape) if change else boosters.shape
    bot = at_difficulty(rated.bot(pod), difficulty)
    seats = shape.pod_size
    names = _by_seat(personalities, seats)
    traits = np.full((seats, len(MEAN_PERSONALITY)), np.nan)
    for seat, name in names.items():
        traits[seat] = personality_named(name, bot, settings)
    cohort, is_thin = cohort_of(home, rated)
    if cohort:
        report = log.warning if is_thin else log.info
        report("%s", cohort)
    if rated.credit:
        log.info("%s", rated.credit)
    if is_flat and not boosters.is_cube:  # whose cards are equally likely already
        boosters = Boosters.flat(rated.cards, shape)
    boosters = reshaped(boosters, rated.cards, shape)
    first_seat = rated.bot("fitted") if has_cohort_seat else bot
    return PodConfig(
        rated, cohort, boosters, pod, bot, first_seat, traits, names, settings.calibration.threads
    )


def cohort_of(home: Home, rated: RatedSet) -> tuple[str, bool]:
    """Say whom the bots imitate, and whether those drafts are few."""
    run = RunFolder.in_history(home, rated.run_id)
    if not run.path.exists():  # a release can be copied without its runs
        return "", False
    return f"Cohort: {run.record.cohort}", run.record.is_thin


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


PODS_AT_ONCE = 2000


def write_picks(
    config: PodConfig, pods: int, seed: int, path: Path, packs: Path | None = None, decks: Path | None = None
) -> Pods:
    """Write one row for each card taken and, if asked, the packs seen and the decks. Give the first pod."""
    for each in filter(None, (path, packs, decks)):
        check_table_name(each)
    names = pa.array([card.name for card in config.rated.cards])
    with ExitStack() as stack:
        picks_file = stack.enter_context(table_file(path, PICKS))
        packs_file = stack.enter_context(table_file(packs, PACKS)) if packs else None
        decks_file = stack.enter_context(table_file(decks, DECKS)) if decks else None
        advance = stack.enter_context(progress(f"Drafting {config.pod} pods: {pods:,}", pods))
        for done, drafted in draft_in_batches(config, pods, seed):
            if not done:
                first = drafted.first(1)
            picks_file.write(pick_rows(drafted, done, names))
            if packs_file:
                for rows in pack_rows(drafted, done, names):
                    packs_file.write(rows)
            if decks_file:
                decks_file.write(_built_decks(drafted, done, config.rated, advance))
            else:
                advance(len(drafted))
    return first


def _built_decks(drafted: Pods, done: int, rated: RatedSet, advance: Advance) -> pa.Table:
    """Build and tabulate each seat's best deck. It advances by one a pod."""
    tables = []
    for pod, pools in enumerate(drafted.picks, done + 1):
        tables.append(deck_rows(pod, decklists(rated, pools)))
        advance(1)
    return pa.concat_tables(tables).combine_chunks()


def draft_in_batches(config: PodConfig, pods: int, seed: int) -> Iterator[tuple[int, Pods]]:
    """Yield pods a few at a time, each batch after the number of pods before it."""
    seating: dict[str, Any] = {"first_seat": config.first_seat, "personalities": config.personalities}
    for done in range(0, pods, PODS_AT_ONCE):
        count = min(PODS_AT_ONCE, pods - done)
        yield (
            done,
            simulate(config.bot, config.boosters, count, (done, seed), threads=config.threads, **seating),
        )


def decks_of(config: PodConfig, pod: Pods) -> list[Decklist]:
    """Build each seat's deck on the skilled pod's values, as `draftcal deck` builds them."""
    return decklists(config.rated, pod.picks[0])


def replay_of(
    config: PodConfig, pod: Pods, decks: list[Decklist], seed: int, *, has_person: bool = False
) -> bytes:
    def player(seat: int, deck: Decklist) -> Player:
        if seat == 0 and has_person:
            return Player("you", config.first_seat, deck, is_person=True)
        bot = config.bot if seat else config.first_seat
        name = config.personality_names.get(seat, f"{config.pod if bot is config.bot else 'cohort'} bot")
        return Player(f"personality {name}" if name.isdecimal() else name, bot, deck)

    with progress("Writing the replay"):
        players = [player(seat, deck) for seat, deck in enumerate(decks)]
        return replay_page(
            config.rated, pod, players, f"{config.pod} pod · seed {seed}", config.cohort
        ).encode()
