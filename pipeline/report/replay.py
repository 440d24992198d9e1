"""The replay page: what each seat of one pod took and why, its personality, its colours and its deck."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.bots.personality import ASSUMED_POPULATION, FORCING, MEAN_PERSONALITY, TRAITS
from pipeline.bots.reasons import MEANINGS, against_pack, partners
from pipeline.bots.scorer import TERMS, PickScorer, PickState, predict
from pipeline.bots.scoring import RULED_OUT
from pipeline.cards.card import COLORS
from pipeline.cards.roles import curve_slot
from pipeline.exports.decklists import Decklist
from pipeline.ratings_file import RatedSet
from pipeline.report.rendering import CURVE_LABELS, Axis, Frame, card_facts, render

COLOR_NAMES = dict(zip(COLORS, ("white", "blue", "black", "red", "green"), strict=True))
LIKELY_STRATEGIES = 3
SETTLED = 0.75  # the chance that one strategy must keep to the end


@dataclass(frozen=True)
class Player:
    name: str
    bot: Bot  # for a person, the bot whose opinion is shown
    deck: Decklist
    is_person: bool = False


@dataclass(frozen=True)
class Option:
    """A card of a pack, as the bot sees it."""

    card: int
    chance: float | None  # of taking any copy of it; None if a rail bars it
    terms: dict[str, float]  # against the pack's mean
    score: float
    partner: int | None  # the pool card that its synergy is most due to


@dataclass(frozen=True)
class Turn:
    number: int  # from 0
    taken: int
    options: list[Option]  # best first; none if the pack was not seen
    plans: list[tuple[str, float]]  # the likeliest strategies, with their chances


@dataclass(frozen=True)
class SeatStory:
    player: Player
    turns: list[Turn]
    traits: dict[str, float]  # in standard deviations
    forced_colors: str
    colors: dict[str, list[tuple[int, float]]]  # the chance that each is a main colour, by turn
    curve: dict[str, dict[str, int]]  # the copies of the deck's spells, under the heading of their cost

    @property
    def settled(self) -> Turn | None:
        """Find the turn from which the last strategy kept a chance above SETTLED."""
        last = self.turns[-1].plans[0][0]
        held = takewhile(
            lambda turn: turn.plans[0][0] == last and turn.plans[0][1] > SETTLED, reversed(self.turns)
        )
        return min(held, key=lambda turn: turn.number, default=None)


def replay_page(rated: RatedSet, pod: Pods, players: Sequence[Player], caption: str, cohort: str) -> str:
    """Return the page for the first of `pod`'s pods."""
    shape = pod.shape
    drafts = pod.first(1).drafts()
    traits = (
        np.tile(MEAN_PERSONALITY, (shape.pod_size, 1)) if pod.personalities is None else pod.personalities[0]
    )
    seats = [seat_story(rated, player, drafts[s : s + 1], traits[s]) for s, player in enumerate(players)]
    return stories_page("replay.html", rated, shape, seats, caption=caption, cohort=cohort)


def stories_page(
    template: str, rated: RatedSet, shape: DraftShape, seats: Sequence[SeatStory], **context: object
) -> str:
    """Render the replay's template, or one that extends it. The seats must have the same turns."""
    numbers = [turn.number for turn in seats[0].turns]
    firsts = tuple(range(1, shape.turns + 1, shape.cards_per_round))
    chance = Axis("Chance of a main colour", 0, 1, (0, 0.25, 0.5, 0.75, 1), ".0%")
    ticks = sorted({*firsts, *(first + shape.cards_per_round // 2 for first in firsts if shape.rounds < 4)})
    names = tuple(f"P{shape.pack_numbers[t - 1]}p{shape.pick_numbers[t - 1]}" for t in ticks)
    frame = Frame(
        Axis("Pack and pick", 1, max(shape.turns, 2), tuple(ticks), names=names), chance, height=220
    )
    return render(
        template,
        rated=rated,
        seats=seats,
        frame=frame,
        shape=shape,
        meanings={term.replace("_", " "): MEANINGS.get(term, "gains from it") for term in TERMS},
        color_names=COLOR_NAMES,
        places={card.name: place for place, card in enumerate(rated.cards)},
        facts=card_facts(rated.cards),
        draft={
            "terms": [term.replace("_", " ") for term in TERMS],
            "picks": shape.pick_numbers[numbers].tolist(),
            "packs": shape.pack_numbers[numbers].tolist(),
            "across": [frame.x(number + 1) for number in numbers],
            "seats": [
                {
                    "isPerson": seat.player.is_person,
                    "turns": [*map(_for_script, seat.turns)],
                    "colors": [[round(p, 2) for _, p in points] for points in seat.colors.values()],
                }
                for seat in seats
            ],
        },
        **context,
    )


def seat_story(
    rated: RatedSet, player: Player, draft: Drafts, personality: Floats | None = None, first_turn: int = 0
) -> SeatStory:
    """Explain each pick of one seat's draft. With no `personality`, the bot learns its tastes from its picks."""
    traits = MEAN_PERSONALITY if personality is None else personality
    scorer = PickScorer(player.bot, draft.shape)
    predicted = predict(player.bot, draft, personality)
    pool = draft.picks[0].tolist()
    seen = [pack[pack != NO_CARD].tolist() for pack in draft.packs[0]]
    features = player.bot.features
    chances = predicted.chances[0]
    probabilities = predicted.probabilities[0]
    turns = [
        Turn(
            t,
            pool[t],
            _options(
                scorer,
                PickState(seen[t], pool[:t], seen[:t], traits),
                predicted.scores[0, t],
                probabilities[t],
            ),
            [
                (features.strategies[k].name, float(chances[t, k]))
                for k in np.argsort(-chances[t])[:LIKELY_STRATEGIES]
            ],
        )
        for t in range(first_turn, len(pool))
        if pool[t] != NO_CARD
    ]
    plays = (chances @ features.strategy_colors).tolist()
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
        colors={color: [(t.number + 1, plays[t.number][k]) for t in turns] for k, color in enumerate(COLORS)},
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


def _options(scorer: PickScorer, state: PickState, scores: NDArray, chances: NDArray) -> list[Option]:
    """List a pack's cards, best first. What `scores` add to the explained terms is the tastes learned."""
    if not state.pack:
        return []
    explained = scorer.explain(state)
    pack = np.array(state.pack)
    scores = scores[: len(pack)]
    chances = chances[: len(pack)]
    total = sum(explained.values())
    is_allowed = scores > RULED_OUT
    scores = np.where(is_allowed, scores, total)
    explained["taste"] = explained["taste"] + scores - total
    explained = against_pack(explained)
    paired = partners(scorer, state, explained["synergy"])
    return [
        Option(
            state.pack[i],
            float(chances[pack == pack[i]].sum()) if is_allowed[i] else None,
            {term: float(explained[term][i]) for term in TERMS},
            float(scores[i]),
            paired[i],
        )
        for i in np.lexsort((-scores, ~is_allowed))
    ]


def _for_script(turn: Turn) -> dict[str, object]:
    """Give a turn as replay.js reads it, with scores and terms in hundredths."""
    return {
        "taken": turn.taken,
        "options": [
            [
                each.card,
                each.chance and round(each.chance, 3),
                each.partner,
                *(round(100 * x) for x in (each.score, *each.terms.values())),
            ]
            for each in turn.options
        ],
        "plans": [[name, round(chance, 2)] for name, chance in turn.plans],
    }
