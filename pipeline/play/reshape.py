"""A set's packs, for a draft of another shape than the one that it was calibrated for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from pipeline.bots.drafts import Boosters, Cards, DraftShape
from pipeline.cards.card import Card
from pipeline.errors import UsageError
from pipeline.progress import log

PACKS = 8000  # that are resized for each round
LIMITS = {"seats": (2, 16), "pack_size": (2, 40), "cards_per_pick": (1, 40)}


@dataclass(frozen=True)
class ShapeChange:
    """What a user asks for. None keeps the set's own."""

    seats: int | None = None
    pack_size: int | None = None
    cards_per_pick: int | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
                raise UsageError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")

    def applied_to(self, own: DraftShape) -> DraftShape:
        shape = replace(
            own,
            pod_size=self.seats or own.pod_size,
            pack_size=self.pack_size or own.pack_size,
            cards_per_pick=self.cards_per_pick or own.cards_per_pick,
        )
        if shape.cards_per_round < shape.cards_per_pick and shape != own:
            left = f", of which the last {shape.cards_left} are thrown away" if shape.cards_left else ""
            raise UsageError(
                f"A pick cannot take {shape.cards_per_pick} from a pack of {shape.pack_size}{left}. "
                "Raise --pack-size, or lower --cards-per-pick."
            )
        return shape


def shape_in_words(shape: DraftShape) -> str:
    picks = f", {shape.cards_per_pick} cards a pick" if shape.cards_per_pick > 1 else ""
    return f"{shape.pod_size} seats with {shape.rounds} packs of {shape.pack_size}{picks}"


def reshaped(boosters: Boosters, cards: Sequence[Card], shape: DraftShape) -> Boosters:
    """Give the packs for a pod of that shape. A cube with too few cards for a new shape is refused."""
    own = boosters.shape
    if boosters.is_cube:
        _check_cube(boosters, shape)
    if shape != own:
        log.info("Drafting as %s. The bots were calibrated for %s.", *map(shape_in_words, (shape, own)))
    if boosters.is_cube or shape.pack_size == own.pack_size:
        return replace(boosters, shape=shape)
    return resized(boosters, cards, shape)


def resized(boosters: Boosters, cards: Sequence[Card], shape: DraftShape) -> Boosters:
    """Open many packs, and bring each to the shape's size by adding or taking out commons.

    A pack that must shrink loses its basic lands first, then commons, then uncommons.
    """
    rng = np.random.default_rng(0)
    size = shape.pack_size
    opened = boosters.open(PACKS // boosters.shape.pod_size, rng)
    ranks = np.array([0 if boosters.is_cube else _rank(card) for card in cards])
    by_round = []
    for round_ in range(shape.rounds):
        packs = opened[:, round_ % opened.shape[1]].reshape(-1, opened.shape[3])
        if size > packs.shape[1]:
            packs = np.hstack([packs, _further_cards(packs, ranks, size - packs.shape[1], rng)])
        order = np.argsort(-ranks[packs] + rng.random(packs.shape), axis=1)
        by_round.append(np.take_along_axis(packs, order[:, :size], 1))
    return Boosters(shape, tuple(by_round))


def _rank(card: Card) -> int:
    """Order cards by how long a shrinking pack keeps them. Commons are 0."""
    if card.is_basic_land:
        return -1
    return 0 if card.rarity in ("common", "") else 1 if card.rarity == "uncommon" else 2


def _further_cards(packs: Cards, ranks: np.ndarray, count: int, rng: np.random.Generator) -> Cards:
    """Draw commons that each pack lacks, as often as they are opened. Other cards follow if those run out."""
    rates = np.bincount(packs.ravel(), minlength=len(ranks))
    sheet = np.flatnonzero(rates)
    is_held = np.zeros((len(packs), len(ranks)), bool)
    np.put_along_axis(is_held, packs, True, 1)
    waits = rng.exponential(size=(len(packs), len(sheet))) / rates[sheet]
    order = np.lexsort((waits, 2 * is_held[:, sheet] + (ranks[sheet] != 0)))
    return sheet[order[:, np.arange(count) % len(sheet)]].astype(np.int16)


def _check_cube(cube: Boosters, shape: DraftShape) -> None:
    size = len(cube.cube)
    needed = shape.rounds * shape.pod_size * shape.pack_size
    if size >= needed:
        return
    cause = f"The cube has {size:,} cards, and {shape_in_words(shape)} need {needed:,}."
    if shape != cube.shape:
        raise UsageError(f"{cause} Lower --seats or --pack-size.")
    log.warning("%s So a pod can open a card twice. To avoid that, lower --seats or --pack-size.", cause)
