"""Reviews and pools as people keep them, against the answers that come with the files."""

import numpy as np
import pytest

from pipeline.calibration.direction import check_direction
from pipeline.cards.files import card_reader_for
from pipeline.cards.names import CardIndex
from pipeline.cards.pools import read_pool
from pipeline.cards.reviews import read_priors, read_review
from pipeline.errors import RefusedFileError
from pipeline.text.decode import decode


def printings_in(folder):
    path = folder / "scryfall-cards.json"
    with path.open("rb") as stream:
        return list(card_reader_for(path.read_bytes()[:9999]).read(stream))


@pytest.fixture(scope="module")
def dsk(real_data):
    return CardIndex([each.card for each in printings_in(real_data / "dsk")])


def fault(real_data, start):
    (path,) = (real_data / "faults").glob(f"{start}*")
    return path


@pytest.mark.parametrize(("start", "graded"), [("1-", 10), ("5a", 4), ("5b", 5), ("5c", 3), ("7b", 3)])
def test_a_review_grades_the_cards_that_it_should(real_data, dsk, start, graded):
    assert np.isfinite(read_priors([fault(real_data, start)], dsk).grades).sum() == graded


@pytest.mark.parametrize("start", ["6-", "7a", "8-"])
def test_a_pool_has_its_four_cards(real_data, dsk, start):
    pool = read_pool(decode(fault(real_data, start).read_bytes()), dsk)
    assert len(pool) == 4
    assert len(set(pool)) == 3


@pytest.mark.parametrize("start", ["review-with-count", "review-with-rank"])
def test_another_column_changes_no_grade(real_data, start):
    clean = read_review(real_data / "ratings" / "sos-review-0-to-5.csv")
    np.testing.assert_equal(read_review(fault(real_data, start)).grades, clean.grades)


@pytest.mark.parametrize("start", ["review-one-typo", "review-one-date"])
def test_a_slip_is_refused_by_its_cell(real_data, start):
    with pytest.raises(RefusedFileError, match=r"line 2 has '4\d+' under 'Grade'"):
        read_review(fault(real_data, start))


@pytest.mark.parametrize("form", ["json-headings", "saved-by-r", "stacked"])
def test_a_card_table_in_another_form_is_the_clean_one(real_data, dsk, form):
    folder = real_data / "faults" / "guesses"
    clean = read_priors([folder / "table-clean.csv"], dsk)
    found = read_priors([folder / f"table-{form}.csv"], dsk)
    np.testing.assert_equal(found.table, clean.table)


def test_no_real_prior_looks_upside_down_until_a_set_s_is_turned_over(real_data):
    tables = sorted(real_data.glob("tables/*/*.csv"))
    reviews = sorted(real_data.glob("ratings/*-review-*.csv"))
    assert tables
    for path in (*tables, *reviews):
        code = path.parent.name if path in tables else path.name[:3]
        printings = printings_in(real_data / code if (real_data / code).is_dir() else path.parent)
        cards = [each.card for each in printings]
        printed_names = {each.printed_name: each.card.name for each in printings if each.printed_name}
        grades = read_priors([path], CardIndex(cards, printed_names)).grades
        is_cube = "cube" in code
        check_direction(path.name, grades, cards, is_cube)
        if not is_cube:
            with pytest.raises(RefusedFileError, match="upside down"):
                check_direction(path.name, -grades, cards, is_cube)
