import pytest

from pipeline.errors import SettingsError
from pipeline.home import folder_name, sets_in
from pipeline.settings import Settings, load_settings


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "draftcal.toml"
    path.write_text(text, encoding=encoding)
    return load_settings(path)


def test_no_file_means_the_defaults(tmp_path):
    assert load_settings(tmp_path / "draftcal.toml") == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_set_codes_and_colours_are_read_in_any_case_and_order(tmp_path, encoding):
    settings = load(tmp_path, "[sets.abc.pairs]\ngw = { nudge = 1 }", encoding)
    assert settings.for_set("ABC").pairs["WG"].nudge == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cohort]\nmin_game = 5", "cohort: unknown key 'min_game'; did you mean 'min_games'"),
        ("[chort]", "unknown key 'chort'; did you mean 'cohort'"),
        ("[cohort]\nmin_win_rate = 60", r"cohort.min_win_rate: .*less than or equal to 1 \(found 60\)"),
        ("[cohort]\nmin_games = true", "cohort.min_games: expected a number"),
        ("[cohort]\nsince = 2026-02-01\nuntil = 2026-01-01", "'since' is after 'until'"),
        ("[calibration]\ngain = nan", "calibration.gain"),
        ("[sets.ABC.cards]\nX = { pin = 1, nudge = 1 }", "sets.ABC.cards.X: give exactly one"),
        ("[personalities.red]\nforces = 'Q'", "personalities.red.forces: expected distinct letters of WUBRG"),
        ("[release]\nexports = ['frog']", "release.exports.0"),
        ("[cohort", "not valid TOML"),
        ("[calibration]\npods = 99999999999999", "calibration.pods: .*less than"),
        ("[calibration]\nthreads = 99999999", "calibration.threads"),
        ("[cohort]\nmin_games = 99999999999999", "cohort.min_games"),
        (f"[cohort]\nlast_days = 0x{'f' * 9000}", "cohort.last_days.*over 38 digits"),
        (f"[cohort]\nlast_days = {'9' * 9000}", "thousands of digits"),
        (f"[release]\nstale_after_hours = {'9' * 400}", "release.stale_after_hours"),
        (f"[cohort]\nranks = {'[' * 5000}{']' * 5000}", "nested"),
        (f"{'a.' * 100_000}a = 1", "nested"),
        ("#" * (2 << 20), "over 1 MB"),
        ("[nightly]\nnotify = 'json://secret'", "nightly.notify: Input should be a valid tuple$"),
    ],
    ids=lambda text: text[:40],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        load(tmp_path, text)


def test_a_set_code_cannot_leave_its_folder():
    assert folder_name("../A/B") == "%2E%2E%2FA%2FB"
    assert folder_name("EMN-EMN-SOI") == "EMN-EMN-SOI"


def test_a_hyphen_splits_the_code_of_mixed_rounds_and_no_cube_s_name():
    assert sets_in("AAA-AAA-BBB") == ("AAA", "BBB")
    assert sets_in("PAUPER-CUBE") == ("PAUPER-CUBE",)
    assert sets_in("MY-CUBE", is_one_set=True) == ("MY-CUBE",)
