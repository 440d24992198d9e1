"""Cube lists and reviews as other programs and people write them."""

import csv

import numpy as np
import pytest

from pipeline.cards.card import Card
from pipeline.cards.cube_list import read_cube_list
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.errors import RefusedFileError

NAMES = [
    f"{first} {second}"
    for first in ("Tidal", "Ashen", "Mossy", "Gilded", "Pale", "Sooty")
    for second in ("Heron", "Newt", "Moth", "Vole")
]
COUNTED = [f"1x {name} (abc) 7" for name in NAMES]
STAG = "1 Sable Stag"
GRADES = np.linspace(0.5, 5, len(NAMES)).round(2)
NOISE = np.random.default_rng(0).permutation(len(NAMES)) + 1


def rows_of(header, cell, other_cell):
    return [header, *(f"{name},{cell}" for name in NAMES), f"Sable Stag,{other_cell}"]


@pytest.mark.parametrize(
    "lines",
    [
        ["My Cube", "", *COUNTED],
        ["Removal", *COUNTED[:9], "", "Ramp", *COUNTED[9:], "", "Maybeboard", STAG],
        ["White Creatures", *NAMES[:9], "Blue Spells (12)", *NAMES[9:20], "Artifacts & Lands", *NAMES[20:]],
        ["# W", *NAMES[:9], "# UB", *NAMES[9:20], "// Fixing", *NAMES[20:]],
        ["// 24 Maindeck", "// 9 Creature", *COUNTED[:9], "// 2 drops", *COUNTED[9:], "// 1 Sideboard", STAG],
        [*COUNTED, "Sideboard 1", STAG],
        [*COUNTED, "Sideboard [1]", STAG],
        [*NAMES, "Maybe cards", "Sable Stag"],
        [*NAMES, "", "Total: 24"],
        [f"{name} # a favourite" for name in NAMES],
        [NAMES[0], *COUNTED[1:]],
        [*COUNTED[1:], "", NAMES[0]],
        ["Deck", *COUNTED[:9], "# mainboard", *COUNTED[9:]],
        rows_of("Card Name,Sideboarded", "No", "Yes"),
        rows_of("Name,Section", "main", "scratchpad"),
        rows_of("Name,Status", "Owned", "Maybeboard"),
        rows_of("Name,mainboard", "true", "false"),
        rows_of("Name,Card Count", "1", "0"),
    ],
)
def test_a_list_gives_one_copy_of_each_card_of_its_main_board(lines):
    entries = read_cube_list("\n".join(lines)).entries
    assert {entry.card: entry.copies for entry in entries} == dict.fromkeys(NAMES, 1)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["Deck", *COUNTED, "", STAG], "line 26 is empty"),
        (["// My Cube", "", *COUNTED, "", STAG], "line 27 is empty"),
        ([*COUNTED, "", "To test", STAG], "line 26 .* may start another board"),
        (rows_of("Name,Pick Count", "40", "7"), "'Pick Count' may hold counts"),
    ],
)
def test_a_list_that_can_be_read_in_two_ways_is_refused(lines, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_cube_list("\n".join(lines))


def test_a_rank_in_another_format_does_not_grade_a_cube():
    lines = ["name,edhrec_rank", *(f"{name},{rank + 1}" for name, rank in zip(NAMES, NOISE, strict=True))]
    assert {entry.grade for entry in read_cube_list("\n".join(lines)).entries} == {None}


@pytest.fixture
def grades_of(tmp_path):
    def read(columns):
        path = tmp_path / "review.csv"
        rows = zip(
            *([heading, *cells] for heading, cells in ({"Name": NAMES} | columns).items()), strict=True
        )
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)
        return read_priors([path], CardIndex(map(Card, NAMES))).grades

    return read


@pytest.mark.parametrize("clean", [{"Grade": GRADES}, {"ATA": 12 - 2 * GRADES}], ids=["review", "table"])
@pytest.mark.parametrize(
    "heading",
    [
        *("V1", "CN", "Multiverse ID", "Converted Mana Cost", "Loyalty", "USD", "Price", "Qty"),
        *("OH Win Rate", "Games Played", "Constructed Rating", "EDHREC Rank", "Color Rank"),
    ],
)
def test_a_column_that_is_known_to_be_no_grade_changes_nothing(grades_of, clean, heading):
    np.testing.assert_equal(grades_of(clean | {heading: NOISE}), grades_of(clean))


def test_ranks_that_are_letters_have_a_as_the_best(grades_of):
    letters = 6 * ["A", "B", "C", "D"]
    np.testing.assert_equal(grades_of({"Rank": letters}), grades_of({"Grade": letters}))


def test_grades_count_beside_the_win_rates_of_a_few_cards(grades_of):
    found = grades_of({"Grade": GRADES, "GIH WR": ["50%", "55%", "60%", *21 * [""]]})
    np.testing.assert_equal(found[3:], grades_of({"Grade": GRADES})[3:])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"Ann's tier": NOISE, "Bo's tier": NOISE}, "either end may be the best"),
        ({"EDHREC Rank": NOISE}, "no grades that differ.*'EDHREC Rank'"),
        ({"GP WR": GRADES / 10}, "no `ATA`, `ALSA` or `GIH WR`.*'GP WR'"),
    ],
)
def test_a_review_with_no_known_order_is_refused_by_its_column(grades_of, columns, cause):
    with pytest.raises(RefusedFileError, match=cause):
        grades_of(columns)
