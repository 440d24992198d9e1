import hashlib
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import duckdb
import pytest

from pipeline.errors import BusyError, DraftcalError, NewerFormatError
from pipeline.logs import read
from pipeline.stages.ingest import read_files, unread_files
from pipeline.warehouse import database, staging
from tests.logs import NAMES, random_pod
from tests.mtgo_log import mtgo_log
from tests.warehouses import Warehouse, random_pods, without

POD = random_pod()


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path)


def add_logs(warehouse, count):
    return [warehouse.add(f"{row}.log", mtgo_log(POD, row, NAMES, "GEN")) for row in range(count)]


def contents(warehouse):
    return {table: warehouse.rows(f"FROM {table} ORDER BY ALL") for table in warehouse.column("SHOW TABLES")}


def with_mtgo_reader(monkeypatch, **changes):
    readers = tuple(replace(r, **changes) if r.format == "mtgo" else r for r in read.READERS)
    monkeypatch.setattr(read, "READERS", readers)
    monkeypatch.setattr(staging, "READERS", readers)


@pytest.mark.slow
def test_loading_again_changes_nothing(warehouse):
    add_logs(warehouse, 2)
    warehouse.add_17lands("public", POD[2:])
    warehouse.add_cards()
    assert warehouse.ingest().new_drafts == 8
    before = contents(warehouse)
    again = warehouse.ingest()
    assert again.files_loaded == 0
    assert again.files_unchanged == 4
    assert again.new_drafts == 0
    assert contents(warehouse) == before
    assert not warehouse.home.staging.exists()


def test_a_bad_file_is_recorded_stops_no_other_and_is_newly_refused_once(warehouse):
    add_logs(warehouse, 2)
    warehouse.add_17lands("cut", POD[2:])
    cut = warehouse.home.raw / "cut.csv"
    cut.write_bytes(cut.read_bytes()[:-300])
    [refusal] = warehouse.ingest().refusals
    assert "cut.csv" in refusal
    assert "cut off" in refusal
    statuses = warehouse.rows("SELECT path, status, drafts FROM source_files")
    assert statuses == [("0.log", "loaded", 1), ("1.log", "loaded", 1), ("cut.csv", "refused", 0)]
    assert warehouse.column("SELECT count(*) FROM listed_picks") == [84]
    assert warehouse.ingest().refusals == ()


@pytest.mark.slow
def test_drafts_outlive_their_log(warehouse):
    [log] = add_logs(warehouse, 1)
    warehouse.ingest()
    log.write_text(mtgo_log(POD, 1, NAMES, "GEN"), encoding="utf-8")
    assert warehouse.ingest().drafts_by_set == {"GEN": 2}


@pytest.mark.slow
def test_a_mended_reader_reads_its_own_files_and_the_refused_ones_again(warehouse, monkeypatch):
    def crash(document):
        raise KeyError("a login ticket")

    add_logs(warehouse, 1)
    warehouse.add_cards()
    with monkeypatch.context() as patch:
        with_mtgo_reader(patch, parse=crash, version=-2)
        [refusal] = warehouse.ingest().refusals
        assert "KeyError" in refusal
        assert "ticket" not in refusal
    with monkeypatch.context() as patch:
        with_mtgo_reader(patch, parse=lambda _: iter(()), version=-1)
        assert warehouse.ingest().drafts_by_set == {}
    mended = warehouse.ingest()
    assert mended.files_loaded == 1
    assert mended.files_unchanged == 1
    assert mended.drafts_by_set == {"GEN": 1}
    with_mtgo_reader(monkeypatch, parse=lambda _: iter(()), version=1000)
    assert warehouse.ingest().drafts_by_set == {}


@pytest.mark.slow
def test_a_draft_keeps_its_id_when_its_files_are_read_again(warehouse, monkeypatch):
    warehouse.add("b.log", mtgo_log(without(POD, slice(10)), 0, NAMES, "GEN"))
    warehouse.ingest()
    before = warehouse.column("SELECT draft_id FROM drafts")
    warehouse.add("a.log", mtgo_log(without(POD, slice(10, None)), 0, NAMES, "GEN"))
    warehouse.ingest()
    with_mtgo_reader(monkeypatch, version=1000)
    assert warehouse.ingest().files_loaded == 2
    assert warehouse.column("SELECT draft_id FROM drafts") == before
    assert warehouse.column("SELECT count(*) FROM records") == [2]


def test_what_workers_staged_is_loaded_without_reading_it_again(warehouse, monkeypatch):
    logs = add_logs(warehouse, 3)
    assert unread_files(warehouse.home) == logs
    read_files(warehouse.home, logs + logs)
    with_mtgo_reader(monkeypatch, parse=None)
    assert warehouse.ingest().drafts_by_set == {"GEN": 3}
    assert unread_files(warehouse.home) == []


@pytest.mark.slow
def test_a_damaged_staged_file_spoils_no_other_in_its_batch_and_is_read_again(warehouse):
    logs = add_logs(warehouse, 3)
    read_files(warehouse.home, logs[1:2])
    next(warehouse.home.staging.glob("*/0.picks.arrow")).write_bytes(b"ARROW1")
    result = warehouse.ingest()
    assert len(result.refusals) == 1
    assert result.drafts_by_set == {"GEN": 2}
    assert warehouse.ingest().drafts_by_set == {"GEN": 3}


@pytest.mark.slow
def test_no_folder_is_recorded_since_it_may_be_named_for_a_player(warehouse):
    (warehouse.home.raw / "Somebody").mkdir()
    with zipfile.ZipFile(warehouse.home.raw / "Somebody" / "logs.zip", "w") as archive:
        archive.writestr("Somebody/a.log", mtgo_log(POD, 0, NAMES, "GEN"))
    warehouse.ingest()
    assert warehouse.column("SELECT path FROM source_files") == ["logs.zip/a.log"]


@pytest.mark.slow
def test_naming_the_home_itself_does_not_load_its_output(warehouse):
    add_logs(warehouse, 1)
    warehouse.ingest()
    assert warehouse.ingest(warehouse.home.root).refusals == ()


INGEST = """
import os, resource, signal, sys
from pathlib import Path
from pipeline.home import Home
from pipeline.settings import Settings
from pipeline.stages.ingest import ingest
from pipeline.warehouse import rows, staging, transform
def die_after(owner, name):
    work = getattr(owner, name)
    setattr(owner, name, lambda *args: (work(*args), os.kill(os.getpid(), signal.SIGKILL)))
def fill_disk(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
exec(sys.argv[2])
ingest(Home(Path(sys.argv[1])), Settings())
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL and file size limits")
@pytest.mark.parametrize(
    "fault",
    [
        "die_after(staging, '_write')",
        "die_after(rows, 'insert')",
        "die_after(staging.StagedFile, 'discard')",
        "die_after(transform, 'identify_drafts')",
        "fill_disk(2_000)",
        "fill_disk(50_000)",
    ],
)
@pytest.mark.slow
def test_a_killed_run_or_a_full_disk_loses_and_doubles_nothing(warehouse, fault):
    add_logs(warehouse, 1)
    warehouse.ingest()
    warehouse.add_17lands("public", random_pods(10, seed=1))
    run = subprocess.run(
        [sys.executable, "-c", INGEST, warehouse.home.root, fault], capture_output=True, text=True
    )
    assert run.returncode == -9 if "die" in fault else "disk space" in run.stderr.splitlines()[-1]
    assert warehouse.column("SELECT count(*) FROM records") in ([1], [81])
    result = warehouse.ingest()
    assert result.refusals == ()
    assert result.drafts_by_set == {"GEN": 81}
    assert warehouse.column("SELECT count(*) FROM listed_picks") == [81 * 42]


@pytest.mark.slow
def test_migrations_run_in_order_and_one_that_fails_changes_nothing(warehouse, monkeypatch):
    add_logs(warehouse, 1)
    warehouse.ingest()
    shipped = database.migrations()
    scripts = [
        warehouse.add("a.sql", "CREATE TABLE later AS SELECT 1 AS n"),
        warehouse.add("b.sql", "UPDATE later SET n = n * 10"),
        warehouse.add("c.sql", "UPDATE later SET n = 0; SELECT error('stop')"),
    ]
    monkeypatch.setattr(database, "migrations", lambda: shipped + scripts)
    with pytest.raises(duckdb.Error, match="stop"):
        warehouse.rows("SELECT 1")
    scripts.pop()
    assert warehouse.rows("FROM later, format_version") == [(10, len(shipped) + 2)]
    assert warehouse.column("SELECT count(*) FROM drafts") == [1]


def test_a_warehouse_from_a_newer_version_is_refused_untouched(warehouse):
    warehouse.rows("UPDATE format_version SET version = 999")
    before = hashlib.sha256(warehouse.home.warehouse.read_bytes()).digest()
    with pytest.raises(NewerFormatError, match="999"):
        warehouse.ingest()
    assert hashlib.sha256(warehouse.home.warehouse.read_bytes()).digest() == before


def test_a_file_that_is_no_database_is_named_as_damaged(warehouse):
    warehouse.home.processed.mkdir()
    warehouse.home.warehouse.write_bytes(b"not a database" * 1000)
    with pytest.raises(DraftcalError, match=r"warehouse\.duckdb is damaged"):
        warehouse.ingest()


@pytest.mark.slow
def test_a_warehouse_that_another_process_holds_is_busy(warehouse):
    warehouse.rows("SELECT 1")
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, warehouse.home.warehouse]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError):
            warehouse.ingest()
