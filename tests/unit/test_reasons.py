from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.personality import ASSUMED_POPULATION
from pipeline.bots.reasons import CLAIMS, PickFacts, reasons
from pipeline.bots.scorer import TERMS, PickScorer, PickState
from pipeline.bots.simulator import simulate
from pipeline.bots.terms import MEANINGS
from pipeline.play.explain import explain_pick
from pipeline.ratings_file import RatedSet
from tests.bots import WORLD, busy_bot
from tests.true_pages import check_replays, check_reviews

pytestmark = pytest.mark.slow

COMMONS = {
    color: [c for c, card in enumerate(WORLD.cards) if (card.colors, card.rarity) == (color, "common")]
    for color in "WUBRG"
}
PACK = [cards[0] for cards in COMMONS.values()]


def explained(pool=(), bot=WORLD.skilled, **more):
    shape = WORLD.boosters.shape
    return explain_pick(PickScorer(bot, shape), PickState(PACK, pool, **more), WORLD.cards, shape)


def test_every_term_has_a_meaning():
    assert MEANINGS.keys() == TERMS.keys()


def test_a_first_pick_has_no_commitment_or_speculation():
    for card in explained().cards:
        assert [card.terms[term] for term in ("commitment", "speculation", "pair_value")] == pytest.approx(
            [0] * 3, abs=1e-4
        )
        assert sum(card.terms.values()) == pytest.approx(card.score, abs=1e-4)


def test_commitment_is_for_the_pool_s_colours_and_against_the_others():
    found = explained([*COMMONS["W"][1:6], *COMMONS["R"][1:6]])
    assert found.strategies["WR"] > 0.8
    assert [np.sign(card.terms["commitment"]) for card in found.cards] == [1, -1, -1, 1, -1]


def test_speculation_is_for_a_colour_that_is_still_open():
    white, blue, black, red, _ = explained([*COMMONS["W"][1:9], COMMONS["U"][1], COMMONS["R"][1]]).cards
    assert min(blue.terms["speculation"], red.terms["speculation"]) > 0 > white.terms["speculation"]
    assert black.terms["speculation"] < blue.terms["speculation"]


def test_synergy_names_its_partner():
    pool = COMMONS["W"][1:5]
    ratings = WORLD.skilled.ratings
    source, target = np.zeros((2, *ratings.enables.shape))
    source[pool[2], 0] = target[PACK[0], 0] = 2
    bot = replace(WORLD.skilled, ratings=replace(ratings, enables=source, rewards=target))
    assert [card.synergy_with for card in explained(pool, bot).cards] == [WORLD.names[pool[2]], *[None] * 4]


def test_the_card_that_taste_overruled_is_known():
    bot = replace(
        WORLD.skilled,
        population=replace(ASSUMED_POPULATION, spread=0 * ASSUMED_POPULATION.spread, taste_sd=9.0),
    )
    found = [explained(bot=bot, personality=bot.population.seeded(seed)) for seed in range(6)]
    assert len({each.best_without_taste.card for each in found}) == 1
    assert len({each.best_first[0].card for each in found}) > 1


def said(card, rival, pool, term, lead=1.0):
    """The sentences for a card that leads its rival in one term."""
    facts = PickFacts(WORLD.cards, WORLD.skilled, WORLD.boosters.shape, PickState([card, rival], pool))
    level = dict.fromkeys(CLAIMS, 0.0)
    return [each.text for each in reasons(facts, card, rival, {card: level | {term: lead}, rival: level})]


WHITE_RED = [*COMMONS["W"][1:6], *COMMONS["R"][1:6]]


def test_a_reason_needs_a_term_that_matters():
    white, blue = PACK[:2]
    sentence = f"{WORLD.names[white]} is in the pool's colours, white-red, and {WORLD.names[blue]} is not."
    assert said(white, blue, WHITE_RED, "commitment") == [sentence]
    assert said(white, blue, WHITE_RED, "commitment", lead=0.1) == []


def test_a_lead_in_a_term_is_not_said_without_its_fact():
    blue, black = PACK[1:3]
    assert said(WORLD.names.index("Swamp"), blue, WHITE_RED, "commitment") == []
    assert said(black, blue, WHITE_RED, "commitment") == []
    assert said(black, blue, WHITE_RED, "rare_drafting") == []


@pytest.mark.parametrize("cards_per_pick", [1, 2])
def test_generated_replays_and_reviews_say_only_true_things(cards_per_pick):
    shape = replace(WORLD.boosters.shape, pod_size=4, cards_per_pick=cards_per_pick)
    boosters = replace(WORLD.boosters, shape=shape)
    rated = RatedSet("DEMO", "run", "", shape, WORLD.cards, {"skilled": busy_bot()})
    drafts = simulate(WORLD.crowd, boosters, 1, 5).drafts()
    checked = check_replays(rated, boosters, 1) + check_reviews(rated, boosters, drafts[:2])
    assert len(checked) >= 10
