"""One writer to a home. The operating system holds the lock, so it ends with its process, however that ends."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pipeline.errors import BusyError, DraftcalError
from pipeline.home import Home
from pipeline.release.ledger import current_manifest, read_ledger

PATIENCE_SECONDS = 0.5  # enough to outlast a look by `is_locked`
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Held by every command that writes. A thread that holds it may take it again."""
    home.processed.mkdir(parents=True, exist_ok=True)
    lock = _lock(home)
    try:
        lock.acquire(PATIENCE_SECONDS)
    except Timeout:
        raise BusyError(
            f"Another draftcal run is writing to {home.root}. Wait for it to finish, or use another --home."
        ) from None
    try:
        current_manifest(home)  # a newer version's files are refused before anything is changed
        read_ledger(home)
        yield
    except OSError as error:
        if error.errno in _NO_ROOM or "No space left" in str(error):
            raise DraftcalError(
                f"There is no space left for {home.processed}. Free some disk space, and run again: "
                "the current release and what was loaded before are safe."
            ) from error
        raise
    finally:
        lock.release()


def is_locked(home: Home) -> bool:
    try:
        with _lock(home).acquire(0):
            return False
    except Timeout:
        return True
    except OSError:  # a reader may have no right to write here
        return False


def _lock(home: Home) -> FileLock:
    return FileLock(home.processed / ".lock", is_singleton=True)
