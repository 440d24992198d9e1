"""The rarity adjustment: how much later a card would go in a common's place, facing the pack's rare.

One card is taken out of a real pack and bots draft the rest. Any card's pick number in that hole follows from
its chance of surviving each seat. No card is planted in a pack, which would break its collation.

The holed packs go round beside whole ones, and pools are built from the whole ones alone. A pod that never saw a
rare would have weak pools, commit late, and take every good card too soon.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Cards, Floats, passing_order
from pipeline.bots.kernels import in_threads, kernel, step
from pipeline.bots.model import Bot
from pipeline.bots.packed import STYLE, PackedBot, tables_of
from pipeline.bots.scoring import Desk, look, new_desk, pick_to_front, score_pack, set_odds, sit_down, take
from pipeline.bots.simd import Row, row
from pipeline.calibration.targets import pack_groups

PODS = 200
BATCH = 20
GONE = 1e-3  # a chance of survival below which a card is no longer followed


def rarity_adjustment(
    bot: Bot, boosters: Boosters, slots: NDArray[np.int64], seed: int, threads: int | None = None
) -> Floats:
    """What to add to each card's APN. `slots` labels cards by source set and rarity; the commonest is the base."""
    adjustment = np.zeros(len(slots))
    if boosters.is_cube:
        return adjustment
    tables = tables_of(replace(bot, tiers=None), boosters.shape)
    groups = pack_groups(boosters, len(slots))
    for group in np.unique(groups):
        packs = boosters.by_round[group]
        opened = np.bincount(slots[packs].ravel(), minlength=slots.max() + 1)
        base = opened.argmax()
        movers = np.flatnonzero((groups == group) & (slots != base) & (opened[slots] > 0))
        for slot in {base, *slots[movers]}:
            cards, sign = (movers, 1) if slot == base else (movers[slots[movers] == slot], -1)
            apn = _apn_in_hole(tables, boosters, packs, slots[packs] == slot, cards, seed, threads)
            adjustment[cards] += sign * apn
    return adjustment


def _apn_in_hole(
    tables: PackedBot,
    boosters: Boosters,
    packs: Cards,
    is_hole: NDArray,
    cards: NDArray,
    seed: int,
    threads: int | None,
) -> Floats:
    shape, holes = boosters.shape, np.argwhere(is_hole)

    def draft(batch: int) -> Floats:
        rng = np.random.default_rng((seed, batch))
        whole, dice = (
            boosters.open(BATCH, rng),
            rng.random((BATCH, shape.pod_size, shape.turns, 2), np.float32),
        )
        pack, place = holes[rng.integers(len(holes), size=BATCH * shape.rounds * shape.pod_size)].T
        rest = packs[pack]
        rest[np.arange(len(rest)), place] = rest[:, -1]  # the hole moves to the end
        taken = np.zeros((len(cards), shape.cards_per_round))
        _draft_around_holes(
            whole,
            rest.reshape(whole.shape),
            cards.astype(np.int16),
            dice,
            np.zeros(1, STYLE),
            passing_order(shape),
            tables,
            new_desk(shape.pod_size, len(tables.cards), shape.pack_size),
            np.empty((shape.pod_size, len(cards))),
            taken,
        )
        return taken

    taken = np.sum(in_threads(draft, range(PODS // BATCH), threads), axis=0)
    return taken @ shape.pick_numbers[: shape.cards_per_round] / np.maximum(taken.sum(1), 1e-12)


@step
def glance(desk: Desk, s: int, pack: NDArray, tables: PackedBot, turn: Row, style: Row) -> None:
    """Score a pack that the seat will not remember."""
    seat = row(desk.seats, s)
    seen = seat.seen
    look(desk, s, pack, tables, turn, style)
    score_pack(desk, s, pack, tables, turn, style)
    seat.seen = seen


@kernel
def _draft_around_holes(
    whole: NDArray,
    holed: NDArray,
    cards: NDArray,
    dice: NDArray,
    styles: NDArray,
    openers: NDArray,
    tables: PackedBot,
    desk: Desk,
    survival: NDArray,
    taken: NDArray,
) -> None:
    pods, seats, turns, _ = dice.shape
    style = row(styles, 0)
    for pod in range(pods):
        for s in range(seats):
            sit_down(desk, s)
        for t in range(turns):
            round_, place = divmod(t, taken.shape[1])
            if place == 0:
                survival[:, :] = 1.0
            for s in range(seats):
                turn, opener = row(tables.turns, t), openers[s, t]
                pack = holed[pod, round_, opener, place:]
                for i in range(len(cards)):
                    if survival[opener, i] > GONE:
                        pack[-1] = cards[i]
                        glance(desk, s, pack, tables, turn, style)
                        all_odds = set_odds(desk, len(pack))
                        leaves = survival[opener, i] * desk.odds[len(pack) - 1] / all_odds
                        taken[i, place] += leaves
                        survival[opener, i] -= leaves
                if len(pack) > 1:
                    glance(desk, s, pack[:-1], tables, turn, style)
                    pick_to_front(desk, pack[:-1], dice[pod, s, t, 0])
                pack = whole[pod, round_, opener, place:]
                look(desk, s, pack, tables, turn, style)
                score_pack(desk, s, pack, tables, turn, style)
                pick_to_front(desk, pack, dice[pod, s, t, 1])
                take(desk, s, pack[0], tables, turn, style)
