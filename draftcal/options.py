"""The options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pipeline.home import Home


class PodChoice(StrEnum):
    skilled = "skilled"
    field = "field"


HomeOption = Annotated[
    Path,
    typer.Option(
        "--home", envvar="DRAFTCAL_HOME", file_okay=False, help="The folder with data/ and draftcal.toml."
    ),
]
OfflineOption = Annotated[bool, typer.Option("--offline", envvar="DRAFTCAL_OFFLINE", help="Never download.")]
SetOption = Annotated[
    str, typer.Option("--set", parser=str.upper, metavar="CODE", help="The set's code, such as DSK.")
]
PodOption = Annotated[
    PodChoice, typer.Option("--pod", help="Eight cohort bots (skilled), or the ordinary queue (field).")
]
HERE = Path()


def home_at(folder: Path) -> Home:
    return Home(folder.expanduser().resolve())


SetsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        parser=str.upper,
        metavar="CODE",
        help="Download this set, and calibrate it alone; repeat it for several. The default is every loaded set.",
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Publish even if a gate fails.")]
RefitOption = Annotated[bool, typer.Option("--refit", help="Fit even if nothing has changed.")]
DaskOption = Annotated[
    str | None,
    typer.Option(
        "--dask-scheduler", metavar="ADDRESS", help="Read files and calibrate on this Dask cluster."
    ),
]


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


FormatOption = Annotated[
    str, typer.Option("--format", metavar="forge|xmage|draftmancer", help="The simulator whose file it is.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")]
