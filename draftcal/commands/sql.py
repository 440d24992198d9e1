import io
import sys
from enum import StrEnum
from typing import Annotated

import typer

from draftcal.options import HERE, HomeOption, OfflineOption, home_at


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def sql(
    query: Annotated[str, typer.Argument(help="A DuckDB query, such as 'FROM card_stats'.")],
    output: Annotated[Format, typer.Option("--format", help="How to print the rows.")] = Format.table,
    home: HomeOption = HERE,
    offline: OfflineOption = False,
) -> None:
    """Query the current release."""
    from draftcal.query_output import write_answer

    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a pipe's own encoding may lack the letters of a card's name
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    write_answer(home_at(home).database, query, output.value, sys.stdout)
