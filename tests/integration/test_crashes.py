"""Whenever a command dies, `current` is whole, no draft is lost or doubled, and the next run finishes."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import run_draftcal
from tests.forked import run_module
from tests.homes import (
    SET,
    add_logs,
    copy_home,
    drafts_in_whole_release,
    live_run,
    load,
    rows,
    status,
    update,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="they need POSIX signals")]

ROOT = Path(__file__).parents[2]
# A module, a function as that module knows it, and the call to die at.
IN_INGEST = {
    "staging a file": "pipeline.warehouse.staging _write 1",
    "between two files": "pipeline.warehouse.load stage 2",
    "inside the load's transaction": "pipeline.warehouse.rows insert 1",
    "after the load": "pipeline.warehouse.transform _name_cards 1",
    "updating the tables by draft": "pipeline.warehouse.transform refresh_by_draft 2",
    "after a stage commits": "pipeline.warehouse.statistics refresh 2",
    "recording the screening": "pipeline.warehouse.screening registered 1",
    "writing the database": "pipeline.warehouse.release_database run_sql 3",
    "writing the manifest": "pipeline.stages.publish write_model 1",
    "before pruning": "pipeline.stages.publish _prune 1",
}
IN_THE_FIT = {
    "the cohort": "pickle dump 1",
    "the fit": "pipeline.stages.fit maximise_likelihood 1",
}
AFTER_THE_FIT = {
    "the gates": "pipeline.release.gates no_worse 1",
    "between the history and the run": "pipeline.release.runs write_boosters 1",
    "before the ledger": "pipeline.release.ledger write_model 1",
    "after the ledger": "pipeline.stages.publish data_version 1",
    "filling the run tables": "pipeline.release.history insert 4",
    "the report": "pipeline.stages.publish write_report 1",
    "before the new link": "pipeline.stages.publish swap_link 1",
    "just after the swap": "pipeline.atomic _remove_link 2",
}


def points(*tables):
    """Make a case of each point. Every other one is left to the long tests."""
    named = [item for table in tables for item in table.items()]
    marks = itertools.cycle([(), pytest.mark.long])
    return [pytest.param(point, id=name, marks=next(marks)) for name, point in named]


def kill_at(point, home, *command):
    arguments = [*point.split(), *command, "--offline", "--home", home.root]
    result = run_module("tests.integration.doomed", arguments, dict(os.environ))
    assert result.returncode == -signal.SIGKILL, result.stderr


@pytest.fixture(scope="module")
def with_new_logs(calibrated_home, tmp_path_factory):
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("new-logs"))
    add_logs(home, drafts=25, seed=1)
    add_logs(home, drafts=25, seed=2)
    return home


@pytest.fixture(scope="module")
def loaded(with_new_logs, tmp_path_factory):
    home = copy_home(with_new_logs, tmp_path_factory.mktemp("loaded"))
    load(home)
    return home


@pytest.fixture(scope="module")
def fitted(loaded, tmp_path_factory):
    """A home whose `calibrate` was killed in the loop, and so has its fit done."""
    home = copy_home(loaded, tmp_path_factory.mktemp("fitted"))
    kill_at("pipeline.calibration.convergence _full_step 1", home, "calibrate", "--set", SET)
    return home


@pytest.mark.parametrize("point", points(IN_INGEST))
def test_ingest_survives_kill_9(point, with_new_logs, tmp_path):
    home = copy_home(with_new_logs, tmp_path)
    kill_at(point, home, "ingest")
    assert drafts_in_whole_release(home) in (200, 250)
    load(home)
    assert drafts_in_whole_release(home) == 250
    assert not list(home.processed.rglob("*.part"))


@pytest.mark.parametrize("point", points(IN_THE_FIT, AFTER_THE_FIT))
def test_calibrate_survives_kill_9(point, loaded, fitted, tmp_path):
    home = copy_home(loaded if point in IN_THE_FIT.values() else fitted, tmp_path)
    old_run = live_run(home)
    kill_at(point, home, "calibrate", "--set", SET)
    assert drafts_in_whole_release(home) == 250
    update(home)
    assert drafts_in_whole_release(home) == 250
    assert rows(home, "SELECT run_id FROM runs ORDER BY started_at") == [(old_run,), (live_run(home),)]
    assert status(home).is_ok
    assert not list(home.processed.rglob("*.part"))


def test_after_a_kill_in_the_loop_the_fit_is_not_repeated(fitted, tmp_path):
    home = copy_home(fitted, tmp_path)
    log = run_draftcal("calibrate", "--set", SET, home=home.root).stderr
    assert "calibrating the skilled pod" in log
    assert "fitting" not in log
    assert rows(home, "SELECT count(*) FROM runs WHERE status = 'published'") == [(2,)]


@pytest.mark.long
def test_a_full_disk_is_a_clear_error_and_loses_nothing(with_new_logs, tmp_path):
    """On a small tmpfs that only the test sees, where one is permitted; else under a limit on file size."""
    mounted = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=96m tmpfs "$0" && exec "$@"', tmp_path]
    has_tmpfs = (
        shutil.which("unshare") and not subprocess.run([*mounted, "true"], capture_output=True).returncode
    )
    command = [sys.executable, "-m", "tests.integration.cramped", with_new_logs.root, tmp_path]
    command = [*mounted, *command, "tmpfs"] if has_tmpfs else [*command, "limit"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    errors = result.stdout.splitlines()
    assert {error.split()[0] for error in errors} == {"load", "update"}
    assert all("disk space" in error for error in errors), errors
