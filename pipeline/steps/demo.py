"""A home of generated logs, kept apart from any real ones."""

import shutil
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.progress import progress

FOLDER = "draftcal-demo"
NOTICE = "The demo's cards, drafters and drafts are all generated. They say nothing about real Magic."
_NOTICE_FILE = "GENERATED.txt"


def demo_home(root: Path, *, may_use_root: bool) -> Home:
    """`root` if the demo already lives there, or may; otherwise a folder inside it."""
    if (root / _NOTICE_FILE).exists() or (may_use_root and _is_free(root)):
        return Home(root)
    if not _is_free(root / FOLDER):
        raise UsageError(
            f"{root / FOLDER} holds files that are not the demo's. Name a new folder with --home."
        )
    return Home(root / FOLDER)


def mark(home: Home) -> None:
    home.root.mkdir(parents=True, exist_ok=True)
    (home.root / _NOTICE_FILE).write_text(f"{NOTICE}\n", encoding="utf-8")


def generate(home: Home) -> None:
    """Write the logs, unless an earlier demo has."""
    from pipeline.demo.files import write_logs
    from pipeline.demo.world import invent_world

    folder, part = home.raw / "generated", home.raw / ".generated"
    if not folder.exists():
        with progress("Inventing a set and its drafters, and writing their logs"):
            shutil.rmtree(part, ignore_errors=True)
            write_logs(part, invent_world())
            part.rename(folder)


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder / _NOTICE_FILE).exists() or not any(folder.iterdir())
