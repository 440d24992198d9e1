"""The options of the commands that seat bots at a table."""

from pathlib import Path
from typing import Annotated

import typer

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
