"""Downloaded files on disk. Ingest passes over both the `.part` files and the dotfiles made here."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def part_file(path: Path) -> Iterator[Path]:
    """Where to write `path` before renaming it. Whatever is left there is removed."""
    part = path.with_name(f"{path.name}.part")
    try:
        yield part
    finally:
        part.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with part_file(path) as part:
        part.write_text(json.dumps(value, indent=1, sort_keys=True), encoding="utf-8")
        part.replace(path)


def read_json(path: Path, kind: type) -> Any:
    """Empty if the file is missing or damaged, since all that it held can be fetched again."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return kind()
    return value if isinstance(value, kind) else kind()


def receipt_of(path: Path) -> Path:
    """Where to remember what was asked for, and when."""
    return path.with_name(f".{path.name}.json")
