import gzip
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numba import njit

from pipeline.bots.drafts import DraftShape
from pipeline.demo.seventeenlands import write_drafts
from pipeline.errors import RefusedFileError
from pipeline.logs.seventeenlands import DRAFT_FILE, DRAFT_READER, GAME_READER, scanner, wide
from pipeline.logs.seventeenlands.cells import COUNT, IGNORED, ColumnLayout, lay_out
from pipeline.text.table import find_header
from tests.game_files import Games, write_games
from tests.unit.seventeenlands_files import NAMES, parsing_with, random_drafts, read, seats

pytestmark = pytest.mark.slow

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
fragments = st.sampled_from(
    [b"", b",", b'"', b"\n", b"\r", b"0", b"7", b":", b".", b".0", b" ", b"\0", b"\xe9", b"x"]
)
edits = st.lists(st.tuples(st.integers(0, 1 << 20), st.integers(0, 3), fragments), max_size=4)


@pytest.fixture(scope="module", autouse=True)
def bounds_checked_scanner():
    """Any index outside a buffer raises IndexError."""
    with patch.object(scanner, "_scan", njit(boundscheck=True)(scanner._scan.py_func)):
        yield


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "file.csv"
    drafts = random_drafts(3, DraftShape(pack_size=5))
    write_drafts(path, drafts, NAMES, seats(3), "GEN")
    draft_file = path.read_bytes()
    games = Games(np.arange(3), np.arange(3) > 0, drafts.picks, drafts.picks[:, :3], drafts.picks[:, 3:5])
    write_games(path, games, NAMES, seats(3), "GEN")
    return {DRAFT_READER: draft_file, GAME_READER: path.read_bytes()}


def outcome(data, reader, parser):
    with parsing_with(parser):
        try:
            return read(data, reader)
        except RefusedFileError as refusal:
            return str(refusal)


def scan(chunk, layout):
    """With no byte to spare in any buffer."""
    return scanner.Scanner(layout, len(chunk)).parse(memoryview(bytearray(chunk)))


def plain(cells):
    texts = {name: column.to_pylist() for name, column in cells.texts.items()}
    return texts, cells.starts.tolist(), cells.columns.tolist(), cells.counts.tolist()


@settings(seeded, max_examples=40)
@given(
    shape=st.builds(
        DraftShape, st.integers(3, 15), rounds=st.integers(1, 4), cards_per_pick=st.integers(1, 2)
    ),
    count=st.integers(1, 5),
    cards=st.sampled_from([2, len(NAMES)]),
    seed=st.integers(0, 99),
    parser=st.sampled_from(["scanner", "strict"]),
)
def test_generated_drafts_survive_a_round_trip(tmp_path, shape, count, cards, seed, parser):
    drafts = random_drafts(count, shape, seed, cards)
    expected = {}
    for draft, turn in np.ndindex(drafts.picks.shape):
        position = turn % shape.pack_size % shape.cards_per_pick
        pack = sorted(NAMES[card] for card in drafts.packs[draft, turn - position] if card >= 0)
        at = (f"id{draft}", shape.pack_numbers[turn], shape.pick_numbers[turn], position + 1)
        expected[at] = (NAMES[drafts.picks[draft, turn]], pack)
    write_drafts(tmp_path / "file.csv.gz", drafts, NAMES, seats(count), "GEN")
    result = outcome(gzip.decompress((tmp_path / "file.csv.gz").read_bytes()), DRAFT_READER, parser)
    assert result.picks == expected
    assert result.notes == []
    shapes = {(draft["pack_size"], draft["cards_per_pick"]) for draft in result.drafts.values()}
    assert shapes == {(shape.pack_size, shape.cards_per_pick)}


@settings(seeded, max_examples=250)
@given(st.sampled_from([DRAFT_READER, GAME_READER]), edits)
def test_a_mutated_file_gives_both_parsers_the_same_result_or_refusal(files, reader, edits):
    data = files[reader]
    for at, removed, added in edits:
        at = at * 7919 % len(data)
        data = data[:at] + added + data[at + removed :]
    assert outcome(data, reader, "scanner") == outcome(data, reader, "strict")


@seeded
@given(st.integers(0, 1 << 20), st.sampled_from(["scanner", "strict"]))
def test_a_truncated_file_is_refused_or_gives_only_true_picks(files, at, parser):
    data = files[DRAFT_READER]
    result = outcome(data[: at * 7919 % len(data)], DRAFT_READER, parser)
    if isinstance(result, str):
        assert "again" in result
    else:
        whole = read(data).picks
        assert all(whole[at] == pick for at, pick in result.picks.items())


def test_the_scanner_itself_reads_a_plain_file(files):
    header, body = files[DRAFT_READER].split(b"\n", 1)
    layout = lay_out(find_header(header.decode(), DRAFT_FILE.is_header), DRAFT_FILE)
    assert plain(scan(body, layout)) == plain(wide.parse_strictly(body, layout))


@settings(seeded, max_examples=600)
@given(st.data(), st.lists(st.sampled_from([COUNT] * 5 + [IGNORED, 0]), min_size=1, max_size=12))
def test_the_scanner_stays_within_its_buffers_and_agrees_or_declines(data, roles):
    roles = np.array([0, *roles, COUNT], np.int32)[:: data.draw(st.sampled_from([1, -1]))].copy()
    texts = tuple(map(str, range((roles == 0).sum())))
    roles[roles == 0] = range(len(texts))
    cell = st.sampled_from([b"0"] * 20 + [b"", b"1", b"12", b"3.0", b'"a,b"']) | fragments
    row = st.lists(cell, min_size=len(roles), max_size=len(roles)).map(b",".join)
    chunk = b"\n".join(data.draw(st.lists(row, max_size=3))) + b"\n"
    layout = ColumnLayout(",", roles, texts, (), {})
    cells = scan(chunk, layout)
    if cells is not None:
        assert plain(cells) == plain(wide.parse_strictly(chunk, layout))


@pytest.mark.parametrize("cell", [b"1", b"", b"0"])
def test_the_densest_chunks_fit_the_buffers(cell):
    layout = ColumnLayout(",", np.array([0, *[COUNT] * 8], np.int32), ("id",), (), {})
    chunk = (b"1" + (b"," + cell) * 8 + b"\n") * 50
    assert plain(scan(chunk, layout)) == plain(wide.parse_strictly(chunk, layout))


def test_the_bounds_check_would_notice_a_buffer_that_is_too_small():
    parser = scanner.Scanner(ColumnLayout(",", np.array([0, COUNT], np.int32), ("id",), (), {}), 40)
    parser._columns = parser._columns[:2]
    with pytest.raises(IndexError):
        parser.parse(memoryview(bytearray(b"x,1\n" * 12))[:40])
