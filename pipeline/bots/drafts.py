"""Drafts, pods and unopened packs as integer arrays: what the maths takes and gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.cards.card import Card

NO_CARD = -1

Cards = NDArray[np.int16]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class DraftShape:
    """The rules of a draft.

    A *turn* takes one card, so a Pick-Two pick is two turns. Turn `t`, from 0, is in round
    `t // cards_per_round`, at pick number `t % cards_per_round // cards_per_pick + 1`.
    """

    pack_size: int = 14
    pod_size: int = 8
    rounds: int = 3
    cards_per_pick: int = 1
    cards_left: int = 0  # cards thrown away at the end of each pack

    @property
    def cards_per_round(self) -> int:
        return self.pack_size - self.cards_left

    @property
    def picks_per_round(self) -> int:
        return -(-self.cards_per_round // self.cards_per_pick)

    @property
    def turns(self) -> int:
        return self.rounds * self.cards_per_round

    @property
    def cards_opened(self) -> int:
        """The cards that a pod opens in the whole draft."""
        return self.rounds * self.pod_size * self.pack_size

    @property
    def pick_numbers(self) -> NDArray[np.int64]:
        """The pick number of each turn, from 1 within its pack."""
        return np.arange(self.turns) % self.cards_per_round // self.cards_per_pick + 1

    @property
    def pack_numbers(self) -> NDArray[np.int64]:
        return np.arange(self.turns) // self.cards_per_round + 1

    def taken_earlier(self, turn: int) -> int:
        """Count the cards that the turn's own pick has already taken."""
        return turn % self.cards_per_round % self.cards_per_pick


@dataclass(frozen=True)
class Drafts:
    """Seats' drafts of one shape. A card is an index into the set's card list.

    `picks[d, t]` is NO_CARD where the log has no such turn. `packs[d, t]` holds the cards on offer,
    the one taken included, and then NO_CARD; it is all NO_CARD where the pack was not seen. On the
    second turn of a Pick-Two pick, it lacks the card of the first.
    """

    shape: DraftShape
    picks: Cards  # (drafts, turns)
    packs: Cards  # (drafts, turns, pack_size)
    is_choice: Flags  # (drafts, turns): false for a pick that is in the pool but is not to be imitated
    weights: Floats  # (drafts,)

    def __len__(self) -> int:
        return len(self.picks)

    def __getitem__(self, rows: NDArray | slice) -> Self:
        return replace(
            self,
            picks=self.picks[rows],
            packs=self.packs[rows],
            is_choice=self.is_choice[rows],
            weights=self.weights[rows],
        )

    @property
    def effective_size(self) -> float:
        """Give the number of equally weighted drafts that would say as much."""
        return float(self.weights.sum() ** 2 / max(self.weights @ self.weights, 1e-300))

    @classmethod
    def none(cls, shape: DraftShape) -> Self:
        picks = np.zeros((0, shape.turns), np.int16)
        return cls(shape, picks, np.zeros((*picks.shape, shape.pack_size), np.int16), picks > 0, np.ones(0))

    @classmethod
    def joined(cls, parts: Sequence["Drafts"]) -> Self:
        arrays = ("picks", "packs", "is_choice", "weights")
        return cls(
            parts[0].shape, *(np.concatenate([getattr(part, name) for part in parts]) for name in arrays)
        )


def passing_order(shape: DraftShape) -> NDArray[np.int64]:
    """Find the seat that opened the pack in each seat's hand at each turn, as (pod_size, turns).

    Packs go left (to the next seat), then right, then left.
    """
    direction = np.where(shape.pack_numbers % 2 == 1, 1, -1)
    return np.mod(np.arange(shape.pod_size)[:, None] - direction * (shape.pick_numbers - 1), shape.pod_size)


@dataclass(frozen=True)
class Pods:
    shape: DraftShape
    packs: Cards  # (pods, rounds, opening seat, position): the card at position i was the i-th taken
    personalities: Floats | None = None  # (pods, pod_size, traits)

    def __len__(self) -> int:
        return len(self.packs)

    def first(self, count: int) -> "Pods":
        traits = self.personalities
        return Pods(self.shape, self.packs[:count], None if traits is None else traits[:count])

    @property
    def picks(self) -> Cards:
        """(pods, pod_size, turns): what each seat took."""
        shape = self.shape
        position = np.arange(shape.turns) % shape.cards_per_round
        return self.packs[:, shape.pack_numbers - 1, passing_order(shape), position]

    def times_at_position(self, cards: int) -> Floats:
        """Count how often each card was the i-th to leave its pack, as (cards, pack_size)."""
        by_position = self.packs.reshape(-1, self.shape.pack_size).T
        counts = [np.bincount(column, minlength=cards) for column in by_position]
        return np.stack(counts, axis=1).astype(float)

    def drafts(self, seats: slice = slice(None)) -> Drafts:
        """Write the logs that the seats would have written, pod by pod."""
        shape = self.shape
        openers = passing_order(shape)[seats]
        packs = np.full((len(self), len(openers), shape.turns, shape.pack_size), NO_CARD, np.int16)
        picks = np.empty(packs.shape[:3], np.int16)
        for turn in range(shape.turns):
            round_, position = divmod(turn, shape.cards_per_round)
            held = self.packs[:, round_, openers[:, turn], position:]
            picks[..., turn] = held[..., 0]
            # Sorted, so that a card's position does not give the pick away
            packs[:, :, turn, : held.shape[2]] = np.sort(held)[..., ::-1]
        taken = picks.reshape(-1, shape.turns)
        seen = packs.reshape(-1, shape.turns, shape.pack_size)
        return Drafts(shape, taken, seen, np.ones(taken.shape, bool), np.ones(len(taken)))


MYTHIC_SHARE = 0.5  # a mythic is printed half as often as a rare
UNCOMMONS = 3
SLOT_PACKS = 4000
RATE_PACKS = 12_000


@dataclass(frozen=True)
class Boosters:
    """For each round, the packs to draw from. A cube is dealt instead, so that no card is opened twice."""

    shape: DraftShape
    by_round: tuple[Cards, ...]  # each (packs, pack_size)
    is_cube: bool = False
    listed: Cards | None = None  # a cube's cards, an entry for each copy

    @property
    def cube(self) -> Cards:
        """Give the cards that a cube is dealt from: its list, or else one of each card in its packs."""
        return np.unique(np.concatenate(self.by_round)) if self.listed is None else self.listed

    @classmethod
    def of_cube(cls, copies: NDArray[np.int64], shape: DraftShape) -> Self:
        """Deal from so many copies of each card. The packs are a sample, for whatever does not open whole pods."""
        listed = np.repeat(np.arange(len(copies), dtype=np.int16), copies)
        places = _distinct(np.ones(len(listed)), shape.pack_size, SLOT_PACKS, np.random.default_rng(0))
        packs = listed[places[:, np.arange(shape.pack_size) % places.shape[1]]]
        return cls(shape, (packs,) * shape.rounds, True, listed)

    @classmethod
    def opened_in(cls, drafts: Drafts, is_one_set: bool = True, is_cube: bool = False) -> Self | None:
        """Collect the first-pick packs of the drafts, or give None if none was seen whole.

        With one set, every round draws on all of them. Otherwise only a round that lacks its own does.
        """
        firsts = drafts.packs[:, :: drafts.shape.cards_per_round]
        by_round = [packs[(packs != NO_CARD).all(1)] for packs in firsts.transpose(1, 0, 2)]
        pooled = np.concatenate(by_round)
        if not len(pooled):
            return None
        return cls(drafts.shape, tuple(pooled if is_one_set or not len(p) else p for p in by_round), is_cube)

    @classmethod
    def by_rarity(cls, cards: Sequence[Card], shape: DraftShape, seed: int = 0) -> Self:
        """Make packs of one rare, three uncommons and commons, with a basic land in one pack of two."""
        rng = np.random.default_rng(seed)
        rarity = np.array(["basic" if card.is_basic_land else card.rarity for card in cards])
        slots = [
            (1, (rarity == "rare") + MYTHIC_SHARE * (rarity == "mythic")),
            (UNCOMMONS, rarity == "uncommon"),
            (shape.pack_size, ~np.isin(rarity, ("rare", "mythic", "uncommon", "basic"))),
            (shape.pack_size, np.ones(len(cards))),  # tops up the packs of a set that lacks a rarity
        ]
        packs = np.hstack([_distinct(weights, count, SLOT_PACKS, rng) for count, weights in slots])
        packs = packs[:, np.arange(shape.pack_size) % packs.shape[1]]
        basics = np.flatnonzero(rarity == "basic")
        if basics.size:
            packs[::2, -1] = rng.choice(basics, len(packs[::2]))
        return cls(shape, (packs,) * shape.rounds)

    @classmethod
    def flat(cls, cards: Sequence[Card], shape: DraftShape, seed: int = 0) -> Self:
        """Make packs in which every card is equally likely, whatever its rarity. Basic lands are left out."""
        weights = np.array([not card.is_basic_land for card in cards])
        packs = _distinct(weights, shape.pack_size, SLOT_PACKS, np.random.default_rng(seed))
        return cls(shape, (packs[:, np.arange(shape.pack_size) % packs.shape[1]],) * shape.rounds)

    @classmethod
    def by_rates(cls, cards: Sequence[Card], rates: Floats, shape: DraftShape, is_cube: bool = False) -> Self:
        """Make packs that hold each card at its rate, and about the same number of each rarity.

        It is systematic sampling: the cards lie along a line by rarity, and a pack takes one at every unit.
        """
        rng = np.random.default_rng(0)
        opened = np.flatnonzero(rates)
        rarity = np.unique(
            [(card.is_basic_land, card.is_rare, card.rarity) for card in cards], axis=0, return_inverse=True
        )[1]
        orders = opened[np.argsort(rarity.ravel()[opened] + rng.random((RATE_PACKS, len(opened))), axis=1)]
        ends = (rates / rates.sum())[orders].cumsum(1) * shape.pack_size
        points = rng.random((RATE_PACKS, 1)) + np.arange(shape.pack_size)
        places = np.minimum([*map(np.searchsorted, ends, points)], len(opened) - 1)
        return cls(shape, (np.take_along_axis(orders, places, 1).astype(np.int16),) * shape.rounds, is_cube)

    def open(self, pods: int, rng: np.random.Generator) -> Cards:
        """Draw the pack that each seat opens in each round, as (pods, rounds, pod_size, pack_size)."""
        shape = self.shape
        needed = self.shape.cards_opened
        if self.is_cube:
            cube = self.cube
            if len(cube) >= needed:
                dealt = rng.permuted(np.tile(cube, (pods, 1)), axis=1)[:, :needed]
                dealt = np.ascontiguousarray(dealt)
                return dealt.reshape(pods, shape.rounds, shape.pod_size, shape.pack_size)
        return np.stack(
            [packs[rng.integers(len(packs), size=(pods, shape.pod_size))] for packs in self.by_round], axis=1
        )


def _distinct(weights: np.ndarray, count: int, packs: int, rng: np.random.Generator) -> Cards:
    """Draw up to `count` cards for each pack without replacement, by sorting weighted exponential keys."""
    sheet = np.flatnonzero(weights)
    keys = rng.exponential(size=(packs, len(sheet))) / weights[sheet]
    return sheet[np.argsort(keys, axis=1)[:, :count]].astype(np.int16)
