"""A platform's tables in the warehouse: skill from matches, nightly dumps, and draftcal's own `picks`."""

import gzip

import duckdb
import pytest
from typer.testing import CliRunner

from draftcal.cli import app
from pipeline.bots.drafts import DraftShape
from pipeline.errors import RefusedFileError
from pipeline.play.pod_tables import PACKS, table_file
from pipeline.warehouse.database import query
from pipeline.warehouse.identity import DraftRecord, draft_ids
from pipeline.warehouse.load import load_files
from tests.homes import rows
from tests.logs import everything_in, random_pod
from tests.pick_tables import as_csv, as_json_lines, as_parquet, match_rows, pick_rows
from tests.warehouses import Warehouse

POD = random_pod()
PICKS = "SELECT * REPLACE (list_sort(pack) AS pack) FROM picks ORDER BY ALL"
HOURS = [f"2025-01-01 {hour:02}:00:00" for hour in range(24)]
DAYS = [f"2025-01-{1 + match // 4:02}" for match in range(24)]
RESULTS = "WWLWLWWWLWLLWWWL"


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path / "home")


def run(warehouse, *arguments):
    command = [*map(str, arguments), "--home", str(warehouse.home.root)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_the_cohort_is_the_accounts_that_pass_the_rule_and_no_account_is_stored(warehouse):
    records = ["W" * 6 + "L" * 4, "W" * 9, "W" * 11 + "L" * 8, "W" * 12, "L" * 10, ""]
    accounts = [f"private-{seat}" for seat in range(6)] + ["private-0", None]
    matches = [
        row
        for seat, results in enumerate(records)
        for row in match_rows(accounts[seat], results, draft_id=[f"d{seat}"] * 20, match_id=range(20))
    ]
    warehouse.add_cards()
    warehouse.add("matches.jsonl.gz", gzip.compress(as_json_lines(matches)))
    warehouse.ingest()
    warehouse.add("picks.parquet", as_parquet(pick_rows(POD, account_id=accounts)))
    warehouse.home.settings_file.write_text("[cohort]\nenough_drafts = 4\n")
    said = run(warehouse, "ingest").stdout
    assert "(at least 10 matches and 60% won): 3. Others: 5, at weight 0.25; 2 of those with no known" in said
    skilled = "SELECT draft_id FROM cohort WHERE weight = 1 ORDER BY ALL"
    assert rows(warehouse.home, skilled) == [("d0",), ("d3",), ("d6",)]
    assert rows(warehouse.home, "SELECT event_wins, event_losses FROM drafts WHERE draft_id = 'd2'") == [
        (11, 8)
    ]
    assert "private-" not in everything_in(warehouse.home.processed)

    warehouse.unload(warehouse.home.raw / "matches.jsonl.gz")
    assert warehouse.column("SELECT count(games) FROM drafts") == [0]


def load_matches(warehouse, *tables):
    """Load the tables one night after another. Give the last one's refusal, and the wins and losses."""

    def load(connection):
        for night, table in enumerate(tables):
            path = warehouse.add(f"{night}.csv", as_csv(table) + b"\r\n" * night)
            (outcome,) = load_files(connection, [path], warehouse.home.staging)
        connection.execute(query("load/match_rows") + query("tidy/table_results"))
        totals = connection.execute("SELECT sum(wins), sum(losses) FROM table_results").fetchone()
        return outcome.message if outcome.is_refused else None, totals

    return warehouse.call(load)


def played(start, stop, **columns):
    return match_rows("a", RESULTS, **columns)[start:stop]


@pytest.mark.parametrize(
    "tables",
    [
        [played(0, 9, match_id=range(16)) * 2, played(5, 16, match_id=range(16))],
        [match_rows("a", "L" * 16, match_id=range(16)), played(0, 16, match_id=range(16))],
        [played(0, 9, played_at=HOURS), played(5, 16, played_at=HOURS)],
        [played(0, 9, played_at=HOURS), played(5, 16, played_at=HOURS, match_id=range(16))],
        [played(0, 8, played_at=DAYS), played(8, 16, played_at=DAYS)],
        [played(0, 14, played_at=DAYS), played(4, 16, played_at=DAYS)],
        [played(0, 12), played(0, 16), played(0, 16)[::-1]],
    ],
)
def test_each_match_counts_once_over_the_nights(warehouse, tables):
    refusal, totals = load_matches(warehouse, *tables)
    assert refusal is None
    assert totals == (10, 6)


@pytest.mark.parametrize(
    ("second", "columns", "message"),
    [
        (played(12, 16), {}, "Data row 1, and data row 1 of 0.csv, are of one account"),
        (played(0, 16, match_id=range(16)), {}, "nothing says whether they are one match or two"),
        (
            played(0, 2, match_id=[1] * 16, played_at=HOURS),
            {"match_id": range(16)},
            "rows 1 and 2 have one account",
        ),
        (played(0, 2, played_at=[HOURS[20]] * 16), {"played_at": HOURS}, "one played_at"),
    ],
)
def test_matches_that_cannot_be_told_apart_are_refused(warehouse, second, columns, message):
    refusal, totals = load_matches(warehouse, played(0, 12, **columns), second)
    assert message in refusal
    assert totals == (7, 5)


def test_a_refused_table_loads_once_the_other_is_unloaded_which_then_cannot_come_back(warehouse):
    old = warehouse.add("old.csv", as_csv(played(0, 12)))
    warehouse.add("recent.csv", as_csv(played(12, 16)))
    (refusal,) = warehouse.ingest().refusals
    assert "draftcal unload" in refusal
    warehouse.unload(old)
    assert warehouse.ingest().files_loaded == 1
    with pytest.raises(RefusedFileError, match="one match or two"):
        warehouse.unload(old, undo=True)
    assert warehouse.column("SELECT count(*) FROM live_files") == [1]


def test_dumps_that_overlap_and_sets_that_share_ids_lose_and_repeat_nothing(warehouse):
    first = pick_rows(POD)
    other_set = pick_rows(random_pod(seed=1), "TWO")
    warehouse.add("dump.csv", as_csv(first[:100]))
    warehouse.ingest()
    dump = warehouse.add("dump.csv", as_csv(other_set + first[90:]))
    warehouse.add("reused.csv", as_csv(pick_rows(random_pod(seed=2), ids=["d0"])))
    result = warehouse.ingest()
    assert result.drafts_by_set == {"GEN": 8, "TWO": 8}
    assert "The GEN draft 'd0' has mostly other picks in dump.csv" in result.refusals[0]
    assert warehouse.column("SELECT DISTINCT picks FROM drafts") == [42]
    assert warehouse.column("SELECT draft_id FROM drafts WHERE draft_id LIKE 'd1%' ORDER BY set_code") == [
        "d1",
        "d1 (TWO)",
    ]
    assert warehouse.column("SELECT count(*) FROM drafts GROUP BY left(draft_id, 2), is_holdout") == [2] * 8

    warehouse.unload(dump)
    assert warehouse.column("SELECT sum(picks) FROM drafts") == [100]


def test_draftcal_reads_its_own_picks_table_but_not_its_simulated_pods(warehouse, tmp_path):
    warehouse.add_cards()
    warehouse.add_17lands("one", POD)
    warehouse.add_17lands("two", random_pod(DraftShape(pod_size=4, cards_per_pick=2)), set_code="TWO")
    warehouse.add("under other ids.csv", as_csv(pick_rows(POD)))
    assert "Drafts by set: GEN 8, TWO 4." in run(warehouse, "ingest").stdout
    picks = rows(warehouse.home, PICKS)
    drafts = rows(warehouse.home, "FROM drafts")

    other = Warehouse(tmp_path / "other")
    for kind in ("csv", "json"):
        other.add(f"sql.{kind}", run(warehouse, "sql", "FROM picks", "--format", kind).stdout)
    with duckdb.connect(warehouse.home.database, read_only=True) as release:
        for kind in ("csv", "json", "parquet"):
            release.execute(f"COPY picks TO '{other.home.raw}/copy.{kind}'")
    with table_file(other.home.raw / "pods.parquet", PACKS):
        pass
    assert "Files: 5 loaded, 0 unchanged, 0 refused." in run(other, "ingest").stdout
    assert rows(other.home, PICKS) == picks
    assert other.column("SELECT count(*) FROM pick_lists") == [len(drafts)]
    assert "not a table of picks" in other.ingest(other.home.raw / "pods.parquet").refusals[0]

    run(warehouse, "ingest", other.home.raw)
    assert rows(warehouse.home, "FROM drafts") == drafts


def test_an_exported_draft_is_its_log_s_draft_even_if_no_pack_shows_it():
    logged = DraftRecord(1, 1, "arena", "x", None, None, "x", ["Card 1"], False)
    exported = DraftRecord(2, 2, "table", "x", None, None, "x", ["Card 1"], False)
    assert draft_ids([logged, exported], []) == {1: "x", 2: "x"}
