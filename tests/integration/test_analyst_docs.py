import io
import json
import re
from pathlib import Path

import pytest

from docs.data_dictionary import dictionary
from draftcal.query_output import write_answer
from pipeline.warehouse.database import open_release_database
from tests.homes import rows
from tests.pages import NUDGED, SLEEPER

pytestmark = pytest.mark.slow


def doc(name):
    return (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")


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
    explained = [re.sub(r"<\w+>", r"\\w+", name) for name in re.findall(r"`([\w<>]+)`", doc("report.md"))]
    names = [name for (name,) in rows(eventful_home, "SELECT DISTINCT name FROM checks")]
    assert len(names) > 40
    assert [name for name in names if not re.fullmatch("|".join(explained), name)] == []


def test_no_worked_query_is_missed():
    assert len(QUERIES) == doc("queries.md").count("```sql") >= 10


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
