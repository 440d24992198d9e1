"""A platform's tables, written from generated drafts."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet

from tests.logs import NAMES, seat_picks


def pick_rows(drafts, set_code="GEN", ids=None, names=NAMES, **facts):
    """A row for each card taken. Each of `facts` has a value for each draft."""
    ids = ids or [f"d{seat}" for seat in range(len(drafts))]
    return [
        {
            "set_code": set_code,
            "draft_id": draft_id,
            "pack_number": pick.pack_number,
            "pick_number": pick.pick_number,
            "card": card,
            "pack": list(pick.pack),
        }
        | {key: values[seat] for key, values in facts.items()}
        for seat, draft_id in enumerate(ids)
        for pick in seat_picks(drafts, seat, names)
        for card in pick.taken
    ]


def match_rows(account, results, **columns):
    """A row for each letter of `results`, which is W or L. Each of `columns` has a value for each match."""
    return [
        {"account_id": account, "is_win": result == "W"}
        | {key: values[match] for key, values in columns.items()}
        for match, result in enumerate(results)
    ]


def as_csv(rows, pack=json.dumps, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(row | {"pack": pack(row["pack"])} if "pack" in row else row for row in rows)
    return text.getvalue().encode()


def as_json_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def as_parquet(rows):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), stream)
    return stream.getvalue()
