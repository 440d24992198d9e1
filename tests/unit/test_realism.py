"""Tastes, whole drafts, the classifier, exploits and difficulty."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.difficulty import at_difficulty
from pipeline.bots.model import tiers
from pipeline.bots.personality import ASSUMED_POPULATION, NO_TASTES
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.bots.simulator import simulate
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.calibrate import FittedSet, LoopResult, PodSimulator, calibrate_pod
from pipeline.calibration.diagnostics import diagnose
from pipeline.calibration.fit import fit
from pipeline.calibration.realism import deck_strength, exploit_checks
from pipeline.calibration.tastes import estimate_tastes
from pipeline.settings import CalibrationSettings
from pipeline.stages.analyses import classifier_check
from tests.bots import WORLD, blank_prior

pytestmark = pytest.mark.slow

BOT = replace(WORLD.skilled, population=ASSUMED_POPULATION, tiers=tiers(-WORLD.skilled.ratings.rating))
SETTINGS = CalibrationSettings(pods=3000, personalities=False)
SIMULATOR = PodSimulator(WORLD.boosters, SETTINGS.pods)


def with_population(**changes):
    return replace(BOT, population=replace(ASSUMED_POPULATION, **changes))


@pytest.fixture(scope="module")
def fitted():
    return FittedSet.of(BOT, WORLD.drafts(2500, bot=BOT), WORLD.boosters, SETTINGS)


def test_a_seed_names_tastes_that_last_through_the_draft_and_differ_between_bots():
    scorer = PickScorer(BOT, WORLD.boosters.shape)
    cards = range(len(WORLD.cards))

    def tastes(seed, pool):
        return scorer.explain(PickState(cards, pool, personality=ASSUMED_POPULATION.seeded(seed)))["taste"]

    first = tastes(1, [])
    later = tastes(1, [3, 9, 40])
    other = tastes(2, [])
    np.testing.assert_allclose(first, later, atol=1e-4)
    assert first.std() == pytest.approx(ASSUMED_POPULATION.taste_sd, rel=0.2)
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.25


@pytest.mark.parametrize("planted", [0.0, 1.2])
def test_planted_tastes_are_recovered_without_adding_to_the_variation(planted):
    truth = replace(
        BOT, tiers=None, population=replace(NO_TASTES, spread=0 * NO_TASTES.spread, taste_sd=planted)
    )
    humans = simulate(truth, WORLD.boosters, 300, 1).drafts()
    mean = fit(humans, blank_prior(BOT.features), WORLD.skilled).bot
    guess = replace(mean, population=replace(ASSUMED_POPULATION, spread=truth.population.spread))
    found = replace(mean, population=estimate_tastes(guess, humans, WORLD.boosters, 0, None))
    assert found.population.taste_sd == pytest.approx(planted, abs=0.2 if planted else 0.4)
    bots = simulate(found, WORLD.boosters, 300, 2).drafts()
    assert accuracy(mean, bots).mean_log_loss == pytest.approx(accuracy(mean, humans).mean_log_loss, abs=0.03)
    if planted:
        assert accuracy(found, humans).mean_log_loss < accuracy(mean, humans).mean_log_loss - 0.005


def test_the_loop_mends_a_seat_that_takes_too_few_duplicates_and_too_many_rares(fitted):
    wrong = replace(fitted, bot=with_population(duplicate=-4.0, rare_bonus=0.8))

    def gaps(loop):
        checks = {each.name: each for each in diagnose(wrong, "field", loop, SIMULATOR, 0.8).checks}
        return np.array(
            [checks[n].bot / checks[n].human - 1 for n in ("duplicates", "rares_taken", "rares_passed")]
        )

    assert (abs(gaps(LoopResult(BOT, wrong.bot)))[:2] > 0.05).all()
    assert (abs(gaps(calibrate_pod(wrong, "field", SETTINGS))) < 0.03).all()


def test_the_classifier_tells_other_drafters_and_not_the_same_ones(fitted):
    (same,) = classifier_check(fitted, LoopResult(BOT, BOT), SIMULATOR, 1000)
    (other,) = classifier_check(fitted, LoopResult(BOT, with_population(sharpening=0)), SIMULATOR, 1000)
    assert same.bot < 0.55
    assert other.bot > 0.7


def test_bots_that_shun_a_pair_are_found_to_give_it_away(fitted):
    shuns_red = BOT.shifted(-2.0 * np.array(["R" in card.colors for card in WORLD.cards]))

    def checks_against(bot):
        checks = exploit_checks(fitted, LoopResult(bot, BOT), replace(SIMULATOR, pods=400))
        return {each.name: each for each in checks}

    fair = checks_against(BOT)
    unfair = checks_against(shuns_red)
    assert all(
        abs(each.bot - each.human) < 4 * each.se for name, each in fair.items() if name.startswith("policy")
    )
    red = unfair["policy_force_WR"]
    other = unfair["policy_force_UG"]
    assert red.bot > red.human + 4 * red.se
    assert other.bot < other.human
    assert unfair["played_force_WR"].bot > fair["played_force_WR"].bot


def test_a_deck_gets_worse_as_the_opponents_get_harder_and_easy_ones_keep_to_the_rails():
    pods = [
        SIMULATOR.draft(at_difficulty(BOT, level), first_seat=BOT) for level in ("easy", "normal", "hard")
    ]
    easy, normal, hard = (deck_strength(each.picks[:, 0], BOT).mean() for each in pods)
    assert easy > normal + 0.05 > hard + 0.1
    opened = pods[0].packs[:, 0]
    assert not ((BOT.tiers[opened] > 0).any(2) & (BOT.tiers[opened[..., 0]] < 0)).any()


def test_a_hard_bot_gives_nothing_for_rarity():
    rares = np.flatnonzero(BOT.features.is_rare)
    state = PickState(rares, range(30), personality=at_difficulty(BOT, "hard").population.seeded(1))
    terms = PickScorer(at_difficulty(BOT, "hard"), WORLD.boosters.shape).explain(state)
    assert not terms["rare_drafting"].any()
    assert not terms["taste"].any()
