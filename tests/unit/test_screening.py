"""Which drafts the screening keeps out, alone and in batches, on generated sets."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pipeline.bots.drafts import Drafts
from pipeline.calibration.screening import Screen
from pipeline.calibration.steering import steered
from tests.bad_drafts import always_last, at_random, passing, taking
from tests.bots import WORLD
from tests.warehouses import without

RATINGS = WORLD.skilled.ratings.rating
COMMONS = [c for c in np.argsort(RATINGS) if WORLD.cards[c].rarity == "common" and not WORLD.cards[c].is_land]
WORST = COMMONS[0]
BEST = COMMONS[-1]
RARES = [c for c, card in enumerate(WORLD.cards) if card.is_rare]
RED = [c for c, card in enumerate(WORLD.cards) if "R" in card.colors]


@cache
def honest(count, seed):
    return WORLD.drafts(count, seed, WORLD.skilled, WORLD.crowd)


@cache
def earlier_bot(count):
    return Screen.fitted(honest(count, 0), WORLD.cards).bot


def causes(new, files=None, days=None, earlier=400):
    files = np.zeros(len(new)) if files is None else files
    days = np.full(len(new), np.nan) if days is None else days
    return steered(new, files, days, honest(earlier, 0), earlier_bot(earlier), WORLD.cards)


@pytest.mark.parametrize("spoil", [at_random, always_last])
def test_a_first_load_is_screened_with_no_ratings(spoil):
    drafts = Drafts.joined([spoil(honest(90, 1)), WORLD.drafts(210, 2, WORLD.crowd)])
    is_out = Screen.fitted(drafts, WORLD.cards).labels(drafts) != ""
    assert is_out[:90].mean() >= 0.95
    assert not is_out[90:].any()


def test_a_first_load_of_nothing_but_random_drafts_teaches_nothing():
    drafts = at_random(honest(300, 1))
    assert np.mean(Screen.fitted(drafts, WORLD.cards).labels(drafts) == "random") > 0.9


@pytest.mark.parametrize("turns", [0, 3, 14])
def test_short_drafts_stay(turns):
    drafts = without(honest(300, 1), slice(turns, None))
    drafts = replace(drafts, is_choice=drafts.picks >= 0)
    assert set(Screen.fitted(drafts, WORLD.cards).labels(drafts)) == {""}


@pytest.mark.parametrize(
    ("steer", "named"),
    [
        (lambda drafts: taking(drafts, [WORST]), f"{WORLD.names[WORST]} 100%"),
        (lambda drafts: taking(drafts, [WORST], share=0.4), WORLD.names[WORST]),
        (lambda drafts: passing(drafts, [BEST], RATINGS), f"{WORLD.names[BEST]} 0%"),
        (lambda drafts: taking(drafts, COMMONS[:20:2]), "of the times offered"),
        (lambda drafts: taking(drafts, np.arange(0, len(RATINGS), 8), share=0.5), "of the times offered"),
        (lambda drafts: passing(drafts, np.arange(0, len(RATINGS), 6), RATINGS), " 0% of the times offered"),
        (lambda drafts: taking(drafts, RARES), "rares and mythics 100%"),
        (lambda drafts: taking(drafts, RED), "red cards 100%"),
        (lambda drafts: passing(drafts, RED, RATINGS), "red cards 0%"),
    ],
    ids=[
        "a card up",
        "at times",
        "a card down",
        "ten cards",
        "many at times",
        "many down",
        "rares",
        "a colour up",
        "a colour down",
    ],
)
def test_a_steered_batch_is_kept_out_whole_with_its_cause(steer, named):
    (cause,) = set(causes(steer(honest(150, 1))))
    assert named in cause


def test_a_colour_that_is_forced_only_at_first_is_named():
    strategies = WORLD.skilled.features.strategies
    forcing = WORLD.skilled.shifted(preference=np.array([6.0 * ("R" in each.colors) for each in strategies]))
    (cause,) = set(causes(WORLD.drafts(300, 1, forcing, WORLD.crowd), earlier=800))
    assert "red cards in the first picks" in cause


@pytest.mark.parametrize(
    ("files", "days"),
    [
        (np.repeat([0, 1], [40, 300]), None),
        (np.minimum(np.arange(340), 40), None),
        (None, np.repeat([3.5, 4.5], [40, 300])),
        (np.repeat([0, 1], [40, 300]), np.arange(340) % 7),
    ],
    ids=["one file", "a file each", "one day of a file", "a week of one file"],
)
def test_honest_drafts_that_come_with_steered_ones_stay(files, days):
    new = Drafts.joined([taking(honest(40, 1), [WORST]), honest(300, 2)])
    is_out = causes(new, files, days) != ""
    assert is_out[:40].all()
    assert not is_out[40:].any()


@pytest.mark.parametrize(
    "night",
    [
        lambda: honest(300, 1),
        lambda: WORLD.drafts(300, 1, WORLD.crowd),
        lambda: at_random(honest(300, 1), share=0.25),
        lambda: WORLD.drafts(300, 1, replace(WORLD.skilled, scale=1.5), WORLD.crowd),
        lambda: WORLD.drafts(300, 1, WORLD.skilled.shifted(np.resize([2.0, 0, 0, -2.0, 0, 0], len(RATINGS)))),
    ],
    ids=["the same drafters", "weaker", "careless", "stronger", "a season later"],
)
def test_an_honest_night_is_not_steered(night):
    assert set(causes(night())) == {""}


def test_a_few_earlier_drafts_are_no_measure_of_many_new_ones():
    earlier = taking(honest(30, 0), RED)
    found = steered(honest(300, 1), np.zeros(300), np.zeros(300), earlier, WORLD.skilled, WORLD.cards)
    assert set(found) == {""}
