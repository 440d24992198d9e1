import os
import subprocess
import sys
from pathlib import Path

import pytest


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
    """Run the command in a process of its own, offline."""
    result = subprocess.run(
        [sys.executable, "-m", "draftcal", *map(str, args)],
        env=os.environ | {"DRAFTCAL_HOME": str(home), "DRAFTCAL_OFFLINE": "1", "COLUMNS": "200"},
        capture_output=True,
        text=True,
        **options,
    )
    assert not check or result.returncode == 0, result.stderr
    return result
