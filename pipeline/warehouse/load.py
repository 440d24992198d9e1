"""Takes files into a warehouse: which are new, which is the newest, and what became of each."""

import difflib
import hashlib
import itertools
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from pipeline.errors import UsageError
from pipeline.logs.files import find_files, recorded_path
from pipeline.memory import release_freed_memory
from pipeline.progress import progress
from pipeline.text.terminal import printable
from pipeline.warehouse.database import Connection, query, registered, transaction
from pipeline.warehouse.rows import REFUSED, next_id, store_files
from pipeline.warehouse.staging import StagedFile, file_hash, reader_versions, recorded_name, stage

FILES_AT_ONCE = 500
PICKS_AT_ONCE = 100_000

_LIST_FILES = "SELECT sha256 FROM files SEMI JOIN list_entries USING (file_id)"
_REFUSED_FILES = """
    SELECT sha256 FROM files JOIN documents USING (file_id) WHERE status = 'refused' AND member = '' AND NOT is_unloaded
"""


@dataclass(frozen=True)
class FileResult:
    """What became of one file, or of one file inside an archive."""

    path: Path
    sha256: str
    is_new: bool  # it was read on this call, has come back, or has a name that was not seen before
    member: str
    status: str
    message: str | None

    @property
    def is_refused(self) -> bool:
        return self.status == REFUSED

    @property
    def name(self) -> str:
        return printable(f"{self.path}: {self.member}" if self.member else str(self.path))


def unread(connection: Connection, hashes: dict[Path, str]) -> dict[str, Path]:
    """Give one path for each content that today's readers have not read, and that is not unloaded.

    It is the one with the longest name, since MTGO puts the set only in the name that it gave the file.
    """
    current = set(reader_versions().values())
    stored = connection.execute("SELECT sha256, readers, is_unloaded FROM files").fetchall()
    done = {sha256 for sha256, readers, is_unloaded in stored if is_unloaded or current.issuperset(readers)}
    paths: dict[str, Path] = {}
    for path, sha256 in hashes.items():
        if sha256 not in done and (sha256 not in paths or len(path.name) > len(paths[sha256].name)):
            paths[sha256] = path
    return paths


def load_files(
    connection: Connection,
    files: Sequence[Path],
    staging: Path,
    cube_name: str | None = None,
    named: Collection[Path] = (),
) -> tuple[FileResult, ...]:
    """Load the files that are new. Those that workers have already staged are not read again.

    `named` are those that the user gave one by one, and not by their folder. With a `cube_name`, one of those can be
    the cube's list. A file that replaces a list where it lay is that cube's list too.
    """
    hashes = {path: file_hash(path) for path in files}
    if not hashes:
        return ()
    names = {path: (sha256, recorded_name(path)) for path, sha256 in hashes.items()}
    new_names = set(names.values()) - set(connection.execute("FROM file_paths").fetchall())
    seen = pa.table(
        {
            "sha256": list(hashes.values()),
            "path": [name for _, name in names.values()],
            "location": [_location(path, staging) for path in hashes],
            "is_named": [path in named for path in hashes],
            "is_new_name": [name in new_names for name in names.values()],
        }
    )
    with registered(connection, "seen", seen):
        with transaction(connection):
            returned = _renew_returned_files(connection)
            connection.execute(query("load/note_locations"))
        given = {sha256: path for path, sha256 in hashes.items() if cube_name and path in named}
        lists = connection.execute(query("load/edited_lists")).fetchall()
        lists = [row for row in lists if row[0] not in given]
        refused = _hashes(connection, _REFUSED_FILES)
        to_read = unread(connection, hashes) | {key: given[key] for key in given.keys() & refused}
        if to_read:
            may_be_lists = {*given, *(row[0] for row in lists), *_hashes(connection, _LIST_FILES)}
            _stage_and_store(connection, to_read, staging, may_be_lists)
        shutil.rmtree(staging, ignore_errors=True)  # what killed runs left
        with transaction(connection):
            connection.execute(
                "INSERT INTO file_paths SELECT DISTINCT sha256, path FROM seen WHERE is_new_name"
            )
            if cube_name:
                sql = "UPDATE files SET cube_name = ? WHERE sha256 IN (SELECT sha256 FROM seen)"
                connection.execute(sql, [cube_name])
            lists += [(sha256, _location(path, staging), cube_name) for sha256, path in given.items()]
            _note_lists(connection, lists, given)
        documents = defaultdict(list)
        for sha256, *document in connection.execute(query("load/file_outcomes")).fetchall():
            documents[sha256].append(document)
    fresh = {*to_read, *returned}
    return tuple(
        FileResult(path, sha256, sha256 in fresh or names[path] in new_names, *document)
        for path, sha256 in hashes.items()
        for document in documents[sha256]
    )


def find_loaded(connection: Connection, path: Path, staging: Path, to_undo: bool) -> set[str]:
    """Give the hashes of the files that a user means by a path, or refuse it.

    What exists matches by content. A file that is gone matches by where it was, by its name, or by the start
    of its hash; `to_undo` prefers those that are unloaded.
    """
    rows = connection.sql(query("load/stored_files"), params=[_location(path, staging)])
    stored = rows.to_arrow_table().to_pylist()
    if path.exists():
        found = set(map(file_hash, find_files([path]))) & {file["sha256"] for file in stored}
        if found:
            return found
        raise UsageError(
            f"{printable(str(path))} holds nothing that was loaded. If it has changed since, "
            "give the sha256 that the table source_files has for it."
        )
    names = {path.name, recorded_path(path.absolute()).rpartition("/")[2]}
    is_hash = re.fullmatch("[0-9a-f]{8,64}", str(path))
    matches = [file for file in stored if file["was_there"]] or [
        file for file in stored if file["path"] in names or (is_hash and file["sha256"].startswith(str(path)))
    ]
    if to_undo:
        matches = [file for file in matches if file["is_unloaded"]] or matches
    found = {file["sha256"] for file in matches}
    if len(found) == 1:
        return found
    if found:
        choices = ", ".join(dict.fromkeys(file["sha256"][:12] for file in matches))
        raise UsageError(
            f"{len(found)} loaded files were named {printable(path.name)}. "
            f"Give the start of one's sha256 in place of the name; oldest first, they are {choices}."
        )
    hint = nearest(min(names, key=len), [file["path"] for file in stored])
    raise UsageError(f"{printable(str(path))} does not exist, and no loaded file had that name.{hint}")


def nearest(text: str, choices: Iterable[str]) -> str:
    """Give a sentence that names the choice most like `text`, to add to a message, or '' if there is none."""
    by_lower = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(text.lower(), by_lower, n=1, cutoff=0)
    return f" The nearest is '{printable(by_lower[found[0]])}'." if found else ""


def _location(path: Path, staging: Path) -> str:
    """Hash where a file lies, as seen from the home: no folder's name is stored, and a home can move."""
    where = path.absolute().parent.resolve() / path.name
    with suppress(ValueError):
        where = where.relative_to(staging.resolve().parents[1])
    return hashlib.sha256(os.fsencode(where)).hexdigest()[:16]


def _hashes(connection: Connection, sql: str) -> set[str]:
    return {sha256 for (sha256,) in connection.execute(sql).fetchall()}


def _note_lists(connection: Connection, files: Sequence[tuple[str, ...]], given: dict[str, Path]) -> None:
    """Make each file that was read as a list its cube's newest. A file is its hash, its location and a cube."""
    lists = _hashes(connection, _LIST_FILES)
    names = [path.name for sha256, path in given.items() if sha256 in lists]
    if len(names) > 1:
        raise UsageError(
            f"A cube has one list, and these were all given for it: {printable(', '.join(names))}. Run the command "
            "again with one of them. A card table or a review goes to `draftcal calibrate --prior`."
        )
    for file in files:
        if file[0] in lists:
            connection.execute(
                query("load/note_list"), dict(zip(("sha256", "location", "cube_name"), file, strict=True))
            )


def _renew_returned_files(connection: Connection) -> list[str]:
    """Make the files that have come back the newest again, and give their hashes."""
    hashes = [sha256 for sha256, _ in connection.execute(query("load/returned_files")).fetchall()]
    for order, sha256 in enumerate(hashes, next_id(connection, "files", "load_order")):
        connection.execute("UPDATE files SET load_order = ? WHERE sha256 = ?", [order, sha256])
    return hashes


def _stage_and_store(
    connection: Connection, paths: dict[str, Path], staging: Path, may_be_lists: Collection[str]
) -> None:
    """Read the files and store their rows. Of those that come together, the last modified is the newest."""
    stats = {sha256: _size_and_time(path) for sha256, path in paths.items()}
    by_age = sorted(paths, key=lambda sha256: stats[sha256][1])
    orders = dict(zip(by_age, itertools.count(next_id(connection, "files", "load_order"))))
    held: list[StagedFile] = []
    picks = 0
    label = "Reading 1 file" if len(paths) == 1 else f"Reading {len(paths):,} files"
    with progress(label, sum(size for size, _ in stats.values())) as advance:
        for count, (sha256, path) in enumerate(paths.items(), 1):
            held.append(stage(path, staging, sha256, sha256 in may_be_lists))
            picks += sum(document.picks for document in held[-1].documents)
            if len(held) == FILES_AT_ONCE or picks >= PICKS_AT_ONCE or count == len(paths):
                store_files(connection, held, orders)
                held = []
                picks = 0
            advance(stats[sha256][0])
    release_freed_memory()


def _size_and_time(path: Path) -> tuple[int, float]:
    try:
        return path.stat().st_size, path.stat().st_mtime
    except OSError:
        return 1, 0
