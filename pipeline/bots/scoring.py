"""The one definition of a pick, shared by the fit, the simulator, the server and the explanation.

A turn is `look` at the pack, `score_pack`, and `take` a card. docs/bot.md has the same in formulas.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from pipeline.bots.kernels import step
from pipeline.bots.packed import PackedBot
from pipeline.bots.simd import (
    LANES,
    Lanes,
    Row,
    every,
    lane,
    largest,
    load,
    maximum,
    record,
    row,
    sqrt,
    store,
    total,
)

ZERO, ONE = f32(0), f32(1)
TINY = f32(1e-3)  # keeps a root away from 0, where its slope is infinite
RULED_OUT = f32(-1e4)
OFF_COLOR_WANT = f32(0.3)  # the share of a need or a synergy that a card meets if it will not be cast
PLAYABLE = f32(0.75)  # the chance of casting a bomb above which it may not be passed for filler

# What a seat remembers, and then what `look` derives from that and the pack.
SEAT = record("pool seen passed theme" + " offer lean chance lead cut filled need")


class Desk(NamedTuple):
    """Working memory for the seats of one thread."""

    seats: NDArray  # SEAT
    copies: NDArray  # (seats, cards): the pools
    jobs_done: NDArray  # (seats, strategies, jobs): castable pool cards that do the job
    scores: NDArray  # for each card in the pack: its score,
    casting: NDArray  # the chance that it will be cast,
    odds: NDArray  # and its odds of being picked


def new_desk(seats: int, cards: int, pack_size: int) -> Desk:
    return Desk(
        np.zeros(seats, SEAT),
        np.zeros((seats, cards), np.int16),
        np.zeros((seats, LANES, LANES), np.float32),
        *np.zeros((3, pack_size + LANES), np.float32),
    )


@step
def exp(x: Lanes) -> Lanes:
    """e^x for x ≤ 0, as (e^(x/32))^32. It is off by under 1e-5, and never below about e^−30."""
    y = maximum(x, -30) * (1 / 32)
    e = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(5):
        e *= e
    return e


@step
def sit_down(desk: Desk, s: int) -> None:
    seat = row(desk.seats, s)
    seat.pool = seat.seen = seat.passed = seat.theme = every(0)
    desk.copies[s, :] = 0
    for k in range(LANES):
        store(desk.jobs_done[s, k], 0, every(0))


@step
def read_signals(seat: Row, pack: NDArray, cards: NDArray, turn: Row) -> None:
    """What the pack offers each strategy: the 4-norm of its cards' worth, so nearly that of the best."""
    signal = every(TINY)
    for i in range(len(pack)):
        signal += row(cards, pack[i]).signal
    seat.offer = sqrt(sqrt(signal))
    seat.seen += turn.lateness * seat.offer


@step
def weigh_strategies(seat: Row, turn: Row, style: Row) -> None:
    """The chance of ending in each strategy, afresh from all the evidence."""
    seat.lean = (
        (turn.preference + style.preference)
        + turn.commit * (ONE + style.commit) * seat.pool
        + (turn.received + style.received) * seat.seen
        - (turn.given + style.given) * seat.passed
    )
    odds = exp(seat.lean - largest(seat.lean))
    seat.chance = odds / total(odds)


@step
def weigh_needs(seat: Row, jobs_done: NDArray, turn: Row, style: Row) -> None:
    """How far each strategy leads, how little of it this pack would pass on, and which jobs the deck still wants."""
    chance, filled = seat.chance, every(0)
    seat.lead = chance * (seat.lean - total(chance * seat.lean))
    seat.cut = chance * (total(chance * seat.offer) - seat.offer)
    for k in range(LANES):
        filled += lane(chance, k) * load(jobs_done[k], 0)
    seat.filled, seat.need = filled, turn.urge + style.urge - turn.satiety * filled


@step
def look(desk: Desk, s: int, pack: NDArray, tables: PackedBot, turn: Row, style: Row) -> None:
    seat = row(desk.seats, s)
    if tables.is_full:
        read_signals(seat, pack, tables.cards, turn)
    weigh_strategies(seat, turn, style)
    if tables.is_full:
        weigh_needs(seat, desk.jobs_done[s], turn, style)


@step
def core_terms(seat: Row, card: Row, turn: Row, style: Row, casting: f32) -> f32:
    rating = card.rating * (ONE + style.card_values)
    pair_value = turn.pair_values * total(seat.chance * card.bonus)
    speculation = (ONE - casting) * ((turn.speculation - ONE) * rating + turn.off_color + style.off_color)
    return rating + pair_value + speculation


@step
def want(seat: Row, card: Row, turn: Row, copies: int) -> f32:
    """How much the deck wants the card for its jobs (roles, curve, fixing) and for its synergy."""
    duplicates = turn.synergy * turn.duplicate * f32(copies)
    return total(seat.need * card.jobs + turn.synergy * seat.theme * card.rewards) + duplicates


@step
def want_share(casting: f32) -> f32:
    return OFF_COLOR_WANT + (ONE - OFF_COLOR_WANT) * casting


@step
def further_terms(seat: Row, card: Row, turn: Row, style: Row, casting: f32, copies: int) -> f32:
    missing = ONE - casting
    backing = total((turn.pool_gain * seat.lead + turn.cutting * seat.cut) * card.castable)
    staying_open = turn.hedge * casting * missing
    rarity = card.is_rare * (turn.rare + style.rare + turn.rare_off_color * missing)
    timing = card.late_draft * turn.late_draft + card.late_pack * turn.late_pack
    gamble = turn.gamble * card.gamble * missing
    wanted = want_share(casting) * want(seat, card, turn, copies)
    return backing + staying_open + rarity + timing + gamble + wanted


@step
def score_pack(desk: Desk, s: int, pack: NDArray, tables: PackedBot, turn: Row, style: Row) -> None:
    """Fill `desk.scores` and `desk.casting` for seat `s`, which has looked at the pack."""
    seat = row(desk.seats, s)
    for i in range(len(pack)):
        card = row(tables.cards, pack[i])
        casting = total(seat.chance * card.castable)
        score = core_terms(seat, card, turn, style, casting)
        if tables.is_full:
            score += further_terms(seat, card, turn, style, casting, desk.copies[s, np.uint16(pack[i])])
        desk.scores[i] = turn.sharpness * score
        desk.casting[i] = casting
    store(desk.scores, len(pack), every(RULED_OUT))


@step
def apply_rails(desk: Desk, pack: NDArray, cards: NDArray, turn: Row) -> None:
    """Rule out filler beside a playable bomb, and a basic land beside anything else early in a pack."""
    has_bomb = has_nonbasic = False
    for i in range(len(pack)):
        card = row(cards, pack[i])
        has_bomb |= (card.tier > 0) & ((turn.is_opening > 0) | (desk.casting[i] >= PLAYABLE))
        has_nonbasic |= card.is_basic == 0
    shuns_basics = has_nonbasic & (turn.is_early > 0)
    for i in range(len(pack)):
        card = row(cards, pack[i])
        is_barred = (has_bomb & (card.tier < 0)) | (shuns_basics & (card.is_basic > 0))
        desk.scores[i] = RULED_OUT if is_barred else desk.scores[i]


@step
def set_odds(desk: Desk, size: int) -> f32:
    """Fill `desk.odds` with the softmax's numerators, and return their sum."""
    best, sums = RULED_OUT, every(0)
    for start in range(0, size, LANES):
        best = max(best, largest(load(desk.scores, start)))
    for start in range(0, size, LANES):
        odds = exp(load(desk.scores, start) - best)
        store(desk.odds, start, odds)
        sums += odds
    return total(sums)


@step
def roll(desk: Desk, size: int, die: f32) -> int:
    """The position that a uniform `die` picks from the softmax of the scores."""
    mark = die * set_odds(desk, size)
    reached, position = ZERO, 0
    for i in range(size - 1):
        reached += desk.odds[i]
        position += reached <= mark
    if desk.scores[position] == RULED_OUT:  # only rounding lands here
        for i in range(size):
            position = i if desk.scores[i] > desk.scores[position] else position
    return position


@step
def pick_to_front(desk: Desk, pack: NDArray, die: f32) -> None:
    i = roll(desk, len(pack), die)
    pack[0], pack[i] = pack[i], pack[0]


@step
def take(desk: Desk, s: int, c: int, tables: PackedBot, turn: Row, style: Row) -> None:
    seat, card = row(desk.seats, s), row(tables.cards, c)
    keep = turn.keep + style.keep
    seat.pool = keep * (seat.pool + card.worth)
    if tables.is_full:
        seat.passed = keep * (seat.passed + seat.offer - card.worth)
        seat.seen *= keep
        seat.theme += card.enables
        desk.copies[s, c] += 1
        for k in range(LANES):
            jobs_done = desk.jobs_done[s, k]
            store(jobs_done, 0, load(jobs_done, 0) + lane(card.is_on, k) * card.jobs)
