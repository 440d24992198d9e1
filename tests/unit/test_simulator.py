import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, Boosters, DraftShape, passing_order
from pipeline.bots.scorer import predict
from pipeline.bots.simulator import simulate
from pipeline.calibration.pick_stats import PickStats
from tests.bots import WORLD, busy_bot

pytestmark = pytest.mark.slow

SHAPES = [
    DraftShape(),
    DraftShape(pack_size=13, pod_size=6),
    DraftShape(pod_size=4, cards_per_pick=2),
    DraftShape(pack_size=20, pod_size=3, rounds=4, cards_left=5),
]


def test_one_seed_gives_the_same_drafts_on_one_thread_and_on_two():
    one = simulate(busy_bot(), WORLD.boosters, 600, 7, threads=1).packs
    two = simulate(busy_bot(), WORLD.boosters, 600, 7, threads=2).packs
    assert (one == two).all()
    assert (one != simulate(busy_bot(), WORLD.boosters, 600, 8).packs).any()


def test_packs_go_left_then_right_then_left():
    second_picks = passing_order(DraftShape())[3, [1, 15, 29]]
    assert second_picks.tolist() == [2, 4, 2]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_pack_wheels_with_only_the_cards_that_nobody_took(shape):
    drafts = simulate(WORLD.skilled, Boosters.by_rarity(WORLD.cards, shape), 3, 0).drafts()
    lap = shape.pod_size * shape.cards_per_pick
    for picks, packs in zip(drafts.picks, drafts.packs, strict=True):
        first, again = (set(pack[pack != NO_CARD]) for pack in packs[[0, lap]])
        assert again <= first - {picks[0]}
        assert len(again) == shape.pack_size - lap


@pytest.mark.parametrize("shape", SHAPES)
def test_the_quick_tally_of_pods_equals_the_tally_of_their_logs(shape):
    pods = simulate(WORLD.skilled, Boosters.by_rarity(WORLD.cards, shape), 20, 0)
    quick = PickStats.of_pods(pods, len(WORLD.cards))
    slow = PickStats.of_drafts(pods.drafts(), len(WORLD.cards))
    np.testing.assert_allclose(quick.taken, slow.taken)
    np.testing.assert_allclose(quick.seen, slow.seen)


def test_bots_pick_as_often_as_the_replay_says():
    bot = replace(busy_bot(), population=None)
    drafts = simulate(bot, WORLD.boosters, 300, 0).drafts()
    view = predict(bot, drafts)
    best = view.best_cards[..., None]
    expected = (view.probabilities * (drafts.packs == best)).sum(2).mean()
    assert (view.best_cards == drafts.picks).mean() == pytest.approx(expected, abs=0.005)


def test_a_cube_deals_no_card_twice():
    shape = DraftShape(pack_size=10, pod_size=4)
    cube = replace(Boosters.flat(WORLD.cards, shape), is_cube=True)
    assert all(len(np.unique(pod)) == pod.size for pod in cube.open(5, np.random.default_rng(0)))


def test_a_round_whose_first_pack_was_never_logged_borrows_the_others():
    drafts = WORLD.drafts(5)
    drafts.packs[:, 0] = NO_CARD
    boosters = Boosters.opened_in(drafts, is_one_set=False)
    assert [len(packs) for packs in boosters.by_round] == [10, 5, 5]


def test_a_cached_kernel_is_compiled_again_when_the_scoring_changes(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "pipeline", tmp_path / "pipeline")
    code = (
        "from pipeline.demo.world import invent_world; from pipeline.bots.simulator import simulate\n"
        "world = invent_world(); print(simulate(world.skilled, world.boosters, 1, 0).picks.tolist())"
    )
    before = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    scoring = tmp_path / "pipeline" / "bots" / "scoring.py"
    scoring.write_bytes(scoring.read_bytes().replace(b"return rating +", b"return -rating +"))
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) != before
