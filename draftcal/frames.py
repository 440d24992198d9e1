"""Turns the tables that the API is given into checked arrays. The kernels trust their input, so this must not."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape
from pipeline.cards.card import Card
from pipeline.cards.files import card_reader_for
from pipeline.cards.names import CardIndex
from pipeline.errors import RefusedFileError, UsageError
from pipeline.logs.archives import entries
from pipeline.settings import describe_fault

PICK_COLUMNS = {
    "draft_id": str,
    "pack_number": int,
    "pick_number": int,
    "card": str,
    "pack": pl.List(pl.String),
}
MOST = {"pack_number": 99, "pick_number": 250}


def cards_from(cards: pl.DataFrame | str | os.PathLike[str]) -> list[Card]:
    """Read cards from a card file, or from a table with the columns of `cards`."""
    if isinstance(cards, pl.DataFrame):
        _require_columns("cards", cards, ("card", "mana_cost", "type_line"))
        rows = cards.select(
            pl.col("card").alias("name"), *(f.name for f in fields(Card)[1:] if f.name in cards.columns)
        )
        try:
            known = [
                {key: value for key, value in row.items() if value is not None} for row in rows.to_dicts()
            ]
            return TypeAdapter(list[Card]).validate_python(known)
        except ValidationError as error:
            raise UsageError(f"cards, row {describe_fault(error.errors()[0])}") from None
    path = Path(cards).expanduser() if isinstance(cards, str | os.PathLike) else None
    if path is None or not path.is_file():
        raise UsageError(f"cards must be a polars.DataFrame or the path of a card file, not {cards!r:.80}.")
    found = []
    for entry in entries(path):
        reader = card_reader_for(entry.head)
        if not reader:
            raise RefusedFileError(f"{path} is not a Scryfall or MTGJSON card file.")
        with entry.document.open() as stream:
            found += [printing.card for printing in reader.read(stream) if printing]
    return found


def drafts_from(
    picks: pl.DataFrame, cards: Sequence[Card], *, keep_cards: bool = False
) -> tuple[Drafts, tuple[Card, ...]]:
    """Lay out a table of picks as arrays, and give the cards that they index: those seen, unless `keep_cards`.

    A null pack is one that was not seen. Both cards of a Pick-Two pick have its number and its whole pack.
    """
    rows = _checked_picks(picks)
    names = pl.concat([rows["card"], rows["pack"].explode()]).drop_nulls().unique().sort()
    index = CardIndex(cards)
    found = {name: index.require(name) for name in names}
    kept = list(range(len(cards))) if keep_cards else sorted(set(found.values()), key=lambda c: cards[c].name)
    if len(kept) > np.iinfo(np.int16).max:
        raise UsageError(f"The picks hold {len(kept):,} different cards. Give the drafts of one set.")
    number = {name: kept.index(c) for name, c in found.items()}
    rows = rows.with_columns(
        pl.col("card").replace_strict(number),
        pl.col("pack").list.eval(pl.element().drop_nulls().replace_strict(number, return_dtype=pl.Int64)),
        draft=pl.col("draft_id").rank("dense") - 1,
        position=pl.int_range(pl.len()).over("draft_id", "pack_number", "pick_number"),
    )
    shape = _shape_of(rows)
    taken = np.full((rows["draft_id"].n_unique(), shape.turns), NO_CARD, np.int16)
    packs = np.full((*taken.shape, shape.pack_size), NO_CARD, np.int16)
    for d, draft_id, round_, pick, position, card, pack in rows.select(
        "draft", "draft_id", "pack_number", "pick_number", "position", "card", "pack"
    ).iter_rows():
        in_round = (pick - 1) * shape.cards_per_pick + position
        turn = (round_ - 1) * shape.cards_per_round + in_round
        pack = sorted(pack or ())
        for earlier in set(taken[d, turn - position : turn].tolist()) & set(pack):
            pack.remove(earlier)
        if position >= shape.cards_per_pick or in_round + max(len(pack), 1) > shape.pack_size:
            raise UsageError(
                f"Pack {round_}, pick {pick} of draft {draft_id!r} has more cards than the other drafts'."
            )
        if pack and card not in pack:
            raise UsageError(
                f"Pack {round_}, pick {pick} of draft {draft_id!r} takes a card that is not in its pack."
            )
        taken[d, turn] = card
        packs[d, turn, : len(pack)] = pack
    return Drafts(shape, taken, packs, packs[:, :, 0] != NO_CARD, np.ones(len(taken))), tuple(
        cards[c] for c in kept
    )


def _checked_picks(picks: pl.DataFrame) -> pl.DataFrame:
    _require_columns("picks", picks, PICK_COLUMNS)
    if not isinstance(picks.schema["pack"], pl.List):
        raise UsageError("picks.pack must be a list of names in each row.")
    try:
        rows = picks.select(*PICK_COLUMNS).cast(PICK_COLUMNS)  # type: ignore[arg-type]
    except pl.exceptions.PolarsError as error:
        raise UsageError(f"picks has a column of the wrong type: {str(error).splitlines()[0]}") from None
    missing = [name for name in rows.columns if name != "pack" and rows[name].has_nulls()]
    if missing:
        raise UsageError(f"picks.{missing[0]} has missing values.")
    for name, most in MOST.items():
        if not rows[name].is_between(1, most).all():
            raise UsageError(f"picks.{name} must count from 1, up to {most}. 17Lands' files count from 0.")
    if not (rows["pack"].list.len() > 1).any():
        raise UsageError("picks has no pack with a choice in it.")
    return rows


def _shape_of(rows: pl.DataFrame) -> DraftShape:
    """Infer the commonest shape of the drafts."""
    taken = rows.group_by("draft_id", "pack_number", "pick_number").len()["len"]
    per_pick = int(taken.mode().to_numpy().max())
    seen = rows.filter(pl.col("pack").list.len() > 0)
    size = int((seen["pack"].list.len() + (seen["pick_number"] - 1) * per_pick).mode().to_numpy().max())
    rounds = int(rows["pack_number"].to_numpy().max())
    last = int(rows["pick_number"].to_numpy().max())
    return DraftShape(size, 8 if per_pick == 1 else 4, rounds, per_pick, max(size - last * per_pick, 0))


def _require_columns(name: str, table: object, columns: Sequence[str] | dict[str, object]) -> None:
    if not isinstance(table, pl.DataFrame):
        raise UsageError(f"{name} must be a polars.DataFrame, not {type(table).__name__}.")
    missing = [column for column in columns if column not in table.columns]
    if missing:
        raise UsageError(f"{name} lacks the column {missing[0]}. It needs {', '.join(columns)}.")
