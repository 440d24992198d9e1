"""Running the nightly flow: once, or on a schedule."""

import datetime as dt
import hashlib
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import psutil
from cronsim import CronSim, CronSimError
from pydantic import SecretStr

from flows.session import configure, connected
from pipeline.errors import NotEnoughDataError, UsageError
from pipeline.home import Home
from pipeline.logs.files import find_files
from pipeline.progress import log
from pipeline.release.ledger import locked
from pipeline.release.status import notifying, recording_last_run
from pipeline.settings import load_settings
from pipeline.stages.download import with_downloads

GRACE_SECONDS = 8  # for a run to report that it was stopped, and for the schedule to be paused


def run_once(home: Home, paths: Sequence[Path], options: dict[str, Any], *, is_local: bool = False) -> None:
    """Run the flow with these options. What can be refused is refused before Prefect's slow start."""
    with ExitStack() as stack:
        with notifying(home):  # once it has started, the flow sends its own notices
            _require_input(home, paths, may_download=not options.get("offline"), sets=options.get("sets", ()))
            stack.enter_context(locked(home))
            with recording_last_run(home):  # so that `status` shows a night on which the flow could not start
                configure(home, is_local=is_local)
                stack.enter_context(connected(home))
                from flows.nightly import nightly

        nightly(home.root, [SecretStr(str(path.absolute())) for path in paths], **options)


def run_on_schedule(home: Home, cron: str, timezone: str, options: dict[str, Any]) -> None:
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
    with suppress(KeyboardInterrupt), _ending_promptly(), connected(home, with_scheduler=True):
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


@contextmanager
def _ending_promptly() -> Iterator[None]:
    """After SIGINT or SIGTERM, end this process and its run within GRACE_SECONDS, even if the server is gone.

    Prefect replaces the handler of SIGTERM, so signals are heard on the wake-up socket. A shell starts a
    background job with SIGINT ignored, so that handler is set here.
    """
    heard, hearing = socket.socketpair()
    hearing.setblocking(False)
    signal.set_wakeup_fd(hearing.fileno())
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def end_children() -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()

    def end_after_a_signal() -> None:
        if heard.recv(1):
            time.sleep(GRACE_SECONDS)
            end_children()
            os._exit(0)

    threading.Thread(target=end_after_a_signal, daemon=True).start()
    try:
        yield
    finally:
        end_children()
        signal.set_wakeup_fd(-1)
        hearing.close()


def next_time(cron: str, timezone: str) -> dt.datetime:
    """Give the time at which the schedule next fires. Prefect would accept one that never does, such as 31 February."""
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


def _require_input(home: Home, paths: Sequence[Path], may_download: bool, sets: Sequence[str]) -> None:
    """Refuse a run that has nothing to load or download, or a path that does not exist."""
    has_downloads = bool(load_settings(home.settings_file).download.sets or sets) and may_download
    found = find_files(with_downloads(home, paths) or filter(Path.exists, [home.raw]))
    if not (found or has_downloads or home.warehouse.exists()):
        raise NotEnoughDataError(
            f"There are no logs in {', '.join(map(str, paths or [home.raw]))}. Put logs and their card files "
            "there, download a set with `draftcal run --set DSK` (without --offline), or try `draftcal demo`."
        )
