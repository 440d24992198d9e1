"""Small generated sets, and homes that calibrate them in seconds."""

import json
import shutil
import tempfile
from pathlib import Path

from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world
from pipeline.home import Home
from pipeline.night import NightOptions, run_night
from pipeline.release.ledger import current_manifest
from pipeline.release.status import read_status
from pipeline.settings import load_settings
from pipeline.warehouse.database import open_release_database

SET = "DEMO"


def configure(home, calibration="", rest=""):
    quick = "pods = 300\nfield_pod = false\npersonalities = false"
    home.root.mkdir(parents=True, exist_ok=True)
    home.settings_file.write_text(f"[calibration]\n{quick}\n{calibration}\n{rest}\n")


def add_logs(home, set_code=SET, drafts=200, seed=0):
    """Each seed gives other drafts, in a file of their own."""
    write_logs(home.raw, invent_world(set_code), skilled=drafts, crowd=0, mtgo=0, seed=seed)


def update(home, set_code=SET, **options):
    """Do what `draftcal ingest` and `draftcal calibrate` do, in this process."""
    (result,) = run_night(home, NightOptions(paths=(), sets=[set_code], **options)).sets
    return result


def compile_kernels():
    """Calibrate a tiny set, which leaves the kernels in numba's cache."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        configure(home)
        add_logs(home, drafts=20)
        update(home)


def status(home):
    return read_status(home, load_settings(home.settings_file))


def copy_home(home, folder):
    return Home(shutil.copytree(home.root, folder, symlinks=True, dirs_exist_ok=True))


def rows(home, sql):
    with open_release_database(home.database) as release:
        return release.execute(sql).fetchall()


def load(home):
    """Do what `draftcal ingest` does, in this process."""
    return run_night(home, NightOptions(paths=())).release


def live_run(home, set_code=SET):
    return json.loads((home.published(set_code) / "ratings.json").read_bytes())["run_id"]


def drafts_in_whole_release(home):
    """Assert that every file is there, and that all tell of the same runs. Give the number of drafts."""
    manifest = current_manifest(home)
    assert all((home.current / name).stat().st_size for name in manifest.files)
    assert dict(rows(home, "SELECT set_code, run_id FROM live_runs")) == manifest.live_runs
    for set_code, run_id in manifest.live_runs.items():
        assert live_run(home, set_code) == run_id
        assert "</html>" in (home.published(set_code) / "report.html").read_text(encoding="utf-8")
    ((drafts, ids, picks),) = rows(
        home, "SELECT count(*), count(DISTINCT draft_id), (SELECT count(*) FROM picks) FROM drafts"
    )
    assert ids == drafts
    assert picks == 42 * drafts
    return drafts
