"""Generated pods, and what the log readers make of a file, in plain terms."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import duckdb
import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape
from pipeline.logs.archives import entries
from pipeline.logs.read import reader_for, unrecognised
from pipeline.logs.schema import HEAD_BYTES, Document
from pipeline.logs.seat import Pick, Spelling

NAMES = ("Séance Hall", "Ash, the Baker", "Heroes: At Home", "Yew’s Gift", *(f"Card {n}" for n in range(196)))
IDS = tuple(range(70_000, 70_000 + len(NAMES)))
USUAL = DraftShape()


def random_pod(shape=USUAL, seed=0, cards=len(NAMES)):  # noqa: B008
    """Seats that pass their packs round and pick at random. Each pack starts with a doubled card."""
    rng = np.random.default_rng(seed)
    picks = np.empty((shape.pod_size, shape.turns), np.int16)
    packs = np.full((shape.pod_size, shape.turns, shape.pack_size), NO_CARD, np.int16)
    for turn in range(shape.turns):
        round_, gone = divmod(turn, shape.cards_per_round)
        if gone == 0:
            dealt = [rng.choice(cards, shape.pack_size - 1, replace=False).tolist() for _ in picks]
            table = [[pack[0], *pack] for pack in dealt]
        elif gone % shape.cards_per_pick == 0:
            table = table[1:] + table[:1] if round_ % 2 else table[-1:] + table[:-1]
        for seat, pack in enumerate(table):
            packs[seat, turn, : len(pack)] = pack
            picks[seat, turn] = pack.pop(rng.integers(len(pack)))
    return Drafts(shape, picks, packs, np.ones(picks.shape, bool), np.ones(len(picks)))


def seat_picks(drafts: Drafts, row: int, spellings: Sequence[Spelling]) -> list[Pick]:
    """Turns that the seat lacks are left out."""
    shape = drafts.shape
    places = list(zip(shape.pack_numbers.tolist(), shape.pick_numbers.tolist(), strict=True))
    cards = drafts.picks[row].tolist()
    packs = drafts.packs[row].tolist()
    picks = []
    for place, group in groupby(range(shape.turns), places.__getitem__):
        turns = [turn for turn in group if cards[turn] != NO_CARD]
        if turns:
            taken = tuple(spellings[cards[turn]] for turn in turns)
            pack = tuple(spellings[card] for card in packs[turns[0]] if card != NO_CARD)
            picks.append(Pick(*place, taken, pack, not drafts.is_choice[row, turns[0]]))
    return picks


def indexes_taken(pick: Pick) -> list[int]:
    """Where the cards taken lie in the pack; two copies of a card have two places."""
    left: list[Spelling | None] = list(pick.pack)
    indexes = []
    for card in pick.taken:
        indexes.append(left.index(card))
        left[indexes[-1]] = None
    return indexes


def picks_in(pod, row, spellings=NAMES):
    """{(pack, pick): (cards taken, cards on offer)}, both sorted."""
    found = {}
    places = zip(pod.shape.pack_numbers.tolist(), pod.shape.pick_numbers.tolist(), strict=True)
    for turn, place in enumerate(places):
        offered = sorted(spellings[card] for card in pod.packs[row, turn] if card != NO_CARD)
        taken, pack = found.get(place, ([], offered))
        found[place] = (sorted([*taken, spellings[pod.picks[row, turn]]]), pack)
    return found


@dataclass(frozen=True)
class Log:
    format: str
    tables: dict

    def __getitem__(self, table):
        return self.tables[table]

    @property
    def draft(self):
        [draft] = self["drafts"]
        return draft

    @property
    def notes(self):
        return " ".join(note["message"] for note in self["notes"])

    @property
    def spellings(self):
        return {row["card"]: row["arena_id"] or row["spelling"] for row in self["spellings"]}

    def picks(self, draft=0):
        """As `picks_in`; a pack that was not seen is None."""
        found = {}
        spellings = self.spellings
        for row in self["picks"]:
            if row["draft"] == draft:
                place = (row["pack_number"], row["pick_number"])
                taken = sorted([*found.get(place, [[]])[0], spellings[row["card"]]])
                found[place] = (taken, row["pack"] and sorted(spellings[card] for card in row["pack"]))
        return found

    def shape(self, draft=0):
        return DraftShape(
            **{field: self["drafts"][draft][field] for field in DraftShape.__dataclass_fields__}
        )


def read_log(content, name="log.txt"):
    data = content.encode() if isinstance(content, str) else content
    reader = reader_for(data[:HEAD_BYTES])
    if reader is None:
        raise unrecognised(data[:HEAD_BYTES])
    tables = defaultdict(list)
    for batch in reader.read(Document(name, lambda: io.BytesIO(data))):
        tables[batch.table.name] += batch.rows.to_pylist()
    return Log(reader.format, tables)


def read_logs(path):
    """Yield the batches of each log in a file."""
    for entry in entries(path):
        reader = reader_for(entry.head)
        if reader is None:
            raise unrecognised(entry.head)
        yield reader.read(entry.document)


def everything_in(folder):
    """All the text under a folder: names, bytes, and the compressed contents of databases and Parquet."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        found += [path.relative_to(folder).as_posix(), path.read_bytes().decode("latin-1")]
        if path.suffix == ".parquet":
            found.append(repr(duckdb.read_parquet(str(path)).fetchall()))
        elif path.suffix == ".duckdb":
            with duckdb.connect(path.resolve(), read_only=True) as database:
                tables = database.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
                found += [
                    repr(database.sql(f'FROM "{schema}"."{name}"').fetchall()) for schema, name in tables
                ]
    return "\n".join(found)
