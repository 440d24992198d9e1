"""The rarity adjustment: how much later a card would go in a common's place, facing the pack's rare.

One card is taken out of a real pack and bots draft the rest. Any card's pick number in that hole follows from
its chance of surviving each seat. No card is planted in a pack, which would break its collation, and a seat reads
its signals from the rest of the pack alone.

The holed packs go round beside whole ones, and pools are built from the whole ones alone. A pod that never saw a
rare would have weak pools, commit late, and take every good card too soon.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots import scoring
from pipeline.bots.drafts import Boosters, Cards, Floats, passing_order
from pipeline.bots.kernels import in_threads, kernel
from pipeline.bots.model import BotModel
from pipeline.bots.packed import PERSONALITY, PackedBot
from pipeline.bots.scoring import RULED_OUT, SeatBuffers
from pipeline.bots.simd import row
from pipeline.calibration.targets import pack_groups

RARITY_PODS = 200
BATCH = 20
GONE = 1e-3  # a chance of survival below which a card is no longer followed


def rarity_adjustment(
    bot: BotModel,
    boosters: Boosters,
    slots: NDArray[np.int64],
    seed: int,
    threads: int | None = None,
    pods: int = RARITY_PODS,
) -> Floats:
    """Find what to add to each card's APN. `slots` labels cards by set and rarity; the commonest is the base."""
    adjustment = np.zeros(len(slots))
    if boosters.is_cube:
        return adjustment
    packed = PackedBot.of(replace(bot, tiers=None), boosters.shape)
    groups = pack_groups(boosters, len(slots))
    for group in np.unique(groups):
        packs = boosters.by_round[group]
        opened = np.bincount(slots[packs].ravel(), minlength=slots.max() + 1)
        base = opened.argmax()
        movers = np.flatnonzero((groups == group) & (slots != base) & (opened[slots] > 0))
        for slot in {base, *slots[movers]}:
            cards, sign = (movers, 1) if slot == base else (movers[slots[movers] == slot], -1)
            apn = _apn_in_hole(packed, boosters, packs, slots[packs] == slot, cards, seed, threads, pods)
            adjustment[cards] += sign * apn
    return adjustment


def _apn_in_hole(
    packed: PackedBot,
    boosters: Boosters,
    packs: Cards,
    is_hole: NDArray,
    cards: NDArray,
    seed: int,
    threads: int | None,
    pods: int,
) -> Floats:
    """Find the APN that each of `cards` would have in the slot that `is_hole` marks in `packs`."""
    shape = boosters.shape
    holes = np.argwhere(is_hole)

    def draft(batch: int) -> Floats:
        rng = np.random.default_rng((seed, batch))
        whole = boosters.open(BATCH, rng)
        uniforms = rng.random((BATCH, shape.pod_size, shape.turns, 2), np.float32)
        pack, position = holes[rng.integers(len(holes), size=BATCH * shape.rounds * shape.pod_size)].T
        rest = packs[pack]
        rest[np.arange(len(rest)), position] = rest[:, -1]  # the hole moves to the end
        taken = np.zeros((len(cards), shape.cards_per_round))
        _draft_around_holes(
            whole,
            rest.reshape(whole.shape),
            cards.astype(np.int16),
            uniforms,
            np.zeros(1, PERSONALITY),
            passing_order(shape),
            packed,
            SeatBuffers.of(shape.pod_size, len(packed.cards), shape.pack_size),
            np.empty((shape.pod_size, len(cards))),
            taken,
        )
        return taken

    taken = np.sum(in_threads(draft, range(max(pods // BATCH, 1)), threads), axis=0)
    return taken @ shape.pick_numbers[: shape.cards_per_round] / np.maximum(taken.sum(1), 1e-12)


@kernel
def _draft_around_holes(
    whole: NDArray,
    holed: NDArray,
    cards: NDArray,
    uniforms: NDArray,
    personality: NDArray,
    openers: NDArray,
    packed: PackedBot,
    buffers: SeatBuffers,
    survival: NDArray,
    taken: NDArray,
) -> None:
    pods, seats, turns, _ = uniforms.shape
    traits = row(personality, 0)
    for pod in range(pods):
        for s in range(seats):
            scoring.reset_seat(buffers, s)
        for t in range(turns):
            round_, position = divmod(t, taken.shape[1])
            if position == 0:
                survival[:, :] = 1.0
            for s in range(seats):
                turn = row(packed.turns, t)
                opener = openers[s, t]
                pack = holed[pod, round_, opener, position:-1]
                seat = row(buffers.seats, s)
                seen = seat.seen
                log_odds = RULED_OUT
                scoring.observe_pack(buffers, s, pack, packed, turn, traits)
                if len(pack):
                    scoring.score_pack(buffers, s, pack, packed, turn, traits)
                    log_odds = scoring.best_score(buffers, len(pack))
                    log_odds += np.log(scoring.set_odds(buffers, len(pack)))
                    scoring.sample_pick(buffers, pack, uniforms[pod, s, t, 0])
                for i in range(len(cards)):
                    if survival[opener, i] > GONE:
                        scoring.score_pack(buffers, s, cards[i : i + 1], packed, turn, traits)
                        leaves = survival[opener, i] / (1 + np.exp(min(log_odds - buffers.scores[0], 30)))
                        taken[i, position] += leaves
                        survival[opener, i] -= leaves
                seat.seen = seen  # the seat does not remember the holed pack
                pack = whole[pod, round_, opener, position:]
                scoring.observe_pack(buffers, s, pack, packed, turn, traits)
                scoring.score_pack(buffers, s, pack, packed, turn, traits)
                scoring.sample_pick(buffers, pack, uniforms[pod, s, t, 1])
                scoring.add_to_pool(buffers, s, pack[0], packed, turn, traits)
