"""The analysts' database gives the same answers in DuckDB 1.0 and the latest 1.x, which pip installs here."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import run_draftcal
from tests.homes import SET, rows

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CLIENT = Path(__file__).with_name("duckdb_client.py")

MACRO_CALLS = (
    "FROM card_stats_for()",
    "FROM card_stats_for(min_games := 50, min_win_rate := 0.6, last_days := 9, enough_drafts := 500)",
    "FROM cohort_for()",
    "FROM cohort_for(min_games := 50, since := '2026-01-20', until := '2026-01-28', enough_drafts := 500)",
    "FROM set_drafts_for(from_settings := true)",
    "FROM require_columns('DEMO', true, true)",
    "FROM apn_gaps(set_code = 'DEMO', source = 'mtgo')",
    "FROM pick_order('demo', pair := 'bw')",
    "SELECT in_pack(0.5, 14) AS first",
    "SELECT t_975(9) AS t, wilson(0.6, 50, -1) AS low, pick_error(30, 4, 5) AS se",
)


def documented_queries():
    """Every `sql` block and `draftcal sql "…"` of the manual, for the test's set."""
    manual = "\n".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    )
    queries = re.findall(r'(?:draftcal sql |\.sql\()"([^$"]+)"', manual)
    for block in re.findall(r"(?s)```sql\n(.*?)```", manual):
        queries += [block] if block.startswith("ATTACH") else block.split(";\n")[:-1] or [block]
    return [re.sub("'(DSK|SOS)'", f"'{SET}'", query.strip()) for query in queries]


@pytest.fixture(scope="module")
def folder(eventful_home, tmp_path_factory):
    """Where the manual's queries find the release, and a simulation's picks."""
    folder = tmp_path_factory.mktemp("analyst")
    (folder / "data").symlink_to(eventful_home.root / "data")
    run_draftcal(
        "simulate", "--set", SET, "--pods", 5, "--out", folder / "picks.parquet", home=eventful_home.root
    )
    return folder


@pytest.fixture(scope="module")
def queries(eventful_home):
    names = rows(eventful_home, "SELECT table_name FROM information_schema.tables")
    return [*(f"FROM {name}" for (name,) in names), *MACRO_CALLS, *documented_queries()]


def ask(queries, home, folder, **environment):
    result = subprocess.run(
        [sys.executable, CLIENT, home.database],
        input=json.dumps(queries),
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def expected(queries, eventful_home, folder):
    return ask(queries, eventful_home, folder)[1]


def test_the_queries_cover_every_macro_and_run_in_our_own_duckdb(eventful_home, queries, expected):
    macros = rows(eventful_home, "SELECT DISTINCT function_name FROM duckdb_functions() WHERE NOT internal")
    assert len(macros) >= 5
    assert len(documented_queries()) >= 15
    assert expected["FROM card_stats"]["rows"]
    assert [name for (name,) in macros if not any(f"{name}(" in query for query in queries)] == []
    assert {query: answer for query, answer in expected.items() if "error" in answer} == {}


@pytest.mark.parametrize(
    ("requirement", "version"), [("duckdb==1.0.0", r"1\.0\.0"), ("duckdb<2", r"1\.[1-9].*")]
)
def test_an_old_client_gives_the_same_answers(
    eventful_home, folder, queries, expected, tmp_path, requirement, version
):
    install = ["install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target", tmp_path, requirement]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    found_version, found = ask(queries, eventful_home, folder, PYTHONPATH=str(tmp_path))
    assert re.fullmatch(version, found_version)
    assert {query: answer for query, answer in found.items() if "error" in answer} == {}
    for query, answer in expected.items():
        if re.search("LIMIT|QUALIFY", query):  # where rows tie, a client may keep any of them
            assert found[query]["rows"] == answer["rows"], query
            assert found[query].keys() == answer.keys(), query
        else:
            sums = {
                key: pytest.approx(value, rel=1e-6, abs=1e-6)
                for key, value in answer.items()
                if type(value) is float
            }
            assert found[query] == answer | sums, query
