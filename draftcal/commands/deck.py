import io
import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, PodChoice, PodOption, SetOption, home_at
from pipeline.decks.options import DeckOptions
from pipeline.errors import UsageError


class Format(StrEnum):
    arena = "arena"
    mtgo = "mtgo"
    forge = "forge"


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


def deck(
    set_code: SetOption,
    pool: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            dir_okay=False,
            allow_dash=True,
            help="A list or CSV of cards; - reads standard input.",
        ),
    ] = None,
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
    output: Annotated[Format | None, typer.Option("--format", help="Write a list for this program.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the list here: Forge's for .dck, or else Arena's."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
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
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Build the best 40 cards from a draft or sealed pool."""
    from draftcal.deck_output import as_json, summary
    from pipeline.exports.decklists import WRITERS
    from pipeline.play.deck import best_decks, open_sealed, pool_from_file
    from pipeline.play.simulate import replacing
    from pipeline.release.published import published_pods

    if (pool is None) == (sealed is None):
        raise UsageError("Give either a POOL file, or --sealed SEED to open one.")
    if flat and pool:
        raise UsageError("--flat is for the packs of --sealed. Leave it out when you give a POOL.")
    if json and output and not out:
        raise UsageError("--json and --format would both print. Add --out FILE for the list.")
    if out and pool and out.exists() and pool.exists() and out.samefile(pool):
        raise UsageError(f"--out would write over the pool, {pool}. Name another file.")
    place = home_at(home)
    rated, boosters = published_pods(place, set_code)
    cards = (
        pool_from_file(place, rated, pool) if pool else open_sealed(rated, boosters, packs, sealed or 0, flat)
    )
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
        writer = WRITERS[output or (Format.forge if out.suffix.lower() == ".dck" else Format.arena)]
        with replacing(out) as stream:
            stream.write(writer(decks[0]).encode())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    is_list = output and not out
    sys.stdout.write(
        WRITERS[output](decks[0])
        if output and is_list
        else (as_json if json else summary)(decks, rated.cards)
    )
