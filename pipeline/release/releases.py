"""Releases on disk: built under another name, made current by one link, and pruned."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline.home import Home
from pipeline.release.disk import discard, flush, flush_tree, point, write_model
from pipeline.release.ledger import MANIFEST, Ledger, Manifest, current_manifest


def is_up_to_date(home: Home, data_version: str, ledger: Ledger) -> bool:
    """Whether the current release is whole, and is what would be built now."""
    manifest = current_manifest(home)
    return (
        manifest is not None
        and (manifest.data_version, manifest.draftcal_version) == (data_version, version("draftcal"))
        and _as_published(manifest.ledger) == _as_published(ledger)
        and all((home.current / name).exists() for name in manifest.files)
    )


@contextmanager
def building(home: Home, data_version: str, ledger: Ledger) -> Iterator[Path]:
    """A folder to fill. If the block ends well, it becomes the current release."""
    part = home.releases / "next.part"
    discard(part)
    part.mkdir(parents=True)
    try:
        yield part
        files = sorted(path.relative_to(part).as_posix() for path in part.rglob("*") if path.is_file())
        manifest = Manifest(
            draftcal_version=version("draftcal"),
            published_at=dt.datetime.now(dt.UTC),
            data_version=data_version,
            live_runs=ledger.live_runs,
            files=tuple(files),
            ledger=ledger,
        )
        write_model(part / MANIFEST, manifest)
        flush_tree(part)
        (part / home.database.name).chmod(0o444)  # an analyst's read-write open would lock out the others
        number = 1 + max((int(folder.name) for folder in _releases(home)), default=0)
        folder = part.rename(home.releases / f"{number:06}")
    finally:
        discard(part)
    flush(home.releases)
    point(home.current, folder)


def prune(home: Home, ledger: Ledger, keep: int) -> None:
    """Leave `keep` releases, and for each set its live run, its last run and `keep` to roll back to."""
    current = home.current.resolve()
    unwanted = [folder for folder in _releases(home) if folder.resolve() != current][: 1 - keep]
    wanted = set(ledger.live_runs.values())
    for state in ledger.sets.values():
        good = [entry for entry in state.runs if entry.status != "failed"]
        wanted.update(entry.run_id for entry in good[-keep:] + state.runs[-1:])
    judged = {entry.run_id for state in ledger.sets.values() for entry in state.runs}
    unwanted += [home.runs / run_id for run_id in judged - wanted if (home.runs / run_id).exists()]
    for folder in (*home.releases.glob("*.part"), *home.runs.glob("*.part"), *unwanted):
        discard(folder)


def _releases(home: Home) -> list[Path]:
    return sorted(home.releases.glob("[0-9]" * 6))


def _as_published(ledger: Ledger) -> dict[str, Any]:
    """The part of the ledger that shows in a release's tables."""
    return {
        code: (state.live_run_id, state.is_held, state.runs)
        for code, state in ledger.sets.items()
        if state.runs
    }
