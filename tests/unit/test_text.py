import datetime as dt
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import RefusedFileError
from pipeline.text.decode import SAMPLE_BYTES, decode, lines, read_text
from pipeline.text.nested import MAX_DEPTH, json_within, load_json
from pipeline.text.table import MAX_COLUMNS, has_columns, plain_cell, read_table, safe_cell
from pipeline.text.values import is_day_first, parse_flag, parse_number, parse_time, parse_whole

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_encoding_and_line_end_gives_the_same_text(encoding, end):
    text = "Séance\nÆther’s Lim-Dûl\n" * 9 + "last"
    data = text.replace("\n", end).encode(encoding)
    assert decode(data) == read_text(io.BytesIO(data)) == text
    assert list(lines(io.BytesIO(data))) == text.split("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["Lim-Dûl", "Æther", "1 Séance", "Yew’s Gift", "Déjà Vu", "1 Oak"])
@pytest.mark.parametrize("lines_before", [0, 30_000])
def test_a_lone_accent_is_read_in_a_tiny_file_and_far_into_a_long_one(encoding, name, lines_before):
    text = "Plain Card\n" * lines_before + name
    assert decode(text.encode(encoding)) == text
    assert list(lines(io.BytesIO(text.encode(encoding)))) == text.split("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_does_not_depend_on_where_the_sample_ends(encoding, monkeypatch):
    monkeypatch.setattr("pipeline.text.decode.SAMPLE_BYTES", 1000)
    for padding in range(8):
        text = "x" * padding + "a — é" * 500
        assert list(lines(io.BytesIO(text.encode(encoding)))) == [text]


@seeded
@given(st.lists(st.sampled_from([b"\r", b"\n", b"ab", "é".encode(), b"\xe9", b"\x81"])).map(b"".join))
def test_lines_are_those_of_the_whole_text(data):
    assert list(lines(io.BytesIO(data))) == decode(data).splitlines()


def test_a_stray_byte_costs_a_text_that_is_marked_as_utf8_only_that_byte():
    data = "Event Bō\nAnn".encode("utf-8-sig") + b"\xe9 and Bo"
    assert list(lines(io.BytesIO(data))) == ["Event Bō", "Ann\ufffd and Bo"]


def test_a_whole_text_is_judged_by_all_its_bytes():
    text = "x" * SAMPLE_BYTES + "Séance"
    assert decode(text.encode("cp1252")) == text


def test_utf8_is_read_after_more_ascii_than_the_sample_holds():
    text = "x" * SAMPLE_BYTES + "Séance Bō"
    assert decode(text.encode()) == text
    assert list(lines(io.BytesIO(text.encode()))) == [text]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_that_is_cut_inside_a_letter_loses_only_that_letter(encoding):
    assert decode("Séance\nOak".encode(encoding)[:-1]) == "Séance\nOa\ufffd"


def test_an_endless_line_is_refused_without_reading_on():
    stream = io.BytesIO("Séance\n".encode() + b"x" * 10_000_000)
    stream.close = lambda: None
    with pytest.raises(RefusedFileError, match="longer than the limit of 1,000 bytes"):
        list(lines(stream, max_line=1000))
    assert stream.tell() < 200_000


def test_a_file_over_the_limit_is_refused():
    with pytest.raises(RefusedFileError, match="larger than 10 bytes"):
        read_text(io.BytesIO(b"x" * 11), limit=10)


@pytest.mark.parametrize(
    "text",
    [
        'name,mana value\n"Ash, Baker",2.5\nOak,\n',
        "sep=;\nMy cards;\n;\nNAME;Mana_Value \nAsh, Baker;2,5\n;\nOak\n;;\n",
        "```\nName\tMana-Value\t\nAsh, Baker\t2.5\t\n  \nOak\t\t\n```",
        "name,mana value\nAsh, Baker,2.5,\nName,Mana Value\nOak,\nTotal,2.5",
        'mana value, name\n2.5, "Ash, Baker"\n, Oak',
    ],
)
def test_a_table_reads_the_same_after_a_spreadsheet(text):
    table = read_table(text, has_columns("name", "mana_value"))
    found = [(row.cells["name"], parse_number(row.cells["mana_value"])) for row in table.rows]
    assert found == [("Ash, Baker", 2.5), ("Oak", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title\nname,grade\nOak,1\nAsh,2,5\n", "line 4 has 3 cells"),
        ('name,grade\n"Oak,1\nAsh,2\n', "line 2 .* never closed"),
        ("name" + ",x" * MAX_COLUMNS, "20,001 columns"),
    ],
    ids=["long row", "open quote", "wide"],
)
def test_a_damaged_table_is_refused_by_cause(text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_table(text, has_columns("name"))


def test_a_table_without_the_header_is_none():
    assert read_table("a,b\n1,2\n", has_columns("name")) is None


def test_numbers_are_read_in_any_locale():
    texts = ["0,62", "62%", " 6.2E-1", "０．６２", "1.234,5", "1,234.5", "1 234,5", "−2"]
    assert list(map(parse_number, texts)) == [0.62] * 4 + [1234.5] * 3 + [-2]
    assert {parse_number(text) for text in ["", "nan", "inf", "1e999", "about 3", "1_0", "1,2,3"]} == {None}
    assert list(map(parse_whole, ["12.0", "1,000", "1.000", "1e3", "1.5"])) == [12, 1000, 1000, 1000, None]
    assert list(map(parse_flag, ["TRUE", "False", "1.0", "0", "2"])) == [True, False, True, False, None]


@pytest.mark.parametrize(
    "text",
    [
        "2016-08-14 18:29:40",
        "2016-08-14T20:29:40+02:00",
        "8/14/16 6:29:40 PM",
        "14/08/2016 6:29:40 p.m.",
        "14.08.2016 18.29.40",
        "14. 8. 2016 18:29:40",
        "14-08-2016 18:29:40",
        "2016/8/14 下午 06:29:40",
        "2016年8月14日 18:29:40",
        "14-Aug-16 18:29:40",
        "Sun, 14 Aug 2016 18:29:40 GMT",
        "20160814_182940",
        "42596,7706018",
    ],
)
def test_a_time_is_read_in_any_spelling(text):
    assert parse_time(text) == dt.datetime(2016, 8, 14, 18, 29, 40)


def test_an_ambiguous_date_is_settled_by_its_neighbours_and_never_guessed():
    assert parse_time("01/02/2024") is None
    assert parse_time("02/02/2024") == dt.datetime(2024, 2, 2)
    assert parse_time("01/02/2024", is_day_first(["01/02/2024", "13/02/2024"])) == dt.datetime(2024, 2, 1)
    assert parse_time("01/02/2024", is_day_first(["2/13/2024"])) == dt.datetime(2024, 1, 2)
    assert parse_time("2024/01/02", day_first=True) == dt.datetime(2024, 1, 2)


@pytest.mark.parametrize("text", ["", "7", "18:29", "May", "soon", "1e300", "31/31/2024"])
def test_what_is_not_a_whole_date_is_none(text):
    assert parse_time(text) is None


@seeded
@given(st.text("0123456789/.-:+ TZPMaug", max_size=30))
def test_no_text_crashes_the_date_parser(text):
    assert isinstance(parse_time(text, day_first=True), dt.datetime | None)


def test_json_nesting_is_limited_but_brackets_in_strings_are_not_nesting():
    assert load_json("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert load_json('["\\"' + "[" * 500 + '", ""]') == ['"' + "[" * 500, ""]
    with pytest.raises(RefusedFileError, match="nested more than"):
        load_json('{"a":' * 100_000)


@pytest.mark.parametrize(("text", "cause"), [('{"a": [1', "cut off"), ('{"a" 1}', "damaged .* column 6")])
def test_bad_json_is_refused_by_cause(text, cause):
    with pytest.raises(RefusedFileError, match=cause):
        load_json(text)


def test_json_is_found_inside_a_line():
    assert json_within('==> {"a": 1} and more', 4) == {"a": 1}
    assert json_within("==> {oops", 4) is None


def test_a_formula_is_written_as_text_and_reads_back():
    assert [safe_cell(cell) for cell in ["=1+1", "+2 Mace", " @x"]] == ["'=1+1", "'+2 Mace", "' @x"]
    assert [safe_cell(cell) for cell in ["Oak", "-1.5", -1.5, None]] == ["Oak", "-1.5", -1.5, None]
    assert plain_cell(safe_cell("+2 Mace")) == "+2 Mace"
