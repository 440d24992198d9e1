"""Rows on their way into the warehouse, with a document's keys turned into the warehouse's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.warehouse.database import Connection, insert, scalar

ROWS_AT_ONCE = 250_000

Ids = NDArray[np.int32]


class Inserts:
    """Gathers rows into few large inserts, since DuckDB takes as long over one row as over a thousand."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._batches: defaultdict[tuple[str, ...], list[pa.RecordBatch]] = defaultdict(list)
        self._rows: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._held = 0

    def add_row(self, table: str, **row: Any) -> None:
        self._rows[table].append(row)

    def add(self, table: str, **columns: Any) -> None:
        batch = pa.record_batch(columns)
        self._batches[table, *columns].append(batch)
        self._held += len(batch)
        if self._held >= ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        tables = [(name, pa.Table.from_batches(batches)) for (name, *_), batches in self._batches.items()]
        tables += [(name, pa.Table.from_pylist(rows)) for name, rows in self._rows.items()]
        self._batches.clear()
        self._rows.clear()
        self._held = 0
        for name, rows in tables:
            insert(self._connection, name, rows.combine_chunks())


class Spellings:
    """Numbers the spellings from 1, with no gaps, so that SQL can look them up in a list."""

    def __init__(self, connection: Connection, inserts: Inserts) -> None:
        self._inserts = inserts
        known = connection.execute("SELECT spelling, arena_id, spelling_id FROM spellings").fetchall()
        self._ids = {(spelling, arena_id): spelling_id for spelling, arena_id, spelling_id in known}

    def ids(self, spellings: dict[int, tuple[str, int | None]]) -> Ids:
        """The warehouse's id for each of a document's card keys."""
        ids = np.zeros(max(spellings, default=0) + 1, np.int32)
        for card, key in spellings.items():
            if key not in self._ids:
                self._ids[key] = len(self._ids) + 1
                self._inserts.add_row(
                    "spellings", spelling_id=len(self._ids), spelling=key[0], arena_id=key[1]
                )
            ids[card] = self._ids[key]
        return ids


class PickLists:
    """Numbers the distinct lists of picks, so that a draft which comes again takes no more room."""

    def __init__(self, connection: Connection) -> None:
        stored = connection.execute(
            "SELECT digest, pick_list_id FROM pick_lists ORDER BY digest"
        ).fetchnumpy()
        self._digests, self._ids = stored["digest"], stored["pick_list_id"]
        self._added: dict[int, int] = {}
        self._first_new = next_id(connection, "pick_lists", "pick_list_id")

    def ids(self, digests: NDArray[np.uint64]) -> tuple[Ids, NDArray[np.bool_]]:
        """Each digest's id, and whether this is its first sight."""
        ids, is_new = np.zeros(len(digests), np.int32), np.zeros(len(digests), bool)
        places = np.searchsorted(self._digests, digests)
        is_stored = places < len(self._digests)
        is_stored[is_stored] = self._digests[places[is_stored]] == digests[is_stored]
        ids[is_stored] = self._ids[places[is_stored]]
        for row in np.flatnonzero(~is_stored):
            digest = int(digests[row])
            is_new[row] = digest not in self._added
            ids[row] = self._added.setdefault(digest, self._first_new + len(self._added))
        return ids, is_new


def next_id(connection: Connection, table: str, column: str) -> int:
    return scalar(connection, f"SELECT coalesce(max({column}), 0) + 1 FROM {table}")


def integers(column: pa.Array) -> NDArray[np.int64]:
    """With 0 for null."""
    return (
        (column.fill_null(0) if column.null_count else column).to_numpy(zero_copy_only=False).astype(np.int64)
    )


def with_ids(lists: pa.ListArray, ids: Ids) -> pa.ListArray:
    return pa.ListArray.from_arrays(lists.offsets, ids[lists.values.to_numpy()], mask=lists.is_null())


def summarise(
    batches: Iterable[pa.RecordBatch], ids: Ids, drafts: int
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int64]]:
    """Each draft's digest, cards taken, and packs seen, whatever the order of rows and within packs."""
    card_hashes = _mix(ids.astype(np.uint64))
    digests, picks, packs_seen = np.zeros(drafts, np.uint64), np.zeros(drafts, int), np.zeros(drafts, int)
    for batch in batches:
        draft, packs = batch["draft"].to_numpy(), batch["pack"]
        running = np.zeros(len(packs.values) + 1, np.uint64)
        np.cumsum(card_hashes[packs.values.to_numpy()], out=running[1:])
        hashes = np.diff(running[packs.offsets.to_numpy()])
        turn = integers(batch["pack_number"]) << 16 | integers(batch["pick_number"])
        if "card" in batch.schema.names:
            turn = (turn << 8 | integers(batch["position"])) << 1 | integers(
                batch["is_auto_pick"].cast("int8")
            )
            hashes = _mix(hashes) + card_hashes[batch["card"].to_numpy()]
            np.add.at(picks, draft, 1)
        np.add.at(packs_seen, draft, packs.is_valid().to_numpy(zero_copy_only=False).astype(int))
        np.add.at(digests, draft, _mix(_mix(hashes) + turn.astype(np.uint64)))
    return digests, picks, packs_seen


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
