"""The review page: a replay of one person's seat, which begins with the picks that would have changed the deck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy.special import pdtr

from pipeline.bots.drafts import DraftShape
from pipeline.ratings_file import RatedSet
from pipeline.report.replay import stories_page
from pipeline.report.story import SeatStory, Turn

LEADING = 5
UNUSUAL = 0.1  # the chance of so many late cards, or so few, below which a colour is flowing or cut


@dataclass(frozen=True)
class Agreement:
    """How often the bot would have picked as the person did, where they had a choice."""

    picks: int
    same_picks: int
    cards: int  # more than `picks`, where a pick takes several
    same_cards: int

    @property
    def in_words(self) -> str:
        if not self.picks:
            return "There is no pick to compare with the bot's."
        if self.picks == 1:
            picks = f"The bot {'agrees' if self.same_picks else 'does not agree'} with your one pick"
        else:
            picks = f"The bot agrees with {self.same_picks} of your {self.picks} picks"
        cards = (
            f", and takes {self.same_cards} of those {self.cards} cards" if self.cards > self.picks else ""
        )
        return f"{picks}{cards}. Forced picks are not counted."


@dataclass(frozen=True)
class DeckChange:
    """What one other card in the pool does to its best deck."""

    label: str  # of the other deck
    gained: Sequence[int]
    lost: Sequence[int]
    gain: float  # in the deck's score


@dataclass(frozen=True)
class Difference:
    """A card that the person took, and the one that the bot would have taken in its place."""

    turn: Turn  # the first of the pick, which has the whole pack
    number: int  # of the turn that took the card
    taken: int
    best: int
    taken_later: (
        int | None
    )  # the pick number at which the bot's card came round again, and the person took it
    change: DeckChange | None

    @property
    def pack_number(self) -> int:
        return int(self.turn.facts.shape.pack_numbers[self.number])

    @property
    def pick_number(self) -> int:
        return int(self.turn.facts.shape.pick_numbers[self.number])


@dataclass(frozen=True)
class LateCard:
    card: int
    pick_number: int
    apn: float


@dataclass(frozen=True)
class ColorFlow:
    """One colour, in one pack."""

    color: str
    late: Sequence[LateCard]
    expected: float

    @property
    def verdict(self) -> str:
        """Say "flowing" or "cut" if the count is unusual for a Poisson variable with the expected mean."""
        count = len(self.late)
        if count > 1 and 1 - pdtr(count - 1, self.expected) < UNUSUAL:
            return "flowing"
        return "cut" if pdtr(count, self.expected) < UNUSUAL else ""

    @property
    def examples(self) -> list[LateCard]:
        """List the late cards in their order, each only once."""
        return [each for i, each in enumerate(self.late) if all(each.card != e.card for e in self.late[:i])]


@dataclass(frozen=True)
class DraftReview:
    rated: RatedSet  # its cards include the draft's unrated ones
    shape: DraftShape
    caption: str
    cohort: str
    story: SeatStory
    agreement: Agreement
    differences: Sequence[Difference]  # those that matter most first
    flows: Mapping[int, Sequence[ColorFlow]]  # by pack number
    cautions: Sequence[str]

    @property
    def leading(self) -> list[Difference]:
        """List the first differences that would have changed the deck. A card that came round again leads once."""
        by_card: dict[tuple[int, int, int], Difference] = {}
        for each in self.differences:
            if each.change:
                by_card.setdefault(
                    (each.pack_number, each.pick_number % self.shape.pod_size, each.best), each
                )
        return list(by_card.values())[:LEADING]

    @property
    def others(self) -> list[Difference]:
        shown = {each.number for each in self.leading}
        return [each for each in self.differences if each.number not in shown]


def review_page(review: DraftReview) -> str:
    flows = [flow for pack in review.flows.values() for flow in pack]
    return stories_page(
        "review.html",
        review.rated,
        review.shape,
        [review.story],
        {each.number: each.best for each in review.differences},
        caption=review.caption,
        cohort=review.cohort,
        review=review,
        most_late=max([1, *(len(flow.late) for flow in flows), *(flow.expected for flow in flows)]),
    )
