"""The check stage: score a calibration on held-out drafts, and put it through the gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.calibration.accuracy import log_losses, on_cards
from pipeline.calibration.targets import overfit_allowance
from pipeline.cards.card import Card
from pipeline.errors import StageFailedError
from pipeline.exports.baseline import read_baseline
from pipeline.ratings_file import RatedSet
from pipeline.release import gates
from pipeline.release.damage import damage_in_run
from pipeline.release.ledger import GateResult
from pipeline.release.runs import BASELINE, Run, RunContents, new_run_id
from pipeline.stages.cache import Cached, digest_of
from pipeline.stages.calibrate import PodResult
from pipeline.stages.cohort import TRUSTED_TABLES, live_bots, trusted_ids
from pipeline.stages.contents import run_contents
from pipeline.stages.fit import FitResult
from pipeline.stages.job import SetJob
from pipeline.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class CandidateRun:
    """A calibration that a new run is to be made from: tonight's, or the live run's."""

    run_id: str  # of the new run
    fit_run_id: str
    contents: Cached[RunContents] | Run
    gates: tuple[GateResult, ...]

    @classmethod
    def from_live_run(cls, job: SetJob) -> "CandidateRun":
        live = job.live
        entry = job.state.entry(job.state.live_run_id)
        assert live
        assert entry
        return cls(new_run_id(job.set_code), live.fit_run_id, Run.named(job.home, live.run_id), entry.gates)


def check(job: SetJob, fit: Cached[FitResult], pods: Sequence[Cached[PodResult]]) -> CandidateRun:
    """Judge a calibration. A failed gate raises StageFailedError with the candidate, unless it is forced."""
    inputs = job.inputs, job.state.live_run_id, fit.digest, [pod.digest for pod in pods], job.cohort.hints
    inputs_and_trust = inputs, digest_of(sorted(job.cohort.withdrawn))
    contents = job.cached(
        "check", inputs_and_trust, [], lambda: run_contents(job, fit.load(), [p.load() for p in pods])
    )
    results = job.cached(
        "gates",
        contents.digest,
        ["pipeline/release/gates.py"],
        lambda: _run_gates(job, contents.load(), fit, pods),
    ).load()
    run_id = contents.load().record.run_id
    entry = job.state.entry(run_id)
    if entry and entry.status != "failed":  # it was live once, and history stands
        run_id = new_run_id(job.set_code)
    candidate = CandidateRun(run_id, run_id, contents, results)
    failed = {gate.name: gate.message for gate in results if gate.status == "failed"}
    if failed and (gates.FINITE in failed or not job.force):
        kept = "The earlier ratings stay live" if job.state.live_run_id else "No ratings were published"
        remedy = "" if gates.FINITE in failed else "; --force overrides the gate"
        raise StageFailedError(f"{' '.join(failed.values())} {kept}{remedy}.", candidate)
    return candidate


def _run_gates(
    job: SetJob, contents: RunContents, fit: Cached[FitResult], pods: Sequence[Cached[PodResult]]
) -> tuple[GateResult, ...]:
    bots = contents.calibrated.bots
    drafts = contents.record.training_drafts
    live = job.live
    loops = {result.pod: result.loop.has_converged for result in (pod.load() for pod in pods)}
    return (
        gates.converged(fit.load().has_converged, loops, drafts > 0 or contents.record.has_card_table),
        gates.finite(bots.values()),
        gates.not_flat(bots[pod] for pod in loops),
        gates.has_drafts(drafts, live.training_drafts if live else 0, job.cohort.hints),
        _compare_with_live_run(job, contents, fit.load().recency),
    )


def _compare_with_live_run(job: SetJob, contents: RunContents, recency: Floats) -> GateResult:
    """Score both bots on the drafts that the live run trusted, which no new data can change."""
    record = job.live
    if not record:
        return gates.not_compared("There is no live run to compare with.")
    if not record.training_drafts:
        return gates.not_compared("The live ratings rest on no drafts, so none are trusted yet.")
    if all(trusted_ids(job.home, record.run_id, table) == [] for table in TRUSTED_TABLES):
        return gates.not_compared(
            "The live ratings rest on no drafts of their own shape, so none are trusted yet."
        )
    live = live_bots(job.home, record.run_id)
    if not live:
        return gates.cannot_compare("No copy of the live run's bots is intact")
    snapshot = job.cohort.snapshot.load()
    new = contents.calibrated
    threads = job.settings.calibration.threads
    shared = {card.name for card in new.cards} & {card.name for card in live.cards}

    def compare(drafts: Drafts, cards: Sequence[Card], allowance: float = 0) -> gates.Comparison:
        ours, theirs = (on_cards(drafts, cards, rated.cards, shared) for rated in (new, live))
        choices = ours.is_choice.sum(1)
        is_scored = choices > drafts.is_choice.sum(1) / 2
        candidate = log_losses(new.bot(), ours, threads)
        current = log_losses(live.bot(), theirs, threads)
        weights = drafts.weights[is_scored]
        return gates.Comparison(
            candidate[is_scored], current[is_scored], choices[is_scored], weights, allowance
        )

    (holdout, sample), cards = _trusted_drafts(job, snapshot, live)
    trusted = compare(holdout, cards)
    if len(trusted) < gates.FEWEST_DRAFTS:
        trusted = compare(Drafts.joined([holdout, sample]), cards, overfit_allowance(live.bot(), sample))
    if not len(trusted) and snapshot.listed and len(shared) < len(live.cards):
        return gates.not_compared(
            "The list has changed too much for the drafts that were trusted to be scored."
        )
    if 0 < len(holdout) + len(sample) < min(gates.FEWEST_DRAFTS, record.training_drafts / 2):
        return gates.cannot_compare("Too few of the drafts that the live run trusted are left")
    known = set(trusted_ids(job.home, record.run_id, "holdout") or ())
    is_recent = snapshot.is_holdout & np.array([each not in known for each in snapshot.draft_ids], bool)
    if is_recent.sum() < gates.FEWEST_DRAFTS:  # as when only the cohort's filters changed
        is_recent = snapshot.is_holdout
    recent = snapshot.drafts[is_recent]
    return gates.no_worse(
        trusted, compare(replace(recent, weights=recent.weights * recency[is_recent]), snapshot.cards)
    )


def _trusted_drafts(job: SetJob, snapshot: Snapshot, live: RatedSet) -> tuple[list[Drafts], Sequence[Card]]:
    """Give the live run's hold-out and its sample of training drafts, less any since withdrawn, and their cards.

    If the run's own copy of them is damaged, they are looked up by id in today's cohort.
    """
    run = Run.named(job.home, live.run_id)
    lists = {name: trusted_ids(job.home, live.run_id, name) for name in TRUSTED_TABLES}
    if BASELINE in damage_in_run(run):
        wanted = (set(ids or ()) for ids in lists.values())
        rows = (np.array([each in ids for each in snapshot.draft_ids], bool) for ids in wanted)
        return [snapshot.drafts[is_wanted] for is_wanted in rows], snapshot.cards
    baseline = read_baseline(run.folder / BASELINE, live.shape)
    kept = []
    for name, ids in lists.items():
        is_kept = np.array([each not in job.cohort.withdrawn for each in ids or ()], bool)
        kept.append(getattr(baseline, name)[slice(None) if ids is None else is_kept])
    return kept, live.cards
