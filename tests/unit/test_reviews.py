import numpy as np
import pytest

from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import parse_grade, read_priors
from pipeline.errors import RefusedFileError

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
        ("Name,Rarity,First,Second\nAsh,C,A,5\nBirch Elder,C,B,4\nCédar,U,C,3\n", "utf-8"),
    ],
    ids=["numbers", "spreadsheet", "letters", "a column a reviewer"],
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
        ("Name,Grade\nOak,4\nPine,2\nAsh,1\n", "2 of its 3 cards are not in the set"),
    ],
)
def test_a_review_that_cannot_be_used_is_refused_by_name_and_cause(tmp_path, text, cause):
    with pytest.raises(RefusedFileError, match=f"review0.csv: .*{cause}"):
        reviews(tmp_path, text)
