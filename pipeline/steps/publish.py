"""Publishes the warehouse and the ledger's live runs as a new release."""

import shutil
from functools import partial
from pathlib import Path

from pipeline.home import Home, folder_name
from pipeline.release.history import add_runs
from pipeline.release.ledger import read_ledger
from pipeline.release.releases import building, is_up_to_date, prune
from pipeline.release.runs import Run
from pipeline.settings import Settings
from pipeline.warehouse.analysts import write_analyst_database
from pipeline.warehouse.database import open_warehouse
from pipeline.warehouse.tidy import refresh


def publish(home: Home, settings: Settings) -> Path | None:
    """The new release's folder, or None if nothing has changed since the current one."""
    ledger = read_ledger(home)
    with open_warehouse(home.warehouse) as connection:
        data_version = refresh(connection, settings)
        is_needed = not is_up_to_date(home, data_version, ledger)
        if is_needed:
            with building(home, data_version, ledger) as folder:
                database = folder / home.database.name
                write_analyst_database(
                    connection, settings, database, partial(add_runs, home=home, ledger=ledger)
                )
                for set_code, run_id in ledger.live_runs.items():
                    shutil.copytree(Run.named(home, run_id).published, folder / folder_name(set_code))
    prune(home, ledger, settings.release.keep)
    return home.current.resolve() if is_needed else None
