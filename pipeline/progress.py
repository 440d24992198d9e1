"""Progress bars and warnings, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

log = logging.getLogger("draftcal")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[float], None]


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Advance]:
    """Show a long step: a bar on a terminal, one log line elsewhere. Call the result to advance it."""
    log.info("%s", label)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        disable=not (stderr.is_terminal and log.isEnabledFor(logging.INFO)),
    )
    with bar:
        task = bar.add_task("", total=total)
        yield lambda amount: bar.advance(task, amount)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        text = ("warning: " if is_warning else "") + record.getMessage()
        stderr.print(text, style="yellow" if is_warning else None, soft_wrap=True)


def show_progress() -> None:
    """Send draftcal's log to standard error. Without this call, only warnings appear."""
    log.handlers = [_Handler()]
    log.setLevel(logging.INFO)
    log.propagate = False
