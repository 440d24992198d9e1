"""What a card table says of the packs, and the other ways to state them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from pipeline.bots.drafts import Boosters, DraftShape
from pipeline.calibration.fit import prior_ratings
from pipeline.calibration.pick_stats import PickNumbers, PickStats
from pipeline.cards.boosters import read_open_rates
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.errors import RefusedFileError
from tests.bots import WORLD
from tests.card_tables import table_of, write_table

CARDS = WORLD.cards
RARE = next(c for c, card in enumerate(CARDS) if card.rarity == "rare")


def rates_in(boosters):
    return np.bincount(boosters.by_round[0].ravel(), minlength=len(CARDS)) / len(boosters.by_round[0])


@pytest.mark.slow
@pytest.mark.parametrize("without", [(), ("times_seen", "times_picked")], ids=["counts", "games alone"])
@pytest.mark.parametrize(
    "shape", [DraftShape(13), DraftShape(15), DraftShape(14, 4, cards_per_pick=2)], ids=str
)
def test_the_shape_and_a_seldom_opened_card_are_inferred(shape, without):
    rates = rates_in(Boosters.by_rarity(CARDS, shape))
    rates[RARE] /= 10
    boosters = Boosters.by_rates(CARDS, rates, shape)
    table = table_of(WORLD, boosters, without)
    found = table.shape(CARDS)  # without counts, it leans on how often real drafters play their late picks
    assert abs(found.pack_size - shape.pack_size) <= (shape.cards_per_pick if without else 0)
    assert replace(found, pack_size=shape.pack_size) == shape
    assert not table.is_cube(CARDS)
    errors = abs(np.log(table.open_rates(CARDS, shape) / rates_in(boosters)))[table.is_listed]
    assert np.median(errors) < 0.15
    assert errors.max() < 1


@pytest.mark.slow
def test_a_cube_is_told_by_its_even_counts():
    assert table_of(WORLD, Boosters.flat(CARDS, DraftShape(15))).is_cube(CARDS)


@pytest.mark.slow
def test_a_card_without_an_ata_gets_the_one_that_goes_with_its_alsa(tmp_path):
    whole = table_of(WORLD)
    gappy = replace(whole, ata=np.where(np.arange(len(CARDS)) % 4, whole.ata, np.nan))
    assert np.nanmedian(abs(gappy.apn - whole.ata)[::4]) < 0.2
    read = read_priors([write_table(tmp_path / "table.csv", WORLD, gappy)], CardIndex(CARDS)).table
    np.testing.assert_allclose(read["ata"], gappy.ata, atol=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("lacking", [slice(20), slice(-30, None)], ids=["the best", "the worst"])
def test_cards_beyond_those_with_an_ata_keep_their_order_and_have_no_observed_apn(lacking):
    whole = table_of(WORLD)
    cards = np.argsort(whole.ata)[: whole.is_listed.sum()][lacking]
    ata = whole.ata.copy()
    ata[cards] = np.nan
    numbers = replace(whole, ata=ata).pick_numbers(CARDS)
    assert spearmanr(numbers.apn[cards], whole.ata[cards]).statistic > 0.75
    assert np.isnan(numbers.observed_apn[cards]).all()
    logged = PickNumbers.of(PickStats.of_drafts(WORLD.drafts(20, seed=1), len(CARDS)))
    np.testing.assert_allclose(logged.pooled(numbers).observed_apn[cards], logged.apn[cards])


def test_packs_hold_each_card_at_its_rate_and_a_steady_number_of_rares():
    rates = rates_in(WORLD.boosters)
    boosters = Boosters.by_rates(CARDS, rates, DraftShape())
    np.testing.assert_allclose(rates_in(boosters), rates, atol=0.015)
    assert (WORLD.skilled.features.is_rare[boosters.by_round[0]].sum(1) == 1).mean() > 0.99


def test_a_figure_that_is_no_pick_number_is_refused(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(f"Name,ATA\n{CARDS[0].name},3.2\n{CARDS[1].name},612\n")
    with pytest.raises(RefusedFileError, match="line 3 has '612' under 'ATA'"):
        read_priors([path], CardIndex(CARDS))


def test_open_rates_come_from_mtgjson_s_sheets(tmp_path):
    booster = {
        "boosters": [
            {"contents": {"common": 2}, "weight": 3},
            {"contents": {"common": 1, "guest": 1}, "weight": 1},
        ],
        "sheets": {"common": {"cards": {"a": 3, "b": 1}}, "guest": {"cards": {"of another set": 1}}},
    }
    data = {
        "cards": [{"uuid": "a", "name": "Ash"}, {"uuid": "b", "name": "Birch"}],
        "booster": {"play": booster},
    }
    path = tmp_path / "set.json"
    path.write_text(json.dumps({"data": data}))
    assert read_open_rates(path) == ({"Ash": 1.75 * 0.75, "Birch": 1.75 * 0.25}, 2)
    path.write_text(json.dumps({"data": data | {"booster": {"collector": booster}}}))
    with pytest.raises(RefusedFileError, match="draft boosters"):
        read_open_rates(path)


def test_a_mythic_that_a_review_leaves_out_is_rated_as_a_middling_card():
    mythic = next(c for c, card in enumerate(CARDS) if card.rarity == "mythic")
    grades = np.random.default_rng(0).normal(size=len(CARDS))
    grades[mythic] = np.nan
    ratings = prior_ratings(WORLD.skilled.features, grades)
    assert (ratings > ratings[mythic]).mean() > 0.45
