from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, Boosters, Drafts, DraftShape
from pipeline.bots.simulator import simulate
from pipeline.calibration import pools
from pipeline.calibration.convergence import Gap, Iteration, Round, Stepper
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.calibration.rarity import rarity_adjustment
from pipeline.calibration.targets import reachable, shrunk
from pipeline.demo.world import invent_world
from tests.bots import WORLD, solve

BOTH_PODS = ("skilled", "field")


def test_the_loop_stops_only_at_full_size_and_within_noise():
    rule = Iteration(pods=8000)
    assert rule.has_converged(Round(1, 8000, 0.6, 0.05, 1.1))
    assert not rule.has_converged(Round(1, 1000, 0.6, 0.05, 1.1))
    assert not rule.has_converged(Round(1, 8000, 0.6, 0.05, 2.0))


def test_the_stepper_notices_a_cycle_and_damps_it():
    """The statistic's logit moves 2.4 times as fast as the stepper expects."""
    rating = np.linspace(-2, 2, 40)
    wanted = 0.2 * np.sin(np.arange(40) * 2.0)
    stepper = Stepper(Iteration(gain=1))
    shift = np.zeros(40)
    for _ in range(20):
        bot = 1 + 13 / (1 + np.exp(rating + 2.4 * shift))
        target = 1 + 13 / (1 + np.exp(rating + 2.4 * (wanted - wanted.mean())))
        gap = Gap(bot, target, np.full(40, 0.01), (1, 14), np.ones(40, bool))
        shift = shift + stepper.step(gap, rating + shift)
    assert gap.noise_ratio < 1.3
    assert stepper.gain < 1
    assert stepper.pods == 20_000


@pytest.mark.slow
def test_running_out_of_rounds_is_not_success():
    loop = solve(WORLD, WORLD.drafts(300, among=WORLD.crowd), max_rounds=2).loops["skilled"]
    assert not loop.has_converged
    assert len(loop.rounds) == 2


def test_the_reachable_target_has_the_pod_s_mean_and_keeps_the_extremes():
    apn = np.array([1.0, 4, 8, 12, 14])
    opened = np.array([1.0, 2, 3, 2, 1])
    target = reachable(apn, opened, opened * 7.5, np.zeros(5, int), 14)
    assert opened @ target / opened.sum() == pytest.approx(7.5)
    assert target[[0, 4]].tolist() == [1, 14]
    assert (apn - target)[1] / (apn - target)[2] == pytest.approx((3 * 10) / (7 * 6))


def test_only_cards_under_thirty_picks_are_shrunk():
    blend = shrunk(np.array([4.0, 4, np.nan]), np.array([30.0, 15, 0]), np.array([6.0, 6, 6]))
    assert blend.tolist() == [4, 5, 6]


def test_pick_statistics_of_a_draft_worked_by_hand():
    packs = np.array([[[0, 1, 2, 2], [0, 1, 3, -1], [1, 2, -1, -1], [3, -1, -1, -1]]], np.int16)
    picks = np.array([[0, 0, 2, 3]], np.int16)
    drafts = Drafts(DraftShape(4, 2, 1), picks, packs, picks != NO_CARD, np.ones(1))
    stats = PickStats.of_drafts(drafts, 4)
    np.testing.assert_allclose(stats.apn, [1.5, np.nan, 3, 4])
    np.testing.assert_allclose(stats.alsa, [1.5, 2.5, 2, 4])
    np.testing.assert_allclose(stats.wheel_rate, [np.nan, 0.5, 0.5, 1])
    features = replace(WORLD.skilled.features, is_rare=np.arange(4) == 1, is_basic=np.zeros(4, bool))
    assert pools.rares_left(drafts, features).sum(1).tolist() == [3]
    assert pools.duplicates(picks, features).tolist() == [1]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [DraftShape(), DraftShape(15, 4, cards_per_pick=2, cards_left=2)])
@pytest.mark.parametrize("seats", [slice(None), slice(0, 1)])
def test_pods_are_counted_as_their_logs_are(shape, seats):
    world = invent_world(shape=shape)
    pods = simulate(world.skilled, world.boosters, 30, 0)
    quick = PickStats.of_pods(pods, len(world.cards), seats)
    logged = PickStats.of_drafts(pods.drafts(seats), len(world.cards))
    for name in ("taken", "taken_squares", "seen", "passed"):
        np.testing.assert_array_equal(getattr(quick, name), getattr(logged, name))


@pytest.fixture(scope="module")
def among_the_crowd():
    """Skilled drafters who sat among weaker ones, so that their APN is out of an all-bot pod's reach."""
    drafts = WORLD.drafts(1200, among=WORLD.crowd)
    return drafts, solve(WORLD, drafts, BOTH_PODS, pods=4000)


@pytest.mark.slow
def test_skilled_pods_come_to_match_the_reachable_target(among_the_crowd):
    _, solved = among_the_crowd
    loop = solved.loops["skilled"]
    checks = solved.checks["skilled"]
    assert loop.has_converged
    assert checks["target_apn_rmse_before"].bot > 0.5
    assert checks["target_apn_rmse"].bot < 0.1
    assert abs((loop.bot.ratings.rating - solved.fitted.bot.ratings.rating).mean()) < 1e-9
    assert loop.rounds[-1].pair_distance == pytest.approx(checks["pair_share_distance"].bot, abs=0.02)


@pytest.mark.slow
def test_in_the_field_pod_the_cohort_seat_matches_raw_human_apn_unaided(among_the_crowd):
    solved = among_the_crowd[1]
    checks = solved.checks["field"]
    assert solved.loops["field"].has_converged
    assert checks["alsa_rmse"].bot < 0.1
    assert checks["apn"].bot == pytest.approx(checks["apn"].human, abs=0.1)
    assert checks["apn_rmse"].bot < 1.5 * checks["apn_rmse"].se


@pytest.mark.slow
def test_warm_starts_do_not_pile_up(among_the_crowd):
    drafts, cold = among_the_crowd
    warm = cold
    for _ in range(2):
        warm = solve(WORLD, drafts, start=warm, pods=4000)
    assert warm.fit.iterations < cold.fit.iterations / 2
    assert rms(warm.loops["skilled"].bot.ratings.rating - cold.loops["skilled"].bot.ratings.rating) < 0.12
    assert rms(warm.bot_apn["skilled"] - cold.bot_apn["skilled"]) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [
        DraftShape(13),
        DraftShape(15, 6),
        DraftShape(14, 4, cards_per_pick=2),
        DraftShape(15, 6, rounds=4, cards_left=3),
    ],
    ids=["13 cards", "six seats", "pick two", "cards left over"],
)
def test_any_shape_of_draft_calibrates(shape):
    world = invent_world(shape=shape)
    solved = solve(world, world.drafts(300, among=world.crowd), BOTH_PODS)
    assert all(loop.has_converged for loop in solved.loops.values())
    assert solved.checks["skilled"]["target_apn_rmse"].bot < 0.15


@pytest.mark.slow
def test_each_set_of_a_mixed_draft_has_its_own_surplus():

    def packs_of_half(parity):
        half = np.flatnonzero(np.arange(len(WORLD.cards)) % 2 == parity)
        boosters = Boosters.by_rarity([WORLD.cards[c] for c in half], DraftShape())
        return half[boosters.by_round[0]].astype(np.int16)

    first = packs_of_half(0)
    last = packs_of_half(1)
    world = replace(WORLD, boosters=Boosters(DraftShape(), (first, first, last)))
    assert solve(world, world.drafts(400, among=world.crowd)).loops["skilled"].has_converged


@pytest.mark.slow
def test_twins_of_different_rarity_differ_in_raw_apn_but_not_once_adjusted():
    world = invent_world(per_color=56, is_core=True)
    cards = world.cards
    bot = world.skilled
    # Enough different packs that neither twin is lucky in its neighbours.
    packs = np.concatenate([Boosters.by_rarity(cards, DraftShape(), seed).by_round[0] for seed in range(15)])
    world = replace(world, boosters=Boosters(DraftShape(), (packs,) * 3))
    rarities = ["basic" if card.is_basic_land else card.rarity for card in cards]
    rating = bot.ratings.rating + 2.5 * bot.features.is_rare

    def first_green_card(rarity):
        return next(
            c
            for c, card in enumerate(cards)
            if card.rarity == rarity
            and card.mana_cost.count("{") == 2
            and card.mana_cost[1].isdigit()
            and card.colors == "G"
        )

    twins = [first_green_card("rare"), first_green_card("common")]
    rating[twins] = np.quantile(rating[~bot.features.is_rare], 0.985)
    truth = replace(bot, ratings=replace(bot.ratings, rating=rating, offset=0 * bot.ratings.offset))
    pods = simulate(truth, world.boosters, 20_000, 0)
    fitted = solve(world, pods.first(500).drafts(), rails=False).loops["skilled"].bot

    raw = PickStats.of_pods(pods, len(cards)).apn
    slots = np.unique(rarities, return_inverse=True)[1]
    adjusted = raw + rarity_adjustment(fitted, world.boosters, slots, seed=0)
    rare, common = twins
    assert 2.5 < raw[common] < 3.7
    assert raw[common] - raw[rare] > 0.3
    assert abs(adjusted[common] - adjusted[rare]) <= 0.1
    assert adjusted[common] == raw[common]
