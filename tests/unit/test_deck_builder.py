from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import hypergeom

from pipeline.bots.drafts import NO_CARD
from pipeline.bots.features import features_of
from pipeline.bots.model import DEFAULT_WEIGHTS, BotModel, Ratings
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.cards.costs import is_castable
from pipeline.cards.roles import roles, tribe_cards
from pipeline.decks.builder import MISSING_SPELL, DeckTargets, best_spells, build_deck, build_decks, profile
from pipeline.decks.mana import chance_to_draw
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import ColorPlans
from pipeline.decks.values import DeckValues
from pipeline.demo.world import invent_world
from pipeline.errors import UsageError
from tests.games import random_pools

WORLD = invent_world()
TABLE = DeckValues.of(WORLD.cards, WORLD.skilled)
PLAIN = DeckOptions(curve=0, roles=0, lands=17)


def spell(name, cost, rating=0.0, kind="Creature", text=""):
    return Card(name, mana_cost=cost, type_line=kind, oracle_text=text), rating


def spells(name, cost, count, rating=0.0, **facts):
    return [spell(f"{name} {n}", cost, rating, **facts) for n in range(count)]


def land(name, text, rating=0.0):
    return Card(name, type_line="Land", oracle_text=text), rating


def duals(pair, count):
    return [land(f"{pair} dual {n}", f"{{T}}: Add {{{pair[0]}}} or {{{pair[1]}}}.") for n in range(count)]


def table_of(rated):
    cards, ratings = zip(*rated, strict=True)
    features = features_of(cards)
    return DeckValues.of(
        cards, BotModel(features, DEFAULT_WEIGHTS, Ratings.plain(ratings, len(features.strategies)))
    )


def build(rated, options=PLAIN, table=None):
    """The deck of a pool with one of each card, and the names that it plays."""
    deck = build_deck(table or table_of(rated), range(len(rated)), options)
    return deck, {rated[c][0].name for c in deck.spells + deck.lands}


CORE = spells("White", "{2}{W}", 13) + spells("Blue", "{2}{U}", 13)


def brute_force(pool, options):
    """The best score of every legal choice of spells, in every plan, with the targets counted from the cards."""
    plans = ColorPlans.of(TABLE, pool, options)
    cards = [WORLD.cards[c] for c in pool if not WORLD.cards[c].is_land]
    size = 40 - options.lands
    creature = np.array(["creature" in roles(card) for card in cards])
    removal = np.array(["removal" in roles(card) for card in cards])
    trick = np.array(["trick" in roles(card) for card in cards])
    cost = np.array([card.mana_value for card in cards])
    best = -np.inf
    for plan in np.flatnonzero(plans.is_allowed):
        colors = "".join(color for i, color in enumerate(COLORS) if plans.colors[plan] >> i & 1)
        castable = [i for i, card in enumerate(cards) if is_castable(card, colors)]
        decks = np.array(list(combinations(castable, min(size, len(castable)))), int)
        by_role = [14 - creature[decks].sum(1), 5 - removal[decks].sum(1), trick[decks].sum(1) - 1]
        curve = [least - (creature & (cost <= most))[decks].sum(1) for most, least in ((2, 4), (3, 7))]
        curve.append((cost >= 5)[decks].sum(1) - 5)
        scores = plans.worth[plan][decks].sum(1) + plans.bonus[plan] - MISSING_SPELL * (size - decks.shape[1])
        scores -= options.roles * np.maximum(by_role, 0).sum(0) + options.curve * np.maximum(curve, 0).sum(0)
        best = max(best, scores.max())
    return best


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("cards", "lands"), [(16, 31), (27, 17)])
def test_the_best_deck_matches_brute_force(seed, cards, lands):
    rng = np.random.default_rng(seed)
    drafted = random_pools(WORLD, 1, seed)[0]
    pool = np.sort(np.concatenate([drafted[: cards - 4], drafted[-4:]]))
    options = DeckOptions(
        lands=lands, curve=rng.uniform(0, 3), roles=rng.uniform(0, 3), splash=rng.uniform(0, 4)
    )
    assert build_deck(TABLE, pool, options).score == pytest.approx(brute_force(pool, options))


def test_the_program_matches_brute_force_where_its_relaxation_is_fractional():
    choices = np.array([np.isin(range(12), chosen) for chosen in combinations(range(12), 5)])
    for seed in range(30):
        rng = np.random.default_rng(seed)
        worth = rng.normal(size=12)
        targets = DeckTargets(1.0 * (rng.random((8, 12)) < 0.4), np.full(8, 3.0), rng.uniform(1, 5, 8))
        chosen = best_spells(worth, np.ones(12, bool), 5, targets)
        assert chosen.sum() == 5
        assert worth @ chosen - targets.cost(chosen) == pytest.approx(
            max(choices @ worth - targets.cost(choices))
        )


@pytest.mark.parametrize("size", [1, 10, 25, 42, 84, 300])
def test_any_pool_gives_forty_cards_that_it_holds_and_can_cast(size):
    for seed in range(5):
        pool = np.random.default_rng(seed).integers(len(WORLD.cards), size=size)
        decks = build_decks(TABLE, pool)
        assert [deck.score for deck in decks] == sorted((deck.score for deck in decks), reverse=True)
        assert len({frozenset(deck.label.upper()) for deck in decks}) == len(decks)
        for deck in decks:
            assert len(deck.spells) + len(deck.lands) + sum(deck.basics) == 40
            assert Counter(deck.spells + deck.lands + deck.cuts) <= Counter(pool.tolist())
            assert all(is_castable(WORLD.cards[c], deck.label.upper()) for c in deck.spells + deck.cuts)
            assert {c for c, n in zip(COLORS, deck.basics, strict=True) if n} <= set(deck.label.upper())


def test_order_gaps_and_runners_up_do_not_change_the_best_deck():
    for pool in random_pools(WORLD, 10):
        assert build_deck(TABLE, [NO_CARD, *pool[::-1]]) == build_decks(TABLE, pool, count=6)[0]


@pytest.mark.parametrize("pair", PAIRS)
def test_every_pair_is_tried(pair):
    pool = [card for c in COLORS for card in spells(c, f"{{2}}{{{c}}}", 12, 1.0 * (c in pair))]
    assert build(pool)[0].label == pair


def test_a_deep_colour_is_played_alone():
    deck, _ = build(spells("White", "{1}{W}{W}", 23) + spells("Blue", "{2}{U}", 10))
    assert deck.label == "W"
    assert deck.basics == (17, 0, 0, 0, 0)


def test_a_bomb_is_splashed_if_the_pool_fixes_for_it():
    pool = [*CORE, spell("Bomb", "{4}{R}", 6.5)]
    assert build(pool)[0].label == "WU"
    deck, names = build(pool + duals("WR", 2) + duals("UR", 1) + duals("BG", 1))
    assert deck.label == "WUr"
    assert len(deck.lands) == 3
    assert "Bomb" in names
    assert "BG dual 0" not in names


def test_a_splash_without_fixing_gets_its_basic_lands():
    deck, _ = build(CORE + spells("Bomb", "{4}{R}", 2, 9))
    assert deck.label == "WUr"
    assert 2 <= deck.basics[COLORS.index("R")] <= 4


@pytest.mark.parametrize(("bombs", "label"), [(3, "WUr"), (6, "WUR")])
def test_a_colour_that_many_spells_need_is_no_splash(bombs, label):
    pool = CORE + spells("Bomb", "{4}{R}", bombs, 9) + duals("WR", 2) + duals("UR", 2)
    assert build(pool, replace(PLAIN, colors="WUR"))[0].label == label


def test_a_second_colour_of_two_spells_is_a_splash():
    pool = spells("White", "{2}{W}", 21) + spells("Blue", "{2}{U}", 2, 5)
    assert build(pool)[0].label == "Wu"


def test_five_colours_are_played_only_where_the_fixing_allows():
    pool = CORE + [spell(f"Bomb {color}", f"{{5}}{{{color}}}", 15) for color in "BRG"]
    fixing = [land(f"Prism {n}", "{T}: Add one mana of any color.") for n in range(4)]
    assert len(build(pool)[0].label) == 3
    assert build(pool + fixing)[0].label == "WUbrg"


def test_a_card_is_discounted_by_how_hard_it_is_to_cast():
    pool = [*CORE, spell("Hard", "{W}{W}{W}", 1), spell("Hybrid", "{W/U}{W/U}{W/U}", 0.1)]
    assert {"Hard", "Hybrid"} & build(pool)[1] == {"Hybrid"}
    assert "Hard" in build(pool, replace(PLAIN, casting=0))[1]


def test_either_half_of_a_split_card_will_do():
    assert "Fire // Ice" in build([*CORE, spell("Fire // Ice", "{1}{R} // {1}{U}", 2, "Instant")])[1]


def test_chances_to_draw_are_hypergeometric():
    assert chance_to_draw(2, 9, 10) == pytest.approx(hypergeom.sf(1, 40, 9, 10))


def test_the_users_colours_and_splash_penalty_are_kept_to():
    pool = CORE + spells("Green", "{2}{G}", 12, -2) + spells("Bomb", "{4}{R}", 2, 9)
    assert build(pool, replace(PLAIN, colors="GU"))[0].label == "UG"
    assert build(pool, replace(PLAIN, splash=100))[0].label == "WU"


@pytest.mark.parametrize(
    ("extra", "weight", "wanted"),
    [
        (spells("Extra", "{1}{W}", 8, -0.5), "curve", 4),
        (spells("Extra", "{2}{W}", 8, -0.5, kind="Sorcery", text="Destroy target creature."), "roles", 5),
        (spells("Extra", "{5}{W}", 8, 0.1), "curve", 5),
    ],
)
def test_targets_are_met_when_that_is_worth_the_penalty(extra, weight, wanted):
    def played(penalty):
        names = build(CORE + extra, replace(PLAIN, casting=0, **{weight: penalty}))[1]
        return sum(name.startswith("Extra") for name in names)

    assert played(1.0) == wanted
    assert played(0.01) in (0, 8)


def test_synergy_earns_a_weaker_card_its_place():
    pool = [*CORE, spell("Payoff", "{2}{W}", -1)]
    table = table_of(pool)
    table.enables[:5, 0] = 1
    table.rewards[-1, 0] = 2
    assert "Payoff" in build(pool, table=table)[1]
    assert "Payoff" not in build(pool, replace(PLAIN, synergy=0), table)[1]


def test_a_named_tribe_earns_weaker_cards_their_place():
    pool = CORE + spells("Elf", "{2}{W}", 3, -0.5, kind="Creature — Elf")
    elves = tuple(tribe_cards([card for card, _ in pool], "elves"))
    assert not set(build(pool)[0].spells) & set(elves)
    assert set(build(pool, replace(PLAIN, tribe=elves))[0].spells) > set(elves)


def test_a_tribe_is_its_members_changelings_and_payoffs():
    cards = [
        Card("Scout", type_line="Creature — Human Wolf"),
        Card("Howl", type_line="Instant", oracle_text="Wolves you control get +1/+1."),
        Card("Shifter", type_line="Creature — Shapeshifter", oracle_text="Changeling"),
        Card(
            "Wolf Trap", type_line="Instant", oracle_text="Wolf Trap deals 2 damage to a non-Wolf creature."
        ),
        Card("Beast", type_line="Creature — Werewolf"),
    ]
    assert tribe_cards(cards, "wolf") == tribe_cards(cards, "Wolves") == [0, 1, 2]
    with pytest.raises(UsageError, match="Did you mean 'Human'"):
        tribe_cards(cards, "Humen")


@pytest.mark.parametrize(("generic", "lands"), [(0, 15), (1, 16), (2, 17), (4, 18)])
def test_a_dearer_deck_plays_more_lands(generic, lands):
    deck, _ = build([card for c in "WU" for card in spells(c, f"{{{generic}}}{{{c}}}", 14)], DeckOptions())
    assert sum(deck.basics) == lands
    assert len(deck.spells) == 40 - lands


def test_basic_lands_follow_the_costs_and_make_room_for_duals():
    pool = spells("White", "{1}{W}{W}", 15) + spells("Blue", "{3}{U}", 8) + duals("WU", 2) + duals("WB", 1)
    deck, names = build(pool)
    assert {name for name in names if "dual" in name} == {"WU dual 0", "WU dual 1"}
    assert sum(deck.basics) == 15
    assert deck.basics[0] > deck.basics[1] >= 3


def test_a_good_utility_land_is_played_and_a_bad_one_is_not():
    pool = [*CORE, land("Good", "{T}: Add {C}.", 3), land("Bad", "{T}: Add {W}.", -3)]
    assert {"Good", "Bad"} & build(pool)[1] == {"Good"}


def test_the_nearest_cuts_are_the_best_castable_spells_left_out():
    pool = [spell(f"Card {n}", f"{{2}}{{{'WU'[n % 2]}}}", -n / 10) for n in range(30)]
    deck, _ = build([*pool, spell("Red", "{R}{R}", 1)])
    assert deck.spells == tuple(range(23))
    assert deck.cuts == tuple(range(23, 28))


def test_a_thin_pool_plays_all_that_it_can_and_says_what_is_missing():
    deck, _ = build(CORE[5:20], DeckOptions())
    assert len(deck.spells) == 15
    assert deck.missing_spells == 8
    assert sum(deck.basics) == 25


def test_a_profile_counts_what_is_in_the_deck():
    pool = spells("White", "{1}{W}", 12, 1) + spells(
        "Red", "{3}{R}", 14, kind="Instant", text="Exile target creature."
    )
    figures = profile(table_of(pool), build(pool)[0])
    assert {name: figure for name, figure in figures.items() if figure} == pytest.approx(
        {"playables": 26, "creatures": 12, "removal": 11, "mana_value": 68 / 23, "curve_two": 12}
        | {"curve_four": 11, "lands": 17, "colors": 2, "color_W": 1, "color_R": 1}
    )
