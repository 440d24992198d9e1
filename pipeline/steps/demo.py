"""A home of generated logs, kept apart from any real ones."""

import shutil
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.exports import credits
from pipeline.home import Home
from pipeline.progress import progress

FOLDER = "draftcal-demo"
NOTICE = credits.GENERATED
CROWD_ERROR = 0.35  # how far the crowd misjudges cards: enough to leave the loop a gap like a real set's
_NOTICE_FILE = "GENERATED.txt"
_SETTINGS = """\
# Change a setting, run `draftcal run` in this folder, and the set is fitted again.
[calibration]
pods = 3000  # fewer than the default, to be quick
"""


def demo_home(root: Path, *, may_use_root: bool) -> Home:
    """`root` if the demo already lives there, or may; otherwise a folder inside it."""
    if (root / _NOTICE_FILE).exists() or (may_use_root and _is_free(root)):
        return Home(root)
    if not _is_free(root / FOLDER):
        raise UsageError(
            f"{root / FOLDER} holds files that are not the demo's. Name a new folder with --home."
        )
    return Home(root / FOLDER)


def is_demo(home: Home) -> bool:
    return (home.root / _NOTICE_FILE).exists()


def mark(home: Home) -> None:
    """Make the folder the demo's home."""
    home.root.mkdir(parents=True, exist_ok=True)
    (home.root / _NOTICE_FILE).write_text(f"{NOTICE}\n", encoding="utf-8")
    if not home.settings_file.exists():
        home.settings_file.write_text(_SETTINGS, encoding="utf-8")


def generate(home: Home) -> None:
    """Write the logs, unless an earlier demo has."""
    from pipeline.demo.files import write_logs
    from pipeline.demo.world import invent_world

    folder, part = home.raw / "generated", home.raw / ".generated"
    if not folder.exists():
        with progress("Inventing a set and its drafters, and writing their logs"):
            shutil.rmtree(part, ignore_errors=True)
            write_logs(part, invent_world(crowd_error=CROWD_ERROR))
            part.rename(folder)


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder / _NOTICE_FILE).exists() or not any(folder.iterdir())
