"""The assemble stage: puts a calibration into the form of a run, with its bots, its tables and its figures."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress

import numpy as np
import polars as pl

from pipeline.bots.drafts import Drafts, Flags, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import ASSUMED_POPULATION, TRAITS
from pipeline.calibration.accuracy import accuracy, fingerprints
from pipeline.calibration.diagnostics import Check, PodDiagnostics, holdout_check
from pipeline.calibration.errors import CardErrors
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.priors import shared_cards
from pipeline.cards.card import PAIRS
from pipeline.exports.baseline import HumanBaseline
from pipeline.ratings_file import DECIMALS, RatedSet
from pipeline.release.folders import RunRecord
from pipeline.release.runs import Run
from pipeline.stages.calibrate import PodResult
from pipeline.stages.fit import Donors, FitResult
from pipeline.stages.priors import Priors
from pipeline.warehouse.cohort import Cohort

SIGHTINGS_THAT_DECIDE = 100  # from here on, a card's prior hardly moves its rating
NEVER = dt.datetime.fromtimestamp(0, dt.UTC)

_CHECKS = {"pod_type": str, "name": str, "human": float, "bot": float, "se": float}
_ROUNDS = {"pod_type": str, "round": int, "pods": int} | dict.fromkeys(
    ("gain", "error", "noise_ratio", "pair_distance"), float
)


def assemble(
    cohort: Cohort,
    priors: Priors,
    donors: Donors,
    credit: str,
    found: FitResult,
    pods: Sequence[PodResult],
    diagnostics: Sequence[PodDiagnostics],
    *,
    threads: int | None = None,
) -> Run:
    """Make a run of a calibration, and score it on the cohort's hold-out. It has no id or times as yet."""
    fitted = found.fitted
    names = [card.name for card in found.cards]
    bots: dict[str, BotModel] = {each.pod: _as_stored(each.loop.bot) for each in pods}
    bots["fitted"] = _as_stored(pods[-1].loop.seat if pods[1:] else fitted.bot)

    recency = found.forgetting.recency(cohort.days)[cohort.is_holdout]
    holdout = cohort.drafts[cohort.is_holdout]
    holdout = replace(holdout, weights=holdout.weights * recency)
    holdout_ids = list(compress(cohort.draft_ids, cohort.is_holdout))
    other_ids = [
        each for group in cohort.other_shapes for each in compress(group.draft_ids, ~group.is_holdout)
    ]

    has_prior = ~np.isnan(priors.reviews.grades)
    if donors.ratings:
        has_prior[shared_cards(found.cards, donors.ratings.cards)[0]] = True
    errors = found.errors.with_loop(fitted.humans, bots["skilled"].ratings.rating)
    of_cards = _of_cards(cohort, found, bots["fitted"], has_prior)
    tables = {
        "ratings": pl.concat(
            _ratings(of_cards, result.pod, bots[result.pod], measured, errors)
            for result, measured in zip(pods, diagnostics, strict=True)
        ),
        "pair_values": by_pair(names, value_se=errors.value),
        "checks": _checks(found, pods, diagnostics, holdout),
        "rounds": _rounds(pods),
        "traits": _traits(fitted.bot),
        "holdout": pl.DataFrame({"draft_id": holdout_ids}, {"draft_id": str}),
        "sample": pl.DataFrame({"draft_id": found.sample_ids}, {"draft_id": str}),
    }

    matches = priors.reviews.matches
    record = RunRecord(
        run_id="",
        set_code=cohort.set_code,
        parent_run_id=None,
        fit_run_id="",
        started_at=NEVER,
        finished_at=NEVER,
        fitted_at=NEVER,
        inputs={},
        settings={},
        seed=0,
        code_version="",
        cohort="",
        is_thin=False,
        sources=(),
        training_drafts=len(cohort.drafts) - len(holdout) + len(other_ids),
        holdout_drafts=len(holdout),
        drafts_at_last_fit=len(found.season.draft_hashes),
        half_life_days=found.forgetting.half_life,
        grades=sum(each.graded for each in matches) or None,
        grades_matched=sum(each.matched for each in matches) or None,
        has_card_table=bool(priors.table),
        credit=credit,
        fit_iterations=found.season.fit.iterations,
        has_converged=found.has_converged and all(each.loop.has_converged for each in pods),
        **_figures(fitted.bot, pods[0].loop.bot, diagnostics[0], holdout, recency, threads),  # type: ignore[arg-type]
    )
    return Run(
        record=record,
        calibrated=RatedSet(cohort.set_code, "", credit, cohort.drafts.shape, found.cards, bots),
        boosters=fitted.boosters,
        baseline=HumanBaseline.of(
            fitted, found.sample, holdout, fingerprints([*cohort.draft_ids, *other_ids])
        ),
        tables=tables,
    )


def checks_table(checks: Sequence[tuple[str, Check]]) -> pl.DataFrame:
    """Tabulate checks, each with its pod."""
    return pl.DataFrame([{"pod_type": pod} | asdict(check) for pod, check in checks], _CHECKS)


def by_pair(names: Sequence[str], **columns: Floats) -> pl.DataFrame:
    """Tabulate (cards, strategies) arrays, with a row for each pair and card."""
    keys = {"card": [*names] * len(PAIRS), "pair": np.repeat(PAIRS, len(names))}
    return pl.DataFrame(keys | {name: array[:, : len(PAIRS)].T.ravel() for name, array in columns.items()})


def _as_stored(bot: BotModel) -> BotModel:
    """Round a bot as its file will, so that a later run made from that file agrees with this one exactly."""
    weights = bot.weights.with_vector(bot.weights.to_vector().round(DECIMALS))
    ratings = bot.ratings.with_vector(bot.ratings.to_vector().round(DECIMALS))
    return replace(bot, weights=weights, ratings=ratings)


def _of_cards(cohort: Cohort, found: FitResult, fitted_bot: BotModel, has_prior: Flags) -> pl.DataFrame:
    """Tabulate the columns of a run's ratings that are the same for every pod."""
    fitted = found.fitted
    cards = len(found.cards)
    others = [PickStats.of_drafts(group.training, len(cohort.logged_cards)) for group in cohort.other_shapes]
    other_picks = sum(stats.times_picked[:cards] for stats in others)
    sightings = sum(
        np.maximum(each.times_seen, each.times_picked)[:cards] for each in (fitted.humans, *others)
    )
    origins = [_origin(*card) for card in zip(np.asarray(sightings), has_prior, strict=True)]
    return pl.DataFrame(
        {
            "card": [card.name for card in found.cards],
            "origin": origins,
            "calibrated_origin": origins,
            "has_prior": has_prior & np.not_equal(origins, "logs"),
            "is_overridden": False,
            "is_blended": False,
            "fitted_rating": fitted_bot.ratings.rating,
            "human_apn": fitted.targets.observed_apn,
            "human_apn_se": fitted.humans.apn_se,
            "human_alsa": fitted.targets.alsa,
            "human_alsa_se": fitted.humans.alsa_se,
            "human_picks": fitted.targets.times_picked,
            "fitted_picks": fitted.targets.times_picked + other_picks,  # in drafts of any shape
            "cohort_apn": PickStats.of_drafts(cohort.drafts, cards).apn,
            "table_share": fitted.targets.table_share,
            "bot_apn_before": fitted.apn_before,
            "rarity_adjustment": np.nan,
        }
    )


def _origin(sightings: float, has_prior: bool) -> str:
    """Say what a card's rating rests on."""
    if sightings >= SIGHTINGS_THAT_DECIDE:
        return "logs"
    prior = "prior" if has_prior else "card facts"
    return f"logs and {prior}" if sightings else prior


def _ratings(
    of_cards: pl.DataFrame, pod: str, bot: BotModel, measured: PodDiagnostics, errors: CardErrors
) -> pl.DataFrame:
    unknown = np.full(len(of_cards), np.nan)
    rating_se = errors.rating if pod == "skilled" else unknown
    return of_cards.with_columns(
        pod_type=pl.lit(pod),
        rating=bot.ratings.rating,
        calibrated_rating=bot.ratings.rating,
        target_apn=measured.target_apn,
        bot_apn=measured.bots.apn,
        bot_apn_se=measured.bots.apn_se,
        rating_se=rating_se,
        calibrated_rating_se=rating_se,
        pick_score_se=errors.pick_score if pod == "skilled" else unknown,
    )


def _checks(
    found: FitResult, pods: Sequence[PodResult], diagnostics: Sequence[PodDiagnostics], holdout: Drafts
) -> pl.DataFrame:
    held_out = PickStats.of_drafts(holdout, len(found.cards))
    checks: list[tuple[str, Check]] = []
    for result, measured in zip(pods, diagnostics, strict=True):
        checks += [(result.pod, check) for check in measured.checks]
        check = holdout_check(held_out, found.fitted.humans, measured.bots)
        if not np.isnan(check.bot):
            checks.append((result.pod, check))
    return checks_table(checks)


def _rounds(pods: Sequence[PodResult]) -> pl.DataFrame:
    rows = [
        {"pod_type": result.pod, "round": each.number} | asdict(each)
        for result in pods
        for each in result.loop.rounds
    ]
    return pl.DataFrame(rows, _ROUNDS)


def _traits(bot: BotModel) -> pl.DataFrame:
    rows: list[tuple[str, float, bool]] = []
    population = bot.population
    if population:
        rows += zip(TRAITS, population.spread.tolist(), population.is_measured.tolist(), strict=True)
        rows.append(("tastes", population.taste_sd, population.taste_sd != ASSUMED_POPULATION.taste_sd))
    return pl.DataFrame(rows, {"trait": str, "spread": float, "is_measured": bool}, orient="row")


def _figures(
    fitted: BotModel,
    calibrated: BotModel,
    skilled: PodDiagnostics,
    holdout: Drafts,
    recency: Floats,
    threads: int | None,
) -> dict[str, float | None]:
    """Give a run's APN errors and its accuracy on the hold-out, before the loop and after it."""
    before = replace(accuracy(fitted, holdout, threads), weights=recency)
    after = replace(accuracy(calibrated, holdout, threads), weights=recency)
    checks = {check.name: check for check in skilled.checks}
    opened = checks.get("apn_of_cards_opened")
    figures = {
        "apn_rmse_before": checks["target_apn_rmse_before"].bot if opened else np.nan,
        "apn_rmse": checks["target_apn_rmse"].bot if opened else np.nan,
        "apn_surplus": opened.human - opened.bot if opened else np.nan,
        "holdout_top1_before": before.top1,
        "holdout_top1": after.top1,
        "holdout_top1_se": after.top1_se,
        "holdout_log_loss": after.mean_log_loss,
    }
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}
