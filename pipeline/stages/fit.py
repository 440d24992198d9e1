"""The stages that fit a bot: its prior, the fit to the cohort's picks, and its personalities."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Drafts, DraftShape, Floats
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, Strategy, features_of
from pipeline.bots.model import CORE_DEFAULTS, DEFAULT_WEIGHTS, BotModel, Weights
from pipeline.bots.records import LANES
from pipeline.calibration.calibrate import FittedSet
from pipeline.calibration.errors import CardErrors
from pipeline.calibration.fit import Fit, Prior, prior_for
from pipeline.calibration.fit import fit as maximise_likelihood
from pipeline.calibration.pick_stats import PickNumbers, PickStats
from pipeline.calibration.priors import (
    carried_ratings,
    for_cube,
    on_first_cards,
    shared_cards,
    with_ratings_of,
    with_table,
    without_rare_drafters,
)
from pipeline.calibration.season import Forgetting, choose_forgetting, drift_prior, recent
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.errors import SettingsError
from pipeline.fingerprint import fingerprint
from pipeline.progress import log, progress
from pipeline.ratings_file import RatedSet
from pipeline.settings import HalfLife, PopulationSettings
from pipeline.stages.config import FitConfig, PriorConfig
from pipeline.stages.priors import Priors, card_named
from pipeline.warehouse.cohort import Cohort

MOST_ARCHETYPES = LANES - len((*PAIR_STRATEGIES, MANY_COLORS))
SAMPLE_DRAFTS = 2000  # of the training drafts, which a run keeps beside its hold-out

# The last fit stands while the drafts added since are at most this share of its own, and move no card's rating, APN
# or ALSA by more than so many of its standard errors.
MOST_ADDED = 0.05
LARGEST_MOVE = 0.6


@dataclass(frozen=True)
class Donors:
    """The bots of the sets that `weights_from` and `ratings_from` name."""

    weights: RatedSet | None = None
    ratings: RatedSet | None = None


@dataclass(frozen=True)
class SeasonFit:
    """The fit to all training drafts, over every card that they hold. The next night starts from it."""

    fit: Fit
    errors: CardErrors
    cards: tuple[Card, ...]
    draft_hashes: NDArray[np.uint64]
    basis: str  # the fingerprint of all that it rests on, other than the drafts


@dataclass(frozen=True)
class FitResult:
    set_code: str
    cards: tuple[Card, ...]
    fitted: FittedSet  # the bot of the recent drafts, beside the humans that the loop is to match
    errors: CardErrors
    has_converged: bool
    forgetting: Forgetting
    sample: Drafts  # of the training drafts, drawn in proportion to their recency
    sample_ids: tuple[str, ...]
    season: SeasonFit


def prior(priors: Priors, shape: DraftShape, is_cube: bool, donors: Donors, config: PriorConfig) -> Prior:
    """Give the beliefs that a fit starts from: card facts, grades, another set's ratings, and a card table's loop."""
    donor = donors.weights.bot() if donors.weights else None
    weights = donor.weights if donor and donor.is_core == config.is_core else None
    beliefs = prior_from_facts(priors.cards, config, priors.reviews.grades, weights)
    if is_cube:
        beliefs = for_cube(beliefs, priors.reviews.grades)
    if donors.ratings:
        rated = donors.ratings
        if not shared_cards(priors.cards, rated.cards)[0]:
            raise SettingsError(
                f"draftcal.toml: ratings_from names {rated.set_code}, which has none of its cards."
            )
        beliefs = with_ratings_of(beliefs, priors.cards, rated.bot(), rated.cards)
    boosters = priors.made_boosters(priors.table_shape(shape), is_cube) if priors.table else None
    if priors.table and boosters:
        return with_table(beliefs, priors.table.pick_numbers(priors.cards), boosters, config.table_loop)
    return beliefs


def fit(
    cohort: Cohort, priors: Priors, beliefs: Prior, config: FitConfig, *, start: FitResult | None = None
) -> FitResult:
    """Fit a bot to the cohort's training drafts, and follow it to the recent ones.

    It begins at `start`, the last result, and gives that back as it is if it is still within its errors.
    """
    training = [group.training for group in cohort.groups]
    listed = training[0] if cohort.with_former_cards is None else cohort.drafts[~cohort.is_holdout]
    days = cohort.days[~cohort.is_holdout]
    forgetting = _forgetting(config.half_life, listed, days, len(cohort.cards))
    recency = forgetting.recency(cohort.days)[~cohort.is_holdout]
    recent_drafts = recent(listed, recency)
    humans = PickStats.of_drafts(recent_drafts, len(cohort.cards))
    targets = priors.targets(listed.shape, _expected_pick_numbers(listed, humans, forgetting))

    basis = fingerprint(cohort.logged_cards, cohort.is_cube, listed.shape, priors, beliefs, config)
    hashes = [_draft_hashes(drafts) for drafts in training]
    if not (start and start.has_converged and config.warm_start):
        start = None
    if start and start.season.basis == basis and _is_within_errors(start, training, hashes, targets, beliefs):
        log.info("%s: the new drafts move no card by more than its error, so the fit stands", cohort.set_code)
        return start

    picks = sum(int(drafts.is_choice.sum()) for drafts in training)
    with progress(f"{cohort.set_code}: fitting {picks:,} picks") as advance:
        narrowed = beliefs.narrowed(sum(drafts.weights.sum() for drafts in training))
        first_bot = _carried(start.season, beliefs.mean, cohort.logged_cards) if start else None
        found = maximise_likelihood(
            training, narrowed, first_bot, threads=config.threads, on_iteration=lambda: advance(1)
        )
        errors = CardErrors.of_fit(training, beliefs, found.bot, config.threads)
    season = SeasonFit(found, errors, cohort.logged_cards, np.concatenate(hashes), basis)

    latest = replace(found, bot=on_first_cards(found.bot, len(cohort.cards)))
    errors = errors.first(len(cohort.cards))
    if forgetting.half_life and len(recent_drafts):
        drift = drift_prior(latest.bot)
        latest = maximise_likelihood(recent_drafts, drift, latest.bot, threads=config.threads)
        errors = errors.plus(CardErrors.of_fit([recent_drafts], drift, latest.bot, config.threads))

    opened = [listed, *training[1:]]
    if cohort.is_cube:  # whose cards are all dealt, even those that only the hold-out saw
        opened = [group.drafts for group in cohort.groups]
    boosters = priors.boosters(opened, cohort.drafts_from or cohort.set_code, cohort.is_cube)
    sample = np.argsort(np.random.default_rng(0).exponential(size=len(listed)) / recency)[:SAMPLE_DRAFTS]
    return FitResult(
        set_code=cohort.set_code,
        cards=cohort.cards,
        fitted=FittedSet.beside(latest.bot, recent_drafts, boosters, humans, targets),
        errors=errors,
        has_converged=found.has_converged and latest.has_converged,
        forgetting=forgetting,
        sample=listed[sample],
        sample_ids=tuple(np.array(cohort.draft_ids, object)[~cohort.is_holdout][sample]),
        season=season,
    )


def personalities(found: FitResult, config: PopulationSettings) -> FitResult:
    """Give a fitted bot the humans' spread of personalities and its guard rails, and draft pods of it."""
    with progress(f"{found.set_code}: measuring personalities"):
        fitted = found.fitted.with_personalities(config)
    if fitted.boosters.is_cube:
        fitted = replace(fitted, bot=without_rare_drafters(fitted.bot))
    return replace(found, fitted=fitted)


def prior_from_facts(
    cards: Sequence[Card], config: PriorConfig, grades: Floats, weights: Weights | None = None
) -> Prior:
    """Give the beliefs that card facts and grades lead to, with the user's corrected roles and archetypes."""
    if len(config.archetypes) > MOST_ARCHETYPES:
        raise SettingsError(
            f"draftcal.toml: a set can have {MOST_ARCHETYPES} archetypes at most. Remove some."
        )
    index = CardIndex(cards)
    archetypes = (
        Strategy(
            each.name, each.colors, tuple(card_named(index, card, "archetypes") for card in each.key_cards)
        )
        for each in config.archetypes
    )
    roles = {card_named(index, name, "roles"): roles for name, roles in config.roles.items()}
    features = features_of(cards, (*PAIR_STRATEGIES, MANY_COLORS, *archetypes), roles)
    defaults = CORE_DEFAULTS if config.is_core else DEFAULT_WEIGHTS
    return prior_for(features, weights or defaults, grades, config.is_core)


def _forgetting(half_life: HalfLife, drafts: Drafts, days: Floats, cards: int) -> Forgetting:
    if half_life == "auto":
        return choose_forgetting(drafts, days, cards)
    if half_life == "none" or np.isnan(days).all():
        return Forgetting()
    return Forgetting(float(half_life))


def _expected_pick_numbers(drafts: Drafts, recent_stats: PickStats, forgetting: Forgetting) -> PickNumbers:
    """Give the pick numbers to expect of the humans next, from the whole season and from its recent drafts."""
    recent_numbers = PickNumbers.of(recent_stats)
    if not (forgetting.half_life and len(drafts)):
        return recent_numbers
    season = PickNumbers.of(PickStats.of_drafts(drafts, len(recent_numbers.apn)))
    return forgetting.forecast(season, recent_numbers)


def _draft_hashes(drafts: Drafts) -> NDArray[np.uint64]:
    """Hash all that the fit reads of each draft."""
    rows = zip(drafts.picks, drafts.packs, drafts.is_choice, drafts.weights, strict=True)
    digests = (hashlib.sha256(b"".join(part.tobytes() for part in row)).digest()[:8] for row in rows)
    return np.frombuffer(b"".join(digests), "<u8")


def _is_within_errors(
    last: FitResult,
    training: Sequence[Drafts],
    hashes: Sequence[NDArray[np.uint64]],
    targets: PickNumbers,
    beliefs: Prior,
) -> bool:
    """Tell whether drafts were only added since the last fit, and move its figures by much less than their errors."""
    season = last.season
    added = [drafts[~np.isin(own, season.draft_hashes)] for drafts, own in zip(training, hashes, strict=True)]
    count = sum(map(len, added))
    fitted_on = len(season.draft_hashes)
    if sum(map(len, training)) - count != fitted_on or count > MOST_ADDED * fitted_on:
        return False

    humans = last.fitted.humans
    aimed_at = last.fitted.targets
    moves = (
        (targets.apn, aimed_at.apn, humans.apn_se),
        (targets.alsa, aimed_at.alsa, humans.alsa_se),
        (season.errors.rating_steps(added, beliefs, season.fit.bot), 0.0, season.errors.rating),
    )
    return all(
        np.allclose(new, old, rtol=0, atol=LARGEST_MOVE * np.nan_to_num(se) + 1e-9, equal_nan=True)
        for new, old, se in moves
    )


def _carried(season: SeasonFit, blank: BotModel, cards: Sequence[Card]) -> BotModel | None:
    """Put the last fit on tonight's cards and strategies. What it lacks comes from `blank`."""
    old = season.fit.bot
    if old.is_core != blank.is_core:
        return None
    return replace(blank, weights=old.weights, ratings=carried_ratings(old, season.cards, blank, cards))
