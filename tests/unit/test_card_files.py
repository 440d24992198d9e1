import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.cards.files import card_reader_for
from pipeline.errors import RefusedFileError
from pipeline.logs.read import unrecognised


def card(name, layout="normal", faces=(), **fields):
    keys = ("name", "mana_cost", "type_line", "oracle_text")
    sides = {"card_faces": [dict(zip(keys, face, strict=False)) for face in faces]} if faces else {}
    return {"object": "card", "name": name, "layout": layout, "set": "gen", "rarity": "rare"} | sides | fields


SCRYFALL = [
    card("Séance Hall", mana_cost="{1}{W}", cmc=2, colors=["W"], type_line="Enchantment", arena_id=7),
    card("Up // Down", "split", [("Up", "{U}", "Instant"), ("Down", "{1}{B}", "Instant")], cmc=3),
    card("Imp // Fiend", "transform", [("Imp", "{B}", "Creature"), ("Fiend", "", "Creature")], cmc=1),
    card("Sage // Spark", "prepare", [("Sage", "{G}", "Creature"), ("Spark", "{R}", "Instant")], cmc=1),
    card("Now // Then", "split", [("Now", "{W}", "Instant"), ("Then", "{G}", "Sorcery", "Aftermath")], cmc=2),
    card("Imp", "token", type_line="Token Creature"),
    card("Imps", "front_card", type_line="Card"),
]
FACTS = [
    ("Séance Hall", "{1}{W}", "W", 2),
    ("Up // Down", "{U} // {1}{B}", "UB", 3),
    ("Imp", "{B}", "B", 1),
    ("Sage", "{G}", "G", 1),
    ("Now // Then", "{W}", "WG", 2),
]
ARRAY = json.dumps(SCRYFALL, ensure_ascii=False)
MTGJSON = json.dumps(
    {
        "meta": {"version": "5"},
        "data": {
            "code": "GEN",
            "cards": [
                {"name": one["name"], "layout": one["layout"], "number": str(number), "rarity": "rare"}
                | {"faceName": face["name"], "side": side, "manaValue": one["cmc"], "type": face["type_line"]}
                | {"manaCost": face["mana_cost"], "text": face.get("oracle_text")}
                | {"identifiers": {"mtgArenaId": str(7 + number)}}
                for number, one in enumerate(SCRYFALL[:-2])
                for side, face in reversed(list(zip("ab", one.get("card_faces", [one]), strict=False)))
            ],
        },
    }
)
TABLE = (
    "id,expansion,name,rarity,color_identity,mana_value,types,is_booster\n"
    '7,GEN,"Ash, the Baker",uncommon,RW,2,Creature - Human,True\n'
    "8,GEN,Plains,basic,W,0,Basic Land - Plains,False\n"
    "9,TGEN,Imp,token,B,0,Creature,False\n"
)


def read(content):
    data = content.encode() if isinstance(content, str) else content
    reader = card_reader_for(data[:65536])
    return reader and list(reader.read(io.BytesIO(data)))


@pytest.mark.parametrize(
    "content",
    [
        ARRAY,
        ARRAY.encode("utf-8-sig"),
        ARRAY.encode("utf-16"),
        ARRAY.encode("cp1252"),
        json.dumps({"object": "list", "has_more": False, "data": SCRYFALL}, indent=2),
        "\r\n".join(map(json.dumps, SCRYFALL)),
        MTGJSON,
    ],
    ids=["array", "BOM", "UTF-16", "cp1252", "list", "lines", "MTGJSON"],
)
def test_every_form_gives_the_cards_as_they_are_drafted(content):
    printings = read(content)
    cards = [printing.card for printing in printings]
    assert [(c.name, c.mana_cost, c.colors, c.mana_value) for c in cards] == FACTS
    assert cards[2].full_name == "Imp // Fiend"
    assert cards[2].printing_set == "GEN"
    assert printings[0].arena_id == 7


def test_a_bulk_file_is_read_across_its_pieces():
    assert len(read(json.dumps(SCRYFALL * 1000))) == 5000


def test_a_trimmed_file_with_no_faces_still_names_the_front():
    [printing] = read(json.dumps([card("Imp // Fiend", "transform", mana_cost="{B}", type_line="Creature")]))
    assert printing.card.name == "Imp"
    assert printing.card.mana_cost == "{B}"


def test_a_printed_name_is_read_from_the_card_if_its_front_has_none():
    [printing] = read(json.dumps([SCRYFALL[2] | {"printed_name": "Sprite // Terror"}]))
    assert printing.printed_name == "Sprite"


@pytest.mark.parametrize(
    "text",
    [TABLE, TABLE + "24,,Total,,,2,,\n", "Cards\n\n" + TABLE.replace(",", ";").replace("Ash;", "Ash,")],
)
def test_the_arena_table_gives_ids_and_leaves_out_tokens(text):
    ash, plains = read(text)
    assert ash.arena_id == 7
    assert ash.card.name == "Ash, the Baker"
    assert ash.card.colors == "WR"
    assert ash.is_booster
    assert plains.card.rarity == "common"
    assert plains.card.colors == ""
    assert plains.card.is_basic_land


@pytest.mark.parametrize("content", [ARRAY[:-1], ARRAY[:-40], ARRAY[: ARRAY.rindex(", {")], MTGJSON[:-9]])
def test_a_file_that_is_cut_off_is_refused(content):
    with pytest.raises(RefusedFileError, match="cut off"):
        read(content)


@pytest.mark.parametrize("text", [ARRAY, MTGJSON], ids=["Scryfall", "MTGJSON"])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("}, {", ",}, {", "comma before"),
        ("}, {", "}, // note\n{", "comment"),
        (', "rar', ', /* note */ "rar', "comment"),
    ],
)
def test_json_that_was_edited_by_hand_is_refused_by_cause(text, old, new, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read(text.replace(old, new, 1))


def test_a_comment_above_the_json_is_named():
    assert "comment" in str(unrecognised(f"// mine\n{ARRAY}".encode()))


def test_endless_nesting_is_refused():
    with pytest.raises(RefusedFileError, match="nested"):
        read('[{"object": "card", "name": ' + "[" * 100_000)


@pytest.mark.parametrize("fault", [{"name": None}, {"cmc": "many"}, {"card_faces": [3]}, {"arena_id": 1e300}])
def test_an_entry_that_makes_no_sense_is_set_aside_alone(fault):
    bad, good = read(json.dumps([SCRYFALL[0] | fault, SCRYFALL[1]]))
    assert bad is None
    assert good.card.name == "Up // Down"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([ARRAY, MTGJSON, TABLE]), st.floats(0, 1), st.integers(0, 30), st.text('{}[]",:0a\n'))
def test_damage_gives_cards_or_a_refusal(text, place, length, filling):
    start = int(place * len(text))
    try:
        printings = read(text[:start] + filling + text[start + length :])
    except RefusedFileError as error:
        assert str(error).endswith(".")
    else:
        assert all(printing.card.name for printing in printings or () if printing)


@pytest.mark.parametrize("value", [float("nan"), "NaN", float("inf"), -1])
def test_a_card_with_an_impossible_mana_value_is_set_aside(value):
    assert read(json.dumps([SCRYFALL[0] | {"cmc": value}])) == [None]


def test_mtgjson_s_booster_sheets_say_which_cards_are_in_boosters():
    cards = [{"name": name, "uuid": name, "boosterTypes": ["default"]} for name in ("Oak", "Elm")]
    booster = {
        "play": {"sheets": {"common": {"cards": {"Oak": 1}}}},
        "collector": {"sheets": {"foil": {"cards": {"Elm": 1}}}},
    }
    printings = read(json.dumps({"data": {"code": "GEN", "booster": booster, "cards": cards}}))
    assert [printing.is_booster for printing in printings] == [True, False]
