"""The tables of runs. The warehouse collects them from the history, each run once, and a release copies them."""

import datetime as dt
import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from pipeline.home import Home
from pipeline.release.folders import RunFolder, RunRecord
from pipeline.release.ledger import Ledger
from pipeline.release.runs import read_table
from pipeline.warehouse.database import Connection, insert, query, registered, transaction
from pipeline.warehouse.refresh import refresh

# A run's tables, each with the release's table that it fills: for every run, and for live runs alone.
OF_EVERY_RUN = {
    "ratings": "run_ratings",
    "checks": "checks",
    "rounds": "run_rounds",
    "traits": "run_traits",
    "deck_quality": "deck_quality",
}
OF_LIVE_RUNS = {"pair_values": "run_pair_values", "blend": "blend", "blend_costs": "blend_costs"}
COLLECTED = ("runs", *OF_EVERY_RUN.values())


def uncollected_runs(warehouse: Connection, ledger: Ledger) -> dict[str, str]:
    """Give the id of each run that the warehouse does not have yet, with its set."""
    refresh(warehouse, "runs", (), lambda: warehouse.execute(query("runs/tables")))
    collected = {run_id for (run_id,) in warehouse.execute("SELECT run_id FROM runs").fetchall()}
    return {entry.run_id: code for code, entry in ledger.entries if entry.run_id not in collected}


def collect_runs(warehouse: Connection, home: Home, set_codes: Mapping[str, str]) -> None:
    """Read runs from the history into the warehouse. `set_codes` has each run's id, with its set."""
    records = [RunFolder.in_history(home, run_id).record for run_id in set_codes]
    with transaction(warehouse):
        _add(warehouse, "runs", [pl.DataFrame([_row_of(record)]) for record in records])
        _add_tables(warehouse, home, set_codes, OF_EVERY_RUN)


def add_runs(home: Home, ledger: Ledger, release: Connection, warehouse: str) -> None:
    """Bring a new release's tables of runs up to date with the ledger. `warehouse` is that database's name."""
    entries = [entry for _, entry in ledger.entries]
    statuses = pl.DataFrame(
        [(entry.run_id, entry.status, entry.faults or None) for entry in entries],
        {"run_id": str, "status": str, "message": str},
        orient="row",
    )
    with transaction(release), registered(release, "statuses", statuses.to_arrow()):
        for table in reversed(COLLECTED):  # `runs` last, since it says which runs the release already has
            release.execute(f"DELETE FROM {table} WHERE run_id NOT IN (SELECT run_id FROM statuses)")
            release.execute(
                f'INSERT INTO {table} FROM "{warehouse}".{table} '
                "WHERE run_id IN (SELECT run_id FROM statuses EXCEPT SELECT run_id FROM runs)"
            )
        release.execute(
            "UPDATE runs SET status = s.status, message = s.message FROM statuses s WHERE s.run_id = runs.run_id"
        )
        for table in ("gates", "live_runs", *OF_LIVE_RUNS.values()):
            release.execute(f"DELETE FROM {table}")
        gates = [{"run_id": entry.run_id} | vars(gate) for entry in entries for gate in entry.gates]
        _add(release, "gates", [pl.DataFrame(gates)])
        live = [(code, run_id, ledger.of(code).is_held) for code, run_id in ledger.live_runs.items()]
        _add(release, "live_runs", [pl.DataFrame(live, ["set_code", "run_id", "is_held"], orient="row")])
        _add_tables(release, home, {run_id: code for code, run_id in ledger.live_runs.items()}, OF_LIVE_RUNS)


def record_from_row(row: dict[str, Any]) -> RunRecord:
    """Make a run's record again from its row in `runs`, which lacks only its top cards and archetypes."""
    fields = row | {name: json.loads(row[name]) for name in ("inputs", "settings")}
    fields |= {name: row[name].replace(tzinfo=dt.UTC) for name in ("started_at", "finished_at")}
    return RunRecord.model_validate(fields | {"sources": [*filter(None, row["sources"].split(", "))]})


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
