"""What a review counts, and which picks it leads with."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.bots.simulator import simulate
from pipeline.exports.decklists import decklists
from pipeline.play.review import review_draft
from pipeline.ratings_file import RatedSet
from pipeline.report.review import Agreement, ColorFlow, LateCard
from tests.bots import WORLD

pytestmark = pytest.mark.slow

RATED = RatedSet("DEMO", "run", "", WORLD.boosters.shape, WORLD.cards, {"skilled": WORLD.skilled})
BOMB = int(np.argmax(WORLD.skilled.ratings.rating * (WORLD.skilled.features.colors.sum(1) == 1)))


def pods(count=1, **shape):
    return simulate(WORLD.crowd, replace(WORLD.boosters, shape=DraftShape(**shape)), count, 7)


def reviewed(draft):
    return review_draft(RATED, "skilled", draft, pods(20, **vars(draft.shape)))


def test_the_leading_picks_change_the_deck_and_the_best_change_is_first():
    draft = pods().drafts()[:1]
    review = reviewed(draft)
    own = review.story.player.deck
    assert len(review.differences) > len(review.leading) > 1
    for each in review.leading:
        pool = draft.picks[0].copy()
        pool[each.number] = each.best
        (other,) = decklists(RATED, [pool])
        assert other.main != own.main
        assert other.deck.score - own.deck.score == pytest.approx(each.change.gain)
    assert review.leading[0].change.gain == max(
        each.change.gain for each in review.differences if each.change
    )


def test_forced_and_automatic_picks_are_not_counted():
    draft = pods().drafts()[:1]
    draft.is_choice[0, 0] = False
    draft.packs[0, 12, :2] = draft.picks[0, 12]
    assert reviewed(draft).agreement.picks == 42 - 3 - 2


def test_the_order_within_a_pick_of_two_does_not_count():
    draft = pods(pod_size=4, cards_per_pick=2).drafts()[:1]
    swapped = replace(
        draft, picks=draft.picks.reshape(-1, 2)[:, ::-1].reshape(1, -1), packs=draft.packs.copy()
    )
    for turn in range(1, 42, 2):
        pack = swapped.packs[0, turn]
        pack[np.argmax(pack == draft.picks[0, turn])] = draft.picks[0, turn - 1]
    first = reviewed(draft).agreement
    assert first.picks == 18
    assert reviewed(swapped).agreement == first


def test_a_card_that_comes_round_again_counts_once():
    draft = pods(pod_size=4).drafts()[:1]
    draft.packs[draft.packs == BOMB] = 0
    draft.picks[draft.picks == BOMB] = 0
    for turn in (4, 8, 12):
        pack = draft.packs[0, turn]
        pack[np.argmax(pack != draft.picks[0, turn])] = BOMB
    draft.picks[0, 12] = BOMB
    review = reviewed(draft)
    late = Counter(each.card for flow in review.flows[1] for each in flow.late)
    assert late[BOMB] == 1
    passed = [each for each in review.differences if each.best == BOMB]
    assert {each.taken_later for each in passed} == {13}
    assert BOMB not in [each.best for each in review.leading]


@pytest.mark.parametrize(
    ("late", "expected", "verdict"), [(0, 1.2, ""), (0, 2.5, "cut"), (3, 1.5, ""), (4, 1.5, "flowing")]
)
def test_a_colour_is_flowing_or_cut_only_if_its_count_is_unusual(late, expected, verdict):
    assert ColorFlow("W", [LateCard(0, 9, 2.0)] * late, expected).verdict == verdict


def test_a_draft_of_one_pick_is_worded_so():
    draft = pods().drafts()[:1]
    draft.picks[0, 1:] = NO_CARD
    draft.packs[0, 1:] = NO_CARD
    assert "with your one pick" in reviewed(draft).agreement.in_words
    assert "no pick to compare" in Agreement(0, 0, 0, 0).in_words
