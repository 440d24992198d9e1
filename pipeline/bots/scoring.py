"""The one definition of a pick, shared by the fit, the simulator, the server and the explanation.

A turn is `observe_pack`, `score_pack` and `add_to_pool`. docs/ratings-json.md has the same in formulas.

Each `back_` function is the derivative of its namesake above it, for the mean personality. A gradient has the record
type of what it differentiates, and the prefix `d_`.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from pipeline.bots import simd
from pipeline.bots.drafts import NO_CARD
from pipeline.bots.kernels import inline
from pipeline.bots.packed import PackedBot
from pipeline.bots.records import LANES, record
from pipeline.bots.simd import Row, Vec16, broadcast, element, hmax, hsum, load, row, store

ZERO = f32(0)
ONE = f32(1)
TINY = f32(1e-3)  # keeps a root away from 0, where its derivative is infinite
RULED_OUT = f32(-1e4)
OFF_COLOR_SHARE = f32(0.3)  # of its deck bonus, which a card keeps if it will not be cast
PLAYABLE = f32(0.75)  # the chance of casting a bomb above which it may not be passed for filler
TASTES = np.array([NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], f32)
TASTE_MULTIPLIER = np.uint32(2654435761)  # Knuth's multiplicative hash

# What a seat remembers, and then what `observe_pack` derives from that and the pack.
SEAT = record("pool seen passed synergy colors" + " offer logits p_strategy lead cut filled need newness")


class SeatBuffers(NamedTuple):
    """Working memory for the seats of one thread."""

    seats: NDArray  # SEAT
    copies: NDArray  # (seats, cards): the pools
    tastes: NDArray  # (seats, cards): added to the scores
    role_counts: NDArray  # (seats, strategies, deck roles): castable pool cards in the role
    scores: NDArray  # for each card in the pack: its score,
    p_cast: NDArray  # the chance that it will be cast,
    odds: NDArray  # and its odds of being picked

    @classmethod
    def of(cls, seats: int, cards: int, pack_size: int) -> "SeatBuffers":
        copies = np.zeros((seats, cards), np.int16)
        role_counts = np.zeros((seats, LANES, LANES), f32)
        tastes = np.zeros((seats, cards), f32)
        return cls(np.zeros(seats, SEAT), copies, tastes, role_counts, *np.zeros((3, pack_size + LANES), f32))


@inline
def exp(x: Vec16) -> Vec16:
    """Compute e^x for x ≤ 0, as (e^(x/32))^32. It is off by under 1e-5, and never below about e^−30."""
    y = simd.maximum(x, -30) * (1 / 32)
    e = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(5):
        e *= e
    return e


@inline
def size_of(pack: NDArray) -> int:
    """Count the cards before the padding."""
    size = 0
    while size < len(pack) and pack[size] != NO_CARD:
        size += 1
    return size


@inline
def clear(seat: Row) -> None:
    seat.pool = seat.seen = seat.passed = seat.synergy = seat.colors = seat.offer = broadcast(0)
    seat.logits = seat.p_strategy = seat.lead = seat.cut = seat.need = broadcast(0)


@inline
def reset_seat(buffers: SeatBuffers, s: int) -> None:
    clear(row(buffers.seats, s))
    buffers.copies[s, :] = 0
    for k in range(LANES):
        store(buffers.role_counts[s, k], 0, broadcast(0))


@inline
def draw_tastes(buffers: SeatBuffers, s: int, bot: PackedBot, traits: Row) -> None:
    """Give the seat its taste for each card: a quantile of the normal distribution, chosen by a hash."""
    seed = np.uint32(traits.taste_seed)
    sd = traits.taste_sd
    tastes = buffers.tastes[s]
    for c, key in enumerate(bot.taste_keys):
        tastes[c] = sd * TASTES[np.uint32((key ^ seed) * TASTE_MULTIPLIER) >> np.uint32(24)]


@inline
def learn_tastes(buffers: SeatBuffers, pack: NDArray, pick: int, precisions: NDArray) -> None:
    """Update the normal belief about seat 0's taste for each card of a scored pack, by one Newton step."""
    all_odds = set_odds(buffers, len(pack))
    for i in range(len(pack)):
        chance = buffers.odds[i] / all_odds
        precisions[pack[i]] += chance * (ONE - chance)
    is_counted = False  # of two copies, only one was taken
    for i in range(len(pack)):
        is_taken = pack[i] == pick and not is_counted
        is_counted |= is_taken
        buffers.tastes[0, pack[i]] += (f32(is_taken) - buffers.odds[i] / all_odds) / precisions[pack[i]]


@inline
def read_signals(seat: Row, pack: NDArray, cards: NDArray, turn: Row) -> None:
    """Note what the pack offers each strategy: the 4-norm of its cards' pool weights, so nearly the largest."""
    signal = broadcast(TINY)
    for i in range(len(pack)):
        signal += row(cards, pack[i]).signal
    seat.offer = simd.sqrt(simd.sqrt(signal))
    seat.seen += turn.lateness * seat.offer


@inline
def back_read_signals(
    seat: Row, pack: NDArray, turn: Row, d_seat: Row, d_later: Row, d_cards: NDArray
) -> None:
    d_signal = (d_seat.offer + turn.lateness * d_later.seen) / (4 * seat.offer * seat.offer * seat.offer)
    for i in range(len(pack)):
        row(d_cards, pack[i]).signal += d_signal


@inline
def weigh_strategies(seat: Row, turn: Row, traits: Row) -> None:
    """Work out the chance of ending in each strategy, afresh from all the evidence."""
    seat.logits = (
        (turn.preference + traits.preference)
        + turn.commit * (ONE + traits.commit) * seat.pool
        + (turn.received + traits.received) * seat.seen
        - (turn.given + traits.given) * seat.passed
    )
    odds = exp(seat.logits - hmax(seat.logits))
    seat.p_strategy = odds / hsum(odds)


@inline
def back_weigh_strategies(seat: Row, turn: Row, d_seat: Row, d_turn: Row) -> None:
    d_logits = d_seat.logits + seat.p_strategy * centered(d_seat.p_strategy, seat.p_strategy)
    d_seat.pool = turn.commit * d_logits
    d_seat.seen = turn.received * d_logits
    d_seat.passed = -turn.given * d_logits
    d_turn.preference += d_logits
    d_turn.commit += hsum(d_logits * seat.pool)
    d_turn.received += hsum(d_logits * seat.seen)
    d_turn.given -= hsum(d_logits * seat.passed)


@inline
def centered(values: Vec16, probabilities: Vec16) -> Vec16:
    return values - hsum(probabilities * values)


@inline
def weigh_needs(seat: Row, role_counts: NDArray, turn: Row, traits: Row) -> None:
    """Work out how far each strategy leads, how little of it the pack would pass on, and what the deck lacks."""
    p = seat.p_strategy
    filled = broadcast(0)
    seat.lead = p * centered(seat.logits, p)
    seat.cut = p * (hsum(p * seat.offer) - seat.offer)
    for k in range(LANES):
        filled += element(p, k) * load(role_counts[k], 0)
    seat.filled = filled
    seat.need = turn.need + traits.need - turn.satiety * filled
    seat.newness = 1 / simd.sqrt(1 + seat.colors)


@inline
def back_weigh_needs(
    seat: Row, role_counts: NDArray, turn: Row, d_seat: Row, d_turn: Row, scratch: NDArray
) -> None:
    p = seat.p_strategy
    d_lead = centered(d_seat.lead, p)
    d_cut = centered(d_seat.cut, p)
    d_seat.logits += p * d_lead
    d_seat.offer -= p * d_cut
    d_turn.need += d_seat.need
    d_turn.satiety -= d_seat.need * seat.filled
    for k in range(LANES):
        scratch[k] = hsum(d_seat.need * turn.satiety * load(role_counts[k], 0))
    d_seat.p_strategy += (
        d_lead * centered(seat.logits, p) - d_cut * centered(seat.offer, p) - load(scratch, 0)
    )


@inline
def observe_pack(buffers: SeatBuffers, s: int, pack: NDArray, bot: PackedBot, turn: Row, traits: Row) -> None:
    seat = row(buffers.seats, s)
    if bot.is_full:
        read_signals(seat, pack, bot.cards, turn)
    weigh_strategies(seat, turn, traits)
    if bot.is_full:
        weigh_needs(seat, buffers.role_counts[s], turn, traits)


@inline
def core_terms(seat: Row, card: Row, turn: Row, traits: Row, p_cast: f32) -> f32:
    rating = card.rating * (ONE + traits.card_values)
    speculation = (ONE - p_cast) * ((turn.speculation - ONE) * rating + turn.off_color + traits.off_color)
    return rating + hsum(seat.p_strategy * card.offset) + speculation


@inline
def back_core_terms(grad: f32, p_cast: f32, rows: tuple[Row, ...]) -> f32:
    """Add to the gradients of what the terms read, and return that of `p_cast`."""
    seat, card, turn, d_seat, d_card, d_turn = rows
    d_uncast = grad * (ONE - p_cast)
    d_card.rating += grad + d_uncast * (turn.speculation - ONE)
    d_turn.speculation += d_uncast * card.rating
    d_turn.off_color += d_uncast
    d_card.offset += grad * seat.p_strategy
    d_seat.p_strategy += grad * card.offset
    return -grad * ((turn.speculation - ONE) * card.rating + turn.off_color)


@inline
def deck_bonus(seat: Row, card: Row, turn: Row, copies: int) -> f32:
    """Score the card for its deck roles (its curve slot and fixing among them) and for its synergy."""
    duplicates = turn.synergy_scale * turn.duplicate * f32(copies)
    return hsum(seat.need * card.roles + turn.synergy_scale * seat.synergy * card.rewards) + duplicates


@inline
def back_deck_bonus(grad: f32, copies: int, rows: tuple[Row, ...]) -> None:
    seat, card, turn, d_seat, d_card, d_turn = rows
    d_seat.need += grad * card.roles
    d_seat.synergy += grad * turn.synergy_scale * card.rewards
    d_card.rewards += grad * turn.synergy_scale * seat.synergy
    d_turn.duplicate += grad * turn.synergy_scale * f32(copies)


@inline
def newness(seat: Row, card: Row, turn: Row) -> f32:
    """Give how much less of the card's scarcest colour the pool has than is usual for an off colour."""
    return hmax(seat.newness * card.colors) - turn.usual_newness * card.has_color


@inline
def further_terms(seat: Row, card: Row, turn: Row, traits: Row, p_cast: f32, copies: int) -> f32:
    p_uncast = ONE - p_cast
    score = hsum((turn.pool_gain * seat.lead + turn.cutting * seat.cut) * card.castable)
    score += turn.hedge * p_cast * p_uncast
    score += card.is_rare * (turn.rare + traits.rare + turn.rare_off_color * p_uncast)
    score += card.late_draft * turn.draft_stage + card.late_pack * turn.pack_stage
    score += (card.gamble + turn.new_color * newness(seat, card, turn)) * p_uncast
    bonus = deck_bonus(seat, card, turn, copies) + turn.synergy_scale * traits.duplicate * f32(copies)
    return score + (OFF_COLOR_SHARE + (ONE - OFF_COLOR_SHARE) * p_cast) * bonus


@inline
def back_further_terms(grad: f32, p_cast: f32, copies: int, rows: tuple[Row, ...]) -> f32:
    """Add to the gradients of what the terms read, and return that of `p_cast`."""
    seat, card, turn, d_seat, d_card, d_turn = rows
    p_uncast = ONE - p_cast
    d_seat.lead += grad * turn.pool_gain * card.castable
    d_seat.cut += grad * turn.cutting * card.castable
    d_card.castable += grad * (turn.pool_gain * seat.lead + turn.cutting * seat.cut)
    d_turn.pool_gain += grad * hsum(seat.lead * card.castable)
    d_turn.cutting += grad * hsum(seat.cut * card.castable)
    d_turn.hedge += grad * p_cast * p_uncast
    d_turn.rare += grad * card.is_rare
    d_turn.rare_off_color += grad * card.is_rare * p_uncast
    d_card.late_draft += grad * turn.draft_stage
    d_card.late_pack += grad * turn.pack_stage
    d_card.gamble += grad * p_uncast
    d_turn.new_color += grad * p_uncast * newness(seat, card, turn)
    back_deck_bonus(grad * (OFF_COLOR_SHARE + (ONE - OFF_COLOR_SHARE) * p_cast), copies, rows)
    d_cast = turn.hedge * (p_uncast - p_cast) - card.is_rare * turn.rare_off_color
    d_cast -= card.gamble + turn.new_color * newness(seat, card, turn)
    return grad * (d_cast + (ONE - OFF_COLOR_SHARE) * deck_bonus(seat, card, turn, copies))


@inline
def score_pack(buffers: SeatBuffers, s: int, pack: NDArray, bot: PackedBot, turn: Row, traits: Row) -> None:
    """Fill `buffers.scores` and `buffers.p_cast` for seat `s`, which has observed the pack."""
    seat = row(buffers.seats, s)
    scale = turn.sharpness * (ONE + traits.sharpening)
    for i in range(len(pack)):
        card = row(bot.cards, pack[i])
        p_cast = hsum(seat.p_strategy * card.castable)
        score = core_terms(seat, card, turn, traits, p_cast)
        if bot.is_full:
            score += further_terms(seat, card, turn, traits, p_cast, buffers.copies[s, np.uint16(pack[i])])
        buffers.scores[i] = scale * score + buffers.tastes[s, np.uint16(pack[i])]
        buffers.p_cast[i] = p_cast
    store(buffers.scores, len(pack), broadcast(RULED_OUT))


@inline
def back_score(
    d_score: f32, buffers: SeatBuffers, i: int, copies: int, is_full: bool, rows: tuple[Row, ...]
) -> None:
    """Differentiate the score of the pack's card `i`."""
    seat, card, turn, d_seat, d_card, d_turn = rows
    d_turn.sharpness += d_score * buffers.scores[i] / turn.sharpness
    grad = d_score * turn.sharpness
    p_cast = buffers.p_cast[i]
    d_cast = back_core_terms(grad, p_cast, rows)
    if is_full:
        d_cast += back_further_terms(grad, p_cast, copies, rows)
    d_card.castable += d_cast * seat.p_strategy
    d_seat.p_strategy += d_cast * card.castable


@inline
def apply_rails(buffers: SeatBuffers, pack: NDArray, cards: NDArray, turn: Row) -> None:
    """Rule out filler beside a playable bomb, and a basic land beside anything else early in a pack."""
    has_bomb = has_nonbasic = False
    for i in range(len(pack)):
        card = row(cards, pack[i])
        has_bomb |= (card.tier > 0) & ((turn.is_opening > 0) | (buffers.p_cast[i] >= PLAYABLE))
        has_nonbasic |= card.is_basic == 0
    bars_basics = has_nonbasic & (turn.is_early > 0)
    for i in range(len(pack)):
        card = row(cards, pack[i])
        is_barred = (has_bomb & (card.tier < 0)) | (bars_basics & (card.is_basic > 0))
        buffers.scores[i] = RULED_OUT if is_barred else buffers.scores[i]


@inline
def best_score(buffers: SeatBuffers, size: int) -> f32:
    best = RULED_OUT
    for start in range(0, size, LANES):
        best = max(best, hmax(load(buffers.scores, start)))
    return best


@inline
def set_odds(buffers: SeatBuffers, size: int) -> f32:
    """Fill `buffers.odds` with the softmax's numerators, 1 for the best card, and return their sum."""
    best = best_score(buffers, size)
    sums = broadcast(0)
    for start in range(0, size, LANES):
        odds = exp(load(buffers.scores, start) - best)
        store(buffers.odds, start, odds)
        sums += odds
    return hsum(sums)


@inline
def sample_pick(buffers: SeatBuffers, pack: NDArray, uniform: f32) -> None:
    """Draw a card from the softmax of the scores, and swap it to the front of the pack."""
    threshold = uniform * set_odds(buffers, len(pack))
    cumulative = ZERO
    position = 0
    for i in range(len(pack) - 1):
        cumulative += buffers.odds[i]
        position += cumulative <= threshold
    if buffers.scores[position] == RULED_OUT:  # only rounding lands here
        for i in range(len(pack)):
            position = i if buffers.scores[i] > buffers.scores[position] else position
    pack[0], pack[position] = pack[position], pack[0]


@inline
def add_to_pool(buffers: SeatBuffers, s: int, c: int, bot: PackedBot, turn: Row, traits: Row) -> None:
    seat = row(buffers.seats, s)
    card = row(bot.cards, c)
    retention = turn.retention + traits.retention
    seat.pool = retention * (seat.pool + card.worth)
    if bot.is_full:
        seat.passed = retention * (seat.passed + seat.offer - card.worth)
        seat.seen *= retention
        seat.synergy += card.enables
        seat.colors += card.colors
        buffers.copies[s, c] += 1
        for k in range(LANES):
            counts = buffers.role_counts[s, k]
            store(counts, 0, load(counts, 0) + element(card.is_on, k) * card.roles)


@inline
def back_add_to_pool(d_later: Row, rows: tuple[Row, ...]) -> None:
    """Carry `d_later`, the gradient of all later turns' losses, from after the pick to before it."""
    seat, card, turn, d_seat, d_card, d_turn = rows
    d_turn.retention += hsum(
        d_later.pool * (seat.pool + card.worth)
        + d_later.passed * (seat.passed + seat.offer - card.worth)
        + d_later.seen * seat.seen
    )
    d_later.pool *= turn.retention
    d_later.seen *= turn.retention
    d_later.passed *= turn.retention
    d_card.worth += d_later.pool - d_later.passed
    d_card.enables += d_later.synergy
    d_seat.offer += d_later.passed
