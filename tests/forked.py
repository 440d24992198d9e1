"""Runs a module as `python -m` would, in a process that is forked from one that has imported draftcal already.

A command that runs a night spends seconds on imports, and the tests run hundreds.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.preloaded"])


def run_module(module, arguments, environment):
    arguments = [*map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = CONTEXT.Process(target=_run, args=(module, arguments, environment, outputs))
        process.start()
        process.join()
        stdout, stderr = [path.read_text(encoding="utf-8") for path in outputs]
    return subprocess.CompletedProcess([module, *arguments], process.exitcode, stdout, stderr)


def _run(module, arguments, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__")
