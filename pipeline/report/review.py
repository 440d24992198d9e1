"""The review page: a replay of one person's seat, which begins with where the person and the bot differ."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.bots.drafts import Drafts, DraftShape
from pipeline.bots.reasons import MEANINGS
from pipeline.ratings_file import RatedSet
from pipeline.report.replay import Option, SeatStory, stories_page

DIFFERENCES_SHOWN = 5
REASONS_SHOWN = 3
NOTABLE = 0.2  # log-odds


@dataclass(frozen=True)
class Reason:
    words: str
    size: float
    partner: int | None  # the pool card that synergy is most due to


@dataclass(frozen=True)
class Difference:
    """A pick at which the bot would have taken another card."""

    step: int  # its place among the story's turns
    pack_number: int
    pick_number: int
    taken: Option
    best: Option
    share_left: float  # of the pack, at that pick

    @property
    def size(self) -> float:
        """Weigh the gap in score by the share of the pack that was left, since last picks seldom reach a deck."""
        return (self.best.score - self.taken.score) * self.share_left

    @property
    def for_best(self) -> list[Reason]:
        return _reasons(self.best, self.taken)

    @property
    def for_taken(self) -> list[Reason]:
        return [lead for lead in _reasons(self.taken, self.best)[:1] if lead.size >= NOTABLE]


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
        """Say "flowing" or "cut" if the count is over one Poisson standard deviation from the expected."""
        excess = (len(self.late) - self.expected) / math.sqrt(max(self.expected, 1))
        return "flowing" if excess > 1 else "cut" if excess < -1 else ""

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
    choices: int
    hits: int
    differences: Sequence[Difference]  # the largest first
    flows: Mapping[int, Sequence[ColorFlow]]  # by pack number
    cautions: Sequence[str]

    @property
    def leading(self) -> Sequence[Difference]:
        return self.differences[:DIFFERENCES_SHOWN]


def differences(story: SeatStory, draft: Drafts, rated_cards: int) -> list[Difference]:
    """List the picks that the bot would have made otherwise, the largest difference first.

    The order within a pick of several cards is no difference. Nor is a card that the bot has no rating for.
    """
    shape = draft.shape
    found: list[Difference] = []
    for step, turn in enumerate(story.turns):
        if not draft.is_choice[0, turn.number] or turn.taken >= rated_cards:
            continue
        pack = int(shape.pack_numbers[turn.number])
        pick = int(shape.pick_numbers[turn.number])
        together = draft.picks[0, (shape.pack_numbers == pack) & (shape.pick_numbers == pick)]
        best = turn.options[0]
        taken = next(each for each in turn.options if each.card == turn.taken)
        is_repeat = any((d.pack_number, d.pick_number, d.best.card) == (pack, pick, best.card) for d in found)
        if best.card < rated_cards and best.card not in together and not is_repeat:
            found.append(Difference(step, pack, pick, taken, best, len(turn.options) / shape.pack_size))
    return sorted(found, key=lambda difference: -difference.size)


def review_page(review: DraftReview) -> str:
    flows = [flow for pack in review.flows.values() for flow in pack]
    return stories_page(
        "review.html",
        review.rated,
        review.shape,
        [review.story],
        caption=review.caption,
        cohort=review.cohort,
        review=review,
        most_late=max([1, *(len(flow.late) for flow in flows), *(flow.expected for flow in flows)]),
    )


def _reasons(card: Option, rival: Option) -> list[Reason]:
    """Give the terms that speak most for the card against its rival."""
    leads = sorted(((size - rival.terms[term], term) for term, size in card.terms.items()), reverse=True)
    return [
        Reason(
            MEANINGS.get(term, "gains from " + term),
            lead,
            card.partner if term == "synergy" and card.terms[term] > 0 else None,
        )
        for place, (lead, term) in enumerate(leads[:REASONS_SHOWN])
        if lead > (NOTABLE if place else 0)
    ]
