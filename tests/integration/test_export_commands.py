import json
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import DraftShape, Pods
from pipeline.errors import RefusedFileError, UsageError
from pipeline.exports import ordering
from pipeline.exports.format import FORMAT_NAMES, format_named
from pipeline.exports.ordering import BLUNDER_STEP, blunder_rate, blunder_step
from pipeline.play.grade import grade_file, live_calibrator
from pipeline.settings import load_settings
from tests.conftest import run_draftcal
from tests.homes import SET, configure, copy_home, update

pytestmark = pytest.mark.slow

FORGE = format_named("forge")


@pytest.fixture(scope="module")
def home(calibrated_home, tmp_path_factory):
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("exporting"))
    configure(home, rest=f"[release]\nexports = {list(FORMAT_NAMES)}")
    assert update(home).outcome == "published"
    return home


@pytest.fixture(scope="module")
def calibrator(home):
    return live_calibrator(home, load_settings(home.settings_file), SET, "skilled")


def released(home, format_):
    return home.published(SET) / "exports" / f"demo{format_.suffix}"


@pytest.mark.parametrize("format_", [*map(format_named, FORMAT_NAMES)], ids=FORMAT_NAMES)
def test_the_release_holds_files_that_draft_closer_to_the_humans_than_apn_order(home, calibrator, format_):
    graded = grade_file(calibrator, format_, released(home, format_))
    ours = graded.metrics
    plain = calibrator.grade(format_, calibrator.in_apn_order(format_)).metrics
    assert graded.parsed.unrated == {}
    assert graded.parsed.unmatched == ()
    assert graded.parsed.notes == ()
    assert ours.training_error < 0.8 * plain.training_error
    assert ours.top1 > plain.top1 - 0.03  # on twenty drafts
    assert ours.blunder_rate < 0.1


@pytest.mark.long
def test_export_writes_the_releases_file_and_grade_gives_it_the_same_scores(home, tmp_path):
    out = tmp_path / "new" / "my.rnk"
    options = ("--set", "demo", "--format", "forge", "--json")
    exported = json.loads(run_draftcal("export", *options, "--out", out, home=home.root).stdout)
    graded = json.loads(run_draftcal("grade", out, *options, home=home.root).stdout)
    assert out.read_bytes() == released(home, FORGE).read_bytes()
    assert "res/draft/rankings/" in exported["installation"]
    for figure, value in graded["beside"]["draftcal export"].items():
        assert exported[figure] == graded[figure] == value
    assert graded["beside"]["draftcal's bot"]["top1"] > graded["top1"]


def test_grade_names_the_worst_card_and_the_names_that_do_not_match(home, calibrator, tmp_path):
    best = calibrator.exported.cards[np.nanargmin(np.abs(calibrator.baseline.misses(1)))].name
    path = tmp_path / "misspelt.rnk"
    path.write_text(released(home, FORGE).read_text().replace(f"|{best}|", "|[red]Typo\x1b[2J|"))
    text = run_draftcal("grade", path, "--set", SET, "--format", "forge", home=home.root).stdout
    assert text.partition("Worst cards")[2].splitlines()[2].startswith(best)
    assert f"Cards without a rating: 1\n  {best}: the file has no row for it" in text
    assert "Names that match no card: 1\n  [red]Typo" in text
    assert "\x1b" not in text
    assert all(label in text for label in ("APN error", "Top-1", "Pair shares", "draftcal export"))


def test_the_hold_out_has_no_say_in_an_export(home, calibrator):
    blind = replace(
        calibrator, baseline=replace(calibrator.baseline, holdout=calibrator.baseline.holdout[:0])
    )
    assert blind.calibrated(FORGE) == released(home, FORGE).read_text()


def test_if_every_order_loses_top1_the_plain_one_is_written(calibrator, monkeypatch):
    monkeypatch.setattr(ordering, "TRIAL_ROUNDS", 1)
    monkeypatch.setattr(ordering, "KNOTS", (-5, -4.99, -4.98, 5))  # which ties most cards
    monkeypatch.setattr(ordering, "SPREADS", ((0, 1, 1, 1),))
    unadjusted = replace(calibrator, rarity_adjustment=0 * calibrator.rarity_adjustment)
    assert unadjusted.calibrated(FORGE) == calibrator.in_apn_order(FORGE)


def test_a_blunder_is_a_first_pick_that_leaves_a_much_earlier_card_behind(calibrator):
    drafts = calibrator.baseline.sample[:4]
    apn = np.full(len(calibrator.exported.cards), np.nan)
    apn[:3] = 2, 4.9, 5.1
    packs = np.full_like(drafts.packs, -1)
    wanted = np.zeros_like(drafts.picks)
    packs[:, 0, :4] = range(4)
    wanted[:, 0] = range(4)
    assert blunder_rate(wanted, replace(drafts, packs=packs), apn) == 1 / 4


def test_a_round_lowers_the_card_of_a_blunder_and_raises_the_one_left_behind():
    pods = Pods(DraftShape(3, 2, rounds=1), np.array([[[[2, 0, 1], [0, 1, 2]]]], np.int16))
    apn = np.array([2, 4.9, 5.1, 9])
    assert (blunder_step(pods, apn, allowed=0.4) / BLUNDER_STEP).tolist() == [0.5, 0, -0.5, 0]
    assert not blunder_step(pods, apn, allowed=0.5).any()


@pytest.mark.parametrize(
    "saved", [lambda text: text.encode("utf-8-sig"), lambda text: text.replace("\n", "\r\n").encode()]
)
@pytest.mark.parametrize("format_", [*map(format_named, FORMAT_NAMES)], ids=FORMAT_NAMES)
def test_a_file_saved_on_windows_has_the_same_ratings(home, calibrator, tmp_path, format_, saved):
    text = released(home, format_).read_text()
    path = tmp_path / "saved"
    path.write_bytes(saved(text))
    assert (
        grade_file(calibrator, format_, path).parsed.native_ratings
        == format_.read(calibrator.exported, text).native_ratings
    ).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "would rate no card of DEMO"),
        (b"#1|Murder|C|DSK\n", "Check --set and --format"),
        (b"Brass Kettle:50\n", "line 1 .* would crash Forge"),
        ("#1|Brass Kettle|C|DEMO\n".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_graded_is_refused_by_name(calibrator, tmp_path, content, cause):
    path = tmp_path / "mine.rnk"
    path.write_bytes(content)
    with pytest.raises(RefusedFileError, match=f"mine.rnk: .*{cause}"):
        grade_file(calibrator, FORGE, path)


def test_a_missing_file_is_a_wrong_call(calibrator, tmp_path):
    with pytest.raises(UsageError, match="no file at"):
        grade_file(calibrator, FORGE, tmp_path / "absent.rnk")


def test_ratings_from_a_newer_draftcal_stop_an_export_and_leave_the_old_file(own_home, tmp_path):
    ratings = own_home.published(SET) / "ratings.json"
    out = tmp_path / "demo.rnk"
    ratings.write_text(json.dumps(json.loads(ratings.read_bytes()) | {"format_version": 2}))
    out.write_text("old")
    options = ("--set", SET, "--format", "forge", "--out", out, "--overwrite")
    result = run_draftcal("export", *options, home=own_home.root, check=False)
    assert result.returncode == 1
    assert out.read_text() == "old"
    assert result.stderr.strip().endswith("reads up to 1. Upgrade draftcal.")


def test_grade_refuses_a_list_that_draftmancer_would_refuse(home, tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text(released(home, format_named("draftmancer")).read_text() + "Brass Ketle")
    result = run_draftcal("grade", path, "--set", SET, "--format", "draftmancer", home=home.root, check=False)
    assert result.returncode == 1
    assert "Did you mean 'Brass Kettle'?" in result.stderr
