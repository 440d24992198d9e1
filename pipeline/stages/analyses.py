"""The stages that stand beside a calibration and are free to fail: the rarity adjustment, decks and archetypes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import polars as pl

from pipeline.bots.drafts import NO_CARD, Cards, Floats
from pipeline.calibration.archetypes import suggest_archetypes
from pipeline.calibration.calibrate import Stream, simulator_for
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.rarity import RARITY_PODS, rarity_adjustment
from pipeline.decks.builder import build_deck, profile
from pipeline.decks.learning import learn_values
from pipeline.decks.quality import deck_effects
from pipeline.decks.values import NO_DRAFT, DeckValues
from pipeline.progress import progress
from pipeline.release.runs import RunContents, SuggestedArchetype
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.calibrate import PodResult
from pipeline.stages.contents import checks_table
from pipeline.stages.fit import FitResult
from pipeline.stages.job import SetJob
from pipeline.warehouse.snapshot import Snapshot

CODE = (*MATHS, "pipeline/decks/*.py", "pipeline/stages/analyses.py")
MOST_DECKS = 250  # that are built for each side of the deck checks
PODS_A_DECK = 20  # a calibration with few pods checks few decks
PODS_A_RARITY_POD = 7

PodResults = Sequence[Cached[PodResult]]  # the skilled pod first


@dataclass(frozen=True)
class Analysis:
    """What one of these stages adds to a run."""

    rarity_adjustment: Floats | None = None
    archetypes: tuple[SuggestedArchetype, ...] = ()
    deck_values: Floats | None = None  # what real decks add to the pair values
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # rows to add to the run's tables

    def added_to(self, run: RunContents) -> RunContents:
        tables = dict(run.tables)
        for name, rows in self.tables.items():
            tables[name] = pl.concat([tables[name], rows]) if name in tables else rows
        if self.rarity_adjustment is not None:
            for_each_pod = np.resize(self.rarity_adjustment, len(tables["ratings"]))
            tables["ratings"] = tables["ratings"].with_columns(rarity_adjustment=for_each_pod)
        if self.deck_values is not None:
            run = replace(run, calibrated=replace(run.calibrated, deck_values=self.deck_values))
        if self.archetypes:
            run = replace(run, record=run.record.model_copy(update={"suggested_archetypes": self.archetypes}))
        return replace(run, tables=tables)


def rarity(job: SetJob, fit: Cached[FitResult], pods: PodResults) -> Cached[Analysis]:
    """Find how much later each card would go in a common's place."""

    def compute() -> Analysis:
        found = fit.load()
        options = job.settings.calibration
        kinds = [(card.printing_set, card.rarity, card.is_basic_land) for card in found.cards]
        slots = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        with progress(f"{job.set_code}: adjusting for rarity"):
            bot = pods[0].load().loop.bot
            boosters = found.fitted.boosters
            count = min(RARITY_PODS, options.pods // PODS_A_RARITY_POD)
            return Analysis(rarity_adjustment(bot, boosters, slots, options.seed, options.threads, count))

    return job.cached("rarity", (fit.digest, pods[0].digest), CODE, compute)


def archetypes(job: SetJob, fit: Cached[FitResult], pods: PodResults) -> Cached[Analysis]:
    """Suggest second strategies within pairs, from the humans' pools."""

    def compute() -> Analysis:
        found = fit.load()
        suggested = (
            asdict(each) | {"key_cards": [found.cards[c].name for c in each.key_cards]}
            for each in suggest_archetypes(found.fitted.sample.picks, found.fitted.bot.features)
        )
        return Analysis(archetypes=tuple(map(SuggestedArchetype.model_validate, suggested)))

    return job.cached("archetypes", fit.digest, CODE, compute)


def decks(job: SetJob, fit: Cached[FitResult], pods: PodResults) -> Cached[Analysis]:
    """Set the bots' decks beside the humans', and learn what game files say of decks."""

    def compute() -> Analysis:
        snapshot = job.cohort.snapshot.load()
        results = [pod.load() for pod in pods]
        with progress(f"{job.set_code}: building decks"):
            values = DeckValues.of(snapshot.cards, results[0].loop.bot)
            played = snapshot.played
            sizes = {"games": int(played.games.sum()), "decks": len(played)}
            effects = [asdict(effect) | sizes for effect in deck_effects(values, played)]
            learned = _learned_values(values, snapshot)
            values = DeckValues.of(snapshot.cards, results[0].loop.bot, learned)
            tables = {"checks": checks_table(_deck_checks(job, values, fit.load(), results))}
        return Analysis(
            deck_values=learned, tables=tables | ({"deck_quality": pl.DataFrame(effects)} if effects else {})
        )

    return job.cached("decks", (job.inputs["games"], fit.digest, [pod.digest for pod in pods]), CODE, compute)


def _learned_values(values: DeckValues, snapshot: Snapshot) -> Floats | None:
    """Learn from the most played build of each whole training draft."""
    picks = snapshot.drafts.picks
    played = snapshot.played
    is_usable = (picks != NO_CARD).all(1) & ~snapshot.is_holdout
    played = played[played.draft != NO_DRAFT]
    played = played[is_usable[played.draft]]
    played = played[np.argsort(-played.games, kind="stable")]
    played = played[np.unique(played.draft, return_index=True)[1]]
    return learn_values(values, picks[played.draft], played.cards)


def _deck_checks(
    job: SetJob, values: DeckValues, fit: FitResult, pods: list[PodResult]
) -> list[tuple[str, Check]]:
    simulator = simulator_for(fit.fitted.boosters, job.settings.calibration)
    humans = fit.fitted.sample
    humans = humans[(humans.picks != NO_CARD).all(1)]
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
