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
from pipeline.release.history import add_runs
from pipeline.release.ledger import (
    MANIFEST,
    Ledger,
    Manifest,
    SteeredNote,
    current_manifest,
    is_disk_full,
    read_ledger,
    write_model,
)
from pipeline.release.runs import Run, checksums
from pipeline.report.data import read_report_data
from pipeline.report.page import write_report
from pipeline.report.site import write_site
from pipeline.settings import Settings
from pipeline.warehouse.database import content_key, open_release_database, open_warehouse, query
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.screening import steered_batches
from pipeline.warehouse.statistics import data_version

REPORT = "report.html"
REPORT_CODE = ("pipeline/report/*.py", "pipeline/report/templates/*", "sql/report/*", "pipeline/js/*.js")


def publish(home: Home, settings: Settings) -> Path | None:
    """Build a new release and give its folder, or None if the current one is whole and up to date."""
    ledger = read_ledger(home)
    current = current_manifest(home)
    folder = None
    damaged = damage_in_release(home.current)
    with open_warehouse(home.warehouse) as connection:
        wanted = Manifest(
            draftcal_version=version("draftcal"),
            published_at=dt.datetime.now(dt.UTC),
            data_version=data_version(connection, settings),
            report_version=content_key(code=REPORT_CODE),
            live_runs=ledger.live_runs,
            files=(),
            ledger=ledger,
            steered=tuple(
                SteeredNote(set_code=batch.set_code, description=batch.description, is_latest=batch.is_latest)
                for batch in steered_batches(connection)
            ),
        )
        if damaged or not current or current.faults or _contents(current) != _contents(wanted):
            if damaged and home.current.exists():
                log.warning(
                    "The current release's %s is damaged or missing, so it is built again.", damaged[0]
                )
            has_same_data = current and current.data_version == wanted.data_version
            earlier = home.database if has_same_data and home.database.name not in damaged else None
            folder = home.releases / f"{1 + max((int(each.name) for each in _releases(home)), default=0):06}"
            with atomic_write(folder) as new:
                new.mkdir()
                fill = partial(add_runs, home=home, ledger=ledger)
                write_release_database(connection, settings, new / home.database.name, fill, earlier)
                _finish(home, new, wanted)
            swap_link(home.current, folder)
    _prune(home, ledger, settings.release.keep)
    return folder


def _finish(home: Home, folder: Path, manifest: Manifest) -> None:
    """Add each set's files and its report to a release that has its database, and then the manifest."""
    database = folder / home.database.name
    faults = []
    with open_release_database(database) as release:
        for set_code, run_id in manifest.live_runs.items():
            run = Run.named(home, run_id)
            if not can_be_published(run):
                raise DraftcalError(
                    f"{run.folder}, the live run of {set_code}, is damaged or gone, so the current release stands. "
                    "Restore it, or fit the set afresh with `draftcal run`."
                )
            files = shutil.copytree(run.published, folder / folder_name(set_code))
            try:
                write_report(read_report_data(release, run.folder), files / REPORT)
            except Exception as error:  # a report that cannot be drawn holds back no set's ratings
                if is_disk_full(error):
                    raise
                faults.append(f"{set_code} has no report ({describe(error)}). Please report this as a bug.")
        faults += write_site(folder, release)
        newest = dict(release.execute(query("runs/newest_drafts")).fetchall())
    sums = checksums(folder)
    found = {"files": tuple(sums), "checksums": sums, "faults": tuple(faults), "newest_drafts": newest}
    write_model(
        folder / MANIFEST, manifest.model_copy(update=found | {"published_at": dt.datetime.now(dt.UTC)})
    )
    database.chmod(0o444)  # an analyst's read-write open would lock out the others


def _contents(manifest: Manifest) -> object:
    """Give what a release's files depend on."""
    sets = {code: (s.live_run_id, s.is_held, s.runs) for code, s in manifest.ledger.sets.items() if s.runs}
    return manifest.draftcal_version, manifest.data_version, manifest.report_version, sets


def _prune(home: Home, ledger: Ledger, keep: int) -> None:
    """Leave `keep` releases, and for each set its live run, its last run and `keep` to roll back to."""
    current = home.current.resolve()
    unwanted = [folder for folder in _releases(home) if folder.resolve() != current][: 1 - keep]
    for set_code, state in ledger.sets.items():
        good = [entry for entry in state.runs if entry.status != "failed"]
        wanted = {state.live_run_id, *(entry.run_id for entry in good[-keep:] + state.runs[-1:])}
        runs = (run for run in home.runs.glob("*") if run.name.rsplit("-", 2)[0] == folder_name(set_code))
        unwanted += [run for run in runs if state.runs and run.name not in wanted]
        for run in (
            Run.named(home, entry.run_id) for entry in good[-keep:] if entry.run_id != state.live_run_id
        ):
            if run.folder.exists() and not can_be_published(run):
                log.warning(
                    "%s is damaged beyond mending, so it can no longer be rolled back to.", run.folder.name
                )
                unwanted.append(run.folder)
    unwanted += home.processed.glob(f"*{PART}")
    for folder in (home.releases, home.runs, home.history, home.stages, home.priors):
        unwanted += folder.rglob(f"*{PART}")
    for folder in (*unwanted, home.processed / "snapshots"):  # an earlier version kept its snapshots there
        discard(folder)


def _releases(home: Home) -> list[Path]:
    return sorted(home.releases.glob("[0-9]" * 6))
