"""`status` finds a damaged file, the next run mends it, and it is never published."""

import pytest

from pipeline.errors import DraftcalError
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

pytestmark = pytest.mark.slow

HISTORY = """
    SELECT run_id, status, seed, cohort, sum(rating)::DECIMAL(9, 3)
    FROM runs JOIN rating_history USING (run_id) GROUP BY ALL ORDER BY ALL
"""


@pytest.fixture(scope="module")
def with_history(calibrated_home, tmp_path_factory):
    """Three runs, the first of them pruned to its history."""
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("history"))
    for nudge in (1, 2):
        configure(home, rest=f'[release]\nkeep = 2\n[sets.DEMO.cards]\n"Brass Compass".nudge = {nudge}')
        update(home)
    return home


@pytest.fixture
def home(with_history, tmp_path):
    return copy_home(with_history, tmp_path)


def file_of(home, name):
    pruned, earlier, live = (
        run_id for (run_id,) in rows(home, "SELECT run_id FROM runs ORDER BY started_at")
    )
    return home.processed / name.format(pruned=pruned, earlier=earlier, live=live)


def truncate(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def ratings_of(home):
    return (home.published(SET) / "ratings.json").read_bytes()


@pytest.mark.parametrize(
    "name", ["current/DEMO/ratings.json", "current/draftcal.duckdb", "runs/{live}/published/ratings.json"]
)
def test_the_commands_find_and_mend_a_truncated_file(home, name):
    good = ratings_of(home)
    path = file_of(home, name)
    truncate(path)
    found = run_draftcal("status", home=home.root, check=False)
    assert found.returncode == 1
    assert str(path) in found.stdout
    add_logs(home, drafts=5, seed=1)
    run_draftcal("ingest", home=home.root)
    assert ratings_of(home) == good
    assert drafts_in_whole_release(home) == 205
    assert status(home).is_ok


@pytest.mark.parametrize(
    "name",
    [
        *("ledger.json", "current/manifest.json", "current/DEMO/report.html", "runs/{live}/run.json"),
        *(
            "runs/{earlier}/published/ratings.csv",
            "history/{live}/run.json",
            "history/{live}/pair_values.parquet",
        ),
        *(
            "history/{pruned}/run.json",
            "history/{pruned}/ratings.parquet",
            "history/{pruned}/holdout.parquet",
        ),
    ],
)
def test_a_file_with_a_copy_is_restored_and_nothing_is_lost(home, name):
    ratings = ratings_of(home)
    history = rows(home, HISTORY)
    path = file_of(home, name)
    truncate(path)
    assert any(path.name in problem for problem in status(home).problems)
    add_logs(home, drafts=5, seed=1)
    load(home)
    assert ratings_of(home) == ratings
    assert rows(home, HISTORY) == history
    assert status(home).is_ok


def test_a_damaged_file_of_collected_runs_is_not_carried_into_a_release(home):
    history = rows(home, HISTORY)
    path = home.stages / "runs.duckdb"
    content = path.read_bytes()
    path.write_bytes(content.replace(b"Brass Compass", b"Glass Compass"))
    assert path.read_bytes() != content
    add_logs(home, drafts=5, seed=1)
    load(home)
    assert rows(home, HISTORY) == history
    assert b"Glass Compass" not in home.database.read_bytes()


def test_a_run_whose_record_has_no_copy_is_left_out_of_the_next_release(home):
    folder = file_of(home, "history/{pruned}")
    kept = [row for row in rows(home, HISTORY) if row[0] != folder.name]
    truncate(folder / "run.json")
    for manifest in home.releases.glob("*/manifest.json"):
        manifest.unlink()
    load(home)
    assert rows(home, HISTORY) == kept
    assert rows(home, f"FROM gates WHERE run_id = '{folder.name}'") == []


def test_one_changed_digit_is_damage(home):
    good = ratings_of(home)
    path = home.published(SET) / "ratings.json"
    path.write_bytes(good.replace(b"0.1", b"0.2", 1))
    assert not status(home).is_ok
    load(home)
    assert ratings_of(home) == good


@pytest.mark.parametrize("name", ["calibrated.json", "yardstick.npz"])
def test_a_live_run_that_cannot_be_mended_is_fitted_again_and_still_compared(home, name):
    truncate(file_of(home, f"runs/{{live}}/{name}"))
    result = update(home)
    assert result.outcome == "published"
    assert result.gates[-1].status == "passed"
    assert status(home).is_ok


def test_a_run_with_no_intact_copy_is_neither_published_nor_rolled_back_to(home):
    earlier = file_of(home, "{earlier}").name
    for path in home.processed.glob("r*/*/*/ratings.json"):
        truncate(path)
    release = home.current.resolve()
    with pytest.raises(DraftcalError, match="is damaged or gone"):
        load(home)
    assert home.current.resolve() == release
    assert (
        "cannot be restored" in run_draftcal("rollback", "--to", earlier, home=home.root, check=False).stderr
    )
    assert update(home).record.run_id == live_run(home)
    assert status(home).is_ok


def test_a_held_run_with_a_damaged_file_is_not_made_into_a_new_one(home):
    run_draftcal("rollback", home=home.root)
    held = live_run(home)
    path = home.runs / held / "calibrated.json"
    path.write_bytes(path.read_bytes().replace(b"0.1", b"0.2", 1))
    configure(home, rest='[sets.DEMO.cards]\n"Brass Compass".nudge = 3')
    assert "calibrated.json is damaged" in update(home).failure
    assert live_run(home) == held


def test_a_damaged_stage_result_is_made_again(home):
    for path in home.stages.glob("*/*"):
        truncate(path)
    configure(home, "gain = 0.5")
    assert update(home).outcome == "published"
