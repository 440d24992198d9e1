"""`python -m tests.integration.cramped HOME DISK KIND` updates a copy of HOME on a disk that is too full.

It allows a little more room after each failure, and prints each error. KIND is "tmpfs", if DISK is a small
file system of its own, or "limit", to have a limit on each file's size stand in for one.
"""

import resource
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

from pipeline.errors import DraftcalError
from pipeline.home import Home
from tests.homes import copy_home, drafts_in_whole_release, live_run, load, update

LARGEST_DISK = 200_000_000  # bytes


@contextmanager
def tmpfs(disk, room):
    ballast = disk / "ballast"
    usage = shutil.disk_usage(disk)
    if usage.total > LARGEST_DISK or not disk.is_mount():
        sys.exit(f"{disk} is not a small file system of its own, so it will not be filled.")
    ballast.write_bytes(bytes(max(usage.free - room, 0)))
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def limit(disk, room):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def until_it_fits(command, home, squeeze):
    for kilobytes in (0, 20, 150, 600, 2500, 5000, 10_000, 40_000):
        try:
            with squeeze(home.root.parent, 1024 * kilobytes):
                outcome = command(home)
            if getattr(outcome, "outcome", None) != "failed":
                return
            print(command.__name__, outcome.message)
        except DraftcalError as error:
            print(command.__name__, error)
        assert drafts_in_whole_release(home) in (200, 250)


if __name__ == "__main__":
    home = copy_home(Home(Path(sys.argv[1])), Path(sys.argv[2], "home"))
    squeeze = {"tmpfs": tmpfs, "limit": limit}[sys.argv[3]]
    old_run = live_run(home)
    until_it_fits(load, home, squeeze)
    assert drafts_in_whole_release(home) == 250
    until_it_fits(update, home, squeeze)
    assert drafts_in_whole_release(home) == 250
    assert live_run(home) != old_run
