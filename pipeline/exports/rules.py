"""What the pick rules share: pods and predictions for any of them, and colours as bits."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats, Pods, passing_order
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.simulator import BATCH, Seed
from pipeline.cards.card import COLORS

Positions = NDArray[np.int64]
Masks = NDArray[np.int64]  # sets of colours: bit i stands for COLORS[i]

COLOR_SETS = tuple(
    "".join(color for bit, color in enumerate(COLORS) if mask >> bit & 1) for mask in range(2 ** len(COLORS))
)


def mask_of(colors: str) -> int:
    return sum(1 << bit for bit, color in enumerate(COLORS) if color in colors)


class BotSeats(Protocol):
    """Many bots of one kind, each in a draft of its own. Row i of every argument belongs to bot i."""

    def choose(self, packs: Cards) -> Positions:
        """Give the position in its pack of the card that each bot wants. Packs may hold NO_CARD anywhere."""

    def take(self, cards: Cards) -> None:
        """Add a card to each pool. NO_CARD adds none."""


# Seats a number of bots, given the number that the simulator holds for each card.
PickRule = Callable[[Floats, int], BotSeats]


def simulate_rule(
    rule: PickRule,
    native_ratings: Floats,
    boosters: Boosters,
    pods: int,
    seed: Seed,
    threads: int | None = None,
) -> Pods:
    """Draft `pods` pods. Ties fall to pack order, which logs do not keep, so packs are shuffled."""
    shape, openers = boosters.shape, passing_order(boosters.shape)

    def draft(batch: slice) -> Cards:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[batch.start]))
        packs = rng.permuted(boosters.open(batch.stop - batch.start, rng), axis=3).astype(np.int16)
        seats = rule(native_ratings, len(packs) * shape.pod_size)
        for turn in range(shape.turns):
            round_, position = divmod(turn, shape.cards_per_round)
            hands = np.empty((len(packs) * shape.pod_size, shape.pack_size - position), np.int16)
            _hand_out(packs, round_, openers[:, turn], position, hands)
            taken = np.empty(len(hands), np.int16)
            _swap_to_front(packs, round_, openers[:, turn], position, seats.choose(hands), taken)
            seats.take(taken)
        return packs

    return Pods(shape, np.concatenate(in_threads(draft, slices(pods, BATCH), threads)))


def predict_rule(rule: PickRule, native_ratings: Floats, drafts: Drafts) -> Cards:
    """Give the card that the bot would take at each turn, had it made the human's earlier picks."""
    seats, rng = rule(native_ratings, len(drafts)), np.random.default_rng(0)
    wanted = np.empty_like(drafts.picks)
    for turn in range(drafts.shape.turns):
        packs = rng.permuted(drafts.packs[:, turn], axis=1).astype(np.int16)
        wanted[:, turn] = packs[np.arange(len(packs)), seats.choose(packs)]
        seats.take(drafts.picks[:, turn].astype(np.int16))
    return wanted


def first_best(packs: Cards, scores: Floats, rows: Masks) -> Positions:
    """Find each pack's first card with the top score in its own row of `scores`."""
    positions = np.zeros(len(packs), np.int64)
    _first_best(packs, scores, rows, positions)
    return positions


@kernel
def _first_best(packs: NDArray, scores: NDArray, rows: NDArray, positions: NDArray) -> None:
    for s in range(len(packs)):
        top = -1e30
        for i in range(packs.shape[1]):
            if packs[s, i] != NO_CARD and scores[rows[s], packs[s, i]] > top:
                top, positions[s] = scores[rows[s], packs[s, i]], i


@kernel
def _hand_out(packs: NDArray, round_: int, openers: NDArray, position: int, hands: NDArray) -> None:
    for pod in range(len(packs)):
        for seat, opener in enumerate(openers):
            for i in range(hands.shape[1]):
                hands[pod * len(openers) + seat, i] = packs[pod, round_, opener, position + i]


@kernel
def _swap_to_front(
    packs: NDArray, round_: int, openers: NDArray, position: int, chosen: NDArray, taken: NDArray
) -> None:
    for pod in range(len(packs)):
        for seat, opener in enumerate(openers):
            s, pack = pod * len(openers) + seat, packs[pod, round_, opener, position:]
            pack[0], pack[chosen[s]] = pack[chosen[s]], pack[0]
            taken[s] = pack[0]
