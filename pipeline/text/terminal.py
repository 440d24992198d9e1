"""Text for a terminal."""

import io
import signal
import sys
from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_RULED_HEADING = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def printable(line: str) -> str:
    """Spell out control characters: names come from logs, and must not steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def text_table(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = ()) -> str:
    """Lay out cells in columns, as plain text that is never wrapped. The `numeric` columns align to the right."""
    columns = (
        Column(Text(printable(name)), justify="right" if i in numeric else "left", no_wrap=True)
        for i, name in enumerate(header)
    )
    table = Table(*columns, box=_RULED_HEADING, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=1 << 24, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def use_utf8_in_pipes() -> None:
    """Read and write UTF-8 where there is no terminal, since a pipe's own encoding may lack a name's letters."""
    for stream, errors in ((sys.stdin, "replace"), (sys.stdout, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=errors)


def let_ctrl_c_end_reads() -> None:
    """Let Ctrl-C end a wait for input. Call it after polars is imported, which asks for reads to go on."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)
