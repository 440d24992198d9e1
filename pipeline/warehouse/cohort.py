"""One set's data, as the integer arrays that a calibration works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Flags, Floats
from pipeline.bots.kernels import slices
from pipeline.calibration.accuracy import on_cards
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import LEAST_MATCHED
from pipeline.decks.values import NO_DRAFT, PlayedDecks
from pipeline.errors import DraftcalError, NotEnoughDataError
from pipeline.settings import Settings
from pipeline.warehouse.cohort_summary import CohortSummary, read_summary
from pipeline.warehouse.database import Connection, query, registered, scalar
from pipeline.warehouse.rows import integers
from pipeline.warehouse.transform import UNKNOWN_SET, cards_from

ROWS_AT_ONCE = 100_000
DRAFTS_AT_ONCE = 1000
LARGEST_DECK = 48  # a bigger one is left out


@dataclass(frozen=True)
class ShapeGroup:
    """A cohort's drafts of one shape, hold-out included. A card is an index into `Cohort.logged_cards`."""

    drafts: Drafts
    draft_ids: tuple[str, ...]
    is_holdout: Flags

    @property
    def training(self) -> Drafts:
        return self.drafts[~self.is_holdout]


@dataclass(frozen=True)
class CubeList:
    """What the list of a cube or a custom set says of each of `Cohort.logged_cards`."""

    copies: NDArray[np.int64]  # 0 for a card that has left
    grades: Floats  # standardised; NaN for none
    open_rates: Floats | None  # copies in a pack, if it is opened in boosters and not dealt


@dataclass(frozen=True)
class SetCards:
    """A set's cards, with their list and their games. The fields are described in `Cohort`."""

    cards: tuple[Card, ...]
    former_cards: tuple[Card, ...]
    listed: CubeList | None
    games_in_hand: NDArray[np.int64]
    wins_in_hand: NDArray[np.int64]

    @property
    def logged_cards(self) -> tuple[Card, ...]:
        return (*self.cards, *self.former_cards)


@dataclass(frozen=True)
class Selection:
    """All that decides a set's cohort. It is quick to read, since hashes stand for the drafts and the decks."""

    set_code: str
    drafts_from: str | None
    cards: SetCards
    is_cube: bool
    include_auto_picks: bool
    summary: CohortSummary
    hashes: tuple[int | None, ...]


@dataclass(frozen=True)
class Cohort:
    set_code: str
    cards: tuple[Card, ...]  # by name; if the set has a list, only those in it
    drafts: Drafts  # the cohort's of the set's own shape, hold-out included, in the order of `draft_ids`
    draft_ids: tuple[str, ...]
    is_holdout: Flags
    days: Floats  # when each was drafted, in days from 1970; NaN if that is not known
    summary: CohortSummary = field(compare=False)
    is_cube: bool
    games_in_hand: NDArray[np.int64]  # (cards,); all 0 without game files
    wins_in_hand: NDArray[np.int64]
    played: PlayedDecks  # from game files, by all players
    drafts_from: str | None = None  # the set that this is a second calibration of
    other_shapes: tuple[ShapeGroup, ...] = ()  # the rest of the cohort, the commonest shape first
    listed: CubeList | None = None
    former_cards: tuple[Card, ...] = ()  # in the logs, but not in the list
    with_former_cards: Drafts | None = None  # `drafts` before those were taken out, if there are any

    @property
    def logged_cards(self) -> tuple[Card, ...]:
        return (*self.cards, *self.former_cards)

    @property
    def groups(self) -> tuple[ShapeGroup, ...]:
        """Give the whole cohort as it was logged, the set's own shape first."""
        own = ShapeGroup(self.with_former_cards or self.drafts, self.draft_ids, self.is_holdout)
        return (own, *self.other_shapes)

    @property
    def unknown_cards(self) -> tuple[str, ...]:
        """List the cards that no card file describes."""
        return tuple(card.name for card in self.cards if not card.is_known)

    @property
    def unknown_share(self) -> float:
        """Give the unknown cards' share of the list or, with none, of the picks."""
        is_unknown = np.array([not card.is_known for card in self.logged_cards])
        if self.listed:
            return float(np.average(is_unknown, weights=self.listed.copies))
        picks = np.concatenate([each.drafts.picks[each.drafts.picks != NO_CARD] for each in self.groups])
        return float(is_unknown[picks].mean()) if len(picks) else 0.0


def set_codes(connection: Connection) -> list[str]:
    """List the sets with a list, or with drafts in their cohort, as of the last `select_cohort`."""
    sql = """
        SELECT set_code FROM sets
        WHERE (counted_drafts > 0 OR coalesce(drafts_from, set_code) IN (SELECT set_code FROM cube_lists))
            AND set_code <> ?
        ORDER BY ALL
    """
    return [code for (code,) in connection.execute(sql, [UNKNOWN_SET]).fetchall()]


def read_cards(
    connection: Connection, set_code: str, settings: Settings, tabled: Sequence[str] = ()
) -> SetCards:
    """Read a set's cards. Without a list, the `tabled` names are its too."""
    rows, count, listed = _card_rows(connection, settings.source_of(set_code), tabled, settings.cards.aliases)
    logged = tuple(cards_from(rows))
    return SetCards(
        cards=logged[:count],
        former_cards=logged[count:],
        listed=listed,
        games_in_hand=np.array(rows["games_in_hand"][:count]),
        wins_in_hand=np.array(rows["wins_in_hand"][:count]),
    )


def read_selection(connection: Connection, set_code: str, settings: Settings, cards: SetCards) -> Selection:
    """Read what decides a set's cohort, as of the last `select_cohort`."""
    is_cube = scalar(connection, "SELECT is_cube FROM sets WHERE set_code = ?", [set_code])
    names = [card.name for card in cards.logged_cards]
    parameters = {"set_code": set_code, "source": settings.source_of(set_code), "cards": names}
    (hashes,) = connection.execute(query("cohort/hashes"), parameters).fetchall()
    return Selection(
        set_code=set_code,
        drafts_from=settings.for_set(set_code).drafts_from,
        cards=cards,
        is_cube=cards.listed.open_rates is None if cards.listed else bool(is_cube),
        include_auto_picks=settings.cohort_of(set_code).include_auto_picks,
        summary=read_summary(connection, set_code),
        hashes=hashes,
    )


def load_cohort(connection: Connection, selection: Selection) -> Cohort:
    """Read a set's drafts and played decks into arrays. All that this reads is hashed in sql/cohort/hashes.sql."""
    cards = selection.cards.cards
    former_cards = selection.cards.former_cards
    logged = selection.cards.logged_cards
    indices = {card.name: index for index, card in enumerate(logged)}
    own, days, others = _groups(connection, selection.set_code, indices, selection.include_auto_picks)
    source = selection.drafts_from or selection.set_code
    return Cohort(
        set_code=selection.set_code,
        cards=cards,
        drafts=on_cards(own.drafts, logged, cards) if former_cards else own.drafts,
        draft_ids=own.draft_ids,
        is_holdout=own.is_holdout,
        days=days,
        summary=selection.summary,
        is_cube=selection.is_cube,
        games_in_hand=selection.cards.games_in_hand,
        wins_in_hand=selection.cards.wins_in_hand,
        played=decks_as_arrays(connection, source, own.draft_ids, {c.name: indices[c.name] for c in cards}),
        drafts_from=selection.drafts_from,
        other_shapes=others,
        listed=selection.cards.listed,
        former_cards=former_cards,
        with_former_cards=own.drafts if former_cards else None,
    )


def _card_rows(
    connection: Connection, set_code: str, tabled: Sequence[str], aliases: Mapping[str, str]
) -> tuple[pa.Table, int, CubeList | None]:
    """Read a set's cards, with any that have left its list last. Count the others, and give the list."""
    rows = connection.sql(query("cohort/cards"), params={"set_code": set_code}).to_arrow_table()
    count = int(np.count_nonzero(rows["copies"]))
    if count:
        rows = rows.sort_by("card")
        rows = rows.take(np.argsort(np.array(rows["copies"]) == 0, kind="stable"))
        grades = np.array(rows["grade"], float)
        rates = np.array(rows["open_rate"], float)
        open_rates = None if np.isnan(rates).all() else np.nan_to_num(rates)
        return rows, count, CubeList(np.array(rows["copies"], np.int64), grades, open_rates)
    rows = _with_tabled_cards(connection, set_code, rows, tabled, aliases).sort_by("card")
    if not len(rows):
        known = ", ".join(set_codes(connection)) or "none"
        raise NotEnoughDataError(
            f"There are no drafts and no cards of the set {set_code} (sets with drafts: {known}). "
            "Add its logs or its card file with `draftcal ingest`."
        )
    return rows, len(rows), None


def _groups(
    connection: Connection, set_code: str, indices: Mapping[str, int], include_auto_picks: bool
) -> tuple[ShapeGroup, Floats, tuple[ShapeGroup, ...]]:
    """Read a cohort: its drafts of the set's own shape, their days, and its other drafts."""
    own = ShapeGroup(Drafts.none(DraftShape()), (), np.zeros(0, bool))
    days = np.zeros(0)
    others = []
    rows = connection.execute(query("cohort/drafts"), {"set_code": set_code}).fetchall()
    for is_usual, *shape, keys, ids, weights, is_holdout, dates in rows:
        drafts = drafts_as_arrays(connection, keys, DraftShape(*shape), indices, include_auto_picks)
        group = ShapeGroup(replace(drafts, weights=np.array(weights)), tuple(ids), np.array(is_holdout, bool))
        if is_usual:
            own = group
            days = np.array(dates, float)
        else:
            others.append(group)
    return own, days, tuple(others)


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
    wanted = {"set_code": pa.repeat(set_code, len(found)), "card": pa.array(sorted(found), pa.string())}
    with registered(connection, "wanted", pa.table(wanted)):
        more = connection.sql(query("cohort/listed_cards")).to_arrow_table()
    return pa.concat_tables([rows, more], promote_options="permissive")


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
        for batch in connection.sql(query("cohort/picks")).to_arrow_reader(ROWS_AT_ONCE):
            turns, fits = _turns(batch, shape)
            batch = batch if fits.all() else batch.filter(fits)
            where = batch["row"].to_numpy(), turns[fits]
            picks[where] = index_of[batch["spelling_id"].to_numpy()]
            packs[where] = _padded(batch["pack_spellings"], index_of, shape.pack_size)
            is_choice[where] = include_auto_picks | ~batch["is_auto_pick"].to_numpy(zero_copy_only=False)
    for turn in range(shape.turns):
        for earlier in range(turn - shape.taken_earlier(turn), turn):
            _take_out(packs[:, turn], picks[:, earlier])
    for rows in slices(len(picks), DRAFTS_AT_ONCE):
        is_choice[rows] &= _settle(packs[rows], picks[rows])
    return Drafts(shape, picks, packs, is_choice, np.ones(len(picks)))


def decks_as_arrays(
    connection: Connection, set_code: str, draft_ids: Sequence[str], indices: Mapping[str, int]
) -> PlayedDecks:
    """Read the decks of the set's game files, each tied to its draft if that is among `draft_ids`."""
    rows = connection.sql(query("cohort/decks"), params={"set_code": set_code}).to_arrow_table()
    decks = rows["deck"].combine_chunks()
    row_of = {draft_id: row for row, draft_id in enumerate(draft_ids)}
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
    pack = integers(batch["pack_number"]) - 1
    pick = integers(batch["pick_number"]) - 1
    position = integers(batch["position"]) - 1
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


def _take_out(packs: Cards, cards: Cards) -> None:
    """Take one copy of its card out of each pack that holds it."""
    is_copy = packs == cards[:, None]
    rows = np.flatnonzero(is_copy.any(axis=1))
    packs[rows, is_copy[rows].argmax(axis=1)] = NO_CARD


def _settle(packs: Cards, picks: Cards) -> Flags:
    """Tell which packs hold the card taken. Sort those, and empty the others."""
    holds_it = (packs == picks[..., None]).any(axis=2) & (picks != NO_CARD)
    packs[~holds_it] = NO_CARD
    packs.view(np.uint16).sort(axis=2)  # NO_CARD is then the greatest
    return holds_it
