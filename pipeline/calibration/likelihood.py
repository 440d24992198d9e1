"""The log-loss of human picks, and its gradient with respect to the bot's tables.

The forward pass is the bot's own scoring. Each `back_` step here is the derivative of its namesake there.
A gradient has the record type of the thing that it differentiates, and the prefix `d_`.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.bots.kernels import kernel, step
from pipeline.bots.packed import STYLE, PackedBot
from pipeline.bots.predict import size_of
from pipeline.bots.scoring import (
    OFF_COLOR_WANT,
    ONE,
    ZERO,
    Desk,
    look,
    new_desk,
    score_pack,
    set_odds,
    sit_down,
    take,
    want,
    want_share,
)
from pipeline.bots.simd import LANES, Row, every, load, record, row, total

D_SEAT = record("pool seen passed theme offer lean chance lead cut need")
MEMORY = record("pool seen passed offer")


class Tape(NamedTuple):
    """What the forward pass over one draft leaves for the backward pass."""

    memories: NDArray  # MEMORY, a turn: the seat as it chose
    d_seats: NDArray  # D_SEAT, a turn: the slope of that turn's loss alone
    d_later: NDArray  # one D_SEAT: the slope of all later turns' losses
    scratch: NDArray  # a float for each lane


class Loss(NamedTuple):
    total: float
    d_cards: NDArray
    d_turns: NDArray


def log_loss(tables: PackedBot, drafts: Drafts) -> Loss:
    """The weighted sum of −log P(pick) over the choices in `drafts`, for the mean personality without rails."""
    turns = drafts.shape.turns
    d_cards, d_turns = np.zeros_like(tables.cards), np.zeros_like(tables.turns)
    loss = _log_loss(
        drafts.picks,
        drafts.packs,
        (drafts.is_choice * drafts.weights[:, None]).astype(np.float32),
        np.zeros(1, STYLE),
        tables,
        new_desk(1, len(tables.cards), drafts.shape.pack_size),
        Tape(
            np.zeros(turns, MEMORY), np.zeros(turns, D_SEAT), np.zeros(1, D_SEAT), np.zeros(LANES, np.float32)
        ),
        d_cards,
        d_turns,
    )
    return Loss(loss, d_cards, d_turns)


@step
def clear(d: Row) -> None:
    d.pool = d.seen = d.passed = d.theme = d.offer = d.lean = d.chance = d.lead = d.cut = d.need = every(0)


@step
def back_core_terms(
    slope: f32, casting: f32, seat: Row, card: Row, turn: Row, d_seat: Row, d_card: Row, d_turn: Row
) -> f32:
    """Add the slopes of what the terms read, and return that of `casting`."""
    d_missing = slope * (ONE - casting)
    d_card.rating += slope + d_missing * (turn.speculation - ONE)
    d_turn.speculation += d_missing * card.rating
    d_turn.off_color += d_missing
    d_card.bonus += slope * seat.chance
    d_seat.chance += slope * card.bonus
    return -slope * ((turn.speculation - ONE) * card.rating + turn.off_color)


@step
def back_further_terms(
    slope: f32,
    casting: f32,
    copies: int,
    seat: Row,
    card: Row,
    turn: Row,
    d_seat: Row,
    d_card: Row,
    d_turn: Row,
) -> f32:
    """Add the slopes of what the terms read, and return that of `casting`."""
    missing = ONE - casting
    d_want = slope * want_share(casting)
    d_seat.lead += slope * turn.pool_gain * card.castable
    d_card.castable += slope * turn.pool_gain * seat.lead
    d_turn.pool_gain += slope * total(seat.lead * card.castable)
    d_seat.cut += slope * turn.cutting * card.castable
    d_card.castable += slope * turn.cutting * seat.cut
    d_turn.cutting += slope * total(seat.cut * card.castable)
    d_seat.need += d_want * card.jobs
    d_seat.theme += d_want * turn.synergy * card.rewards
    d_card.rewards += d_want * turn.synergy * seat.theme
    d_turn.duplicate += d_want * turn.synergy * f32(copies)
    d_turn.hedge += slope * casting * missing
    d_turn.rare += slope * card.is_rare
    d_turn.rare_off_color += slope * card.is_rare * missing
    d_card.late_draft += slope * turn.late_draft
    d_card.late_pack += slope * turn.late_pack
    d_card.gamble += slope * missing
    return slope * (
        turn.hedge * (missing - casting)
        - card.is_rare * turn.rare_off_color
        - card.gamble
        + (ONE - OFF_COLOR_WANT) * want(seat, card, turn, copies)
    )


@step
def back_weigh_needs(
    seat: Row, jobs_done: NDArray, turn: Row, d_seat: Row, d_turn: Row, scratch: NDArray
) -> None:
    d_lead = d_seat.lead - total(seat.chance * d_seat.lead)
    d_seat.lean += seat.chance * d_lead
    d_seat.chance += d_lead * (seat.lean - total(seat.chance * seat.lean))
    d_cut = d_seat.cut - total(seat.chance * d_seat.cut)
    d_seat.chance -= d_cut * (seat.offer - total(seat.chance * seat.offer))
    d_seat.offer -= seat.chance * d_cut
    d_turn.urge += d_seat.need
    d_turn.satiety -= d_seat.need * seat.filled
    for k in range(LANES):
        scratch[k] = total(d_seat.need * turn.satiety * load(jobs_done[k], 0))
    d_seat.chance -= load(scratch, 0)


@step
def back_weigh_strategies(seat: Row, turn: Row, d_seat: Row, d_turn: Row) -> None:
    d_lean = d_seat.lean + seat.chance * (d_seat.chance - total(seat.chance * d_seat.chance))
    d_seat.pool, d_seat.seen, d_seat.passed = (
        turn.commit * d_lean,
        turn.received * d_lean,
        -turn.given * d_lean,
    )
    d_turn.preference += d_lean
    d_turn.commit += total(d_lean * seat.pool)
    d_turn.received += total(d_lean * seat.seen)
    d_turn.given -= total(d_lean * seat.passed)


@step
def back_choice(
    weight: f32,
    pick: int,
    pack: NDArray,
    desk: Desk,
    tables: PackedBot,
    turn: Row,
    d_seat: Row,
    d_cards: NDArray,
    d_turn: Row,
) -> f32:
    """The weighted loss of one scored choice. Its slopes go back as far as the inputs of the terms."""
    seat, all_odds, pick_odds = row(desk.seats, 0), set_odds(desk, len(pack)), ZERO
    for i in range(len(pack)):
        pick_odds += desk.odds[i] if pack[i] == pick else ZERO
    for i in range(len(pack)):
        card, d_card, casting = row(tables.cards, pack[i]), row(d_cards, pack[i]), desk.casting[i]
        d_score = weight * desk.odds[i] * (ONE / all_odds - f32(pack[i] == pick) / pick_odds)
        d_turn.sharpness += d_score * desk.scores[i] / turn.sharpness
        slope = d_score * turn.sharpness
        d_casting = back_core_terms(slope, casting, seat, card, turn, d_seat, d_card, d_turn)
        if tables.is_full:
            copies = desk.copies[0, np.uint16(pack[i])]
            d_casting += back_further_terms(slope, casting, copies, seat, card, turn, d_seat, d_card, d_turn)
        d_card.castable += d_casting * seat.chance
        d_seat.chance += d_casting * card.castable
    return weight * np.log(all_odds / pick_odds)


@step
def back_take(memory: Row, card: Row, turn: Row, d_seat: Row, d_later: Row, d_card: Row, d_turn: Row) -> None:
    """Carry `d_later` from after the pick to before it."""
    d_turn.keep += total(
        d_later.pool * (memory.pool + card.worth)
        + d_later.passed * (memory.passed + memory.offer - card.worth)
        + d_later.seen * memory.seen
    )
    d_later.pool *= turn.keep
    d_later.seen *= turn.keep
    d_later.passed *= turn.keep
    d_card.worth += d_later.pool - d_later.passed
    d_card.enables += d_later.theme
    d_seat.offer += d_later.passed


@step
def back_read_signals(
    memory: Row, pack: NDArray, turn: Row, d_seat: Row, d_later: Row, d_cards: NDArray
) -> None:
    d_offer = d_seat.offer + turn.lateness * d_later.seen
    d_signal = d_offer / (4 * memory.offer * memory.offer * memory.offer)
    for i in range(len(pack)):
        row(d_cards, pack[i]).signal += d_signal


@kernel
def _log_loss(
    picks: NDArray,
    packs: NDArray,
    weights: NDArray,
    styles: NDArray,
    tables: PackedBot,
    desk: Desk,
    tape: Tape,
    d_cards: NDArray,
    d_turns: NDArray,
) -> float:
    seat, style, d_later, loss = row(desk.seats, 0), row(styles, 0), row(tape.d_later, 0), 0.0
    for d in range(len(picks)):
        sit_down(desk, 0)
        for t in range(picks.shape[1]):
            pick, pack = picks[d, t], packs[d, t, : size_of(packs[d, t])]
            turn, d_turn, memory, d_seat = (
                row(tables.turns, t),
                row(d_turns, t),
                row(tape.memories, t),
                row(tape.d_seats, t),
            )
            clear(d_seat)
            look(desk, 0, pack, tables, turn, style)
            if weights[d, t] > 0 and len(pack) > 1:
                score_pack(desk, 0, pack, tables, turn, style)
                loss += back_choice(weights[d, t], pick, pack, desk, tables, turn, d_seat, d_cards, d_turn)
                if tables.is_full:
                    back_weigh_needs(seat, desk.jobs_done[0], turn, d_seat, d_turn, tape.scratch)
                back_weigh_strategies(seat, turn, d_seat, d_turn)
            memory.pool, memory.seen, memory.passed, memory.offer = (
                seat.pool,
                seat.seen,
                seat.passed,
                seat.offer,
            )
            if pick != NO_CARD:
                take(desk, 0, pick, tables, turn, style)

        clear(d_later)
        for t in range(picks.shape[1] - 1, -1, -1):
            pick, pack = picks[d, t], packs[d, t, : size_of(packs[d, t])]
            turn, d_turn, memory, d_seat = (
                row(tables.turns, t),
                row(d_turns, t),
                row(tape.memories, t),
                row(tape.d_seats, t),
            )
            if pick != NO_CARD:
                back_take(memory, row(tables.cards, pick), turn, d_seat, d_later, row(d_cards, pick), d_turn)
            d_later.pool += d_seat.pool
            d_later.seen += d_seat.seen
            d_later.passed += d_seat.passed
            d_later.theme += d_seat.theme
            if tables.is_full:
                back_read_signals(memory, pack, turn, d_seat, d_later, d_cards)
    return loss
