"""The publish stage: one new release of the warehouse and every set's live run, made current by one link."""

import datetime as dt
import shutil
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pipeline.atomic import PART, atomic_write, discard, swap_link
from pipeline.errors import DraftcalError, describe
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.release.damage import can_be_published, damage_in_release
from pipeline.release.folders import RunFolder, checksums
from pipeline.release.history import add_runs, collect_runs
from pipeline.release.ledger import (
    MANIFEST,
    Ledger,
    Manifest,
    SetState,
    SteeredNote,
    current_manifest,
    is_disk_full,
    read_ledger,
    write_model,
)
from pipeline.report.data import read_report_data
from pipeline.report.page import write_report
from pipeline.report.site import write_site
from pipeline.task import discard_other_versions
from pipeline.warehouse.database import Connection, open_release_database, open_warehouse, query
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.screening import steered_batches
from pipeline.warehouse.statistics import data_version

REPORT = "report.html"


def publish(home: Home, keep: int) -> Path | None:
    """Build a new release and give its folder, or None if the current one is whole and up to date.

    `keep` is the number of releases to leave, and of each set's runs.
    """
    ledger = read_ledger(home)
    current = current_manifest(home)
    damaged = damage_in_release(home.current)
    folder = None
    with open_warehouse(home.warehouse) as warehouse:
        wanted = _manifest(warehouse, ledger)
        if damaged or not current or current.faults or _contents(current) != _contents(wanted):
            if damaged and home.current.exists():
                log.warning(
                    "The current release's %s is damaged or missing, so it is built again.", damaged[0]
                )
            if current and home.database.name not in damaged and _lacks_only_runs(current, wanted):
                start = home.database
            else:
                start = collect_runs(warehouse, home, ledger)
            folder = _write_release(home, warehouse, wanted, start)
            swap_link(home.current, folder)
    _prune(home, ledger, keep)
    return folder


def _manifest(warehouse: Connection, ledger: Ledger) -> Manifest:
    """Describe the release that the warehouse and the ledger call for, as yet without its files."""
    steered = [
        SteeredNote(set_code=batch.set_code, description=batch.description, is_latest=batch.is_latest)
        for batch in steered_batches(warehouse)
    ]
    return Manifest(
        draftcal_version=version("draftcal"),
        published_at=dt.datetime.now(dt.UTC),
        data_version=data_version(warehouse),
        live_runs=ledger.live_runs,
        files=(),
        ledger=ledger,
        steered=tuple(steered),
    )


def _contents(manifest: Manifest) -> object:
    """Give what a release's files depend on. Its data's version covers the code too."""
    states = manifest.ledger.sets.items()
    runs = {code: (state.live_run_id, state.is_held, state.runs) for code, state in states if state.runs}
    return manifest.data_version, runs


def _lacks_only_runs(current: Manifest, wanted: Manifest) -> bool:
    """Tell whether a release's database has the wanted data, and no run that has been forgotten."""
    return current.data_version == wanted.data_version and current.ledger.run_ids <= wanted.ledger.run_ids


def _write_release(home: Home, warehouse: Connection, manifest: Manifest, start: Path) -> Path:
    """Write the next release's folder. Its database begins as a copy of `start`."""
    number = 1 + max((int(each.name) for each in _releases(home)), default=0)
    path = home.releases / f"{number:06}"
    with atomic_write(path) as folder:
        folder.mkdir()
        database = folder / home.database.name
        write_release_database(warehouse, database, partial(add_runs, home, manifest.ledger), start)
        with open_release_database(database) as release:
            faults = _add_sets(home, release, folder, manifest.live_runs)
            faults += write_site(folder, release)
            newest = dict(release.execute(query("runs/newest_drafts")).fetchall())
        sums = checksums(folder)
        found = {
            "files": tuple(sums),
            "checksums": sums,
            "faults": tuple(faults),
            "newest_drafts": newest,
            "published_at": dt.datetime.now(dt.UTC),
        }
        write_model(folder / MANIFEST, manifest.model_copy(update=found))
        database.chmod(0o444)  # an analyst's read-write open would lock out the others
    return path


def _add_sets(home: Home, release: Connection, folder: Path, live_runs: dict[str, str]) -> list[str]:
    """Add each set's files and its report to a release. Give a sentence for each report that could not be drawn."""
    faults = []
    for set_code, run_id in live_runs.items():
        run = RunFolder.of(home, run_id)
        if not can_be_published(run):
            raise DraftcalError(
                f"{run.path}, the live run of {set_code}, is damaged or gone, so the current release stands. "
                "Restore it, or fit the set afresh with `draftcal run`."
            )
        files = shutil.copytree(run.published, folder / folder_name(set_code))
        try:
            write_report(read_report_data(release, run.path), files / REPORT)
        except Exception as error:  # a report that cannot be drawn holds back no set's ratings
            if is_disk_full(error):
                raise
            faults.append(f"{set_code} has no report ({describe(error)}). Please report this as a bug.")
    return faults


def _prune(home: Home, ledger: Ledger, keep: int) -> None:
    """Remove old releases and runs, and whatever a killed command left unfinished."""
    current = home.current.resolve()
    unwanted = [folder for folder in _releases(home) if folder.resolve() != current][: 1 - keep]
    for set_code, state in ledger.sets.items():
        unwanted += _unwanted_runs(home, set_code, state, keep)
    for folder in (home.processed, home.history):
        unwanted += folder.glob(f"*{PART}")
    for folder in (home.releases, home.runs, home.stages, home.priors):
        unwanted += folder.rglob(f"*{PART}")
    for folder in unwanted:
        discard(folder)
    discard_other_versions(home.stages)


def _unwanted_runs(home: Home, set_code: str, state: SetState, keep: int) -> list[Path]:
    """List a set's runs, other than its live one, its last one and `keep` intact ones to roll back to."""
    if not state.runs:
        return []
    wanted = {state.live_run_id, state.runs[-1].run_id}
    was_live = [entry.run_id for entry in state.runs if entry.status != "failed"]
    for run_id in was_live[-keep:]:
        run = RunFolder.of(home, run_id)
        if run_id == state.live_run_id or not run.path.exists() or can_be_published(run):
            wanted.add(run_id)
        else:
            log.warning("%s is damaged beyond mending, so it can no longer be rolled back to.", run_id)
            wanted.discard(run_id)
    own = [path for path in home.runs.glob("*") if path.name.rsplit("-", 2)[0] == folder_name(set_code)]
    return [path for path in own if path.name not in wanted]


def _releases(home: Home) -> list[Path]:
    return sorted(home.releases.glob("[0-9]" * 6))
