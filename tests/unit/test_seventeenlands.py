import csv
import datetime as dt
import gzip
import io
import tarfile
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.demo.seventeenlands import write_drafts
from pipeline.errors import RefusedFileError
from pipeline.logs.read import reader_for
from pipeline.logs.schema import Document
from pipeline.logs.seventeenlands import DRAFT_READER, wide
from tests.game_files import Games, write_games
from tests.logs import read_logs
from tests.unit.seventeenlands_files import NAMES, file_of, parsing_with, random_drafts, read, rows_of, seats

SHAPE = DraftShape(pack_size=6)


@pytest.fixture(params=[pytest.param("scanner", marks=pytest.mark.slow), "strict"], autouse=True)
def parser(request):
    with parsing_with(request.param):
        yield


@pytest.fixture
def write(tmp_path):
    def write(drafts, event_type="PremierDraft"):
        write_drafts(tmp_path / "drafts.csv", drafts, NAMES, seats(len(drafts)), "GEN", event_type)
        return (tmp_path / "drafts.csv").read_bytes()

    return write


@pytest.fixture
def clean(write):
    return write(random_drafts(4, SHAPE))


@pytest.fixture
def game_file(tmp_path):
    deck = np.array([[0] * 12 + [1, 2], [3] * 13 + [NO_CARD], [4] * 14], np.int16)
    games = Games(
        seats=np.array([0, 0, 1]),
        is_win=np.array([True, False, True]),
        deck=deck,
        opening_hand=deck[:, :2],
        drawn=deck[:, -2:],
        sideboard=np.full((3, 1), 5, np.int16),
        main_colors=["WU", "WU", "BG"],
    )
    write_games(tmp_path / "games.csv", games, NAMES, seats(2), "GEN")
    return (tmp_path / "games.csv").read_bytes()


def edited(data, column, change, rows=slice(1, None)):
    """The file with `change` applied to the columns whose names start with `column`."""
    table = rows_of(data)
    places = [place for place, name in enumerate(table[0]) if name.startswith(column)]
    for row in table[rows]:
        for place in places:
            row[place] = change(row[place])
    return file_of(table)


def with_header(data, change):
    header, *rows = rows_of(data)
    return file_of([[change(name) for name in header], *rows])


def with_dates(data, spell):
    return edited(data, "draft_time", lambda cell: spell(dt.datetime.fromisoformat(cell)))


def test_a_draft_is_described_by_its_rows(clean):
    draft = read(clean).drafts["id1"]
    assert {name: value for name, value in draft.items() if value is not None} == {
        "source": "17lands",
        "source_id": "id1",
        "set_code": "GEN",
        "event_type": "PremierDraft",
        "drafted_at": dt.datetime(2024, 6, 12, 15, 32, 57),
        "rank": "gold",
        "games": 100,
        "win_rate": 0.6,
        "is_against_bots": False,
        "pack_size": 6,
        "cards_per_pick": 1,
        "event_wins": 7,
        "event_losses": 1,
    }


def test_a_quick_draft_is_against_bots(write):
    assert read(write(random_drafts(1, SHAPE), "QuickDraft")).drafts["id0"]["is_against_bots"]


OLD_HEADER = {
    "rank": "user_rank",
    "user_n_games_bucket": "user_n_matches_bucket",
    "user_game_win_rate_bucket": "user_match_win_rate_bucket",
}
SAVED_AS = {
    "2021 header": lambda data: with_header(data, lambda name: OLD_HEADER.get(name, name)),
    "reversed columns": lambda data: file_of(row[::-1] for row in rows_of(data)),
    "index column": lambda data: file_of([n or "", *row] for n, row in enumerate(rows_of(data))),
    "empty pick_2": lambda data: file_of(
        [*row, "" if n else "pick_2"] for n, row in enumerate(rows_of(data))
    ),
    "sorted by card": lambda data: file_of(rows_of(data)[:1] + sorted(rows_of(data)[1:], key=lambda r: r[9])),
    "empty counts": lambda data: edited(data, ("pack_card", "pool"), lambda cell: cell.strip("0")),
    "1.0 counts": lambda data: edited(data, ("pack_", "pool", "pick_number"), lambda cell: f"{cell}.0"),
    "float noise": lambda data: data.replace(b",0.6\n", b",0.5999999999999999\n"),
    "percentages": lambda data: edited(data, "user_game", lambda cell: f"{float(cell):.0%}"),
    "BOM": lambda data: data.decode().encode("utf-8-sig"),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "cp1252": lambda data: data.decode().encode("cp1252"),
    "decomposed accents": lambda data: edited(data, "pick", lambda cell: unicodedata.normalize("NFD", cell)),
    "no-break spaces": lambda data: edited(data, "pick", lambda cell: cell.replace(" ", "\xa0")),
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "no last line end": lambda data: data.rstrip(),
    "semicolons and decimal commas": lambda data: file_of(
        ([cell.replace(".", ",") for cell in row] for row in rows_of(data)), delimiter=";"
    ),
    "tabs": lambda data: file_of(rows_of(data), delimiter="\t"),
    "all quoted": lambda data: file_of(rows_of(data), quoting=csv.QUOTE_ALL),
    "spaces": lambda data: file_of(rows_of(data), quoting=csv.QUOTE_ALL).replace(b'","', b'", "'),
    "title and blank rows": lambda data: b"sep=,\nMy drafts,,\n\n" + data.replace(b"\n", b"\n \n,,\n", 3),
    "spare separators": lambda data: data.replace(b"\n", b",\n"),
    "upper-case header": lambda data: with_header(data, str.upper),
    "header in words": lambda data: with_header(data, lambda name: name.replace("_", " ").title() + " "),
    "day first": lambda data: with_dates(data, lambda time: f"{time:%d/%m/%Y %H:%M:%S}"),
    "month first": lambda data: with_dates(data, lambda time: f"{time:%m/%d/%y %I:%M:%S %p}"),
    "serial dates": lambda data: with_dates(
        data, lambda time: (time - dt.datetime(1899, 12, 30)) / dt.timedelta(days=1)
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(clean, way):
    saved = SAVED_AS[way](clean)
    assert saved != clean
    assert read(saved) == read(clean)


def test_dates_that_could_be_either_way_round_are_unknown_and_noted(write):
    result = read(with_dates(write(random_drafts(2, SHAPE)), lambda time: f"{time:%d/%m/%Y}"))
    assert [draft["drafted_at"] for draft in result.drafts.values()] == [None, None]
    assert "'11/06/2024' could be day first or month first" in result.notes[0][0]


def test_an_impossible_win_rate_is_unknown_and_noted(clean):
    result = read(edited(clean, "user_game", lambda _: "62"))
    assert result.drafts["id0"]["win_rate"] is None
    assert "user_game_win_rate_bucket such as '62' cannot be read" in result.notes[0][0]


@pytest.mark.parametrize("cards_per_pick", [1, 2])
def test_a_missing_first_pick_is_recovered_from_the_pool(write, cards_per_pick):
    drafts = random_drafts(9, replace(SHAPE, cards_per_pick=cards_per_pick))
    drafts.picks[:, :cards_per_pick].sort()  # a pool does not say which of two came first
    whole = read(write(drafts))
    drafts.packs[:, 0] = NO_CARD
    expected = {at: (card, None if at[1:3] == (1, 1) else pack) for at, (card, pack) in whole.picks.items()}
    assert read(write(drafts)) == replace(whole, picks=expected)


def test_a_pick_two_pool_that_leaves_out_second_cards_still_gives_the_first(write):
    drafts = random_drafts(1, replace(SHAPE, cards_per_pick=2))
    drafts.picks[0, :2] = (0, 6)
    drafts.packs[0, 0] = NO_CARD
    picks = read(edited(write(drafts), f"pool_{NAMES[6]}", lambda _: "0")).picks
    assert picks["id0", 1, 1, 1] == (NAMES[0], None)
    assert ("id0", 1, 1, 2) not in picks


def test_a_pack_with_no_cards_was_not_seen(clean):
    result = read(edited(clean, "pack_card_", lambda _: "", rows=slice(3, 4)))
    assert result.picks["id0", 1, 3, 1] == (read(clean).picks["id0", 1, 3, 1][0], None)


def test_a_first_pack_that_holds_only_the_pick_was_not_seen(write):
    drafts = random_drafts(1, SHAPE)
    drafts.packs[0, 0, 1:] = NO_CARD
    result = read(write(drafts))
    assert result.picks["id0", 1, 1, 1] == (NAMES[drafts.picks[0, 0]], None)
    assert result.drafts["id0"]["pack_size"] == 6


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("pack_card_Oak", "-1", "count is not a number"),
        ("pool_Oak", "#REF!", "count is not a number"),
        ("pack_card_Oak", "99", "impossibly large"),
        ("pick_number", "77", "number is impossible"),
        ("pack_number", "", "number is impossible"),
        ("draft_id", "", "is missing"),
        ("draft_id", "#N/A", "is missing"),
    ],
)
def test_an_inconsistent_row_is_set_aside_and_counted(clean, column, cell, cause):
    result = read(edited(clean, column, lambda _: cell, rows=slice(57, 58)))
    expected = read(clean)
    del expected.picks["id3", 1, 3, 1]
    ((message, count),) = result.notes
    assert cause in message
    assert "data row 57" in message
    assert count == 1
    assert replace(result, notes=[]) == expected


def test_a_pick_that_is_not_in_its_pack_is_set_aside(clean):
    rows = rows_of(clean)
    rows[3][rows[0].index("pick")] = "Never Printed"
    result = read(file_of(rows))
    assert result.notes == [("1 row set aside: the pick is not in the pack (first in data row 3).", 1)]
    assert read(clean).picks.keys() - result.picks.keys() == {("id0", 1, 3, 1)}


def test_repeated_rows_count_once(clean):
    header, *rows = rows_of(clean)
    result = read(file_of([header, rows[0], *rows, *rows]))
    assert replace(result, notes=[]) == read(clean)
    assert [count for _, count in result.notes] == [73]


REFUSALS = {
    "data row 72 has .* the file is cut off": lambda data: data[:-30],
    "data row 1 has 55 cells, but the header has 54": lambda data: data.replace(b",0.58\n", b",0.58,1\n", 1),
    "has no column pick_number": lambda data: data.replace(b"pick_number", b"number"),
    "two columns named 'rank'": lambda data: data.replace(b"pick_maindeck_rate", b"Rank"),
    "72 of its 72 rows are inconsistent": lambda data: edited(data, "pack_number", lambda _: "x"),
    "a line is longer than": lambda data: data + b"0," * 5000,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_damaged_file_is_refused_by_cause(clean, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read(REFUSALS[cause](clean))


def batches_in(path, data):
    path.write_bytes(data)
    return [batch.rows for batches in read_logs(path) for batch in batches]


def tarred(data):
    packed = io.BytesIO()
    member = tarfile.TarInfo("draft_data.csv")
    member.size = len(data)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize("wrap", [bytes, tarred])
def test_a_gzip_reads_as_the_plain_file_unless_it_is_cut_off_or_fails_its_checksum(clean, tmp_path, wrap):
    path = tmp_path / "file"
    packed = gzip.compress(wrap(clean))
    assert batches_in(path, packed) == batches_in(path, clean)
    with pytest.raises(RefusedFileError, match="gzip file is cut off"):
        batches_in(path, packed[:-20])
    with pytest.raises(RefusedFileError, match="gzip file is damaged"):
        batches_in(path, packed[:-8] + bytes(4) + packed[-4:])


def test_an_open_quote_never_swallows_the_rows_after_it(clean):
    assert len(read(clean.replace(b",0.58\n", b',"0.58\n', 1)).picks) == 72


def test_an_endless_line_is_refused_after_one_chunk(clean):
    stream = io.BytesIO(clean + b"0" * 10_000_000)
    stream.close = lambda: None
    with pytest.raises(RefusedFileError, match="a line is longer than"):
        list(DRAFT_READER.read(Document("endless.csv", lambda: stream)))
    assert stream.tell() < len(clean) + 2 * wide.CHUNK_BYTES


def test_a_header_alone_is_a_file_with_no_drafts(clean):
    result = read(clean.splitlines()[0])
    assert result.drafts == {}
    assert result.picks == {}
    assert result.notes == []


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b"draft_id,pack_number,pick_number,human_pick\n",
        b'{"a":1,"pack_card_id":2,"pick":3}',
        b"\0\xff" * 9,
    ],
)
def test_other_files_are_not_recognised(head):
    assert reader_for(head) is None


def test_a_game_is_one_narrow_row(game_file):
    first, second, third = read(game_file).games
    assert first["deck"] == [NAMES[1], *["Oak"] * 12, NAMES[2]]
    assert first["opening_hand"] == ["Oak"] * 2
    assert first["drawn"] == list(NAMES[1:3])
    assert first["tutored"] == []
    assert first["is_win"] is True
    assert first["is_on_play"] is True
    assert first["main_colors"] == "WU"
    assert second["source_id"] == "id0"
    assert second["match_number"] == 2
    assert second["is_win"] is False
    assert third["source_id"] == "id1"
    assert third["win_rate"] == 0.6
    assert third["games"] == 100
    assert third["game_time"] == dt.datetime(2024, 6, 12, 15, 52, 57)


def test_an_old_game_file_with_decimal_counts_reads_the_same(game_file):
    assert read(edited(game_file, ("deck_", "drawn_"), lambda cell: f"{cell}.0")) == read(game_file)


def test_a_game_with_no_result_is_set_aside(game_file):
    result = read(edited(game_file, "won", lambda _: "", rows=slice(2, 3)))
    assert result.games == read(game_file).games[::2]
    assert result.notes == [("1 row set aside: the result is missing (first in data row 2).", 1)]


def counted_from_one(rows, *columns):
    header, *body = rows
    shifted = [
        [int(cell) + 1 if name in columns else cell for name, cell in zip(header, row, strict=True)]
        for row in body
    ]
    return [header, *shifted]


def without_columns(rows, prefix):
    return [
        [cell for name, cell in zip(rows[0], row, strict=True) if not name.startswith(prefix)] for row in rows
    ]


@pytest.mark.parametrize("columns", [("pack_number", "pick_number"), ("pack_number",), ("pick_number",)])
def test_packs_and_picks_may_count_from_one(clean, columns):
    rows = counted_from_one(rows_of(clean), *columns)
    assert read(file_of(rows)) == read(clean)
    assert read(file_of(without_columns(rows, "pool_"))) == read(clean)


def test_a_file_that_lacks_its_first_packs_and_picks_still_counts_from_zero(clean):
    header, *body = rows_of(clean)
    pack = header.index("pack_number")
    later = [row for row in body if "0" not in row[pack : pack + 2]]
    expected = {place: pick for place, pick in read(clean).picks.items() if 1 not in place[1:3]}
    assert read(file_of([header, *later])).picks == expected


def test_a_file_that_counts_both_ways_is_refused(clean):
    rows = rows_of(clean)
    shifted = counted_from_one(rows, "pack_number", "pick_number")
    mixed = rows[: -SHAPE.turns] + shifted[-SHAPE.turns :]
    with pytest.raises(RefusedFileError, match="1 of its drafts count packs and picks from 1"):
        read(file_of(mixed))


def test_a_file_with_no_skill_columns_says_so(clean):
    [(note, _)] = read(file_of(without_columns(rows_of(clean), "user_"))).notes
    assert "no column user_n_games_bucket or user_game_win_rate_bucket" in note
