"""A home to load generated logs into, and to ask questions of."""

import datetime as dt
from contextlib import contextmanager
from dataclasses import fields, replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.demo.files import write_cards
from pipeline.demo.seventeenlands import Seat, write_drafts
from pipeline.home import Home
from pipeline.settings import Settings
from pipeline.stages.ingest import ingest, unload
from pipeline.task import despite_failure
from pipeline.warehouse.cohort import load_cohort, read_cards, read_selection
from pipeline.warehouse.database import open_release_database, open_warehouse
from pipeline.warehouse.release_database import write_release_database
from pipeline.warehouse.statistics import data_version, refresh_all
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


def drafters(count, seed, cards=60):
    """Seats that favour a pair, more or less loyally, among others who pick by quality and luck."""
    rng = np.random.default_rng(seed)
    quality = np.linspace(0, 4, cards)
    colors = np.array([card.colors for card in CARDS[:cards]])
    liking = np.array([np.isin(colors, list(pair)) for pair in rng.choice(PAIRS, count)]) * rng.uniform(
        0, 9, (count, 1)
    )
    packs = np.full((count, 3, 14, 14), NO_CARD, np.int16)
    odds = np.exp(-quality) / np.exp(-quality).sum()
    for pick in range(14):
        opened = rng.choice(cards, (count, 3, 14), p=odds)
        order = np.argsort(-(quality[opened] + rng.gumbel(size=opened.shape)))
        packs[:, :, pick, : 14 - pick] = np.take_along_axis(opened, order, 2)[..., pick:]
    packs = packs.reshape(count, 42, 14)
    scores = quality[packs] + liking[np.arange(count)[:, None, None], packs] + rng.gumbel(size=packs.shape)
    picks = np.take_along_axis(packs, np.where(packs == NO_CARD, -99, scores).argmax(2)[..., None], 2)[..., 0]
    return Drafts(USUAL, picks, packs, np.ones(picks.shape, bool), np.ones(count))


def without(drafts, turns, *, packs_only=False):
    picks = drafts.picks.copy()
    packs = drafts.packs.copy()
    packs[:, turns] = NO_CARD
    if not packs_only:
        picks[:, turns] = NO_CARD
    return replace(drafts, picks=picks, packs=packs)


class Warehouse:
    def __init__(self, folder):
        self.home = Home(folder)
        self.settings = Settings()
        self.home.raw.mkdir(parents=True)

    def configure(self, **tables):
        self.settings = Settings.model_validate(tables)

    def add(self, name, content):
        path = self.home.raw / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add_cards(self, cards=CARDS, name="cards.json"):
        write_cards(self.home.raw / name, cards)
        return self.home.raw / name

    def add_17lands(self, name, drafts, seats=None, set_code="GEN", event_type="PremierDraft"):
        seats = seats or [Seat(f"{name}{row:03}", dt.datetime(2025, 1, 1)) for row in range(len(drafts))]
        write_drafts(self.home.raw / f"{name}.csv", drafts, NAMES, seats, set_code, event_type)
        return self.home.raw / f"{name}.csv"

    def ingest(self, *paths, **options):
        return despite_failure(ingest, self.home, self.settings, paths, **options)

    def unload(self, *paths, undo=False):
        return unload(self.home, self.settings, paths, undo)

    def call(self, function, *arguments):
        with open_warehouse(self.home.warehouse) as connection:
            return function(connection, *arguments)

    def answers(self):
        """All that analysts and the fit can see, without the keys that depend on the order of loading."""
        tables = "cards picks sets unknown_cards card_stats pair_values pair_shares games card_games"
        queries = [f"FROM {table}" for table in tables.split()]
        queries += [f"SELECT * EXCLUDE (draft_key, set_key) FROM {table}" for table in ("drafts", "cohort")]
        with self.release() as release:
            found = {sql: release.sql(f"{sql} ORDER BY ALL").fetchall() for sql in queries}
        return {sql: [tuple(map(_comparable, row)) for row in rows] for sql, rows in found.items()}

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
            refresh_all(connection, self.settings)
            write_release_database(connection, path)
        with open_release_database(path) as connection:
            yield connection

    def data_version(self):
        self.call(refresh_all, self.settings)
        return self.call(data_version)

    def selection(self, set_code="GEN"):
        self.call(refresh_all, self.settings)
        cards = self.call(read_cards, set_code, self.settings)
        return self.call(read_selection, set_code, self.settings, cards)

    def cohort(self, set_code="GEN"):
        return self.call(load_cohort, self.selection(set_code))


def _comparable(value):
    if isinstance(value, float):
        return round(value, 7)
    return sorted(value) if isinstance(value, list) else value


def named(drafts, names):
    """Each turn's card and sorted pack, by name."""

    def named(pick, pack):
        taken = names[pick] if pick != NO_CARD else None
        return taken, sorted(names[card] for card in pack if card != NO_CARD)

    return [
        [named(pick, pack) for pick, pack in zip(picks, packs, strict=True)]
        for picks, packs in zip(drafts.picks, drafts.packs, strict=True)
    ]


def in_cohort(cohort):
    return named(cohort.drafts, [card.name for card in cohort.cards])
