"""Writes bot drafts to a file, a few pods at a time, so that their number does not change the memory used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pipeline.bots.drafts import Pods
from pipeline.bots.simulator import simulate
from pipeline.errors import DraftcalError, UsageError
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


def write_picks(table: PodConfig, pods: int, seed: int, path: Path) -> Pods:
    """Write one row for each card taken, and give the first pod."""
    is_csv = path.suffix.lower() == ".csv"
    if not is_csv and path.suffix.lower() != ".parquet":
        raise UsageError(f"Cannot tell which format to write to {path}. End its name in .parquet or .csv.")
    names = pa.array([safe_cell(card.name) if is_csv else card.name for card in table.rated.cards])
    with (
        replacing(path) as stream,
        _writer(stream, is_csv) as writer,
        progress(f"Drafting {pods:,} {table.pod} pod{'s' * (pods != 1)}", pods) as advance,
    ):
        for done in range(0, pods, PODS_AT_ONCE):
            drafted = simulate(
                table.bot,
                table.boosters,
                min(PODS_AT_ONCE, pods - done),
                (done, seed),
                first_seat=table.first_seat,
                personalities=table.personalities,
                threads=table.threads,
            )
            if not done:
                first = drafted.first(1)
            writer.write_table(_rows(drafted, done, names))
            advance(len(drafted))
    return first


def check_writable(path: Path) -> None:
    """Make the file's folder, and fail now rather than when the work is done."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise DraftcalError(
            f"Cannot write {path} ({error.strerror}). Name a file in another folder."
        ) from error
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Name another.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes `path` once it is whole. Until then, an older file stays as it is."""
    check_writable(path)
    part = path.with_name(f"{path.name}.part")
    try:
        with part.open("wb") as stream:
            yield stream
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def _writer(stream: BinaryIO, is_csv: bool) -> Any:
    if is_csv:
        return pa.csv.CSVWriter(stream, SCHEMA, write_options=pa.csv.WriteOptions(quoting_header="none"))
    return pa.parquet.ParquetWriter(stream, SCHEMA, store_schema=False)  # so `card` is read as plain text


def _rows(drafted: Pods, done: int, names: pa.Array) -> pa.Table:
    picks, shape = drafted.picks, drafted.shape
    pod, seat, turn = np.indices(picks.shape, np.int32).reshape(3, -1)
    cards = pa.DictionaryArray.from_arrays(picks.ravel(), names)
    return pa.table(
        [done + pod + 1, seat + 1, shape.pack_numbers[turn], shape.pick_numbers[turn], cards], SCHEMA
    )


def decks_of(table: PodConfig, pod: Pods) -> list[Decklist]:
    """Each seat's deck. All are built on the skilled pod's values, as `draftcal deck` builds them."""
    return decklists(table.rated, pod.picks[0])


def replay_of(
    table: PodConfig, pod: Pods, decks: list[Decklist], seed: int, *, has_person: bool = False
) -> bytes:
    def player(seat: int, deck: Decklist) -> Player:
        if seat == 0 and has_person:
            return Player("you", table.first_seat, deck, is_person=True)
        bot = table.bot if seat else table.first_seat
        name = table.personality_names.get(seat, f"{table.pod if bot is table.bot else 'cohort'} bot")
        return Player(f"personality {name}" if name.isdecimal() else name, bot, deck)

    with progress("Writing the replay"):
        players = [player(seat, deck) for seat, deck in enumerate(decks)]
        return replay_page(table.rated, pod, players, f"{table.pod} pod · seed {seed}", table.cohort).encode()
