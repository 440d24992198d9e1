"""Publishes the warehouse and the ledger's live runs as a new release."""

import shutil
from functools import partial
from pathlib import Path

from pipeline.errors import DraftcalError
from pipeline.home import Home, folder_name
from pipeline.progress import log
from pipeline.release.history import add_runs
from pipeline.release.ledger import read_ledger
from pipeline.release.releases import building, is_up_to_date, prune
from pipeline.release.runs import Run
from pipeline.settings import Settings
from pipeline.warehouse.database import open_release_database, open_warehouse
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.transform import rebuild

REPORT = "report.html"


def publish(home: Home, settings: Settings) -> Path | None:
    """The new release's folder, or None if nothing has changed since the current one."""
    ledger = read_ledger(home)
    with open_warehouse(home.warehouse) as connection:
        data_version = rebuild(connection, settings)
        is_needed = not is_up_to_date(home, data_version, ledger)
        if is_needed:
            with building(home, data_version, ledger) as folder:
                database = folder / home.database.name
                write_release_database(
                    connection, settings, database, partial(add_runs, home=home, ledger=ledger)
                )
                for set_code, run_id in ledger.live_runs.items():
                    _add_set(database, set_code, Run.named(home, run_id))
    prune(home, ledger, settings.release.keep)
    return home.current.resolve() if is_needed else None


def markdown_summaries(home: Home) -> dict[str, str]:
    """The summary of each live set's report."""
    from pipeline.report.data import read_report_data
    from pipeline.report.summary import summary_markdown

    with open_release_database(home.database) as release:
        return {
            set_code: summary_markdown(read_report_data(release, Run.named(home, run_id).folder))
            for set_code, run_id in read_ledger(home).live_runs.items()
        }


def _add_set(database: Path, set_code: str, run: Run) -> None:
    """A report that cannot be drawn holds back no set's ratings."""
    from pipeline.report.data import read_report_data  # not needed by a home without ratings
    from pipeline.report.page import write_report

    if not run.published.exists():
        raise DraftcalError(
            f"{run.folder}, the live run of {set_code}, is gone, so the current release stands. "
            "Restore it, or fit the set afresh with `draftcal run`."
        )
    folder = database.parent / folder_name(set_code)
    shutil.copytree(run.published, folder)
    try:
        with open_release_database(database) as release:
            write_report(read_report_data(release, run.folder), folder / REPORT)
    except (DraftcalError, OSError):
        raise
    except Exception as error:
        log.warning("%s has no report (%r). Please report this as a bug.", set_code, error)
