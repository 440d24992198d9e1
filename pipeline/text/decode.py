"""Bytes to text. charset-normalizer tells UTF-16 from the rest, and the standard text streams do all else."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import charset_normalizer

from pipeline.errors import RefusedFileError

MAX_LINE = 16 << 20
MAX_TEXT = 256 << 20
UTF_8 = "utf-8-sig"
AS_CP1252 = "as-cp1252"  # the name of the handler of decoding errors below

_HEAD = 4096
_BYTE_CODECS = ("utf_8", "cp1252", "latin_1")
_CODECS = [*_BYTE_CODECS, "utf_16", "utf_16_le", "utf_16_be"]


def _as_cp1252(error: Any) -> tuple[str, int]:
    """Read bytes that are not UTF-8 as Windows wrote them, wherever in a file they stand."""
    unread = error.object[error.start : error.end]
    return unread.decode("cp1252", "replace") if error.encoding == "utf-8" else "\ufffd", error.end


codecs.register_error(AS_CP1252, _as_cp1252)


def encoding_of(data: bytes) -> str:
    """Name the codec of a text by its start: UTF_8, unless only a UTF-16 fits it."""
    head = data[:_HEAD].ljust(min(len(data) + len(data) % 2, _HEAD))  # so that UTF-16 that is cut off fits
    fits = charset_normalizer.from_bytes(
        head, steps=1, threshold=2, cp_isolation=_CODECS, preemptive_behaviour=False
    )
    names = [fit.encoding for fit in fits]
    return names[0] if names and set(names).isdisjoint(_BYTE_CODECS) else UTF_8


def open_text(stream: BinaryIO) -> io.TextIOWrapper:
    """Wrap a stream to be read as text, with its line ends as they are and no byte-order mark."""
    encoding = encoding_of(stream.read(_HEAD))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, AS_CP1252, newline="")


def decode(data: bytes) -> str:
    """Decode a text or its start, leaving no byte-order mark, and `\\n` for every line end."""
    text = data.decode(encoding_of(data), AS_CP1252).lstrip("\ufeff").replace("\r\r\n", "\n")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def read_text(stream: BinaryIO, limit: int = MAX_TEXT) -> str:
    """Read and decode a file of at most `limit` bytes."""
    return decode(read_bytes(stream, limit))


def read_bytes(stream: BinaryIO, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise RefusedFileError(
            f"it is larger than {size_in_words(limit)}, the limit for this kind of file. Split it."
        )
    return data


def lines(stream: BinaryIO, max_line: int = MAX_LINE) -> Iterator[str]:
    """Yield a file's lines without their ends, in bounded memory."""
    before = ""
    with open_text(stream) as text:
        for line in iter(partial(text.readline, max_line + 2), ""):
            bare = line.rstrip("\r\n")
            if len(bare) > max_line:
                raise line_too_long(max_line)
            if line != "\r\n" or not before.endswith("\r"):  # Arena writes CR CR LF
                yield bare
            before = line


def line_too_long(limit: int) -> RefusedFileError:
    return RefusedFileError(
        f"a line is longer than the limit of {size_in_words(limit)}, so the file is probably damaged. "
        "Get a fresh copy."
    )


def size_in_words(size: int) -> str:
    return f"{size >> 20:,} MB" if size >= 1 << 20 else f"{size:,} bytes"
