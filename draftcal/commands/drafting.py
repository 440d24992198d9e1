"""The commands that seat the bots in a pod, and build decks."""

import datetime as dt
import math
import secrets
import sys
from collections import Counter
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from draftcal.options import (
    HERE,
    DifficultyChoice,
    DifficultyOption,
    DraftOption,
    FoundSetOption,
    HomeOption,
    JsonOption,
    NeverDownloads,
    OverwriteOption,
    PodChoice,
    PodOption,
    SetOption,
)
from pipeline.atomic import atomic_write
from pipeline.decks.options import DeckOptions
from pipeline.errors import DraftcalError, UsageError
from pipeline.home import Home, folder_name
from pipeline.outputs import check_outputs, write_noted
from pipeline.progress import log, stderr

app = typer.Typer()

PersonalitiesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--personality",
        metavar="SEAT=NAME",
        help="Give a seat a personality from draftcal.toml, or a numbered one. NAME alone is for every seat.",
    ),
]
FlatOption = Annotated[bool, typer.Option("--flat", help="Open packs in which every card is equally likely.")]
ReplayOption = Annotated[
    Path | None,
    typer.Option(
        "--replay", metavar="FILE", dir_okay=False, help="Where to write the replay page of the (first) pod."
    ),
]
SeatsOption = Annotated[
    int | None, typer.Option(min=2, max=16, metavar="N", help="Seats in a pod, in place of the set's own.")
]
PackSizeOption = Annotated[
    int | None, typer.Option(min=2, max=40, metavar="N", help="Cards in a pack, in place of the set's own.")
]
CardsPerPickOption = Annotated[
    int | None, typer.Option(min=1, max=40, metavar="N", help="Cards taken at each pick: 2 for Pick-Two.")
]


class DeckFormat(StrEnum):
    arena = "arena"
    mtgo = "mtgo"
    forge = "forge"


@app.command()
def simulate(
    set_code: SetOption,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The .parquet or .csv file to write.")],
    pods: Annotated[
        int, typer.Option(min=1, max=2**31 - 1, help="How many pods to draft.", metavar="N")
    ] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same drafts.", metavar="K")] = 0,
    pod: PodOption = PodChoice.skilled,
    cohort_seat: Annotated[
        bool,
        typer.Option(
            "--cohort-seat", help="Put the cohort's fitted bot in seat 1, as when the field pod is checked."
        ),
    ] = False,
    seats: SeatsOption = None,
    pack_size: PackSizeOption = None,
    cards_per_pick: CardsPerPickOption = None,
    difficulty: DifficultyOption = DifficultyChoice.normal,
    flat: FlatOption = False,
    personality: PersonalitiesOption = None,
    packs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write each pack seen, as .parquet or .csv."),
    ] = None,
    decks: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Also write each seat's deck, as .parquet or .csv."
        ),
    ] = None,
    replay: ReplayOption = None,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Write all-bot drafts, one row for each card taken."""
    from pipeline.play.reshape import ShapeChange
    from pipeline.play.simulate import pod_config, write_picks

    outputs = {"--out": out, "--packs": packs, "--decks": decks, "--replay": replay}
    check_outputs(outputs, Home.at(home), overwrite=overwrite)
    config = pod_config(
        Home.at(home),
        set_code,
        pod.value,
        personality or (),
        is_flat=flat,
        has_cohort_seat=cohort_seat,
        difficulty=difficulty.value,
        change=ShapeChange(seats, pack_size, cards_per_pick),
    )
    first = write_picks(config, pods, seed, out, packs, decks)
    shape = config.boosters.shape
    print(f"Wrote {pods * shape.pod_size * shape.turns:,} picks to {out}")
    if packs:
        print(f"Wrote the packs seen to {packs}")
    if decks:
        print(f"Wrote {pods * shape.pod_size:,} decks to {decks}")
    if replay:
        from pipeline.play.simulate import decks_of, replay_of

        with atomic_write(replay) as new:
            new.write_bytes(replay_of(config, first, decks_of(config, first), seed))
        print(f"Wrote the first pod's replay to {replay}")


@app.command()
def draft(
    set_code: SetOption,
    pod: PodOption = PodChoice.skilled,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="K", help="The same seed gives the same packs and bots.")
    ] = None,
    seats: SeatsOption = None,
    pack_size: PackSizeOption = None,
    cards_per_pick: CardsPerPickOption = None,
    difficulty: DifficultyOption = DifficultyChoice.normal,
    flat: FlatOption = False,
    personality: PersonalitiesOption = None,
    replay: ReplayOption = None,
    forge: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            file_okay=False,
            help="Forge's decks/draft folder, to play the pod's decks there.",
        ),
    ] = None,
    output: Annotated[
        DeckFormat, typer.Option("--format", help="How to print your deck.")
    ] = DeckFormat.arena,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Sit in a pod against the bots, and end with your deck, a replay and every deck for Forge."""
    from draftcal.draft_screen import Screen
    from pipeline.bots.scorer import LivePod
    from pipeline.exports.decklists import MOST_OPPONENTS, WRITERS, new_draft_folder, write_forge_draft
    from pipeline.play.reshape import ShapeChange
    from pipeline.play.simulate import decks_of, pod_config, replay_of
    from pipeline.text.terminal import let_ctrl_c_end_reads, printable

    if any(spec.replace(" ", "").startswith("1=") for spec in personality or ()):
        raise UsageError("Seat 1 is yours. Give --personality to a seat from 2 on.")
    folder = Home.at(home)
    seed = secrets.randbelow(10**6) if seed is None else seed
    config = pod_config(
        folder,
        set_code,
        pod.value,
        personality or (),
        is_flat=flat,
        difficulty=difficulty.value,
        change=ShapeChange(seats, pack_size, cards_per_pick),
    )
    config = replace(config, first_seat=config.rated.bot(pod.value))  # hints are the same at every difficulty
    now = dt.datetime.now()
    forge_folder = forge or (replay.parent if replay else folder.processed / "forge")
    replay = replay or folder.processed / "replays" / f"{folder_name(set_code)}-{now:%Y%m%dT%H%M%S}.html"
    forge_draft = new_draft_folder(forge_folder, f"{set_code} {now:%Y-%m-%d %H%M}")
    check_outputs({"--replay": replay, "--forge": forge_draft / "human.dck"}, folder, overwrite=overwrite)

    live = LivePod(config.bot, config.first_seat, config.boosters, config.personalities, seed)
    log.info("%s, seat 1 of a %s pod of %d, seed %d.", set_code, pod.value, live.shape.pod_size, seed)
    let_ctrl_c_end_reads()
    try:
        Screen(live, config.rated.cards).play()
        cause = None
    except (EOFError, KeyboardInterrupt) as stop:
        stderr.print()
        cause = "The input ended" if isinstance(stop, EOFError) else "Interrupted"
    if not live.is_over:
        for card, copies in Counter(live.pool).items():
            print(copies, printable(config.rated.cards[card].name))
        progress = (
            f"after {live.turn} of {live.shape.turns} cards. For the same packs again, use --seed {seed}."
        )
        if cause:
            raise DraftcalError(f"{cause} {progress}")
        log.info("You left %s", progress)
        return

    finished = live.finished()
    decks = decks_of(config, finished)
    log.info("\nYour deck: %s", printable(decks[0].title))
    missing = decks[0].deck.missing_spells
    if missing:
        log.warning("Your pool is thin, so lands stand in for %d of the spells.", missing)
    print(*map(printable, WRITERS[output.value](decks[0]).splitlines()), sep="\n", flush=True)
    with atomic_write(replay) as new:
        new.write_bytes(replay_of(config, finished, decks, seed, has_person=True))
    log.info("The replay is at %s", replay)
    saved = write_forge_draft(forge_folder, forge_draft.name, decks)
    log.info("All %d decks are in %s", len(decks), saved)
    if not forge:
        log.info("To play them, move that folder into Forge's decks/draft folder.")
    log.info("Forge lists a new draft only after a restart.")
    if len(decks) > 1 + MOST_OPPONENTS:
        log.warning("Forge reads only the first %d opponents of a draft.", MOST_OPPONENTS)


def _weight(flag: str, about: str) -> Any:
    def check(value: float) -> float:
        if math.isnan(value):
            raise typer.BadParameter("expected a number.")
        return value

    return typer.Option(flag, min=0, max=100, callback=check, help=about, rich_help_panel="Weights")


def _colors(text: str) -> str:
    if set(text.upper()) - set("WUBRG"):
        raise typer.BadParameter("expected letters of WUBRG, such as WU.")
    return text.upper()


@app.command()
def deck(
    pool: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            dir_okay=False,
            allow_dash=True,
            help="A list or CSV of cards, or a draft log; - reads standard input.",
        ),
    ] = None,
    set_code: FoundSetOption = None,
    wanted: DraftOption = None,
    sealed: Annotated[
        int | None, typer.Option(min=0, metavar="SEED", help="Open a sealed pool in place of POOL.")
    ] = None,
    packs: Annotated[int, typer.Option(min=1, max=36, help="Packs in that sealed pool.")] = 6,
    flat: Annotated[
        bool, typer.Option("--flat", help="Open packs in which every card is equally likely.")
    ] = False,
    colors: Annotated[str, typer.Option(callback=_colors, help="Keep to these colours, such as WU.")] = "",
    lands: Annotated[int | None, typer.Option(min=10, max=25, help="Play this many lands.")] = None,
    tribe: Annotated[list[str] | None, typer.Option(help="Favour a creature type. Can be repeated.")] = None,
    runners_up: Annotated[
        int, typer.Option(min=0, max=30, help="How many other colour choices to show.")
    ] = 3,
    output: Annotated[
        DeckFormat | None, typer.Option("--format", help="Write a list for this program.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the list here: Forge's for .dck, or else Arena's."),
    ] = None,
    json: JsonOption = False,
    casting: Annotated[float, _weight("--casting-penalty", "For being hard to cast.")] = DeckOptions.casting,
    splash: Annotated[
        float, _weight("--splash-penalty", "For each colour after the second.")
    ] = DeckOptions.splash,
    curve: Annotated[float, _weight("--curve-penalty", "For each card off the curve.")] = DeckOptions.curve,
    roles: Annotated[
        float, _weight("--roles-penalty", "For each missing creature or removal.")
    ] = DeckOptions.roles,
    copies: Annotated[
        float, _weight("--copies-penalty", "For each further copy of a card.")
    ] = DeckOptions.copies,
    synergy: Annotated[float, _weight("--synergy-bonus", "On the fitted synergy.")] = DeckOptions.synergy,
    tribe_bonus: Annotated[
        float, _weight("--tribe-bonus", "For each card of a named tribe.")
    ] = DeckOptions.tribe_bonus,
    pod: PodOption = PodChoice.skilled,
    overwrite: OverwriteOption = False,
    home: HomeOption = HERE,
    offline: NeverDownloads = False,
) -> None:
    """Build the best 40 cards from a draft or sealed pool."""
    from draftcal.deck_output import as_json, summary
    from pipeline.exports.decklists import WRITERS
    from pipeline.play.deck import best_decks, open_sealed, pool_from_file
    from pipeline.release.published import published_pods
    from pipeline.text.terminal import let_ctrl_c_end_reads

    if (pool is None) == (sealed is None):
        raise UsageError("Give either a POOL file, or --sealed SEED to open one.")
    if flat and pool:
        raise UsageError("--flat is for the packs of --sealed. Leave it out when you give a POOL.")
    if json and output and not out:
        raise UsageError("--json and --format would both print. Add --out FILE for the list.")
    folder = Home.at(home)
    if pool:
        let_ctrl_c_end_reads()
        rated, cards = pool_from_file(folder, pool, set_code, wanted)
    elif set_code and wanted is None:
        rated, boosters = published_pods(folder, set_code)
        cards = open_sealed(rated, boosters, packs, sealed or 0, flat)
    else:
        raise UsageError("--sealed needs --set, and takes no --draft.")
    options = DeckOptions(
        colors,
        lands,
        tribe_bonus=tribe_bonus,
        synergy=synergy,
        casting=casting,
        splash=splash,
        copies=copies,
        curve=curve,
        roles=roles,
    )
    decks = best_decks(rated, pod.value, cards, options, tribe or (), 1 + runners_up)
    if out:
        writer = WRITERS[output or (DeckFormat.forge if out.suffix.lower() == ".dck" else DeckFormat.arena)]
        write_noted(folder, out, writer(decks[0]), overwrite, [pool] if pool else [])
    is_list = output and not out
    if output and is_list:
        text = WRITERS[output](decks[0])
    elif json:
        text = as_json(decks, rated.cards)
    else:
        text = summary(decks, rated.cards)
    sys.stdout.write(text)
