from itertools import permutations

import pytest

from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex, ListedName, build_catalogue, name_key
from pipeline.errors import DraftcalError

CARDS = [
    Card("Up // Down", full_name="Up // Down"),
    Card("Aether Moth"),
    Card("Lim-Dûl's Cat"),
    Card("Plain Bō"),
    Card("Scholar", full_name="Scholar // Spark"),
    Card("Again?"),
    Card("_____"),
]
INDEX = CardIndex(CARDS, {"Web Cat": "Lim-Dul's Cat"})


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Up/Down", "Up // Down"),
        ("Up /// Down", "Up // Down"),
        ("down", "Up // Down"),
        ("Æther Moth", "Aether Moth"),
        ("AEther  moth ", "Aether Moth"),
        ("Æther Moth".encode().decode("cp1252"), "Aether Moth"),
        ("A-Aether Moth", "Aether Moth"),
        ("Aether Moth (GEN) 12", "Aether Moth"),
        ("Lim-Dul’s Cat", "Lim-Dûl's Cat"),
        ("Lim-Dûl's Cat".encode().decode("cp1252"), "Lim-Dûl's Cat"),
        ("Lim-D\ufffdl's Cat", "Lim-Dûl's Cat"),
        ("web cat", "Lim-Dûl's Cat"),
        ("Plain B?", "Plain Bō"),
        ("Plain Bō".encode().decode("latin-1"), "Plain Bō"),
        ("Scholar // Spark", "Scholar"),
        ("A-Scholar // A-Spark", "Scholar"),
        ("again?", "Again?"),
        ("_____", "_____"),
    ],
)
def test_a_card_is_found_however_it_is_spelt(spelling, name):
    assert CARDS[INDEX.require(spelling)].name == name


def test_a_back_face_does_not_name_its_card():
    assert INDEX.find("Spark") is None


def test_names_of_punctuation_alone_stay_apart():
    assert name_key("_____") != name_key("!!!")


def test_a_name_that_is_not_there_gets_the_nearest_one():
    with pytest.raises(DraftcalError, match=r"no card named 'Ether Mouth'. Did you mean 'Aether Moth'\?"):
        INDEX.require("Ether Mouth")


def test_the_order_of_names_makes_no_difference_to_their_cards():
    listed = [
        ListedName("Plain B?", "17lands"),
        ListedName("Up", "17lands", may_be_a_face=True),
        ListedName("Up // Down", "17lands"),
    ]
    logged = ["Plain Bō", "Up/Down", "Imp // Fiend", "Imp"]
    for one in permutations(listed):
        for other in permutations(logged):
            catalogue = build_catalogue(one, other, {})
            assert catalogue.listed == {
                "Plain B?": "Plain Bō",
                "Up": "Up // Down",
                "Up // Down": "Up // Down",
            }
            assert [catalogue.logged[name] for name in logged] == ["Plain Bō", "Up // Down", "Imp", "Imp"]


def test_an_alias_joins_cards_and_a_circle_of_them_ends():
    listed = [ListedName("Oak", "scryfall"), ListedName("Elm", "scryfall")]
    catalogue = build_catalogue(
        listed, ["Elm", "Arena card 7", "X", "Y"], {"elm": "Oak", "Arena card 7": "Elm", "X": "Y", "Y": "X"}
    )
    assert catalogue.logged == {"Elm": "Oak", "Arena card 7": "Oak", "X": "X", "Y": "X"}
