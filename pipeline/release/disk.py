"""Writes that survive a crash or a power cut, and the one link that publishes a release."""

import json
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from pipeline.errors import DraftcalError, NewerFormatError

Model = TypeVar("Model", bound=BaseModel)


def read_model(path: Path, kind: type[Model]) -> Model | None:
    """None if there is no such file. `kind` has a `format_version`, whose default is the newest known."""
    newest = kind.model_fields["format_version"].default
    try:
        text = path.read_bytes()
        if (version := json.loads(text)["format_version"]) > newest:
            raise NewerFormatError(
                f"{path} has format version {version}, and this draftcal reads up to {newest}. "
                "It was left untouched. Upgrade draftcal."
            )
        return kind.model_validate_json(text)
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError) as error:
        raise DraftcalError(f"{path} is damaged. Move it away, and run again.") from error


def write_model(path: Path, model: BaseModel) -> None:
    """Replace the file in one step."""
    part = path.with_name(f"{path.name}.part")
    part.write_text(model.model_dump_json(indent=2), encoding="utf-8")
    flush(part)
    part.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    """Wait until the disk has the file's bytes, or the folder's names."""
    if sys.platform == "win32" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder, folder.parent):
        flush(path)


def discard(folder: Path) -> None:
    """Remove a folder, so that no part of it is left under its name. One that is in use waits for next time."""
    with suppress(OSError):
        if folder.suffix != ".part":
            folder = folder.rename(folder.with_name(f"{folder.name}.old.part"))
        for path in folder.rglob("*"):
            if sys.platform == "win32":  # which will not delete a read-only file
                path.chmod(stat.S_IWRITE)
        shutil.rmtree(folder)


def point(link: Path, folder: Path) -> None:
    """Make `link` lead to `folder`: in one step where there are symlinks, and in two renames elsewhere."""
    new, old = link.with_suffix(".new"), link.with_suffix(".old")
    _remove(new)
    try:
        new.symlink_to(folder.relative_to(link.parent), target_is_directory=True)
    except OSError as refusal:
        _make_junction(new, folder, refusal)
    if os.path.lexists(link) and (sys.platform == "win32" or not link.is_symlink()):
        _remove(old)
        link.rename(old)
    new.replace(link)
    flush(link.parent)
    _remove(old)


def _make_junction(link: Path, folder: Path, refusal: OSError) -> None:
    """On Windows a symlink needs a privilege that most users lack. A junction needs none."""
    if sys.platform == "win32":
        import _winapi

        _winapi.CreateJunction(str(folder), str(link))
    else:
        raise DraftcalError(
            f"Cannot make the link {link} ({refusal.strerror}). "
            "The home needs free space, on a file system that has symbolic links."
        ) from refusal


def _remove(link: Path) -> None:
    """A link, or the plain folder that copying a home can make of one."""
    try:
        link.unlink(missing_ok=True)
    except OSError:
        discard(link)
