"""The release's tables of runs, which are filled from the history."""

import datetime as dt
import json
from typing import Any

import polars as pl

from pipeline.home import Home
from pipeline.release.ledger import Ledger, RunEntry
from pipeline.release.runs import Run, RunRecord
from pipeline.warehouse.database import Connection, insert, query

# A run's tables, each with the release's table that it fills: for every run, and for live runs alone.
OF_EVERY_RUN = {
    "ratings": "run_ratings",
    "checks": "checks",
    "rounds": "run_rounds",
    "traits": "run_traits",
    "deck_quality": "deck_quality",
}
OF_LIVE_RUNS = {"pair_values": "run_pair_values", "blend": "blend", "blend_costs": "blend_costs"}


def add_runs(release: Connection, home: Home, ledger: Ledger) -> None:
    """Fill the tables of sql/runs/tables.sql."""

    def add(table: str, parts: list[pl.DataFrame]) -> None:
        parts = [part for part in parts if len(part)]
        if parts:
            rows = pl.concat(parts, how="diagonal_relaxed")
            columns = release.sql(f"FROM {table}").columns
            insert(release, table, rows.select(c for c in columns if c in rows.columns).to_arrow())

    every = [(code, entry.run_id) for code, entry in ledger.entries]
    entries = [entry for _, entry in ledger.entries]
    add("runs", [pl.DataFrame([_run_row(Run.in_history(home, e.run_id).record, e)]) for e in entries])
    add("gates", [pl.DataFrame([{"run_id": e.run_id} | vars(gate) for e in entries for gate in e.gates])])
    live = [(code, run_id, ledger.of(code).is_held) for code, run_id in ledger.live_runs.items()]
    add("live_runs", [pl.DataFrame(live, ["set_code", "run_id", "is_held"], orient="row")])
    for tables, runs in ((OF_EVERY_RUN, every), (OF_LIVE_RUNS, ledger.live_runs.items())):
        for name, table in tables.items():
            parts = [
                run.read_table(name).with_columns(set_code=pl.lit(code), run_id=pl.lit(run_id))
                for code, run_id in runs
                if (run := Run.in_history(home, run_id)).table(name).exists()
            ]
            add(table, parts)
    release.execute(query("runs/uncastable_values"))


def record_from_row(row: dict[str, Any]) -> RunRecord:
    """Make a run's record again from its row in `runs`, which lacks only its top cards and archetypes."""
    fields = row | {name: json.loads(row[name]) for name in ("inputs", "settings")}
    fields |= {name: row[name].replace(tzinfo=dt.UTC) for name in ("started_at", "finished_at")}
    return RunRecord.model_validate(fields | {"sources": [*filter(None, row["sources"].split(", "))]})


def _run_row(record: RunRecord, entry: RunEntry) -> dict[str, Any]:
    return record.model_dump(exclude={"top_cards", "suggested_archetypes", "failed_stages"}) | {
        "status": entry.status,
        "message": entry.faults or None,
        "sources": ", ".join(record.sources),
        "inputs": json.dumps(record.inputs),
        "settings": json.dumps(record.settings),
        "started_at": record.started_at.astimezone(dt.UTC).replace(tzinfo=None),
        "finished_at": record.finished_at.astimezone(dt.UTC).replace(tzinfo=None),
    }
