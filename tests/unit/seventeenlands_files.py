"""Small generated 17Lands files, and what the readers make of them in plain terms."""

import csv
import datetime as dt
import io
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.demo.seventeenlands import Seat
from pipeline.logs.read import reader_for
from pipeline.logs.schema import CARD_LIST, HEAD_BYTES, Document
from pipeline.logs.seventeenlands import DRAFT_READER, GAME_READER, wide

NAMES = ("Oak", "Ash, the Baker", "Séance Hall", 'Yew "the Old"', "Up // Down", "+1 Club", *"ABCDEFGHIJKLMN")


@dataclass(frozen=True)
class Read:
    drafts: dict  # by source id
    picks: dict  # (source id, pack, pick, position): (card, sorted pack)
    games: list
    notes: list


def random_drafts(count, shape, seed=0, cards=None):
    rng = np.random.default_rng(seed)
    cards = cards or len(NAMES)
    picks = np.empty((count, shape.turns), np.int16)
    packs = np.full((count, shape.turns, shape.pack_size), NO_CARD, np.int16)
    for turn in range(shape.turns):
        position = turn % shape.cards_per_round
        left = shape.pack_size - position
        is_same_pick = position % shape.cards_per_pick
        offered = (
            packs[:, turn - 1, 1 : left + 1] if is_same_pick else rng.integers(cards, size=(count, left))
        )
        packs[:, turn, :left] = offered
        picks[:, turn] = offered[:, 0]
    return Drafts(shape, picks, packs, np.ones(picks.shape, bool), np.ones(count))


def seats(count):
    start = dt.datetime(2024, 6, 11, 15, 32, 57)
    return [
        Seat(f"id{n}", start + dt.timedelta(days=n), "gold", 100, round(0.58 + n % 9 / 50, 2), 7, n % 3)
        for n in range(count)
    ]


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode())))


def file_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode()


@contextmanager
def parsing_with(parser, chunk_bytes=4096):
    """Small chunks, so that drafts straddle them."""
    small = 0 if parser == "scanner" else float("inf")
    with patch.multiple(wide, SMALL_FILE_BYTES=small, CHUNK_BYTES=chunk_bytes, MAX_LINE=chunk_bytes - 1):
        yield


def read(data, reader=None):
    if reader is None:
        (reader,) = [
            reader for reader in (DRAFT_READER, GAME_READER) if reader is reader_for(data[:HEAD_BYTES])
        ]
    # Batches are collected first, which would expose any that shares a reused buffer.
    batches = list(reader.read(Document("file.csv", lambda: io.BytesIO(data))))
    tables = defaultdict(list)
    for batch in batches:
        assert batch.rows.schema == batch.table.schema
        batch.rows.validate(full=True)
        tables[batch.table.name] += batch.rows.to_pylist()
    names = {row["card"]: row["spelling"] for row in tables["spellings"]}
    for batch in {batch.table.name: batch for batch in batches}.values():
        for column in (field.name for field in batch.table.schema if field.type == CARD_LIST):
            for row in tables[batch.table.name]:
                row[column] = row[column] and sorted(names[card] for card in row[column])
    ids = {row.pop("draft"): row["source_id"] for row in tables["drafts"]}
    picks = {
        (ids[row["draft"]], row["pack_number"], row["pick_number"], row["position"]): (
            names[row["card"]],
            row["pack"],
        )
        for row in tables["picks"]
    }
    assert len(picks) == len(tables["picks"])
    assert len(ids) == len(tables["drafts"])
    notes = [(row["message"], row["rows_set_aside"]) for row in tables["notes"]]
    return Read({row["source_id"]: row for row in tables["drafts"]}, picks, tables["games"], notes)
