"""The replay page: what each seat of one pod took and why, its personality, its colours and its deck."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.bots.personality import ASSUMED_POPULATION, FORCING, MEAN_PERSONALITY, TRAITS
from pipeline.bots.scorer import TERMS, PickScorer, PickScores, PickState
from pipeline.cards.card import COLORS
from pipeline.cards.roles import curve_slot
from pipeline.exports.decklists import Decklist
from pipeline.ratings_file import RatedSet
from pipeline.report.rendering import CURVE_LABELS, Axis, Frame, card_facts, render

COLOR_NAMES = dict(zip(COLORS, ("white", "blue", "black", "red", "green"), strict=True))
LIKELY_STRATEGIES = 3


@dataclass(frozen=True)
class Player:
    name: str
    bot: Bot  # for a person, the bot whose opinion is shown
    deck: Decklist
    is_person: bool = False


@dataclass(frozen=True)
class SeatStory:
    player: Player
    turns: list[dict[str, object]]  # as replay.js reads them
    traits: dict[str, float]  # in standard deviations
    forced_colors: str
    colors: dict[str, list[tuple[int, float]]]  # the chance that each is a main colour, by turn
    curve: dict[str, dict[str, int]]  # the copies of the deck's spells, under the heading of their cost


def replay_page(rated: RatedSet, pod: Pods, players: Sequence[Player], caption: str, cohort: str) -> str:
    """Return the page for the first of `pod`'s pods."""
    shape, drafts = pod.shape, pod.first(1).drafts()
    traits = (
        np.tile(MEAN_PERSONALITY, (shape.pod_size, 1)) if pod.personalities is None else pod.personalities[0]
    )
    seats = [
        _story(rated, player, PickScorer(player.bot, shape), drafts.picks[s], drafts.packs[s], traits[s])
        for s, player in enumerate(players)
    ]
    firsts = tuple(range(1, shape.turns + 1, shape.cards_per_round))
    chance = Axis("Chance of a main colour", 0, 1, (0, 0.25, 0.5, 0.75, 1), ".0%")
    return render(
        "replay.html",
        rated=rated,
        caption=caption,
        cohort=cohort,
        seats=seats,
        frame=Frame(Axis("Card", 1, max(shape.turns, 2), (*firsts, shape.turns)), chance, height=220),
        color_names=COLOR_NAMES,
        places={card.name: place for place, card in enumerate(rated.cards)},
        facts=card_facts(rated.cards),
        draft={
            "terms": [term.replace("_", " ") for term in TERMS],
            "picks": shape.pick_numbers.tolist(),
            "packs": shape.pack_numbers.tolist(),
            "seats": [{"isPerson": seat.player.is_person, "turns": seat.turns} for seat in seats],
        },
    )


def _story(
    rated: RatedSet, player: Player, scorer: PickScorer, picks: Cards, packs: Cards, traits: Floats
) -> SeatStory:
    pool, seen = picks.tolist(), [pack[pack != NO_CARD].tolist() for pack in packs]
    states = [PickState(seen[t], pool[:t], seen[:t], traits) for t in range(len(pool))]
    scores, features = [scorer.score(state) for state in states], player.bot.features
    turns = [
        {
            "taken": taken,
            "options": _options(scorer, state, scored),
            "plans": [
                [features.strategies[k].name, round(scored.chances[k], 2)]
                for k in np.argsort(-scored.chances)[:LIKELY_STRATEGIES]
            ],
        }
        for taken, state, scored in zip(pool, states, scores, strict=True)
    ]
    plays = np.array([scored.chances for scored in scores]) @ features.strategy_colors
    forced = "".join(color for color, liking in zip(COLORS, traits, strict=False) if liking > FORCING / 2)
    spread = (player.bot.population or ASSUMED_POPULATION).sd
    deviations = np.divide(traits[: len(TRAITS)], spread, out=np.zeros(len(TRAITS)), where=spread > 0)
    labels = [*(f"likes {name}" for name in COLOR_NAMES.values()), *TRAITS[len(COLORS) :]]
    return SeatStory(
        player=player,
        turns=turns,
        traits={
            label.replace("_", " "): size for label, size in zip(labels, deviations.tolist(), strict=True)
        },
        forced_colors=forced,
        colors={color: list(enumerate(plays[:, k].tolist(), 1)) for k, color in enumerate(COLORS)},
        curve=_curve(rated, player.deck),
    )


def _curve(rated: RatedSet, deck: Decklist) -> dict[str, dict[str, int]]:
    slots = {card.name: curve_slot(card) for card in rated.cards if card.name in deck.spells}
    headings = {slot: f"Costing {label}" for slot, label in enumerate(CURVE_LABELS)}
    return {
        heading: spells
        for slot, heading in [*headings.items(), (None, "Of unknown cost")]
        if (spells := {name: copies for name, copies in deck.spells.items() if slots[name] == slot})
    }


def _options(scorer: PickScorer, state: PickState, scored: PickScores) -> list[list[float | None]]:
    """List a pack's cards, best first: each with its chance (None if barred) and its terms in hundredths."""
    explained, chances = scorer.explain(state), scored.probabilities
    return [
        [
            state.pack[i],
            round(float(chances[i]), 3) if scored.is_allowed[i] else None,
            *(round(100 * explained[term][i]) for term in TERMS),
        ]
        for i in np.lexsort((-scored.scores, ~scored.is_allowed))
    ]
