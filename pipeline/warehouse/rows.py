"""Moves staged files into the warehouse. Each file arrives whole or not at all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.cards.card import Card
from pipeline.cards.names import FACES
from pipeline.errors import RefusedFileError
from pipeline.logs import schema
from pipeline.warehouse.clashes import refuse_clashes
from pipeline.warehouse.database import Connection, insert, query, registered, scalar, transaction
from pipeline.warehouse.staging import PRINTINGS, StagedDocument, StagedFile

LOADED = "loaded"
REFUSED = "refused"
UNLOADED = "unloaded"
ROWS_AT_ONCE = 250_000

Ids = NDArray[np.int32]

_COPIED_TABLES = {
    schema.MATCHES: "matches",
    schema.COURSES: "courses",
    schema.GAMES: "logged_games",
    PRINTINGS: "printings",
}
_BAD_ROWS = (duckdb.DataError, duckdb.IntegrityError, pa.ArrowException, OSError, LookupError, ValueError)


def store_files(connection: Connection, files: Sequence[StagedFile], load_orders: Mapping[str, int]) -> None:
    """Load the files in one transaction. If that fails, halve them until the bad one stands alone."""
    try:
        with transaction(connection):
            _Loader(connection, files).run(load_orders)
    except (RefusedFileError, *_BAD_ROWS) as error:
        if len(files) > 1:
            store_files(connection, files[: len(files) // 2], load_orders)
            store_files(connection, files[len(files) // 2 :], load_orders)
            return
        message = f"Its rows could not be stored ({type(error).__name__}). Run again; if it stays, report it."
        if isinstance(error, RefusedFileError):
            message = str(error)
        refusal = StagedDocument(is_refused=True, message=message)
        with transaction(connection):
            refused = replace(files[0], documents=(refusal,), readers=("to read again",))
            _Loader(connection, [refused]).run(load_orders)
    for file in files:
        file.discard()


class _Loader:
    """One transaction's work. A file that is already there is replaced, and keeps its id, cube and age."""

    def __init__(self, connection: Connection, files: Sequence[StagedFile]) -> None:
        self._connection = connection
        self._files = files
        self._inserts = Inserts(connection)
        self._spellings = SpellingIds(connection, self._inserts)
        self._pick_lists = PickListIds(connection)
        self._next_record = next_id(connection, "records", "record_id")

    def run(self, load_orders: Mapping[str, int]) -> None:
        first_new = next_id(self._connection, "files", "file_id")
        former = self._forget_former_readings()
        first_record = self._next_record
        now = datetime.now(UTC).replace(tzinfo=None)
        file_ids = []
        for new_id, file in enumerate(self._files, first_new):
            new: dict[str, Any] = {
                "file_id": new_id,
                "cube_name": None,
                "load_order": load_orders[file.sha256],
                "loaded_at": now,
            }
            row = {key: former.get(file.sha256, new)[key] for key in new}
            self._inserts.add_row("files", sha256=file.sha256, readers=file.readers, **row)
            file_id = row["file_id"]
            file_ids.append(file_id)
            for number, document in enumerate(file.documents):
                self._inserts.add_row(
                    "documents",
                    file_id=file_id,
                    member=document.member,
                    format=document.format,
                    status=REFUSED if document.is_refused else LOADED,
                    message=document.message,
                    drafts=self._add_document(file, number, file_id),
                    picks=document.picks,
                    rows_set_aside=document.rows_set_aside,
                )
        self._inserts.flush()
        if former:
            self._keep_record_ids(first_record)
        refuse_clashes(self._connection, file_ids)

    def _keep_record_ids(self, first_record: int) -> None:
        """Give records that were read again their former ids, so that their drafts keep their keys."""
        pairs = self._connection.sql(query("load/reread_records"), params=[first_record]).to_arrow_table()
        with registered(self._connection, "reread", pairs):
            self._connection.execute("DELETE FROM records WHERE record_id IN (SELECT former_id FROM reread)")
            self._connection.execute(
                "UPDATE records SET record_id = former_id FROM reread WHERE record_id = new_id"
            )

    def _forget_former_readings(self) -> dict[str, dict[str, Any]]:
        wanted = {
            "sha256": [file.sha256 for file in self._files],
            "is_refused": [all(each.is_refused for each in file.documents) for file in self._files],
        }
        with registered(self._connection, "wanted", pa.table(wanted)):
            stale = self._connection.sql("FROM files JOIN wanted USING (sha256)").to_arrow_table()
        if len(stale):
            with registered(self._connection, "stale", stale):
                self._connection.execute(query("load/forget_files"))
        return {row["sha256"]: row for row in stale.to_pylist()}

    def _add_document(self, file: StagedFile, number: int, file_id: int) -> int:
        """Add a document's rows, and give the number of its drafts."""
        spellings = {
            card: (spelling, arena_id)
            for batch in file.batches(number, schema.SPELLINGS)
            for card, spelling, arena_id in zip(*batch.to_pydict().values(), strict=True)
        }
        ids = self._spellings.ids(spellings)
        for table, name in _COPIED_TABLES.items():
            for batch in file.batches(number, table):
                self._inserts.add(name, file_id=np.full(len(batch), file_id), **_columns(batch, ids))
        for batch in file.batches(number, schema.ACCOUNT_MATCHES):
            self._inserts.add(
                "account_matches",
                file_id=np.full(len(batch), file_id),
                member=pa.repeat(file.documents[number].member, len(batch)),
                **_columns(batch, ids),
            )
        for batch in file.batches(number, schema.CARD_FACTS):
            for facts in batch.to_pylist():
                name, _ = spellings[facts.pop("card")]
                self._inserts.add_row("printings", file_id=file_id, **_logged_printing(name, facts))
        for batch in file.batches(number, schema.LIST_ENTRIES):
            columns = _columns(batch, ids)
            columns["spelling_id"] = ids[columns.pop("card").to_numpy()]
            self._inserts.add("list_entries", file_id=np.full(len(batch), file_id), **columns)
        return self._add_drafts(file, number, file_id, ids)

    def _add_drafts(self, file: StagedFile, number: int, file_id: int, ids: Ids) -> int:
        records = list(file.batches(number, schema.DRAFTS))
        if not records:
            return 0

        def read_picks() -> Iterator[pa.RecordBatch]:
            return chain(file.batches(number, schema.PICKS), file.batches(number, schema.OPEN_PACKS))

        held = list(read_picks()) if file.documents[number].picks < 100_000 else None
        count = 1 + max(int(batch["draft"].to_numpy().max()) for batch in records)
        digests, picks, packs_seen = summarise(held or read_picks(), ids, count)
        list_ids, is_new = self._pick_lists.ids(digests)
        self._inserts.add(
            "pick_lists",
            pick_list_id=list_ids[is_new],
            digest=digests[is_new],
            picks=picks[is_new],
            packs_seen=packs_seen[is_new],
        )
        if is_new.any():
            for batch in held or read_picks():
                new_picks = batch if is_new.all() else batch.filter(is_new[batch["draft"]])
                self._add_picks(new_picks, ids, list_ids)
        for batch in records:
            columns = _columns(batch, ids)
            draft = columns.pop("draft").to_numpy()
            self._inserts.add(
                "records",
                record_id=self._next_record + draft,
                file_id=np.full(len(batch), file_id),
                pick_list_id=list_ids[draft],
                member=pa.repeat(file.documents[number].member, len(batch)),
                **columns,
            )
        self._next_record += count
        return int(np.count_nonzero(picks))

    def _add_picks(self, batch: pa.RecordBatch, ids: Ids, list_ids: Ids) -> None:
        columns = _columns(batch, ids)
        columns["pick_list_id"] = list_ids[columns.pop("draft").to_numpy()]
        columns["pack_spellings"] = columns.pop("pack")
        if "card" in columns:
            columns["spelling_id"] = ids[columns.pop("card").to_numpy()]
        self._inserts.add("listed_picks", **columns)


def _columns(batch: pa.RecordBatch, ids: Ids) -> dict[str, Any]:
    """Give the batch's columns, with the warehouse's ids in its lists of cards."""
    return {
        name: with_ids(column, ids) if pa.types.is_list(column.type) else column
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
    }


def _logged_printing(name: str, facts: dict[str, Any]) -> dict[str, Any]:
    """Make a row of `printings` from what a log says of a card."""
    # A log gives no layout. Only split cards and rooms have two costs and no permanent in front.
    known = {key: value for key, value in facts.items() if value is not None}
    card = Card(name, full_name=name, **known)
    if not (FACES in card.mana_cost and re.search("Instant|Sorcery|Room", card.front_type)):
        card = replace(card, name=name.split(FACES)[0], mana_cost=card.mana_cost.split(FACES)[0])
    return vars(card) | {"source": "log", "arena_id": None, "is_booster": None, "printed_name": ""}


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


class SpellingIds:
    """Numbers the spellings from 1, with no gaps, so that SQL can look them up in a list."""

    def __init__(self, connection: Connection, inserts: Inserts) -> None:
        self._inserts = inserts
        known = connection.execute("SELECT spelling, arena_id, spelling_id FROM spellings").fetchall()
        self._ids = {(spelling, arena_id): spelling_id for spelling, arena_id, spelling_id in known}

    def ids(self, spellings: dict[int, tuple[str, int | None]]) -> Ids:
        """Give the warehouse's id for each of a document's card keys."""
        ids = np.zeros(max(spellings, default=0) + 1, np.int32)
        for card, key in spellings.items():
            if key not in self._ids:
                self._ids[key] = len(self._ids) + 1
                self._inserts.add_row(
                    "spellings", spelling_id=len(self._ids), spelling=key[0], arena_id=key[1]
                )
            ids[card] = self._ids[key]
        return ids


class PickListIds:
    """Numbers the distinct lists of picks, so that a draft which comes again takes no more room."""

    def __init__(self, connection: Connection) -> None:
        stored = connection.execute(
            "SELECT digest, pick_list_id FROM pick_lists ORDER BY digest"
        ).fetchnumpy()
        self._digests = stored["digest"]
        self._ids = stored["pick_list_id"]
        self._added: dict[int, int] = {}
        self._first_new = next_id(connection, "pick_lists", "pick_list_id")

    def ids(self, digests: NDArray[np.uint64]) -> tuple[Ids, NDArray[np.bool_]]:
        """Give each digest's id, and whether it is new."""
        ids = np.zeros(len(digests), np.int32)
        is_new = np.zeros(len(digests), bool)
        indices = np.searchsorted(self._digests, digests)
        is_stored = indices < len(self._digests)
        is_stored[is_stored] = self._digests[indices[is_stored]] == digests[is_stored]
        ids[is_stored] = self._ids[indices[is_stored]]
        for row in np.flatnonzero(~is_stored):
            digest = int(digests[row])
            is_new[row] = digest not in self._added
            ids[row] = self._added.setdefault(digest, self._first_new + len(self._added))
        return ids, is_new


def next_id(connection: Connection, table: str, column: str) -> int:
    return scalar(connection, f"SELECT coalesce(max({column}), 0) + 1 FROM {table}")


def integers(column: pa.Array) -> NDArray[np.int64]:
    """Convert a column to NumPy, with 0 for null."""
    return (
        (column.fill_null(0) if column.null_count else column).to_numpy(zero_copy_only=False).astype(np.int64)
    )


def with_ids(lists: pa.ListArray, ids: Ids) -> pa.ListArray:
    return pa.ListArray.from_arrays(lists.offsets, ids[lists.values.to_numpy()], mask=lists.is_null())


def summarise(
    batches: Iterable[pa.RecordBatch], ids: Ids, drafts: int
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int64]]:
    """Give each draft's digest, cards taken and packs seen, whatever the order of rows and within packs."""
    card_hashes = _mix(ids.astype(np.uint64))
    digests = np.zeros(drafts, np.uint64)
    picks = np.zeros(drafts, int)
    packs_seen = np.zeros(drafts, int)
    for batch in batches:
        draft = batch["draft"].to_numpy()
        packs = batch["pack"]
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
    """Hash each value, by SplitMix64."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
