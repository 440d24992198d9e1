"""A set's stored cohort is read again when its own data changes, and only then."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from pipeline.demo.seventeenlands import Seat
from pipeline.fingerprint import fingerprint
from pipeline.stages import cohort as stage
from tests.game_files import Games, write_games
from tests.logs import NAMES
from tests.warehouses import CARDS, Warehouse, drafters, without

pytestmark = pytest.mark.slow

FIRST = drafters(6, seed=0)
UNSCREENED = {"screening": {"enabled": False}}


def add_game(warehouse, set_code, name="games.csv", last_card=1):
    deck = np.array([[0, last_card]], np.int16)
    games = Games(np.zeros(1, int), np.array([True]), deck, deck[:, :1], deck[:, :1])
    seat = Seat(f"{set_code} player", dt.datetime(2025, 1, 1))
    write_games(warehouse.home.raw / name, games, NAMES, [seat], set_code)


def redate(warehouse):
    seats = [Seat(f"first{row:03}", dt.datetime(2024, 6, 1)) for row in range(len(FIRST))]
    warehouse.add_17lands("first", FIRST, seats)


CHANGES = {
    "another set's drafts": (lambda w: w.add_17lands("more", drafters(2, seed=2), set_code="OTH"), {"OTH"}),
    "another set's games": (lambda w: add_game(w, "OTH", "other games.csv"), {"OTH"}),
    "a corrected pick": (lambda w: w.add_17lands("first", without(FIRST, [40])), {"GEN"}),
    "a corrected date": (redate, {"GEN"}),
    "a corrected deck": (lambda w: add_game(w, "GEN", last_card=2), {"GEN"}),
    "a card's facts": (lambda w: w.add_cards([replace(CARDS[0], rarity="rare"), *CARDS[1:]]), {"GEN", "OTH"}),
    "its filter": (
        lambda w: w.configure(**UNSCREENED, sets={"OTH": {"cohort": {"include_auto_picks": True}}}),
        {"OTH"},
    ),
}


def test_only_the_sets_whose_data_changed_are_read_again(tmp_path, monkeypatch):
    warehouse = Warehouse(tmp_path)
    warehouse.configure(**UNSCREENED)
    warehouse.add_cards()
    warehouse.add_17lands("first", FIRST)
    warehouse.add_17lands("other", drafters(6, seed=1), set_code="OTH")
    add_game(warehouse, "GEN")
    read = set()
    load_cohort = stage.load_cohort

    def noting(connection, selection):
        read.add(selection.set_code)
        return load_cohort(connection, selection)

    def select():
        read.clear()
        warehouse.ingest()
        return warehouse.call(stage.select_cohort, warehouse.home, warehouse.settings, ())

    monkeypatch.setattr(stage, "load_cohort", noting)
    select()
    for name, (change, expected) in CHANGES.items():
        change(warehouse)
        sets = select()
        assert read == expected, name
    for set_code, data in sets.items():
        assert data.cohort.digest == fingerprint(warehouse.cohort(set_code))
