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


STAG = "Sable Stag"
MTGO_LINES = [f"1 {name}" for name in NAMES]


@pytest.mark.parametrize(
    "lines",
    [
        ["# mainboard", *NAMES, "", "# on deck", STAG, "", "# cuts", "Molten Warden"],
        ["# My cube", "// White", *NAMES[:6], "-----", "Blue (6)", *NAMES[6:], "Sideboard", STAG],
        ["## Maybeboard (1)", STAG, "## Mainboard (12)", "### Red/Green", *NAMES, "# the end"],
        ["Main:", "Creatures:", *NAMES, "Considering:", "Creatures:", STAG],
        ["[metadata]", "Name=Mine", "[Main]", *(f"1 {name}|ABC" for name in NAMES), "[Sideboard]", STAG],
        [*MTGO_LINES, f"SB: 1 [ABC:3] {STAG}"],
        [*(f"1x {name} (abc) [Main]" for name in NAMES), f"1x {STAG} (abc) [Ideas{{noDeck}},Creature]"],
        [*(f"1x {name} [Ramp,Draw]" for name in NAMES), f"1x {STAG} [Maybeboard] ^Have,#37d67a^"],
        [
            *(f'<Cards Quantity="1" Sideboard="false" Name="{name}" />' for name in NAMES),
            f'<Cards Quantity="1" Sideboard="true" Name="{STAG}" />',
        ],
        ["Name,Board", *(f'"{name}",Main Board' for name in NAMES), f"{STAG},Pet cards"],
        ["Name,Category", *(f'"{name}",Ramp' for name in NAMES), f"{STAG},Maybeboard"],
        ["Name,Sideboard", *(f'"{name}",' for name in NAMES), f"{STAG},1"],
        ["Name,Elo", *(f'"{name}",1200' for name in NAMES), "Maybeboard,", f"{STAG},1200"],
        ["[Main(15)]", *NAMES, "[Spare]", STAG],
    ],
)
def test_only_the_main_board_is_the_cube(lines):
    listed = read_cube_list("\n".join(lines))
    assert {entry.card: entry.copies for entry in listed.entries} == dict.fromkeys(NAMES, 1)
    assert "outside the main board" in listed.notes[0]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["# mainboard", *NAMES, "# pet cards", STAG], "line 14 .*pet cards.* may start another board"),
        ([*NAMES, "To test:", "# White", STAG], "line 13 .* may start another board"),
        (["[Ideas]", STAG, "[Main]", *NAMES], "line 1 .* may start another board"),
        (["# White", *NAMES, "# Maybe", STAG, "# Blue", "Molten Warden"], "line 16 .* another board"),
        ([*MTGO_LINES, "", f"1 {STAG}"], "line 13 is empty, which in MTGO's format starts the sideboard"),
        (["[Mainboard (12)]", *NAMES, "[Maybeboard (1)]", STAG], "'Maybeboard', which is named like"),
        ([COBRA_HEADER, cobra_row(STAG, 1200, "perhaps")], "line 2 has 'perhaps' under maybeboard"),
    ],
)
def test_what_might_be_another_board_is_asked_about(lines, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_cube_list("\n".join(lines))


@pytest.mark.parametrize("printing", ["(abc 42)", "(ABC:42a)", "(abc #7) *F*", "(PLST) ABC-42", "[ABC]"])
def test_a_printing_is_no_part_of_a_name(printing):
    assert copies("\n".join(f"{line} {printing}" for line in MTGO_LINES)) == dict.fromkeys(NAMES, 1)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('Ada "Anvil" Roe', 'Ada "Anvil" Roe'),
        ('Ada ""Anvil"" Roe', 'Ada "Anvil" Roe'),
        ('Ada, "The Anvil"', 'Ada, "The Anvil"'),
        ('Ada, ""The Anvil"', 'Ada, "The Anvil"'),
        ('Ada ""Anvil"", Smith', 'Ada "Anvil", Smith'),
    ],
)
def test_a_name_keeps_its_quotes_however_they_were_escaped(written, name):
    rows = [cobra_row(each, 1200) for each in (written, *NAMES)]
    assert copies("\n".join([COBRA_HEADER, *rows])) == dict.fromkeys([name, *NAMES], 1)


def test_a_sheet_s_title_can_hold_signs_and_options():
    options = '{"collation": "striped", "weights": [1, 2]}'
    lines = [
        "[Common_A(2)]",
        *NAMES[:4],
        f"[Common_B(3) {options}]",
        *NAMES[4:8],
        "[Rare/Mythic(1)]",
        *NAMES[8:],
    ]
    listed = read_cube_list("\n".join(lines))
    assert [entry.open_rate for entry in listed.entries] == [0.5] * 4 + [0.75] * 4 + [0.25] * 4


def test_a_slot_s_sheets_can_be_plain_names_and_only_the_layouts_in_use_count():
    slots = [{"name": "Any", "count": 4, "sheets": ["Common", "Rare"]}]
    layouts = {"Pack": {"weight": 1, "slots": slots}, "Unused": {"weight": 1, "slots": {"Spare": 4}}}
    settings = json.dumps({"layouts": layouts, "predeterminedLayouts": ["Pack"]})
    lines = ["[Settings]", settings, "[Common]", *NAMES[:8], "[Rare]", *NAMES[8:], "[Spare]", STAG]
    listed = read_cube_list("\n".join(lines))
    assert [entry.open_rate for entry in listed.entries] == [0.25] * 8 + [0.5] * 4


def test_copies_in_a_cube_s_sheets_are_copies():
    doubled = [f"2 {name}" for name in NAMES]
    lines = ["[Mono-colour(12)]", *doubled[:8], "[Gold(3)]", *doubled[8:]]
    assert copies("\n".join(lines)) == dict.fromkeys(NAMES, 2)


@pytest.mark.parametrize(
    ("written", "cost", "mana_value"),
    [
        ("2W/U", "{2}{W/U}", 3),
        ("2/W2/W", "{2/W}{2/W}", 4),
        ("10g/p", "{10}{G/P}", 11),
        ("X{R}R", "{X}{R}{R}", 2),
    ],
)
def test_a_custom_card_needs_no_braces_and_is_named_in_any_case(written, cost, mana_value):
    cards = [{"name": STAG, "mana_cost": written, "type": "Creature"}]
    listed = read_cube_list("\n".join(["[CustomCards]", json.dumps(cards), "[Cube]", STAG.upper(), *NAMES]))
    [card] = listed.facts
    assert listed.entries[0].card == STAG
    assert card.mana_cost == cost
    assert card.mana_value == mana_value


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
        (["[A(5)]", *NAMES, "[A(5)]", STAG], "two sheets named 'A'"),
        ([COBRA_HEADER, cobra_row(STAG, 1200).replace(",2,", ",inf,")], "line 2 has the mana value 'inf'"),
        ([f"Card {number}a" for number in range(10_001)], "10,000"),
    ],
)
def test_what_is_no_list_is_refused_with_its_cause(lines, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_cube_list("\n".join(lines))
