"""Recognises a log by its content and hands it to its reader."""

from pipeline.errors import RefusedFileError
from pipeline.logs import arena, draftmancer, mtgo, seventeenlands
from pipeline.logs.schema import Reader

READERS: tuple[Reader, ...] = (  # the first to recognise a document reads it
    seventeenlands.DRAFT_READER,
    seventeenlands.GAME_READER,
    mtgo.READER,
    arena.READER,
    draftmancer.READER,
)

_OTHER_ARCHIVES = {
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
    b"\xfd7zXZ": "xz",
    b"BZh9": "bzip2",
    b"\x28\xb5\x2f\xfd": "Zstandard",
}


def reader_for(head: bytes) -> Reader | None:
    return next((reader for reader in READERS if reader.recognises(head)), None)


def unrecognised(head: bytes) -> RefusedFileError:
    """The refusal for a document that nothing reads."""
    if not head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        return RefusedFileError("the file is empty. Copy it again, or remove it.")
    for magic, kind in _OTHER_ARCHIVES.items():
        if head.startswith(magic):
            return RefusedFileError(f"this is a {kind} archive. Unpack it, or pack it as .zip or .gz.")
    return RefusedFileError(
        "the format is not recognised. draftcal reads MTGO, Arena and Draftmancer logs, 17Lands draft and "
        "game files with their header row, and card files. Move other files out of the folder."
    )
