"""Recognises a log by its content and hands it to its reader."""

import re

from pipeline.errors import RefusedFileError
from pipeline.logs import arena, draftmancer, mtgo, seventeenlands, tables
from pipeline.logs.schema import Reader
from pipeline.text.decode import decode

READERS: tuple[Reader, ...] = (  # the first to recognise a document reads it
    seventeenlands.DRAFT_READER,
    seventeenlands.GAME_READER,
    tables.READER,
    mtgo.READER,
    arena.READER,
    draftmancer.READER,
)

_JSON_BELOW_A_COMMENT = re.compile(r'(?:\s*+(?://|/\*|#|```).*\n)++[\s\[]*+\{\s*"')
_OTHER_ARCHIVES = {
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
    b"\xfd7zXZ": "xz",
    b"BZh9": "bzip2",
    b"\x28\xb5\x2f\xfd": "Zstandard",
}


def reader_for(head: bytes) -> Reader | None:
    text = decode(head)
    return next((reader for reader in READERS if reader.recognises(text)), None)


def unrecognised(head: bytes) -> RefusedFileError:
    """Return the refusal for a document that nothing reads."""
    if not head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        return RefusedFileError("the file is empty. Copy it again, or remove it.")
    for magic, kind in _OTHER_ARCHIVES.items():
        if head.startswith(magic):
            return RefusedFileError(f"this is a {kind} archive. Unpack it, or pack it as .zip or .gz.")
    if _JSON_BELOW_A_COMMENT.match(decode(head)):
        return RefusedFileError("it has a comment or a code fence above its JSON. Remove it.")
    missing = tables.missing_columns(decode(head))
    if missing:
        return RefusedFileError(missing)
    return RefusedFileError(
        f"the format is not recognised. draftcal reads {', '.join(reader.description for reader in READERS)} "
        "and card files. A table needs its header row. Move other files out of the folder. "
        "A cube's list is loaded by `draftcal ingest LIST --cube NAME`."
    )
