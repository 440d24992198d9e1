"""Reads a file into Arrow files, under its hash and the readers' versions. It needs no database."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, fields, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa

from pipeline.atomic import atomic_write
from pipeline.cards.card import Card, GameFacts
from pipeline.cards.cube_list import MAX_BYTES, read_cube_list
from pipeline.cards.files import CARD_READERS, CardReader, card_reader_for
from pipeline.cards.names import Printing
from pipeline.errors import DraftcalError, RefusedFileError
from pipeline.logs.archives import ArchiveEntry, entries
from pipeline.logs.files import recorded_path
from pipeline.logs.read import READERS, reader_for, unrecognised
from pipeline.logs.schema import LIST_ENTRIES, NOTES, PICKS, Batch, Rows, TableSpec, batch_of
from pipeline.text.decode import read_text

UNREADABLE = ""  # in place of the hash of a file that cannot be opened
MAX_NOTES = 5
LIST_FORMAT = "cube-list"
LIST_VERSION = 4

PRINTINGS = TableSpec(
    "printings",
    pa.schema(
        [(field.name, pa.float64() if field.type is float else pa.string()) for field in fields(Card)]
        + [("source", pa.string()), ("arena_id", pa.int64())]
        + [("is_booster", pa.bool_()), ("printed_name", pa.string())]
        + [("is_joke", pa.bool_()), ("is_deck_only", pa.bool_())]
        + [(field.name, pa.string()) for field in fields(GameFacts)]
    ),
)

_MANIFEST = "documents.json"
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


@dataclass(frozen=True)
class StagedDocument:
    member: str = ""  # its name inside an archive, with players' names struck out
    format: str | None = None
    is_refused: bool = False
    message: str | None = None
    rows_set_aside: int = 0
    picks: int = 0
    tables: tuple[str, ...] = ()


@dataclass(frozen=True)
class StagedFile:
    sha256: str
    folder: Path
    documents: tuple[StagedDocument, ...]
    readers: tuple[str, ...]  # those of `reader_versions` that the outcome depends on

    def batches(self, number: int, table: TableSpec) -> Iterator[pa.RecordBatch]:
        """Read one document's rows of one table, a bounded number at a time."""
        if table.name in self.documents[number].tables:
            with pa.OSFile(str(_table_file(self.folder, number, table.name))) as file:
                reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
                yield from map(reader.get_batch, range(reader.num_record_batches))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def reader_versions() -> dict[str | None, str]:
    """Name each format's reader and version. None stands for all of them, since a refusal depends on all."""
    versions: dict[str | None, str] = {r.format: f"{r.format} {r.version}" for r in READERS}
    versions |= {r.format: f"{r.format} {r.version}" for r in CARD_READERS}
    versions[LIST_FORMAT] = f"{LIST_FORMAT} {LIST_VERSION}"
    return versions | {None: hashlib.sha256(repr(sorted(versions.values())).encode()).hexdigest()[:12]}


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return UNREADABLE


def recorded_name(path: Path) -> str:
    """Give the file's name as it may be stored: without folders, since any can be named for a player."""
    try:
        head = next(entry.head for entry in entries(path))
    except RefusedFileError:
        head = b""
    return _last_part(path, head)


def stage_ahead(path: Path, staging: Path) -> None:
    """Stage a file for a later `stage` to find. Several processes can do so in one folder."""
    folder = _folder(staging, file_hash(path))
    if _read_manifest(folder) is None:
        with _disk_errors(staging):
            try:
                with atomic_write(folder) as new:
                    documents = [asdict(document) for document in _stage_documents(path, new)]
                    (new / _MANIFEST).write_text(json.dumps(documents), encoding="utf-8")
            except OSError:
                if _read_manifest(folder) is None:  # else another worker had a copy of the file
                    raise


def stage(path: Path, staging: Path, sha256: str, may_be_list: bool = False) -> StagedFile:
    """Stage a file for this process to load, unless it was staged ahead.

    Almost any text can be a cube's list, so a file that no reader recognises is read as one only if it `may_be_list`.
    """
    folder = _folder(staging, sha256)
    versions = reader_versions()
    documents = None if may_be_list else _read_manifest(folder)
    if documents is None:
        with _disk_errors(staging):
            documents = _stage_documents(path, folder, may_be_list)
    readers = {versions[None if document.is_refused else document.format] for document in documents}
    return StagedFile(sha256, folder, documents, tuple(sorted(readers)))


def _folder(staging: Path, sha256: str) -> Path:
    return staging / f"{sha256}-{reader_versions()[None]}"


@contextmanager
def _disk_errors(staging: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DraftcalError(
            f"Cannot write to {staging} ({error.strerror or error}). Free some disk space, "
            "and run again: what was loaded before is safe."
        ) from error


def _read_manifest(folder: Path) -> tuple[StagedDocument, ...] | None:
    try:
        listed = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return tuple(StagedDocument(**entry | {"tables": tuple(entry["tables"])}) for entry in listed)


def _stage_documents(path: Path, folder: Path, may_be_list: bool = False) -> tuple[StagedDocument, ...]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return tuple(
            _stage_entry(entry, path, folder, number, may_be_list)
            for number, entry in enumerate(entries(path))
        )
    except RefusedFileError as error:
        return (StagedDocument(is_refused=True, message=_sentence(str(error))),)


def _stage_entry(
    entry: ArchiveEntry, path: Path, folder: Path, number: int, may_be_list: bool
) -> StagedDocument:
    document = StagedDocument(member=entry.member and _last_part(path / entry.member, b""))
    try:
        document = StagedDocument(member=entry.member and _last_part(path / entry.member, entry.head))
        card_reader = card_reader_for(entry.head)
        reader = None if card_reader else reader_for(entry.head)
        if card_reader:
            document = replace(document, format=card_reader.format)
            batches = _cards(card_reader, entry)
        elif reader:
            document = replace(document, format=reader.format)
            batches = reader.read(entry.document)
        elif may_be_list and not entry.member:
            document = replace(document, format=LIST_FORMAT)
            batches = _cube_list(entry)
        else:
            raise unrecognised(entry.head)
        return _write(batches, document, folder, number)
    except RefusedFileError as error:
        message = _sentence(str(error))
    except (OSError, MemoryError):
        raise
    except Exception as error:  # its text could quote a login ticket, so only its kind is kept
        message = f"The reader failed with {type(error).__name__}. Please report this as a bug."
    return replace(document, is_refused=True, message=message)


def _write(batches: Iterable[Batch], document: StagedDocument, folder: Path, number: int) -> StagedDocument:
    notes = []
    picks = 0
    writers: dict[str, pa.RecordBatchFileWriter] = {}
    with ExitStack() as stack:
        for batch in batches:
            name = batch.table.name
            if batch.table is NOTES:
                notes += batch.rows.to_pylist()
            elif len(batch.rows):
                if name not in writers:
                    file = stack.enter_context(pa.OSFile(str(_table_file(folder, number, name)), "wb"))
                    writer = pa.ipc.new_file(file, batch.table.schema, options=_COMPRESSED)
                    writers[name] = stack.enter_context(writer)
                writers[name].write_batch(batch.rows)
                picks += len(batch.rows) if batch.table is PICKS else 0
    messages = list(dict.fromkeys(_sentence(note["message"]) for note in notes))
    return replace(
        document,
        message=" ".join(messages[:MAX_NOTES]) or None,
        rows_set_aside=sum(note["rows_set_aside"] or 0 for note in notes),
        picks=picks,
        tables=tuple(writers),
    )


def _cards(reader: CardReader, entry: ArchiveEntry) -> Iterator[Batch]:
    good = bad = 0
    with entry.document.open() as stream:
        found = reader.read(stream)
        for some in iter(lambda: list(islice(found, 10_000)), []):
            rows = [_printing_row(printing) for printing in some if printing]
            good += len(rows)
            bad += len(some) - len(rows)
            yield Batch(PRINTINGS, pa.RecordBatch.from_pylist(rows, PRINTINGS.schema))
    if bad > good:
        raise RefusedFileError(f"{bad:,} of its {good + bad:,} entries are not cards. Download it again.")
    if bad:
        message = f"Entries set aside, for a missing name or a field of the wrong kind: {bad:,}."
        yield batch_of(NOTES, message=[message], rows_set_aside=[bad])


def _cube_list(entry: ArchiveEntry) -> Iterator[Batch]:
    with entry.document.open() as stream:
        listed = read_cube_list(read_text(stream, MAX_BYTES))
        rows = Rows()
    for each in listed.entries:
        rows.add(LIST_ENTRIES, **vars(each) | {"card": rows.card(each.card)})
    for card in listed.facts:
        facts = vars(card) | vars(listed.game_facts.get(card.name, GameFacts()))
        rows.add(PRINTINGS, **facts, source="custom" if listed.is_custom else "log", printed_name="")
    for note in listed.notes:
        rows.note(note)
    return rows.flush()


def _printing_row(printing: Printing) -> dict[str, object]:
    return vars(printing.card) | vars(printing.game_facts) | vars(printing)


def _table_file(folder: Path, number: int, table: str) -> Path:
    return folder / f"{number}.{table}.arrow"


def _last_part(path: Path, head: bytes) -> str:
    return recorded_path(path.absolute(), head).rpartition("/")[2]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
