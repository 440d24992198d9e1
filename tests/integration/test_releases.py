"""Gates, releases, rollbacks and status, without Prefect."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from pipeline.errors import DraftcalError, NewerFormatError, SettingsError, UsageError
from pipeline.home import Home
from pipeline.release.lock import locked
from pipeline.release.published import published_ratings
from pipeline.release.runs import Run
from pipeline.release.status import read_status, watched
from pipeline.settings import Settings, load_settings
from pipeline.stages import refit
from pipeline.stages.publish import publish
from pipeline.stages.rollback import roll_back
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

ANALYST = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1])
for line in sys.stdin:
    connection.execute("CREATE TABLE IF NOT EXISTS notes (note INTEGER); INSERT INTO notes VALUES (1)")
    print(connection.sql("SELECT count(DISTINCT draft_id) FROM picks").fetchall()[0][0], flush=True)
"""


@pytest.fixture
def no_fitting(monkeypatch):
    return lambda: monkeypatch.setattr(refit, "fit", lambda *_: pytest.fail("it was fitted again"))


def another_run(home, name, change=lambda run: None):
    """The live run's twin, put through the gates and published."""
    old = live_run(home)
    run = Run(shutil.copytree(home.runs / old, home.runs / f"{SET}-{name}"))
    for path in (run.record_file, run.published / "ratings.json"):
        path.write_bytes(path.read_bytes().replace(old.encode(), run.folder.name.encode()))
    change(run)
    outcome = refit.adopt(home, run.folder.name, force=True)
    publish(home, load_settings(home.settings_file))
    return outcome


def files_of(home):
    return {path: path.read_bytes() for path in home.processed.rglob("*.*") if path.is_file()}


def test_a_release_holds_the_sets_files_and_the_runs_tables(calibrated_home):
    home = calibrated_home
    assert drafts_in_whole_release(home) == 200
    assert {"ratings.json", "ratings.csv", "report.html"} <= {p.name for p in home.published(SET).iterdir()}
    ((cards,),) = rows(home, "SELECT count(*) FROM cards")
    assert rows(home, "SELECT count(rating) FROM ratings") == [(cards,)]
    assert rows(home, "SELECT count(value) FROM pair_values") == [(10 * cards,)]
    assert rows(home, "SELECT status, seed, inputs ->> 'code' = code_version FROM runs") == [
        ("published", 0, True)
    ]
    assert rows(home, "SELECT name FROM gates WHERE status <> 'passed'") == [("holdout_log_loss",)]
    moves = "SELECT rarity, avg(apn_adjusted - apn) FROM card_stats JOIN cards USING (card) GROUP BY ALL"
    assert dict(rows(home, moves))["rare"] > 0.05 > abs(dict(rows(home, moves))["common"])


def test_an_unchanged_home_is_neither_fitted_nor_published(own_home, no_fitting):
    no_fitting()
    load(own_home)  # which records the copied logs' new paths
    before = own_home.current.resolve()
    assert update(own_home).result == "unchanged"
    assert own_home.current.resolve() == before


def test_the_same_inputs_and_parent_give_the_same_ratings(own_home, tmp_path):
    add_logs(own_home, drafts=50, seed=1)
    twin, parent = copy_home(own_home, tmp_path / "twin"), live_run(own_home)
    for home in (own_home, twin):
        assert update(home).record.parent_run_id == parent
    assert rows(own_home, "FROM ratings ORDER BY ALL") == rows(twin, "FROM ratings ORDER BY ALL")
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(2,)]


def test_a_failed_gate_keeps_the_old_ratings_until_it_is_forced(own_home, no_fitting):
    home, old = own_home, live_run(own_home)
    configure(home, "max_rounds = 1\nwarm_start = false")
    assert update(home).result == "failed"
    assert live_run(home) == old
    assert rows(home, "SELECT message LIKE '%max_rounds%' FROM runs WHERE status = 'failed'") == [(True,)]

    no_fitting()
    release = home.current.resolve()
    assert update(home).result == "failed"
    assert home.current.resolve() == release
    assert "ran out of rounds" in read_status(home, 36).problems[0]

    assert update(home, force=True).result == "forced"
    assert rows(home, f"SELECT status FROM runs WHERE run_id = '{live_run(home)}'") == [("forced",)]
    assert read_status(home, 36).is_ok


def test_ratings_that_are_not_finite_cannot_be_forced(own_home):
    def spoil(run):
        document = json.loads(run.calibrated.read_bytes())
        document["bots"]["skilled"]["rating"][0] = float("nan")
        run.calibrated.write_text(json.dumps(document))

    old = live_run(own_home)
    assert another_run(own_home, "nan", spoil).result == "failed"
    assert live_run(own_home) == old


def test_a_rollback_holds_until_it_is_lifted(own_home):
    home, first = own_home, live_run(own_home)
    with pytest.raises(DraftcalError, match="no earlier ratings"):
        roll_back(home, SET)
    another_run(home, "second")
    assert first in run_draftcal("rollback", home=home.root).stdout
    assert (live_run(home), drafts_in_whole_release(home)) == (first, 200)

    add_logs(home, drafts=50, seed=1)
    assert update(home, force=True).result == "held"
    assert (live_run(home), drafts_in_whole_release(home)) == (first, 250)
    assert read_status(home, 1e-9).is_ok

    run_draftcal("rollback", "--set", "demo", "--lift", home=home.root)
    job = refit.plan(home, load_settings(home.settings_file), SET, refit.Wishes())
    assert job.parent_run_id == first
    another_run(home, "third")
    assert roll_back(home, SET) == first  # past the run that was rolled back
    assert roll_back(home, SET, f"{SET}-second") == f"{SET}-second"
    with pytest.raises(UsageError, match=first):
        roll_back(home, SET, "no-such-run")


def test_old_releases_and_runs_are_pruned_and_their_history_is_kept(own_home):
    configure(own_home, rest="[release]\nkeep = 2")
    for name in "bcd":
        another_run(own_home, name)
    assert sorted(path.name for path in own_home.releases.iterdir()) == ["000003", "000004"]
    assert sorted(path.name for path in own_home.runs.iterdir()) == [f"{SET}-c", f"{SET}-d"]
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(4,)]


def test_a_release_is_published_while_an_analyst_writes_to_the_old_one(own_home):
    own_home.database.chmod(0o644)
    command = [sys.executable, "-c", ANALYST, own_home.database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as analyst:

        def drafts_seen():
            print(file=analyst.stdin, flush=True)
            return int(analyst.stdout.readline())

        assert drafts_seen() == 200
        configure(own_home, rest="[release]\nkeep = 2")
        old, old_run = own_home.current.resolve(), live_run(own_home)
        add_logs(own_home, drafts=50, seed=1)
        load(own_home)
        assert (drafts_seen(), drafts_in_whole_release(own_home)) == (200, 250)
        another_run(own_home, "next")
        assert live_run(own_home) != old_run
        assert not old.exists()
        assert drafts_seen() == 200


@pytest.mark.parametrize("lost", ["ledger.json", "releases", "current", f"current/{SET}/ratings.csv"])
def test_what_is_deleted_by_mistake_is_built_again(own_home, lost):
    old, path = live_run(own_home), own_home.processed / lost
    shutil.rmtree(path) if lost == "releases" else path.unlink()
    load(own_home)
    assert (live_run(own_home), drafts_in_whole_release(own_home)) == (old, 200)


def test_a_set_whose_live_run_was_deleted_stays_live_until_it_is_fitted_afresh(own_home):
    old = live_run(own_home)
    shutil.rmtree(own_home.runs)
    add_logs(own_home, drafts=5, seed=1)
    with pytest.raises(DraftcalError, match="is gone"):
        load(own_home)
    assert (live_run(own_home), drafts_in_whole_release(own_home)) == (old, 200)
    assert update(own_home).record.parent_run_id is None
    assert drafts_in_whole_release(own_home) == 205
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(2,)]


def test_a_home_whose_link_was_copied_as_a_folder_still_publishes(calibrated_home, tmp_path):
    home = Home(shutil.copytree(calibrated_home.root, tmp_path / "a [copy] of 'it'"))
    another_run(home, "next")
    assert home.current.is_symlink()
    assert (live_run(home), drafts_in_whole_release(home)) == (f"{SET}-next", 200)


@pytest.mark.parametrize("name", ["ledger.json", "current/manifest.json"])
def test_a_newer_versions_files_are_refused_untouched(own_home, name):
    (own_home.processed / name).write_text('{"format_version": 99}')
    add_logs(own_home, drafts=5, seed=1)
    before = files_of(own_home)
    with pytest.raises(NewerFormatError, match="Upgrade"):
        load(own_home)
    assert files_of(own_home) == before


def test_ratings_from_a_newer_version_are_refused(own_home):
    (own_home.published(SET) / "ratings.json").write_text('{"format_version": 99}')
    with pytest.raises(NewerFormatError, match="99"):
        published_ratings(own_home, SET)


@pytest.mark.parametrize("command", ["run", "ingest"])
def test_a_second_run_on_a_home_is_refused(own_home, command):
    with locked(own_home):
        result = run_draftcal(command, home=own_home.root, check=False)
    assert result.returncode == 1
    assert "Another draftcal run" in result.stderr


def test_status_exits_with_1_when_stale(own_home):
    fresh = json.loads(run_draftcal("status", "--json", home=own_home.root).stdout)
    assert [(each["set_code"], each["run_id"]) for each in fresh["sets"]] == [(SET, live_run(own_home))]
    configure(own_home, rest="[release]\nstale_after_hours = 1e-6")
    stale = run_draftcal("status", home=own_home.root, check=False)
    assert stale.returncode == 1
    assert f"{SET} is stale" in stale.stdout


def test_a_quiet_night_keeps_the_ratings_fresh(own_home):
    (before,) = read_status(own_home, 36).sets
    update(own_home)
    (after,) = read_status(own_home, 36).sets
    assert after.checked_at > before.checked_at
    assert after.fitted_at == before.fitted_at


def test_status_shows_a_run_that_failed_or_never_ended(own_home):
    with pytest.raises(OSError, match="no disk"), watched(own_home):
        assert "cut short" in read_status(own_home, 36).problems[0]  # since nothing holds the lock
        raise OSError("no disk")
    assert read_status(own_home, 36).problems == ("The last run failed. no disk",)


def test_a_mistyped_set_is_an_error_that_leaves_no_failure_behind(own_home):
    result = run_draftcal("calibrate", "--set", "DEMI", home=own_home.root, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search("DEMI.*sets with drafts: DEMO", result.stderr)
    assert read_status(own_home, 36).is_ok


def test_priors_are_remembered_for_later_runs(own_home, tmp_path):
    names, options = [name for (name,) in rows(own_home, "SELECT card FROM ratings ORDER BY rating")], []
    for grades in (5, 9):
        path = tmp_path / f"review-{grades}.csv"
        path.write_text(
            "Name,Grade\n" + "".join(f"{n},{i * grades // len(names)}\n" for i, n in enumerate(names))
        )
        options += ["--prior", path]
    printed = run_draftcal("calibrate", "--set", SET, "--force", *options, home=own_home.root).stdout
    assert all(label in printed for label in ("Cohort", "APN error", "Hold-out top-1", "Top cards", "Files"))
    assert re.search(r"Thin data +Picks of the median card: \d\d, .* ± 0\.\d", printed)
    for path in options[1::2]:
        path.unlink()
    assert update(own_home).result == "unchanged"
    assert rows(own_home, "SELECT count(DISTINCT inputs ->> 'priors') FROM runs") == [(2,)]


def test_a_set_comes_after_the_one_whose_weights_it_takes(own_home):
    def waves(**donors):
        settings = Settings.model_validate(
            {"sets": {code: {"weights_from": d} for code, d in donors.items()}}
        )
        return refit.sets_to_check(own_home, settings, ["A", "B", "C"])

    assert waves(A="C", B="Z") == [["B", "C"], ["A"]]
    with pytest.raises(SettingsError, match="circle"):
        waves(A="B", B="A")
