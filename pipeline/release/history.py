"""The small part of every run that is kept for good, and the release's tables that are filled from it."""

import datetime as dt
import json
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.home import Home
from pipeline.release.disk import flush_tree
from pipeline.release.ledger import Entry, Ledger, remembered
from pipeline.release.runs import Run, RunRecord
from pipeline.warehouse.database import Connection, insert

_KEPT = {
    "ratings": "run_ratings",
    "checks": "checks",
    "rounds": "run_rounds",
    "traits": "run_traits",
    "deck_quality": "deck_quality",
}
_LISTS = {"sources", "top_cards", "suggested_archetypes"}


def remember(home: Home, run: Run) -> None:
    copy = remembered(home, run.folder.name)
    copy.folder.mkdir(parents=True, exist_ok=True)
    for path in (run.record_file, *map(run.table, _KEPT)):
        if path.exists():  # some tables are written only when there is something to say
            shutil.copyfile(path, copy.folder / path.name)
    flush_tree(run.folder)
    flush_tree(copy.folder)


def add_runs(release: Connection, home: Home, ledger: Ledger) -> None:
    """Fill the tables of sql/runs/tables.sql."""
    entries = [(code, entry) for code, state in sorted(ledger.sets.items()) for entry in state.runs]
    if not entries:
        return
    runs = [(code, remembered(home, entry.run_id)) for code, entry in entries]
    live = [(code, Run.named(home, run_id)) for code, run_id in ledger.live_runs.items()]
    _add_rows(release, "runs", [_run_row(remembered(home, e.run_id).record, e) for _, e in entries])
    _add_rows(
        release, "gates", [{"run_id": e.run_id} | gate.model_dump() for _, e in entries for gate in e.gates]
    )
    _add_rows(
        release,
        "live_runs",
        [
            {"set_code": code, "run_id": run.folder.name, "is_held": ledger.of(code).is_held}
            for code, run in live
        ],
    )
    for name, table in _KEPT.items():
        _add_tables(release, table, name, runs)
    _add_tables(release, "run_pair_values", "pair_values", live)
    _add_tables(release, "blend", "blend", live)
    _add_tables(release, "blend_costs", "blend_costs", live)


def _run_row(record: RunRecord, entry: Entry) -> dict[str, Any]:
    return record.model_dump(exclude=_LISTS) | {
        "status": entry.status,
        "message": entry.faults or None,
        "sources": ", ".join(record.sources),
        "inputs": json.dumps(record.inputs),
        "settings": json.dumps(record.settings),
        "started_at": record.started_at.astimezone(dt.UTC).replace(tzinfo=None),
        "finished_at": record.finished_at.astimezone(dt.UTC).replace(tzinfo=None),
    }


def _add_rows(release: Connection, table: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        _add(release, table, pa.Table.from_pylist(rows))


def _add_tables(release: Connection, table: str, name: str, runs: list[tuple[str, Run]]) -> None:
    parts = [
        _labelled(run.table(name), set_code=code, run_id=run.folder.name)
        for code, run in runs
        if run.table(name).exists()
    ]
    if parts:
        _add(release, table, pa.concat_tables(parts, promote_options="permissive"))


def _labelled(path: Path, **labels: str) -> pa.Table:
    with pq.ParquetFile(path) as parquet:
        rows = parquet.read(use_threads=False)
    for column, label in labels.items():
        rows = rows.append_column(column, pa.repeat(label, len(rows)))
    return rows


def _add(release: Connection, table: str, rows: pa.Table) -> None:
    """Runs of other versions can have more columns than the table, or fewer."""
    columns = release.sql(f"FROM {table}").columns
    insert(release, table, rows.select([column for column in columns if column in rows.column_names]))
