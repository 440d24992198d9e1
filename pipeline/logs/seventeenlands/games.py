"""Game files: one row a game, with counts of the cards in the deck and of those seen."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from pipeline.logs.schema import GAMES, TIME, Batch, Document, batch_of
from pipeline.logs.seventeenlands.cells import Cells
from pipeline.logs.seventeenlands.layout import Kind, Layout
from pipeline.logs.seventeenlands.names import Names
from pipeline.logs.seventeenlands.values import (
    ABSENT,
    DRAFTER_COLUMNS,
    Parser,
    Values,
    code,
    integers,
    label,
    whole,
)
from pipeline.logs.seventeenlands.wide import open_wide
from pipeline.text.numbers import is_missing, parse_flag

MAX_DECK_SIZE = 250

_LISTS = ("opening_hand", "deck", "drawn", "tutored")
_FACTS: dict[str, tuple[str, Parser]] = {  # ours: 17Lands' name, and how to read it
    "build_index": ("build_index", whole),
    "match_number": ("match_number", whole),
    "game_number": ("game_number", whole),
    "main_colors": ("main_colors", code),
    "splash_colors": ("splash_colors", code),
    "is_on_play": ("on_play", parse_flag),
    "mulligans": ("num_mulligans", whole),
    "turns": ("num_turns", whole),
}

KIND = Kind(
    "game",
    required=("draft_id", "won"),
    optional=(*DRAFTER_COLUMNS, "game_time", *(name for name, _ in _FACTS.values())),
    groups=(*_LISTS, "sideboard"),
)


def read(document: Document) -> Iterator[Batch]:
    with open_wide(document, KIND) as (layout, chunks):
        values, names = Values(document), Names(layout.spellings)
        for cells in chunks:
            yield _games(cells, layout, values, names)
    yield from values.notes()
    yield from names.spellings()


def _is_no_id(text: str) -> bool:
    return is_missing(text) or not label(text)


def _games(cells: Cells, layout: Layout, values: Values, names: Names) -> Batch:
    lists = {group: cells.lists(layout.cards[group]) for group in _LISTS}
    sizes = {group: cards.sizes() for group, cards in lists.items()}
    won = integers(cells, "won", parse_flag)
    faults = {
        "the draft id is missing": integers(cells, "draft_id", _is_no_id) == 1,
        "the result is missing": won == ABSENT,
        "the deck is empty": sizes["deck"] == 0,
        "it counts impossibly many cards": np.max(list(sizes.values()), axis=0) > MAX_DECK_SIZE,
    }
    rows = np.flatnonzero(values.sound_rows(cells, faults))
    if len(rows) < len(cells):
        lists = {group: cards[rows] for group, cards in lists.items()}
    for cards in lists.values():
        names.use(cards.cards)
    texts = cells.text_rows(rows)
    column = partial(values.column, texts)
    return batch_of(
        GAMES,
        **values.drafter(texts),
        **{
            ours: column(name, parse, GAMES.schema.field(ours).type) for ours, (name, parse) in _FACTS.items()
        },
        **{group: cards.to_arrow() for group, cards in lists.items()},
        game_time=column("game_time", values.time, TIME),
        is_win=pa.array(won[rows] == 1),
    )
