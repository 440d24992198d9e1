"""The options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pipeline.text.values import parse_set_code


class PodChoice(StrEnum):
    skilled = "skilled"
    field = "field"


class DifficultyChoice(StrEnum):
    easy = "easy"
    normal = "normal"
    hard = "hard"


HomeOption = Annotated[
    Path,
    typer.Option(
        "--home", envvar="DRAFTCAL_HOME", file_okay=False, help="The folder with data/ and draftcal.toml."
    ),
]
OfflineOption = Annotated[bool, typer.Option("--offline", envvar="DRAFTCAL_OFFLINE", help="Never download.")]
NeverDownloads = Annotated[bool, typer.Option("--offline", hidden=True)]  # every command takes the flag
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Let an output replace a file that is yours, or that you edited.")
]
SetOption = Annotated[
    str, typer.Option("--set", parser=parse_set_code, metavar="CODE", help="The set's code, such as DSK.")
]
FoundSetOption = Annotated[
    str | None,
    typer.Option(
        "--set",
        parser=parse_set_code,
        metavar="CODE",
        help="The set's code. A log's set is found without it.",
    ),
]
DraftOption = Annotated[
    str | None,
    typer.Option(
        "--draft", metavar="ID", help="Which draft of the log, by id or number. The default is the latest."
    ),
]
PodOption = Annotated[
    PodChoice, typer.Option("--pod", help="Eight cohort bots (skilled), or the ordinary queue (field).")
]
DifficultyOption = Annotated[
    DifficultyChoice,
    typer.Option(help="Easy bots misjudge cards, and hard ones take the best and never rare-draft."),
]
HERE = Path()
