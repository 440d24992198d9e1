"""Bytes to text, whatever the encoding and the line ends.

UTF-16 is told by its byte-order mark or its zero bytes. Anything else is read as UTF-8, and a byte that is
not UTF-8 as cp1252. So decoding never fails, and needs no second pass.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from pipeline.errors import RefusedFileError

MAX_LINE = 16 << 20
MAX_TEXT = 256 << 20

_BLOCK = 1 << 16
_CP1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]
_LINE_END = re.compile(r"\r\r\n|\r\n?")  # Arena writes CR CR LF


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _CP1252[error.object[error.start]], error.start + 1


codecs.register_error("as-cp1252", _as_cp1252)


def encoding_of(head: bytes) -> str:
    """`utf-8`, `utf-16-le` or `utf-16-be`, from a file's first bytes."""
    evens, odds = head[:256:2], head[1:256:2]
    if head.startswith(codecs.BOM_UTF16_LE) or odds.count(0) > len(odds) / 2 > evens.count(0):
        return "utf-16-le"
    if head.startswith(codecs.BOM_UTF16_BE) or evens.count(0) > len(evens) / 2 > odds.count(0):
        return "utf-16-be"
    return "utf-8"


def _decoder(head: bytes) -> codecs.IncrementalDecoder:
    encoding = encoding_of(head)
    return codecs.getincrementaldecoder(encoding)("as-cp1252" if encoding == "utf-8" else "replace")


def decode_fragment(data: bytes) -> str:
    """A part of a file that is not UTF-16, such as one cell."""
    return data.decode("utf-8", "as-cp1252")


def decode(data: bytes) -> str:
    """A whole file or its first bytes, with no byte-order mark and with `\\n` for every line end."""
    return _with_newlines(_decoder(data).decode(data, final=True).lstrip("\ufeff"))


def read_text(stream: BinaryIO, limit: int = MAX_TEXT) -> str:
    """The whole of a file of at most `limit` bytes, as `decode` gives it."""
    data = bytearray()
    while block := stream.read(_BLOCK):
        data += block
        if len(data) > limit:
            raise RefusedFileError(
                f"it is larger than {size_in_words(limit)}, the limit for this kind of file. Split it."
            )
    return decode(bytes(data))


def pieces(stream: BinaryIO) -> Iterator[str]:
    """A file's text in pieces of bounded size, with its line ends as they are."""
    block = stream.read(_BLOCK)
    decoder = _decoder(block)
    yield decoder.decode(block).lstrip("\ufeff")
    while block := stream.read(_BLOCK):
        yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def lines(stream: BinaryIO, max_line: int = MAX_LINE) -> Iterator[str]:
    """A file's lines, without their ends, in bounded memory."""
    started: list[str] = []
    length, held = 0, ""
    for piece in chain(pieces(stream), [None]):
        text, held = held + (piece or ""), ""
        if piece is not None and text.endswith("\r"):  # the LF may be in the next piece
            cut = -2 if text.endswith("\r\r") else -1
            text, held = text[:cut], text[cut:]
        *ended, rest = _with_newlines(text).split("\n")
        if ended:
            ended[0] = "".join([*started, ended[0]])
            started, length = [], 0
        started.append(rest)
        length += len(rest)
        if max([length, *map(len, ended)]) > max_line:
            raise line_too_long(max_line)
        yield from ended
    if length:
        yield "".join(started)


def line_too_long(limit: int) -> RefusedFileError:
    return RefusedFileError(
        f"a line is longer than the limit of {size_in_words(limit)}, so the file is probably damaged. "
        "Get a fresh copy."
    )


def size_in_words(size: int) -> str:
    return f"{size >> 20:,} MB" if size >= 1 << 20 else f"{size:,} bytes"


def _with_newlines(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text
