"""Each home in tests/released was made by a released draftcal, and must go on working."""

import json
import sys
import tarfile
from pathlib import Path
from unittest.mock import ANY

import pytest

from draftcal.query_output import write_answer
from pipeline.home import Home
from tests.conftest import run_draftcal
from tests.homes import SET, live_run, load, rows, status, update
from tests.javascript import simulated_picks

pytestmark = pytest.mark.slow

ARCHIVES = sorted((Path(__file__).parents[1] / "released").glob("*.tar.xz"))
RATINGS = "SELECT pod_type, card, rating FROM ratings ORDER BY ALL"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def home(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return Home(tmp_path / "home")


def problems(home):
    """The home was made long ago, so it is stale whatever we do."""
    return [problem for problem in status(home).problems if "is stale" not in problem]


def like(recorded, found):
    """Give what was found in the form of what was recorded: without new fields, and with floats rounded."""
    if isinstance(recorded, dict):
        return {key: like(value, found[key]) for key, value in recorded.items()}
    if isinstance(recorded, list):
        return [like(*pair) for pair in zip(recorded, found, strict=True)]
    return recorded if isinstance(recorded, float) and found == pytest.approx(recorded, abs=1e-5) else found


def assert_same_answers(home, capsys):
    for call in json.loads((home.root.parent / "answers.json").read_bytes()):
        command, *arguments = call["arguments"]
        recorded = call["answer"]
        if command == "sql":
            write_answer(home.database, arguments[0], "json", sys.stdout)
            for row in recorded:  # an interval no longer leaves the pack
                if not 1 <= (row.get("apn_low") or 1) <= (row.get("apn_high") or 14) <= 14:
                    row["apn_low"] = row["apn_high"] = ANY
            names = [
                name for name in recorded[0] if not any(isinstance(row[name], float) for row in recorded)
            ]
            found = json.loads(capsys.readouterr().out)
            recorded = sorted(recorded, key=lambda row: [str(row[name]) for name in names])
            found = sorted(found, key=lambda row: [str(row[name]) for name in names])
            for old, new in zip(recorded, found, strict=True):
                if new.get("is_castable") is False:  # a release of this version gives a card no value there
                    old.update(dict.fromkeys(old.keys() & {"value", "value_se", "pick_score"}, ANY))
        else:
            found = json.loads(run_draftcal(command, *arguments, home=home.root).stdout)
            # The release measured its terms from 0, and not from the pack's mean.
            for old, new in zip(recorded["cards"], found["cards"], strict=True):
                assert old.pop("terms").keys() <= new["terms"].keys()
                assert sum(new["terms"].values()) == pytest.approx(old["score"], abs=1e-4)
        assert like(recorded, found) == recorded, call["arguments"]


def test_it_answers_as_it_did_before_and_after_it_is_published_again(home, capsys):
    files = {path: path.read_bytes() for path in home.published(SET).rglob("*.*") if path.suffix != ".html"}
    assert problems(home) == []
    assert_same_answers(home, capsys)
    assert load(home)
    assert problems(home) == []
    assert_same_answers(home, capsys)
    assert {path: path.read_bytes() for path in files} == files


def test_its_stored_run_gets_a_site_whose_bot_drafts(home):
    load(home)
    folder = home.current / "site" / SET
    assert (folder / "draft.html").exists()
    assert simulated_picks(folder / "ratings.json", folder / "boosters.json", 1).shape == (1, 8, 42)


def test_it_is_refitted_with_its_prior_overrides_and_export_and_rolls_back_to_each_old_run(home):
    old = [run_id for (run_id,) in rows(home, "SELECT run_id FROM runs ORDER BY started_at")]
    result = update(home)
    assert result.outcome == "published"
    assert result.record.parent_run_id == old[1]
    assert result.gates[-1].status == "passed"
    assert result.record.grades_matched > 50
    assert rows(home, "SELECT DISTINCT rating FROM ratings WHERE card = 'Brass Kettle'") == [(-2,)]
    assert result.record.run_id in (home.published(SET) / "exports" / "demo.rnk").read_text()
    for run_id in reversed(old):
        run_draftcal("rollback", home=home.root)
        assert update(home).outcome == "held"
        assert live_run(home) == run_id
        assert rows(home, RATINGS) == rows(
            home, RATINGS.replace("ratings", f"rating_history WHERE run_id = '{run_id}'")
        )
    assert problems(home) == []


def test_a_held_old_run_takes_a_new_override_with_no_fit(home):
    run_draftcal("rollback", home=home.root)
    before = rows(home, RATINGS)
    home.settings_file.write_text('[calibration]\npods = 300\n[sets.DEMO]\ncards."Brass Lantern".nudge = 1')
    assert "fitting" not in run_draftcal("calibrate", "--set", SET, home=home.root).stderr
    assert {card for _, card, _ in set(rows(home, RATINGS)) - set(before)} == {"Brass Lantern"}
    assert rows(home, "SELECT is_held FROM live_runs") == [(True,)]


@pytest.mark.parametrize("home", [path for path in ARCHIVES if "e61e17d" in path.name], indirect=True)
@pytest.mark.parametrize("name", ["calibrated.json", "published/ratings.json", "yardstick.npz", "run.json"])
def test_a_damaged_file_of_an_old_run_is_found_though_it_has_no_checksum(home, name):
    path = home.runs / live_run(home) / name
    path.write_bytes(path.read_bytes()[:500])
    assert name in problems(home)[0]
    home.settings_file.write_text("[calibration]\npods = 300")
    assert update(home).outcome == "published"
    assert problems(home) == []
