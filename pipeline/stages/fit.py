"""The fit stage: the bot that best predicts the cohort's picks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, Floats
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, Strategy, features_of
from pipeline.bots.model import CORE_DEFAULTS, DEFAULT_WEIGHTS, Bot, Ratings, Weights
from pipeline.bots.simd import LANES
from pipeline.calibration.calibrate import FittedSet
from pipeline.calibration.fit import Fit, Prior, prior_for
from pipeline.calibration.fit import fit as maximise_likelihood
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import read_priors
from pipeline.errors import NotEnoughDataError, SettingsError
from pipeline.home import sets_in
from pipeline.progress import log, progress
from pipeline.settings import SetSettings, Settings
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.cohort import live_bots
from pipeline.stages.job import SetJob, card_named
from pipeline.warehouse.snapshot import Snapshot

CODE = (*MATHS, "pipeline/stages/fit.py")
MOST_ARCHETYPES = LANES - len((*PAIR_STRATEGIES, MANY_COLORS))


@dataclass(frozen=True)
class FitResult:
    cards: tuple[Card, ...]
    fitted: FittedSet
    holdout: Drafts  # only ever scored
    iterations: int
    has_converged: bool


def fit(job: SetJob) -> Cached[FitResult]:
    """Fit a bot to the cohort's training drafts, and measure its personalities and its APN."""
    options = job.settings.calibration

    def maximise() -> Fit:
        snapshot = job.cohort.snapshot.load()
        _require_known_cards(snapshot, job.settings.cards.max_unknown_share)
        cards, training = snapshot.cards, snapshot.drafts[~snapshot.is_holdout]
        del snapshot  # a large set's drafts are most of the memory
        grades = read_priors(job.priors, CardIndex(cards, job.settings.cards.aliases)).grades
        donor = live_bots(job.home, job.weights_run_id)
        is_alike = donor and donor.bot().is_core == (options.model == "core")
        prior = set_prior(
            cards, job.settings, job.own, grades, donor.bot().weights if donor and is_alike else None
        )
        start = warm_start(job, "fitted", cards, prior.mean)
        with progress(f"{job.set_code}: fitting {int(training.is_choice.sum()):,} picks") as advance:
            return maximise_likelihood(
                training, prior, start, threads=options.threads, on_iteration=lambda: advance(1)
            )

    def measure() -> FitResult:
        snapshot, found = job.cohort.snapshot.load(), likelihood.load()
        training, holdout = snapshot.drafts[~snapshot.is_holdout], snapshot.drafts[snapshot.is_holdout]
        with progress(f"{job.set_code}: measuring personalities"):
            boosters = boosters_of(training, snapshot.cards, snapshot.set_code, snapshot.is_cube)
            fitted = FittedSet.of(found.bot, training, boosters, options)
        return FitResult(snapshot.cards, fitted, holdout, found.iterations, found.has_converged)

    data = [job.inputs[name] for name in ("drafts", "cards", "priors", "weights")]
    model = options.model, options.warm_start, job.own.roles, job.own.archetypes, job.settings.cards
    likelihood = job.cached("fit", (data, model), CODE, maximise)
    if likelihood.is_reused:
        log.info("%s: the fit's inputs are unchanged, so its result is reused", job.set_code)
    simulation = options.personalities, options.rails, options.pods, options.seed
    return job.cached("fit-measures", (data, likelihood.digest, simulation), CODE, measure)


def set_prior(
    cards: Sequence[Card],
    settings: Settings,
    own: SetSettings,
    grades: Floats,
    weights: Weights | None = None,
) -> Prior:
    """Give the beliefs that a set's fit starts from, with the user's corrected roles and archetypes."""
    if len(own.archetypes) > MOST_ARCHETYPES:
        raise SettingsError(
            f"draftcal.toml: a set can have {MOST_ARCHETYPES} archetypes at most. Remove some."
        )
    index, is_core = CardIndex(cards, settings.cards.aliases), settings.calibration.model == "core"
    archetypes = (
        Strategy(name, each.colors, tuple(card_named(index, card, "archetypes") for card in each.key_cards))
        for name, each in own.archetypes.items()
    )
    roles = {card_named(index, name, "roles"): roles for name, roles in own.roles.items()}
    features = features_of(cards, (*PAIR_STRATEGIES, MANY_COLORS, *archetypes), roles)
    return prior_for(features, weights or (CORE_DEFAULTS if is_core else DEFAULT_WEIGHTS), grades, is_core)


def boosters_of(drafts: Drafts, cards: Sequence[Card], set_code: str, is_cube: bool) -> Boosters:
    """Give the packs that the drafts opened or, if none was seen whole, packs made up by rarity."""
    is_one_set = is_cube or len(sets_in(set_code)) == 1
    return Boosters.opened_in(drafts, is_one_set, is_cube) or Boosters.by_rarity(cards, drafts.shape)


def warm_start(job: SetJob, name: str, cards: Sequence[Card], blank: Bot) -> Bot | None:
    """Put the live run's bot of that name on today's cards and strategies. What it lacks comes from `blank`."""
    live = live_bots(job.home, job.state.live_run_id) if job.settings.calibration.warm_start else None
    if not live or not (old := live.bots.get(name)) or old.is_core != blank.is_core:
        return None
    new_cards, old_cards = _shared([card.name for card in cards], [card.name for card in live.cards])
    new_strategies, old_strategies = _shared(
        *([(each.name, each.colors) for each in bot.features.strategies] for bot in (blank, old))
    )
    arrays = {field: array.astype(float) for field, array in blank.ratings.arrays().items()}
    for field, array in old.ratings.arrays().items():
        if field == "preference":
            arrays[field][new_strategies] = array[old_strategies]
        elif field == "offset":
            arrays[field][np.ix_(new_cards, new_strategies)] = array[np.ix_(old_cards, old_strategies)]
        else:
            arrays[field][new_cards] = array[old_cards]
    return replace(blank, weights=old.weights, ratings=Ratings(**arrays))


def _shared(new: Sequence[object], old: Sequence[object]) -> tuple[list[int], list[int]]:
    """Give the indexes, in each list, of the items that both hold."""
    in_old = {item: index for index, item in enumerate(old)}
    in_new = [index for index, item in enumerate(new) if item in in_old]
    return in_new, [in_old[new[index]] for index in in_new]


def _require_known_cards(snapshot: Snapshot, limit: float) -> None:
    if snapshot.unknown_share <= limit:
        return
    unknown, wanted = snapshot.unknown_cards, "a Scryfall file that holds the cube's cards"
    if not snapshot.is_cube:
        wanted = f"the Scryfall or MTGJSON file for {' and '.join(sets_in(snapshot.set_code))}"
    if any(name.lower().startswith("arena") for name in unknown):
        wanted += ", and 17Lands' cards.csv for Arena's ids,"
    raise NotEnoughDataError(
        f"{snapshot.set_code} cannot be calibrated: {len(unknown)} unknown cards, such as {unknown[0]!r}, make up "
        f"{snapshot.unknown_share:.0%} of its picks, and cards.max_unknown_share is {limit:.0%}. Add {wanted} to "
        "data/raw, or run `draftcal run` with a network. The table unknown_cards lists them."
    )
