"""Turns drafts in the warehouse into the integer arrays that the maths works on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Flags
from pipeline.decks.values import NO_DRAFT, PlayedDecks
from pipeline.errors import DraftcalError
from pipeline.warehouse.database import Connection, query, registered
from pipeline.warehouse.rows import integers

ROWS_AT_ONCE = 100_000
LARGEST_DECK = 48  # a bigger one is left out


def drafts_as_arrays(
    connection: Connection,
    draft_keys: Sequence[int],
    shape: DraftShape,
    places: Mapping[str, int],
    include_auto_picks: bool,
) -> Drafts:
    """The drafts, in the order given, with each card as its entry in `places`, and with weights of 1.

    Packs are sorted, because some logs list the card taken first. A pack that is too big for the shape,
    or lacks the card taken from it, counts as unseen.
    """
    if len(places) > np.iinfo(np.int16).max:
        raise DraftcalError(f"One set has {len(places):,} different cards. Check its logs for damage.")
    place_of = _place_of_spellings(connection, places)
    picks = np.full((len(draft_keys), shape.turns), NO_CARD, np.int16)
    packs = np.full((*picks.shape, shape.pack_size), NO_CARD, np.int16)
    is_choice = np.ones(picks.shape, bool)
    wanted = pa.table({"draft_key": pa.array(draft_keys, pa.int32()), "row": np.arange(len(draft_keys))})
    with registered(connection, "wanted", wanted):
        for batch in connection.sql(query("snapshot/picks")).to_arrow_reader(ROWS_AT_ONCE):
            turns, fits = _turns(batch, shape)
            batch = batch if fits.all() else batch.filter(fits)
            where = batch["row"].to_numpy(), turns[fits]
            picks[where] = place_of[batch["spelling_id"].to_numpy()]
            packs[where] = _padded(batch["pack_spellings"], place_of, shape.pack_size)
            is_choice[where] = include_auto_picks | ~batch["is_auto_pick"].to_numpy(zero_copy_only=False)
    for turn in range(shape.turns):
        earlier = turn % shape.cards_per_round % shape.cards_per_pick
        is_choice[:, turn] &= _settle(packs[:, turn], picks[:, turn], picks[:, turn - earlier : turn])
    return Drafts(shape, picks, packs, is_choice, np.ones(len(picks)))


def decks_as_arrays(
    connection: Connection, set_code: str, draft_ids: Sequence[str], places: Mapping[str, int]
) -> PlayedDecks:
    """The decks of the set's game files, each tied to its draft if that is among `draft_ids`."""
    rows = connection.sql(query("snapshot/decks"), params={"set_code": set_code}).to_arrow_table()
    decks, row_of = rows["deck"].combine_chunks(), {draft_id: row for row, draft_id in enumerate(draft_ids)}
    width = min(integers(decks.value_lengths()).max(initial=0), LARGEST_DECK)
    played = PlayedDecks(
        cards=np.sort(_padded(decks, _place_of_spellings(connection, places), width))[:, ::-1],
        **{key: rows[key].to_numpy() for key in ("games", "wins", "event")},
        **{key: rows[key].to_numpy().astype(float) for key in ("pilot_games", "pilot_win_rate")},
        draft=np.array(
            [row_of.get(draft_id, NO_DRAFT) for draft_id in rows["draft_id"].to_pylist()], np.int64
        ),
    )
    return played[(played.cards != NO_CARD).any(1)]


def _place_of_spellings(connection: Connection, places: Mapping[str, int]) -> Cards:
    names = connection.execute("SELECT card FROM spelling_cards ORDER BY spelling_id").fetchall()
    return np.array([NO_CARD] + [places.get(name, NO_CARD) for (name,) in names], np.int16)


def _turns(batch: pa.RecordBatch, shape: DraftShape) -> tuple[np.ndarray, Flags]:
    pack, pick, position = (integers(batch[key]) - 1 for key in ("pack_number", "pick_number", "position"))
    in_round = pick * shape.cards_per_pick + position
    fits = (pack >= 0) & (pack < shape.rounds) & (in_round >= 0) & (in_round < shape.cards_per_round)
    return pack * shape.cards_per_round + in_round, fits


def _padded(lists: pa.ListArray, place_of: Cards, width: int) -> Cards:
    lengths = integers(lists.value_lengths())
    fits = lengths <= width
    padded = np.full((len(lists), width), NO_CARD, np.int16)
    cards = place_of[lists.flatten().to_numpy()]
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
