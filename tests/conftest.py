import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.forked import run_module

# The commands that are slow to start. The tests of the flow, the demo and the API still start each from nothing.
FORKED = {
    "calibrate",
    "deck",
    "diff",
    "evaluate",
    "export",
    "grade",
    "ingest",
    "match",
    "playtest",
    "review",
    "rollback",
    "simulate",
    "unload",
}


@pytest.fixture(scope="session")
def real_data():
    """The folder of real drafts, which the project does not ship."""
    folder = os.environ.get("DRAFTCAL_TEST_DATA")
    if not folder:
        pytest.skip("DRAFTCAL_TEST_DATA is not set, so there are no real drafts to test on")
    if not Path(folder).is_dir():
        pytest.fail(f"DRAFTCAL_TEST_DATA names {folder}, which is not a folder")
    return Path(folder).resolve()


def run_draftcal(*args, home, check=True, **options):
    """Run the command in a process of its own, offline. With options, that is a new interpreter."""
    environment = os.environ | {"DRAFTCAL_HOME": str(home), "DRAFTCAL_OFFLINE": "1", "COLUMNS": "200"}
    if args and args[0] in FORKED and not options:
        result = run_module("draftcal", args, environment)
    else:
        command = [sys.executable, "-m", "draftcal", *map(str, args)]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stderr
    return result
