"""Generated drafts, written as 17Lands publishes them. A path that ends in .gz is compressed."""

import csv
import datetime as dt
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts

_BLOCK = 128  # drafts formatted at once
_EVENT = ("expansion", "event_type", "draft_id", "draft_time")
_SKILL = ("user_n_games_bucket", "user_game_win_rate_bucket")


@dataclass(frozen=True)
class Seat:
    """What a file says of one draft, beside its cards. None is written as an empty cell."""

    draft_id: str
    drafted_at: dt.datetime | None = None
    rank: str | None = None
    games: int | None = None
    win_rate: float | None = None
    wins: int | None = None
    losses: int | None = None


def write_drafts(
    path: Path,
    drafts: Drafts,
    names: Sequence[str],
    seats: Sequence[Seat],
    set_code: str,
    event_type: str = "PremierDraft",
) -> None:
    """Write a draft file. A pick whose pack was not seen has no row, and shows only in the later pools."""
    write_draft_stream(path, [(drafts, seats)], names, set_code, event_type)


def write_draft_stream(
    path: Path,
    parts: Iterable[tuple[Drafts, Sequence[Seat]]],
    names: Sequence[str],
    set_code: str,
    event_type: str = "PremierDraft",
) -> None:
    """Write a draft file in parts of one shape, for more drafts than fit in memory."""
    with _create(path) as out:
        for number, (drafts, seats) in enumerate(parts):
            if len(drafts) != len(seats) or drafts.shape.cards_per_pick > 2:
                raise ValueError("expected one seat a draft, and one or two cards a pick")
            if number == 0:
                out.write(_draft_header(names, drafts.shape.cards_per_pick))
            for start in range(0, len(drafts), _BLOCK):
                block = slice(start, start + _BLOCK)
                out.write(_draft_rows(drafts[block], names, seats[block], (set_code, event_type)))


def _draft_header(names: Sequence[str], cards_per_pick: int) -> bytes:
    position = ("rank", "event_match_wins", "event_match_losses", "pack_number", "pick_number")
    taken = (*("pick", "pick_2")[:cards_per_pick], "pick_maindeck_rate", "pick_sideboard_in_rate")
    counted = (f"{group}_{name}" for group in ("pack_card", "pool") for name in names)
    return _cells(*_EVENT, *position, *taken, *counted, *_SKILL) + b"\n"


def _draft_rows(drafts: Drafts, names: Sequence[str], seats: Sequence[Seat], event: tuple[str, str]) -> bytes:
    shape = drafts.shape
    positions = np.arange(shape.turns) % shape.cards_per_round
    turns = np.flatnonzero(positions % shape.cards_per_pick == 0)
    taken = _count(drafts.picks[:, :, None], len(names))
    pools = (taken.cumsum(axis=1, dtype=np.uint8) - taken)[:, turns]
    packs = _count(drafts.packs[:, turns], len(names))
    counts = _format_counts(np.concatenate([packs, pools], axis=2).reshape(-1, 2 * len(names)))
    has_row = ((drafts.picks[:, turns] != NO_CARD) & packs.any(axis=2)).tolist()

    quoted = {NO_CARD: b""} | {card: _cells(name) for card, name in enumerate(names)}
    places = [b",%d,%d," % (shape.pack_numbers[turn] - 1, shape.pick_numbers[turn] - 1) for turn in turns]
    has_second = (positions + 1 < shape.cards_per_round).tolist()
    pieces: list[bytes] = []
    for seat, picks, wanted in zip(seats, drafts.picks.tolist(), has_row, strict=True):
        before = _cells(*event, seat.draft_id, seat.drafted_at, seat.rank, seat.wins, seat.losses)
        after = b",%b\n" % _cells(seat.games, seat.win_rate)
        for turn, place, is_wanted, row in zip(turns.tolist(), places, wanted, counts, strict=False):
            if is_wanted:
                pieces += (before, place, quoted[picks[turn]])
                if shape.cards_per_pick == 2:
                    pieces += (b",", quoted[picks[turn + 1] if has_second[turn] else NO_CARD])
                pieces += (b",1.0,0.0", row, after)
    return b"".join(pieces)


def _count(listed: Cards, cards: int) -> NDArray[np.uint8]:
    """Turn the last axis from a list of cards into a count of each."""
    counts = np.zeros((*listed.shape[:-1], cards), np.uint8)
    is_card = listed != NO_CARD
    np.add.at(counts, (*np.nonzero(is_card)[:-1], listed[is_card]), np.uint8(1))
    return counts


def _format_counts(counts: NDArray[np.uint8]) -> Iterator[bytes]:
    """Yield each row as text, with a comma before every count."""
    text = ((counts.astype("<u2") + ord("0")) << 8) | ord(",")
    for row, is_one_digit in enumerate((counts.max(axis=1) < 10).tolist()):
        yield text[row].tobytes() if is_one_digit else b"," + _cells(*counts[row].tolist())


def _cells(*values: object) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(
        f"{value:%Y-%m-%d %H:%M:%S}" if isinstance(value, dt.datetime) else value for value in values
    )
    return line.getvalue().removesuffix("\r\n").encode()


@contextmanager
def _create(path: Path) -> Iterator[Any]:
    """Open a file to write. A gzip header gets no name or time, so the same drafts give the same bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if path.suffix != ".gz":
            yield file
            return
        with igzip.IGzipFile("", "wb", fileobj=file, mtime=0) as compressed:
            yield compressed
