"""Takes files into a warehouse: which are new, staging and loading them, and what became of each."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from pipeline.progress import progress
from pipeline.warehouse.database import Connection, insert, query, registered, transaction
from pipeline.warehouse.loader import REFUSED, load
from pipeline.warehouse.staging import (
    StagedFile,
    file_hash,
    reader_versions,
    recorded_name,
    stage,
)

FILES_AT_ONCE = 500
PICKS_AT_ONCE = 100_000


@dataclass(frozen=True)
class FileResult:
    """What became of one file, or of one file inside an archive."""

    path: Path
    member: str
    format: str | None
    status: str
    message: str | None
    drafts: int
    picks: int
    rows_set_aside: int
    is_new: bool  # it was read on this call, or has a name that was not seen before

    @property
    def is_refused(self) -> bool:
        return self.status == REFUSED

    @property
    def name(self) -> str:
        return f"{self.path}: {self.member}" if self.member else str(self.path)


def unread(connection: Connection, hashes: dict[Path, str]) -> dict[str, Path]:
    """One path for each content that today's readers have not read.

    It is the one with the longest name, since MTGO puts the set only in the name that it gave the file.
    """
    current = set(reader_versions().values())
    stored = connection.execute("SELECT sha256, readers FROM files").fetchall()
    done = {sha256 for sha256, readers in stored if current.issuperset(readers)}
    paths: dict[str, Path] = {}
    for path, sha256 in hashes.items():
        if sha256 not in done and (sha256 not in paths or len(path.name) > len(paths[sha256].name)):
            paths[sha256] = path
    return paths


def load_files(
    connection: Connection, files: Sequence[Path], staging: Path, cube_name: str | None = None
) -> tuple[FileResult, ...]:
    """Load the files that are new. Those that workers have already staged are not read again."""
    hashes = {path: file_hash(path) for path in files}
    to_read = unread(connection, hashes)
    if to_read:
        _stage_and_load(connection, to_read, staging)
    shutil.rmtree(staging, ignore_errors=True)  # what killed runs left
    names = {path: (sha256, recorded_name(path)) for path, sha256 in hashes.items()}
    new_names = set(names.values()) - set(connection.execute("FROM file_paths").fetchall())
    wanted = pa.table({"sha256": pa.array(set(hashes.values()), pa.string())})
    with transaction(connection), registered(connection, "wanted", wanted):
        _add_names(connection, new_names)
        if cube_name:
            connection.execute("UPDATE files SET cube_name = ? WHERE sha256 IN (FROM wanted)", [cube_name])
        documents = defaultdict(list)
        for sha256, *document in connection.execute(query("load/file_outcomes")).fetchall():
            documents[sha256].append(document)
    return tuple(
        FileResult(path, *document, is_new=sha256 in to_read or names[path] in new_names)  # type: ignore[misc]
        for path, sha256 in hashes.items()
        for document in documents[sha256]
    )


def _stage_and_load(connection: Connection, paths: dict[str, Path], staging: Path) -> None:
    sizes = {sha256: _size(path) for sha256, path in paths.items()}
    held: list[StagedFile] = []
    picks = 0
    with progress(f"Reading {len(paths):,} file{'s' * (len(paths) > 1)}", sum(sizes.values())) as advance:
        for count, (sha256, path) in enumerate(paths.items(), 1):
            held.append(stage(path, staging, sha256))
            picks += sum(document.picks for document in held[-1].documents)
            if len(held) == FILES_AT_ONCE or picks >= PICKS_AT_ONCE or count == len(paths):
                load(connection, held)
                held, picks = [], 0
            advance(sizes[sha256])
    pa.default_memory_pool().release_unused()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 1


def _add_names(connection: Connection, names: Iterable[tuple[str, str]]) -> None:
    if rows := [{"sha256": sha256, "path": name} for sha256, name in sorted(names)]:
        insert(connection, "file_paths", pa.Table.from_pylist(rows))
