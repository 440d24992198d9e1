"""One set's data, as the integer arrays that a calibration works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Flags, Floats
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import LEAST_MATCHED
from pipeline.decks.values import NO_DRAFT, PlayedDecks
from pipeline.errors import DraftcalError, NotEnoughDataError
from pipeline.settings import Settings
from pipeline.warehouse.database import Connection, content_key, query, registered, scalar
from pipeline.warehouse.rows import integers
from pipeline.warehouse.statistics import select_cohort
from pipeline.warehouse.transform import UNKNOWN_SET, cards_from

THIN_BELOW = 1000  # drafts
ROWS_AT_ONCE = 100_000
LARGEST_DECK = 48  # a bigger one is left out

_CODE = ("sql/snapshot/*", "pipeline/warehouse/snapshot.py", "pipeline/bots/drafts.py")
_NEWEST_DRAFT = "SELECT max(drafted_at) FROM admitted_drafts WHERE set_code = ? AND NOT is_against_bots"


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
    days: Floats  # when each was drafted, in days from 1970; NaN if that is not known
    cohort: Cohort
    is_cube: bool
    games_in_hand: NDArray[np.int64]  # (cards,); all 0 without game files
    wins_in_hand: NDArray[np.int64]
    played: PlayedDecks  # from game files, by all players
    newest_draft: datetime | None = None  # by a human, and not screened out; in the cohort or not

    @property
    def unknown_cards(self) -> tuple[str, ...]:
        """List the cards that no card file describes."""
        return tuple(card.name for card in self.cards if not card.is_known)

    @property
    def unknown_share(self) -> float:
        """Give the unknown cards' share of the picks."""
        is_unknown = np.array([not card.is_known for card in self.cards])
        picks = self.drafts.picks[self.drafts.picks != NO_CARD]
        return float(is_unknown[picks].mean()) if len(picks) else 0.0


def set_codes(connection: Connection) -> list[str]:
    """List the sets with drafts in their cohort, as of the last `select_cohort`."""
    sql = "SELECT set_code FROM sets WHERE skilled_drafts + other_drafts > 0 AND set_code <> ? ORDER BY ALL"
    return [code for (code,) in connection.execute(sql, [UNKNOWN_SET]).fetchall()]


def snapshot_key(connection: Connection, set_code: str, settings: Settings, has_priors: bool = False) -> str:
    """Give a key that changes whenever the set's snapshot would, without reading its picks."""
    select_cohort(connection, settings)
    hashes = connection.execute(
        query("snapshot/key"), {"set_code": set_code, "has_priors": has_priors}
    ).fetchall()
    newest = scalar(connection, _NEWEST_DRAFT, [set_code])
    return content_key(set_code, hashes, newest, settings.cohort.include_auto_picks, code=_CODE)


def load_snapshot(
    connection: Connection, set_code: str, settings: Settings, tabled: Sequence[str] = ()
) -> Snapshot:
    """Read a set's cards, cohort and played decks into arrays. The `tabled` names are of its cards too."""
    select_cohort(connection, settings)
    this_set = {"set_code": set_code}
    rows = connection.sql(query("snapshot/cards"), params=this_set).to_arrow_table()
    rows = _with_tabled_cards(connection, set_code, rows, tabled, settings.cards.aliases).sort_by("card")
    if not len(rows):
        known = ", ".join(set_codes(connection)) or "none"
        raise NotEnoughDataError(
            f"There are no drafts and no cards of the set {set_code} (sets with drafts: {known}). "
            "Add its logs or its card file with `draftcal ingest`."
        )
    cards = cards_from(rows)
    shape, cohort, is_cube = _summary(connection, set_code)
    members = connection.sql(query("snapshot/cohort"), params=this_set).to_arrow_table()
    indices = {card.name: index for index, card in enumerate(cards)}
    keys = members["draft_key"].to_pylist()
    drafts = drafts_as_arrays(connection, keys, shape, indices, settings.cohort.include_auto_picks)
    draft_ids = members["draft_id"].to_pylist()
    return Snapshot(
        set_code=set_code,
        cards=tuple(cards),
        drafts=replace(drafts, weights=np.array(members["weight"])),
        draft_ids=tuple(draft_ids),
        is_holdout=np.array(members["is_holdout"], bool),
        days=np.array(members["day"], float),
        cohort=cohort,
        is_cube=is_cube,
        games_in_hand=np.array(rows["games_in_hand"]),
        wins_in_hand=np.array(rows["wins_in_hand"]),
        played=decks_as_arrays(connection, set_code, draft_ids, indices),
        newest_draft=scalar(connection, _NEWEST_DRAFT, [set_code]),
    )


def _with_tabled_cards(
    connection: Connection, set_code: str, rows: pa.Table, names: Sequence[str], aliases: Mapping[str, str]
) -> pa.Table:
    """Add the named cards that the set lacks and some card file has, unless the names are of another set."""
    own = CardIndex(cards_from(rows), aliases)
    missing = [name for name in names if own.find(name) is None]
    if not missing or len(names) - len(missing) < LEAST_MATCHED * min(len(names), len(rows)):
        return rows
    listed = connection.execute(
        "SELECT card, max(full_name) FROM live_printings JOIN printing_cards USING (name) GROUP BY card ORDER BY card"
    )
    index = CardIndex(
        (Card(name, full_name=full_name or "") for name, full_name in listed.fetchall()), aliases
    )
    found = {index.names[c] for c in map(index.find, missing) if c is not None} - set(own.names)
    with registered(connection, "wanted", pa.table({"card": pa.array(sorted(found), pa.string())})):
        more = connection.sql(query("snapshot/listed_cards"), params={"set_code": set_code}).to_arrow_table()
    return pa.concat_tables([rows, more], promote_options="permissive")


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
    return "1 draft" if count == 1 else f"{count:,} drafts"


def drafts_as_arrays(
    connection: Connection,
    draft_keys: Sequence[int],
    shape: DraftShape,
    indices: Mapping[str, int],
    include_auto_picks: bool,
) -> Drafts:
    """Read the drafts, in the order given, with each card as its entry in `indices`, and with weights of 1.

    Packs are sorted, because some logs list the card taken first. A pack that is too big for the shape,
    or lacks the card taken from it, counts as unseen.
    """
    if len(indices) > np.iinfo(np.int16).max:
        raise DraftcalError(f"One set has {len(indices):,} different cards. Check its logs for damage.")
    index_of = _index_of_spellings(connection, indices)
    picks = np.full((len(draft_keys), shape.turns), NO_CARD, np.int16)
    packs = np.full((*picks.shape, shape.pack_size), NO_CARD, np.int16)
    is_choice = np.ones(picks.shape, bool)
    wanted = pa.table({"draft_key": pa.array(draft_keys, pa.int32()), "row": np.arange(len(draft_keys))})
    with registered(connection, "wanted", wanted):
        for batch in connection.sql(query("snapshot/picks")).to_arrow_reader(ROWS_AT_ONCE):
            turns, fits = _turns(batch, shape)
            batch = batch if fits.all() else batch.filter(fits)
            where = batch["row"].to_numpy(), turns[fits]
            picks[where] = index_of[batch["spelling_id"].to_numpy()]
            packs[where] = _padded(batch["pack_spellings"], index_of, shape.pack_size)
            is_choice[where] = include_auto_picks | ~batch["is_auto_pick"].to_numpy(zero_copy_only=False)
    for turn in range(shape.turns):
        earlier = turn % shape.cards_per_round % shape.cards_per_pick
        is_choice[:, turn] &= _settle(packs[:, turn], picks[:, turn], picks[:, turn - earlier : turn])
    return Drafts(shape, picks, packs, is_choice, np.ones(len(picks)))


def decks_as_arrays(
    connection: Connection, set_code: str, draft_ids: Sequence[str], indices: Mapping[str, int]
) -> PlayedDecks:
    """Read the decks of the set's game files, each tied to its draft if that is among `draft_ids`."""
    rows = connection.sql(query("snapshot/decks"), params={"set_code": set_code}).to_arrow_table()
    decks, row_of = rows["deck"].combine_chunks(), {draft_id: row for row, draft_id in enumerate(draft_ids)}
    width = min(integers(decks.value_lengths()).max(initial=0), LARGEST_DECK)
    played = PlayedDecks(
        cards=np.sort(_padded(decks, _index_of_spellings(connection, indices), width))[:, ::-1],
        **{key: rows[key].to_numpy() for key in ("games", "wins", "event")},
        **{key: rows[key].to_numpy().astype(float) for key in ("pilot_games", "pilot_win_rate")},
        draft=np.array(
            [row_of.get(draft_id, NO_DRAFT) for draft_id in rows["draft_id"].to_pylist()], np.int64
        ),
    )
    return played[(played.cards != NO_CARD).any(1)]


def _index_of_spellings(connection: Connection, indices: Mapping[str, int]) -> Cards:
    names = connection.execute("SELECT card FROM spelling_cards ORDER BY spelling_id").fetchall()
    return np.array([NO_CARD] + [indices.get(name, NO_CARD) for (name,) in names], np.int16)


def _turns(batch: pa.RecordBatch, shape: DraftShape) -> tuple[np.ndarray, Flags]:
    pack, pick, position = (integers(batch[key]) - 1 for key in ("pack_number", "pick_number", "position"))
    in_round = pick * shape.cards_per_pick + position
    fits = (pack >= 0) & (pack < shape.rounds) & (in_round >= 0) & (in_round < shape.cards_per_round)
    return pack * shape.cards_per_round + in_round, fits


def _padded(lists: pa.ListArray, index_of: Cards, width: int) -> Cards:
    lengths = integers(lists.value_lengths())
    fits = lengths <= width
    padded = np.full((len(lists), width), NO_CARD, np.int16)
    cards = index_of[lists.flatten().to_numpy()]
    padded[np.arange(width) < (lengths * fits)[:, None]] = cards[np.repeat(fits, lengths)]
    return padded


def _settle(packs: Cards, taken: Cards, already_taken: Cards) -> Flags:
    """Take out what the same pick took before, sort, and tell which packs hold the card taken."""
    for card in already_taken.T:
        is_copy = packs == card[:, None]
        rows = np.flatnonzero(is_copy.any(axis=1))
        packs[rows, is_copy[rows].argmax(axis=1)] = NO_CARD
    holds_it = (packs == taken[:, None]).any(axis=1) & (taken != NO_CARD)
    packs[~holds_it] = NO_CARD
    packs.view(np.uint16).sort(axis=1)  # NO_CARD is then the greatest
    return holds_it
