import pytest

from pipeline.cards.card import Card
from pipeline.cards.colors import pool_colors, settled_at, splash_of, stayed_in


def cards(text):
    """A spell for each word of colours, where `-` is a colourless one."""
    words = [word.strip("-") for word in text.split()]
    return [Card(word, colors=word, type_line="Creature") for word in words]


@pytest.mark.parametrize(
    ("pool", "colors"),
    [("", ""), ("W W -", "W"), ("W W R R U", "WR"), ("W W R U", "W"), ("W R U", ""), ("UG UG R", "UG")],
)
def test_a_pools_colours_are_its_leading_pair_or_what_tied_pairs_share(pool, colors):
    assert pool_colors(cards(pool)) == colors


@pytest.mark.parametrize(
    ("spells", "splash"),
    [
        ({"W": 12, "U": 8, "R": 3}, "R"),
        ({"W": 12, "U": 7, "R": 4}, ""),
        ({"W": 10, "U": 8, "R": 3, "G": 2}, "RG"),
        ({"W": 10, "U": 7, "R": 3, "G": 3}, "R"),
        ({"W": 2}, ""),
    ],
)
def test_a_splash_is_a_few_spells(spells, splash):
    def uncastable(colors):
        return sum(count for color, count in spells.items() if color not in colors)

    assert splash_of("".join(spells), uncastable) == splash


@pytest.mark.parametrize(
    ("picks", "turn"),
    [
        ("W U W U", 1),
        ("W W W - U W", 4),
        ("W U G G W U W G U", 4),
        ("W U W G", None),
    ],
)
def test_a_seat_settles_where_it_has_its_colours_and_keeps_to_them(picks, turn):
    taken = cards(picks)
    stays = [stayed_in("WU", card, cards("W")) for card in taken]
    assert settled_at(taken, stays, "WU") == turn


def test_a_pick_from_a_pack_with_nothing_in_colour_counts_for_nothing():
    pack = cards("G B -")
    assert stayed_in("WU", pack[0], pack) is None
