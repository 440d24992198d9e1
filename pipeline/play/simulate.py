"""Writes bot drafts to a file, a few pods at a time, so that their number does not change the memory used."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pipeline.atomic import output_file
from pipeline.bots.drafts import Pods
from pipeline.bots.simulator import simulate
from pipeline.errors import UsageError
from pipeline.exports.decklists import Decklist, decklists
from pipeline.play.seating import PodConfig
from pipeline.progress import progress
from pipeline.report.replay import Player, replay_page
from pipeline.text.table import safe_cell

PODS_AT_ONCE = 2000
SCHEMA = pa.schema(
    dict.fromkeys(("pod", "seat", "pack_number", "pick_number"), pa.int32())
    | {"card": pa.dictionary(pa.int16(), pa.string())}
)


def write_picks(config: PodConfig, pods: int, seed: int, path: Path) -> Pods:
    """Write one row for each card taken, and give the first pod."""
    is_csv = path.suffix.lower() == ".csv"
    if not is_csv and path.suffix.lower() != ".parquet":
        raise UsageError(f"Cannot tell which format to write to {path}. End its name in .parquet or .csv.")
    names = pa.array([safe_cell(card.name) if is_csv else card.name for card in config.rated.cards])
    with (
        output_file(path) as new,
        new.open("wb") as stream,
        _writer(stream, is_csv) as writer,
        progress(f"Drafting {config.pod} pods: {pods:,}", pods) as advance,
    ):
        for done, drafted in draft_in_batches(config, pods, seed):
            if not done:
                first = drafted.first(1)
            writer.write_table(pick_rows(drafted, done, names))
            advance(len(drafted))
    return first


def draft_in_batches(config: PodConfig, pods: int, seed: int) -> Iterator[tuple[int, Pods]]:
    """Yield pods a few at a time, each batch after the number of pods before it."""
    seating: dict[str, Any] = {"first_seat": config.first_seat, "personalities": config.personalities}
    for done in range(0, pods, PODS_AT_ONCE):
        count = min(PODS_AT_ONCE, pods - done)
        yield (
            done,
            simulate(config.bot, config.boosters, count, (done, seed), threads=config.threads, **seating),
        )


def _writer(stream: BinaryIO, is_csv: bool) -> Any:
    if is_csv:
        return pa.csv.CSVWriter(stream, SCHEMA, write_options=pa.csv.WriteOptions(quoting_header="none"))
    return pa.parquet.ParquetWriter(stream, SCHEMA, store_schema=False)  # so `card` is read as plain text


def pick_rows(drafted: Pods, done: int, names: pa.Array) -> pa.Table:
    """Tabulate each card taken, numbering the pods after those that are `done`."""
    picks, shape = drafted.picks, drafted.shape
    pod, seat, turn = np.indices(picks.shape, np.int32).reshape(3, -1)
    cards = pa.DictionaryArray.from_arrays(picks.ravel(), names)
    return pa.table(
        [done + pod + 1, seat + 1, shape.pack_numbers[turn], shape.pick_numbers[turn], cards], SCHEMA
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
