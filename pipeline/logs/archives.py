"""Opens a file as the documents that it holds: itself, or what is inside gzip, tar and zip."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import numpy as np
from isal import igzip, isal_zlib

from pipeline.errors import RefusedFileError
from pipeline.logs.files import is_passed_over
from pipeline.logs.schema import HEAD_BYTES, Document

MAX_EXPANSION = 500  # bytes unpacked for each byte packed, once past FREE_BYTES
FREE_BYTES = 64 << 20
MAX_LINES_A_BYTE = 2  # packed, once past FREE_LINES. MTGO's logs, the densest, pack about 0.5
FREE_LINES = 1_000_000
MAX_MEMBERS = 200_000
MAX_LAYERS = 4  # a .tar.gz is two
SMALL_MEMBER = 16 << 20  # held in memory, because going back in a gzip means inflating it again

Opener = Callable[[], BinaryIO]
Check = Callable[[int, memoryview], None]

_DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    ValueError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    zlib.error,
    cast(type[Exception], isal_zlib.error),
    igzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@dataclass(frozen=True)
class ArchiveEntry:
    """A document, and where it sits in its file."""

    member: str  # the path inside the archive; empty for the file itself, gzipped or not
    document: Document

    @cached_property
    def head(self) -> bytes:
        """The bytes by which a format is recognised."""
        return _head(self.document.open)


def entries(path: Path) -> Iterator[ArchiveEntry]:
    """Yield the documents in a file. Finish with each before asking for the next.

    A RefusedFileError from a document voids that document. One from this iterator voids the whole file:
    the checksum of a .tar.gz comes after its last member.
    """
    with _refusing("file"):
        size = path.stat().st_size
    unpacker = _Unpacker(FREE_BYTES + MAX_EXPANSION * size, FREE_LINES + MAX_LINES_A_BYTE * size, MAX_MEMBERS)
    yield from unpacker.entries("", Document(path.name, partial(_open_file, path)), layer=0)


@contextmanager
def _refusing(kind: str) -> Iterator[None]:
    """Turn a failure to read into a refusal, without the library's message, which quotes the file."""
    try:
        yield
    except EOFError:
        raise RefusedFileError(f"the {kind} is cut off. Download or copy it again.") from None
    except _DAMAGE:
        raise RefusedFileError(f"the {kind} is damaged or cut off. Download or copy it again.") from None
    except OSError as error:
        raise RefusedFileError(
            f"the {kind} cannot be read ({error.strerror or 'it is damaged'}). "
            "Check its permissions, or copy it again."
        ) from None


def _open_file(path: Path) -> BinaryIO:
    with _refusing("file"):
        return path.open("rb")


def _head(opener: Opener) -> bytes:
    with _refusing("file"), opener() as stream:
        return stream.read(HEAD_BYTES)


def _refuse(message: str) -> BinaryIO:
    raise RefusedFileError(message)


def _too_big() -> RefusedFileError:
    return RefusedFileError(
        f"the archive unpacks to over {MAX_EXPANSION} times its size, far more than any log does. "
        "If you trust it, unpack it yourself."
    )


class _Guarded(io.RawIOBase):
    """An unpacking stream whose every failure is a refusal. `check` is given its position and what it just read."""

    def __init__(self, kind: str, stream: IO[bytes], owned: ExitStack, check: Check | None = None) -> None:
        self._kind = kind
        self._stream = stream
        self._owned = owned
        self._check = check
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _refusing(self._kind):
            count = cast(io.BufferedIOBase, self._stream).readinto(buffer)
        self._position += count
        if self._check:
            self._check(self._position, memoryview(buffer)[:count])
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move by reading, so that skipped bytes are checked too."""
        if whence == io.SEEK_END:
            self._skip_to(1 << 62)
        target = offset if whence == io.SEEK_SET else self._position + offset
        if target < self._position:
            with _refusing(self._kind):
                self._position = self._stream.seek(0)
        self._skip_to(target)
        return self._position

    def _skip_to(self, target: int) -> None:
        while self._position < target and self.read(min(target - self._position, 1 << 20)):
            pass

    def close(self) -> None:
        self._owned.close()
        super().close()


def _open_member(kind: str, opener: Callable[[], Any], check: Check | None = None) -> BinaryIO:
    owned = ExitStack()
    with _refusing(kind):
        return io.BufferedReader(_Guarded(kind, owned.enter_context(opener()), owned, check))


@dataclass
class _Unpacker:
    """Walks one file's layers, which share its limits."""

    bytes_left: int
    lines_left: int  # readers take their time by the line, however short it is
    members_left: int

    def entries(self, member: str, document: Document, layer: int) -> Iterator[ArchiveEntry]:
        entry = ArchiveEntry(member, document)
        if entry.head.startswith(b"\x1f\x8b"):
            inside = self._gzip
        elif entry.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            inside = self._zip
        elif entry.head[257:263] in (b"ustar\0", b"ustar "):
            inside = self._tar
        else:
            yield entry
            return
        if layer == MAX_LAYERS:
            raise RefusedFileError(f"archives are nested over {MAX_LAYERS} deep. Unpack the outer ones.")
        is_empty = True
        for entry in inside(member, document, layer + 1):
            is_empty = False
            yield entry
        if is_empty:
            raise RefusedFileError("the archive holds no files. Pack the logs again.")

    def _spend(self, size: int = 0, members: int = 0) -> None:
        self.bytes_left -= size
        self.members_left -= members
        if self.bytes_left < 0:
            raise _too_big()
        if self.lines_left < 0:
            raise RefusedFileError(
                "the archive unpacks to far more lines than logs of its size hold, so most are blank or "
                "repeated. Unpack it, and remove those lines."
            )
        if self.members_left < 0:
            raise RefusedFileError(f"the archive holds over {MAX_MEMBERS:,} files. Split or unpack it.")

    def _meter(self, *, counts_bytes: bool) -> Check:
        """Make the check that charges what one stream unpacks, once however often it is read."""
        charged = 0

        def check(position: int, block: memoryview) -> None:
            nonlocal charged
            if position > charged:
                fresh = np.frombuffer(block[charged - position :], np.uint8)
                charged = position
                self.lines_left -= int(
                    np.count_nonzero(fresh == ord("\n")) or np.count_nonzero(fresh == ord("\r"))
                )
                self._spend(len(fresh) if counts_bytes else 0)

        return check

    def _member(self, outer: str, path: str, opener: Opener, layer: int) -> Iterator[ArchiveEntry]:
        """Yield a member's documents. One that cannot be opened is still yielded, so that it is refused alone."""
        parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if not parts or any(map(is_passed_over, parts)):
            return
        member = "/".join(filter(None, (outer, *parts)))
        inside = self.entries(member, Document(parts[-1], opener), layer)
        try:
            first = next(inside)
        except RefusedFileError as error:
            self._spend()
            first = ArchiveEntry(member, Document(parts[-1], partial(_refuse, str(error))))
        yield first
        yield from inside

    def _gzip(self, member: str, document: Document, layer: int) -> Iterator[ArchiveEntry]:
        meter = self._meter(counts_bytes=True)

        def check(packed: BinaryIO, position: int, block: memoryview) -> None:
            if position > FREE_BYTES and position > FREE_BYTES + MAX_EXPANSION * packed.tell():
                raise _too_big()
            meter(position, block)

        def inflate() -> BinaryIO:
            owned = ExitStack()
            packed = owned.enter_context(document.open())
            stream = owned.enter_context(igzip.open(packed, "rb"))
            return io.BufferedReader(_Guarded("gzip file", stream, owned, partial(check, packed)))

        return self.entries(member, Document(document.name.removesuffix(".gz"), inflate), layer)

    def _zip(self, member: str, document: Document, layer: int) -> Iterator[ArchiveEntry]:
        with document.open() as stream:
            with _refusing("zip file"):
                archive = zipfile.ZipFile(stream)
            files = [info for info in archive.infolist() if not info.filename.endswith("/")]
            if {"[Content_Types].xml", "mimetype"} & {info.filename for info in files}:
                raise RefusedFileError("this is a spreadsheet or an office document. Save it as CSV or text.")
            self._spend(sum(info.file_size for info in files), len(files))
            for info in files:
                opener = _zip_opener(archive, info, self._meter(counts_bytes=False))
                yield from self._member(member, info.filename, opener, layer)

    def _tar(self, member: str, document: Document, layer: int) -> Iterator[ArchiveEntry]:
        with document.open() as stream:
            with _refusing("tar file"):
                archive = tarfile.TarFile(fileobj=stream, tarinfo=_BoundedTarInfo)
            while True:
                with _refusing("tar file"):
                    info = archive.next()
                if info is None:
                    break
                self._spend(members=1)
                if not info.isfile() or info.issparse():
                    continue
                opener: Opener = partial(_open_member, "tar file", partial(archive.extractfile, info))
                if info.size <= SMALL_MEMBER:
                    with opener() as small:
                        opener = partial(io.BytesIO, small.read())
                yield from self._member(member, info.name, opener, layer)
            _check_tar_end(stream, archive.offset)


def _zip_opener(archive: zipfile.ZipFile, info: zipfile.ZipInfo, check: Check) -> Opener:
    if info.flag_bits & 1:
        return partial(_refuse, "the zip file has a password. Unpack it first.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile bounds only these
        return partial(_refuse, "the zip file uses a method other than Deflate. Unpack it first.")
    return partial(_open_member, "zip file", partial(archive.open, info), check)


class _BoundedTarInfo(tarfile.TarInfo):
    """Refuses a huge long name or extended header, which tarfile would read whole."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (not self.isfile() and self.size > 1 << 20):
            raise tarfile.ReadError
        return super()._proc_member(archive)  # type: ignore[misc]


def _check_tar_end(stream: BinaryIO, end: int) -> None:
    """Refuse a damaged header that tarfile took for the end. Reading on also brings a gzip to its checksum."""
    if stream.tell() < end + tarfile.BLOCKSIZE:
        raise RefusedFileError("the tar file is cut off. Download or copy it again.")
    for tail in iter(lambda: stream.read(1 << 20), b""):
        if tail.strip(b"\0"):
            raise RefusedFileError("the tar file is damaged. Download or copy it again.")
