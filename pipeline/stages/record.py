"""The record stage: gather a set's results into a new run, and enter it in the ledger."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pipeline.exports.format import export_name
from pipeline.release.damage import damage_in_run
from pipeline.release.ledger import RunEntry, update_ledger
from pipeline.release.runs import EXPORTS, Run, RunContents, RunRecord, write_run
from pipeline.stages.analyses import Analysis
from pipeline.stages.cache import Cached
from pipeline.stages.check import CandidateRun
from pipeline.stages.job import POLICY, SetJob
from pipeline.stages.overrides import Overridden

TOP_CARDS = 10


def record(
    job: SetJob,
    candidate: CandidateRun,
    overridden: Cached[Overridden],
    analyses: Iterable[Cached[Analysis]],
    exports: Mapping[str, str],
    failures: Mapping[str, str],
) -> RunRecord | None:
    """Write the new run, and make it the set's live one. If it only repeats the live run's failures, give None.

    `exports` holds each file's text. A format that failed keeps the live run's file, so that pods still have one.
    """
    run = assemble(job, candidate, overridden, analyses)
    live = job.live
    old = Run.named(job.home, live.run_id) if live else None
    old = old if old and not damage_in_run(old) else None
    is_repeat = old and live and (live.inputs, live.settings) == (run.record.inputs, run.record.settings)
    if is_repeat and live and failures and failures.keys() == live.failed_stages.keys() and not job.refit:
        return None
    files = dict(exports)
    for name in {export_name(job.set_code, name) for name in job.policy["exports"]} - set(files):
        if old and (path := old.published / EXPORTS / name).exists():
            files[name] = path.read_bytes().decode()
    run = replace(run, exports=files, record=run.record.model_copy(update={"failed_stages": dict(failures)}))
    write_run(job.home, run)
    entry = RunEntry(run_id=candidate.run_id, status="published", gates=candidate.gates)
    _enter(job, entry.model_copy(update={"status": "forced"}) if entry.faults else entry)
    return run.record


def record_failure(job: SetJob, candidate: CandidateRun) -> RunContents:
    """Keep a run that failed a gate, for the history and for a bug report."""
    run = _named(job, candidate, candidate.contents.load())
    if not (job.is_dry_run or job.state.entry(candidate.run_id)):
        write_run(job.home, run)
        _enter(job, RunEntry(run_id=candidate.run_id, status="failed", gates=candidate.gates))
    return run


def assemble(
    job: SetJob, candidate: CandidateRun, overridden: Cached[Overridden], analyses: Iterable[Cached[Analysis]]
) -> RunContents:
    """Put a calibration, its overrides and its analyses together."""
    run = candidate.contents.load()
    policy = overridden.load()
    tables = {name: rows for name, rows in run.tables.items() if not name.startswith("blend")}
    tables["ratings"] = tables["ratings"].with_columns(policy.ratings.get_columns())
    run = replace(run, tables=tables | policy.tables)
    for analysis in analyses:
        run = analysis.load().added_to(run)
    run = _named(job, candidate, run)
    return replace(run, published=replace(run.calibrated, bots={**run.calibrated.bots, **policy.bots}))


def _named(job: SetJob, candidate: CandidateRun, run: RunContents) -> RunContents:
    """Give a calibration the new run's id, times and policy."""
    settings = run.record.settings
    policy = job.policy
    best = run.tables["ratings"].filter(pod_type="skilled")
    order = "pick_score" if "pick_score" in best else "rating"  # a run that failed a gate has no pick scores
    best = best.sort(order, descending=True, maintain_order=True)
    changes = {
        "run_id": candidate.run_id,
        "fit_run_id": candidate.fit_run_id,
        "parent_run_id": job.state.live_run_id,
        "started_at": job.started_at,
        "finished_at": dt.datetime.now(dt.UTC),
        "settings": settings
        | {"set": settings["set"] | {n: policy[n] for n in POLICY}, "exports": policy["exports"]},
        "top_cards": tuple(best["card"][:TOP_CARDS]),
    }
    calibrated = replace(run.calibrated, run_id=candidate.run_id)
    return replace(run, record=run.record.model_copy(update=changes), calibrated=calibrated)


def _enter(job: SetJob, entry: RunEntry) -> None:
    with update_ledger(job.home, job.set_code) as state:
        state.runs = [*(each for each in state.runs if each.run_id != entry.run_id), entry]
        if entry.status != "failed":
            state.live_run_id = entry.run_id
