"""The demo: a night on generated logs, in a home of its own."""

from statistics import correlation

import typer

from draftcal.options import HERE, HomeOption, NeverDownloads
from pipeline.atomic import atomic_write
from pipeline.credit import GENERATED
from pipeline.errors import UsageError
from pipeline.home import SITE, Home
from pipeline.progress import progress

app = typer.Typer()

SET = "DEMO"
FOLDER = "draftcal-demo"
CROWD_ERROR = 0.35  # how far the crowd misjudges cards: enough to leave the loop a gap like a real set's
_SETTINGS = """\
# Change a setting, run `draftcal run` in this folder, and the set is fitted again.
[calibration]
pods = 3000  # fewer than the default, to be quick
"""
_CLOSING = """\
APN is the average pick number at which a card is taken. Top-1 is how often the bot makes the human's pick.
{notice}
Here the true ratings are known, and those learnt from the logs correlate with them at {correlation:.2f}.

Open {report},
draft against the bots at {draft_page}, or try:
  draftcal sql "FROM pick_order('DEMO') LIMIT 10" --home "{home}"
  draftcal draft --set DEMO --home "{home}"\
"""


@app.command()
def demo(context: typer.Context, home: HomeOption = HERE, offline: NeverDownloads = False) -> None:
    """Run the nightly flow on a generated set, with no network.

    It works in a new folder, draftcal-demo, or in the one that --home names if that is empty.
    """
    from flows.launch import run_once
    from pipeline.demo.files import write_logs
    from pipeline.demo.world import invent_world
    from pipeline.release.ledger import locked
    from pipeline.release.published import published_ratings

    source = context.get_parameter_source("home")
    world = invent_world(SET, crowd_error=CROWD_ERROR)
    folder = _demo_home(Home.at(home), may_use_it=source is not None and source.name == "COMMANDLINE")
    folder.root.mkdir(parents=True, exist_ok=True)
    folder.demo_notice.write_text(f"{GENERATED}\n", encoding="utf-8")
    if not folder.settings_file.exists():
        folder.settings_file.write_text(_SETTINGS, encoding="utf-8")
    with locked(folder):
        logs = folder.raw / "generated"
        if not logs.exists():
            with (
                progress("Inventing a set and its drafters, and writing their logs"),
                atomic_write(logs) as new,
            ):
                write_logs(new, world)
        run_once(folder, (), {"offline": True}, is_local=True)

    truth = dict(zip(world.names, world.skilled.ratings.rating, strict=True))
    rated = published_ratings(folder, SET)
    found = zip(rated.cards, rated.bot().ratings.rating, strict=True)
    recovered = correlation(
        *zip(*[(truth[c.name], rating) for c, rating in found if c.name in truth], strict=True)
    )
    report = folder.published(SET) / "report.html"
    draft_page = folder.current / SITE / SET / "draft.html"
    closing = _CLOSING.format(
        notice=GENERATED, correlation=recovered, report=report, draft_page=draft_page, home=folder.root
    )
    print(f"\n{closing}")


def _demo_home(home: Home, *, may_use_it: bool) -> Home:
    """Give `home` if the demo already lives there, or may; and otherwise a folder inside it."""
    if home.demo_notice.exists() or (may_use_it and _is_free(home)):
        return home
    inner = Home(home.root / FOLDER)
    if not _is_free(inner):
        raise UsageError(f"{inner.root} holds files that are not the demo's. Name a new folder with --home.")
    return inner


def _is_free(home: Home) -> bool:
    return not home.root.exists() or home.demo_notice.exists() or not any(home.root.iterdir())
