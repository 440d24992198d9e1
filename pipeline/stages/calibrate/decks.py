"""A calibration's findings on decks: the bots' beside the humans', and what game files teach."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.matching import FIRST_SEAT
from pipeline.calibration.solve import PodResult, Problem, Solution
from pipeline.decks.builder import build_deck, profile
from pipeline.decks.learning import learn_values
from pipeline.decks.quality import deck_effects
from pipeline.decks.values import NO_DRAFT, DeckValues
from pipeline.warehouse.snapshot import Snapshot

MOST_CHECKED = 250  # decks of each side
PODS_A_DECK = 20  # a calibration with few pods checks few decks
STREAM = 7


@dataclass(frozen=True)
class DeckFindings:
    pods: dict[str, PodResult]  # by pod type, with the deck checks added
    learned: Floats | None  # what real decks add to the pair values
    tables: dict[str, pl.DataFrame]


def study_decks(snapshot: Snapshot, problem: Problem, solution: Solution) -> DeckFindings:
    pods = {"skilled": solution.skilled} | ({"field": solution.field} if solution.field else {})
    table, played = DeckValues.of(snapshot.cards, solution.skilled.bot), snapshot.played
    effects = [
        asdict(effect) | {"games": int(played.games.sum()), "decks": len(played)}
        for effect in deck_effects(table, played)
    ]
    learned = _learned(table, snapshot)
    return DeckFindings(
        _checked(DeckValues.of(snapshot.cards, solution.skilled.bot, learned), pods, problem, solution),
        learned,
        {"deck_quality": pl.DataFrame(effects)} if effects else {},
    )


def _learned(table: DeckValues, snapshot: Snapshot) -> Floats | None:
    """From the most played build of each whole training draft."""
    picks, played = snapshot.drafts.picks, snapshot.played
    is_usable = (picks != NO_CARD).all(1) & ~snapshot.is_holdout
    played = played[played.draft != NO_DRAFT]
    played = played[is_usable[played.draft]]
    played = played[np.argsort(-played.games, kind="stable")]
    played = played[np.unique(played.draft, return_index=True)[1]]
    return learn_values(table, picks[played.draft], played.cards)


def _checked(
    table: DeckValues, pods: dict[str, PodResult], problem: Problem, solution: Solution
) -> dict[str, PodResult]:
    simulator = problem.simulator
    humans = problem.training[(problem.training.picks != NO_CARD).all(1)]
    if len(humans) < 2:
        return pods
    count = min(MOST_CHECKED, simulator.iteration.pods // PODS_A_DECK)
    rng = np.random.default_rng((simulator.seed, STREAM))
    rows = rng.choice(
        len(humans), min(count, len(humans)), replace=False, p=humans.weights / humans.weights.sum()
    )
    human = _profiles(table, humans.picks[rows])

    def checks(pod: str) -> tuple[Check, ...]:
        seat = solution.fitted if pod == "field" else None
        bot = _profiles(
            table, simulator.draft(pods[pod].bot, count, (STREAM,), seat).drafts(FIRST_SEAT).picks
        )
        return tuple(_compare(f"deck_{name}", human[name], bot[name]) for name in human)

    return {pod: replace(result, checks=result.checks + checks(pod)) for pod, result in pods.items()}


def _profiles(table: DeckValues, pools: Cards) -> dict[str, Floats]:
    rows = [profile(table, build_deck(table, pool)) for pool in pools]
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def _compare(name: str, human: Floats, bot: Floats) -> Check:
    se = np.sqrt(sum(side.var(ddof=1) / len(side) for side in (human, bot)))
    return Check(name, float(human.mean()), float(bot.mean()), float(se))
