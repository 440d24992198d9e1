"""A command imports only what it uses."""

import re

import pytest

from tests.bots import WORLD
from tests.conftest import run_draftcal
from tests.homes import SET

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("args", "unused"),
    [
        (("--help",), {"prefect", "numba", "numpy", "duckdb"}),
        (("status",), {"prefect", "numba", "scipy"}),
        (("sql", "FROM sets"), {"prefect", "numba", "scipy", "polars"}),
        (("archetypes", "--set", SET), {"prefect", "numba", "scipy", "polars", "duckdb"}),
        (
            ("explain", "--set", SET, "--pack", *WORLD.names[:2]),
            {"prefect", "polars", "duckdb", "scipy.optimize"},
        ),
    ],
    ids=["help", "status", "sql", "archetypes", "explain"],
)
def test_a_command_does_not_import_what_it_does_not_use(args, unused, calibrated_home, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    report = run_draftcal(*args, home=calibrated_home.root).stderr
    imported = set(re.findall(r"^import time:.*\| +(\S+)$", report, re.MULTILINE))
    assert "draftcal.cli" in imported
    assert imported & unused == set()
