"""Publishes the warehouse as a new release, by swapping one link."""

import shutil
from pathlib import Path

from pipeline.home import Home
from pipeline.settings import Settings
from pipeline.warehouse.analysts import write_analyst_database
from pipeline.warehouse.database import open_analyst_database, open_warehouse, scalar
from pipeline.warehouse.tidy import refresh


def publish(home: Home, settings: Settings) -> Path | None:
    """The new release's folder, or None if nothing has changed since the current one."""
    with open_warehouse(home.warehouse) as connection:
        if refresh(connection, settings) == _published_version(home):
            return None
        number = 1 + max((int(path.name) for path in home.releases.glob("[0-9]" * 6)), default=0)
        folder, part = home.releases / f"{number:06}", home.releases / "next.part"
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir(parents=True)
        write_analyst_database(connection, settings, part / home.database.name)
    (part / home.database.name).chmod(0o444)
    part.rename(folder)
    link = home.current.with_suffix(".part")
    link.unlink(missing_ok=True)
    link.symlink_to(folder.relative_to(home.processed), target_is_directory=True)
    link.replace(home.current)
    return folder


def _published_version(home: Home) -> str | None:
    if not home.database.exists():
        return None
    with open_analyst_database(home.database) as release:
        return scalar(release, "FROM tidy_state")
