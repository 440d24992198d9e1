import datetime as dt
import io
import secrets
import sys
from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer

from draftcal.options import (
    HERE,
    FlatOption,
    HomeOption,
    OfflineOption,
    PersonalitiesOption,
    PodChoice,
    PodOption,
    ReplayOption,
    SetOption,
    home_at,
)
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import folder_name
from pipeline.progress import log, stderr


class DeckFormat(StrEnum):
    arena = "arena"
    mtgo = "mtgo"
    forge = "forge"


def draft(
    set_code: SetOption,
    pod: PodOption = PodChoice.skilled,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="K", help="The same seed gives the same packs and bots.")
    ] = None,
    flat: FlatOption = False,
    personality: PersonalitiesOption = None,
    replay: ReplayOption = None,
    output: Annotated[
        DeckFormat, typer.Option("--format", help="How to print your deck.")
    ] = DeckFormat.arena,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Sit in a pod against the bots, and end with your deck and a replay."""
    from draftcal.draft_screen import Screen
    from pipeline.bots.live import LivePod
    from pipeline.exports.decklists import WRITERS
    from pipeline.play.seating import pod_config
    from pipeline.play.simulate import check_writable, decks_of, replacing, replay_of
    from pipeline.text.terminal import printable

    if any(wish.replace(" ", "").startswith("1=") for wish in personality or ()):
        raise UsageError("Seat 1 is yours. Give --personality to a seat from 2 on.")
    place, seed = home_at(home), secrets.randbelow(10**6) if seed is None else seed
    table = pod_config(place, set_code, pod.value, personality or (), is_flat=flat)
    replay = (
        replay
        or place.processed / "replays" / f"{folder_name(set_code)}-{dt.datetime.now():%Y%m%dT%H%M%S}.html"
    )
    check_writable(replay)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")

    live = LivePod(table.bot, table.first_seat, table.boosters, table.personalities, seed)
    log.info("%s, seat 1 of a %s pod of %d, seed %d.", set_code, pod.value, live.shape.pod_size, seed)
    try:
        Screen(live, table.rated.cards).play()
        cause = None
    except (EOFError, KeyboardInterrupt) as stop:
        stderr.print()
        cause = "The input ended" if isinstance(stop, EOFError) else "Interrupted"
    if not live.is_over:
        for card, copies in Counter(live.pool).items():
            print(copies, printable(table.rated.cards[card].name))
        progress = (
            f"after {live.turn} of {live.shape.turns} cards. For the same packs again, use --seed {seed}."
        )
        if cause:
            raise DraftcalError(f"{cause} {progress}")
        log.info("You left %s", progress)
        return

    finished = live.finished()
    decks = decks_of(table, finished)
    log.info("\nYour deck: %s", printable(decks[0].title))
    if missing := decks[0].deck.missing_spells:
        log.warning("Your pool is thin, so lands stand in for %d of the spells.", missing)
    print(*map(printable, WRITERS[output.value](decks[0]).splitlines()), sep="\n", flush=True)
    with replacing(replay) as page:
        page.write(replay_of(table, finished, decks, seed, has_person=True))
    log.info("The replay is at %s", replay)
