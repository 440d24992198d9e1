"""A generated pod, written as Draftmancer's JSON log."""

import datetime as dt
import json
from collections.abc import Collection, Sequence

from pipeline.bots.drafts import Drafts
from tests.logs import indexes_taken, seat_picks

START = dt.datetime(2025, 1, 13, 18, 30)


def draftmancer_log(
    pod: Drafts,
    names: Sequence[str],
    set_code: str,
    bots: Collection[int] = (),
    version: str = "2.1",
    time: dt.datetime = START,
) -> str:
    """`pod` has a row for each seat, and `bots` lists the rows of bots. Version 2.0 numbers no picks."""
    keys = [f"card-{card}" for card in range(len(names))]
    seats = [[pick for pick in seat_picks(pod, row, keys) if pick.pack] for row in range(len(pod))]

    def pick_entry(pick):
        entry = {"pick": indexes_taken(pick), "burn": [], "booster": pick.pack}
        if version != "2.0":
            entry |= {"packNum": pick.pack_number - 1, "pickNum": pick.pick_number - 1}
        return entry

    users = {
        f"user-{row}": {
            "userName": f"Bot #{row}" if row in bots else f"Drafter{row}",
            "isBot": row in bots,
            "picks": [pick_entry(pick) for pick in picks],
        }
        for row, picks in enumerate(seats)
    }
    log = {
        "version": version,
        "type": "Draft",
        "sessionID": "table",
        "time": int(time.replace(tzinfo=dt.UTC).timestamp() * 1000),
        "setRestriction": [set_code.lower()],
        "boosters": [pick.pack for picks in seats for pick in picks if pick.pick_number == 1],
        "carddata": {
            key: {"name": name, "set": set_code.lower()} for key, name in zip(keys, names, strict=True)
        },
        "users": users,
    }
    return json.dumps(log, ensure_ascii=False, indent=1)
