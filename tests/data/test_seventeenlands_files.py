import gzip

import pytest

from pipeline.errors import RefusedFileError
from tests.unit.seventeenlands_files import parsing_with, read

pytestmark = pytest.mark.slow


@pytest.fixture(params=["scanner", "strict"])
def read_real(request, real_data):
    def read_real(name):
        data = (real_data / "logs" / "17lands" / name).read_bytes()
        with parsing_with(request.param, chunk_bytes=1 << 19):
            return read(gzip.decompress(data) if name.endswith(".gz") else data)

    return read_real


@pytest.mark.parametrize(
    ("name", "drafts", "picks", "skilled", "pack_size"),
    [
        ("MH3-premier.csv", 25, 999, 11, 14),
        ("WOE-trad.csv", 28, 1004, 15, 14),
        ("VOW-2021-header.csv", 3, 99, 3, 14),
        ("BLB-13-card-packs.csv", 3, 117, 0, 13),
    ],
)
def test_real_excerpts_give_their_known_counts(read_real, name, drafts, picks, skilled, pack_size):
    result = read_real(name)
    found = result.drafts.values()
    assert len(found) == drafts
    assert len(result.picks) == picks
    assert result.notes == []
    assert sum(draft["games"] >= 10 and (draft["win_rate"] or 0) >= 0.6 for draft in found) == skilled
    assert {(draft["set_code"], draft["pack_size"]) for draft in found} == {(name[:3], pack_size)}


@pytest.mark.parametrize(("name", "games"), [("WOE-games.csv.gz", 998), ("BLB-games.csv", 41)])
def test_real_games_have_whole_decks_and_hands(read_real, name, games):
    result = read_real(name)
    assert len(result.games) == games
    assert result.notes == []
    assert all(len(game["deck"]) >= 40 and 5 <= len(game["opening_hand"]) <= 7 for game in result.games)


def test_a_real_file_with_its_header_cut_off_is_refused(read_real):
    with pytest.raises(RefusedFileError, match="the header is cut off"):
        read_real("WOE-games-header-cut-off.csv")


def test_the_scanner_agrees_with_the_strict_parser_on_real_drafts(real_data):
    with gzip.open(next((real_data / "dsk").glob("*.csv.gz"))) as file:
        data = b"".join(file.readlines(8 << 20))
    with parsing_with("scanner", chunk_bytes=1 << 20):
        scanned = read(data)
    with parsing_with("strict", chunk_bytes=3 << 20):
        assert read(data) == scanned
