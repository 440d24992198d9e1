"""The `draftcal` command."""

import atexit
import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from draftcal.commands import analysis, demo, drafting, exports, games, nightly, releases, review
from pipeline.errors import DraftcalError, UsageError
from pipeline.progress import show_progress, stderr
from pipeline.text.terminal import printable, use_utf8_in_pipes

INTERRUPTED = 130  # Typer's exit code after Ctrl-C
BRIEF_COMMANDS = ("explain", "status")  # which end too soon to gain by collecting garbage

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group in (demo, nightly, releases, analysis, exports, drafting, review, games):
    app.add_typer(group.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"draftcal {version('draftcal')}")
        raise typer.Exit


@app.callback()
def draftcal(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Card ratings that make draft bots pick as skilled humans do."""


def main() -> None:
    atexit.register(gc.freeze)  # or Python would search all its objects for cycles on its way out
    if sys.argv[1:] and sys.argv[1] in BRIEF_COMMANDS:
        gc.disable()
    show_progress()
    use_utf8_in_pipes()
    try:
        app(prog_name="draftcal")
    except (DraftcalError, OSError) as error:
        stderr.print("\n".join(map(printable, f"error: {error}".split("\n"))), style="red", soft_wrap=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            stderr.print("Interrupted. Nothing is lost: run the command again to finish it.", style="yellow")
        raise
