"""The check stage: score a calibration on held-out drafts, and put it through the gates."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl

from pipeline.bots.drafts import Drafts
from pipeline.bots.model import Bot
from pipeline.bots.personality import TRAITS
from pipeline.calibration.accuracy import accuracy, log_losses, on_cards
from pipeline.calibration.diagnostics import Check
from pipeline.calibration.targets import overfit_allowance
from pipeline.cards.card import Card
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import ReviewPriors, read_priors
from pipeline.errors import StageFailedError
from pipeline.exports.baseline import HumanBaseline, read_baseline
from pipeline.ratings_file import DECIMALS, GENERATED, SEVENTEEN_LANDS, RatedSet
from pipeline.release import gates
from pipeline.release.damage import damage_in_run
from pipeline.release.ledger import GateResult
from pipeline.release.runs import BASELINE, Run, RunContents, RunRecord, new_run_id
from pipeline.stages.cache import Cached, digest_of
from pipeline.stages.calibrate import PodResult
from pipeline.stages.cohort import live_bots, trusted_ids
from pipeline.stages.fit import FitResult
from pipeline.stages.job import SetJob, code_version, recorded_settings
from pipeline.warehouse.snapshot import Snapshot

SAMPLE_DRAFTS = 2000  # of the training drafts, which a run keeps beside its hold-out
SIGHTINGS_THAT_DECIDE = 100  # from here on, a card's prior hardly moves its rating


@dataclass(frozen=True)
class CandidateRun:
    """A calibration that a new run is to be made from: tonight's, or the live run's."""

    run_id: str  # of the new run
    fit_run_id: str
    contents: Cached[RunContents] | Run
    gates: tuple[GateResult, ...]

    @classmethod
    def from_live_run(cls, job: SetJob) -> "CandidateRun":
        live, entry = job.live, job.state.entry(job.state.live_run_id)
        assert live and entry
        return cls(new_run_id(job.set_code), live.fit_run_id, Run.named(job.home, live.run_id), entry.gates)


def check(job: SetJob, fit: Cached[FitResult], pods: Sequence[Cached[PodResult]]) -> CandidateRun:
    """Judge a calibration. A failed gate raises StageFailedError with the candidate, unless it is forced."""
    inputs = job.inputs, job.state.live_run_id, fit.digest, [pod.digest for pod in pods], job.cohort.hints
    inputs_and_trust = inputs, digest_of(sorted(job.cohort.withdrawn))
    contents = job.cached(
        "check", inputs_and_trust, [], lambda: _contents(job, fit.load(), [p.load() for p in pods])
    )
    results = job.cached(
        "gates",
        contents.digest,
        ["pipeline/release/gates.py"],
        lambda: _run_gates(job, contents.load(), fit, pods),
    ).load()
    run_id = contents.load().record.run_id
    if (
        entry := job.state.entry(run_id)
    ) and entry.status != "failed":  # it was live once, and history stands
        run_id = new_run_id(job.set_code)
    candidate = CandidateRun(run_id, run_id, contents, results)
    failed = {gate.name: gate.message for gate in results if gate.status == "failed"}
    if failed and (gates.FINITE in failed or not job.force):
        kept = "The earlier ratings stay live" if job.state.live_run_id else "No ratings were published"
        remedy = "" if gates.FINITE in failed else "; --force overrides the gate"
        raise StageFailedError(f"{' '.join(failed.values())} {kept}{remedy}.", candidate)
    return candidate


def checks_table(checks: Sequence[tuple[str, Check]]) -> pl.DataFrame:
    """Tabulate checks, each with its pod."""
    rows = [{"pod_type": pod} | asdict(check) for pod, check in checks]
    return pl.DataFrame(rows, {"pod_type": str, "name": str, "human": float, "bot": float, "se": float})


def _run_gates(
    job: SetJob, contents: RunContents, fit: Cached[FitResult], pods: Sequence[Cached[PodResult]]
) -> tuple[GateResult, ...]:
    bots, drafts, live = contents.calibrated.bots, contents.record.training_drafts, job.live
    loops = {result.pod: result.loop.has_converged for result in (pod.load() for pod in pods)}
    return (
        gates.converged(fit.load().has_converged, loops, has_drafts=drafts > 0),
        gates.finite(bots.values()),
        gates.not_flat(bots[pod] for pod in loops),
        gates.has_drafts(drafts, live.training_drafts if live else 0, job.cohort.hints),
        _compare_with_live_run(job, contents),
    )


def _compare_with_live_run(job: SetJob, contents: RunContents) -> GateResult:
    """Score both bots on the drafts that the live run trusted, which no new data can change."""
    if not (record := job.live):
        return gates.not_compared("There is no live run to compare with.")
    if not record.training_drafts:
        return gates.not_compared("The live ratings rest on no drafts, so none are trusted yet.")
    if not (live := live_bots(job.home, record.run_id)):
        return gates.cannot_compare("No copy of the live run's bots is intact")
    snapshot, new, threads = job.cohort.snapshot.load(), contents.calibrated, job.settings.calibration.threads
    shared = {card.name for card in new.cards} & {card.name for card in live.cards}

    def compare(drafts: Drafts, cards: Sequence[Card], allowance: float = 0) -> gates.Comparison:
        ours, theirs = (on_cards(drafts, cards, rated.cards, shared) for rated in (new, live))
        choices = ours.is_choice.sum(1)
        is_scored = choices > drafts.is_choice.sum(1) / 2
        candidate, current = log_losses(new.bot(), ours, threads), log_losses(live.bot(), theirs, threads)
        weights = drafts.weights[is_scored]
        return gates.Comparison(
            candidate[is_scored], current[is_scored], choices[is_scored], weights, allowance
        )

    (holdout, sample), cards = _trusted_drafts(job, snapshot, live)
    trusted = compare(holdout, cards)
    if len(trusted) < gates.FEWEST_DRAFTS:
        trusted = compare(Drafts.joined([holdout, sample]), cards, overfit_allowance(live.bot(), sample))
    known = set(trusted_ids(job.home, record.run_id, "holdout") or ())
    is_recent = snapshot.is_holdout & np.array([each not in known for each in snapshot.draft_ids], bool)
    if is_recent.sum() < gates.FEWEST_DRAFTS:  # as when only the cohort's filters changed
        is_recent = snapshot.is_holdout
    return gates.no_worse(trusted, compare(snapshot.drafts[is_recent], snapshot.cards))


def _trusted_drafts(job: SetJob, snapshot: Snapshot, live: RatedSet) -> tuple[list[Drafts], Sequence[Card]]:
    """Give the live run's hold-out and its sample of training drafts, less any since withdrawn, and their cards.

    If the run's own copy of them is damaged, they are looked up by id in today's cohort.
    """
    run = Run.named(job.home, live.run_id)
    lists = {name: trusted_ids(job.home, live.run_id, name) for name in ("holdout", "sample")}
    if BASELINE in damage_in_run(run):
        wanted = (set(ids or ()) for ids in lists.values())
        rows = (np.array([each in ids for each in snapshot.draft_ids], bool) for ids in wanted)
        return [snapshot.drafts[is_wanted] for is_wanted in rows], snapshot.cards
    baseline, kept = read_baseline(run.folder / BASELINE, live.shape), []
    for name, ids in lists.items():
        is_kept = np.array([each not in job.cohort.withdrawn for each in ids or ()], bool)
        kept.append(getattr(baseline, name)[slice(None) if ids is None else is_kept])
    return kept, live.cards


def _contents(job: SetJob, fit: FitResult, pods: Sequence[PodResult]) -> RunContents:
    """Put a calibration into the form of a run."""
    snapshot, fitted, run_id = job.cohort.snapshot.load(), fit.fitted, new_run_id(job.set_code)
    reviews = read_priors(job.priors, CardIndex(fit.cards, job.settings.cards.aliases))
    bots = {each.pod: _as_stored(each.loop.bot) for each in pods} | {"fitted": _as_stored(fitted.bot)}
    ids, training = np.array(snapshot.draft_ids, object), np.flatnonzero(~snapshot.is_holdout)
    sample = np.random.default_rng(0).permutation(training)[:SAMPLE_DRAFTS]
    rounds = [{"pod_type": p.pod, "round": r.number} | asdict(r) for p in pods for r in p.loop.rounds]
    traits = (TRAITS, population.sd, population.is_measured) if (population := fitted.bot.population) else []
    tables = {
        "ratings": pl.concat(_ratings(fit, each, bots, reviews) for each in pods),
        "checks": checks_table([(each.pod, check) for each in pods for check in each.diagnostics.checks]),
        "rounds": pl.DataFrame(rounds, _ROUNDS),
        "traits": pl.DataFrame(traits, {"trait": str, "spread": float, "is_measured": bool}, orient="col"),
        "holdout": pl.DataFrame({"draft_id": ids[snapshot.is_holdout].tolist()}, {"draft_id": str}),
        "sample": pl.DataFrame({"draft_id": ids[sample].tolist()}, {"draft_id": str}),
    }
    credit = _credit(job, snapshot, reviews)
    return RunContents(
        record=_record(job, run_id, snapshot, fit, pods),
        calibrated=RatedSet(job.set_code, run_id, credit, snapshot.drafts.shape, fit.cards, bots),
        boosters=fitted.boosters,
        baseline=HumanBaseline.of(fitted, snapshot.drafts[sample], fit.holdout),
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


def _ratings(fit: FitResult, result: PodResult, bots: dict[str, Bot], reviews: ReviewPriors) -> pl.DataFrame:
    humans, origins = fit.fitted.humans, []
    for sightings, grade in zip(
        np.maximum(humans.times_seen, humans.times_picked), reviews.grades, strict=True
    ):
        prior = "card facts" if np.isnan(grade) else "prior"
        origins.append(
            "logs" if sightings >= SIGHTINGS_THAT_DECIDE else f"logs and {prior}" if sightings else prior
        )
    return pl.DataFrame(
        {
            "pod_type": result.pod,
            "card": [card.name for card in fit.cards],
            "rating": bots[result.pod].ratings.rating,
            "human_apn": humans.apn,
            "target_apn": result.diagnostics.target_apn,
            "bot_apn": result.diagnostics.bot_apn,
            "origin": origins,
            "fitted_rating": bots["fitted"].ratings.rating,
            "calibrated_rating": bots[result.pod].ratings.rating,
            "calibrated_origin": origins,
            "human_picks": humans.times_picked,
            "human_apn_se": humans.apn_se,
            "bot_apn_se": result.diagnostics.bot_apn_se,
            "bot_apn_before": fit.fitted.apn_before,
            "rarity_adjustment": np.full(len(origins), np.nan),
        }
    )


def _record(
    job: SetJob, run_id: str, snapshot: Snapshot, fit: FitResult, pods: Sequence[PodResult]
) -> RunRecord:
    skilled, threads, now = pods[0], job.settings.calibration.threads, dt.datetime.now(dt.UTC)
    before, after = (accuracy(bot, fit.holdout, threads) for bot in (fit.fitted.bot, skilled.loop.bot))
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
    }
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
        training_drafts=len(snapshot.drafts) - len(fit.holdout),
        holdout_drafts=len(fit.holdout),
        fit_iterations=fit.iterations,
        has_converged=fit.has_converged and all(each.loop.has_converged for each in pods),
        **{name: None if np.isnan(value) else value for name, value in figures.items()},  # type: ignore[arg-type]
    )


def _credit(job: SetJob, snapshot: Snapshot, reviews: ReviewPriors) -> str:
    """Say whose data the ratings rest on. Win rates are 17Lands' too, from game files or from its card table."""
    if job.home.demo_notice.exists() and job.set_code == "DEMO":
        return GENERATED
    has_win_rates = snapshot.games_in_hand.any() or reviews.games_in_hand.any()
    return SEVENTEEN_LANDS if "17lands" in snapshot.cohort.sources or has_win_rates else ""
