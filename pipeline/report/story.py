"""One seat's draft, explained: each pick with its pack and its reasons, the seat's colours, and its deck."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import ASSUMED_POPULATION, FORCING, MEAN_PERSONALITY, TRAITS
from pipeline.bots.reasons import PickFacts, Reason, reasons
from pipeline.bots.scorer import PickScorer, PickState, predict
from pipeline.bots.scoring import RULED_OUT
from pipeline.bots.terms import against_pack, in_hundredths
from pipeline.cards.card import COLORS, Card
from pipeline.cards.colors import COLOR_NAMES, settled_at, stayed_in
from pipeline.cards.roles import curve_slot
from pipeline.decks.builder import Deck
from pipeline.exports.decklists import Decklist
from pipeline.report.rendering import CURVE_LABELS

LIKELY_STRATEGIES = 3


@dataclass(frozen=True)
class Player:
    name: str
    bot: BotModel  # for a person, the bot whose opinion is shown
    deck: Decklist
    is_person: bool = False


@dataclass(frozen=True)
class Option:
    """A card of a pack, as the bot sees it."""

    card: int
    chance: float | None  # of taking any copy of it; None if a rail bars it
    score: float
    terms: dict[str, int]  # in hundredths: the pack's mean, and each term against that


@dataclass(frozen=True)
class Turn:
    number: int  # from 0
    taken: int
    still_taken: list[int]  # that card, and those taken after it in the same pick
    options: list[Option]  # best first; none if the pack was not seen
    plans: list[tuple[str, float]]  # the likeliest strategies, with their chances
    facts: PickFacts

    def option(self, card: int) -> Option:
        return next(each for each in self.options if each.card == card)

    @property
    def passed(self) -> list[Option]:
        """List the cards that the pick left in the pack, best first. Copies of the card taken are left out."""
        left = Counter(each.card for each in self.options) - Counter(self.still_taken)
        return [each for each in self.options if left[each.card] and each.card != self.taken]

    @property
    def is_forced(self) -> bool:
        names = {each.card for each in self.options}
        return len(names) == 1 or 0 < len(self.options) <= len(self.still_taken)

    def reasons(self, card: int, rival: int) -> list[Reason]:
        """Give the reasons for a card against a rival, from the terms as the page shows them."""
        terms = {c: {term: size / 100 for term, size in self.option(c).terms.items()} for c in (card, rival)}
        return reasons(self.facts, card, rival, terms)


@dataclass(frozen=True)
class Settling:
    turn: Turn
    stays: int  # picks in the deck's colours, from that turn on
    strays: int  # picks in other colours from then on, where the pack had a spell in the deck's


@dataclass(frozen=True)
class SeatStory:
    player: Player
    turns: list[Turn]
    traits: dict[str, float]  # in standard deviations
    forced_colors: str
    colors: dict[str, list[tuple[int, float]]]  # the chance that each is a main colour, by turn
    settled: Settling | None
    curve: dict[str, dict[str, int]]  # the copies of the deck's spells, under the heading of their cost


def seat_story(
    cards: Sequence[Card],
    player: Player,
    draft: Drafts,
    personality: Floats | None = None,
    first_turn: int = 0,
    unrated: int = 0,
) -> SeatStory:
    """Explain each pick of one seat's draft. With no `personality`, the bot learns its tastes from its picks.

    `unrated` is how many of the last `cards` have no rating.
    """
    bot = player.bot
    shape = draft.shape
    traits = MEAN_PERSONALITY if personality is None else personality
    predicted = predict(bot, draft, personality)
    probabilities = predicted.probabilities[0]
    chances = predicted.chances[0]
    terms = PickScorer(bot, shape).explain_draft(draft, traits)
    pool = draft.picks[0].tolist()
    seen = [pack[pack != NO_CARD].tolist() for pack in draft.packs[0]]

    def turn(t: int) -> Turn:
        size = len(seen[t])
        explained = {term: sizes[t, :size] for term, sizes in terms.items()}
        likeliest = np.argsort(-chances[t])[:LIKELY_STRATEGIES]
        return Turn(
            number=t,
            taken=pool[t],
            still_taken=[c for c in pool[t : _end_of_pick(shape, t)] if c != NO_CARD],
            options=_options(seen[t], explained, predicted.scores[0, t, :size], probabilities[t, :size]),
            plans=[(bot.features.strategies[k].name, float(chances[t, k])) for k in likeliest],
            facts=PickFacts(cards, bot, shape, PickState(seen[t], pool[:t], seen[:t], traits), unrated),
        )

    turns = [turn(t) for t in range(first_turn, len(pool)) if pool[t] != NO_CARD]
    plays = (chances @ bot.features.strategy_colors).tolist()
    forced = (color for color, liking in zip(COLORS, traits, strict=False) if liking > FORCING / 2)
    colors = {color: [(t.number + 1, plays[t.number][k]) for t in turns] for k, color in enumerate(COLORS)}
    return SeatStory(
        player=player,
        turns=turns,
        traits=_deviations(bot, traits),
        forced_colors="".join(forced),
        colors=colors,
        settled=_settling(cards, turns, player.deck.deck),
        curve=_curve(cards, player.deck),
    )


def _end_of_pick(shape: DraftShape, turn: int) -> int:
    """Give the first turn of the next pick."""
    gone = turn % shape.cards_per_round
    return turn + min(shape.cards_per_pick - shape.taken_earlier(turn), shape.cards_per_round - gone)


def _options(
    pack: Sequence[int], terms: Mapping[str, Floats], scores: NDArray, chances: NDArray
) -> list[Option]:
    """List a pack's cards, best first. What `scores` add to the explained `terms` is the tastes learned."""
    if not pack:
        return []
    total = np.sum([*terms.values()], axis=0)
    is_allowed = scores > RULED_OUT
    scores = np.where(is_allowed, scores, total)
    shown = against_pack({**terms, "taste": terms["taste"] + scores - total})
    rows = np.column_stack([*shown.values()]).tolist()
    return [
        Option(
            card=pack[i],
            chance=float(chances[np.equal(pack, pack[i])].sum()) if is_allowed[i] else None,
            score=float(scores[i]),
            terms=in_hundredths(dict(zip(shown, rows[i], strict=True))),
        )
        for i in np.lexsort((-scores, ~is_allowed))
    ]


def _deviations(bot: BotModel, traits: Floats) -> dict[str, float]:
    spread = (bot.population or ASSUMED_POPULATION).spread
    sizes = np.divide(traits[: len(TRAITS)], spread, out=np.zeros(len(TRAITS)), where=spread > 0)
    labels = [*(f"likes {name}" for name in COLOR_NAMES.values()), *TRAITS[len(COLORS) :]]
    return {label.replace("_", " "): size for label, size in zip(labels, sizes.tolist(), strict=True)}


def _settling(cards: Sequence[Card], turns: Sequence[Turn], deck: Deck) -> Settling | None:
    colors = deck.main_colors + deck.splash
    stays = [stayed_in(colors, cards[t.taken], [cards[each.card] for each in t.options]) for t in turns]
    step = settled_at([cards[t.taken] for t in turns], stays, deck.main_colors)
    if step is None:
        return None
    return Settling(turns[step], stays[step:].count(True), stays[step:].count(False))


def _curve(cards: Sequence[Card], deck: Decklist) -> dict[str, dict[str, int]]:
    slots = {card.name: curve_slot(card) for card in cards if card.name in deck.spells}
    groups = {
        f"Costing {label}": {name: copies for name, copies in deck.spells.items() if slots[name] == slot}
        for slot, label in enumerate(CURVE_LABELS)
    }
    return {heading: spells for heading, spells in groups.items() if spells}
