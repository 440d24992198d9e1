"""Simulated pods as tables: the picks, the packs seen and the decks, written in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Pods, passing_order
from pipeline.errors import UsageError
from pipeline.exports.decklists import Decklist
from pipeline.text.table import safe_cell

PICKS = pa.schema(
    dict.fromkeys(("pod", "seat", "pack_number", "pick_number"), pa.int32())
    | {"card": pa.dictionary(pa.int16(), pa.string())}
)
PACKS = PICKS.append(pa.field("is_taken", pa.bool_()))
DECKS = pa.schema(
    dict.fromkeys(("pod", "seat"), pa.int32())
    | dict.fromkeys(("colors", "splash", "card"), pa.string())
    | {"copies": pa.int32(), "is_sideboard": pa.bool_()}
)
PACK_ROWS_AT_ONCE = 1_000_000


class TableFile:
    """An open .parquet or .csv file. In a CSV, no card's name is a formula."""

    def __init__(self, writer: Any, is_csv: bool) -> None:
        self._writer = writer
        self._is_csv = is_csv

    def write(self, rows: pa.Table) -> None:
        if self._is_csv:
            cards = rows["card"].combine_chunks().dictionary_encode()
            names = pa.array(map(safe_cell, cards.dictionary.to_pylist()), pa.string())
            safe = pa.DictionaryArray.from_arrays(cards.indices, names)
            field = rows.schema.field("card")
            rows = rows.set_column(rows.schema.get_field_index("card"), field, safe.cast(field.type))
        self._writer.write_table(rows)


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"Cannot tell which format to write to {path}. End its name in .parquet or .csv.")


@contextmanager
def table_file(path: Path, schema: pa.Schema) -> Iterator[TableFile]:
    """Open a file in the format that its name asks for. It appears only if the block ends well."""
    is_csv = path.suffix.lower() == ".csv"
    with ExitStack() as stack:
        stream = stack.enter_context(stack.enter_context(atomic_write(path)).open("wb"))
        if is_csv:
            writer = pa.csv.CSVWriter(
                stream, schema, write_options=pa.csv.WriteOptions(quoting_header="none")
            )
        else:
            writer = pa.parquet.ParquetWriter(stream, schema, store_schema=False)  # so `card` is plain text
        yield TableFile(stack.enter_context(writer), is_csv)


def pick_rows(drafted: Pods, done: int, names: pa.Array) -> pa.Table:
    """Tabulate each card taken, numbering the pods after those that are `done`."""
    picks = drafted.picks
    shape = drafted.shape
    pod, seat, turn = np.indices(picks.shape, np.int32).reshape(3, -1)
    cards = pa.DictionaryArray.from_arrays(picks.ravel(), names)
    return pa.table(
        [done + pod + 1, seat + 1, shape.pack_numbers[turn], shape.pick_numbers[turn], cards], PICKS
    )


def pack_rows(drafted: Pods, done: int, names: pa.Array) -> Iterator[pa.Table]:
    """Tabulate each card on offer at each pick, a few pods at a time."""
    shape = drafted.shape
    gone = np.arange(shape.turns) % shape.cards_per_round  # cards that have left the pack, at each turn
    is_offered = (np.arange(shape.pack_size) >= gone[:, None]) & (gone % shape.cards_per_pick == 0)[:, None]
    turns, positions = np.nonzero(is_offered)
    is_taken = positions < np.minimum(gone[turns] + shape.cards_per_pick, shape.cards_per_round)
    step = max(1, PACK_ROWS_AT_ONCE // (shape.pod_size * len(turns)))
    for first in range(0, len(drafted), step):
        packs = drafted.packs[first : first + step]
        offered = packs[:, shape.pack_numbers[turns] - 1, passing_order(shape)[:, turns], positions]
        order = np.argsort(turns * len(names) + offered, kind="stable")  # so that it gives no later pick away
        pod, seat, place = np.indices(offered.shape, np.int32).reshape(3, -1)
        cards = pa.DictionaryArray.from_arrays(np.take_along_axis(offered, order, 2).ravel(), names)
        numbers = shape.pack_numbers[turns[place]], shape.pick_numbers[turns[place]]
        yield pa.table([done + first + pod + 1, seat + 1, *numbers, cards, is_taken[order].ravel()], PACKS)


def deck_rows(pod: int, decks: Sequence[Decklist]) -> pa.Table:
    """Tabulate the cards and the sideboard of each of a pod's decks."""
    rows = [
        (pod, seat, each.deck.main_colors, each.deck.splash, card, copies, is_sideboard)
        for seat, each in enumerate(decks, 1)
        for is_sideboard, part in ((False, each.main), (True, each.sideboard))
        for card, copies in part.items()
    ]
    return pa.table(list(map(list, zip(*rows, strict=True))), DECKS)
