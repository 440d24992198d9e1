"""Moves staged files into the warehouse. Each file arrives whole or not at all."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from pipeline.cards.card import Card
from pipeline.cards.names import FACES
from pipeline.logs import schema
from pipeline.warehouse.database import Connection, query, registered, transaction
from pipeline.warehouse.rows import Ids, Inserts, PickLists, Spellings, next_id, summarise, with_ids
from pipeline.warehouse.staging import PRINTINGS, StagedDocument, StagedFile

LOADED, REFUSED = "loaded", "refused"

_COPIED_TABLES = {
    schema.MATCHES: "matches",
    schema.COURSES: "courses",
    schema.GAMES: "logged_games",
    PRINTINGS: "printings",
}
_BAD_ROWS = (duckdb.DataError, duckdb.IntegrityError, pa.ArrowException, OSError, LookupError, ValueError)


def load(connection: Connection, files: Sequence[StagedFile]) -> None:
    """Load the files in one transaction. If that fails, halve them until the bad one stands alone."""
    try:
        with transaction(connection):
            _Loader(connection, files).run()
    except _BAD_ROWS as error:
        if len(files) > 1:
            load(connection, files[: len(files) // 2])
            load(connection, files[len(files) // 2 :])
            return
        message = f"Its rows could not be stored ({type(error).__name__}). Run again; if it stays, report it."
        refusal = StagedDocument(is_refused=True, message=message)
        with transaction(connection):
            _Loader(connection, [replace(files[0], documents=(refusal,), readers=("to read again",))]).run()
    for file in files:
        file.discard()


class _Loader:
    """One transaction's work. A file that is already there is replaced, and keeps its id and its cube."""

    def __init__(self, connection: Connection, files: Sequence[StagedFile]) -> None:
        self._connection, self._files = connection, files
        self._inserts = Inserts(connection)
        self._spellings = Spellings(connection, self._inserts)
        self._pick_lists = PickLists(connection)
        self._next_record = next_id(connection, "records", "record_id")

    def run(self) -> None:
        first_new = next_id(self._connection, "files", "file_id")
        former = self._forget_former_readings()
        for new_id, file in enumerate(self._files, first_new):
            file_id, cube_name = former.get(file.sha256, (new_id, None))
            self._inserts.add_row(
                "files", file_id=file_id, sha256=file.sha256, readers=file.readers, cube_name=cube_name
            )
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

    def _forget_former_readings(self) -> dict[str, tuple[int, str | None]]:
        with registered(self._connection, "wanted", pa.table({"sha256": [f.sha256 for f in self._files]})):
            stale = self._connection.sql("FROM files SEMI JOIN wanted USING (sha256)").to_arrow_table()
        if len(stale):
            with registered(self._connection, "stale", stale):
                self._connection.execute(query("load/forget_files"))
        return {row["sha256"]: (row["file_id"], row["cube_name"]) for row in stale.to_pylist()}

    def _add_document(self, file: StagedFile, number: int, file_id: int) -> int:
        """Gives the number of drafts."""
        spellings = {
            card: (spelling, arena_id)
            for batch in file.batches(number, schema.SPELLINGS)
            for card, spelling, arena_id in zip(*batch.to_pydict().values(), strict=True)
        }
        ids = self._spellings.ids(spellings)
        for table, name in _COPIED_TABLES.items():
            for batch in file.batches(number, table):
                self._inserts.add(name, file_id=np.full(len(batch), file_id), **_columns(batch, ids))
        for batch in file.batches(number, schema.CARD_FACTS):
            for facts in batch.to_pylist():
                name, _ = spellings[facts.pop("card")]
                self._inserts.add_row("printings", file_id=file_id, **_logged_printing(name, facts))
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
        for batch in (held or read_picks()) if is_new.any() else ():
            self._add_picks(batch if is_new.all() else batch.filter(is_new[batch["draft"]]), ids, list_ids)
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
    """The batch's columns, with the warehouse's ids in its lists of cards."""
    return {
        name: with_ids(column, ids) if pa.types.is_list(column.type) else column
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
    }


def _logged_printing(name: str, facts: dict[str, Any]) -> dict[str, Any]:
    """A log gives no layout. Only split cards and rooms have two costs and no permanent in front."""
    known = {key: value for key, value in facts.items() if value is not None}
    card = Card(name, full_name=name, **known)
    if not (FACES in card.mana_cost and re.search("Instant|Sorcery|Room", card.front_type)):
        card = replace(card, name=name.split(FACES)[0], mana_cost=card.mana_cost.split(FACES)[0])
    return vars(card) | {"source": "log", "arena_id": None, "is_booster": None, "printed_name": ""}
