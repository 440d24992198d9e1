import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs.data_dictionary import dictionary
from draftcal.query_output import write_answer
from pipeline.settings import SetSettings, Settings
from pipeline.warehouse.database import open_release_database
from tests.homes import rows
from tests.pages import NUDGED, SLEEPER

pytestmark = pytest.mark.slow


ROOT = Path(__file__).parents[2]


def doc(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


QUERIES = dict(re.findall(r"(?ms)^## (.*?)$.*?^```sql\n(.*?)^```", doc("queries.md")))


def answer(home, title):
    """What `draftcal sql` gives for the query under that heading."""
    printed = io.StringIO()
    write_answer(home.database, QUERIES[title], "json", printed)
    return json.loads(printed.getvalue())


def test_the_data_dictionary_is_current(eventful_home):
    with open_release_database(eventful_home.database) as release:
        assert dictionary(release) == doc("data-dictionary.md"), (
            "Run: python -m docs.data_dictionary > docs/data-dictionary.md"
        )


def test_every_check_is_explained(eventful_home):
    """In the manual, `pair_share_<pair>` stands for a series."""
    explained = [
        re.sub(r"<\w+>", r"\\w+", name)
        for name in re.findall(r"`([\w<>]+)`", doc("report.md") + doc("method.md"))
    ]
    names = [name for (name,) in rows(eventful_home, "SELECT DISTINCT name FROM checks")]
    assert len(names) > 40
    assert [name for name in names if not re.fullmatch("|".join(explained), name)] == []


def test_no_worked_query_is_missed():
    assert len(QUERIES) == doc("queries.md").count("```sql")
    assert len(QUERIES) >= 10


@pytest.mark.parametrize("title", QUERIES)
def test_a_worked_query_gives_rows_and_fills_every_column(eventful_home, title):
    found = answer(eventful_home, title)
    assert found
    assert [column for column in found[0] if all(row[column] is None for row in found)] == []


def test_the_worked_queries_find_what_was_planted(eventful_home):
    assert answer(eventful_home, "Movers since the last run")[0]["card"] == NUDGED
    assert SLEEPER in [row["card"] for row in answer(eventful_home, "Cards that win but go late")]


def test_the_worked_apn_is_the_published_one(eventful_home):
    published = dict(rows(eventful_home, "SELECT card, apn FROM card_stats WHERE times_picked > 0"))
    worked = {row["card"]: row["apn"] for row in answer(eventful_home, "APN from the picks")}
    assert worked == pytest.approx(published)


def test_every_table_and_column_that_the_manual_names_exists(eventful_home):
    """A name in the manual must be the database's, a check's, a setting's, or else a key or name in the code."""
    columns = set(rows(eventful_home, "SELECT table_name, column_name FROM information_schema.columns"))
    tables = {table for table, _ in columns}
    macros = rows(eventful_home, "SELECT function_name FROM duckdb_functions() WHERE NOT internal")
    known = {
        name for row in (*columns, *macros, *rows(eventful_home, "SELECT name FROM checks")) for name in row
    }
    settings = Settings().model_dump()
    keys = {(table, key) for table in settings for key in settings[table]}
    known |= {key for _, key in keys} | SetSettings.model_fields.keys()
    code = "".join(
        path.read_text(encoding="utf-8")
        for folder in ("pipeline", "draftcal")
        for path in (ROOT / folder).rglob("*.py")
    )
    known |= set(re.findall(r"\w+", code))
    known |= {path.stem for path in (ROOT / "benchmarks").glob("*.py")}
    manual = "".join(
        doc(path.name) for path in (ROOT / "docs").glob("*.md") if path.name != "ratings-json.md"
    )
    assert {name for name in re.findall(r"`([a-z]+(?:_[a-z0-9]+)+)`", manual) if name not in known} == set()
    qualified = {pair for pair in re.findall(r"`(\w+)\.(\w+)`", manual) if pair[0] in tables}
    assert (
        qualified
        - columns
        - keys
        - {("ratings", "json"), ("ratings", "csv"), ("picks", "csv"), ("cards", "csv"), ("games", "parquet")}
        == set()
    )


def test_the_tutorial_runs_from_an_empty_folder(tmp_path):
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", doc("tutorial.md")))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DRAFTCAL_")}
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DRAFTCAL_OFFLINE": "1",
    }
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "pick_score" in result.stdout
    assert re.search("Brass Kettle.*an override", result.stdout)
    assert {"picks.csv", "pod.html", "demo.rnk"} <= {path.name for path in (tmp_path / "drafts").iterdir()}
