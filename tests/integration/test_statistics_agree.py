"""The statistics that analysts get from SQL are those that the loop gets from NumPy."""

import numpy as np
import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.bots.features import features_of
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.pools import apn_by_pair
from pipeline.cards.card import PAIRS
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import invent_world
from tests.warehouses import Warehouse, without

pytestmark = pytest.mark.slow

SHAPES = {"usual": DraftShape(), "pick two": DraftShape(14, 4, cards_per_pick=2)}


@pytest.fixture(scope="module", params=SHAPES.values(), ids=SHAPES)
def both(request, tmp_path_factory):
    """A release and a cohort of drafts with two weights, some cut short and some without their first pack."""
    world = invent_world("GEN", request.param)
    warehouse = Warehouse(tmp_path_factory.mktemp("agree"))
    warehouse.configure(cohort={"enough_drafts": 150, "commitment": 0.7})
    warehouse.add_cards(world.cards)
    first_pick = slice(request.param.cards_per_pick)
    parts = [
        world.drafts(80, 1),
        without(world.drafts(30, 2), first_pick),
        without(world.drafts(30, 3), slice(32, None)),
    ]
    for number, drafts in enumerate(parts):
        seats = [Seat(f"{number}-{row}", games=100, win_rate=0.5 + row % 2 / 5) for row in range(len(drafts))]
        write_drafts(warehouse.home.raw / f"{number}.csv", drafts, world.names, seats, "GEN")
    warehouse.ingest()
    cohort = warehouse.cohort()
    assert len(set(cohort.drafts.weights)) == 2
    with warehouse.release() as release:
        tables = {name: release.sql(f"FROM {name}").pl() for name in ("card_stats", "pair_stats")}
    return tables, cohort


@pytest.mark.parametrize("name", ["apn", "apn_se", "alsa", "wheel_rate"])
def test_card_statistics_agree(both, name):
    tables, cohort = both
    stats = PickStats.of_drafts(cohort.drafts, len(cohort.cards))
    table = tables["card_stats"].sort("card")
    assert table["card"].to_list() == [card.name for card in cohort.cards]
    assert table[name].count() > 100
    np.testing.assert_allclose(getattr(stats, name), table[name].to_numpy(), rtol=1e-9, atol=1e-12)


def test_the_committed_drafters_apn_agrees(both):
    tables, cohort = both
    counts, apn, se = apn_by_pair(cohort.drafts, features_of(cohort.cards), 0.7)
    found = {
        (cohort.cards[c].name, PAIRS[k]): pytest.approx((counts[c, k], apn[c, k], se[c, k]), rel=1e-5)
        for c, k in np.argwhere(counts)
    }
    rows = tables["pair_stats"].select("card", "pair", "times_picked", "apn", "apn_se").rows()
    assert len(rows) > 500
    assert {row[:2]: row[2:] for row in rows} == found
