"""Reading a platform's tables of picks and matches."""

import datetime as dt
import json
import random
import re
from itertools import pairwise

import duckdb
import numpy as np
import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.errors import RefusedFileError
from tests.logs import NAMES, random_pod, read_log
from tests.pick_tables import as_csv, as_json_lines, as_parquet, match_rows, pick_rows

ODD_NAMES = ('Kai, "the Bold"', "Yew's", "Back\\slash", "{Brace} [Bracket]", "+2 Mace", "Plain", *NAMES[:30])
SHAPE = DraftShape(pack_size=8, pod_size=2)
ROWS = pick_rows(random_pod(SHAPE, cards=len(ODD_NAMES)), names=ODD_NAMES)
PICK_TWO = pick_rows(random_pod(DraftShape(pack_size=9, pod_size=4, cards_per_pick=2), seed=1))
TIME = dt.datetime(2025, 3, 14, 18, 30)


def rows_of(log):
    """The log's picks as a table's rows, in the order of the draft."""
    names = {row["card"]: row["spelling"] for row in log["spellings"]}
    drafts = {row["draft"]: row for row in log["drafts"]}

    def place(pick):
        return drafts[pick["draft"]]["source_id"], pick["pack_number"], pick["pick_number"], pick["position"]

    return [
        {
            "set_code": drafts[pick["draft"]]["set_code"],
            "draft_id": drafts[pick["draft"]]["source_id"],
            "pack_number": pick["pack_number"],
            "pick_number": pick["pick_number"],
            "card": names[pick["card"]],
            "pack": [names[card] for card in pick["pack"]],
        }
        for pick in sorted(log["picks"], key=place)
    ]


def changed(rows, place, **cells):
    return [row | cells if number == place else row for number, row in enumerate(rows, 1)]


def shifted(rows, **shifts):
    return [row | {key: row[key] + shift for key, shift in shifts.items()} for row in rows]


def postgres_array(names):
    def element(name):
        return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"' if re.search(r'[\s,{}"\\]', name) else name

    return "{" + ",".join(map(element, names)) + "}"


def duckdb_list(names):
    return duckdb.execute("SELECT ?::VARCHAR", [names]).fetchone()[0]


def from_a_spreadsheet(rows):
    header, body = as_csv(rows, delimiter=";").decode().split("\r\n", 1)
    return f"Our picks\n{header.title().replace('_', ' ')}\r\n{body}  \n;;;\n".encode("utf-16")


@pytest.mark.parametrize(
    "write",
    [
        as_parquet,
        as_json_lines,
        as_csv,
        from_a_spreadsheet,
        lambda rows: json.dumps(rows, indent=2).encode(),
        lambda rows: as_csv(rows, postgres_array),
        lambda rows: as_csv(rows, duckdb_list),
        lambda rows: as_csv(rows, repr),
        lambda rows: as_csv(rows, lambda names: str(np.array(names, object))),
        lambda rows: as_csv(rows) + as_csv(rows[:9]),
        lambda rows: as_csv(shifted(rows, pack_number=-1, pick_number=-1)),
        lambda rows: as_csv(shifted(rows, pick_number=-1.0)),
    ],
)
def test_a_table_gives_its_picks_however_it_is_written_and_in_any_order(write):
    log = read_log(write(random.Random(0).sample(ROWS, len(ROWS))))
    assert rows_of(log) == ROWS
    assert {draft["source"] for draft in log["drafts"]} == {"table"}
    assert {draft["pack_size"] for draft in log["drafts"]} == {8}


def without_cards_taken(rows):
    """Give the second card of each turn the pack that the first left."""
    found = []
    for before, row in zip([{}, *rows], rows, strict=False):
        pack = list(row["pack"])
        if before.get("pack") == pack and before["draft_id"] == row["draft_id"]:
            pack.remove(before["card"])
        found.append(row | {"pack": pack})
    return found


def numbered_by_card(rows):
    return [row | {"pick_number": number % 9 + 1} for number, row in enumerate(rows)]


@pytest.mark.parametrize(
    "rows",
    [
        PICK_TWO,
        PICK_TWO * 2,
        without_cards_taken(PICK_TWO)[::-1],
        [row | {"position": number % 9 % 2 + 1} for number, row in enumerate(PICK_TWO)][::-1],
        numbered_by_card(PICK_TWO),
        numbered_by_card(without_cards_taken(PICK_TWO)),
    ],
)
def test_pick_two_is_read_in_each_way_that_it_can_be_written(rows):
    assert any(one == other for one, other in pairwise(PICK_TWO))  # two copies at once
    log = read_log(as_json_lines(rows))
    assert rows_of(log) == PICK_TWO
    assert {(draft["cards_per_pick"], draft["pack_size"]) for draft in log["drafts"]} == {(2, 9)}


def test_times_and_truth_values_are_read_as_databases_and_spreadsheets_write_them():
    times = ["2025-03-14 20:30:00+02", "2025-03-14T18:30:00.000Z", "3/14/2025 18:30", "45730.770833333"]
    times += ["1741977000", "1741977000000", "1741977000000000000", "14.03.2025 18:30"]
    flags = ["t", "f", "TRUE", "False", "1.0", "0", "yes", "N"]
    rows = [
        {"account_id": "a", "is_win": flag, "played_at": time}
        for flag, time in zip(flags, times, strict=True)
    ]
    matches = read_log(as_csv(rows))["account_matches"]
    assert [match["is_win"] for match in matches] == [True, False] * 4
    assert {match["played_at"] for match in matches} == {TIME}

    zoned = TIME.replace(tzinfo=dt.UTC).astimezone(dt.timezone(dt.timedelta(hours=9)))
    (match,) = read_log(as_parquet(match_rows("a", "W", played_at=[zoned])))["account_matches"]
    assert match["played_at"] == TIME


def test_an_id_is_the_same_as_a_number_and_as_text_but_keeps_its_zeros():
    def account(write, value):
        return read_log(write(match_rows(value, "W")))["account_matches"][0]["account"]

    seven = account(as_csv, "7")
    assert account(as_parquet, 7) == seven
    assert account(as_parquet, 7.0) == seven
    assert account(as_json_lines, 7) == seven
    assert account(as_csv, "007") != seven
    assert account(as_json_lines, 2**64) != account(as_json_lines, 2**64 + 1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"card": "Absent"}, "card is not in pack"),
        ({"pick_number": "two"}, "pick_number is not a whole number"),
        ({"pick_number": 40}, "pack is too large for its pick_number"),
        ({"pack": "Plain|Yew's"}, "pack is not a JSON or Postgres array"),
        ({"draft_id": None}, "draft_id is empty"),
        ({"is_against_bots": "maybe"}, "is_against_bots is not true or false"),
    ],
)
def test_a_wrong_row_is_named_and_the_others_are_kept(cells, cause):
    log = read_log(as_json_lines(changed(ROWS, 5, **cells)))
    assert rows_of(log) == ROWS[:4] + ROWS[5:]
    (note,) = log["notes"]
    assert re.fullmatch(rf"1 row set aside: {cause}.* \(first in data row 5\)\.", note["message"])


OWNED = [row | {"account_id": "secret"} for row in ROWS]
RIVAL = OWNED[0] | {"card": next(card for card in ROWS[0]["pack"] if card != ROWS[0]["card"])}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv(OWNED).replace(b",pack,", b",booster,"), "no column pack"),
        (as_csv(OWNED).replace(b"account_id", b"card"), "the column card twice"),
        (as_csv(OWNED[:2]) + b"GEN,secret\r\n", "line 4 has more or fewer cells"),
        (as_json_lines(OWNED[:2]) + b'{"account_id": "secret', "line 3 is not one whole JSON object"),
        (as_parquet(OWNED)[:-20], "Parquet file is damaged"),
        (as_csv([*OWNED, RIVAL]), "data rows 1 and 49 give different cards"),
        (
            as_csv([row | {"draft_id": "pod"} for row in OWNED]),
            "data rows 1 and 25 give different cards or packs",
        ),
        (as_csv(changed(OWNED, 7, account_id="secret 2")), "data rows 1 and 7 .* differ in account_id"),
        (
            as_csv(shifted(OWNED[:24], pack_number=-1) + OWNED[24:]),
            "pack_number counts from 0 in data row 1,",
        ),
        (as_csv(changed(OWNED, 3, pick_number=0)), "pick_number counts from 0 in data row 3,"),
        (as_csv(OWNED, "|".join), "48 of its 48 rows are wrong, mostly because pack is not"),
        (
            as_csv(match_rows("1.23457E+15", "W")),
            r"account_id is not .* all its digits \(first in data row 1\)",
        ),
        (b"account_id,is_win\nsecret,t\nt,secret\n", r"is_win is not true or false.*data row 2"),
        (b"account_id,match_id,won\nsecret,1,t\n", "no column is_win"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_place_and_no_account(content, message):
    with pytest.raises(RefusedFileError, match=message) as refusal:
        read_log(content)
    assert "secret" not in str(refusal.value)


def test_names_whose_commas_were_not_quoted_are_refused():
    rows = pick_rows(random_pod(SHAPE, cards=12))
    with pytest.raises(RefusedFileError, match="'Ash, the Baker' in parts"):
        read_log(as_csv(rows, lambda names: "{" + ",".join(names) + "}"))
