import csv

import pytest

from tests.warehouses import Warehouse


@pytest.mark.parametrize("folder", ["sos", "dsk"])
def test_card_stats_equal_the_reference(real_data, tmp_path, folder):
    warehouse = Warehouse(tmp_path)
    warehouse.ingest(real_data / folder)
    with (real_data / "reference" / f"{folder}-pick-stats.csv").open(encoding="utf-8") as stream:
        _, *reference = csv.reader(stream)
    with warehouse.release() as release:
        found = release.execute("SELECT card, [times_picked, apn, alsa] FROM card_stats").fetchall()
        assert release.execute("FROM unknown_cards").fetchall() == []
    assert dict(found) == {card: pytest.approx(list(map(float, rest)), abs=1e-6) for card, *rest in reference}


@pytest.fixture(scope="module")
def everything(real_data, tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("home"))
    warehouse.ingest(real_data / "logs", real_data / "soi")
    warehouse.ingest(real_data / "cards")
    return warehouse


def test_the_excerpts_have_their_drafts_picks_and_skilled_drafters(everything):
    counts = """
        SELECT set_code, count(*), sum(picks), count(*) FILTER (is_skilled)
        FROM drafts WHERE source = '17lands' GROUP BY ALL ORDER BY ALL
    """
    expected = [("BLB", 3, 117, 0), ("MH3", 25, 999, 11), ("VOW", 3, 99, 3), ("WOE", 28, 1004, 15)]
    assert everything.rows(counts) == expected


def test_only_the_files_that_should_be_are_refused(everything):
    assert everything.column("SELECT path FROM source_files WHERE status = 'refused' ORDER BY ALL") == [
        "2024-03-23-grid-draft.json",
        "2025-04-05-minesweeper-draft.json",
        "WOE-games-header-cut-off.csv",
    ]


def test_a_draft_under_two_event_numbers_or_in_two_formats_is_one(everything):
    drafts_of = """
        SELECT path, list(draft_key) FROM draft_records
        JOIN records USING (record_id) JOIN files USING (file_id) JOIN file_paths USING (sha256) GROUP BY path
    """
    drafts = dict(everything.rows(drafts_of))
    twins = [
        (1234567, 2128384),
        (5020034, 5049436),
        (5020495, 5020500),
        (6108206, 6108207),
        (9236715, 9236716),
    ]
    assert all(drafts[f"{one}.log"] == drafts[f"{other}.log"] for one, other in twins)
    assert set(drafts["draftmancer-export-style.txt"]) < set(drafts["2024-05-14-draft.json"])


def test_arena_ids_resolve_when_their_table_comes_later(everything):
    assert everything.rows("FROM unknown_cards WHERE card LIKE 'Arena card %'") == []


def test_four_seat_pods_count_in_the_fit_of_a_thin_cohort(everything):
    cohort = everything.cohort("SOI").summary
    assert cohort.other == 113
    assert cohort.other_shapes == 7
    assert cohort.is_thin


def test_games_are_stored_narrow(everything):
    assert everything.rows("SELECT count(*), min(len(deck)) FROM games WHERE set_code = 'WOE'") == [(998, 40)]
