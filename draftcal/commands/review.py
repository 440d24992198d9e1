"""The command that sets a player's own draft beside the bot."""

from pathlib import Path
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    DraftOption,
    FoundSetOption,
    HomeOption,
    NeverDownloads,
    OverwriteOption,
    PodChoice,
    PodOption,
)
from pipeline.atomic import atomic_write
from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.outputs import check_outputs
from pipeline.progress import log
from pipeline.text.terminal import printable

app = typer.Typer()


@app.command()
def review(
    path: Annotated[
        Path,
        typer.Argument(
            exists=True,
            metavar="LOG",
            help="An Arena, MTGO, Draftmancer or 17Lands log, or a folder of them.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="PAGE", dir_okay=False, help="The HTML file to write.")
    ] = None,
    set_code: FoundSetOption = None,
    wanted: DraftOption = None,
    is_list: Annotated[
        bool, typer.Option("--list", help="List the log's drafts, and write no page.")
    ] = False,
    pod: PodOption = PodChoice.skilled,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Review your own draft beside the bot, as a page."""
    from pipeline.play.own_draft import drafts_in, own_draft
    from pipeline.play.review import review
    from pipeline.report.review import review_page

    folder = Home.at(home)
    if is_list:
        print(*(printable(entry.line) for entry in drafts_in(folder, path)), sep="\n")
        return
    if not out:
        raise UsageError("Name the page to write with --out, such as --out review.html.")
    check_outputs({"--out": out}, folder, [path], overwrite)
    found = review(folder, own_draft(folder, path, set_code, wanted), pod.value)
    with atomic_write(out) as new:
        new.write_bytes(review_page(found).encode())
    for caution in found.cautions:
        log.warning("%s", caution)
    cards = found.rated.cards
    lines = [f"{found.rated.set_code}: {found.agreement.in_words}"]
    if found.leading:
        lines.append("Picks that would have changed your deck:")
    lines += [
        f"  Pack {each.pack_number}, pick {each.pick_number}: you took {cards[each.taken].name}; "
        f"the bot takes {cards[each.best].name}."
        for each in found.leading
    ]
    print(*map(printable, lines), f"Wrote {out}", sep="\n")
