"""The log-loss of human picks, and its gradient by backpropagation through the bot's own scoring."""

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from pipeline.bots import scoring
from pipeline.bots.drafts import NO_CARD, Drafts
from pipeline.bots.kernels import kernel
from pipeline.bots.packed import PERSONALITY, PackedBot
from pipeline.bots.records import LANES, record
from pipeline.bots.scoring import SEAT, ZERO, SeatBuffers, size_of
from pipeline.bots.simd import row

HISTORY = record("pool seen passed offer")  # what the backward pass needs of a seat as it chose


def log_loss(bot: PackedBot, drafts: Drafts) -> tuple[float, NDArray, NDArray]:
    """Sum the weighted −log P(pick) over the choices in `drafts`, for the mean personality without rails.

    Give its gradients along the card and turn records too.
    """
    turns = drafts.shape.turns
    weights = (drafts.is_choice * drafts.weights[:, None]).astype(f32)
    d_cards = np.zeros_like(bot.cards)
    d_turns = np.zeros_like(bot.turns)
    buffers = SeatBuffers.of(1, len(bot.cards), drafts.shape.pack_size)
    tape = np.zeros(1, PERSONALITY), np.zeros(turns, HISTORY), np.zeros(turns + 1, SEAT), np.zeros(LANES, f32)
    return (
        _log_loss(drafts.picks, drafts.packs, weights, bot, buffers, tape, d_cards, d_turns),
        d_cards,
        d_turns,
    )


@kernel
def _log_loss(
    picks: NDArray,
    packs: NDArray,
    weights: NDArray,
    bot: PackedBot,
    buffers: SeatBuffers,
    tape: tuple[NDArray, ...],
    d_cards: NDArray,
    d_turns: NDArray,
) -> float:
    personality, history, d_seats, scratch = (
        tape  # d_seats: of each turn's loss alone, and last of all later ones
    )
    turns = picks.shape[1]
    seat = row(buffers.seats, 0)
    traits = row(personality, 0)
    loss = 0.0
    for d in range(len(picks)):
        scoring.reset_seat(buffers, 0)
        for t in range(turns):
            pick = picks[d, t]
            pack = packs[d, t, : size_of(packs[d, t])]
            weight = weights[d, t]
            turn = row(bot.turns, t)
            d_turn = row(d_turns, t)
            then = row(history, t)
            d_seat = row(d_seats, t)
            scoring.clear(d_seat)
            scoring.observe_pack(buffers, 0, pack, bot, turn, traits)
            if weight > 0 and len(pack) > 1:
                scoring.score_pack(buffers, 0, pack, bot, turn, traits)
                all_odds = scoring.set_odds(buffers, len(pack))
                copies = ZERO
                pick_score = ZERO
                for i in range(len(pack)):
                    copies += f32(pack[i] == pick)
                    pick_score = buffers.scores[i] if pack[i] == pick else pick_score
                # From the pick's score and not its odds, which have a floor where the loss would lose its slope
                loss += weight * (
                    np.log(all_odds / copies) + scoring.best_score(buffers, len(pack)) - pick_score
                )
                for i in range(len(pack)):
                    d_score = weight * (buffers.odds[i] / all_odds - f32(pack[i] == pick) / copies)
                    rows = seat, row(bot.cards, pack[i]), turn, d_seat, row(d_cards, pack[i]), d_turn
                    scoring.back_score(
                        d_score, buffers, i, buffers.copies[0, np.uint16(pack[i])], bot.is_full, rows
                    )
                if bot.is_full:
                    scoring.back_weigh_needs(seat, buffers.role_counts[0], turn, d_seat, d_turn, scratch)
                scoring.back_weigh_strategies(seat, turn, d_seat, d_turn)
            then.pool = seat.pool
            then.seen = seat.seen
            then.passed = seat.passed
            then.offer = seat.offer
            if pick != NO_CARD:
                scoring.add_to_pool(buffers, 0, pick, bot, turn, traits)

        d_later = row(d_seats, turns)
        scoring.clear(d_later)
        for t in range(turns - 1, -1, -1):
            pick = picks[d, t]
            turn = row(bot.turns, t)
            then = row(history, t)
            d_seat = row(d_seats, t)
            if pick != NO_CARD:
                last = then, row(bot.cards, pick), turn, d_seat, row(d_cards, pick), row(d_turns, t)
                scoring.back_add_to_pool(d_later, last)
            d_later.pool += d_seat.pool
            d_later.seen += d_seat.seen
            d_later.passed += d_seat.passed
            d_later.synergy += d_seat.synergy
            if bot.is_full:
                pack = packs[d, t, : size_of(packs[d, t])]
                scoring.back_read_signals(then, pack, turn, d_seat, d_later, d_cards)
    return loss
