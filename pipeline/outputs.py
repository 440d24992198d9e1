"""Checks the files that a user names as outputs, so that writing them loses nothing."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from pipeline.atomic import atomic_write
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import Home

HEAD_BYTES = 4096
LARGEST_NOTED = 32 << 20  # bytes of a deck list or an export

_PAGE = re.compile(r"<!doctype html>\s(?s:.*?)<title>[^<]* · draftcal</title>".encode())
_RATINGS = re.compile(rb'\{"format_version":\d+,"set_code":')
_TABLE_HEADERS = (
    b"pod,seat,pack_number,pick_number,card",
    b"pod,seat,pack_number,pick_number,card,is_taken",
    b"pod,seat,colors,splash,card,copies,is_sideboard",
    b"pod,seat,opponent,game,colors,outcome,splash,is_on_play,turns,cause",
    b"draft_id,pack_number,pick_number,human_pick,bot_pick,chance,bot_chance",
    b"draft_id,pack_number,pick_number,human_pick,bot_pick,chance,bot_chance,is_fitted",
)


def check_outputs(
    outputs: Mapping[str, Path | None],
    home: Home | None = None,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    overwrite_option: str = "--overwrite",
) -> None:
    """Refuse outputs that would replace an input, a home's data, each other, or a file that draftcal did not write.

    `outputs` has each path under the name of its option, and `inputs` are files and folders. `overwrite` allows the
    last of those, and no other. Nothing is made, so a command calls this before it starts its work.
    """
    inputs = list(inputs)
    options: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is None:
            continue
        earlier = options.setdefault(path.resolve(), option)
        if earlier != option:
            raise UsageError(f"{earlier} and {option} name the same file. Give each a name of its own.")
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not an ordinary file. Name another.")
        is_foreign = path.exists() and not _is_replaceable(path, home)
        if _is_input(path, inputs, is_foreign):
            raise UsageError(f"{option} would write over {path}, which the command reads. Name another file.")
        for each in _homes_around(path, home):
            if _is_data_of(each, path, is_foreign):
                raise UsageError(
                    f"{option} names {path}, which is among the data of the home {each.root}. Name another place."
                )
        if is_foreign and not overwrite:
            raise UsageError(
                f"{option} would write over {path}, which draftcal did not write, or which has been edited. "
                f"Name another file, or give {overwrite_option}."
            )
        _check_writable(path)


def is_page_or_table(path: Path) -> bool:
    """Tell whether a file is one of the pages or tables that draftcal's commands write."""
    try:
        head = _head(path, HEAD_BYTES)
    except OSError:  # which whoever reads the file reports
        return False
    if head.startswith(b"PAR1"):
        return _parquet_header(path) in _TABLE_HEADERS
    return bool(_PAGE.match(head)) or head.partition(b"\n")[0] in _TABLE_HEADERS


def write_noted(home: Home, out: Path, text: str, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Write a file that users edit, such as a deck list. Its hash is noted, so it is replaced only while unedited."""
    content = text.encode()
    is_unchanged = out.is_file() and _head(out, len(content) + 1) == content
    check_outputs({"--out": out}, home, inputs, overwrite or is_unchanged)
    with atomic_write(out) as new:
        new.write_bytes(content)
    with suppress(OSError):  # a reader may have no right to write in the home
        home.outputs.mkdir(exist_ok=True)
        _note(home, content).touch()


def _note(home: Home, content: bytes) -> Path:
    return home.outputs / hashlib.sha256(content).hexdigest()


def _is_replaceable(path: Path, home: Home | None) -> bool:
    """Tell whether a file is empty, or is one that draftcal wrote."""
    content = _head(path, LARGEST_NOTED)
    if not content or is_page_or_table(path) or _RATINGS.match(content):
        return True
    return home is not None and _note(home, content).exists()


def _is_input(path: Path, inputs: Iterable[Path], is_foreign: bool) -> bool:
    """Tell whether a file is an input, or is read with the folder that holds it."""
    if not path.exists():
        return False
    for source in filter(Path.exists, inputs):
        if source.samefile(path) or (is_foreign and _is_within(path, source)):
            return True
    return False


def _homes_around(path: Path, home: Home | None) -> list[Home]:
    """List the command's own home, and any other in which the path lies."""
    around = [Home(folder) for folder in path.resolve().parents if Home(folder).warehouse.exists()]
    return [home, *around] if home else around


def _is_data_of(home: Home, path: Path, is_foreign: bool) -> bool:
    """Tell whether a path is one that the home manages, or is of any file under data/ but an earlier output."""
    if any(_is_within(path, managed) for managed in home.managed):
        return True
    return is_foreign and any(_is_within(path, folder) for folder in (home.raw, home.processed))


def _is_within(path: Path, folder: Path) -> bool:
    """Tell whether a path, or the file that it links to, is a folder or lies in it."""
    places = (path.resolve(), path.parent.resolve() / path.name)
    return any(place.is_relative_to(folder.resolve()) for place in places)


def _check_writable(path: Path) -> None:
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise DraftcalError(
            f"Cannot write {path} ({error.strerror}). Name a file in another folder."
        ) from error


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as stream:
        return stream.read(size)


def _parquet_header(path: Path) -> bytes:
    """Give a Parquet file's columns as a CSV's first line, or nothing if it is damaged."""
    import pyarrow.parquet

    try:
        with path.open("rb") as stream:
            return ",".join(pyarrow.parquet.read_schema(stream).names).encode()
    except (pyarrow.ArrowException, OSError):
        return b""
