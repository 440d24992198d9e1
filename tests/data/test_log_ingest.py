"""Real logs, loaded as a user would load them."""

import json
import re

import pytest

from tests.conftest import run_draftcal
from tests.logs import everything_in


def query(home, sql):
    return json.loads(run_draftcal("sql", sql, "--format", "json", home=home).stdout)


@pytest.fixture(scope="module")
def home(real_data, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    result = run_draftcal(
        "ingest", *(real_data / name for name in ("logs", "soi", "cards")), home=home, check=False
    )
    assert result.returncode == 1, result.stderr
    assert "Detailed Logs" in result.stderr
    return home


def test_only_the_cut_off_file_and_the_other_games_are_refused(home):
    assert [
        row["path"] for row in query(home, "FROM source_files WHERE status = 'refused' ORDER BY path")
    ] == [
        "2024-03-23-grid-draft.json",
        "2025-04-05-minesweeper-draft.json",
        "WOE-games-header-cut-off.csv",
    ]


def test_copies_and_exports_of_a_draft_are_one_draft(home):
    """Of 163 MTGO-style drafts, five are logged under two event numbers and three are exports of others."""
    counts = query(home, "SELECT source, count(*) AS drafts FROM drafts GROUP BY source")
    assert {row["source"]: row["drafts"] for row in counts} == {
        "17lands": 59,
        "arena": 18,
        "draftmancer": 16,
        "mtgo": 155,
    }


def test_a_sets_logs_keep_their_picks_and_pod_sizes(home):
    sql = """
        SELECT pod_size, count(*) AS picks FROM drafts JOIN picks USING (draft_id, set_code)
        WHERE set_code = 'SOI' GROUP BY ALL ORDER BY ALL
    """
    assert query(home, sql) == [
        {"pod_size": 4, "picks": 7 * 45},
        {"pod_size": 8, "picks": 113 * 45},
    ]


def test_no_players_name_or_account_id_is_anywhere_under_the_home(home):
    text = everything_in(home)
    assert "Galvanic Bombardment" in text
    assert not re.findall(r"Player\d+|Player-20|FixturePlayer|FIXTURECLIENT|ACCOUNT\d|session1", text)


@pytest.mark.long
def test_each_arena_log_cut_in_two_gives_the_same_picks(real_data, home, tmp_path):
    raw = tmp_path / "data" / "raw"
    raw.mkdir(parents=True)
    for path in (real_data / "logs" / "arena").rglob("*.log"):
        lines = path.read_bytes().splitlines(keepends=True)
        picks = [number for number, line in enumerate(lines) if re.search(rb"==> \S*Pick ", line)]
        cut = picks[len(picks) // 2] if len(picks) > 1 else len(lines)
        for half, part in enumerate(filter(None, (lines[:cut], lines[cut:]))):
            (raw / f"{half}-{path.name}").write_bytes(b"".join(part))
    run_draftcal("ingest", raw, real_data / "cards", home=tmp_path)
    sql = """
        SELECT set_code, event_type, count(*), count(pack), count(DISTINCT draft_id)
        FROM picks JOIN drafts USING (draft_id, set_code) WHERE source = 'arena' GROUP BY ALL ORDER BY ALL
    """
    assert query(tmp_path, sql) == query(home, sql)
