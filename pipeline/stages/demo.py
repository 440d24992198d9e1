"""A home of generated logs, kept apart from any real ones."""

import shutil
from pathlib import Path
from statistics import correlation

from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.progress import progress
from pipeline.ratings_file import GENERATED
from pipeline.release.published import published_ratings

SET = "DEMO"
FOLDER = "draftcal-demo"
CROWD_ERROR = 0.35  # how far the crowd misjudges cards: enough to leave the loop a gap like a real set's
_NOTICE_FILE = "GENERATED.txt"
_SETTINGS = """\
# Change a setting, run `draftcal run` in this folder, and the set is fitted again.
[calibration]
pods = 3000  # fewer than the default, to be quick
"""
_CLOSING = """\
APN is the average pick number at which a card is taken. Top-1 is how often the bot makes the human's pick.
{notice}
Here the true ratings are known, and those learnt from the logs correlate with them at {correlation:.2f}.

Open {report}, or try:
  draftcal sql "SELECT card, apn, apn_adjusted FROM card_stats ORDER BY 3 LIMIT 10" --home "{home}"
  draftcal draft --set DEMO --home "{home}"\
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
    (home.root / _NOTICE_FILE).write_text(f"{GENERATED}\n", encoding="utf-8")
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
            write_logs(part, invent_world(SET, crowd_error=CROWD_ERROR))
            part.rename(folder)


def closing_words(home: Home) -> str:
    """What only a demo can check, what the summary's terms mean, and what to try next."""
    report, recovered = home.published(SET) / "report.html", _correlation_with_truth(home)
    return _CLOSING.format(notice=GENERATED, correlation=recovered, report=report, home=home.root)


def _correlation_with_truth(home: Home) -> float:
    from pipeline.demo.world import invent_world

    world, published = invent_world(SET), published_ratings(home, SET)
    truth = dict(zip(world.names, world.skilled.ratings.rating, strict=True))
    found = zip(published.cards, published.bots["skilled"].ratings.rating, strict=True)
    pairs = [(truth[card.name], rating) for card, rating in found if card.name in truth]
    return correlation(*zip(*pairs, strict=True))


def _is_free(folder: Path) -> bool:
    return not folder.exists() or is_demo(Home(folder)) or not any(folder.iterdir())
