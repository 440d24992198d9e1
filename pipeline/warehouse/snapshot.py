"""One set's data, as a calibration reads it. Reading needs no database, so workers can be anywhere."""

import hashlib
import pickle
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape, Flags
from pipeline.cards.card import Card
from pipeline.decks.values import PlayedDecks
from pipeline.errors import NotEnoughDataError
from pipeline.settings import Settings
from pipeline.warehouse.arrays import decks_as_arrays, drafts_as_arrays
from pipeline.warehouse.database import Connection, content_key, query, scalar
from pipeline.warehouse.statistics import select_cohort
from pipeline.warehouse.transform import UNKNOWN_SET, cards_from

THIN_BELOW = 1000  # drafts

_FILE = "snapshot.pickle"
_CODE = ("sql/snapshot/*", "pipeline/warehouse/snapshot.py", "pipeline/warehouse/arrays.py")


@dataclass(frozen=True)
class Cohort:
    """What a set's cohort is made of, in drafts."""

    skilled: int = 0
    other: int = 0
    other_weight: float = 0.0
    left_out_for_shape: int = 0
    sources: tuple[str, ...] = ()

    @property
    def is_thin(self) -> bool:
        return self.skilled + self.other * self.other_weight < THIN_BELOW

    @property
    def description(self) -> str:
        if not self.skilled + self.other:
            return "No drafts pass the cohort's filters."
        sources = " and ".join("MTGO" if source == "mtgo" else source.title() for source in self.sources)
        text = f"{_drafts(self.skilled)} by skilled drafters" if self.skilled else ""
        if self.other:
            others = f"{_drafts(self.other)} by drafters of lower or unknown skill"
            text += f" and {others} (weight {self.other_weight:.3g})" if text else f"{others}, all counted"
        text += f", in the format of {sources}"  # no claim of origin: the demo writes such files too
        if self.left_out_for_shape:
            text += f", leaving out {self.left_out_for_shape:,} of another shape"
        if self.is_thin:
            text += f"; this is thin, as ratings need about {THIN_BELOW:,} drafts to settle"
        return f"{text}."


@dataclass(frozen=True)
class Snapshot:
    set_code: str
    cards: tuple[Card, ...]  # by name
    drafts: Drafts  # the cohort's, hold-out included, in the order of `draft_ids`
    draft_ids: tuple[str, ...]
    is_holdout: Flags
    cohort: Cohort
    is_cube: bool
    games_in_hand: NDArray[np.int64]  # (cards,); all 0 without game files
    wins_in_hand: NDArray[np.int64]
    played: PlayedDecks  # from game files, by all players
    newest_draft: datetime | None = None  # by a human, and not screened out; in the cohort or not

    @property
    def unknown_cards(self) -> tuple[str, ...]:
        """The cards that no card file describes."""
        return tuple(card.name for card in self.cards if not card.is_known)

    @property
    def unknown_share(self) -> float:
        """Their share of the picks."""
        is_unknown = np.array([not card.is_known for card in self.cards])
        picks = self.drafts.picks[self.drafts.picks != NO_CARD]
        return float(is_unknown[picks].mean()) if len(picks) else 0.0


def set_codes(connection: Connection) -> list[str]:
    """List the sets with drafts in their cohort, as of the last `select_cohort`."""
    sql = "SELECT set_code FROM sets WHERE skilled_drafts + other_drafts > 0 AND set_code <> ? ORDER BY ALL"
    return [code for (code,) in connection.execute(sql, [UNKNOWN_SET]).fetchall()]


def snapshot_key(connection: Connection, set_code: str, settings: Settings) -> str:
    """Give a key that changes whenever the set's snapshot would, without reading its picks."""
    select_cohort(connection, settings)
    hashes = connection.execute(query("snapshot/key"), {"set_code": set_code}).fetchall()
    return content_key(set_code, hashes, settings.cohort.include_auto_picks, code=_CODE)


def load_snapshot(connection: Connection, set_code: str, settings: Settings) -> Snapshot:
    """Read a set's cards, cohort and played decks into arrays."""
    select_cohort(connection, settings)
    this_set = {"set_code": set_code}
    rows = connection.sql(query("snapshot/cards"), params=this_set).to_arrow_table().sort_by("card")
    if not len(rows):
        known = ", ".join(set_codes(connection)) or "none"
        raise NotEnoughDataError(
            f"There are no drafts and no cards of the set {set_code} (sets with drafts: {known}). "
            "Add its logs or its card file with `draftcal ingest`."
        )
    cards = cards_from(rows)
    shape, cohort, is_cube = _summary(connection, set_code)
    members = connection.sql(query("snapshot/cohort"), params=this_set).to_arrow_table()
    places = {card.name: place for place, card in enumerate(cards)}
    keys = members["draft_key"].to_pylist()
    drafts = drafts_as_arrays(connection, keys, shape, places, settings.cohort.include_auto_picks)
    draft_ids = members["draft_id"].to_pylist()
    newest = "SELECT max(drafted_at) FROM admitted_drafts WHERE set_code = ? AND NOT is_against_bots"
    return Snapshot(
        set_code=set_code,
        cards=tuple(cards),
        drafts=replace(drafts, weights=np.array(members["weight"])),
        draft_ids=tuple(draft_ids),
        is_holdout=np.array(members["is_holdout"], bool),
        cohort=cohort,
        is_cube=is_cube,
        games_in_hand=np.array(rows["games_in_hand"]),
        wins_in_hand=np.array(rows["wins_in_hand"]),
        played=decks_as_arrays(connection, set_code, draft_ids, places),
        newest_draft=scalar(connection, newest, [set_code]),
    )


def write_snapshot(connection: Connection, set_code: str, settings: Settings, folder: Path) -> str:
    """Replace the snapshot in `folder` in one step, and give a hash of it."""
    stored = pickle.dumps(load_snapshot(connection, set_code, settings))
    with atomic_write(folder / _FILE) as path:
        path.write_bytes(stored)
    return hashlib.sha256(stored).hexdigest()


def read_snapshot(folder: Path) -> Snapshot:
    return pickle.loads((folder / _FILE).read_bytes())


def _summary(connection: Connection, set_code: str) -> tuple[DraftShape, Cohort, bool]:
    rows = connection.sql("FROM sets WHERE set_code = ?", params=[set_code]).to_arrow_table().to_pylist()
    if not rows:
        return DraftShape(), Cohort(), False
    row = rows[0]
    shape = DraftShape(
        **{field.name: row[field.name] for field in fields(DraftShape) if row[field.name] is not None}
    )
    counts = (row[key] for key in ("skilled_drafts", "other_drafts", "other_weight", "odd_shaped_drafts"))
    sources = tuple(row["sources"].split(", ")) if row["sources"] else ()
    return shape, replace(Cohort(*counts), sources=sources), row["is_cube"]


def _drafts(count: int) -> str:
    return f"{count:,} draft{'s' * (count != 1)}"
