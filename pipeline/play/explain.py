"""Why the published bot would take what it takes from a pack."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.bots.scorer import PickScorer, PickState
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import UsageError
from pipeline.home import Home
from pipeline.play.seating import personality_named
from pipeline.release.published import published_ratings
from pipeline.settings import load_settings


@dataclass(frozen=True)
class ScoredCard:
    card: str
    score: float  # the sum of the terms
    probability: float
    is_allowed: bool  # by the rails
    terms: dict[str, float]


@dataclass(frozen=True)
class Explanation:
    pack_number: int
    pick_number: int
    strategies: dict[str, float]  # the chance of ending in each, likeliest first
    cards: list[ScoredCard]  # the bot's choice first


def explain_pack(
    home: Home,
    set_code: str,
    pod: str,
    pack: Sequence[str],
    pool: Sequence[str] = (),
    seen: Sequence[Sequence[str]] = (),
    personality: str | None = None,
) -> Explanation:
    """`seen` holds the packs that the first pool cards came from, with or without the card taken."""
    if len(seen) > len(pool):
        raise UsageError(
            f"{len(seen)} packs were seen, but the pool has {len(pool)} cards. Give one pack for each."
        )
    settings, rated = load_settings(home.settings_file), published_ratings(home, set_code)
    bot, index = rated.bot(pod), CardIndex(rated.cards, settings.cards.aliases)
    offered, taken, *earlier = ([index.require(name) for name in names] for names in (pack, pool, *seen))
    earlier = [
        cards if c in cards or not cards else [*cards, c] for cards, c in zip(earlier, taken, strict=False)
    ]
    state = PickState(offered, taken, earlier, personality_named(personality, bot, settings))
    cards, chances = score_cards(PickScorer(bot, rated.shape), state, rated.cards)
    turn = min(len(pool), rated.shape.turns - 1)
    return Explanation(
        pack_number=int(rated.shape.pack_numbers[turn]),
        pick_number=int(rated.shape.pick_numbers[turn]),
        strategies=dict(sorted(chances.items(), key=lambda item: -item[1])),
        cards=sorted(cards, key=choice_order),
    )


def score_cards(
    scorer: PickScorer, state: PickState, cards: Sequence[Card]
) -> tuple[list[ScoredCard], dict[str, float]]:
    """The pack's cards, in its order, and the chance of ending in each strategy."""
    advice, terms = scorer.score(state), scorer.explain(state)
    probabilities = advice.probabilities
    scored = [
        ScoredCard(
            card=cards[c].name,
            score=float(advice.scores[i]),
            probability=float(probabilities[i]),
            is_allowed=bool(advice.is_allowed[i]),
            terms={term: float(values[i]) for term, values in terms.items()},
        )
        for i, c in enumerate(state.pack)
    ]
    strategies = (strategy.name for strategy in scorer.bot.features.strategies)
    return scored, dict(zip(strategies, advice.chances.tolist(), strict=True))


def choice_order(card: ScoredCard) -> tuple[bool, float]:
    return not card.is_allowed, -card.score
