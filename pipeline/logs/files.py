"""Finding the files that a user means, and naming them without naming a player."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from pipeline.errors import UsageError
from pipeline.outputs import is_page_or_table
from pipeline.text.decode import decode

PLAYER = "[player]"

_CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_USER_FOLDER = re.compile(r"(?:^|(?<=/))(?:Users|home|Documents and Settings)/([^/]+)(?=/)", re.IGNORECASE)
_MTGO_FILE_NAME = re.compile(r"([^/]{1,100}?)[-_]\d{4}\.\d{1,2}\.\d{1,2}[-_]\d")
_MTGO_PLAYERS = re.compile(r"^Players:[ \t]*\r*\n((?:(?:-->|[ \t])[ \t]*\S.*\n)+)", re.MULTILINE)
_MTGO_PLAYER = re.compile(r"^(?:-->)?[ \t]*([^\[\r\n]+)", re.MULTILINE)
_ACCOUNT_NAME = re.compile(
    r'(?:Display Name: |(?:screen|user|player)Name\\*" ?: ?\\*")([^"\\#\r\n]{1,64})', re.IGNORECASE
)


def is_passed_over(name: str) -> bool:
    """Tell whether a name is that of a dotfile, an unfinished download, or a file manager's leavings."""
    return name.startswith(".") or name.lower().endswith(".part") or name.lower() in _CLUTTER


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files named and those under the folders named, once each and in a stable order.

    In a folder, the pages and tables that draftcal itself wrote are passed over.
    """
    found: dict[str, Path] = {}
    for path in paths:
        if path.is_dir():
            files = [file for file in _walk(path) if not is_page_or_table(file)]
        elif path.is_file():
            files = [] if is_passed_over(path.name) else [path]
        else:
            raise UsageError(f"{path} is not a file or a folder. Check the path.")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _walk(root: Path) -> Iterator[Path]:
    """Yield a tree's files, following links but entering no folder twice, and folders that cannot be listed."""
    entered = set()
    unlisted: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=unlisted.append, followlinks=True):
        real = os.path.realpath(folder)
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not is_passed_over(name))
        files = (Path(folder, name) for name in sorted(names) if not is_passed_over(name))
        yield from (file for file in files if os.path.isfile(file))  # noqa: PTH113 (never raises)
    yield from (Path(error.filename) for error in unlisted)


def recorded_path(path: PurePath | str, head: bytes = b"") -> str:
    """Return the path as it may be stored, with `/` between its parts and players' names struck out.

    A name is known from a user's folder, from an MTGO file name, or from `head`, the start of the file.
    It is then struck out wherever it stands as a word, so two files can have one recorded path.
    """
    text = str(path).replace("\\", "/").encode(errors="replace").decode()
    names = {*_USER_FOLDER.findall(text), *_MTGO_FILE_NAME.findall(text), *_players_in(head)}
    for name in sorted(filter(None, map(str.strip, names)), key=lambda name: (-len(name), name)):
        if name.lower() in text.lower():
            word = rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
            text = re.sub(word, "\0", text, flags=re.IGNORECASE)
    return text.replace("\0", PLAYER)


def _players_in(head: bytes) -> list[str]:
    text = decode(head)
    listed = _MTGO_PLAYERS.search(text)
    return _MTGO_PLAYER.findall(listed[1]) if listed else _ACCOUNT_NAME.findall(text)
