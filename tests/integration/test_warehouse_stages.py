"""What each stage redoes, and that the result is that of a rebuild from nothing."""

import json
import os
import re
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from pipeline.home import Home
from pipeline.settings import load_settings
from pipeline.warehouse import refresh
from pipeline.warehouse.database import open_release_database
from pipeline.warehouse.refresh import key_of
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.statistics import refresh_all
from tests.logs import NAMES
from tests.mtgo_log import mtgo_log
from tests.warehouses import CARDS, Warehouse, drafters, without

pytestmark = pytest.mark.slow


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(tmp_path / "home")
    warehouse.add_cards()
    warehouse.add_17lands("first", drafters(20, seed=0))
    warehouse.ingest()
    return warehouse


def test_a_setting_changes_the_keys_of_only_the_stages_that_use_it(warehouse):
    def keys():
        warehouse.call(refresh_all, warehouse.settings)
        return [
            warehouse.call(key_of, step) for step in ("ingest", "select-cohort", "pick-stats", "pair-values")
        ]

    before = keys()
    for tables, unchanged in [
        ({"calibration": {"seed": 1}}, 4),
        ({"cohort": {"commitment": 0.5}}, 3),
        ({"cohort": {"include_auto_picks": True}}, 2),
        ({"cohort": {"min_games": 1}}, 1),
        ({"cards": {"aliases": {"A": "B"}}}, 0),
    ]:
        warehouse.configure(**tables)
        assert [old == new for old, new in zip(before, keys(), strict=True)] == [
            stage < unchanged for stage in range(4)
        ]


def test_drafts_that_did_not_change_are_not_worked_out_again(warehouse):
    warehouse.call(refresh_all, warehouse.settings)
    warehouse.rows("UPDATE committed_picks SET ties = 99; UPDATE pool_pairs SET share = 99")
    warehouse.add_17lands("second", drafters(20, seed=1))
    warehouse.ingest()
    warehouse.call(refresh_all, warehouse.settings)
    for table, column in (("committed_picks", "ties"), ("pool_pairs", "share")):
        sql = f"SELECT DISTINCT draft_id[:5], {column} = 99 FROM {table} JOIN drafts USING (draft_key) ORDER BY 1"
        assert warehouse.rows(sql) == [("first", True), ("secon", False)]


def test_the_size_of_a_batch_of_drafts_changes_no_result(warehouse, tmp_path, monkeypatch):
    at_once = warehouse.answers()
    monkeypatch.setattr(refresh, "DRAFTS_AT_ONCE", 7)
    batched = Warehouse(tmp_path / "batched")
    batched.ingest(warehouse.home.raw)
    assert batched.answers() == at_once


def test_after_each_change_the_result_is_that_of_a_rebuild_from_nothing(warehouse, tmp_path):
    second = drafters(20, seed=1)
    changes = [
        lambda: warehouse.add_17lands("second", second),
        lambda: warehouse.add("draft.txt", mtgo_log(drafters(1, seed=2), 0, NAMES, "GEN")),
        lambda: warehouse.add_17lands("second", without(second, slice(35, None))),
        lambda: warehouse.add_cards([replace(CARDS[0], colors="G", mana_cost="{G}"), *CARDS[1:]]),
        lambda: warehouse.configure(cohort={"commitment": 0.6, "sources": ["17lands"]}),
        lambda: warehouse.unload(warehouse.home.raw / "first.csv"),
        lambda: warehouse.configure(cards={"aliases": {NAMES[5]: NAMES[6]}}, cohort={"commitment": 0.6}),
    ]
    seen = [warehouse.answers()]
    for number, change in enumerate(changes):
        change()
        warehouse.ingest()
        seen.append(warehouse.answers())
        fresh = Warehouse(tmp_path / str(number))
        fresh.settings = warehouse.settings
        fresh.ingest(warehouse.home.raw)
        if number >= 5:
            fresh.unload(warehouse.home.raw / "first.csv")
        assert seen[-2] != seen[-1], number
        assert seen[-1] == fresh.answers(), number


def test_an_earlier_release_is_copied_and_only_its_runs_are_added_to(warehouse, tmp_path):
    def write(name, earlier=None):
        def add_runs(release):
            release.execute("INSERT INTO live_runs VALUES ('GEN', ?, false)", [name])

        warehouse.call(write_release_database, tmp_path / name, add_runs, earlier)

    warehouse.call(refresh_all, warehouse.settings)
    write("one")
    (tmp_path / "one").chmod(0o444)
    warehouse.rows("DELETE FROM cohort_card_stats")
    write("two", tmp_path / "one")
    with open_release_database(tmp_path / "two") as release:
        assert release.sql("SELECT run_id FROM live_runs ORDER BY ALL").fetchall() == [("one",), ("two",)]
        assert release.sql("SELECT sum(times_picked) FROM card_stats").fetchall() == [(20 * 42,)]
    assert (tmp_path / "two").read_bytes()[8:20] == (tmp_path / "one").read_bytes()[8:20]


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "e61e17d.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="tar")
    warehouse = Warehouse(tmp_path / "unused")
    warehouse.home = Home(tmp_path / "old" / "home")
    warehouse.settings = load_settings(warehouse.home.settings_file)
    return warehouse


def test_the_released_warehouse_gives_the_tables_that_it_published(released):
    assert released.ingest().new_drafts == 0
    columns = "SELECT list((column_name, data_type) ORDER BY column_index) FROM duckdb_columns() WHERE table_name = ?"
    same = "format_version source_files cards drafts picks sets cohort cohort_settings cohort_card_stats pair_stats"
    same += " pair_shares source_comparison whole_rounds pool_pairs spelling_cards colored_spells"
    with open_release_database(released.home.database) as old, released.release() as new:
        for (table,) in old.sql("SHOW TABLES").fetchall():
            [(before,)] = old.execute(columns, [table]).fetchall()
            [(after,)] = new.execute(columns, [table]).fetchall()
            assert after[: len(before)] == before, table
        for table in same.split():
            released_columns = ", ".join(f'"{name}"' for name in old.sql(f"FROM {table}").columns)
            # An interval no longer leaves the pack.
            released_columns = re.sub(r'"apn_(low|high)"', r"least(greatest(\g<0>, 1), 14)", released_columns)
            sql = f"SELECT {released_columns} FROM {table} ORDER BY ALL"
            before = old.sql(sql).fetchall()
            after = new.sql(sql).fetchall()
            assert rounded(after) == rounded(before), table


def rounded(rows):
    return json.loads(json.dumps(rows, default=str), parse_float=lambda text: round(float(text), 7))


def test_a_future_date_that_the_released_version_loaded_is_set_aside(released):
    with duckdb.connect(released.home.warehouse) as connection:
        connection.execute("UPDATE records SET drafted_at = '2062-01-01' WHERE record_id = 1")
    released.configure(cohort={"last_days": 14})
    cohort = released.cohort("DEMO")
    assert released.column("SELECT max(year(drafted_at)) < 2062 FROM drafts") == [True]
    assert len(cohort.draft_ids) > 10


INTERRUPTED = """
import os, signal, sys, threading
from pathlib import Path
from pipeline.settings import Settings
from pipeline.warehouse import database, release_database, statistics, transform

signal.signal(signal.SIGINT, signal.default_int_handler)
query = database.query

def endless(name):
    if name != sys.argv[2]:
        return query(name)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    return "CREATE TABLE endless AS SELECT sum(hash(range)) FROM range(9999999999999);" + query(name)

release_database.query = transform.query = endless
try:
    with database.open_warehouse(Path(sys.argv[1])) as connection:
        settings = Settings(cards={"aliases": {"A": "B"}})
        statistics.refresh_all(connection, settings)
        release_database.write_release_database(connection, Path(sys.argv[1] + ".release"))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
@pytest.mark.parametrize("writing", ["tidy/cards", "analysis/picks"])
def test_ctrl_c_stops_a_query_as_keyboard_interrupt_and_damages_nothing(warehouse, writing):
    before = warehouse.answers()
    command = [sys.executable, "-c", INTERRUPTED, warehouse.home.warehouse, writing]
    run = subprocess.run(command, capture_output=True, text=True, timeout=40)
    assert run.stdout == "interrupted\n"
    assert run.stderr == ""
    assert warehouse.answers() == before
