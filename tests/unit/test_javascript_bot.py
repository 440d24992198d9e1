"""The bot in JavaScript and the bot in Python give the same answers."""

import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.drafts import Boosters, DraftShape, passing_order
from pipeline.bots.packed import PackedBot, personality_records
from pipeline.bots.personality import ASSUMED_POPULATION, MEAN_PERSONALITY
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.bots.scoring import SeatBuffers
from pipeline.bots.simulator import draft_pods, simulate
from pipeline.play.explain import explain_pick
from pipeline.ratings_file import RatedSet, read_ratings, write_ratings
from pipeline.report.boosters import boosters_document
from tests.bots import CORE_WORLD, WORLD, busy_bot
from tests.javascript import ROOT, apn_gaps, as_lists, ask, personality_of, run, simulated_picks

pytestmark = pytest.mark.slow

PICK_TWO = DraftShape(15, 4, 2, 2, 1)


def written(folder, bot, shape):
    write_ratings(folder / "ratings.json", RatedSet("DEMO", "run", "", shape, WORLD.cards, {"skilled": bot}))
    return folder / "ratings.json"


def with_every_weight(bot):
    weights = bot.weights.to_vector()
    weights += np.random.default_rng(0).normal(0, 0.01, len(weights))
    return replace(bot, weights=bot.weights.with_vector(weights))


def test_the_module_passes_its_own_tests():
    report = run("node", "--test", "--test-reporter=tap", *ROOT.glob("tests/js/*.test.js"))
    assert "# fail 0" in report
    assert "# pass 0" not in report


def test_the_npm_package_has_the_python_package_s_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert json.loads((ROOT / "package.json").read_text())["version"] == project["version"]


@pytest.mark.parametrize(
    ("shape", "changes", "difficulty"),
    [
        (DraftShape(), {}, "normal"),
        (DraftShape(), {"is_core": True, "tiers": None}, "normal"),
        (PICK_TWO, {}, "normal"),
        (PICK_TWO, {}, "easy"),
        (PICK_TWO, {}, "hard"),
        (PICK_TWO, {"population": None, "tiers": None}, "easy"),
        (PICK_TWO, {"population": None}, "normal"),
    ],
    ids=[
        "full",
        "core without rails",
        "pick two",
        "easy",
        "hard",
        "easy with no population",
        "no population",
    ],
)
def test_scores_chances_rails_and_terms_agree(tmp_path, shape, changes, difficulty):
    path = written(tmp_path, with_every_weight(replace(busy_bot(), **changes)), shape)
    bot = at_difficulty(read_ratings(path).bot(), difficulty)
    scorer = PickScorer(bot, shape)
    drafts = simulate(bot, Boosters.by_rarity(WORLD.cards, shape), 1, seed=0).drafts()
    population = bot.population or ASSUMED_POPULATION
    people = [MEAN_PERSONALITY, population.seeded(1), population.written({"curve": 2}, forces="R")]
    personalities = [{}, personality_of(bot, people[1]), {"curve": 2, "forces": "R"}]
    seats = [as_lists(drafts, row) | {"personality": each} for row, each in enumerate(personalities)]
    for seat in seats:
        seat["picks"] += seat["picks"][:2]  # longer than the set's own draft
        seat["packs"] += seat["packs"][:2]
        seat["packs"][5] = []  # not known
    answers = ask(ratings=path, options={"difficulty": difficulty}, method="explain", drafts=seats)

    barred = 0
    for seat, traits, views in zip(seats, people, answers, strict=True):
        for turn, view in enumerate(views):
            if turn == 5:
                continue
            state = PickState(seat["packs"][turn], seat["picks"][:turn], seat["packs"][:turn], traits)
            expected = explain_pick(scorer, state, WORLD.cards, shape)
            strategies = {each["name"]: each["chance"] for each in view["strategies"]}
            assert strategies == pytest.approx(expected.strategies, abs=0.001)
            for card, ours in zip(view["cards"], expected.cards, strict=True):
                assert card["card"] == ours.card
                assert card["score"] == pytest.approx(ours.score, abs=0.002)
                assert card["chance"] == pytest.approx(ours.probability, abs=0.001)
                assert card["is_allowed"] == ours.is_allowed
                assert card["terms"] == pytest.approx(ours.terms, abs=0.002)
                assert card["synergy_with"] == ours.synergy_with
                barred += not ours.is_allowed
    assert bool(barred) == (bot.tiers is not None)


@pytest.mark.parametrize(
    "shape",
    [
        DraftShape(),
        DraftShape(pack_size=13, pod_size=6),
        DraftShape(pod_size=4, cards_per_pick=2),
        DraftShape(pack_size=20, pod_size=3, rounds=4, cards_left=5),
    ],
)
@pytest.mark.parametrize("bot", [CORE_WORLD.skilled, busy_bot()], ids=["core", "full"])
def test_the_simulator_takes_the_card_that_its_random_number_draws_from_javascript_s_chances(
    tmp_path, bot, shape
):
    pods = 4
    rng = np.random.default_rng(0)
    opened = Boosters.by_rarity(WORLD.cards, shape).open(pods, rng)
    uniforms = rng.random((pods, shape.pod_size, shape.turns), np.float32)
    traits = ASSUMED_POPULATION.draw(pods * shape.pod_size, rng)
    drafted = opened.copy()
    packed = PackedBot.of(bot, shape)
    records = personality_records(bot, traits).reshape(pods, -1)
    buffers = SeatBuffers.of(shape.pod_size, len(WORLD.cards), shape.pack_size)
    openers = passing_order(shape)
    draft_pods(drafted, uniforms, records, openers, (packed, packed), buffers)

    seats = [{"packs": [], "picks": [], "personality": personality_of(bot, each)} for each in traits]
    for pod, turn, s in np.ndindex(pods, shape.turns, shape.pod_size):
        round_, position = divmod(turn, shape.cards_per_round)
        held = opened[pod, round_, openers[s, turn], position:]
        pick = int(drafted[pod, round_, openers[s, turn], position])
        seats[pod * shape.pod_size + s]["packs"].append(held.tolist())
        seats[pod * shape.pod_size + s]["picks"].append(pick)
        held[held.tolist().index(pick)] = held[0]  # the simulator swaps the card taken to the front
    answers = ask(ratings=written(tmp_path, bot, shape), method="score", drafts=seats)

    for seat, views, draws in zip(seats, answers, uniforms.reshape(len(seats), -1), strict=True):
        for pack, pick, view, uniform in zip(seat["packs"], seat["picks"], views, draws, strict=True):
            reached = np.cumsum([0, *(card["chance"] for card in view["cards"])])
            position = pack.index(pick)
            assert reached[position] - 0.001 <= uniform <= reached[position + 1] + 0.001


@pytest.mark.parametrize("is_cube", [False, True], ids=["pick two", "cube"])
def test_pods_of_seats_give_the_simulator_s_apn(tmp_path, is_cube):
    pods = 600
    shape = DraftShape(10, 4) if is_cube else PICK_TWO
    copies = np.ones(len(WORLD.cards), np.int64)
    boosters = Boosters.of_cube(copies, shape) if is_cube else Boosters.by_rarity(WORLD.cards, shape)
    path = written(tmp_path, busy_bot(), shape)
    (tmp_path / "boosters.json").write_text(
        json.dumps(boosters_document(json.loads(path.read_bytes()), boosters))
    )
    picks = simulated_picks(path, tmp_path / "boosters.json", pods)
    gaps = apn_gaps(picks, simulate(busy_bot(), boosters, 4 * pods, 0).picks, shape, len(WORLD.cards))
    assert len(gaps) > 100
    assert np.sqrt(np.mean(gaps**2)) < 1.25
    assert all(len(np.unique(pod)) == pod.size for pod in picks) == is_cube
