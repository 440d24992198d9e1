"""The options of the commands that calibrate."""

from typing import Annotated

import typer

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
