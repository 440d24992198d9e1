"""Running the nightly flow: once, or on a schedule."""

import datetime as dt
import hashlib
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import SecretStr

from flows.session import configure, connected
from pipeline.errors import NotEnoughDataError, UsageError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.progress import log
from pipeline.release.lock import locked
from pipeline.release.status import watched
from pipeline.settings import load_settings
from pipeline.stages.fetch import with_downloads


def run_once(home: Home, paths: Sequence[Path] = (), *, is_local: bool = False, **options: Any) -> None:
    """`options` are the flow's. What can be refused is refused before Prefect's slow start."""
    settings = load_settings(home.settings_file)
    may_download = not options.get("offline") and (options.get("sets") or settings.download.sets)
    if not (_has_input(home, paths) or may_download):
        raise NotEnoughDataError(
            f"There are no logs in {', '.join(map(str, paths or [home.raw]))}. Put logs and their card files "
            "there, download a set with `draftcal run --set DSK` (without --offline), or try `draftcal demo`."
        )
    with locked(home), ExitStack() as stack:
        with watched(home):  # so that `status` shows a night on which the flow could not even start
            configure(home, is_local=is_local)
            stack.enter_context(connected(home))
            from flows.nightly import nightly

        nightly(home.root, [SecretStr(str(path.absolute())) for path in paths], **options)


def run_on_schedule(home: Home, cron: str, timezone: str, **options: Any) -> None:
    """Serve the flow until the process is stopped. Each run is a new process, which reads the settings again."""
    load_settings(home.settings_file)
    next_time(cron, timezone)  # a wrong schedule is refused before Prefect's slow start
    configure(home)

    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    try:
        schedule = Cron(cron, timezone=timezone)
    except ValueError:
        raise _not_a_schedule(cron) from None
    home.prefect.mkdir(parents=True, exist_ok=True)
    os.chdir(home.prefect)  # runs import from the working folder first, where the user may keep other flows
    with connected(home, with_scheduler=True):
        from flows.nightly import nightly

        first = f"{next_time(cron, timezone):%Y-%m-%d %H:%M} ({timezone})"
        log.info("The next run of %s is at %s. Leave this open; Ctrl-C stops it.", home.root, first)
        nightly.serve(
            name=f"home-{hashlib.sha256(bytes(home.root)).hexdigest()[:8]}",
            description=f"The nightly run of {home.root}",
            schedule=schedule,
            parameters={"folder": str(home.root), **options},
            entrypoint_type=EntrypointType.MODULE_PATH,
            limit=1,
            print_starting_message=False,
        )


def next_time(cron: str, timezone: str) -> dt.datetime:
    """When the schedule next fires. Prefect would accept one that never does, such as 31 February."""
    try:
        now = dt.datetime.now(ZoneInfo(timezone))
    except (LookupError, ValueError, OSError):
        raise UsageError(f"{timezone!r} is not a time zone. Give one such as UTC or Europe/Paris.") from None
    try:
        return next(CronSim(cron, now))
    except (CronSimError, StopIteration):
        raise _not_a_schedule(cron) from None


def _not_a_schedule(cron: str) -> UsageError:
    return UsageError(
        f'{cron!r} names no time. Give minute, hour, day, month and weekday: "0 3 * * *" is 3:00 each night.'
    )


def _has_input(home: Home, paths: Sequence[Path]) -> bool:
    """A path that does not exist is an error."""
    paths = with_downloads(home, paths) or [home.raw] * home.raw.exists()
    return bool(find_files(paths)) or home.warehouse.exists()
