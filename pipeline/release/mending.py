"""Restores damaged files from their copies.

A run's record and tables are in its folder, in the history and in each release's database. Its published files
are in its folder and in the releases in which it was live.
"""

import datetime as dt
import json
import shutil
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.atomic import atomic_write
from pipeline.errors import DraftcalError
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.release.damage import (
    IN_HISTORY,
    IN_RUN,
    damage_in_release,
    damage_in_run,
    expected_checksums,
    is_intact,
    runs_to_check,
)
from pipeline.release.folders import (
    OF_EVERY_RUN,
    OF_LIVE_RUNS,
    PUBLISHED,
    RECORD,
    RunFolder,
    RunRecord,
    write_checksums,
)
from pipeline.release.ledger import (
    LEDGER,
    MANIFEST,
    Ledger,
    Manifest,
    read_ledger,
    read_model,
    update_ledger,
    write_model,
)
from pipeline.warehouse.database import open_release_database


def mend(home: Home) -> None:
    """Restore the ledger's, the runs' and the history's damaged files from intact copies, where there are any.

    A live run that stays damaged is fitted again, and a damaged release is published again, by their own stages.
    """
    ledger = read_model(home.processed / LEDGER, Ledger)
    if not ledger:
        ledger = read_ledger(home)  # the current release's copy
        if ledger.sets:
            write_model(home.processed / LEDGER, ledger)
    for run in runs_to_check(home, ledger):
        if mend_history(home, run.run_id):
            if run.needs_its_folder:
                _mend_run(home, run.set_code, RunFolder.of(home, run.run_id))
        elif run.is_live:
            raise DraftcalError(f"{home.history / run.run_id / RECORD} is damaged. Restore it.")
        else:
            log.warning("No copy of the record of %s is intact, so the run is forgotten.", run.run_id)
            with update_ledger(home, run.set_code) as state:
                state.runs = [entry for entry in state.runs if entry.run_id != run.run_id]


def mend_history(home: Home, run_id: str) -> bool:
    """Restore a run's record and tables from its folder or from a release, and tell whether its record is intact."""
    folder = RunFolder.of(home, run_id)
    copy = RunFolder.in_history(home, run_id)
    tables = [path.name for path in folder.path.glob("*.parquet")]
    damaged = damage_in_run(copy, [*IN_HISTORY, *tables])
    if not damaged:
        return True
    originals = expected_checksums(folder)
    for name in damaged:
        if is_intact(folder.path / name, originals.get(name)):
            _restore(copy.path / name, folder.path / name)
        elif not _restore_from_database(home, copy.path / name):
            if name == RECORD:
                return False
            log.warning("%s is damaged, and no copy is intact, so its rows are lost.", copy.path / name)
            pl.DataFrame(schema={"run_id": str}).write_parquet(copy.path / name)
    write_checksums(copy.path)
    return True


def _mend_run(home: Home, set_code: str, folder: RunFolder) -> None:
    damaged = damage_in_run(folder)
    if not damaged:
        return
    expected = expected_checksums(folder, IN_RUN)
    copies = _copies(home, set_code, folder.path.name)
    for name in damaged:
        intact = [path for path, digest in copies.get(name, ()) if is_intact(path, expected[name] or digest)]
        if intact:
            _restore(folder.path / name, intact[0])


def _copies(home: Home, set_code: str, run_id: str) -> dict[str, list[tuple[Path, str | None]]]:
    """Find the copies of each of a run's files, with their checksums."""
    history = RunFolder.in_history(home, run_id)
    copies = {name: [(history.path / name, digest)] for name, digest in expected_checksums(history).items()}
    for release in home.releases.glob("*"):
        manifest = read_model(release / MANIFEST, Manifest)
        if not manifest or manifest.live_runs.get(set_code) != run_id:
            continue
        for name in manifest.files:
            top, _, rest = name.partition("/")
            if top == folder_name(set_code):
                copy = release / name, manifest.checksums.get(name)
                copies.setdefault(f"{PUBLISHED}/{rest}", []).append(copy)
    return copies


def _restore(path: Path, source: Path) -> None:
    if path.exists():
        log.warning("%s was damaged, and is restored from %s.", path, source)
    with atomic_write(path) as new:
        shutil.copyfile(source, new)


def _restore_from_database(home: Home, path: Path) -> bool:
    """Write a file of the history again from the newest intact release that has its rows."""
    table = {"run": "runs", **OF_EVERY_RUN, **OF_LIVE_RUNS}.get(path.stem)
    for release in sorted(home.releases.glob("*"), reverse=True):
        if not table or {MANIFEST, home.database.name} & set(damage_in_release(release)):
            continue
        with open_release_database(release / home.database.name) as database:
            if (table,) not in database.sql("SHOW TABLES").fetchall():
                continue
            rows = database.sql(f"FROM {table} WHERE run_id = ?", params=[path.parent.name]).pl()
        if not len(rows):
            continue
        log.warning("%s was damaged, and is restored from %s.", path, release)
        with atomic_write(path) as new:
            if path.name == RECORD:
                record = _record_from_row(rows.row(0, named=True))
                new.write_text(record.model_dump_json(), encoding="utf-8")
            else:
                rows.write_parquet(new)
        return True
    return False


def _record_from_row(row: dict[str, Any]) -> RunRecord:
    """Make a run's record again from its row in `runs`, which lacks only its top cards and archetypes."""
    fields = row | {name: json.loads(row[name]) for name in ("inputs", "settings")}
    fields |= {name: row[name].replace(tzinfo=dt.UTC) for name in ("started_at", "finished_at")}
    return RunRecord.model_validate(fields | {"sources": [*filter(None, row["sources"].split(", "))]})
