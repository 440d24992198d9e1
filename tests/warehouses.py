"""A home to load generated logs into, and to ask questions of."""

import datetime as dt
from contextlib import contextmanager
from dataclasses import fields, replace

import numpy as np

from pipeline.bots.drafts import NO_CARD
from pipeline.cards.card import COLORS, Card
from pipeline.demo.files import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.settings import Settings
from pipeline.stages.ingest import ingest
from pipeline.warehouse.database import open_release_database, open_warehouse
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.snapshot import load_snapshot, snapshot_key
from tests.logs import IDS, NAMES, USUAL, random_pod

CARDS = [
    Card(name, "common", color, f"{{1}}{{{color}}}", 2, "Creature", printing_set="GEN")
    for name, color in zip(NAMES, COLORS * len(NAMES), strict=False)
]
ARENA_TABLE = "id,expansion,name,rarity,color_identity,mana_value,types,is_booster\n" + "".join(
    f'{arena_id},GEN,"{card.name}",common,{card.colors},2,Creature,True\n'
    for arena_id, card in zip(IDS, CARDS, strict=True)
)


def random_pods(count, shape=USUAL, seed=0, cards=None):
    pods = [random_pod(shape, seed + number, cards or len(NAMES)) for number in range(count)]
    arrays = [field.name for field in fields(pods[0])[1:]]
    return replace(pods[0], **{key: np.concatenate([getattr(pod, key) for pod in pods]) for key in arrays})


def without(drafts, turns, *, packs_only=False):
    picks, packs = drafts.picks.copy(), drafts.packs.copy()
    packs[:, turns] = NO_CARD
    if not packs_only:
        picks[:, turns] = NO_CARD
    return replace(drafts, picks=picks, packs=packs)


class Warehouse:
    def __init__(self, folder):
        self.home, self.settings = Home(folder), Settings()
        self.home.raw.mkdir(parents=True)

    def configure(self, **tables):
        self.settings = Settings.model_validate(tables)

    def add(self, name, content):
        path = self.home.raw / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add_cards(self, cards=CARDS, name="cards.json"):
        write_cards(self.home.raw / name, cards)

    def add_17lands(self, name, drafts, seats=None, set_code="GEN", event_type="PremierDraft"):
        seats = seats or [Seat(f"{name}{row:03}", dt.datetime(2025, 1, 1)) for row in range(len(drafts))]
        write_drafts(self.home.raw / f"{name}.csv", drafts, NAMES, seats, set_code, event_type)

    def ingest(self, *paths, **options):
        return ingest(self.home, self.settings, paths, **options)

    def rows(self, sql):
        with open_warehouse(self.home.warehouse) as connection:
            return connection.execute(sql).fetchall()

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    @contextmanager
    def release(self):
        path = self.home.processed / "analysts.duckdb"
        path.unlink(missing_ok=True)
        with open_warehouse(self.home.warehouse) as connection:
            write_release_database(connection, self.settings, path)
        with open_release_database(path) as connection:
            yield connection

    def snapshot(self, set_code="GEN"):
        with open_warehouse(self.home.warehouse) as connection:
            return load_snapshot(connection, set_code, self.settings)

    def snapshot_key(self, set_code="GEN"):
        with open_warehouse(self.home.warehouse) as connection:
            return snapshot_key(connection, set_code, self.settings)


def named(drafts, names):
    """Each turn's card and sorted pack, by name."""
    return [
        [
            (
                names[pick] if pick != NO_CARD else None,
                sorted(names[card] for card in pack if card != NO_CARD),
            )
            for pick, pack in zip(picks, packs, strict=True)
        ]
        for picks, packs in zip(drafts.picks, drafts.packs, strict=True)
    ]


def in_snapshot(snapshot):
    return named(snapshot.drafts, [card.name for card in snapshot.cards])
