"""Where a person's picks differ from the bot's, and what each difference would have done to their deck."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipeline.bots.drafts import Drafts
from pipeline.decks.builder import Deck, build_deck
from pipeline.decks.values import DeckValues
from pipeline.report.review import Agreement, DeckChange, Difference
from pipeline.report.story import SeatStory, Turn


@dataclass(frozen=True)
class Choice:
    """A pick, of one card or several, at which the person chose. The order within it does not count."""

    turn: Turn  # its first

    @property
    def taken(self) -> list[int]:
        return self.turn.still_taken

    @property
    def best(self) -> list[int]:
        return [each.card for each in self.turn.options[: len(self.taken)]]

    @property
    def swaps(self) -> list[tuple[int, int]]:
        """Pair the place in `taken` of each card that only the person took with one that only the bot takes."""
        own = []
        bots = self.best
        for place, card in enumerate(self.taken):
            if card in bots:
                bots.remove(card)
            else:
                own.append(place)
        return list(zip(own, bots, strict=True))


def choices_in(story: SeatStory, draft: Drafts) -> list[Choice]:
    """List the picks to compare: not one that was forced or automatic, or whose pack or rating is unknown."""
    found = []
    for turn in story.turns:
        choice = Choice(turn)
        is_first = not draft.shape.taken_earlier(turn.number)
        is_chosen = draft.is_choice[0, turn.number : turn.number + len(choice.taken)].all()
        is_offered = Counter(choice.taken) <= Counter(each.card for each in turn.options)
        is_rated = max(choice.taken + choice.best) < turn.facts.rated
        if is_first and is_chosen and is_offered and is_rated and not turn.is_forced:
            found.append(choice)
    return found


def agreement(choices: Sequence[Choice]) -> Agreement:
    cards = sum(len(choice.taken) for choice in choices)
    return Agreement(
        picks=len(choices),
        same_picks=sum(not choice.swaps for choice in choices),
        cards=cards,
        same_cards=cards - sum(len(choice.swaps) for choice in choices),
    )


def differences(
    choices: Sequence[Choice], story: SeatStory, pool: Sequence[int], values: DeckValues
) -> list[Difference]:
    """List the differences, with those that matter most to the deck of the `pool` first."""
    found = []
    for choice in choices:
        turn = choice.turn
        for place, best in choice.swaps:
            taken = choice.taken[place]
            later = _taken_later(story, turn, best)
            change = None if later else _deck_change(values, pool, story.player.deck.deck, taken, best)
            found.append(Difference(turn, turn.number + place, taken, best, later, change))
    return sorted(found, key=_importance, reverse=True)


def _importance(difference: Difference) -> tuple[bool, bool, float]:
    """Put first what would have made the deck better, then worse, and last what leaves it as it is."""
    change = difference.change
    if change is None:
        return False, False, -difference.number
    return True, change.gain > 0, abs(change.gain)


def _taken_later(story: SeatStory, turn: Turn, card: int) -> int | None:
    """Find the pick at which the same booster came round again and the person took its last copy of the card."""
    for later in _same_booster(story, turn):
        copies = sum(each.card == card for each in later.options)
        if later.taken == card and copies == 1:
            return int(turn.facts.shape.pick_numbers[later.number])
    return None


def _same_booster(story: SeatStory, turn: Turn) -> Iterator[Turn]:
    shape = turn.facts.shape
    for later in story.turns:
        picks_later = shape.pick_numbers[later.number] - shape.pick_numbers[turn.number]
        is_same_round = shape.pack_numbers[later.number] == shape.pack_numbers[turn.number]
        if is_same_round and picks_later > 0 and picks_later % shape.pod_size == 0:
            yield later


def _deck_change(
    values: DeckValues, pool: Sequence[int], deck: Deck, taken: int, best: int
) -> DeckChange | None:
    """Build the deck with `best` in place of `taken`. Give None if it neither gains the one nor loses the other."""
    swapped = [*pool, best]
    swapped.remove(taken)
    other = build_deck(values, swapped)
    played = Counter(deck.spells + deck.lands)
    other_played = Counter(other.spells + other.lands)
    gained = other_played - played
    lost = played - other_played
    if best not in gained and taken not in lost:
        return None
    return DeckChange(other.label, list(gained.elements()), list(lost.elements()), other.score - deck.score)
