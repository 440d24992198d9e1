from dataclasses import replace

import numpy as np
import pytest

from pipeline.calibration.blend import win_ratings
from pipeline.decks.builder import build_deck
from pipeline.decks.learning import learn_values
from pipeline.decks.quality import deck_effects
from pipeline.decks.values import DeckValues
from pipeline.demo.world import invent_world
from tests.games import Truth, play, random_pools, with_synergy

WORLD = with_synergy(invent_world())
TABLE = DeckValues.of(WORLD.cards, WORLD.skilled)


@pytest.fixture(scope="module")
def pools():
    return random_pools(WORLD, 12_000)


def effects(decks):
    return {effect.term: effect for effect in deck_effects(TABLE, decks)}


def supported(decks):
    return {term for term, effect in effects(decks).items() if effect.is_supported}


def test_the_quality_model_recovers_what_wins_generated_games(pools):
    true = {"card_values": 0.6, "removal": 0.06, "cheap_creatures": 0.04, "synergy": 0.4}
    found = effects(play(WORLD, pools, Truth(**true)).decks)
    true["skill"] = 1.0
    assert {term for term, effect in found.items() if effect.is_supported} == set(true)
    for term, effect in found.items():
        assert effect.estimate == pytest.approx(true.get(term, 0), abs=3 * effect.se), term


def test_what_good_pilots_like_is_not_taken_for_what_wins(pools):
    decks = play(WORLD, pools, Truth(card_values=0.6, experts_like_removal=6)).decks
    assert supported(decks) == {"skill", "card_values"}
    assert "removal" in supported(replace(decks, pilot_win_rate=np.full(len(decks), np.nan)))


def test_a_short_career_is_not_taken_for_skill(pools):
    decks = play(WORLD, pools[:500], Truth()).decks
    assert "skill" not in effects(
        replace(decks, pilot_games=1.0 * decks.games, pilot_win_rate=decks.wins / 6)
    )


@pytest.mark.slow
def test_small_samples_get_honest_errors_though_a_pilots_games_go_together(pools):
    """Skill is hidden, and each deck plays many games, so errors that took games as independent would be too small."""
    decks = play(WORLD, pools, Truth(card_values=0.6), games_each=60).decks
    decks = replace(decks, pilot_games=np.full(len(decks), np.nan))
    samples = [effects(decks[start : start + 150]) for start in range(0, len(decks), 150)]
    misses = [
        abs(effect.estimate - 0.6 * (term == "card_values")) > 1.96 * effect.se
        for sample in samples
        for term, effect in sample.items()
    ]
    assert 0.02 < np.mean(misses) < 0.08


def test_too_few_decks_or_no_losses_support_nothing(pools):
    decks = play(WORLD, pools[:200], Truth()).decks
    assert effects(decks[:49]) == effects(decks[:0]) == effects(replace(decks, wins=decks.games)) == {}


def test_a_term_that_hardly_varies_is_left_out(pools):
    decks = play(WORLD, pools[:200], Truth()).decks
    found = deck_effects(replace(TABLE, enables=1e-9 * TABLE.enables), decks)
    assert "synergy" in set(effects(decks))
    assert {effect.term for effect in found} == set(effects(decks)) - {"synergy"}


@pytest.mark.slow
def test_values_are_learned_from_what_people_play(pools):
    loved = WORLD.names.index("Brass Kettle")
    shunned = WORLD.names.index("Brass Lantern")
    world = invent_world()
    table = DeckValues.of(WORLD.cards, world.skilled)
    decks = play(world, pools[:900], Truth(liked={"Brass Kettle": 3, "Brass Lantern": -3})).decks.cards
    learned = learn_values(table, pools[:800], decks[:800])
    assert learned.mean(1).argmax() == loved
    assert learned.mean(1).argmin() == shunned

    def shared(table):
        built = (build_deck(table, pool).spells for pool in pools[800:900])
        return sum(np.isin(ours, theirs).sum() for ours, theirs in zip(built, decks[800:], strict=True))

    assert shared(DeckValues.of(world.cards, world.skilled, learned)) > shared(table)


def test_nothing_is_learned_from_few_decks_or_from_decks_of_other_pools(pools):
    decks = play(WORLD, pools[:100], Truth()).decks.cards
    assert learn_values(TABLE, pools[:20], decks[:20]) is None
    assert learn_values(TABLE, pools[:100], np.full_like(decks, -1)) is None


def win_rates(games, seed=0):
    """Ratings, the cards' true strength on the same scale, and games and wins."""
    rng = np.random.default_rng(seed)
    rating = rng.normal(0, 2, 250)
    strength = 0.8 * rating + rng.normal(0, 1.2, 250)
    games = np.broadcast_to(games, 250)
    return rating, strength, 1.0 * games, 1.0 * rng.binomial(games, 0.55 + 0.02 * strength)


@pytest.mark.parametrize(("games", "error_left"), [(20, 1.02), (300, 0.85), (20_000, 0.25)])
def test_win_rates_bring_ratings_as_near_to_the_truth_as_their_games_allow(games, error_left):
    rating, strength, *results = win_rates(games)
    assert np.std(win_ratings(rating, *results) - strength) < error_left * np.std(rating - strength)


def test_a_card_with_few_games_or_none_keeps_its_rating():
    rating, _, games, wins = win_rates(5000)
    games[:2] = (0, 3)
    wins[:2] = (0, 3)
    moved = win_ratings(rating, games, wins) - rating
    assert moved[0] == 0
    assert 0 < moved[1] < 0.3 < np.std(moved)
