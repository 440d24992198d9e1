"""`draftcal diff`, and `calibrate --dry-run`."""

import json
import shutil
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest

from pipeline.demo.files import write_logs
from tests.bots import WORLD
from tests.conftest import run_draftcal
from tests.homes import SET, add_logs, configure, copy_home, live_run, load, rows, update

pytestmark = pytest.mark.slow

COMMONS = [c for c, card in enumerate(WORLD.cards) if card.rarity == "common" and card.colors]
RISER = WORLD.names[min(COMMONS, key=lambda c: abs(WORLD.skilled.ratings.rating[c] + 1.5))]
NUDGED = "Brass Compass"


def diff(home, *arguments):
    return json.loads(run_draftcal("diff", *arguments, "--json", home=home.root).stdout)


@pytest.fixture(scope="module")
def changed(calibrated_home, tmp_path_factory):
    """In the second run, new drafters rate one card far higher, and another card is nudged a little."""
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("changed"))
    shutil.copy(home.published(SET) / "ratings.json", home.root / "old.json")
    rise = 4.0 * (np.array(WORLD.names) == RISER)
    keener = replace(WORLD, skilled=WORLD.skilled.shifted(rise), crowd=WORLD.crowd.shifted(rise))
    write_logs(home.raw, keener, skilled=400, crowd=0, mtgo=0, seed=1)
    configure(home, rest=f'[screening]\nkeep = ["*.1.csv.gz"]\n[sets.DEMO.cards]\n"{NUDGED}".nudge = 0.1')
    assert update(home).outcome == "published"
    return home


def test_real_moves_stand_apart_from_noise_with_their_causes(changed):
    found = diff(changed)
    assert {move["card"]: move["cause"].partition(",")[0] for move in found["moves"]} == {
        RISER: "the drafts: humans take it earlier",
        NUDGED: "an override",
    }
    assert found["new"] == live_run(changed)
    assert found["within_noise"] == len(WORLD.cards) - 2
    assert [change.split()[0] for change in found["changes"]] == ["drafts", "settings"]
    assert diff(changed, changed.root / "old.json")["moves"] == found["moves"]
    assert f"{RISER}  " in run_draftcal("diff", home=changed.root).stdout


def test_a_move_in_the_pick_order_is_named_with_its_places(changed):
    move = diff(changed)["order_moves"][0]
    sql = f"SELECT pick_order FROM (SELECT card, row_number() OVER () AS pick_order FROM pick_order('{SET}'))"
    assert move["card"] == RISER
    assert move["new_rank"] < move["old_rank"] - 20
    assert rows(changed, f"{sql} WHERE card = '{RISER}'") == [(move["new_rank"],)]


def test_files_are_compared_without_their_home(changed, tmp_path):
    result = run_draftcal("diff", changed.root / "old.json", changed.published(SET), "--json", home=tmp_path)
    move, *others = json.loads(result.stdout)["moves"]
    assert len(others) <= 1  # a file has no counts, so its noise is a guess
    assert move["card"] == RISER
    assert move["cause"].partition(":")[0] == "the fit"


def test_another_seed_moves_nothing(own_home):
    configure(own_home, "seed = 1")
    update(own_home)
    found = diff(own_home)
    assert found["moves"] == []
    assert found["changes"] == ["settings (calibration.seed)"]


def test_a_mistyped_run_gets_the_nearest_match(changed):
    result = run_draftcal("diff", live_run(changed)[:-1], home=changed.root, check=False)
    assert result.returncode == 2
    assert live_run(changed) in result.stderr


def test_a_dry_run_shows_the_verdict_and_changes_nothing_and_the_real_run_reuses_it(own_home, tmp_path):
    def kept():
        folders = ("ledger.json", "runs", "history", "releases", "priors")
        return {
            p: p.read_bytes()
            for p in own_home.processed.rglob("*.*")
            if p.is_file() and any(f in p.parts for f in folders)
        }

    add_logs(own_home, drafts=30, seed=1)
    load(own_home)
    review = tmp_path / "review.csv"
    review.write_text(
        "Name,Grade\n" + "".join(map("{},{:.1f}\n".format, WORLD.names, WORLD.skilled.ratings.rating))
    )
    before = kept()
    call = ("calibrate", "--set", SET, "--prior", review)
    configure(own_home, "max_rounds = 1\nwarm_start = false")
    failed = run_draftcal(*call, "--dry-run", home=own_home.root, check=False)
    assert failed.returncode == 1
    assert "it would FAIL" in failed.stdout
    configure(own_home)
    passed = run_draftcal(*call, "--dry-run", home=own_home.root).stdout
    assert all(words in passed for words in ("it would go live", "holdout_log_loss passed", "Real moves: "))
    assert kept() == before
    assert "fitting" not in run_draftcal(*call, home=own_home.root).stderr


def test_the_version_is_printed(tmp_path):
    assert run_draftcal("--version", home=tmp_path).stdout == f"draftcal {version('draftcal')}\n"
