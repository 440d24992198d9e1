from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD
from pipeline.bots.features import JOBS, PAIR_STRATEGIES, Reach, Strategy, features_of
from pipeline.bots.model import Ratings, Tier
from pipeline.bots.personality import ASSUMED_POPULATION, ASSUMED_SD, TRAITS, Population
from pipeline.bots.scorer import TERMS, PickScorer, PickState, predict
from pipeline.bots.simulator import simulate
from pipeline.calibration import pools
from pipeline.calibration.archetypes import suggest_archetypes
from pipeline.calibration.fit import fit
from pipeline.calibration.traits import estimate_population
from pipeline.cards.card import PAIRS
from tests.bots import WORLD, blank_prior, busy_bot

pytestmark = pytest.mark.slow

BOT = replace(WORLD.skilled, population=None)
FEATURES = BOT.features
IS_RED = np.array(["R" in card.colors for card in WORLD.cards])
IS_ON = (FEATURES.reach == Reach.ON) & FEATURES.is_colored_spell[:, None]


def first_seat(personality, pods=1500):
    traits = np.zeros((8, len(personality)))
    traits[0] = personality
    return simulate(BOT, WORLD.boosters, pods, 0, personalities=traits).drafts(slice(0, 1))


def final_pair(drafts):
    return pools.pool_pairs(drafts.picks, FEATURES).argmax(1)


def in_final_pair(drafts, cards):
    """Which of `cards` (drafts, ...) are spells of the pair that each draft ended in."""
    pair = final_pair(drafts).reshape(-1, *[1] * (cards.ndim - 1))
    return IS_ON[cards, pair] & (cards != NO_CARD)


def good_cards_in_final_pair(drafts, turns, passed_only=False):
    packs = drafts.packs[:, turns]
    is_good = (BOT.ratings.rating[packs] > 0) & ~(passed_only & (packs == drafts.picks[:, turns, None]))
    return (in_final_pair(drafts, packs) & is_good).sum()


BEHAVIOURS = {
    "prefers_R": lambda d: IS_RED[d.picks].mean(),
    "card_values": lambda d: BOT.ratings.rating[d.picks].mean(),
    "speculation": lambda d: (~in_final_pair(d, d.picks[:, 14:])).mean(),
    "roles": lambda d: FEATURES.jobs[d.picks, JOBS.index("creature")].mean(),
    "curve": lambda d: -np.array([card.mana_value for card in WORLD.cards])[d.picks].mean(),
    "signals_received": lambda d: good_cards_in_final_pair(d, slice(4, 14)),
    "signals_given": lambda d: -good_cards_in_final_pair(d, slice(0, 6), passed_only=True),
    "stubbornness": lambda d: in_final_pair(d, d.picks[:, :3]).mean(),
    "commitment": lambda d: in_final_pair(d, d.picks[:, :10]).mean(),
    "rare_drafting": lambda d: FEATURES.is_rare[d.picks].mean(),
    "fixing": lambda d: FEATURES.jobs[d.picks, JOBS.index("fixing")].mean(),
}


@pytest.mark.parametrize("trait", BEHAVIOURS)
def test_each_trait_moves_the_behaviour_that_it_names(trait):
    low = BEHAVIOURS[trait](first_seat(ASSUMED_POPULATION.written({trait: -4})))
    mean = BEHAVIOURS[trait](first_seat(ASSUMED_POPULATION.written({trait: 0})))
    high = BEHAVIOURS[trait](first_seat(ASSUMED_POPULATION.written({trait: 4})))
    assert low < mean < high


def test_a_bot_written_to_force_red_ends_up_red():
    drafts = first_seat(ASSUMED_POPULATION.written({}, forces="R"), pods=300)
    assert np.mean(["R" in PAIRS[k] for k in final_pair(drafts)]) > 0.97


def test_a_seed_names_one_personality():
    assert (ASSUMED_POPULATION.seeded(5) == ASSUMED_POPULATION.seeded(5)).all()
    assert (ASSUMED_POPULATION.seeded(5) != ASSUMED_POPULATION.seeded(6)).all()


@pytest.mark.long
def test_planted_spreads_and_correlations_are_recovered_net_of_noise():
    planted = {"card_values": 0.15, "speculation": 0.6, "roles": 0.4, "curve": 0.35, "rare_drafting": 0.7}
    sd = np.array([planted.get(trait, 0.0) for trait in TRAITS])
    correlation = np.eye(len(TRAITS))
    roles, curve, speculation, rare = map(TRAITS.index, ("roles", "curve", "speculation", "rare_drafting"))
    correlation[roles, curve] = correlation[curve, roles] = 0.6
    correlation[speculation, rare] = correlation[rare, speculation] = -0.5
    truth = replace(BOT, population=Population(sd, correlation, sd > 0))
    drafts = simulate(truth, WORLD.boosters, 750, 0).drafts()

    found = estimate_population(BOT, drafts)
    assert (found.is_measured == (sd > 0)).all()
    np.testing.assert_allclose(found.spread[sd > 0], sd[sd > 0], rtol=0.2)
    assert found.correlation[roles, curve] == pytest.approx(0.6, abs=0.2)
    assert found.correlation[speculation, rare] == pytest.approx(-0.5, abs=0.2)
    assert found.correlation[roles, rare] == pytest.approx(0, abs=0.2)

    # A fitted bot's pool terms explain part of each trait: whoever holds creatures takes creatures.
    left = estimate_population(fit(drafts, blank_prior(FEATURES)).bot, drafts)
    assert (left.is_measured == (sd > 0)).all()
    np.testing.assert_allclose(left.spread[sd > 0], sd[sd > 0], rtol=0.4)


def test_few_drafts_leave_every_spread_assumed():
    found = estimate_population(BOT, WORLD.drafts(50))
    assert not found.is_measured.any()
    assert (found.spread == ASSUMED_SD).all()


def test_rails_stop_even_a_wild_bot_passing_a_bomb_for_filler_or_taking_a_basic_early():
    railed = replace(busy_bot(), population=replace(ASSUMED_POPULATION, spread=4 * ASSUMED_SD))

    def blunders(bot):
        drafts = simulate(bot, WORLD.boosters, 500, 0).drafts()
        passes_bomb = (railed.tiers[drafts.packs[:, 0]] == Tier.BOMB).any(1) & (
            railed.tiers[drafts.picks[:, 0]] == Tier.FILLER
        )
        return passes_bomb.sum(), FEATURES.is_basic[drafts.picks[:, :7]].sum()

    assert min(blunders(replace(railed, tiers=None))) > 0
    assert blunders(railed) == (0, 0)


def state(drafts, turn, **more):
    *seen, pack = (pack[pack != NO_CARD] for pack in drafts.packs[0, : turn + 1])
    return PickState(pack, drafts.picks[0, :turn], seen, **more)


def test_the_explanation_adds_up_to_the_score_that_the_simulator_uses():
    bot = busy_bot()
    drafts = WORLD.drafts(1)
    personality = ASSUMED_POPULATION.seeded(3)
    scorer = PickScorer(bot, drafts.shape)
    now = state(drafts, 14, personality=personality)
    terms = scorer.explain(now)
    scored = scorer.score(now)
    assert list(terms) == list(TERMS)
    assert all(np.abs(values).max() > 0 for values in terms.values())
    np.testing.assert_allclose(sum(terms.values()), scored.scores, atol=1e-4)
    np.testing.assert_allclose(
        scored.probabilities, predict(bot, drafts, personality).probabilities[0, 14], atol=1e-5
    )


def test_the_top_noisy_score_is_a_draw_from_the_bot_s_probabilities():
    drafts = WORLD.drafts(1)
    rng = np.random.default_rng(0)
    scored = PickScorer(busy_bot(), drafts.shape).score(state(drafts, 4))
    picks = [scored.with_noise(rng).argmax() for _ in range(4000)]
    np.testing.assert_allclose(np.bincount(picks, minlength=10) / 4000, scored.probabilities, atol=0.03)


def test_a_planted_archetype_is_suggested_and_a_plain_set_has_none():
    keys = tuple(np.flatnonzero(IS_ON[:, 0] & (BOT.ratings.rating < -0.5) & ~FEATURES.is_rare)[:6].tolist())
    features = features_of(WORLD.cards, (*PAIR_STRATEGIES, Strategy("planted", "WU", keys)))
    ratings = replace(
        Ratings.plain(BOT.ratings.rating, 11),
        offset=5.0 * features.is_key,
        preference=np.array([0.8, *[0] * 9, -0.8]),
    )
    picks = simulate(replace(BOT, features=features, ratings=ratings), WORLD.boosters, 500, 0).drafts().picks

    best = suggest_archetypes(picks, FEATURES)[0]
    assert best.colors == "WU"
    assert len(set(best.key_cards) & set(keys)) >= 4
    assert suggest_archetypes(WORLD.drafts(4000).picks, FEATURES) == []
