"""The pod simulator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Floats, Pods, passing_order
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.model import Bot
from pipeline.bots.packed import PackedBot, style_table, tables_of
from pipeline.bots.personality import TRAITS
from pipeline.bots.scoring import (
    Desk,
    apply_rails,
    look,
    new_desk,
    pick_to_front,
    score_pack,
    sit_down,
    take,
)
from pipeline.bots.simd import row

BATCH = 250  # pods that share a random stream; fixed, so that the number of threads changes nothing

Seed = int | Sequence[int]


def simulate(
    bot: Bot,
    boosters: Boosters,
    pods: int,
    seed: Seed,
    *,
    first_seat: Bot | None = None,
    personalities: Floats | None = None,
    threads: int | None = None,
) -> Pods:
    """Draft `pods` pods of `bot`, with `first_seat` in seat 0 if it is given.

    Each seat draws a personality from the bot's population, unless `personalities` gives them: any
    array that broadcasts to (pods, pod_size, traits), with NaN for a trait that is still to be drawn.
    """
    shape = boosters.shape
    tables, first_tables = tables_of(bot, shape), tables_of(first_seat or bot, shape)
    packs = np.empty((pods, shape.rounds, shape.pod_size, shape.pack_size), np.int16)
    traits = np.zeros((pods, shape.pod_size, len(TRAITS)))
    openers = passing_order(shape)

    def draft(batch: slice) -> None:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[batch.start]))
        count = batch.stop - batch.start
        packs[batch] = boosters.open(count, rng)
        dice = rng.random((count, shape.pod_size, shape.turns), np.float32)
        if bot.population is not None:
            traits[batch] = bot.population.draw(count * shape.pod_size, rng).reshape(traits[batch].shape)
        if personalities is not None:
            given = np.broadcast_to(personalities, traits.shape)[batch]
            traits[batch] = np.where(np.isnan(given), traits[batch], given)
        styles = style_table(bot.features, traits[batch].reshape(-1, len(TRAITS))).reshape(count, -1)
        desk = new_desk(shape.pod_size, len(bot.features), shape.pack_size)
        draft_pods(packs[batch], dice, styles, openers, first_tables, tables, desk)

    in_threads(draft, slices(pods, BATCH), threads)
    return Pods(shape, packs, traits)


@kernel
def draft_pods(
    packs: NDArray,
    dice: NDArray,
    styles: NDArray,
    openers: NDArray,
    first_tables: PackedBot,
    other_tables: PackedBot,
    desk: Desk,
) -> None:
    """Draft in place: each card taken is swapped to the front of what is left of its pack."""
    pods, seats, turns = dice.shape
    cards_per_round = turns // packs.shape[1]
    for pod in range(pods):
        for s in range(seats):
            sit_down(desk, s)
        for t in range(turns):
            round_, place = divmod(t, cards_per_round)
            for s in range(seats):  # a loop of its own, so that the processor overlaps the seats' work
                tables = first_tables if s == 0 else other_tables
                pack = packs[pod, round_, openers[s, t], place:]
                look(desk, s, pack, tables, row(tables.turns, t), row(styles[pod], s))
            for s in range(seats):
                tables = first_tables if s == 0 else other_tables
                turn, style = row(tables.turns, t), row(styles[pod], s)
                pack = packs[pod, round_, openers[s, t], place:]
                if len(pack) > 1:
                    score_pack(desk, s, pack, tables, turn, style)
                    if tables.has_rails:
                        apply_rails(desk, pack, tables.cards, turn)
                    pick_to_front(desk, pack, dice[pod, s, t])
                take(desk, s, pack[0], tables, turn, style)
