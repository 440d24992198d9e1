"""Progress bars and warnings, on standard error."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from pipeline.errors import DraftcalError
from pipeline.text.terminal import printable

log = logging.getLogger("draftcal")
details = log.getChild("details")  # for Prefect's log, and too many for a terminal
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[float], None]

_columns = (
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
)
_bars = Progress(*_columns, console=stderr, transient=True, redirect_stdout=False)
_bars_lock = threading.Lock()
_stopping = threading.Event()


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Advance]:
    """Log a long step, and show its bar on a terminal. Call the result to advance it."""

    def advance(amount: float) -> None:
        if _stopping.is_set():
            raise DraftcalError("It was interrupted.")
        _bars.advance(bar, amount)

    log.info("%s", label)
    is_shown = stderr.is_terminal and log.isEnabledFor(logging.INFO)
    with _bars_lock:
        bar = _bars.add_task("", total=total)
        if is_shown:
            _bars.start()
    try:
        yield advance
    finally:
        with _bars_lock:
            _bars.remove_task(bar)
            if is_shown and not _bars.tasks:
                _bars.stop()


@contextmanager
def stopping_tasks_on_interrupt() -> Iterator[None]:
    """If a signal ends the block, end the work of other threads too, at its next step of progress."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception):
            _stopping.set()
        raise


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name == details.name:
            return
        text = "\n".join(map(printable, record.getMessage().split("\n")))
        if record.levelno >= logging.WARNING:
            stderr.print(f"warning: {text}", style="yellow", soft_wrap=True)
        else:
            stderr.print(text, soft_wrap=True)


_terminal = _TerminalHandler()


def show_progress() -> None:
    """Send draftcal's log to standard error. Without this call, only warnings appear."""
    log.addHandler(_terminal)
    log.setLevel(logging.INFO)
    log.propagate = False
