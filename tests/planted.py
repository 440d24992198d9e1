"""How often the published 95% intervals hold the values that generated drafts were made from."""

import numpy as np

from pipeline.bots.simulator import simulate
from pipeline.calibration.pick_order import first_pick_scores
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.rarity import rarity_adjustment
from pipeline.calibration.targets import pair_shares
from pipeline.cards.card import PAIRS
from pipeline.demo.files import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.demo.world import invent_world
from tests.homes import SET, rows, update


def coverage(home, drafts, seed):
    """Calibrate an invented set in `home`, and tell for each kind of interval which ones hold the truth."""
    world = invent_world(seed=seed)
    write_cards(home.raw / "cards.json", world.cards)
    seats = [Seat(f"{seed}-{row}") for row in range(drafts)]
    write_drafts(home.raw / "drafts.csv.gz", world.drafts(drafts, seed), world.names, seats, SET)
    home.settings_file.write_text("[calibration]\npods = 2000\nfield_pod = false\npersonalities = false")
    update(home)

    truth = world.skilled
    pods = simulate(world.skilled, world.boosters, 5000, 99)
    apn = PickStats.of_pods(pods, len(world.cards)).apn
    slots = np.unique(
        [(card.rarity, card.is_basic_land) for card in world.cards], axis=0, return_inverse=True
    )[1]
    adjusted = apn + rarity_adjustment(truth, world.boosters, slots.ravel(), 99)

    def within_ends(sql, planted):
        return np.array([low <= planted[key] <= high for key, low, high in rows(home, sql)])

    def within_errors(sql, planted):
        """Ratings have no level of their own, so the median gap is taken out."""
        gaps, errors = np.array([(found - planted[key], se) for key, found, se in rows(home, sql)]).T
        return abs(gaps - np.median(gaps)) <= 1.96 * errors

    def by_card(values):
        return dict(zip(world.names, values, strict=True))

    values = {
        f"{name} {pair}": truth.ratings.value[c, k]
        for c, name in enumerate(world.names)
        for k, pair in enumerate(PAIRS)
    }
    moved = "FROM card_stats JOIN ratings USING (card) WHERE times_picked > 0 AND rarity_adjustment <> 0"
    return {
        "rating": within_errors("SELECT card, rating, rating_se FROM ratings", by_card(truth.ratings.rating)),
        "pick score": within_errors(
            "SELECT card, pick_score, pick_score_se FROM ratings", by_card(first_pick_scores(truth))
        ),
        "pair value": within_errors(
            "SELECT card || ' ' || pair, value, value_se FROM pair_values WHERE is_castable", values
        ),
        "APN": within_ends(
            "SELECT card, apn_low, apn_high FROM card_stats WHERE times_picked > 0", by_card(apn)
        ),
        "adjusted APN": within_ends(
            f"SELECT card, apn_adjusted_low, apn_adjusted_high {moved}", by_card(adjusted)
        ),
        "pair share": within_ends(
            "SELECT pair, share_low, share_high FROM pair_shares",
            dict(zip(PAIRS, pair_shares(pods, truth), strict=True)),
        ),
    }
