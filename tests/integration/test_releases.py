"""Gates, releases, rollbacks and status, without Prefect."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from draftcal.cli import app
from pipeline.errors import DraftcalError, NewerFormatError, SettingsError, UsageError
from pipeline.home import Home
from pipeline.release.ledger import locked
from pipeline.release.published import published_ratings
from pipeline.release.rollback import roll_back
from pipeline.release.status import read_status, recording_last_run
from pipeline.settings import Settings
from pipeline.stages import calibrate as calibrate_stage
from pipeline.stages import fit as fit_stage
from pipeline.stages.config import in_waves
from tests.conftest import run_draftcal
from tests.games import Truth, add_games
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

pytestmark = pytest.mark.slow

ANALYST = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1])
for line in sys.stdin:
    connection.execute("CREATE TABLE IF NOT EXISTS notes (note INTEGER); INSERT INTO notes VALUES (1)")
    print(connection.sql("SELECT count(DISTINCT draft_id) FROM picks").fetchall()[0][0], flush=True)
"""


@pytest.fixture
def no_fitting(monkeypatch):
    def forbid():
        for stage, name in ((fit_stage, "maximise_likelihood"), (calibrate_stage, "calibrate_pod")):
            monkeypatch.setattr(stage, name, lambda *_, **__: pytest.fail("it was fitted again"))

    return forbid


def another_run(home, nudge, rest=""):
    """Publish a run that differs by one card's nudge, and give its id."""
    configure(home, rest=f'{rest}\n[sets.DEMO.cards]\n"Brass Compass".nudge = {nudge}')
    assert update(home).outcome == "published"
    return live_run(home)


def files_of(home):
    return {path: path.read_bytes() for path in home.processed.rglob("*.*") if path.is_file()}


def test_a_release_holds_the_sets_files_and_the_runs_tables(calibrated_home):
    home = calibrated_home
    assert drafts_in_whole_release(home) == 200
    assert {"ratings.json", "ratings.csv", "report.html"} <= {p.name for p in home.published(SET).iterdir()}
    ((cards,),) = rows(home, "SELECT count(*) FROM cards")
    assert rows(home, "SELECT count(rating) FROM ratings") == [(cards,)]
    assert rows(home, "SELECT count(*) FROM pair_values") == [(10 * cards,)]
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
    assert update(own_home).outcome == "unchanged"
    assert own_home.current.resolve() == before


def test_a_nudge_changes_only_its_card_and_fits_nothing(own_home, no_fitting):
    no_fitting()
    shutil.rmtree(own_home.stages)
    query = "SELECT card, rating, list(value ORDER BY pair) FROM ratings JOIN pair_values USING (card) GROUP BY ALL"
    before = rows(own_home, query)
    first = live_run(own_home)
    another_run(own_home, 0.1)
    changed = {
        card: rating for card, rating, values in rows(own_home, query) if (card, rating, values) not in before
    }
    assert changed == {
        "Brass Compass": pytest.approx(next(r for c, r, _ in before if c == "Brass Compass") + 0.1)
    }
    assert rows(own_home, "SELECT DISTINCT fit_run_id FROM runs") == [(first,)]
    assert update(own_home).outcome == "unchanged"

    configure(own_home)
    assert update(own_home).outcome == "published"
    assert sorted(rows(own_home, query)) == sorted(before)
    assert rows(own_home, "SELECT count(*) FROM ratings WHERE origin LIKE '%override%'") == [(0,)]


def test_an_export_or_a_blend_fits_nothing(own_home, no_fitting):
    no_fitting()
    add_games(own_home, Truth(card_values=1.0), games_each=10)
    configure(own_home, rest="[release]\nexports = ['forge']\n[sets.DEMO]\noptimise = 0.5")
    assert update(own_home).outcome == "published"
    assert (own_home.published(SET) / "exports" / "demo.rnk").exists()
    assert rows(own_home, "SELECT optimise, (SELECT count(*) > 50 FROM blend) FROM blend_costs") == [
        (0.5, True)
    ]


def test_the_loops_settings_do_not_repeat_the_fit(own_home, monkeypatch):
    monkeypatch.setattr(fit_stage, "maximise_likelihood", lambda *_, **__: pytest.fail("it was fitted again"))
    configure(own_home, "gain = 0.5\nseed = 3")
    assert update(own_home).outcome == "published"


def test_a_held_set_stays_as_restored_until_its_overrides_are_edited(own_home, no_fitting):
    def compass():
        sql = "SELECT rating - calibrated_rating FROM ratings WHERE card = 'Brass Compass'"
        return rows(own_home, sql)[0][0]

    no_fitting()
    first = live_run(own_home)
    another_run(own_home, 5)
    run_draftcal("rollback", home=own_home.root)
    add_logs(own_home, drafts=20, seed=1)
    assert update(own_home).outcome == "held"
    assert live_run(own_home) == first
    assert compass() == 0
    another_run(own_home, -1)
    assert compass() == pytest.approx(-1)
    assert rows(own_home, "SELECT is_held, fit_run_id FROM live_runs JOIN runs USING (run_id)") == [
        (True, first)
    ]
    assert update(own_home).outcome == "held"


@pytest.mark.parametrize(
    "function", ["rarity_adjustment", "suggest_archetypes", "build_deck", "calibrate_order"]
)
def test_a_stage_that_is_free_to_fail_costs_no_ratings_and_is_tried_again(own_home, monkeypatch, function):
    module = "pipeline.exports.calibrator" if function == "calibrate_order" else "pipeline.stages.analyses"
    add_logs(own_home, drafts=20, seed=1)
    configure(own_home, rest="[release]\nexports = ['forge']" if function == "calibrate_order" else "")
    with monkeypatch.context() as patch:
        patch.setattr(f"{module}.{function}", lambda *_: 1 / 0)
        result = update(own_home)
        assert result.outcome == "published"
        assert live_run(own_home) == result.record.run_id
        assert drafts_in_whole_release(own_home) == 220
        assert "stage failed (ZeroDivisionError" in status(own_home).problems[0]
        assert update(own_home).outcome == "unchanged"
        assert live_run(own_home) == result.record.run_id
        assert not status(own_home).is_ok
    assert update(own_home).failure is None
    assert status(own_home).is_ok
    assert rows(own_home, "SELECT count(apn_adjusted) > 0 FROM card_stats") == [(True,)]


def test_a_report_that_fails_is_a_problem_until_it_is_drawn(own_home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.stages.publish.write_report", lambda *_: 1 / 0)
        run_id = another_run(own_home, 1)
    assert live_run(own_home) == run_id
    assert "DEMO has no report" in status(own_home).problems[0]
    assert load(own_home)
    assert status(own_home).is_ok
    assert drafts_in_whole_release(own_home) == 200


@pytest.mark.long
def test_the_same_inputs_and_parent_give_the_same_ratings(own_home, tmp_path):
    add_logs(own_home, drafts=50, seed=1)
    twin = copy_home(own_home, tmp_path / "twin")
    parent = live_run(own_home)
    for home in (own_home, twin):
        assert update(home).record.parent_run_id == parent
    assert rows(own_home, "FROM ratings ORDER BY ALL") == rows(twin, "FROM ratings ORDER BY ALL")
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(2,)]


def test_a_failed_gate_keeps_the_old_ratings_until_it_is_forced(own_home, no_fitting):
    home = own_home
    old = live_run(own_home)
    configure(home, "max_rounds = 1\nwarm_start = false")
    assert update(home).outcome == "failed"
    assert live_run(home) == old
    assert rows(home, "SELECT message LIKE '%max_rounds%' FROM runs WHERE status = 'failed'") == [(True,)]

    no_fitting()
    release = home.current.resolve()
    assert update(home).outcome == "failed"
    assert home.current.resolve() == release
    assert "ran out of rounds" in status(home).problems[0]

    assert update(home, force=True).outcome == "forced"
    assert rows(home, f"SELECT status FROM runs WHERE run_id = '{live_run(home)}'") == [("forced",)]
    assert status(home).is_ok


@pytest.mark.parametrize("stage", ["fit", "calibrate"])
def test_ratings_that_are_not_finite_fail_their_gate_and_cannot_be_forced(own_home, monkeypatch, stage):
    module, name = (
        (fit_stage, "maximise_likelihood") if stage == "fit" else (calibrate_stage, "calibrate_pod")
    )
    real = getattr(module, name)

    def spoilt(*arguments, **options):
        found = real(*arguments, **options)
        return replace(found, bot=found.bot.shifted(np.where(np.arange(len(found.bot.features)), 0, np.nan)))

    monkeypatch.setattr(module, name, spoilt)
    old = live_run(own_home)
    result = update(own_home, refit=True, force=True)
    assert result.outcome == "failed"
    assert live_run(own_home) == old
    assert "not finite" in result.message
    assert "--force" not in result.message
    failed = "SELECT run_id FROM gates WHERE name = 'finite' AND status = 'failed'"
    assert rows(own_home, failed) == [(result.record.run_id,)]
    assert (own_home.runs / result.record.run_id / "calibrated.json").exists()


def test_a_rollback_holds_until_it_is_lifted(own_home):
    home = own_home
    first = live_run(own_home)
    with pytest.raises(DraftcalError, match="no earlier ratings"):
        roll_back(home, SET)
    second = another_run(home, 1)
    assert first in run_draftcal("rollback", home=home.root).stdout
    assert live_run(home) == first
    assert drafts_in_whole_release(home) == 200

    add_logs(home, drafts=50, seed=1)
    assert update(home, force=True).outcome == "held"
    assert live_run(home) == first
    assert drafts_in_whole_release(home) == 250
    assert read_status(home, Settings(release={"stale_after_hours": 1e-9})).is_ok

    run_draftcal("rollback", "--set", "demo", "--lift", home=home.root)
    assert update(home).record.parent_run_id == first
    assert roll_back(home, SET) == first  # past the run that was rolled back
    assert roll_back(home, SET, second) == second
    with pytest.raises(UsageError, match=first):
        roll_back(home, SET, "no-such-run")


def test_old_releases_and_runs_are_pruned_and_their_history_is_kept(own_home):
    _, *kept = (another_run(own_home, nudge, "[release]\nkeep = 2") for nudge in (1, 2, 3))
    assert sorted(path.name for path in own_home.releases.iterdir()) == ["000003", "000004"]
    assert {path.name for path in own_home.runs.iterdir()} == set(kept)
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(4,)]


@pytest.mark.long
def test_a_release_is_published_while_an_analyst_writes_to_the_old_one(own_home):
    own_home.database.chmod(0o644)
    command = [sys.executable, "-c", ANALYST, own_home.database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as analyst:

        def drafts_seen():
            print(file=analyst.stdin, flush=True)
            return int(analyst.stdout.readline())

        assert drafts_seen() == 200
        configure(own_home, rest="[release]\nkeep = 2")
        old = own_home.current.resolve()
        old_run = live_run(own_home)
        add_logs(own_home, drafts=50, seed=1)
        load(own_home)
        assert drafts_seen() == 200
        assert drafts_in_whole_release(own_home) == 250
        another_run(own_home, 1, "[release]\nkeep = 2")
        assert live_run(own_home) != old_run
        assert not old.exists()
        assert drafts_seen() == 200


@pytest.mark.parametrize("lost", ["ledger.json", "releases", "current", f"current/{SET}/ratings.csv"])
def test_what_is_deleted_by_mistake_is_built_again(own_home, lost):
    old = live_run(own_home)
    path = own_home.processed / lost
    if lost == "releases":
        shutil.rmtree(path)
    else:
        path.unlink()
    load(own_home)
    assert live_run(own_home) == old
    assert drafts_in_whole_release(own_home) == 200


@pytest.mark.long
def test_a_set_whose_live_run_was_deleted_stays_live_until_it_is_fitted_afresh(own_home):
    old = live_run(own_home)
    shutil.rmtree(own_home.runs)
    add_logs(own_home, drafts=5, seed=1)
    load(own_home)
    assert live_run(own_home) == old
    assert drafts_in_whole_release(own_home) == 205
    assert not status(own_home).is_ok
    result = update(own_home)
    assert result.outcome == "published"
    assert result.gates[-1].status == "passed"
    assert status(own_home).is_ok
    assert drafts_in_whole_release(own_home) == 205
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(2,)]


def test_a_home_whose_link_was_copied_as_a_folder_still_publishes(calibrated_home, tmp_path):
    home = Home(shutil.copytree(calibrated_home.root, tmp_path / "a [copy] of 'it'"))
    run_id = another_run(home, 1)
    assert home.current.is_symlink()
    assert live_run(home) == run_id
    assert drafts_in_whole_release(home) == 200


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
    (before,) = status(own_home).sets
    update(own_home)
    (after,) = status(own_home).sets
    assert after.checked_at > before.checked_at
    assert after.fitted_at == before.fitted_at


def test_status_shows_a_run_that_failed_or_never_ended(own_home):
    with pytest.raises(OSError, match="no disk"), recording_last_run(own_home):
        assert "cut short" in status(own_home).problems[0]  # since nothing holds the lock
        raise OSError("no disk")
    assert status(own_home).problems == ("The last run failed. no disk",)


def test_a_mistyped_set_is_an_error_that_leaves_no_failure_behind(own_home):
    result = run_draftcal("calibrate", "--set", "DEMI", home=own_home.root, check=False)
    assert result.returncode == 1
    assert result.stdout == ""
    assert re.search("DEMI.*sets with drafts: DEMO", result.stderr)
    assert status(own_home).is_ok


def test_priors_are_remembered_for_later_runs(own_home, tmp_path):
    names = [name for (name,) in rows(own_home, "SELECT card FROM ratings ORDER BY rating")]
    options = []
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
    assert update(own_home).outcome == "unchanged"
    assert rows(own_home, "SELECT count(DISTINCT inputs ->> 'priors') FROM runs") == [(2,)]


@pytest.mark.parametrize("fault", ["no review", "an unknown override", "a failed gate", "a held set"])
def test_a_refused_prior_leaves_the_earlier_one_and_the_release(own_home, tmp_path, fault):
    names = [name for (name,) in rows(own_home, "SELECT card FROM ratings ORDER BY rating")]
    earlier = own_home.priors / SET / "prior-earlier.csv"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("Name,Grade\n" + "".join(f"{name},{place}\n" for place, name in enumerate(names)))
    new = tmp_path / "new.csv"
    new.write_text("Nothing,Here\n" if fault == "no review" else earlier.read_text().replace(",1\n", ",2\n"))
    if fault == "a held set":
        another_run(own_home, 1)
        roll_back(own_home, SET)
        configure(own_home)
    load(own_home)
    if fault == "a failed gate":
        configure(own_home, "max_rounds = 1\nwarm_start = false")
    if fault == "an unknown override":
        configure(own_home, rest='[sets.DEMO.cards]\n"No Such Card".nudge = 1')
    release = own_home.current.resolve()
    ledger = (own_home.processed / "ledger.json").read_bytes()

    result = CliRunner().invoke(
        app, ["calibrate", "--set", SET, "--prior", str(new), "--home", str(own_home.root)]
    )
    assert isinstance(result.exception, DraftcalError)
    assert list(earlier.parent.iterdir()) == [earlier]
    assert own_home.current.resolve() == release
    assert (own_home.processed / "ledger.json").read_bytes() == ledger


def test_publishing_reads_no_run_that_an_earlier_release_took_in(own_home, monkeypatch):
    first = live_run(own_home)
    for nudge in (1, 2):
        another_run(own_home, nudge, "[release]\nkeep = 2")
    opened = []
    open_path = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *more, **keys: opened.append(path) or open_path(path, *more, **keys)
    )
    add_logs(own_home, drafts=5, seed=1)
    assert load(own_home)
    assert [path for path in opened if first in path.parts] == []
    assert rows(own_home, "SELECT count(DISTINCT run_id) FROM rating_history") == [(3,)]


def test_a_set_comes_after_the_one_whose_weights_it_takes():
    def waves(**donors):
        settings = Settings.model_validate(
            {"sets": {code: {"weights_from": d} for code, d in donors.items()}}
        )
        return list(in_waves(settings, ["A", "B", "C"]))

    assert waves(A="C", B="Z") == [["B", "C"], ["A"]]
    with pytest.raises(SettingsError, match="circle"):
        waves(A="B", B="A")
