import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from pipeline.calibration.accuracy import accuracy
from pipeline.demo.files import write_logs, write_mtgo_logs
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.errors import DraftcalError
from pipeline.play.evaluate import evaluate
from pipeline.release.published import published_ratings
from tests.bots import WORLD
from tests.conftest import run_draftcal
from tests.homes import SET, configure, rows

pytestmark = pytest.mark.slow

RED = [card.name for card in WORLD.cards if card.colors == "R"]
BLUE = [card.name for card in WORLD.cards if card.colors == "U"]
GREEN = [card.name for card in WORLD.cards if card.colors == "G"]


def explain(home, *words, **options):
    return run_draftcal("explain", "--set", SET, *words, home=home.root, **options)


def test_explain_gives_terms_that_add_up_and_follows_the_pool(calibrated_home):
    words = ["--pack", RED[0], BLUE[0].upper(), "--pool", *BLUE[1:12], "--seen", *RED[1:5], "--json"]
    found = json.loads(explain(calibrated_home, *words).stdout)
    assert [card["card"] for card in found["cards"]] == [BLUE[0], RED[0]]
    assert all(sum(c["terms"].values()) == pytest.approx(c["score"], abs=1e-4) for c in found["cards"])
    assert found["pack_number"] == 1
    assert found["pick_number"] == 12
    assert "U" in next(iter(found["strategies"]))
    said = [reason["text"] for reason in found["comparison"]["for_best"]]
    assert "The pool has more blue cards than red: 11 to 0." in said


def test_explain_names_each_term_in_its_text(calibrated_home):
    text = explain(calibrated_home, "--pack", RED[0], BLUE[0]).stdout
    assert all(part in text for part in ("Pack 1, pick 1", RED[0], "card value"))
    assert "speculation" not in text
    score, *terms = (float(line.split()[0]) for line in text.strip().split("\n\n")[-1].splitlines())
    assert sum(terms) == pytest.approx(score)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "--pack"),
        (["--pack", RED[0], "--pol", RED[1]], "--pol"),
        (["--pack", RED[0], "--seen", RED[1]], "the pool has 0 cards"),
    ],
    ids=["no pack", "a misspelt option", "more packs than picks"],
)
def test_a_wrong_call_of_explain_names_its_cause(calibrated_home, words, cause):
    result = explain(calibrated_home, *words, check=False)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_misspelt_card_gets_the_nearest_match(calibrated_home):
    result = run_draftcal(
        "explain", "--set", SET, "--pack", RED[0][:-1] + "xx", home=calibrated_home.root, check=False
    )
    assert result.returncode == 1
    assert RED[0] in result.stderr


def test_a_personality_can_be_seeded_or_written_by_hand(own_home):
    configure(own_home, rest='[personalities.pyro]\nforces = "R"\nrare_drafting = 2')

    green = next(card.name for card in WORLD.cards if (card.colors, card.rarity) == ("G", "common"))

    def explain(*options):
        question = ["--pack", RED[0], green, "--pool", *BLUE[:9], *GREEN[-5:]]
        return run_draftcal(
            "explain", "--set", SET, "--json", *options, *question, home=own_home.root, check=False
        )

    mean = json.loads(explain().stdout)
    pyro = json.loads(explain("--personality", "pyro").stdout)
    seven = json.loads(explain("--personality", 7).stdout)
    assert mean["cards"][0]["card"] == green
    assert pyro["cards"][0]["card"] == RED[0]
    assert sum(p for name, p in pyro["strategies"].items() if "R" in name) > 0.999
    assert json.loads(explain("--personality", 7).stdout) == seven
    assert seven != mean
    assert "Did you mean 'pyro'" in explain("--personality", "piro").stderr


def read(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_evaluate_scores_every_pick_and_loads_nothing(calibrated_home, tmp_path):
    drafts = WORLD.drafts(12, seed=77)
    log = tmp_path / "new.csv"
    out = tmp_path / "picks.csv"
    write_drafts(log, drafts, WORLD.names, [Seat(f"d{n:02}") for n in range(12)], SET)
    result = run_draftcal("evaluate", log, "--set", SET, "--out", out, home=calibrated_home.root)

    picks = read(out)
    assert list(picks[0])[:5] == ["draft_id", "pack_number", "pick_number", "human_pick", "bot_pick"]
    assert [row["human_pick"] for row in picks] == [WORLD.names[c] for c in drafts.picks.ravel()]
    assert list(picks[15].values())[:3] == ["d00", "2", "2"]
    scored = accuracy(published_ratings(calibrated_home, SET).bot(), drafts)
    chances = np.array([float(row["chance"]) for row in picks])
    best = np.array([float(row["bot_chance"]) for row in picks])
    expected = scored.top1
    assert -np.log(chances[chances > 0]).mean() == pytest.approx(scored.mean_log_loss, abs=0.05)
    assert all(
        c == b for c, b, row in zip(chances, best, picks, strict=True) if row["human_pick"] == row["bot_pick"]
    )
    assert {row["is_fitted"] for row in picks} == {"false"}
    assert "fitted on" not in result.stdout
    assert np.mean([row["human_pick"] == row["bot_pick"] for row in picks]) == pytest.approx(expected)
    assert f"{expected:.1%}" in result.stdout
    assert rows(calibrated_home, "SELECT count(*) FROM drafts") == [(200,)]


def test_evaluate_marks_the_drafts_that_the_bot_was_fitted_on(calibrated_home, tmp_path):
    found = evaluate(calibrated_home, SET, "skilled", [calibrated_home.raw], tmp_path / "out.csv")
    marked = {row["draft_id"] for row in read(tmp_path / "out.csv") if row["is_fitted"] == "true"}
    fitted = rows(calibrated_home, "SELECT draft_id FROM drafts WHERE NOT is_holdout")
    assert marked == {draft_id for (draft_id,) in fitted}
    assert found.fitted.drafts == len(marked)
    new = [row for row in read(tmp_path / "out.csv") if row["is_fitted"] == "false"]
    assert found.new.choices == len(new)
    assert found.new.hits == sum(row["human_pick"] == row["bot_pick"] for row in new)


def test_the_bot_s_pick_does_not_depend_on_the_human_s(calibrated_home, tmp_path):
    drafts = WORLD.drafts(5, seed=78)
    contrary = replace(drafts, picks=drafts.picks.copy())
    contrary.picks[:, 28] = drafts.packs[:, 28, 3]
    found = []
    for name, each in (("a", drafts), ("b", contrary)):
        write_drafts(tmp_path / f"{name}.csv", each, WORLD.names, [Seat(f"d{n}") for n in range(5)], SET)
        evaluate(calibrated_home, SET, "skilled", [tmp_path / f"{name}.csv"], tmp_path / "out.csv")
        found.append([row["bot_pick"] for row in read(tmp_path / "out.csv")[28::42]])
    assert found[0] == found[1]


def test_evaluate_keeps_a_card_without_a_rating_as_text(calibrated_home, tmp_path):
    drafts = WORLD.drafts(3, seed=79)
    names = WORLD.names
    names[drafts.picks[0, 0]] = "=Stranger()"
    write_mtgo_logs(tmp_path / "logs", drafts, names, SET)
    result = evaluate(calibrated_home, SET, "skilled", [tmp_path / "logs"], tmp_path / "out.csv")
    picks = read(tmp_path / "out.csv")
    assert result.new.drafts == 3
    assert len(picks) == 126
    assert "'=Stranger()" in {row["human_pick"] for row in picks}
    assert "'=Stranger()" not in {row["bot_pick"] for row in picks if row["pick_number"] == "1"}


def test_evaluate_refuses_logs_of_another_set(calibrated_home, tmp_path):
    write_logs(tmp_path / "logs", replace(WORLD, set_code="OTHER"), skilled=3, crowd=0, mtgo=0)
    with pytest.raises(DraftcalError, match=SET):
        evaluate(calibrated_home, SET, "skilled", [tmp_path / "logs"], tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
