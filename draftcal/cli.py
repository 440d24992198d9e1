"""The `draftcal` command."""

import importlib
import pkgutil
import sys

import typer

from draftcal import commands
from pipeline.errors import DraftcalError, UsageError
from pipeline.progress import show_progress, stderr

app = typer.Typer(
    help="Card ratings that make draft bots pick as skilled humans do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for module in pkgutil.iter_modules(commands.__path__):
    command = importlib.import_module(f"draftcal.commands.{module.name}")
    app.command(context_settings=getattr(command, "CONTEXT", None))(getattr(command, module.name))


def main() -> None:
    show_progress()
    try:
        app(prog_name="draftcal")
    except (DraftcalError, OSError) as error:
        stderr.print(f"error: {error}", style="red", soft_wrap=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
