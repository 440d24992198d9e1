"""The fit stage: the bot that best predicts the cohort's picks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, Strategy, features_of
from pipeline.bots.model import CORE_DEFAULTS, DEFAULT_WEIGHTS, Bot, Weights
from pipeline.bots.records import LANES
from pipeline.calibration.calibrate import FittedSet
from pipeline.calibration.cube_prior import for_cube, without_rare_drafters
from pipeline.calibration.errors import CardErrors
from pipeline.calibration.fit import Fit, Prior, prior_for
from pipeline.calibration.fit import fit as maximise_likelihood
from pipeline.calibration.pick_stats import PickNumbers, PickStats
from pipeline.calibration.season import Forgetting, choose_forgetting, drift_prior, recent
from pipeline.calibration.table_prior import with_table
from pipeline.calibration.transfer import carried_ratings, on_first_cards, shared_cards, with_ratings_of
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import NotEnoughDataError, SettingsError
from pipeline.home import sets_in
from pipeline.progress import log, progress
from pipeline.ratings_file import RatedSet
from pipeline.settings import CalibrationSettings, HalfLife, SetSettings, Settings
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.cohort import live_bots
from pipeline.stages.job import SetJob
from pipeline.stages.priors import Priors, card_named
from pipeline.warehouse.snapshot import Snapshot

CODE = (*MATHS, "pipeline/stages/fit.py", "pipeline/stages/priors.py")
MOST_ARCHETYPES = LANES - len((*PAIR_STRATEGIES, MANY_COLORS))


@dataclass(frozen=True)
class FitResult:
    cards: tuple[Card, ...]
    fitted: FittedSet
    errors: CardErrors
    holdout: Drafts  # only ever scored
    recency: Floats  # of each of the cohort's drafts
    half_life: float | None
    iterations: int
    has_converged: bool


def fit(job: SetJob) -> Cached[FitResult]:
    """Fit a bot to the cohort's training drafts, follow it to the recent ones, and measure its personalities."""
    options = job.settings.calibration
    half_life = job.own.half_life_days or options.half_life_days

    def maximise() -> tuple[Fit, CardErrors]:
        snapshot = job.cohort.snapshot.load()
        _require_known_cards(snapshot, job.settings.cards.max_unknown_share)
        priors = job.cohort.priors.read_for(snapshot, with_former_cards=True)
        is_cube = snapshot.is_cube
        training = [group.training for group in snapshot.groups]
        listed = len(snapshot.cards)
        del snapshot  # a large set's drafts are most of the memory
        donor = live_bots(job.home, job.weights_run_id)
        weights = donor.bot().weights if donor and donor.bot().is_core == (options.model == "core") else None
        rated = live_bots(job.home, job.ratings_run_id)
        prior = starting_prior(priors, training[0], is_cube, job.settings, weights, rated)
        start = warm_start(job, "fitted", priors.cards, prior.mean)
        narrowed = prior.narrowed(sum(drafts.weights.sum() for drafts in training))
        picks = sum(int(drafts.is_choice.sum()) for drafts in training)
        with progress(f"{job.set_code}: fitting {picks:,} picks") as advance:
            found = maximise_likelihood(
                training, narrowed, start, threads=options.threads, on_iteration=lambda: advance(1)
            )
            errors = CardErrors.of_fit(training, prior, found.bot, options.threads)
        return replace(found, bot=on_first_cards(found.bot, listed)), errors.first(listed)

    def measure() -> FitResult:
        snapshot = job.cohort.snapshot.load()
        with progress(f"{job.set_code}: measuring personalities"):
            return measured(
                snapshot, *likelihood.load(), job.cohort.priors.read_for(snapshot), options, half_life
            )

    data = [job.inputs[name] for name in ("drafts", "cards", "priors", "weights")]
    model = options.model, options.warm_start, job.own.roles, job.own.archetypes, job.settings.cards
    simulation = options.personalities, options.rails, options.pods, options.seed
    likelihood = job.cached("fit", (data, model, job.cohort.priors.paths and simulation), CODE, maximise)
    if likelihood.is_reused:
        log.info("%s: the fit's inputs are unchanged, so its result is reused", job.set_code)
    return job.cached("fit-measures", (data, likelihood.digest, simulation, half_life), CODE, measure)


def starting_prior(
    priors: Priors,
    drafts: Drafts,
    is_cube: bool,
    settings: Settings,
    weights: Weights | None = None,
    rated: RatedSet | None = None,
) -> Prior:
    """Give the beliefs that a fit starts from: card facts, grades, another set's ratings, and a card table's loop."""
    prior = set_prior(priors.cards, settings, priors.own, priors.reviews.grades, weights)
    if is_cube:
        prior = for_cube(prior, priors.reviews.grades)
    if rated:
        if not shared_cards(priors.cards, rated.cards)[0]:
            raise SettingsError(
                f"draftcal.toml: ratings_from names {rated.set_code}, which has none of its cards."
            )
        prior = with_ratings_of(prior, priors.cards, rated.bot(), rated.cards)
    if priors.table and (boosters := priors.made_boosters(priors.table_shape(drafts), is_cube)):
        return with_table(prior, priors.table.pick_numbers(priors.cards), boosters, settings.calibration)
    return prior


def measured(
    snapshot: Snapshot,
    found: Fit,
    errors: CardErrors,
    priors: Priors,
    options: CalibrationSettings,
    half_life: HalfLife,
) -> FitResult:
    """Bring a whole season's fit up to its recent drafts, and set it beside what the loop is to match."""
    is_training = ~snapshot.is_holdout
    cards = len(snapshot.cards)
    training = snapshot.drafts[is_training]
    if half_life == "auto":
        forgetting = choose_forgetting(training, snapshot.days[is_training], cards)
    else:
        forgetting = Forgetting(
            None if half_life == "none" or np.isnan(snapshot.days).all() else float(half_life)
        )
    recency = forgetting.recency(snapshot.days)
    targets = PickNumbers.of(PickStats.of_drafts(training, cards))
    opened = [training, *(group.training for group in snapshot.other_shapes)]
    if snapshot.is_cube:  # whose cards are all dealt, even those that only the hold-out saw
        opened = [group.drafts for group in snapshot.groups]
    boosters = priors.boosters(opened, snapshot.drafts_from or snapshot.set_code, snapshot.is_cube)
    latest = found
    if forgetting.half_life and len(training):
        training = recent(training, recency[is_training])
        targets = forgetting.forecast(targets, PickNumbers.of(PickStats.of_drafts(training, cards)))
        drift = drift_prior(found.bot)
        latest = maximise_likelihood(training, drift, found.bot, threads=options.threads)
        errors = errors.plus(CardErrors.of_fit([training], drift, latest.bot, options.threads))
    fitted = FittedSet.of(latest.bot, training, boosters, options, priors.targets(training, targets))
    if snapshot.is_cube:
        fitted = replace(fitted, bot=without_rare_drafters(fitted.bot))
    holdout = snapshot.drafts[snapshot.is_holdout]
    holdout = replace(holdout, weights=holdout.weights * recency[snapshot.is_holdout])
    has_converged = found.has_converged and latest.has_converged
    return FitResult(
        snapshot.cards,
        fitted,
        errors,
        holdout,
        recency,
        forgetting.half_life,
        found.iterations,
        has_converged,
    )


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
    index = CardIndex(cards, settings.cards.aliases)
    is_core = settings.calibration.model == "core"
    archetypes = (
        Strategy(name, each.colors, tuple(card_named(index, card, "archetypes") for card in each.key_cards))
        for name, each in own.archetypes.items()
    )
    roles = {card_named(index, name, "roles"): roles for name, roles in own.roles.items()}
    features = features_of(cards, (*PAIR_STRATEGIES, MANY_COLORS, *archetypes), roles)
    return prior_for(features, weights or (CORE_DEFAULTS if is_core else DEFAULT_WEIGHTS), grades, is_core)


def warm_start(job: SetJob, name: str, cards: Sequence[Card], blank: Bot) -> Bot | None:
    """Put the live run's bot of that name on today's cards and strategies. What it lacks comes from `blank`."""
    live = live_bots(job.home, job.state.live_run_id) if job.settings.calibration.warm_start else None
    if not live or not (old := live.bots.get(name)) or old.is_core != blank.is_core:
        return None
    ratings = carried_ratings(old, live.cards, blank, cards)
    return replace(blank, weights=old.weights, ratings=ratings, population=old.population)


def _require_known_cards(snapshot: Snapshot, limit: float) -> None:
    bare = [c.name for c in snapshot.cards if c.is_known and not (c.is_land or c.mana_cost or c.oracle_text)]
    if bare:
        log.warning(
            "%s: %d cards, such as %r, have no mana cost or rules text, so the bots know only their colours and "
            "types. Add their Scryfall or MTGJSON file, or run `draftcal run` with a network.",
            *(snapshot.set_code, len(bare), bare[0]),
        )
    if snapshot.unknown_share <= limit:
        if snapshot.listed and (names := snapshot.unknown_cards):
            text = "%s: no card file has %d of the list's names, such as %r. Check their spelling."
            log.warning(text, snapshot.set_code, len(names), names[0])
        return
    unknown = snapshot.unknown_cards
    wanted = "a Scryfall file that holds the cube's cards"
    if not (snapshot.is_cube or snapshot.listed):
        wanted = f"the Scryfall or MTGJSON file for {' and '.join(sets_in(snapshot.drafts_from or snapshot.set_code))}"
    if any(name.lower().startswith("arena") for name in unknown):
        wanted += ", and 17Lands' cards.csv for Arena's ids,"
    raise NotEnoughDataError(
        f"{snapshot.set_code} cannot be calibrated: {len(unknown)} unknown cards, such as {unknown[0]!r}, make up "
        f"{snapshot.unknown_share:.0%} of its {'list' if snapshot.listed else 'picks'}, and "
        f"cards.max_unknown_share is {limit:.0%}. "
        f"Add {wanted} to data/raw, or run `draftcal run` with a network. "
        "The table unknown_cards lists them."
    )
