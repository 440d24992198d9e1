"""Generated games, written as 17Lands publishes them."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Cards
from pipeline.demo.seventeenlands import _BLOCK, _EVENT, _SKILL, Seat, _cells, _count, _create, _format_counts

GAME_GROUPS = ("opening_hand", "drawn", "tutored", "deck", "sideboard")


@dataclass(frozen=True)
class Games:
    """One row a game. Cards are listed once a copy, and then padded with NO_CARD."""

    seats: NDArray[np.integer]  # (games,): whose game it is
    is_win: NDArray[np.bool_]
    deck: Cards  # (games, any width), as are the rest
    opening_hand: Cards
    drawn: Cards
    sideboard: Cards | None = None
    tutored: Cards | None = None
    main_colors: Sequence[str] | None = None


def write_games(
    path: Path,
    games: Games,
    names: Sequence[str],
    seats: Sequence[Seat],
    set_code: str,
    event_type: str = "PremierDraft",
) -> None:
    """Each game is a match of its own, numbered in the order given."""
    facts = ("game_time", "build_index", "match_number", "game_number", "rank", "opp_rank", "main_colors")
    play = (
        "splash_colors",
        "on_play",
        "num_mulligans",
        "opp_num_mulligans",
        "opp_colors",
        "num_turns",
        "won",
    )
    counted = (f"{group}_{name}" for name in names for group in GAME_GROUPS)
    matches = np.zeros(len(seats), int)
    with _create(path) as out:
        out.write(_cells(*_EVENT, *facts, *play, *counted, *_SKILL) + b"\n")
        for start in range(0, len(games.seats), _BLOCK):
            for game, counts in enumerate(
                _game_counts(games, slice(start, start + _BLOCK), len(names)), start
            ):
                index = games.seats[game]
                seat = seats[index]
                matches[index] += 1
                match = int(matches[index])
                time = seat.drafted_at + dt.timedelta(minutes=20 * match) if seat.drafted_at else None
                colors = games.main_colors[game] if games.main_colors is not None else None
                before = _cells(
                    *(set_code, event_type, seat.draft_id, seat.drafted_at),
                    *(time, 0, match, 1, seat.rank, None, colors),
                    *(None, match % 2 == 1, 0, 0, None, 9, bool(games.is_win[game])),
                )
                out.write(b"%b%b,%b\n" % (before, counts, _cells(seat.games, seat.win_rate)))


def _game_counts(games: Games, block: slice, cards: int) -> Iterator[bytes]:
    counts = np.zeros((len(games.seats[block]), cards, len(GAME_GROUPS)), np.uint8)
    for place, group in enumerate(GAME_GROUPS):
        listed = getattr(games, group)
        if listed is not None:
            counts[:, :, place] = _count(listed[block], cards)
    return _format_counts(counts.reshape(len(counts), -1))
