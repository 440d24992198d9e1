"""Why a bot would take what it takes from a pack. The command, the server and the API all ask here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipeline.bots.drafts import DraftShape, Floats
from pipeline.bots.reasons import PickFacts, Reason, reasons
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.bots.terms import against_pack, partners
from pipeline.cards.card import Card
from pipeline.errors import UsageError


@dataclass(frozen=True)
class ScoredCard:
    card: str
    score: float  # the sum of the terms
    probability: float
    is_allowed: bool  # by the rails
    terms: dict[str, float]
    synergy_with: str | None  # the pool card that the synergy term is most due to


@dataclass(frozen=True)
class Explanation:
    pack_number: int
    pick_number: int
    strategies: dict[str, float]  # the chance of ending in each, likeliest first
    cards: list[ScoredCard]  # in the pack's order

    @property
    def best_first(self) -> list[ScoredCard]:
        return sorted(self.cards, key=lambda card: (not card.is_allowed, -card.score))

    @property
    def best_without_taste(self) -> ScoredCard:
        return max(self.cards, key=lambda card: (card.is_allowed, card.score - card.terms["taste"]))


def pick_state(
    find: Callable[[str], int],
    pack: Sequence[str],
    pool: Sequence[str],
    seen: Sequence[Sequence[str]],
    personality: Floats,
) -> PickState:
    """Look up a question's cards. `seen` has the packs of the first pool cards, with or without the card taken."""
    if len(seen) > len(pool):
        raise UsageError(
            f"{len(seen)} packs were seen, but the pool has {len(pool)} cards. Give one pack for each, "
            "and leave the present pack out."
        )
    offered = [find(name) for name in pack]
    taken = [find(name) for name in pool]
    earlier = [[*map(find, names)] for names in seen]
    earlier = [
        cards if c in cards or not cards else [*cards, c] for cards, c in zip(earlier, taken, strict=False)
    ]
    return PickState(offered, taken, earlier, personality)


def explain_pick(
    scorer: PickScorer, state: PickState, cards: Sequence[Card], shape: DraftShape
) -> Explanation:
    """Score a pack, term by term."""
    scores = scorer.score(state)
    terms = against_pack(scorer.explain(state))
    paired = partners(scorer, state, terms["synergy"])
    turn = min(len(state.pool), shape.turns - 1)
    scored = [
        ScoredCard(
            card=cards[c].name,
            score=float(scores.scores[i]),
            probability=float(probability),
            is_allowed=bool(scores.is_allowed[i]),
            terms={term: float(values[i]) for term, values in terms.items()},
            synergy_with=None if partner is None else cards[partner].name,
        )
        for i, (c, probability, partner) in enumerate(
            zip(state.pack, scores.probabilities, paired, strict=True)
        )
    ]
    chances = zip(
        (each.name for each in scorer.bot.features.strategies), scores.chances.tolist(), strict=True
    )
    strategies = dict(sorted(chances, key=lambda item: -item[1]))
    return Explanation(int(shape.pack_numbers[turn]), int(shape.pick_numbers[turn]), strategies, scored)


@dataclass(frozen=True)
class Comparison:
    """The bot's best card beside the next best, with the reasons for each."""

    best: str
    rival: str
    for_best: list[Reason]
    for_rival: list[Reason]

    @property
    def lines(self) -> list[str]:
        lines = []
        for name, found in ((self.best, self.for_best), (self.rival, self.for_rival)):
            lines += [f"For {name}:"] if found else []
            lines += [f"  {each.text} ({each.term.replace('_', ' ')} {each.lead:+.2f})" for each in found]
        return lines


def compare_best(facts: PickFacts, explanation: Explanation) -> Comparison | None:
    """Compare the two best cards of an explained pack. Give None if it has only one name."""
    places = {facts.name(c): c for c in facts.state.pack}
    terms = {places[each.card]: each.terms for each in explanation.best_first}
    if len(terms) < 2:
        return None
    best, rival = list(terms)[:2]
    return Comparison(
        facts.name(best),
        facts.name(rival),
        reasons(facts, best, rival, terms),
        reasons(facts, rival, best, terms),
    )
