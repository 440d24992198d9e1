"""Each simulator's pick rule, against a plain statement of it."""

from itertools import combinations

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, Boosters, DraftShape
from pipeline.cards.card import Card
from pipeline.demo.world import invent_world
from pipeline.exports.draftmancer import draftmancer_rule
from pipeline.exports.forge import forge_rule
from pipeline.exports.format import predict_rule, simulate_rule
from pipeline.exports.xmage import xmage_rule
from pipeline.exports.xmage_common import is_removal
from pipeline.exports.xmage_next import unrated_score, xmage_next_rule


def spell(name, colors, cost, kind="Creature — Elf", **facts):
    return Card(name, "common", colors, cost, type_line=kind, **{"color_identity": colors} | facts)


# Each card, the colours that Forge says it needs, and its ways to be cast: a text for each coloured symbol.
FACTS = [
    *((spell(f"One {c}", c, f"{{1}}{{{c}}}"), c, [[c]]) for c in "WUBRG"),
    *((spell(f"Two {c}", c, f"{{{c}}}{{{c}}}"), c, [[c, c]]) for c in "WUBRG"),
    (spell("Gold", "UB", "{U}{B}"), "UB", [["U", "B"]]),
    (spell("Other gold", "RG", "{R}{G}{G}"), "RG", [["R", "G", "G"]]),
    (spell("Wide", "WBG", "{W}{B}{G}"), "WBG", [["W", "B", "G"]]),
    (spell("Hybrid", "WR", "{1}{R/W}"), "WR", [["WR"]]),
    (spell("Left // Right", "UR", "{U} // {R}", "Instant // Instant"), "UR", [["U"], ["R"]]),
    (spell("Adventurer", "G", "{G}", "Creature // Sorcery — Adventure", color_identity="WG"), "WG", [["G"]]),
    (spell("Relic", "", "{2}", "Artifact"), "", [[]]),
    (spell("Kill", "B", "{B}", "Instant", oracle_text="Destroy target creature."), "B", [["B"]]),
    (Card("Dual", type_line="Land", color_identity="WU"), "WU", None),
    (Card("Fetch", type_line="Land", oracle_text="Search your library for a Swamp or forest."), "BG", None),
    (Card("Island", type_line="Basic Land — Island", color_identity="U"), "U", None),
]
CARDS, NEEDS, COSTS = zip(*FACTS, strict=True)


def forge_pick(numbers, pool, pack):
    held = []
    for taken in pool:
        for color in "WUBRG":
            if color in NEEDS[taken] and color not in held and len(held) < 2:
                held.append(color)
    return max(pack, key=lambda c: numbers[c] - 50 * (len(held) == 2 and not set(NEEDS[c]) <= set(held)))


# For XMage 1.4.61, the points for type and removal and the mana value of each card that is no two-mana creature.
POINTS = {
    **{"Other gold": (20, 3), "Wide": (20, 3), "Left // Right": (14, 2), "Adventurer": (20, 1)},
    **{"Relic": (12, 2), "Kill": (54, 1), "Dual": (12, 0), "Fetch": (12, 0), "Island": (12, 0)},
}


def plain_symbols(c):
    return [symbol for cost in COSTS[c] or [] for symbol in cost if len(symbol) == 1]


def xmage_base(numbers, c):
    return numbers[c] or (1 if CARDS[c].is_basic_land else 40)


def xmage_score(numbers, c, held=()):
    (points, mana_value) = POINTS.get(CARDS[c].name, (20, 2))
    symbols = plain_symbols(c)
    if not held:
        points += 2 * (mana_value - len(symbols) + 1)
    elif CARDS[c].is_basic_land or not set(symbols) <= held:
        points -= 100
    else:
        heaviest = max(map(symbols.count, "WUBRG"))
        points += 2 * mana_value + 3 * (10 - [0, 1, 1][heaviest]) + 15 * (len(set(symbols)) > 1)
    return xmage_base(numbers, c) + points


def xmage_colors(numbers, pool):
    for size in range(3, len(pool) + 1):
        held = set()
        for c in sorted(pool[:size], key=lambda c: (-xmage_score(numbers, c), -len(plain_symbols(c)))):
            colors = set(plain_symbols(c))
            if len(colors) in (1, 2) and len(held) + len(colors) <= 3:
                held |= colors
            if len(held) >= 2:
                return held
    return set()


def counter_pick(numbers, pack, score, held):
    best = max(pack, key=lambda c: score(c, held))
    of_any_color = max(pack, key=lambda c: score(c, ()))
    return (
        of_any_color if xmage_base(numbers, best) <= 30 and xmage_base(numbers, of_any_color) >= 80 else best
    )


def xmage_pick(numbers, pool, pack):
    return counter_pick(
        numbers, pack, lambda c, held: xmage_score(numbers, c, held), xmage_colors(numbers, pool)
    )


def xmage_next_pick(numbers, pool, pack):
    def is_off(c, held):
        if CARDS[c].is_land:
            identity = set(CARDS[c].color_identity)
            return CARDS[c].is_basic_land or bool(identity and not identity & held)
        return not any(all(held & set(symbol) for symbol in cost) for cost in COSTS[c])

    def score(c, held):
        return (numbers[c] or unrated_score(CARDS[c])) - 100 * bool(held and is_off(c, held))

    pairs = [*map(set, combinations("WUBRG", 2))]
    colored = [c for c in pool if any(is_off(c, pair) for pair in pairs)]
    held = max(pairs, key=lambda pair: sum(score(c, ()) for c in colored if not is_off(c, pair)))
    return counter_pick(numbers, pack, score, held if len(colored) >= 3 else ())


def draftmancer_pick(numbers, pool, pack):
    def shared(c):
        return sum(color in CARDS[taken].colors for color in CARDS[c].colors for taken in pool)

    return max(pack, key=lambda c: numbers[c] + 0.35 * shared(c))


RULES = {
    "forge": (forge_rule, forge_pick, np.arange(0.0, 101, 5)),
    "xmage": (xmage_rule, xmage_pick, np.array([0.0, 1, 30, 31, 50, 79, 80, 100])),
    "xmage-next": (xmage_next_rule, xmage_next_pick, np.array([0.0, 1, 30, 31, 50, 79, 80, 100])),
    "draftmancer": (draftmancer_rule, draftmancer_pick, np.linspace(0, 5, 12)),
}


@pytest.mark.parametrize("name", RULES)
def test_every_pick_is_that_of_the_plain_rule_and_ties_fall_to_pack_order(name):
    (rule_of, plain_pick, scale) = RULES[name]
    rng = np.random.default_rng(0)
    for _ in range(10):
        numbers = rng.choice(scale, len(CARDS))
        pools = [[] for _ in range(20)]
        seats = rule_of(CARDS)(numbers, len(pools))
        for _ in range(10):
            packs = rng.integers(len(CARDS), size=(len(pools), 5), dtype=np.int16)
            packs[::2, 0] = packs[::3, 3] = NO_CARD
            wanted = packs[np.arange(len(packs)), seats.choose(packs)]
            offers = zip(pools, packs, strict=True)
            assert wanted.tolist() == [plain_pick(numbers, pool, pack[pack >= 0]) for pool, pack in offers]
            taken = np.where(rng.random(len(pools)) < 0.7, wanted, packs[:, 0])  # as in a human's draft
            seats.take(taken)
            for pool, card in zip(pools, taken.tolist(), strict=True):
                pool += [card] * (card != NO_CARD)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("shape", [DraftShape(8, 4), DraftShape(9, 3, cards_per_pick=2, cards_left=1)])
def test_each_seat_of_a_simulated_pod_follows_the_rule_through_the_packs_passed_to_it(name, shape):
    rule_of, plain_pick, scale = RULES[name]
    without_ties = np.linspace(scale[0], 0.987 * scale[-1], len(CARDS))
    numbers = np.random.default_rng(1).permutation(without_ties)
    drafts = simulate_rule(rule_of(CARDS), numbers, Boosters.flat(CARDS, shape), 5, seed=2).drafts()
    for picks, packs in zip(drafts.picks.tolist(), drafts.packs, strict=True):
        assert picks == [plain_pick(numbers, picks[:t], pack[pack >= 0]) for t, pack in enumerate(packs)]
    assert (predict_rule(rule_of(CARDS), numbers, drafts) == drafts.picks).all()


def test_cards_that_tie_are_taken_equally_early_whatever_their_place_in_the_logged_pack():
    relics = [spell(f"Relic {n}", "", "{1}", "Artifact") for n in range(4)]
    boosters = Boosters(DraftShape(4, 4, rounds=1), (np.arange(4, dtype=np.int16)[None],))
    pods = simulate_rule(draftmancer_rule(relics), np.ones(4), boosters, 1000, seed=0)
    assert pods.times_at_position(4) == pytest.approx(np.full((4, 4), 1000), rel=0.12)


def test_threads_change_no_pick():
    world = invent_world()
    rule = forge_rule(world.cards)
    numbers = 10 * world.skilled.ratings.rating
    one = simulate_rule(rule, numbers, world.boosters, 300, 3, threads=1)
    two = simulate_rule(rule, numbers, world.boosters, 300, 3, threads=2)
    assert (one.packs == two.packs).all()


@pytest.mark.parametrize(
    ("card", "number"),
    [
        (Card("Bear", "common", "G", "{1}{G}", 2, "Creature — Bear"), (40 + 20 - 2) // 2),
        (Card("Angel", "rare", "W", "{3}{W}{W}", 5, "Creature — Angel"), 46),
        (
            Card("End", "uncommon", "B", "{B}", 1, "Instant", "Destroy target creature."),
            (60 + 14 - 2 + 40) // 2,
        ),
    ],
)
def test_the_later_xmage_scores_an_unlisted_card_by_rarity_type_symbols_and_removal(card, number):
    assert unrated_score(card) == number


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("Instant", "Destroy target creature.", True),
        ("Sorcery", "Exile up to one target artifact.", True),
        ("Sorcery", "Target creature you control fights another target creature.", True),
        ("Enchantment Creature — Elf", "When this creature dies, it deals 1 damage to any target.", True),
        ("Enchantment — Aura", "Enchanted creature gets -2/-2.", True),
        ("Sorcery", "Target opponent loses 2 life.", True),
        ("Instant", "Choose one —\n• Destroy target artifact.\n• Draw a card.", True),
        ("Instant", "Choose one —\n• Draw a card.\n• Destroy target artifact.", False),
        ("Sorcery", "This spell deals 4 damage to target player or planeswalker.", False),
        ("Sorcery", "Destroy all creatures.", False),
        ("Sorcery", "Destroy target creature. Its controller mills two cards.", False),
        ("Instant", "Exile target creature card from a graveyard.", False),
        ("Instant", "Target creature gets -3/-0 until end of turn.", False),
        ("Enchantment — Aura", "Enchanted creature can't attack or block.", False),
        ("Enchantment — Room // Enchantment — Room", "This Room deals 3 damage to target creature.", False),
        ("Creature — Elf", "When this creature enters, destroy target creature.", False),
    ],
)
def test_xmage_has_its_own_idea_of_removal(kind, text, expected):
    assert is_removal(Card("Any", type_line=kind, oracle_text=text)) is expected
