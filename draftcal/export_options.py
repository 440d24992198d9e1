"""The options that `export` and `grade` share."""

from typing import Annotated

import typer

FormatOption = Annotated[
    str, typer.Option("--format", metavar="forge|xmage|draftmancer", help="The simulator whose file it is.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")]
