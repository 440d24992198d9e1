"""Puts a calibration into the form of a run: its bots, its tables and its figures."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress

import numpy as np
import polars as pl

from pipeline.bots.drafts import Floats
from pipeline.bots.model import Bot
from pipeline.bots.personality import ASSUMED_POPULATION, TRAITS
from pipeline.calibration.accuracy import accuracy, on_cards
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.errors import CardErrors
from pipeline.calibration.forward import fingerprints, forward
from pipeline.calibration.pick_stats import PickStats
from pipeline.calibration.transfer import shared_cards
from pipeline.cards.card import PAIRS
from pipeline.cards.reviews import ReviewPriors
from pipeline.credit import credit_for
from pipeline.exports.baseline import HumanBaseline, read_baseline
from pipeline.ratings_file import DECIMALS, RatedSet
from pipeline.release.damage import damage_in_run
from pipeline.release.runs import BASELINE, Run, RunContents, RunRecord, new_run_id
from pipeline.stages.calibrate import PodResult
from pipeline.stages.cohort import live_bots
from pipeline.stages.fit import FitResult
from pipeline.stages.job import SetJob, code_version, recorded_settings
from pipeline.warehouse.snapshot import Snapshot

SAMPLE_DRAFTS = 2000  # of the training drafts, which a run keeps beside its hold-out
SIGHTINGS_THAT_DECIDE = 100  # from here on, a card's prior hardly moves its rating


def checks_table(checks: Sequence[tuple[str, Check]]) -> pl.DataFrame:
    """Tabulate checks, each with its pod."""
    rows = [{"pod_type": pod} | asdict(check) for pod, check in checks]
    return pl.DataFrame(rows, {"pod_type": str, "name": str, "human": float, "bot": float, "se": float})


def by_pair(names: Sequence[str], **columns: Floats) -> pl.DataFrame:
    """Tabulate (cards, strategies) arrays, with a row for each pair and card."""
    keys = {"card": [*names] * len(PAIRS), "pair": np.repeat(PAIRS, len(names))}
    return pl.DataFrame(keys | {name: array[:, : len(PAIRS)].T.ravel() for name, array in columns.items()})


def run_contents(job: SetJob, fit: FitResult, pods: Sequence[PodResult]) -> RunContents:
    """Put a calibration into the form of a run."""
    snapshot = job.cohort.snapshot.load()
    fitted = fit.fitted
    run_id = new_run_id(job.set_code)
    reviews = job.cohort.priors.read_for(snapshot).reviews
    bots = {each.pod: _as_stored(each.loop.bot) for each in pods} | {
        "fitted": _as_stored(pods[-1].loop.seat if pods[1:] else fitted.bot)
    }
    ids = np.array(snapshot.draft_ids, object)
    training = np.flatnonzero(~snapshot.is_holdout)
    keys = np.random.default_rng(0).exponential(size=len(training)) / fit.recency[training]
    sample = training[np.argsort(keys)[:SAMPLE_DRAFTS]]  # drawn in proportion to recency
    rounds = [{"pod_type": p.pod, "round": r.number} | asdict(r) for p in pods for r in p.loop.rounds]
    traits: list[tuple[str, float, bool]] = []
    population = fitted.bot.population
    if population:
        traits += zip(TRAITS, population.sd.tolist(), population.is_measured.tolist(), strict=True)
        traits.append(("tastes", population.taste_sd, population.taste_sd != ASSUMED_POPULATION.taste_sd))
    origins = _origins(job, snapshot, fit, reviews)
    also_fitted = _fitted_in_other_shapes(snapshot)
    errors = fit.errors.with_loop(fitted.humans, bots["skilled"].ratings.rating)
    cohort_apn = PickStats.of_drafts(snapshot.drafts, len(fit.cards)).apn
    tables = {
        "ratings": pl.concat(
            _ratings(fit, each, bots, origins, errors).with_columns(cohort_apn=cohort_apn) for each in pods
        ),
        "pair_values": by_pair([card.name for card in fit.cards], value_se=errors.value),
        "checks": checks_table([(each.pod, check) for each in pods for check in each.diagnostics.checks]),
        "rounds": pl.DataFrame(rounds, _ROUNDS),
        "traits": pl.DataFrame(traits, {"trait": str, "spread": float, "is_measured": bool}, orient="row"),
        "holdout": pl.DataFrame({"draft_id": ids[snapshot.is_holdout].tolist()}, {"draft_id": str}),
        "sample": pl.DataFrame({"draft_id": ids[sample].tolist()}, {"draft_id": str}),
    }
    credit = _credit(job, snapshot, reviews)
    return RunContents(
        record=_record(job, run_id, snapshot, fit, pods, reviews, credit),
        calibrated=RatedSet(job.set_code, run_id, credit, snapshot.drafts.shape, fit.cards, bots),
        boosters=fitted.boosters,
        baseline=HumanBaseline.of(
            fitted, snapshot.drafts[sample], fit.holdout, fingerprints([*snapshot.draft_ids, *also_fitted])
        ),
        tables=tables,
    )


_ROUNDS = {"pod_type": str, "round": int, "pods": int} | dict.fromkeys(
    ("gain", "error", "noise_ratio", "pair_distance"), float
)


def _as_stored(bot: Bot) -> Bot:
    """Round a bot as its file will, so that a later run made from that file agrees with this one exactly."""
    weights = bot.weights.with_vector(bot.weights.to_vector().round(DECIMALS))
    ratings = bot.ratings.with_vector(bot.ratings.to_vector().round(DECIMALS))
    return replace(bot, weights=weights, ratings=ratings)


def _fitted_in_other_shapes(snapshot: Snapshot) -> list[str]:
    return [each for group in snapshot.other_shapes for each in compress(group.draft_ids, ~group.is_holdout)]


def _origins(job: SetJob, snapshot: Snapshot, fit: FitResult, reviews: ReviewPriors) -> list[str]:
    """Say what each card's rating rests on."""
    others = (
        PickStats.of_drafts(each.training, len(snapshot.logged_cards)) for each in snapshot.other_shapes
    )
    counts = [
        np.maximum(each.times_seen, each.times_picked)[: len(fit.cards)]
        for each in (fit.fitted.humans, *others)
    ]
    has_prior = ~np.isnan(reviews.grades)
    origins = []
    donor = live_bots(job.home, job.ratings_run_id)
    if donor:
        has_prior[shared_cards(fit.cards, donor.cards)[0]] = True
    for sightings, prior in zip(np.sum(counts, 0), np.where(has_prior, "prior", "card facts"), strict=True):
        if sightings >= SIGHTINGS_THAT_DECIDE:
            origins.append("logs")
        else:
            origins.append(f"logs and {prior}" if sightings else str(prior))
    return origins


def _ratings(
    fit: FitResult, result: PodResult, bots: dict[str, Bot], origins: list[str], errors: CardErrors
) -> pl.DataFrame:
    humans = fit.fitted.humans
    unknown = np.full(len(origins), np.nan)
    return pl.DataFrame(
        {
            "pod_type": result.pod,
            "card": [card.name for card in fit.cards],
            "rating": bots[result.pod].ratings.rating,
            "human_apn": fit.fitted.targets.observed_apn,
            "target_apn": result.diagnostics.target_apn,
            "bot_apn": result.diagnostics.bot_apn,
            "origin": origins,
            "fitted_rating": bots["fitted"].ratings.rating,
            "calibrated_rating": bots[result.pod].ratings.rating,
            "calibrated_origin": origins,
            "human_picks": fit.fitted.targets.times_picked,
            "table_share": fit.fitted.targets.table_share,
            "human_apn_se": humans.apn_se,
            "human_alsa": fit.fitted.targets.alsa,
            "human_alsa_se": humans.alsa_se,
            "bot_apn_se": result.diagnostics.bot_apn_se,
            "bot_apn_before": fit.fitted.apn_before,
            "rarity_adjustment": unknown,
            "rating_se": errors.rating if result.pod == "skilled" else unknown,
            "pick_score_se": errors.pick_score if result.pod == "skilled" else unknown,
        }
    )


def _record(
    job: SetJob,
    run_id: str,
    snapshot: Snapshot,
    fit: FitResult,
    pods: Sequence[PodResult],
    reviews: ReviewPriors,
    credit: str,
) -> RunRecord:
    skilled = pods[0]
    threads = job.settings.calibration.threads
    now = dt.datetime.now(dt.UTC)
    recency = fit.recency[snapshot.is_holdout]
    before, after = (
        replace(accuracy(bot, fit.holdout, threads), weights=recency)
        for bot in (fit.fitted.bot, skilled.loop.bot)
    )
    checks = {check.name: check for check in skilled.diagnostics.checks}
    opened = checks.get("apn_of_cards_opened")
    figures = {
        "apn_rmse_before": checks["target_apn_rmse_before"].bot if opened else np.nan,
        "apn_rmse": checks["target_apn_rmse"].bot if opened else np.nan,
        "apn_surplus": opened.human - opened.bot if opened else np.nan,
        "holdout_top1_before": before.top1,
        "holdout_top1": after.top1,
        "holdout_top1_se": after.top1_se,
        "holdout_log_loss": after.mean_log_loss,
    } | _forward_figures(job, snapshot)
    return RunRecord(
        run_id=run_id,
        set_code=job.set_code,
        parent_run_id=job.state.live_run_id,
        fit_run_id=run_id,
        started_at=job.started_at,
        finished_at=now,
        fitted_at=now,
        inputs=job.inputs,
        settings=recorded_settings(job.settings, job.set_code),
        seed=job.settings.calibration.seed,
        code_version=code_version(),
        cohort=snapshot.cohort.description,
        is_thin=snapshot.cohort.is_thin,
        sources=snapshot.cohort.sources,
        training_drafts=len(snapshot.drafts) - len(fit.holdout) + len(_fitted_in_other_shapes(snapshot)),
        holdout_drafts=len(fit.holdout),
        half_life_days=fit.half_life,
        grades=sum(each.graded for each in reviews.matches) or None,
        grades_matched=sum(each.matched for each in reviews.matches) or None,
        has_card_table=bool(reviews.table),
        credit=credit,
        fit_iterations=fit.iterations,
        has_converged=fit.has_converged and all(each.loop.has_converged for each in pods),
        **{name: None if np.isnan(value) else value for name, value in figures.items()},  # type: ignore[arg-type]
    )


def _forward_figures(job: SetJob, snapshot: Snapshot) -> dict[str, float]:
    """Score the live run's bots on the cohort's drafts that it had not seen."""
    live = live_bots(job.home, job.state.live_run_id)
    if not live or BASELINE in damage_in_run(run := Run.named(job.home, live.run_id)):
        return {}
    known = read_baseline(run.folder / BASELINE, live.shape).fingerprints
    if known is None:
        return {}
    new = on_cards(
        snapshot.drafts[~np.isin(fingerprints(snapshot.draft_ids), known)], snapshot.cards, live.cards
    )
    if not new.is_choice.any():
        return {}
    ratings = Run.in_history(job.home, live.run_id).read_table("ratings").filter(pod_type="skilled")
    found = forward(live.bot(), ratings["bot_apn"].to_numpy(), new, job.settings.calibration.threads)
    return {f"forward_{name}": value for name, value in asdict(found).items()}


def _credit(job: SetJob, snapshot: Snapshot, reviews: ReviewPriors) -> str:
    """Say whose data the ratings rest on. Every game file is 17Lands'."""
    has_games = snapshot.games_in_hand.any() or len(snapshot.played.games) > 0
    donors = (live_bots(job.home, run_id) for run_id in (job.weights_run_id, job.ratings_run_id))
    return credit_for(
        has_datasets=bool("17lands" in snapshot.cohort.sources or has_games),
        has_card_table=reviews.has_site_figures,
        is_generated=job.home.demo_notice.exists() and job.settings.source_of(job.set_code) == "DEMO",
        inherited=[donor.credit for donor in donors if donor],
    )
