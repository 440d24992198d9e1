"""Cards and decks on their way to the rules engine."""

import io
import itertools
import json
from dataclasses import replace

import pytest

from pipeline.cards.basic_lands import basic_lands
from pipeline.cards.card import COLORS, Card, Face, GameFacts
from pipeline.cards.cube_list import read_cube_list
from pipeline.cards.deck_files import read_deck
from pipeline.cards.json_files import read_mtgjson, read_scryfall
from pipeline.cards.names import CardIndex
from pipeline.errors import RefusedFileError
from pipeline.games import engine
from pipeline.games.cards import faces_of, read_cards

HERON = Card("Tidal Heron", "common", "U", "{1}{U}", 2, "Creature — Bird", "Flying", power="2", toughness="1")
GALE = Card("Misty Gale", "common", "U", "{U}", 1, "Instant", "Draw a card.")
WALKER = Card("Ferry Sage", "mythic", "U", "{3}{U}", 4, "Legendary Planeswalker — Sage", "+1: Draw a card.")
PUP = {
    "name": "Mossy Pup",
    "mana_cost": "{G}",
    "type_line": "Creature — Wolf",
    "power": "1",
    "toughness": "1",
}
HOUND = {"name": "Mossy Hound", "type_line": "Creature — Wolf", "power": "4", "toughness": "3"}
LOST_TARGET = "Misty Gale deals 2 damage to target attacking, blocking, or tapped creature."
CONTROLLED_SEARCH = "You control your opponents while they're searching their libraries."


def rules_of(card, facts=None):
    return read_cards([card], {card.name: facts or GameFacts()})


def opening_card(cards, name):
    """The engine's own object for a card, from a game in which every card is that one."""
    import phase

    request = json.loads(
        engine.game_request([{name: 39, "Island": 1}, dict.fromkeys(cards.rules, 1)], cards.rules, 0)
    )
    game = phase.Engine.from_json(json.dumps(request["faces"])).new_game(*request["decks"], format="Limited")
    return next(card for card in game.hand(0) if card["name"] != "Island")


def test_the_engine_finds_keywords_in_the_text():
    card = replace(HERON, oracle_text="Flying, vigilance\nWard {2}\nOther creatures you control have haste.")
    (face,) = rules_of(card).rules[card.name]
    names = {keyword if isinstance(keyword, str) else next(iter(keyword)) for keyword in face["keywords"]}
    assert names == {"Flying", "Vigilance", "Ward"}


def test_every_basic_land_can_be_played():
    assert read_cards([], {}).rules.keys() == {card.name for card in basic_lands()}


@pytest.mark.parametrize(
    ("card", "reason"),
    [
        (Card("Unheard Of"), "no card file describes it"),
        (replace(HERON, oracle_text="Frobnicate"), "does not implement"),
        (replace(HERON, oracle_text="Flying, frobnicate"), "does not implement"),
        (replace(HERON, oracle_text="When this creature enters, frobnicate twice."), "does not implement"),
        (replace(HERON, oracle_text="Whenever you frobnicate, draw a card."), "does not implement"),
        (replace(GALE, oracle_text="Cleave {2}{U}\nDestroy target [attacking] creature."), "pass over"),
        (replace(GALE, oracle_text=LOST_TARGET), "pass over"),
        (replace(GALE, oracle_text="You control target player during their next turn."), "another player"),
        (replace(HERON, oracle_text=CONTROLLED_SEARCH), "another player"),
        (replace(HERON, oracle_text="{U}: Old Name gets +1/+0 until end of turn."), "pass over"),
        (replace(GALE, type_line="Enchantment", oracle_text="Enchant creature"), "pass over"),
        (replace(HERON, oracle_text="Kicker 2U"), "a symbol"),
        (replace(HERON, oracle_text="Cycling {2U}"), "a symbol"),
        (replace(HERON, mana_cost="{2/U/P}"), "a symbol"),
        (replace(HERON, type_line="Creature Bird"), "does not know its type"),
        (replace(GALE, type_line="Contraption"), "does not know its type"),
        (replace(GALE, oracle_text=""), "its rules text"),
        (replace(GALE, oracle_text="Draw a card. " * 200), "over 2,000 characters"),
        (replace(HERON, mana_cost=""), "its mana cost"),
        (replace(HERON, mana_cost="{Q}{U}"), "a symbol"),
        (replace(HERON, power=""), "power and toughness"),
        (replace(HERON, power="1.5"), "power and toughness"),
        (replace(HERON, type_line="Artifact — Vehicle", power=""), "power and toughness"),
        (WALKER, "its loyalty"),
        (replace(HERON, full_name="Tidal Heron // Tidal Roc"), "its other face"),
    ],
)
def test_a_card_that_would_be_played_wrongly_is_named_with_the_reason(card, reason):
    cards = rules_of(card)
    assert reason in cards.unplayable[card.name]
    assert card.name not in cards.rules


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("Tidal Heron can’t block.", "Tidal Heron can't block."),
        ("CARDNAME can't block.", "~ can't block."),
        ("Other\xa0creatures you control get –1/–1.", "Other creatures you control get -1/-1."),
        ("Flying <i>(It flies.)</i><br>Ward--Pay 2 life.", "Flying (It flies.)\nWard—Pay 2 life."),
        (
            "Channel - {1}{u}, Discard this card: Draw a card.",
            "Channel — {1}{U}, Discard this card: Draw a card.",
        ),
        (
            "When this creature enters, choose one -\r\n* Draw a card.\r\n* Scry 2.",
            "When this creature enters, choose one —\n• Draw a card.\n• Scry 2.",
        ),
        ("Bird spells you cast cost 1 less to cast.", "Bird spells you cast cost {1} less to cast."),
        ("Kicker {U/W}", "Kicker {W/U}"),
    ],
)
def test_a_text_as_designers_type_it_is_read_as_the_printed_one(typed, printed):
    (face,) = rules_of(replace(HERON, oracle_text=typed)).rules[HERON.name]
    assert face["oracle_text"] == printed


def test_a_hybrid_symbol_costs_mana_in_either_order():
    for first, second in itertools.permutations(COLORS, 2):
        (face,) = rules_of(replace(HERON, mana_cost=f"{{2}}{{{first}/{second}}}")).rules[HERON.name]
        assert (face["mana_cost"]["generic"], len(face["mana_cost"]["shards"])) == (2, 1)


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        ("When this creature enters, draw a card and investigate.", "and investigate"),
        ("Kicker {1}. Flying", "Kicker {1}. Flying"),
        ("This creature can't block. Ward {2}", "Ward {2}"),
        ("When this creature enters, draw a card, then investigate.", None),
        (
            "Flying (It flies. It is hard to block.)\nWhen it enters, you gain 2 life and draw a card. Scry 1.",
            None,
        ),
    ],
)
def test_a_custom_card_is_refused_for_a_clause_that_the_engine_would_ignore(text, ignored):
    cards = read_cards([replace(HERON, oracle_text=text)], {}, custom=[HERON.name])
    assert cards.unplayable.get(HERON.name) == (ignored and f'the engine would pass over "{ignored}"')


def test_a_custom_card_s_types_are_read_in_any_case():
    entry = {
        "mana_cost": "2",
        "type": "legendary artifact creature",
        "subtypes": ["bird"],
        "power": 2.0,
        "toughness": 1,
    }
    entries = [entry | {"name": f"Iron Bird {letter}"} for letter in "ABCDEFGHIJKL"]
    listed = read_cube_list(
        "\n".join(["[CustomCards]", json.dumps(entries), "[Cube]", *(e["name"] for e in entries)])
    )
    (face,) = read_cards(listed.facts, listed.game_facts).rules["Iron Bird A"]
    assert face["card_type"] == {
        "supertypes": ["Legendary"],
        "core_types": ["Artifact", "Creature"],
        "subtypes": ["Bird"],
    }
    assert face["power"]["value"] == 2


def test_a_planeswalker_enters_with_its_loyalty():
    cards = rules_of(WALKER, GameFacts(loyalty="4"))
    assert opening_card(cards, WALKER.name)["loyalty"] == 4


def scryfall_card(entry):
    (printing,) = read_scryfall(io.BytesIO(json.dumps([entry]).encode()))
    return printing


def test_both_card_files_give_the_same_two_faces():
    sides = [PUP | {"oracle_text": "{3}{G}: Transform this creature."}, HOUND | {"color_indicator": ["G"]}]
    from_scryfall = scryfall_card(
        {"name": "Mossy Pup // Mossy Hound", "layout": "transform", "card_faces": sides}
    )
    entries = [
        {
            "name": "Mossy Pup // Mossy Hound",
            "faceName": side["name"],
            "side": letter,
            "layout": "transform",
            "manaCost": side.get("mana_cost"),
            "colors": ["G"],
            "type": side["type_line"],
            "text": side.get("oracle_text"),
            "power": side["power"],
            "toughness": side["toughness"],
        }
        for letter, side in zip("ab", sides, strict=True)
    ]
    (from_mtgjson,) = read_mtgjson(io.BytesIO(json.dumps({"data": {"cards": entries}}).encode()))
    faces = faces_of(from_scryfall.card, from_scryfall.game_facts)
    assert faces[1] == Face("Mossy Hound", "", "G", "Creature — Wolf", "", "4", "3")
    assert faces_of(from_mtgjson.card, from_mtgjson.game_facts) == faces


def test_a_back_face_and_a_card_of_its_name_are_both_played():
    spell = {"name": GALE.name, "mana_cost": "{2}{G}", "type_line": "Sorcery — Adventure"}
    sides = [PUP, spell | {"oracle_text": "You gain 3 life."}]
    pup = scryfall_card({"name": f"Mossy Pup // {GALE.name}", "layout": "adventure", "card_faces": sides})
    cards = read_cards([pup.card, GALE], {"Mossy Pup": pup.game_facts})
    assert opening_card(cards, "Mossy Pup")["back_face"]["mana_cost"]["shards"] == ["Green"]
    assert opening_card(cards, GALE.name)["mana_cost"]["shards"] == ["Blue"]


def test_a_file_without_faces_does_not_make_up_the_back():
    joined = PUP | {
        "name": "Mossy Pup // Mossy Hound",
        "type_line": "Creature // Creature",
        "layout": "transform",
    }
    printing = scryfall_card(joined)
    assert "its other face" in rules_of(printing.card, printing.game_facts).unplayable["Mossy Pup"]


def test_a_custom_card_keeps_its_loyalty_and_its_back():
    back = {"name": "Mossy Hound", "type": "Creature", "power": 4, "toughness": 3}
    pup = {"mana_cost": "G", "type": "Creature", "power": 1, "toughness": 1, "back": back}
    entries = [
        {
            "name": "Ferry Sage",
            "mana_cost": "3U",
            "type": "Planeswalker",
            "loyalty": 4,
            "oracle_text": "+1: Scry 1.",
        },
        pup | {"name": "Mossy Pup", "layout": "transform"},
        pup | {"name": "Vague Pup"},
        pup | {"name": "Half Pup", "layout": "transform", "back": None},
    ]
    names = [entry["name"] for entry in entries] + [f"Filler {letter}" for letter in "abcdefghijkl"]
    listed = read_cube_list("\n".join(["[CustomCards]", json.dumps(entries), "[Cube]", *names]))
    cards = read_cards(listed.facts, listed.game_facts)
    assert cards.rules["Ferry Sage"][0]["loyalty"] == "4"
    assert cards.rules["Mossy Pup"][1]["name"] == "Mossy Hound"
    assert cards.unplayable == {
        "Vague Pup": "it has two faces, and no layout that the engine knows",
        "Half Pup": "no card file gives its other face",
    }


INDEX = CardIndex([HERON, GALE, WALKER, *basic_lands()])
DECK = {HERON.name: 13, GALE.name: 10, "Island": 17}
MAIN = "13 Tidal Heron\n10 Misty Gale\n17 Island\n"
DEK = '<Cards Quantity="{}" Sideboard="{}" Name="{}"/>'
DEK_ROWS = [(copies, "false", name) for name, copies in DECK.items()] + [(1, "true", WALKER.name)]


@pytest.mark.parametrize(
    "text",
    [
        MAIN,
        f"Deck\n{MAIN}\nSideboard\n1 Ferry Sage\n",
        f"About\nName Birds\n\nDeck\n{MAIN}\nSideboard\n1 Ferry Sage\n",
        f"Companion\n1 Ferry Sage\n\nDeck\n{MAIN}\nSideboard\n1 Ferry Sage\n",
        f"Deck\n{MAIN}\n1 Ferry Sage\n",
        f"{MAIN}\n1 Ferry Sage\n",
        f"{MAIN}\n\n1 Ferry Sage\n\n",
        f"{MAIN}SIDEBOARD:\n1 Ferry Sage\n",
        f"[metadata]\nName=DEMO U\n[Main]\n{MAIN}[Sideboard]\n1 Ferry Sage\n",
        f"[metadata]\nName=DEMO U\n[Main]\n{MAIN}[Sideboard]\n",
        "NAME:Birds\n13 [DEMO:1] Tidal Heron\n10 [DEMO:2] Misty Gale\n17 [DEMO:3] Island\nSB: 1 [DEMO:4] Ferry Sage",
        "13 Tidal Heron\n10 Misty Gale\n\n17 Island\n",
        f"{MAIN}\n1 Ferry Sage\n\nMaybeboard\n1 Ferry Sage\n",
        "Name,Count,Zone\nTidal Heron,13,Main\nMisty Gale,10,Main\nIsland,17,Main\nFerry Sage,1,Side",
        "Name,Count\nTidal Heron,13\nMisty Gale,10\nIsland,17\n,\nFerry Sage,1",
        "13 Tidal Heron\n\n10 Misty Gale\n\n17 Island\n",
        "Creatures\n13 Tidal Heron\n\nSpells\n10 Misty Gale\n\nLands\n17 Island\n\nSideboard\n1 Ferry Sage",
        "13 Tidal Heron (DEMO) 1\n10 Misty Gale (DEMO) 2\n9 Island (DEMO) 3\n8 Island (DEMO) 4\n",
        "card,copies,is_sideboard\nTidal Heron,13,false\nMisty Gale,10,false\nIsland,17,false\nFerry Sage,1,true",
        "<Deck>" + "\n".join(DEK.format(*row) for row in DEK_ROWS) + "</Deck>",
    ],
)
def test_a_deck_is_its_main_deck_with_its_lands(text):
    assert read_deck(text, INDEX) == DECK


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("13 Tidal Heron\n10 Misty Gale\nSideboard\n17 Island", "has 23 cards"),
        (f"{MAIN}300 Island", "has 340 cards"),
        (f"{MAIN}1 Tidal Herron", "Did you mean"),
        ("13 Tidal Heron\n10 Misty Gale\n\n17 Island\n\n1 Ferry Sage", "line 5 is empty"),
        (f"{MAIN}\n# For later\n1 Ferry Sage", "may start another board"),
        ("13 Tidal Heron\n10 Misty Gale\n16 Island\n\n6 Ferry Sage", "line 4 is empty"),
        ("40 Tidal Heron\n\n20 Island", "line 2 is empty"),
        ("", "has 0 cards"),
    ],
)
def test_a_list_that_is_no_clear_deck_is_refused(text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_deck(text, INDEX)
