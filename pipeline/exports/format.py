"""What another simulator's format provides, and what their pick rules share.

Each format is the FORMAT of a module named in `ExportFormat`, with `_` for `-`.
"""

import importlib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Boosters, Cards, Drafts, Floats, Pods, passing_order
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.simulator import BATCH, Seed
from pipeline.cards.card import COLORS, Card
from pipeline.choices import ExportFormat
from pipeline.errors import UsageError
from pipeline.home import folder_name, sets_in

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
    shape = boosters.shape
    openers = passing_order(boosters.shape)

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
    seats = rule(native_ratings, len(drafts))
    rng = np.random.default_rng(0)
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
                top = scores[rows[s], packs[s, i]]
                positions[s] = i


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
            s = pod * len(openers) + seat
            pack = packs[pod, round_, opener, position:]
            pack[0], pack[chosen[s]] = pack[chosen[s]], pack[0]
            taken[s] = pack[0]


FORMAT_NAMES: tuple[str, ...] = get_args(ExportFormat)
NOT_LISTED = "the file has no row for it"


@dataclass(frozen=True, eq=False)
class ExportedSet:
    """The set that a file rates."""

    set_code: str
    cards: tuple[Card, ...]
    boosters: Boosters
    provenance: tuple[str, ...] = field(default=(), compare=False)  # sentences for the file's comments
    has_basic_lands: bool = True  # whether to write the basic-land rows that fix a file's scale
    drafts_from: str | None = None  # for a second calibration, the set that the simulator knows
    credit: str = ""  # which ends the comments

    @property
    def sets(self) -> tuple[str, ...]:
        """The sets whose packs are opened. Only where rounds have packs of their own can there be several."""
        first, *later = self.boosters.by_round
        is_one_set = self.boosters.is_cube or all(packs is first for packs in later)
        return sets_in(self.drafts_from or self.set_code, is_one_set)

    @property
    def comments(self) -> list[str]:
        return [" ".join(sentence.split()) for sentence in (*self.provenance, self.credit) if sentence]


@dataclass(frozen=True)
class ParsedRatings:
    """A file as the simulator would understand it."""

    native_ratings: Floats  # what its bot is given for each card, rated or not
    unrated: Mapping[str, str]  # the set's cards that get no rating from the file, and why
    unmatched: tuple[str, ...]  # the file's names that rate no card of the set
    notes: tuple[str, ...] = ()  # lines that were skipped


@dataclass(frozen=True)
class SimulatorFormat:
    simulator: str
    suffix: str
    rule: Callable[[Sequence[Card]], PickRule]
    write: Callable[[ExportedSet, Floats], str]  # from a rating for each card, 0 (the worst) to 1
    read: Callable[[ExportedSet, str], ParsedRatings]  # refuses what the simulator would
    installation: Callable[[ExportedSet], str]
    limits: str  # what the rule leaves out of the real bot
    # What the bot adds to a card whatever the file says, on the scale of `write`. A calibration takes it off.
    bonus: Callable[[Card], float] = lambda _: 0.0


def format_named(name: str) -> SimulatorFormat:
    if name.lower() not in FORMAT_NAMES:
        raise UsageError(f"There is no format named {name!r}. Use one of {', '.join(FORMAT_NAMES)}.")
    return importlib.import_module(f"{__package__}.{name.lower().replace('-', '_')}").FORMAT


def export_name(set_code: str, format_name: str) -> str:
    """Name a set's file among a release's exports."""
    return f"{folder_name(set_code).lower()}{format_named(format_name).suffix}"


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(
        letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)
    )


def java_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def java_split(line: str, separator: str) -> list[str]:
    """Split as Java does, dropping empty fields from the end, and trim the fields."""
    return [field.strip(" \t") for field in line.rstrip(separator).split(separator)]


def java_integer(text: str) -> int | None:
    digits = text[1:] if text.startswith(("+", "-")) else text
    is_valid = digits.isdecimal() and len(digits) <= 10 and -(2**31) <= int(text) < 2**31
    return int(text) if is_valid else None
