"""Finds damaged files in releases and runs, by their checksums."""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import NewerFormatError
from pipeline.home import Home
from pipeline.release import folders
from pipeline.release.folders import CHECKSUMS, PUBLISHED, RECORD, RunFolder
from pipeline.release.ledger import LEDGER, MANIFEST, Ledger, Manifest, read_model

IN_HISTORY = (RECORD, "ratings.parquet")
IN_PUBLISHED = tuple(
    f"{PUBLISHED}/{name}" for name in (folders.RATINGS, folders.RATINGS_TABLE, folders.BOOSTERS)
)
IN_RUN = (*IN_HISTORY, folders.CALIBRATED, folders.BASELINE, "holdout.parquet", *IN_PUBLISHED)

Checksums = Mapping[str, str | None]  # None for a file that was written without one


@dataclass(frozen=True)
class RunToCheck:
    set_code: str
    run_id: str
    is_live: bool
    needs_its_folder: bool  # since it is live, or is kept for a rollback


def damage_in_release(folder: Path) -> list[str]:
    """List the files of a release that are damaged or missing."""
    manifest = read_model(folder / MANIFEST, Manifest)
    if not manifest:
        return [MANIFEST]
    return [name for name in manifest.files if not is_intact(folder / name, manifest.checksums.get(name))]


def damage_in_run(folder: RunFolder, required: Iterable[str] = IN_RUN) -> list[str]:
    """List the files of a run that are damaged or missing."""
    expected = expected_checksums(folder, required)
    return [name for name, digest in expected.items() if not is_intact(folder.path / name, digest)]


def can_be_published(folder: RunFolder) -> bool:
    return not any(name.startswith(PUBLISHED) for name in damage_in_run(folder, IN_PUBLISHED))


def find_damage(home: Home, ledger: Ledger) -> Iterator[Path]:
    """Yield the damaged files that the home relies on."""
    if ledger.sets and not read_model(home.processed / LEDGER, Ledger):
        yield home.processed / LEDGER
    if home.current.exists():
        yield from (home.current / name for name in damage_in_release(home.current))
    for run in runs_to_check(home, ledger):
        copy = RunFolder.in_history(home, run.run_id)
        yield from (copy.path / name for name in damage_in_run(copy, IN_HISTORY))
        folder = RunFolder.of(home, run.run_id)
        damaged = damage_in_run(folder) if run.needs_its_folder else []
        yield from (folder.path / name for name in damaged if run.is_live or name.startswith(PUBLISHED))


def runs_to_check(home: Home, ledger: Ledger) -> Iterator[RunToCheck]:
    """Yield the runs that are live or kept, and those whose history was touched after the last release was made.

    The rest of the history was intact then, and a night does not read it.
    """
    manifest = home.current / MANIFEST
    published_at = manifest.stat().st_mtime_ns if manifest.exists() else 0
    history = home.history
    kept = {path.name for path in home.runs.glob("*")}
    for set_code, entry in ledger.entries:
        is_live = entry.run_id == ledger.sets[set_code].live_run_id
        is_kept = entry.run_id in kept
        if is_live or is_kept or _was_touched(history / entry.run_id, published_at):
            needs_its_folder = is_live or (is_kept and entry.status != "failed")
            yield RunToCheck(set_code, entry.run_id, is_live, needs_its_folder)


def is_intact(path: Path, digest: str | None) -> bool:
    """Tell whether a file has its checksum or, if it has none, can be read to its end."""
    try:
        return folders.checksum(path) == digest if digest else _is_readable(path)
    except NewerFormatError:
        raise
    except Exception:  # each library has its own ways to fail on a damaged file
        return False


def expected_checksums(folder: RunFolder, required: Iterable[str] = ()) -> Checksums:
    """Give the files that a run should have, with their checksums where those are known."""
    try:
        known = dict(json.loads((folder.path / CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        files = (path for path in folder.path.rglob("*.*") if path.is_file() and path.name != CHECKSUMS)
        known = dict.fromkeys(path.relative_to(folder.path).as_posix() for path in files)
    return dict.fromkeys(required) | known


def _was_touched(folder: Path, since_ns: int) -> bool:
    try:
        with os.scandir(folder) as entries:
            times = [folder.stat().st_mtime_ns, *(entry.stat().st_mtime_ns for entry in entries)]
    except OSError:
        return True
    return max(times) >= since_ns


def _is_readable(path: Path) -> bool:
    match path.suffix:
        case ".json":
            return bool(json.loads(path.read_bytes()))
        case ".parquet":
            import polars as pl  # slow to import, and `status` seldom needs it

            return bool(pl.read_parquet(path, glob=False).columns)
        case ".npz":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        case ".duckdb":
            from pipeline.warehouse.database import open_release_database

            with open_release_database(path) as release:
                return bool(release.sql("SELECT count(DISTINCT draft_id) FROM picks").fetchall())
        case _:
            return path.read_bytes().endswith((b"\n", b"</html>"))
