"""Finds damaged files in releases and runs, and mends them from their copies.

A run's record and tables are in its folder, in the history and in each release's database. Its published files
are in its folder and in the releases in which it was live.
"""

import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from pipeline.atomic import atomic_write
from pipeline.errors import DraftcalError, NewerFormatError
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.release import runs
from pipeline.release.history import OF_EVERY_RUN, OF_LIVE_RUNS, record_from_row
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
from pipeline.release.runs import CHECKSUMS, PUBLISHED, RECORD, Run
from pipeline.warehouse.database import open_release_database

_IN_HISTORY = (RECORD, "ratings.parquet")
_IN_RUN = (*_IN_HISTORY, runs.CALIBRATED, runs.BASELINE, "holdout.parquet")
_IN_PUBLISHED = tuple(f"{PUBLISHED}/{name}" for name in (runs.RATINGS, runs.RATINGS_TABLE, runs.BOOSTERS))

Checksums = Mapping[str, str | None]  # None for a file that was written without one


def damage_in_release(folder: Path) -> list[str]:
    """List the files of a release that are damaged or missing."""
    manifest = read_model(folder / MANIFEST, Manifest)
    if not manifest:
        return [MANIFEST]
    return [name for name in manifest.files if not is_intact(folder / name, manifest.checksums.get(name))]


def damage_in_run(run: Run, required: Iterable[str] = _IN_RUN + _IN_PUBLISHED) -> list[str]:
    """List the files of a run that are damaged or missing."""
    return [
        name for name, digest in _checksums(run, required).items() if not is_intact(run.folder / name, digest)
    ]


def can_be_published(run: Run) -> bool:
    return not any(name.startswith(PUBLISHED) for name in damage_in_run(run, _IN_PUBLISHED))


def is_intact(path: Path, digest: str | None) -> bool:
    """Tell whether a file has its checksum or, if it has none, can be read to its end."""
    try:
        if digest:
            return runs.checksum(path) == digest
        match path.suffix:
            case ".json":
                return bool(json.loads(path.read_bytes()))
            case ".parquet":
                return bool(pl.read_parquet(path, glob=False).columns)
            case ".npz":
                with zipfile.ZipFile(path) as archive:
                    return archive.testzip() is None
            case ".duckdb":
                with open_release_database(path) as release:
                    return bool(release.sql("SELECT count(DISTINCT draft_id) FROM picks").fetchall())
            case _:
                return path.read_bytes().endswith((b"\n", b"</html>"))
    except NewerFormatError:
        raise
    except Exception:  # each library has its own ways to fail on a damaged file
        return False


def find_damage(home: Home, ledger: Ledger) -> Iterator[Path]:
    """Yield the damaged files that the home relies on."""
    if ledger.sets and not read_model(home.processed / LEDGER, Ledger):
        yield home.processed / LEDGER
    if home.current.exists():
        yield from (home.current / name for name in damage_in_release(home.current))
    for _, entry in ledger.entries:
        run = Run.named(home, entry.run_id)
        copy = Run.in_history(home, entry.run_id)
        yield from (copy.folder / name for name in damage_in_run(copy, _IN_HISTORY))
        if entry.run_id in ledger.live_runs.values():
            yield from (run.folder / name for name in damage_in_run(run))
        elif entry.status != "failed" and run.folder.exists():
            yield from (run.folder / name for name in damage_in_run(run) if name.startswith(PUBLISHED))


def mend(home: Home) -> None:
    """Restore the ledger's, the runs' and the history's damaged files from intact copies, where there are any.

    A live run that stays damaged is fitted again, and a damaged release is published again, by their own stages.
    """
    ledger = read_ledger(home)
    if ledger.sets and not read_model(home.processed / LEDGER, Ledger):
        write_model(home.processed / LEDGER, ledger)
    for set_code, entry in ledger.entries:
        run = Run.named(home, entry.run_id)
        is_live = entry.run_id in ledger.live_runs.values()
        if not _mend_history(home, entry.run_id):
            log.warning("No copy of the record of %s is intact, so the run is forgotten.", entry.run_id)
            with update_ledger(home, set_code) as state:
                if is_live:
                    raise DraftcalError(f"{home.history / entry.run_id / RECORD} is damaged. Restore it.")
                state.runs.remove(entry)
        elif is_live or (entry.status != "failed" and run.folder.exists()):
            _mend_run(home, set_code, run)


def _mend_history(home: Home, run_id: str) -> bool:
    """Restore a run's record and tables from its folder or from a release, and tell whether its record is intact."""
    run = Run.named(home, run_id)
    copy = Run.in_history(home, run_id)
    tables = [path.name for path in run.folder.glob("*.parquet")]
    damaged = damage_in_run(copy, [*_IN_HISTORY, *tables])
    if not damaged:
        return True
    originals = _checksums(run, ())
    for name in damaged:
        if is_intact(run.folder / name, originals.get(name)):
            _restore(copy.folder / name, run.folder / name)
        elif not _restore_from_database(home, copy.folder / name):
            if name == RECORD:
                return False
            log.warning("%s is damaged, and no copy is intact, so its rows are lost.", copy.folder / name)
            pl.DataFrame(schema={"run_id": str}).write_parquet(copy.folder / name)
    runs.write_checksums(copy.folder)
    return True


def _mend_run(home: Home, set_code: str, run: Run) -> None:
    expected = _checksums(run, _IN_RUN + _IN_PUBLISHED)
    copy = Run.in_history(home, run.folder.name)
    copies = {name: [(copy.folder / name, digest)] for name, digest in _checksums(copy, ()).items()}
    for release in home.releases.glob("*"):
        manifest = read_model(release / MANIFEST, Manifest)
        if manifest and manifest.live_runs.get(set_code) == run.folder.name:
            for name in manifest.files:
                folder, _, rest = name.partition("/")
                if folder == folder_name(set_code):
                    copies.setdefault(f"{PUBLISHED}/{rest}", []).append(
                        (release / name, manifest.checksums.get(name))
                    )
    for name in damage_in_run(run):
        intact = (path for path, digest in copies.get(name, ()) if is_intact(path, expected[name] or digest))
        source = next(intact, None)
        if source:
            _restore(run.folder / name, source)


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
        if len(rows):
            log.warning("%s was damaged, and is restored from %s.", path, release)
            with atomic_write(path) as new:
                if path.name == RECORD:
                    new.write_text(
                        record_from_row(rows.row(0, named=True)).model_dump_json(), encoding="utf-8"
                    )
                else:
                    rows.write_parquet(new)
            return True
    return False


def _checksums(run: Run, required: Iterable[str]) -> Checksums:
    """Give the files that a run should have, with their checksums where those are known."""
    try:
        known = dict(json.loads((run.folder / CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        files = (path for path in run.folder.rglob("*.*") if path.is_file() and path.name != CHECKSUMS)
        known = dict.fromkeys(path.relative_to(run.folder).as_posix() for path in files)
    return dict.fromkeys(required) | known
