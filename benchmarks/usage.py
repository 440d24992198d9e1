"""Runs a command, and measures its CPU time and its peak memory."""

import os
import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    output: str


def measure(*command: object) -> Usage:
    """A child starts with its parent's peak memory, which is why this module imports so little."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, output.strip())
