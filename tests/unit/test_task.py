"""The fingerprint of a value, and the task that keeps a stage's result under it."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from pipeline import task
from pipeline.fingerprint import fingerprint
from pipeline.settings import CalibrationSettings
from pipeline.task import Runner, Task, discard_other_versions


@dataclass(frozen=True)
class Described:
    value: int
    about: str = field(compare=False)


def test_unlike_values_have_unlike_fingerprints():
    values = [None, 1, 1.5, "1", b"1", ["a", "b"], ["ab"], [["a"], "b"], {"a": 1}, {"a": 2}, Described(1, "")]
    values += [np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), CalibrationSettings(seed=1)]
    assert len({fingerprint(value) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Described(1, "this"), Described(1, "that")),
        (CalibrationSettings(threads=1), CalibrationSettings(threads=8)),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        (np.arange(6).reshape(2, 3).T, np.array([[0, 3], [1, 4], [2, 5]])),
        (np.float64(0.5), 0.5),
    ],
)
def test_what_changes_no_result_changes_no_fingerprint(one, other):
    assert fingerprint(one) == fingerprint(other)


def test_a_path_is_no_plain_value(tmp_path):
    with pytest.raises(TypeError, match="no plain value"):
        fingerprint(tmp_path)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def night(tmp_path, calls):
    def parity(number, *, start=None):
        calls.append(f"parity of {number} from {start}")
        return number % 2

    def describe(remainder):
        calls.append(f"describe {remainder}")
        return "odd" if remainder else "even"

    def run(number, redo=False):
        calls.clear()
        as_task = Task(Runner(), "SET", tmp_path / "SET", redo)
        return as_task(describe)(as_task(parity)(number)).value

    run(3)
    return run


def test_a_stage_with_the_same_arguments_does_not_run(night, calls):
    assert night(3) == "odd"
    assert calls == []


def test_a_stage_that_gives_the_same_result_runs_none_after_it(night, calls):
    assert night(5) == "odd"
    assert calls == ["parity of 5 from 1"]


def test_a_new_result_runs_the_stages_after_it(night, calls):
    assert night(4) == "even"
    assert calls == ["parity of 4 from 1", "describe 0"]


def test_redoing_runs_every_stage_from_no_start(night, calls):
    night(3, redo=True)
    assert calls == ["parity of 3 from None", "describe 1"]


def test_a_damaged_result_is_neither_reused_nor_started_from(night, calls, tmp_path):
    path = tmp_path / "SET" / "parity"
    path.write_bytes(path.read_bytes()[:-1])
    night(3)
    assert calls == ["parity of 3 from None"]


def test_results_of_other_code_are_not_used_and_are_discarded(night, calls, tmp_path, monkeypatch):
    (tmp_path / "SET" / "gone.pickle").write_bytes(b"of an earlier version")
    monkeypatch.setattr(task, "code_version", lambda: "later")
    night(3)
    assert calls == ["parity of 3 from None", "describe 1"]
    discard_other_versions(tmp_path)
    assert sorted(path.name for path in (tmp_path / "SET").iterdir()) == ["describe", "parity"]
