import json

import pytest

from pipeline.cards.cube_list import read_cube_list
from pipeline.errors import RefusedFileError

NAMES = [
    f"{first} {second}"
    for first in ("Tidal", "Ashen", "Mossy", "Gilded")
    for second in ("Heron", "Newt", "Moth, the Elder")
]
COBRA_HEADER = "name,CMC,Type,Color,Set,Collector Number,Rarity,maybeboard,Elo"


def cobra_row(name, elo, is_maybe="false"):
    return f'"{name}",2,Creature - Bird,WU,"abc","7",rare,{is_maybe},{elo}'


def copies(text):
    return {entry.card: entry.copies for entry in read_cube_list(text).entries}


@pytest.mark.parametrize(
    "lines",
    [
        NAMES,
        [f"1 {name}" for name in NAMES],
        [f"1x {name} (ABC) {number}" for number, name in enumerate(NAMES)],
        ["# mainboard", *NAMES, "", "# maybeboard", "Sable Stag"],
        ["<Deck>", *(f'<Cards CatID="1" Quantity="1" Name="{name}" />' for name in NAMES), "</Deck>"],
        [COBRA_HEADER, *(cobra_row(name, 1200) for name in NAMES), cobra_row("Sable Stag", 1200, "true")],
        ["[MainSlot(15)]", *NAMES],
    ],
    ids=["plain", "MTGO", "Arena", "boards", ".dek", "CubeCobra", "Draftmancer"],
)
def test_every_format_gives_the_same_list(lines):
    assert copies("\n".join(lines)) == dict.fromkeys(NAMES, 1)


def test_a_card_can_have_several_copies_or_none():
    assert copies("\n".join(["3 Sable Stag", "0 Molten Warden", *NAMES])) == {
        "Sable Stag": 3,
        **dict.fromkeys(NAMES, 1),
    }


def test_an_elo_column_grades_the_cards_and_the_other_columns_describe_them():
    rows = [cobra_row(name, 1000 + 50 * place) for place, name in enumerate(NAMES)]
    listed = read_cube_list("\n".join([COBRA_HEADER, *rows]))
    grades = [entry.grade for entry in listed.entries]
    assert grades == sorted(set(grades))
    assert sum(grades) == pytest.approx(0)
    assert {(card.colors, card.mana_value, card.type_line) for card in listed.facts} == {
        ("WU", 2, "Creature — Bird")
    }


def test_a_custom_set_s_slots_give_each_card_s_rate():
    cards = [{"name": name, "mana_cost": "{1}{G}", "type": "Creature"} for name in NAMES]
    lines = ["[CustomCards]", json.dumps(cards), "[Common(4)]", *NAMES[:8], "[Rare(1)]", *NAMES[8:]]
    listed = read_cube_list("\n".join(lines))
    assert [entry.open_rate for entry in listed.entries] == [0.5] * 8 + [0.25] * 4
    assert {(card.colors, card.mana_value) for card in listed.facts} == {("G", 2)}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (NAMES[:3], "this has 3"),
        ([*NAMES, "x = {1}"], "line 13 is not a card's name"),
        ([COBRA_HEADER.removeprefix("name,"), *NAMES], "header with a `Name` column"),
        ([*NAMES, "9000 Sable Stag"], "line 13 has '9000' copies"),
        ([f"Card {number}a" for number in range(10_001)], "10,000"),
    ],
)
def test_what_is_no_list_is_refused_with_its_cause(lines, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_cube_list("\n".join(lines))
