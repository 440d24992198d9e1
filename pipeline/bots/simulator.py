"""The pod simulator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.bots import scoring
from pipeline.bots.drafts import Boosters, Floats, Pods, passing_order
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.model import BotModel
from pipeline.bots.packed import PackedBot, personality_records
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scoring import SeatBuffers
from pipeline.bots.simd import row

BATCH = 250  # pods that share a random stream; fixed, so that the number of threads changes nothing

Seed = int | Sequence[int]


def simulate(
    bot: BotModel,
    boosters: Boosters,
    pods: int,
    seed: Seed,
    *,
    first_seat: BotModel | None = None,
    personalities: Floats | None = None,
    threads: int | None = None,
) -> Pods:
    """Draft `pods` pods of `bot`, with `first_seat` in seat 0 if it is given.

    Each seat draws a personality from its bot's population, unless `personalities` gives them: any
    array that broadcasts to (pods, pod_size, a personality), with NaN for an entry that is still to be drawn.
    """
    shape = boosters.shape
    openers = passing_order(boosters.shape)
    bots = PackedBot.of(first_seat or bot, shape), PackedBot.of(bot, shape)
    packs = np.empty((pods, shape.rounds, shape.pod_size, shape.pack_size), np.int16)
    traits = np.zeros((pods, shape.pod_size, len(MEAN_PERSONALITY)))

    def draft(batch: slice) -> None:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[batch.start]))
        count = batch.stop - batch.start
        packs[batch] = boosters.open(count, rng)
        uniforms = rng.random((count, shape.pod_size, shape.turns), np.float32)
        if bot.population is not None:
            traits[batch] = bot.population.draw(count * shape.pod_size, rng).reshape(traits[batch].shape)
        if first_seat and first_seat.population is not bot.population:
            own = first_seat.population
            traits[batch, 0] = own.draw(count, rng) if own else MEAN_PERSONALITY
        if personalities is not None:
            given = np.broadcast_to(personalities, traits.shape)[batch]
            traits[batch] = np.where(np.isnan(given), traits[batch], given)
        records = personality_records(bot, np.concatenate(traits[batch])).reshape(count, -1)
        if first_seat:
            records[:, 0] = personality_records(first_seat, traits[batch, 0])
        buffers = SeatBuffers.of(shape.pod_size, len(bot.features), shape.pack_size)
        draft_pods(packs[batch], uniforms, records, openers, bots, buffers)

    in_threads(draft, slices(pods, BATCH), threads)
    return Pods(shape, packs, traits)


@kernel
def draft_pods(
    packs: NDArray,
    uniforms: NDArray,
    personalities: NDArray,
    openers: NDArray,
    bots: tuple[PackedBot, PackedBot],
    buffers: SeatBuffers,
) -> None:
    """Draft in place: each card taken is swapped to the front of what is left of its pack."""
    (pods, seats, turns) = uniforms.shape
    (first_seat, other_seats) = bots
    for pod in range(pods):
        for s in range(seats):
            scoring.reset_seat(buffers, s)
            scoring.draw_tastes(buffers, s, first_seat, row(personalities[pod], s))
        for t in range(turns):
            round_, position = divmod(t, turns // packs.shape[1])
            for s in range(seats):  # a loop of its own, so that the processor overlaps the seats' work
                bot = first_seat if s == 0 else other_seats
                pack = packs[pod, round_, openers[s, t], position:]
                scoring.observe_pack(buffers, s, pack, bot, row(bot.turns, t), row(personalities[pod], s))
            for s in range(seats):
                bot = first_seat if s == 0 else other_seats
                turn = row(bot.turns, t)
                traits = row(personalities[pod], s)
                pack = packs[pod, round_, openers[s, t], position:]
                if len(pack) > 1:
                    scoring.score_pack(buffers, s, pack, bot, turn, traits)
                    if bot.has_rails:
                        scoring.apply_rails(buffers, pack, bot.cards, turn)
                    scoring.sample_pick(buffers, pack, uniforms[pod, s, t])
                scoring.add_to_pool(buffers, s, pack[0], bot, turn, traits)
