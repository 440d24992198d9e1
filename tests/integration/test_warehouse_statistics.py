"""The SQL statistics beside their definitions, written out in plain Python."""

import csv
import datetime as dt
import io
import json
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from draftcal.query_output import write_answer
from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.cards.card import PAIRS
from pipeline.demo.seventeenlands import Seat
from pipeline.errors import DraftcalError
from pipeline.warehouse.statistics import refresh_all
from tests.arena_log import Event, arena_log, draft_lines
from tests.conftest import run_draftcal
from tests.logs import IDS, NAMES, USUAL, random_pod
from tests.mtgo_log import mtgo_log
from tests.warehouses import ARENA_TABLE, CARDS, Warehouse, drafters, random_pods, without

STATS = "SELECT card, times_picked, apn, alsa, wheel_rate FROM "


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path)


def by_definition(drafts, weights, rounds=(1, 2, 3)):
    """Follows each pack round the table. `rounds` are those that count for ALSA and the wheel."""
    shape = drafts.shape
    sums = defaultdict(Counter)
    step = shape.cards_per_pick
    for picks, packs, weight in zip(drafts.picks, drafts.packs, weights, strict=True):
        for turn, (pack_number, pick) in enumerate(zip(shape.pack_numbers, shape.pick_numbers, strict=True)):
            sums[picks[turn]].update(count=1, taken=weight, picked_at=weight * pick)
            if turn % step or pack_number not in rounds:
                continue
            offered = Counter(packs[turn])
            comes_round = pick + shape.pod_size <= shape.picks_per_round
            back = Counter(packs[turn + shape.pod_size * step] if comes_round else ())
            for card, copies in (offered - back).items():
                sums[card].update(seen=weight * copies, last_seen_at=weight * copies * pick)
            if comes_round:
                passed = offered - Counter(picks[turn : turn + step])
                for card, copies in passed.items():
                    sums[card].update(passed=weight * copies, wheeled=weight * back[card])
    ratios = (("picked_at", "taken"), ("last_seen_at", "seen"), ("wheeled", "passed"))
    expected = {}
    for card, of in sums.items():
        if card != NO_CARD:
            quotients = [of[top] / of[bottom] if of[bottom] else None for top, bottom in ratios]
            expected[NAMES[card]] = approx((of["count"], *quotients))
    return expected


def table(connection, source="card_stats"):
    return {card: tuple(rest) for card, *rest in connection.execute(STATS + source).fetchall()}


@pytest.mark.parametrize("shape", [USUAL, DraftShape(15, 4), DraftShape(14, 4, cards_per_pick=2)], ids=str)
@pytest.mark.slow
def test_card_stats_follow_their_definitions_and_ignore_drafts_of_another_shape(warehouse, shape):
    drafts = random_pods(6, shape, cards=40)
    warehouse.add_17lands("usual", drafts)
    warehouse.add_17lands("odd", random_pod(DraftShape(13), cards=40))
    warehouse.ingest()
    with warehouse.release() as release:
        assert table(release) == by_definition(drafts, np.ones(len(drafts)))
    assert "and 8 drafts of another shape, for the fit" in warehouse.cohort().summary.description


def test_a_missing_first_pack_does_not_bias_alsa(warehouse):
    drafts = random_pods(4, cards=40)
    warehouse.add_17lands("public", without(drafts, [0], packs_only=True))
    warehouse.ingest()
    with warehouse.release() as release:
        assert table(release) == by_definition(drafts, np.ones(len(drafts)), rounds=(2, 3))


@pytest.mark.slow
def test_others_count_with_a_falling_weight_and_the_macro_takes_any_skill_and_dates(warehouse):
    drafts = random_pods(3, cards=30)
    skills = [(100, 0.7000000000000001), (10, 0.6), (5, 0.9), (500, 0.58), (None, None), (50, 0.5)] * 4
    days = [dt.datetime(2025, 1, day, 23) for day in range(1, 25)]
    seats = [Seat(f"{row:02}", days[row], None, *skills[row]) for row in range(24)]
    warehouse.add_17lands("public", drafts, seats)
    warehouse.configure(cohort={"enough_drafts": 32})
    warehouse.ingest()
    weights = [1, 1, 0.75, 0.75, 0.75, 0.75] * 4
    skilled = warehouse.column("SELECT is_skilled FROM drafts ORDER BY draft_id LIMIT 6")
    assert skilled == [True, True, False, False, None, False]
    cohort = warehouse.cohort()
    assert cohort.drafts.weights.tolist() == weights
    assert cohort.summary.description.startswith("8 drafts by skilled drafters and 16 drafts by drafters of")
    assert "weight 0.75" in cohort.summary.description
    assert "thin" in cohort.summary.description
    with warehouse.release() as release:
        assert table(release) == by_definition(drafts, weights)
        assert table(release, "card_stats_for()") == by_definition(drafts, np.ones(24))
        asked = "card_stats_for(min_games := 100, min_win_rate := 0.7, "
        asked += "since := '2025-01-07', until := '2025-01-19')"
        assert table(release, asked) == by_definition(drafts[6:19:6], np.ones(3))
    warehouse.configure(cohort={"enough_drafts": 8})
    assert warehouse.cohort().drafts.weights.tolist() == [1] * 8


@pytest.mark.slow
def test_every_cohort_setting_filters(warehouse):
    pod = random_pod()
    seats = [
        Seat(name, dt.datetime(2024, 1, day), rank, 50, 0.62)
        for name, day, rank in [("a", 1, "gold"), ("b", 10, "mythic"), ("c", 20, "gold")]
    ]
    warehouse.add_17lands("premier", pod[:2], seats[:2])
    warehouse.add_17lands("trad", pod[2:3], seats[2:], event_type="TradDraft")
    warehouse.add("mtgo.log", mtgo_log(pod, 3, NAMES, "GEN", time=dt.datetime(2024, 1, 25)))
    warehouse.add("quick.log", arena_log(draft_lines(pod, 4, IDS, Event("QuickDraft_GEN_20240101", None))))
    warehouse.add("cards.csv", ARENA_TABLE)
    warehouse.ingest()
    warehouse.rows("UPDATE records SET drafted_at = NULL WHERE source = 'arena'; DELETE FROM stage_keys")
    members = "SELECT if(source = '17lands', d.draft_id, source) FROM drafts d JOIN cohort USING (draft_key)"
    for cohort, expected in [
        ({"ranks": ["Mythic"]}, "b"),
        ({"event_types": ["traddraft"]}, "c"),
        ({"sources": ["mtgo"]}, "mtgo"),
        ({"since": "2024-01-10", "until": "2024-01-20"}, "b c"),
        ({"last_days": 6}, "c mtgo"),
        ({"include_bot_drafts": True}, "a arena b c mtgo"),
        ({"enough_drafts": 0}, "a b c"),
        ({"enough_drafts": 0, "min_games": 100}, ""),
    ]:
        warehouse.configure(cohort=cohort)
        warehouse.call(refresh_all, warehouse.settings)
        assert sorted(warehouse.column(f"{members} WHERE weight > 0")) == expected.split(), cohort


@pytest.mark.slow
def test_about_95_in_100_intervals_hold_the_true_apn_on_120_drafts(warehouse):
    many = drafters(20_000, seed=0)
    at = np.tile(USUAL.pick_numbers, len(many))
    truth = np.bincount(many.picks.ravel(), at) / np.bincount(many.picks.ravel())
    for sample in range(10):
        warehouse.add_17lands(f"s{sample}", drafters(120, sample + 1), set_code=f"S{sample}")
    warehouse.ingest()
    with warehouse.release() as release:
        rows = release.execute(
            "SELECT card, apn, apn_se, apn_low, apn_high FROM card_stats WHERE apn > 0"
        ).fetchall()
    gaps = [(truth[NAMES.index(card)], *rest) for card, *rest in rows]
    assert 0.93 <= np.mean([low <= true <= high for true, _, _, low, high in gaps]) <= 0.97
    assert 0.93 <= np.mean([abs(apn - true) <= 1.96 * se for true, apn, se, _, _ in gaps]) <= 0.97


def pairs_of(pool, commitment=0.0):
    """Each pair that casts enough of the pool, and how much."""
    counts = {pair: sum(CARDS[card].colors in pair for card in pool) for pair in PAIRS}
    return {pair: count for pair, count in counts.items() if len(pool) and count / len(pool) >= commitment}


def best(counts):
    return [pair for pair in counts if counts[pair] == max(counts.values())]


@pytest.mark.parametrize("commitment", [0.8, 0.6])
@pytest.mark.slow
def test_pairs_and_their_apn_follow_their_definitions(warehouse, commitment):
    drafts = drafters(80, seed=3)
    warehouse.add_cards()
    warehouse.add_17lands("public", drafts, [Seat(f"{row:02}", wins=3, losses=1) for row in range(80)])
    warehouse.configure(cohort={"commitment": commitment})
    warehouse.ingest()
    taken = defaultdict(list)
    shares = Counter()
    for picks in drafts.picks:
        committed = [pairs_of(picks[:turn], commitment) for turn in range(43)]
        for turn, pick in enumerate(USUAL.pick_numbers):
            held = {
                pair: n for pair, n in committed[42].items() if all(pair in then for then in committed[turn:])
            }
            pairs = best(committed[turn] if turn >= 28 else held)
            for pair in pairs:
                taken[NAMES[picks[turn]], pair].append((pick, 1 / len(pairs)))
        shares.update({pair: 1 / len(best(pairs_of(picks))) / 80 for pair in best(pairs_of(picks))})
    assert sum(map(len, taken.values())) > 500
    with warehouse.release() as release:
        found = release.execute("SELECT card, pair, times_picked, apn FROM pair_values").fetchall()
        assert {(card, pair): (count, apn) for card, pair, count, apn in found} == {
            key: approx((len(rows), np.average([r[0] for r in rows], weights=[r[1] for r in rows])))
            for key, rows in taken.items()
        }
        pairs = release.execute("SELECT pair FROM drafts ORDER BY draft_id").fetchall()
        assert all(pair in best(pairs_of(picks)) for (pair,), picks in zip(pairs, drafts.picks, strict=True))
        sides = "SELECT pair, [share_17lands, win_rate_17lands, share_mtgo] FROM source_comparison"
        expected = {pair: approx([share, 0.75, None]) for pair, share in shares.items()}
        assert dict(release.execute(sides).fetchall()) == expected


FORMULA = "=1+1 [bold]\x1b[31m"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("it's home"))
    warehouse.add_cards([*CARDS, replace(CARDS[0], name=FORMULA, printing_set="ODD")])
    warehouse.add_17lands("public", random_pod())
    warehouse.add("notes.txt", "milk, eggs")
    first = run_draftcal("ingest", home=warehouse.home.root, check=False)
    assert first.returncode == 1
    assert "notes.txt" in first.stderr
    assert "New drafts: 8." in first.stdout
    return warehouse


def answer(published, sql, output):
    stream = io.StringIO()
    write_answer(published.home.database, sql, output, stream)
    return stream.getvalue()


@pytest.mark.slow
def test_a_second_ingest_succeeds_and_publishes_nothing(published):
    before = published.home.current.resolve()
    run_draftcal("ingest", home=published.home.root)
    assert published.home.current.resolve() == before


@pytest.mark.slow
def test_every_table_and_column_has_a_comment(published):
    bare = """
        SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL
        UNION ALL SELECT table_name, '' FROM duckdb_tables() WHERE comment IS NULL
        UNION ALL SELECT view_name, '' FROM duckdb_views() WHERE NOT internal AND comment IS NULL
    """
    assert json.loads(answer(published, bare, "json")) == []


@pytest.mark.slow
def test_a_release_has_the_storage_version_of_duckdb_1_0(published):
    with published.home.database.open("rb") as stream:
        assert stream.read(20)[8:] == b"DUCK" + (64).to_bytes(8, "little")


@pytest.mark.slow
def test_a_release_stores_no_list_column_without_elements_since_duckdb_1_0_could_not_read_it(warehouse):
    warehouse.add_cards()
    warehouse.add_17lands("public", without(without(random_pod(), slice(2, None)), [0], packs_only=True))
    warehouse.ingest()
    warehouse.rows("UPDATE listed_picks SET pack_spellings = NULL")
    lists = "FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) WHERE data_type LIKE '%[]'"
    with warehouse.release() as release:
        assert release.execute("SELECT DISTINCT pack FROM picks").fetchall() == [(None,)]
        for name, column in release.execute(f"SELECT table_name, column_name {lists}").fetchall():
            assert release.execute(f"SELECT sum(len({column})) FROM {name}").fetchone()[0], name


@pytest.mark.slow
def test_sql_prints_json(published):
    query = "SELECT drafted_at, len(pack) AS n, 'nan'::DOUBLE AS n FROM picks JOIN drafts USING (draft_id) "
    query += "WHERE pick_number = 2 LIMIT 1"
    printed = run_draftcal("sql", query, "--format", "json", home=published.home.root).stdout
    assert json.loads(printed) == [{"drafted_at": "2025-01-01 00:00:00", "n": 13, "n_1": None}]


@pytest.mark.slow
def test_a_card_name_stays_text_in_a_spreadsheet_and_a_terminal(published):
    query = f"SELECT '{FORMULA}' AS card, -1.5 AS n"
    assert list(csv.reader(io.StringIO(answer(published, query, "csv"))))[1] == [f"'{FORMULA}", "-1.5"]
    assert answer(published, query, "table").splitlines()[2] == r"=1+1 [bold]\x1b[31m  -1.5"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM drafts",
        "CREATE TABLE mine (n INT)",
        "COPY (SELECT 1) TO '{database}' (FORMAT csv)",
        "COPY (SELECT 1) TO '{database}.wal' (FORMAT csv)",
        "COPY (SELECT 1) TO '{database}.tmp' (FORMAT csv)",
        "ATTACH '{database}2' AS other",
        "ATTACH ':memory:' AS m; USE m; DETACH draftcal; ATTACH '{database}' AS d; DELETE FROM d.drafts",
        "SET enable_external_access = true",
    ],
)
@pytest.mark.slow
def test_sql_cannot_change_the_release(published, statement):
    def files():
        return {path: path.read_bytes() for path in published.home.current.iterdir() if path.is_file()}

    before = files()
    database = str(published.home.database.resolve()).replace("'", "''")
    with pytest.raises(DraftcalError):
        answer(published, statement.format(database=database), "table")
    assert files() == before


@pytest.mark.slow
def test_sql_before_any_release_says_what_to_run(tmp_path):
    result = run_draftcal("sql", "SELECT 1", home=tmp_path, check=False)
    assert result.returncode == 1
    assert "draftcal ingest" in result.stderr
