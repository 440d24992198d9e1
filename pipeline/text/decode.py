"""Bytes to text. chardet names the encoding, and the standard text streams do all else."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pipeline.errors import RefusedFileError

MAX_LINE = 16 << 20
MAX_TEXT = 256 << 20
SAMPLE_BYTES = 1 << 20  # from the start of a stream, by which its encoding is told

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def encoding_of(data: bytes) -> str:
    """Name a text's codec. What is not Unicode, and has no mark that says so, is cp1252, in which Windows saves."""
    import chardet  # slow to import, and a short command may read no text

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE, no_match_encoding=None)
    return found["encoding"] or ("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "cp1252")


def open_text(stream: BinaryIO) -> io.TextIOWrapper:
    """Wrap a stream to be read as text, with its line ends as they are and no byte-order mark."""
    encoding = encoding_of(stream.read(SAMPLE_BYTES))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, "replace", newline="")


def decode(data: bytes) -> str:
    """Decode a text or its start, leaving no byte-order mark, and `\\n` for every line end."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff").replace("\r\r\n", "\n")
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
