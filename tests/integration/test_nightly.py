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
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest

from draftcal.commands.demo import FOLDER
from flows.session import own_server
from pipeline.demo.files import card_object
from pipeline.demo.world import invent_world
from pipeline.home import Home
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
    status,
    update,
)
from tests.integration.public_services import serving

pytestmark = pytest.mark.slow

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


def last_night(api):
    return next(run for run in api("flow_runs") if not run["parent_task_run_id"])


def finished_tasks(api, night):
    """List a night's task runs and its subflows', once the server has recorded their ends, and else none."""
    tasks = [run for run in api("task_runs") if run["expected_start_time"] >= night["start_time"]]
    is_over = all(run["end_time"] for run in tasks) and any(run["name"] == "publish" for run in tasks)
    return tasks if is_over else []


@contextmanager
def notices():
    """Give an Apprise URL on loopback, and the notices that it has received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{listener.server_port}/token", received
        listener.shutdown()


def draftcal(*args, home):
    return [sys.executable, "-m", "draftcal", *args, "--home", str(home.root)]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while True:
        found = condition()
        if found:
            return found
        assert time.monotonic() < deadline
        time.sleep(0.5)


@contextmanager
def running(command):
    """Start a command as a shell starts a background job, with SIGINT ignored."""
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_one_sets_failure_stops_no_other_and_shows_everywhere(api, tmp_path):
    home = Home(tmp_path / "home")
    logs = Home(tmp_path / "Alice")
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
    of_set, of_file = status(home).problems
    assert of_set.startswith("BAD failed")
    assert "Files refused: 1" in of_file
    flow_run = last_night(api)
    assert flow_run["state_type"] == "FAILED"
    assert "BAD failed" in flow_run["state"]["message"]
    assert "Alice" not in json.dumps(flow_run)
    artifact = api("artifacts", artifacts={"type": {"any_": ["markdown"]}})[0]
    assert artifact["key"] == "draftcal-good"
    assert artifact["flow_run_id"] == flow_run["id"]
    assert artifact["data"].startswith("# GOOD")

    states = {run["name"]: run["state_type"] for run in api("flow_runs") if run["parent_task_run_id"]}
    assert states == {"BAD": "FAILED", "GOOD": "COMPLETED", "STRAY": "COMPLETED"}
    tasks = {run["name"]: run["state_type"] for run in until(lambda: finished_tasks(api, flow_run))}
    assert {name for name in tasks if tasks[name] == "FAILED" and "update-set" not in name} == {"ingest"}
    of_a_set = (
        "prior",
        "fit",
        "personalities",
        "assemble",
        "check",
        "rarity",
        "decks",
        "archetypes",
        "overrides",
        "record",
    )
    assert {"select-cohort", "pick-stats", "pair-values", "calibrate GOOD skilled", "publish"} < set(tasks)
    assert {f"{stage} GOOD" for stage in of_a_set} < set(tasks)
    lines = [line["message"] for line in api("logs")]
    assert any(line.startswith("Refused cut.csv.gz: ") for line in lines)
    assert any("GOOD: fitting" in line for line in lines)
    assert "Alice" not in json.dumps(lines)
    (table,) = api("artifacts", artifacts={"key": {"any_": ["draftcal-good-skilled-convergence"]}})
    rounds = [f"Round {each['number']}: " for each in json.loads(table["data"])]
    assert len(rounds) > 1
    assert all(any(line.startswith(start) for line in lines) for start in rounds)


def test_a_failed_gate_fails_its_task_and_sends_a_notice_and_a_nudge_runs_no_fit(api, own_home):
    with notices() as (url, received):
        configure(
            own_home, "max_rounds = 1\nwarm_start = false", f'[nightly]\nnotify = ["{url}", "nonsense"]'
        )
        failed = run_draftcal("run", home=own_home.root, check=False)
        tasks = {
            run["name"]: run["state_type"] for run in until(lambda: finished_tasks(api, last_night(api)))
        }
        assert failed.returncode == 1
        assert tasks["check DEMO"] == "FAILED"
        assert tasks["publish"] == "COMPLETED"
        assert "Notice 2 was not sent" in failed.stderr

        configure(
            own_home, rest=f'[nightly]\nnotify = ["{url}"]\n[sets.DEMO.cards]\n"Brass Compass".nudge = 1'
        )
        run_draftcal("run", home=own_home.root)
        tasks = {run["name"].split()[0] for run in until(lambda: finished_tasks(api, last_night(api)))}
    assert "overrides" in tasks
    assert not {"fit", "calibrate", "check"} & tasks
    (notice,) = received
    assert "DEMO failed" in notice["message"]
    assert notice["type"] == "failure"
    assert "token" not in json.dumps([api("flow_runs"), api("logs"), failed.stderr])


def test_a_run_that_cannot_start_sends_a_notice(tmp_path, monkeypatch):
    (tmp_path / "draftcal.toml").write_text("[cohort")
    with notices() as (url, received):
        monkeypatch.setenv("DRAFTCAL_NOTIFY", url)
        assert run_draftcal("run", home=tmp_path, check=False).returncode == 1
    assert ["not valid TOML" in notice["message"] for notice in received] == [True]


def test_the_command_runs_in_a_folder_with_its_own_flows_and_pipeline(api, own_home):
    (own_home.root / "flows").mkdir()
    for name in ("flows/__init__.py", "pipeline.py"):
        (own_home.root / name).write_text("raise SystemExit('these are not the ones')")
    assert "nothing was refitted" in run_draftcal("run", home=own_home.root, cwd=own_home.root).stdout
    program = "import draftcal; print(draftcal.Project().bot('DEMO'))"
    found = subprocess.run([sys.executable, "-c", program], cwd=own_home.root, capture_output=True, text=True)
    assert "Bot for DEMO" in found.stdout, found.stderr


def without_cards(home, code):
    """Generated sets share their names, so these logs get names that no card file has."""
    (home.raw / f"{code}-cards.json").unlink()
    (path,) = home.raw.glob(f"*.{code}.*")
    text = gzip.decompress(path.read_bytes())
    path.write_bytes(gzip.compress(text.replace(b"Heron", b"Egret").replace(b"Ashen", b"Dusty")))


@pytest.mark.long
def test_a_named_set_is_downloaded_unless_offline(api, tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    bucket = Home(tmp_path / "bucket")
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
        assert offline.returncode == 1
        assert services.requests == []
        assert "There are no logs" in offline.stderr

        online = subprocess.run(draftcal("run", "--set", "demo", home=home), capture_output=True, text=True)
    assert online.returncode == 0, online.stderr
    assert f"game_data_public.{SET}.PremierDraft.csv.gz is not published yet" in online.stderr
    assert drafts_in_whole_release(home) == 200
    assert status(home).is_ok
    assert last_night(api)["state_type"] == "COMPLETED"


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
    on_workers = {task["key"].split("-")[0] for task in stream.data}
    assert {"read_files", "fit", "calibrate", "check", "realism", "overrides"} <= on_workers
    assert not {"ingest", "select_cohort", "record", "publish"} & on_workers
    assert until(lambda: [line for line in api("logs") if "DEMO: fitting" in line["message"]])
    assert "fitting" not in result.stderr
    assert rows(own_home, "FROM ratings ORDER BY ALL") == rows(here, "FROM ratings ORDER BY ALL")
    for table in ("card_stats", "pair_values"):  # DuckDB's threads add floats up in no fixed order
        theirs = rows(own_home, f"FROM {table} ORDER BY ALL")
        ours = rows(here, f"FROM {table} ORDER BY ALL")
        near = [tuple(pytest.approx(x, rel=1e-9) if isinstance(x, float) else x for x in row) for row in ours]
        assert theirs == near


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
@pytest.mark.long
def test_a_schedule_fires_on_its_own_server_and_a_quiet_night_refits_nothing(own_home):
    """The hour is Kathmandu's, so read in any zone near UTC the schedule would not fire."""
    hour = dt.datetime.now(ZoneInfo("Asia/Kathmandu")).hour
    cron = f"* {hour},{(hour + 1) % 24} * * *"
    load(own_home)  # which records the copied logs' new paths
    release = own_home.current.resolve()
    run_id = live_run(own_home)
    command = draftcal("schedule", "--cron", cron, "--timezone", "Asia/Kathmandu", "--offline", home=own_home)
    with running(command) as process:

        def has_run():
            assert process.poll() is None, process.stderr.read()
            found = status(own_home)
            return found.last_run and found.last_run.finished_at and not found.is_running

        until(has_run)
        assert "nothing was refitted" in "".join(process.stdout.readline() for _ in range(3))
        process.send_signal(signal.SIGTERM)
        process.wait(PATIENCE)
    assert own_home.current.resolve() == release
    assert live_run(own_home) == run_id
    assert status(own_home).is_ok


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
def test_a_schedule_uses_the_users_server_and_is_paused_when_stopped(api, own_home):
    with running(draftcal("schedule", "--timezone", "Europe/Paris", "--offline", home=own_home)) as process:
        until(lambda: [run for run in api("flow_runs") if run["state_type"] == "SCHEDULED"])
        (schedule,) = api("deployments")[0]["schedules"]
        assert schedule["schedule"]["cron"] == "0 3 * * *"
        assert schedule["schedule"]["timezone"] == "Europe/Paris"
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
    deployment = api("deployments")[0]
    assert deployment["paused"] or not deployment["schedules"][0]["active"]
    assert not (own_home.prefect / "server.log").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
@pytest.mark.parametrize("is_server_gone", [False, True])
@pytest.mark.long
def test_sigterm_ends_a_schedule_and_the_run_that_it_has_under_way(own_home, is_server_gone):
    configure(own_home, "seed = 1")
    own_home.settings_file.write_text(
        own_home.settings_file.read_text().replace("pods = 300", "pods = 500000")
    )
    old = live_run(own_home)
    with running(draftcal("schedule", "--cron", "* * * * * */5", "--offline", home=own_home)) as process:
        until(lambda: status(own_home).is_running)
        children = psutil.Process(process.pid).children(recursive=True)
        if is_server_gone:
            next(child for child in children if "flows.server" in child.cmdline()).kill()
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
        until(
            lambda: (
                not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children)
            )
        )
    assert live_run(own_home) == old
    assert not status(own_home).is_running


@pytest.mark.parametrize(
    "wrong", [("--cron", "at three"), ("--cron", "0 3 31 2 *"), ("--tz", "Mars/Olympus")]
)
def test_a_wrong_schedule_is_a_wrong_call(wrong, tmp_path):
    result = run_draftcal("schedule", *wrong, home=tmp_path, check=False)
    assert result.returncode == 2
    assert wrong[1] in result.stderr


def test_a_run_with_nothing_to_read_is_refused_before_prefect_starts(tmp_path):
    empty = run_draftcal("run", home=tmp_path, check=False)
    assert empty.returncode == 1
    assert "draftcal demo" in empty.stderr
    mistyped = run_draftcal("run", tmp_path / "lgos", home=tmp_path, check=False)
    assert mistyped.returncode == 2
    assert "lgos" in mistyped.stderr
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
    assert "does not answer" in status(own_home).problems[0]


@pytest.mark.long
def test_the_demo_keeps_to_its_own_home_and_can_be_run_again(api, own_home):
    demo = Home(own_home.root / FOLDER)
    release = own_home.current.resolve()
    configure(demo)
    demo.demo_notice.touch()
    first = run_draftcal("demo", home=own_home.root).stdout
    second = run_draftcal("demo", home=own_home.root).stdout
    assert "generated" in first
    assert "new ratings are live" in first
    assert float(re.search(r"correlate with them at (\d\.\d+)", first)[1]) > 0.95
    assert "nothing was refitted" in second
    assert rows(demo, "SELECT DISTINCT source FROM drafts ORDER BY ALL") == [("17lands",), ("mtgo",)]
    assert own_home.current.resolve() == release
