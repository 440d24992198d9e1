import datetime as dt

import numpy as np
import openpyxl
import pytest

from pipeline.cards.card import Card
from pipeline.cards.grades import parse_grade
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.errors import RefusedFileError
from pipeline.text import workbook

INDEX = CardIndex([Card("Ash"), Card("Birch, Elder"), Card("Cédar"), Card("Dogwood")])
STANDARD = [1.2247, 0, -1.2247, np.nan]


def reviews(tmp_path, *texts, encoding="utf-8"):
    paths = [tmp_path / f"review{i}.csv" for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding=encoding)
    return read_priors(paths, INDEX)


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("3.5", 3.5),
        ("3,5", 3.5),
        ("4/5", 4),
        ("b+", 10 / 3),
        ("C −", 5 / 3),
        ("2.0 // 4.0", 3),
        ("B/C", 2.5),
        ("A (build-around)", 4),
        ("Build around: C-", 5 / 3),
        ("3.5*", 3.5),
        ("D / sideboard B", 2),
        ("Sideboard", 0.5),
        ("(B)", 3),
        ("a bomb", None),
        ("4/5/26", None),
        ("?", None),
    ],
)
def test_grades_are_read_as_reviewers_write_them(text, grade):
    assert parse_grade(text) == pytest.approx(grade)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Name,Grade\nAsh,4.5\n"Birch, Elder",3\nCédar,1.5\n', "utf-8"),
        ("My review\n\nCARD;Rating\r\nash;4,5\r\nBirch, Elder;3,0\r\nCedar;1,5\r\n", "cp1252"),
        ("Name\tRarity\tGrade\nAsh\tR\tA\nBirch Elder\tC\tB\nCédar\tC\tC\nDogwood\tC\t\n", "utf-16"),
        ("Name,Rarity,Ann's grade,Bo's grade\nAsh,C,A,5\nBirch Elder,C,B,4\nCédar,U,C,3\n", "utf-8"),
        (
            "Name,Reviewer,Grade\nAsh,Ann,5\nAsh,Bo,90\nBirch Elder,Ann,4\nCédar,Ann,3\nCédar,Bo,70\nBirch Elder,Bo,80",
            "utf-8",
        ),
        ("Name,Grade\nAsh,4\nBirch Elder,3\nCédar,2\nash,4\nCedar,\nA-Ash,1\n", "utf-8"),
    ],
    ids=["numbers", "spreadsheet", "letters", "a column a reviewer", "a row a reviewer", "repeats"],
)
def test_every_kind_of_review_comes_to_one_scale(tmp_path, text, encoding):
    np.testing.assert_allclose(reviews(tmp_path, text, encoding=encoding).grades, STANDARD, atol=1e-4)


def test_several_reviews_are_averaged(tmp_path):
    both = reviews(tmp_path, "Name,Grade\nAsh,A\nCédar,F\n", "Name,Grade\nAsh,1\nDogwood,5\n")
    np.testing.assert_allclose(both.grades, [0, np.nan, -1, 1], atol=1e-9)


def test_a_17lands_export_gives_its_pick_order_and_its_win_rates(tmp_path):
    text = (
        '"Name","ATA","# GIH","GIH WR"\n'
        '"Ash","2.0","200","60.0%"\n'
        '"Birch, Elder","5.0","10",""\n'
        '"Cédar","8.0","100","50%"\n'
    )
    found = reviews(tmp_path, text, encoding="utf-8-sig")
    np.testing.assert_allclose(found.grades, STANDARD, atol=1e-4)
    assert found.games_in_hand.tolist() == [200, 0, 100, 0]
    assert found.wins_in_hand.tolist() == [120, 0, 50, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ash,4\nCédar,2\n", "no header names a card column"),
        ("Name,Grade\nAsh,4\nCédar,great\n", "line 3 has 'great'"),
        ("Name,Grade\nAsh,4\nCédar,4\n", "no grades that differ"),
        ("Name,Grade\nAsh,4\nCédar,2\nASH,1\n", "'ASH' comes twice .* at line 2 and line 4"),
        ("Name,ALSA,ATA,GIH WR\nAsh,,,\nCédar,0,0,\n", "its pick numbers are empty"),
        ("Name,Grade\nOak,4\nPine,2\nAsh,1\n", "2 of its 3 cards are not in the set"),
    ],
)
def test_a_review_that_cannot_be_used_is_refused_by_name_and_cause(tmp_path, text, cause):
    with pytest.raises(RefusedFileError, match=f"review0.csv: .*{cause}"):
        reviews(tmp_path, text)


@pytest.mark.parametrize("cell", ["TBD", "?", "NaN%", "#DIV/0!", "Build-around", "n/a"])
def test_a_card_that_awaits_its_grade_has_none(tmp_path, cell):
    found = reviews(
        tmp_path, f"Name,Tier,Synergy\nAsh,A,0\nBirch, Elder,B,1\nCédar,C,0\nDogwood,{cell},1\nOak,F,0"
    )
    np.testing.assert_allclose(found.grades, STANDARD, atol=1e-4)
    assert [(each.path.name, each.graded, each.matched) for each in found.matches] == [("review0.csv", 4, 3)]


@pytest.mark.parametrize("ata", [("", 5, 8, 11), (2, 5, 8, 0), ("", "", "", 11)])
def test_a_card_with_too_few_picks_for_an_ata_is_placed_by_its_alsa(tmp_path, ata):
    rows = zip(("Ash", "Birch Elder", "Cédar", "Dogwood"), (1, 3, 5, 7), ata, strict=True)
    found = reviews(tmp_path, "Name,ALSA,ATA\n" + "".join("{},{},{}\n".format(*row) for row in rows))
    np.testing.assert_allclose(found.grades, np.array([3, 1, -1, -3]) / 5**0.5)


GRADES = np.random.default_rng(0).integers(1, 10, 60) / 2
LARGE = CardIndex([Card(f"Card {number}") for number in range(len(GRADES))])
EXPECTED = (GRADES - GRADES.mean()) / GRADES.std()
NOISE = np.random.default_rng(1).integers(1, 200, len(GRADES))
RANKS = (-GRADES).argsort().argsort() + 1


def large_review(tmp_path, columns):
    rows = [("Name", *columns), *zip(LARGE.names, *columns.values(), strict=True)]
    path = tmp_path / "large.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return read_priors([path], LARGE).grades


@pytest.mark.parametrize(
    "others",
    [
        {"Number of ratings": NOISE},
        {"# Ratings": NOISE, "Rating SD": NOISE},
        {"Rating rank": RANKS},
        {"Grade notes": ["fine"] * len(GRADES)},
        {"Price": NOISE},
        {"Score": 20 * GRADES},
    ],
)
def test_counts_ranks_and_notes_are_no_reviewers(tmp_path, others):
    np.testing.assert_allclose(large_review(tmp_path, {"Grade": GRADES} | others), EXPECTED, atol=1e-9)


def test_a_review_of_ranks_alone_has_its_best_card_first(tmp_path):
    assert np.corrcoef(large_review(tmp_path, {"Rank": RANKS}), GRADES)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"Grade": [45, *GRADES[1:]]}, "line 2 has '45' under 'Grade', but other grades go up to 4.5"),
        ({"Grade": [*GRADES[1:], 10]}, "line 61 has '10'"),
        ({"Grade": [-45, *GRADES[1:]]}, "line 2 has '-45'"),
        ({"Grade": [46146] * 57 + [1, 2, 3]}, "line 2 has '46146'.* date"),
        ({"Grade": ["4-May", *GRADES[1:]]}, "line 2 has '4-May'"),
        ({"Grade": ["B", *(20 * GRADES[1:])]}, "line 2 has 'B' under 'Grade', which mixes"),
        ({"Grade": GRADES, "Ratings": NOISE}, "'Grade' and 'Ratings' do not agree"),
        ({"Grade": GRADES, "grade": RANKS}, "'Grade' and 'grade.1' do not agree"),
        ({"Ann": GRADES}, "column 'Ann' has an unknown heading.*Put `Grade` in the heading"),
        ({"Grade": GRADES, "Bo": GRADES}, "column 'Bo' has an unknown heading"),
        ({"Pick": RANKS, "Seen at": RANKS}, "column 'Pick' has an unknown heading"),
        ({"Tier": (2 * GRADES).astype(int)}, "'Tier' holds numbers"),
        ({"Grade": GRADES, "name": LARGE.names}, "two columns of names"),
    ],
)
def test_a_slip_that_would_wreck_the_prior_is_refused_by_its_cell_or_column(tmp_path, columns, cause):
    with pytest.raises(RefusedFileError, match=cause):
        large_review(tmp_path, columns)


def workbook_review(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["About this review"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    path = tmp_path / "prior-0a1b.csv"
    book.save(path)
    return path


HEADER = ("Name", "Grade")


@pytest.mark.parametrize(
    "sheets",
    [
        {"All": [["Title"], [], HEADER, ["Ash", 4.5, "a\nnote"], ["Birch, Elder", "3"], ["Cédar", 1.5]]},
        {"White": [HEADER, ["Ash", "A"]], "Blue": [HEADER, ["Birch, Elder", "B"], ["Cédar", "C"]]},
        {
            "Ann": [HEADER, ["Ash", 3], ["Birch, Elder", 2], ["Cédar", 1]],
            "Bo": [HEADER, ["Ash", 90], ["Birch, Elder", 70], ["Cédar", 50]],
            "Hidden": [HEADER, ["Ash", 1], ["Dogwood", 2]],
        },
    ],
    ids=["one sheet", "a sheet a colour", "a sheet a reviewer"],
)
def test_a_workbook_is_read_whatever_its_suffix(tmp_path, sheets):
    found = read_priors([workbook_review(tmp_path, **sheets)], INDEX)
    np.testing.assert_allclose(found.grades, STANDARD, atol=1e-4)


def test_a_grade_that_became_a_date_is_refused_by_sheet_and_row(tmp_path):
    path = workbook_review(tmp_path, Red=[HEADER, ["Ash", 3], ["Cédar", dt.date(2026, 5, 4)]])
    with pytest.raises(RefusedFileError, match="row 3 of sheet 'Red' has '2026-05-04"):
        read_priors([path], INDEX)


def test_a_workbook_that_is_damaged_old_or_too_large_is_refused_by_cause(tmp_path, monkeypatch):
    path = workbook_review(tmp_path, All=[HEADER, {16_000: 1}, *[["Ash", 3]] * 200])
    data = path.read_bytes()
    for content, cause in [
        (data, "2,000,000 cells"),
        (data[:-99], "damaged"),
        (b"\xd0\xcf\x11\xe0", ".xls "),
    ]:
        path.write_bytes(content)
        with pytest.raises(RefusedFileError, match=cause):
            read_priors([path], INDEX)
    path.write_bytes(data)
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1000)
    with pytest.raises(RefusedFileError, match="1,000 bytes unpacked"):
        read_priors([path], INDEX)
