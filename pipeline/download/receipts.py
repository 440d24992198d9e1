"""The small JSON files in which downloads remember what they have."""

import json
from pathlib import Path
from typing import Any

from pipeline.atomic import atomic_write


def write_json(path: Path, value: object) -> None:
    with atomic_write(path) as part:
        part.write_text(json.dumps(value, indent=1, sort_keys=True), encoding="utf-8")


def read_json(path: Path, kind: type) -> Any:
    """Read a JSON file, or give an empty `kind` if it is missing or damaged, since it can be fetched again."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return kind()
    return value if isinstance(value, kind) else kind()


def receipt_of(path: Path) -> Path:
    """Name the dotfile that remembers what was asked for, and when. Ingest passes over it."""
    return path.with_name(f".{path.name}.json")
