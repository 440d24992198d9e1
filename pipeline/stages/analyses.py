"""The stages that stand beside a calibration and are free to fail: rarity, archetypes, decks and realism."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import polars as pl

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.calibration.archetypes import suggest_archetypes
from pipeline.calibration.calibrate import FittedSet, LoopResult, PodSimulator, Stream, simulator_for
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.rarity import RARITY_PODS, rarity_adjustment
from pipeline.calibration.realism import auc, describe, exploit_checks
from pipeline.decks.builder import build_deck, profile
from pipeline.decks.learning import learn_values
from pipeline.decks.quality import deck_effects
from pipeline.decks.values import DeckValues
from pipeline.progress import progress
from pipeline.release.folders import SuggestedArchetype
from pipeline.release.history import OF_EVERY_RUN
from pipeline.release.runs import Run
from pipeline.settings import SimulationSettings
from pipeline.stages.assemble import checks_table
from pipeline.stages.calibrate import PodResult
from pipeline.stages.cohort import Games
from pipeline.stages.fit import FitResult

MOST_DECKS = 250  # that are built for each side of the deck checks
PODS_A_DECK = 20  # a calibration with few pods checks few decks
PODS_A_RARITY_POD = 7
FEWEST_CLASSIFIED = 300  # drafts of each side
MOST_CLASSIFIED = 2000


@dataclass(frozen=True)
class Analysis:
    """What one of these stages adds to a run."""

    rarity_adjustment: Floats | None = None
    archetypes: tuple[SuggestedArchetype, ...] = ()
    deck_values: Floats | None = None  # what real decks add to the pair values
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # rows to add to those of OF_EVERY_RUN

    def added_to(self, run: Run) -> Run:
        tables = dict(run.tables)
        for name, rows in self.tables.items():
            assert name in OF_EVERY_RUN, f"No table of a release is filled from {name}."
            tables[name] = pl.concat([tables[name], rows]) if name in tables else rows
        if self.rarity_adjustment is not None:
            for_each_pod = np.resize(self.rarity_adjustment, len(tables["ratings"]))
            tables["ratings"] = tables["ratings"].with_columns(rarity_adjustment=for_each_pod)
        if self.deck_values is not None:
            run = replace(run, calibrated=replace(run.calibrated, deck_values=self.deck_values))
        if self.archetypes:
            run = run.with_record(suggested_archetypes=self.archetypes)
        return replace(run, tables=tables)


def rarity(found: FitResult, skilled: PodResult, config: SimulationSettings) -> Analysis:
    """Find how much later each card would go in a common's place."""
    kinds = [(card.printing_set, card.rarity, card.is_basic_land) for card in found.cards]
    slots = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
    pods = min(RARITY_PODS, config.pods // PODS_A_RARITY_POD)
    with progress(f"{found.set_code}: adjusting for rarity"):
        adjustment = rarity_adjustment(
            skilled.loop.bot, found.fitted.boosters, slots, config.seed, config.threads, pods
        )
    return Analysis(rarity_adjustment=adjustment)


def archetypes(found: FitResult) -> Analysis:
    """Suggest second strategies within pairs, from the humans' pools."""
    suggested = (
        asdict(each) | {"key_cards": [found.cards[c].name for c in each.key_cards]}
        for each in suggest_archetypes(found.fitted.sample.picks, found.fitted.bot.features)
    )
    return Analysis(archetypes=tuple(map(SuggestedArchetype.model_validate, suggested)))


def decks(found: FitResult, pods: Sequence[PodResult], games: Games, config: SimulationSettings) -> Analysis:
    """Set the bots' decks beside the humans', and learn what game files say of decks."""
    bot = pods[0].loop.bot
    with progress(f"{found.set_code}: building decks"):
        values = DeckValues.of(found.cards, bot)
        sizes = {"games": int(games.played.games.sum()), "decks": len(games.played)}
        effects = [asdict(effect) | sizes for effect in deck_effects(values, games.played)]
        learned = learn_values(values, games.pools, games.decks)
        simulator = simulator_for(found.fitted.boosters, config)
        checks = _deck_checks(DeckValues.of(found.cards, bot, learned), found.fitted, pods, simulator)
    tables = {"checks": checks_table(checks)}
    if effects:
        tables["deck_quality"] = pl.DataFrame(effects)
    return Analysis(deck_values=learned, tables=tables)


def realism(found: FitResult, pods: Sequence[PodResult], config: SimulationSettings) -> Analysis:
    """Ask whether a classifier can tell each pod from the humans, and whether a player can exploit the last pod."""
    fitted = found.fitted
    simulator = simulator_for(fitted.boosters, config)
    last = pods[-1]  # which is nearest the humans' own
    with progress(f"{found.set_code}: checking how human the bots look"):
        checks = [
            (each.pod, check) for each in pods for check in classifier_check(fitted, each.loop, simulator)
        ]
        checks += [(last.pod, check) for check in exploit_checks(fitted, last.loop, simulator)]
    return Analysis(tables={"checks": checks_table(checks)})


def classifier_check(
    fitted: FittedSet, loop: LoopResult, simulator: PodSimulator, most: int = MOST_CLASSIFIED
) -> Iterator[Check]:
    """Set the cohort's seat in fresh pods beside the whole human drafts that weigh most, if there are enough."""
    humans = fitted.sample[(fitted.sample.picks != NO_CARD).all(1)]
    humans = humans[np.argsort(-humans.weights, kind="stable")[: min(most, simulator.pods)]]
    if len(humans) < FEWEST_CLASSIFIED:
        return
    pods = simulator.draft(loop.bot, Stream.CLASSIFIER, pods=len(humans), first_seat=loop.seat)
    is_seen = (humans.packs[..., 0] != NO_CARD).all(0)
    sides = (
        describe(side, fitted.bot.features, fitted.human_apn, is_seen)
        for side in (humans, pods.drafts(slice(1)))
    )
    yield Check("classifier_auc", 0.5, *auc(*sides))


def _deck_checks(
    values: DeckValues, fitted: FittedSet, pods: Sequence[PodResult], simulator: PodSimulator
) -> list[tuple[str, Check]]:
    humans = fitted.sample[(fitted.sample.picks != NO_CARD).all(1)]
    count = min(MOST_DECKS, simulator.pods // PODS_A_DECK)
    if len(humans) < 2:
        return []

    def profiles(pools: Cards) -> dict[str, Floats]:
        rows = [profile(values, build_deck(values, pool)) for pool in pools]
        return {name: np.array([row[name] for row in rows], float) for name in rows[0]}

    rng = np.random.default_rng((simulator.seed, Stream.DECKS))
    chances = humans.weights / humans.weights.sum()
    human = profiles(humans.picks[rng.choice(len(humans), min(count, len(humans)), replace=False, p=chances)])
    checks: list[tuple[str, Check]] = []
    for result in pods:
        drafted = simulator.draft(result.loop.bot, Stream.DECKS, pods=count, first_seat=result.loop.seat)
        bot = profiles(drafted.picks[:, 0])
        for name in human:
            se = np.sqrt(sum(side[name].var(ddof=1) / len(side[name]) for side in (human, bot)))
            checks.append((result.pod, Check(f"deck_{name}", human[name].mean(), bot[name].mean(), se)))
    return checks
