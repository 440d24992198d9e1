"""A card table in any other form gives the clean table's prior, or is refused."""

import csv

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.errors import RefusedFileError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150, phases=[Phase.generate])

ROWS = 30
INDEX = CardIndex([Card(f"Card {number}") for number in range(ROWS)])
RANDOM = np.random.default_rng(0)
ATA = RANDOM.uniform(1.5, 13, ROWS).round(2)
PICKED = RANDOM.integers(40, 3000, ROWS)
CLEAN = {
    "Name": INDEX.names,
    "# Seen": 6 * PICKED + 1,
    "ALSA": (0.6 * ATA + RANDOM.uniform(0.4, 0.6, ROWS)).round(2),
    "# Picked": PICKED,
    "ATA": ATA,
    "# GIH": 2 * PICKED,
    "GIH WR": [f"{rate:.1f}%" for rate in 64 - ATA],
}
SPELLINGS = {
    "JSON": "name,seen_count,avg_seen,pick_count,avg_pick,ever_drawn_game_count,ever_drawn_win_rate",
    "R": "Name,X..Seen,ALSA,X..Picked,ATA,X..GIH,GIH.WR",
    "R on Windows": "ï..Name,X..Seen,ALSA,X..Picked,ATA,X..GIH,GIH.WR",
    "janitor": "name,number_seen,alsa,number_picked,ata,number_gih,gih_wr",
    "pandas": "name,_seen,alsa,_picked,ata,_gih,gihwr",
    "camel case": "cardName,timesSeen,avgSeen,timesPicked,avgPick,gamesInHand,gihWinRate",
    "long": "Card Name,Number Seen,Avg. Last Seen At,Number Picked,Avg. Taken At,Games in Hand,GIH WR (%)",
    "card_stats": "card,times_seen,alsa,times_picked,apn,games_in_hand,gih_wr",
    "ratings": "card,times_seen,human_alsa,human_picks,human_apn,games_in_hand,gih_wr",
}
ADDED = [
    np.arange(ROWS),
    ATA[::-1],
    PICKED[::-1],
    ["fine"] * ROWS,
    ["B+", "C"] * (ROWS // 2),
    [""] * ROWS,
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read (heading, cells) pairs as a file, and give all of it that ratings rest on."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(columns):
        rows = zip(*([heading, *cells] for heading, cells in columns), strict=True)
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)
        found = read_priors([path], INDEX)
        return found.table | {"grades": found.grades, "wins": found.wins_in_hand}

    return read


@pytest.mark.parametrize("header", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_of_the_headings_gives_the_clean_prior(read, header):
    found = read(zip(header.split(","), CLEAN.values(), strict=True))
    np.testing.assert_equal(found, read(CLEAN.items()))
    np.testing.assert_equal(found["ata"], ATA)
    np.testing.assert_equal(found["times_picked"], PICKED)


@pytest.mark.parametrize("heading", ["apn", "Avg. Taken At"])
def test_a_lone_column_of_pick_numbers_has_its_lowest_as_the_best(read, heading):
    found = read([("card", INDEX.names), (heading, ATA)])
    np.testing.assert_equal(found["ata"], ATA)
    assert found["grades"].argmax() == ATA.argmin()


@pytest.mark.parametrize("heading", ["", "Unnamed: 0", "X", "...1", "index"])
def test_the_numbers_of_the_rows_are_passed_over(read, heading):
    short = [(name, CLEAN[name]) for name in ("Name", "ATA")]
    np.testing.assert_equal(read([(heading, range(1, ROWS + 1)), *short]), read(short))


@pytest.mark.parametrize(("pattern", "scale"), [("{:,}", 1), ("{:.1f}", 1), ("{:.6g}", 0.008)])
def test_counts_may_have_thousands_or_be_weighted(read, pattern, scale):
    cells = [pattern.format(scale * count) for count in PICKED.tolist()]
    np.testing.assert_allclose(read((CLEAN | {"# Picked": cells}).items())["times_picked"], scale * PICKED)


@pytest.mark.parametrize("order", [1, -1])
def test_of_a_row_for_each_deck_colour_those_for_all_decks_are_read(read, order):
    stacked = {heading: [*cells, *cells[::-1]] for heading, cells in CLEAN.items()}
    stacked["Name"] = 2 * INDEX.names
    colors = ["All"] * ROWS + ["RG"] * ROWS
    found = read((heading, cells[::order]) for heading, cells in (stacked | {"Deck Color": colors}).items())
    np.testing.assert_equal(found, read(CLEAN.items()))
    with pytest.raises(RefusedFileError, match=r"'Card 0' comes twice .* at line 2 and line 32"):
        read((stacked | {"Week": colors}).items())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"avg_pick": ATA[::-1]}, "'ATA' and 'avg_pick' both hold the ATA"),
        ({"ATA": CLEAN["ALSA"], "ALSA": ATA}, "more under 'ALSA' than under 'ATA'"),
        ({"# Picked": ["many", *PICKED[1:]]}, "line 2 has 'many' under '# Picked', which is no count"),
    ],
)
def test_figures_that_cannot_be_right_are_refused_by_their_column(read, changes, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read((CLEAN | changes).items())


@st.composite
def tables(draw):
    """Draw a clean table, and the same with its columns renamed, added to and shuffled."""
    figures = draw(st.lists(st.sampled_from(list(CLEAN)[1:]), unique=True))
    clean = [(heading, CLEAN[heading]) for heading in dict.fromkeys(["Name", "ATA", *figures])]
    strange = st.sampled_from(["", "Value", "Pick", "ATA_x", "Avg", "Total", "X"]) | st.text(
        "abc #._", max_size=5
    )
    changed = []
    for heading, cells in clean:
        place = list(CLEAN).index(heading)
        known = st.sampled_from([header.split(",")[place] for header in SPELLINGS.values()])
        changed.append((draw(strange if draw(st.integers(0, 7)) == 7 else known), cells))
    in_use = st.sampled_from([heading for heading, _ in changed])
    others = st.sampled_from(["Grade", "Rank", "Rarity", "GP WR", "rating"])
    changed += draw(st.lists(st.tuples(strange | in_use | others, st.sampled_from(ADDED)), max_size=2))
    return clean, draw(st.permutations(changed))


def test_renaming_adding_or_reordering_columns_never_gives_another_prior(read):
    outcomes = set()

    @seeded
    @given(tables())
    def check(pair):
        clean, changed = pair
        try:
            found = read(changed)
        except RefusedFileError:
            outcomes.add("refused")
            return
        np.testing.assert_equal(found, read(clean))
        outcomes.add("read")

    check()
    assert outcomes == {"read", "refused"}
