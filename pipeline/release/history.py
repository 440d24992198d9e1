"""The tables of runs. They are collected from the history, each run once, in a file that a release begins as."""

import datetime as dt
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.fingerprint import code_version
from pipeline.home import Home
from pipeline.release.damage import is_intact
from pipeline.release.folders import OF_EVERY_RUN, OF_LIVE_RUNS, Frozen, RunFolder, RunRecord, checksum
from pipeline.release.ledger import Ledger, read_model, write_model
from pipeline.release.mending import mend_history
from pipeline.release.runs import read_table
from pipeline.warehouse.database import Connection, insert, query, registered, transaction
from pipeline.warehouse.release_database import writing_database

COLLECTED = "runs.duckdb"  # among the stages' results


class Collected(Frozen):
    """What the file of collected runs held when it was last closed."""

    format_version: int = 1
    code_version: str
    checksum: str
    run_ids: frozenset[str]


def collect_runs(warehouse: Connection, home: Home, ledger: Ledger) -> Path:
    """Give a database of every run in the ledger, and of nothing else.

    Copying its file costs far less than writing its rows again. It never holds a draft, so no release inherits one.
    It is begun afresh if it is damaged, was made by other code, or has a run that the ledger has forgotten.
    """
    path = home.stages / COLLECTED
    note = path.with_suffix(".json")
    last = read_model(note, Collected)
    if last and _can_be_added_to(path, last, ledger):
        if last.run_ids == ledger.run_ids:
            return path
    else:
        path.unlink(missing_ok=True)

    home.stages.mkdir(exist_ok=True)
    Path(f"{path}.wal").unlink(missing_ok=True)  # of a killed night
    with writing_database(warehouse, path) as database, transaction(database):
        database.execute(query("runs/tables"))
        _add_new_runs(database, home, ledger)
    collected = Collected(code_version=code_version(), checksum=checksum(path), run_ids=ledger.run_ids)
    write_model(note, collected)
    return path


def add_runs(home: Home, ledger: Ledger, release: Connection) -> None:
    """Bring a new release's tables of runs up to date with the ledger, which must have all that they have."""
    statuses = pl.DataFrame(
        [(entry.run_id, entry.status) for _, entry in ledger.entries],
        {"run_id": str, "status": str},
        orient="row",
    )
    live = [(code, run_id, ledger.of(code).is_held) for code, run_id in ledger.live_runs.items()]
    with transaction(release), registered(release, "statuses", statuses.to_arrow()):
        _add_new_runs(release, home, ledger)
        release.execute("UPDATE runs SET status = s.status FROM statuses s WHERE s.run_id = runs.run_id")
        for table in ("live_runs", *OF_LIVE_RUNS.values()):
            release.execute(f"DELETE FROM {table}")
        _add(release, "live_runs", [pl.DataFrame(live, ["set_code", "run_id", "is_held"], orient="row")])
        _add_tables(release, home, {run_id: code for code, run_id in ledger.live_runs.items()}, OF_LIVE_RUNS)


def _can_be_added_to(path: Path, last: Collected, ledger: Ledger) -> bool:
    is_wanted = last.code_version == code_version() and last.run_ids <= ledger.run_ids
    return is_wanted and is_intact(path, last.checksum)


def _add_new_runs(connection: Connection, home: Home, ledger: Ledger) -> None:
    """Read from the history each run that a database does not have yet. Its status is left empty."""
    known = {run_id for (run_id,) in connection.execute("SELECT run_id FROM runs").fetchall()}
    new = [(code, entry) for code, entry in ledger.entries if entry.run_id not in known]
    runs = []
    gates = []
    for _, entry in new:
        mend_history(home, entry.run_id)
        record = RunFolder.in_history(home, entry.run_id).record
        runs.append(pl.DataFrame([_row_of(record) | {"message": entry.faults or None}]))
        gates += [{"run_id": entry.run_id} | vars(gate) for gate in entry.gates]
    _add(connection, "runs", runs)
    _add(connection, "gates", [pl.DataFrame(gates)])
    _add_tables(connection, home, {entry.run_id: code for code, entry in new}, OF_EVERY_RUN)


def _add_tables(
    connection: Connection, home: Home, set_codes: Mapping[str, str], tables: Mapping[str, str]
) -> None:
    """Add these tables of some runs. `set_codes` has each run's id, with its set."""
    for name, table in tables.items():
        parts = []
        for run_id, set_code in set_codes.items():
            folder = RunFolder.in_history(home, run_id)
            if folder.table(name).exists():
                rows = read_table(folder, name)
                parts.append(rows.with_columns(set_code=pl.lit(set_code), run_id=pl.lit(run_id)))
        _add(connection, table, parts)


def _add(connection: Connection, table: str, parts: list[pl.DataFrame]) -> None:
    parts = [part for part in parts if len(part)]
    if parts:
        rows = pl.concat(parts, how="diagonal_relaxed")
        columns = [name for name in connection.sql(f"FROM {table}").columns if name in rows]
        insert(connection, table, rows.select(columns).to_arrow())


def _row_of(record: RunRecord) -> dict[str, Any]:
    return record.model_dump(exclude={"top_cards", "suggested_archetypes", "failed_stages"}) | {
        "sources": ", ".join(record.sources),
        "inputs": json.dumps(record.inputs),
        "settings": json.dumps(record.settings),
        "started_at": record.started_at.astimezone(dt.UTC).replace(tzinfo=None),
        "finished_at": record.finished_at.astimezone(dt.UTC).replace(tzinfo=None),
    }
