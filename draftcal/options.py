"""The options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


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
NeverDownloads = Annotated[bool, typer.Option("--offline", hidden=True)]  # every command takes the flag
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SetOption = Annotated[
    str, typer.Option("--set", parser=str.upper, metavar="CODE", help="The set's code, such as DSK.")
]
PodOption = Annotated[
    PodChoice, typer.Option("--pod", help="Eight cohort bots (skilled), or the ordinary queue (field).")
]
HERE = Path()
