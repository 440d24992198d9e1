"""The flow, through its commands, on a real Prefect server."""

import datetime as dt
import gzip
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest

from flows.session import own_server
from pipeline.demo.files import card_object
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.release.status import read_status
from pipeline.stages.demo import FOLDER, mark
from tests.conftest import run_draftcal
from tests.homes import (
    SET,
    add_logs,
    configure,
    copy_home,
    drafts_in_whole_release,
    live_run,
    load,
    rows,
    update,
)
from tests.integration.public_services import serving

LOGIN = ("analyst", "for the tests")
PATIENCE = 400  # seconds; only a failure waits that long


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with own_server(Home(tmp_path_factory.mktemp("prefect")), ":".join(LOGIN), with_scheduler=True) as url:
        yield url


@pytest.fixture(autouse=True)
def no_prefect_of_the_users(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    monkeypatch.delenv("DO_NOT_TRACK", raising=False)


@pytest.fixture(autouse=True)
def nothing_leaves_loopback(monkeypatch, tmp_path_factory):
    """Holds for every process that a test starts: commands, their servers, scheduled runs and workers."""
    calls = tmp_path_factory.mktemp("network") / "outside-calls.txt"
    calls.touch()
    monkeypatch.setenv("OUTSIDE_CALLS", str(calls))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("loopback_only")), prepend=os.pathsep)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)  # one on loopback would hide where a call goes
    yield
    assert calls.read_text() == ""


@pytest.fixture
def api(server, monkeypatch, no_prefect_of_the_users):
    """Lists what the server holds, newest first."""
    monkeypatch.setenv("PREFECT_API_URL", server)
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", ":".join(LOGIN))

    def read(kind, **query):
        found = httpx.post(
            f"{server}/{kind}/filter", json=query, auth=LOGIN, trust_env=False, timeout=60
        ).json()
        return sorted(found, key=lambda each: each["created"], reverse=True)

    return read


def draftcal(*args, home):
    return [sys.executable, "-m", "draftcal", *args, "--home", str(home.root)]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


@contextmanager
def running(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_one_sets_failure_stops_no_other_and_shows_everywhere(api, tmp_path):
    home, logs = Home(tmp_path / "home"), Home(tmp_path / "Alice")
    configure(home)
    for code, drafts in (("GOOD", 200), ("BAD", 20), ("STRAY", 2)):
        add_logs(logs, code, drafts, seed=drafts)
    for code in ("BAD", "STRAY"):
        without_cards(logs, code)
    (logs.raw / "cut.csv.gz").write_bytes(next(logs.raw.glob("*.gz")).read_bytes()[:5000])

    result = run_draftcal("run", logs.raw, home=home.root, check=False)
    assert result.returncode == 1
    for words in ("GOOD: new ratings are live", "BAD: FAILED", "MTGJSON file for BAD", "STRAY: skipped"):
        assert words in result.stdout, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    assert "Flow run" not in result.stdout + result.stderr
    assert drafts_in_whole_release(home) == 222
    of_set, of_file = read_status(home, 36).problems
    assert of_set.startswith("BAD failed")
    assert "Files refused: 1" in of_file
    flow_run = api("flow_runs")[0]
    assert flow_run["state_type"] == "FAILED"
    assert "BAD failed" in flow_run["state"]["message"]
    assert "Alice" not in json.dumps(flow_run)
    artifact = api("artifacts", artifacts={"type": {"any_": ["markdown"]}})[0]
    assert (artifact["key"], artifact["flow_run_id"]) == ("draftcal-good", flow_run["id"])
    assert artifact["data"].startswith("# GOOD")


def without_cards(home, code):
    """Generated sets share their names, so these logs get names that no card file has."""
    (home.raw / f"{code}-cards.json").unlink()
    (path,) = home.raw.glob(f"*.{code}.*")
    text = gzip.decompress(path.read_bytes())
    path.write_bytes(gzip.compress(text.replace(b"Heron", b"Egret").replace(b"Ashen", b"Dusty")))


def test_a_named_set_is_downloaded_unless_offline(api, tmp_path, monkeypatch):
    home, bucket = Home(tmp_path / "home"), Home(tmp_path / "bucket")
    add_logs(bucket)
    (drafts,) = bucket.raw.glob("*.gz")
    monkeypatch.delenv("DRAFTCAL_OFFLINE", raising=False)
    with serving() as services:
        services.files = {f"draft_data/{drafts.name}": drafts.read_bytes()}
        services.cards = [card_object(card) for card in invent_world().cards]
        services.has_rate_limit = False
        urls = f'seventeenlands_url = "{services.url}/analysis_data"\nscryfall_url = "{services.url}"'
        configure(home, rest=f"[download]\n{urls}")

        offline = run_draftcal("run", "--set", SET, home=home.root, check=False)
        assert (offline.returncode, services.requests) == (1, [])
        assert "There are no logs" in offline.stderr

        online = subprocess.run(draftcal("run", "--set", "demo", home=home), capture_output=True, text=True)
    assert online.returncode == 0, online.stderr
    assert f"game_data_public.{SET}.PremierDraft.csv.gz is not published yet" in online.stderr
    assert drafts_in_whole_release(home) == 200
    assert read_status(home, 36).is_ok
    assert api("flow_runs")[0]["state_type"] == "COMPLETED"


def test_dask_workers_give_the_same_ratings(api, own_home, tmp_path):
    distributed = pytest.importorskip("distributed")
    add_logs(own_home, drafts=25, seed=1)
    add_logs(own_home, drafts=25, seed=2)
    here = copy_home(own_home, tmp_path / "here")
    update(here)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
    ):
        configure(own_home, rest=f'[nightly]\ndask_scheduler = "{cluster.scheduler_address}"')
        result = run_draftcal("run", home=own_home.root)
    assert sorted(task["key"].split("-")[0] for task in stream.data) == ["fit", "read_files", "stage_files"]
    assert "fitting" not in result.stderr
    assert rows(own_home, "FROM ratings ORDER BY ALL") == rows(here, "FROM ratings ORDER BY ALL")
    for table in ("card_stats", "pair_values"):  # DuckDB's threads add floats up in no fixed order
        theirs, ours = (rows(home, f"FROM {table} ORDER BY ALL") for home in (own_home, here))
        near = [tuple(pytest.approx(x, rel=1e-9) if isinstance(x, float) else x for x in row) for row in ours]
        assert theirs == near


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
def test_a_schedule_fires_on_its_own_server_and_a_quiet_night_refits_nothing(own_home):
    """The hour is Kathmandu's, so read in any zone near UTC the schedule would not fire."""
    hour = dt.datetime.now(ZoneInfo("Asia/Kathmandu")).hour
    cron = f"* {hour},{(hour + 1) % 24} * * *"
    load(own_home)  # which records the copied logs' new paths
    release, run_id = own_home.current.resolve(), live_run(own_home)
    command = draftcal("schedule", "--cron", cron, "--timezone", "Asia/Kathmandu", "--offline", home=own_home)
    with running(command) as process:

        def has_run():
            assert process.poll() is None, process.stderr.read()
            status = read_status(own_home, 36)
            return status.last_run and status.last_run.finished_at and not status.is_running

        until(has_run)
        assert "nothing was refitted" in "".join(process.stdout.readline() for _ in range(3))
        process.send_signal(signal.SIGTERM)
        process.wait(PATIENCE)
    assert (own_home.current.resolve(), live_run(own_home)) == (release, run_id)
    assert read_status(own_home, 36).is_ok


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
def test_a_schedule_uses_the_users_server_and_is_paused_when_stopped(api, own_home):
    with running(draftcal("schedule", "--timezone", "Europe/Paris", "--offline", home=own_home)) as process:
        until(lambda: [run for run in api("flow_runs") if run["state_type"] == "SCHEDULED"])
        (schedule,) = api("deployments")[0]["schedules"]
        assert (schedule["schedule"]["cron"], schedule["schedule"]["timezone"]) == (
            "0 3 * * *",
            "Europe/Paris",
        )
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
    deployment = api("deployments")[0]
    assert deployment["paused"] or not deployment["schedules"][0]["active"]
    assert not (own_home.prefect / "server.log").exists()


@pytest.mark.parametrize(
    "wrong", [("--cron", "at three"), ("--cron", "0 3 31 2 *"), ("--tz", "Mars/Olympus")]
)
def test_a_wrong_schedule_is_a_wrong_call(wrong, tmp_path):
    result = run_draftcal("schedule", *wrong, home=tmp_path, check=False)
    assert result.returncode == 2
    assert wrong[1] in result.stderr


def test_a_run_with_nothing_to_read_is_refused_before_prefect_starts(tmp_path):
    empty = run_draftcal("run", home=tmp_path, check=False)
    assert (empty.returncode, "draftcal demo" in empty.stderr) == (1, True)
    mistyped = run_draftcal("run", tmp_path / "lgos", home=tmp_path, check=False)
    assert (mistyped.returncode, "lgos" in mistyped.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_the_server_turns_away_callers_without_its_password(server):
    assert httpx.post(f"{server}/flow_runs/filter", trust_env=False, timeout=60).status_code == 401


def test_a_server_that_does_not_answer_is_named_and_shows_in_the_status(own_home, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        monkeypatch.setenv("PREFECT_API_URL", url)
        result = run_draftcal("run", home=own_home.root, check=False)
    assert result.returncode == 1
    assert f"{url} does not answer" in result.stderr
    assert "does not answer" in read_status(own_home, 36).problems[0]


def test_the_demo_keeps_to_its_own_home_and_can_be_run_again(api, own_home):
    demo, release = Home(own_home.root / FOLDER), own_home.current.resolve()
    mark(demo)
    configure(demo)
    first, second = (run_draftcal("demo", home=own_home.root).stdout for _ in range(2))
    assert "generated" in first
    assert "new ratings are live" in first
    assert float(re.search(r"correlate with them at (\d\.\d+)", first)[1]) > 0.95
    assert "nothing was refitted" in second
    assert rows(demo, "SELECT DISTINCT source FROM drafts ORDER BY ALL") == [("17lands",), ("mtgo",)]
    assert own_home.current.resolve() == release
