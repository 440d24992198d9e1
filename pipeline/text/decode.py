"""Bytes to text. charset-normalizer tells the encoding, and the standard text streams do the rest."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import charset_normalizer

from pipeline.errors import RefusedFileError

MAX_LINE = 16 << 20
MAX_TEXT = 256 << 20

_BLOCK = 1 << 16
_BLOCKS_SEARCHED = 1024  # for the first that is not ASCII
# Of the encodings that fit, the lowest wins: a few letters of cp1252 are also valid UTF-16.
_RANKS = {"utf_8": 0, "cp1252": 1, "latin_1": 2, "utf_16": 3, "utf_16_le": 3, "utf_16_be": 3}


def _codec_of(data: bytes) -> str:
    """Name the codec of a whole text, such as `utf-8`, `cp1252` or `utf-16`. Plain ASCII is `utf-8`."""
    fitting = charset_normalizer.from_bytes(
        data, steps=1, threshold=2, cp_isolation=list(_RANKS), preemptive_behaviour=False
    )
    return min((fit.encoding for fit in fitting), key=_RANKS.__getitem__, default="utf_8").replace("_", "-")


def encoding_of(data: bytes) -> str:
    """Tell UTF-16, by its codec's name, from `utf-8`, which here stands for every extension of ASCII."""
    return codec if (codec := _codec_of(data)).startswith("utf-16") else "utf-8"


def stream_encoding(stream: BinaryIO) -> str:
    """Name the codec of a stream, by its start and its first stretch that is not ASCII, and rewind it."""
    blocks = islice(iter(partial(stream.read, _BLOCK), b""), _BLOCKS_SEARCHED)
    sample = next(blocks, b"")
    if sample.isascii():
        sample += next((block for block in blocks if not block.isascii()), b"")
    if more := stream.read(_BLOCK):
        sample = whole_characters(sample + more) if len(more) == _BLOCK else sample + more
    stream.seek(0)
    return _codec_of(sample)


def whole_characters(start: bytes) -> bytes:
    """Shorten the start of a file so that it does not end inside a character."""
    return start[: next((end for end in range(len(start) & ~1, 0, -2) if start[end - 1] < 0x80), None)]


def decode(data: bytes) -> str:
    """Decode a whole text, leaving no byte-order mark, and `\\n` for every line end."""
    text = data.decode(_codec_of(data), "replace").lstrip("\ufeff").replace("\r\r\n", "\n")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def read_text(stream: BinaryIO, limit: int = MAX_TEXT) -> str:
    """Read and decode a file of at most `limit` bytes."""
    if len(data := stream.read(limit + 1)) > limit:
        raise RefusedFileError(
            f"it is larger than {size_in_words(limit)}, the limit for this kind of file. Split it."
        )
    return decode(data)


def open_text(stream: BinaryIO) -> io.TextIOWrapper:
    """Wrap a stream to be read as text, with its line ends as they are and no byte-order mark."""
    encoding = stream_encoding(stream)
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, "replace", newline="")


def lines(stream: BinaryIO, max_line: int = MAX_LINE) -> Iterator[str]:
    """Yield a file's lines without their ends, in bounded memory."""
    before = ""
    with open_text(stream) as text:
        for line in iter(partial(text.readline, max_line + 2), ""):
            if len(bare := line.rstrip("\r\n")) > max_line:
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
