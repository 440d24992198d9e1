"""Writing a file or a folder so that it appears whole or not at all, even after a kill or a power cut."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.errors import DraftcalError

PART = ".part"  # ends the name of whatever is unfinished, and so may be deleted


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Give a path at which to make a file or a folder, which replaces `path` if the block ends well.

    The new path ends in `path`'s own name, so that a library which goes by the suffix can write to it.
    """
    scratch = path.with_name(f".{secrets.token_hex(4)}{PART}")
    new_folders = [folder for folder in path.parents if not folder.exists()]
    scratch.mkdir(parents=True)
    try:
        new = scratch / path.name
        yield new
        contents = list(new.rglob("*")) if new.is_dir() else []
        for each in (*contents, new):
            _flush(each)
        if new.is_dir() and path.exists():
            discard(path)
        new.replace(path)
        _flush(path.parent)
    finally:
        discard(scratch)
        for folder in new_folders:
            with suppress(OSError):  # it stays unless the block failed and left it empty
                folder.rmdir()


def discard(folder: Path) -> None:
    """Remove a folder, leaving no part of it under its name. One that is in use is left for next time."""
    with suppress(OSError):
        if folder.suffix != PART:
            folder = folder.rename(folder.with_name(f".{secrets.token_hex(4)}{PART}"))
        if sys.platform == "win32":  # which will not delete a read-only file
            for path in folder.rglob("*"):
                path.chmod(stat.S_IWRITE)
        shutil.rmtree(folder)


def swap_link(link: Path, folder: Path) -> None:
    """Make `link` lead to `folder`: in one step where there are symlinks, and in two renames elsewhere."""
    new = link.with_suffix(".new")
    old = link.with_suffix(".old")
    _remove_link(new)
    try:
        new.symlink_to(folder.relative_to(link.parent), target_is_directory=True)
    except OSError as refusal:
        if sys.platform != "win32":
            raise DraftcalError(
                f"Cannot make the link {link} ({refusal.strerror}). "
                "The home needs free disk space, on a file system that has symbolic links."
            ) from refusal
        import _winapi  # on Windows a symlink needs a privilege that most users lack, and a junction none

        _winapi.CreateJunction(str(folder), str(new))
    if os.path.lexists(link) and (sys.platform == "win32" or not link.is_symlink()):
        _remove_link(old)
        link.rename(old)
    new.replace(link)
    _flush(link.parent)
    _remove_link(old)


def _remove_link(link: Path) -> None:
    """Remove a link, or the plain folder that copying a home can make of one."""
    try:
        link.unlink(missing_ok=True)
    except OSError:
        discard(link)


def _flush(path: Path) -> None:
    """Wait until the disk has the file's bytes, or the folder's names."""
    if sys.platform == "win32" and not (path.is_file() and os.access(path, os.W_OK)):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
