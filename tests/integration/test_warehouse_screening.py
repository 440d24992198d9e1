"""The screening's verdicts, and filters that match nothing."""

import datetime as dt
import zipfile
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD
from pipeline.demo.seventeenlands import Seat
from pipeline.warehouse.screening import Verdict, picks_by_position, record_verdicts, unscreened, withdrawn
from pipeline.warehouse.statistics import refresh_all, unmatched_filters
from tests.bad_drafts import picking
from tests.logs import NAMES, random_pod
from tests.mtgo_log import mtgo_log
from tests.warehouses import Warehouse, random_pods, without

POD = random_pod()
SEATS = [Seat(name, dt.datetime(2025, month, 1), "gold") for month, name in enumerate(["a", "b_1", "c"], 1)]


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(tmp_path)
    warehouse.add_cards()
    warehouse.add_17lands("good", POD[:1], SEATS[:1])
    warehouse.add_17lands("Bad [1]", POD[1:3], SEATS[1:])
    warehouse.ingest()
    return warehouse


def record(warehouse, *verdicts):
    warehouse.call(record_verdicts, verdicts, dt.datetime(2025, 6, 1))


def test_a_place_in_the_logged_pack_is_a_rule_unless_the_log_moves_the_card_taken(tmp_path):
    drafts = random_pods(1, seed=3)
    is_card = drafts.packs != NO_CARD
    place = np.where(is_card, np.random.default_rng(0).permutation(len(NAMES))[drafts.packs], len(NAMES))
    listed = replace(drafts, packs=np.take_along_axis(drafts.packs, place.argsort(2), 2))
    moved = np.where(drafts.packs == drafts.picks[..., None], -1, place)
    logs = {
        "first": picking(listed, np.zeros(drafts.picks.shape, int)),
        "last": picking(listed, is_card.sum(2) - 1),
        "anywhere": listed,
        "moved": replace(drafts, packs=np.take_along_axis(drafts.packs, moved.argsort(2), 2)),
    }
    warehouse = Warehouse(tmp_path)
    warehouse.add_cards()
    for row, (name, logged) in enumerate(logs.items()):
        warehouse.add(f"{name}.txt", mtgo_log(logged, row, NAMES, "GEN"))
    warehouse.ingest()
    ids = warehouse.column("SELECT draft_id FROM drafts")
    record(
        warehouse,
        *(Verdict(each, "mechanical") for each in compress(ids, warehouse.call(picks_by_position, ids))),
    )
    assert warehouse.column("SELECT path FROM screened_drafts ORDER BY ALL") == ["first.txt", "last.txt"]


def test_passing_a_draft_changes_no_key(warehouse):
    before = warehouse.data_version()
    record(warehouse, Verdict("a"), Verdict("c"))
    assert warehouse.call(unscreened, "GEN") == {"b_1"}
    assert warehouse.data_version() == before


@pytest.mark.slow
def test_a_screened_draft_is_listed_and_stays_but_counts_for_nothing(warehouse):
    warehouse.configure(cohort={"last_days": 14})
    assert warehouse.cohort().draft_ids == ("c",)
    record(warehouse, Verdict("b_1", "random"), Verdict("c", "copy", "a"))
    cohort = warehouse.cohort()
    assert cohort.draft_ids == ("a",)
    assert warehouse.call(withdrawn, ["a", "c", "gone"]) == {"c", "gone"}
    with warehouse.release() as release:
        assert release.sql("FROM screened_drafts ORDER BY ALL").fetchall() == [
            ("b_1", "GEN", "random", "Bad [1].csv", False),
            ("c", "GEN", "copy", "Bad [1].csv", False),
        ]
        counts = """SELECT (SELECT count(*) FROM picks), (SELECT sum(times_picked) FROM card_stats_for()),
            (SELECT sum(drafts) FROM pair_shares)"""
        assert release.execute(counts).fetchone() == pytest.approx((3 * 42, 42, 1))


@pytest.mark.slow
def test_the_user_keeps_drafts_by_id_or_by_file(warehouse):
    record(warehouse, Verdict("b_1", "random"), Verdict("c", "random"))
    for screening, kept in [
        ({"keep": ["C"]}, "a c"),
        ({"keep": ["b?1"]}, "a b_1"),
        ({"keep": ["_", "%", "good.csv", "'"]}, "a"),
        ({"keep": ["data/raw/bad [1].CSV"]}, "a b_1 c"),
        ({}, "a"),
        ({"keep": ["bad*"]}, "a b_1 c"),
        ({"enabled": False}, "a b_1 c"),
    ]:
        warehouse.configure(screening=screening)
        assert warehouse.cohort().draft_ids == tuple(kept.split()), screening


@pytest.mark.slow
def test_a_draft_in_an_archive_is_listed_and_kept_under_its_own_name(warehouse):
    with zipfile.ZipFile(warehouse.home.raw / "logs.zip", "w") as archive:
        for row in (3, 4):
            archive.writestr(f"Somebody-2025.1.13-{row}.txt", mtgo_log(POD, row, NAMES, "GEN"))
    warehouse.ingest()
    ids = warehouse.column("SELECT draft_id FROM drafts WHERE source = 'mtgo'")
    record(warehouse, *(Verdict(each, "random") for each in ids))
    warehouse.configure(screening={"keep": ["Somebody-2025.1.13-4.txt"]})
    warehouse.call(refresh_all, warehouse.settings)
    assert warehouse.rows("SELECT path, is_kept FROM screened_drafts ORDER BY ALL") == [
        ("logs.zip/[player]-2025.1.13-3.txt", False),
        ("logs.zip/[player]-2025.1.13-4.txt", True),
    ]


@pytest.mark.slow
def test_a_verdict_lapses_when_its_draft_is_corrected_or_its_original_leaves(warehouse):
    record(warehouse, Verdict("a"), Verdict("b_1", "random"), Verdict("c", "copy", "a"))
    warehouse.add_17lands("mended", without(POD[1:2], slice(30, None)), SEATS[1:2])
    warehouse.ingest()
    assert warehouse.call(unscreened, "GEN") == {"b_1"}
    warehouse.unload(warehouse.home.raw / "good.csv")
    assert warehouse.call(unscreened, "GEN") == {"b_1", "c"}
    record(warehouse, Verdict("c"))
    warehouse.unload(warehouse.home.raw / "good.csv", undo=True)
    assert warehouse.cohort().draft_ids == ("a", "b_1", "c")


def test_a_filter_that_matches_nothing_is_named_with_the_nearest_match(warehouse):
    cohort = {"ranks": ["Gold", "golf"], "event_types": ["Premier Draft"], "sources": ["17lands", "mtgo"]}
    warehouse.configure(cohort=cohort, screening={"keep": ["B_1", "raw/good.*", "god.csv"]})
    assert warehouse.call(unmatched_filters, warehouse.settings) == [
        "cohort.ranks: no draft has 'golf'. The nearest is 'gold'.",
        "cohort.event_types: no draft has 'Premier Draft'. The nearest is 'PremierDraft'.",
        "cohort.sources: no draft has 'mtgo'. The nearest is '17lands'.",
        "screening.keep: no draft or file is named 'god.csv'. The nearest is 'good.csv'.",
    ]
