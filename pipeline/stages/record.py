"""The record stage: gives a run its id, stores it, and enters it in the ledger."""

import datetime as dt
from dataclasses import replace

from pipeline.exports.format import export_name
from pipeline.home import Home
from pipeline.release.damage import damage_in_run
from pipeline.release.folders import EXPORTS, RunFolder, RunRecord, new_run_id
from pipeline.release.ledger import RunEntry, RunStatus, read_ledger, update_ledger
from pipeline.release.runs import Run, write_run
from pipeline.stages.config import POLICY
from pipeline.stages.inputs import SetInputs

TOP_CARDS = 10


def as_new_run(run: Run, inputs: SetInputs) -> Run:
    """Give a run its id and times, and say what it was made from. It is tonight's calibration, or the live run's."""
    run_id = new_run_id(inputs.data.set_code)
    now = dt.datetime.now(dt.UTC)
    fingerprints = inputs.fingerprints
    if not run.record.fit_run_id:
        summary = inputs.data.summary
        run = run.with_record(
            fit_run_id=run_id,
            fitted_at=now,
            inputs=fingerprints,
            settings=inputs.settings,
            seed=inputs.config.simulation.seed,
            code_version=fingerprints["code"],
            cohort=summary.description,
            is_thin=summary.is_thin,
            sources=summary.sources,
        )

    record = run.record
    own_settings = record.settings["set"] | {name: inputs.settings["set"][name] for name in POLICY}
    best = run.tables["ratings"].filter(pod_type="skilled")
    order = "pick_score" if run.published else "rating"
    run = run.with_record(
        run_id=run_id,
        parent_run_id=inputs.state.live_run_id,
        started_at=inputs.started_at,
        finished_at=now,
        inputs=record.inputs | {"policy": fingerprints["policy"]},
        settings=record.settings | {"set": own_settings, "exports": inputs.settings["exports"]},
        top_cards=tuple(best.sort(order, descending=True, maintain_order=True)["card"][:TOP_CARDS]),
        failed_stages={name: cause for name, cause in record.failed_stages.items() if "exports" not in name},
    )
    return replace(
        run,
        calibrated=replace(run.calibrated, run_id=run_id),
        published=run.published and replace(run.published, run_id=run_id),
    )


def record(home: Home, run: Run, refit: bool) -> bool:
    """Store a run and make it its set's live one, unless it only repeats the live run's failures. Tell which.

    A format that failed keeps the live run's file, so that pods still have one.
    """
    parent = run.record.parent_run_id
    live = RunFolder.of(home, parent) if parent else None
    if live and not damage_in_run(live):
        failures = run.record.failed_stages.keys()
        is_repeat = live.record.inputs == run.record.inputs and live.record.failed_stages.keys() == failures
        if failures and is_repeat and not refit:
            return False
        wanted = [
            live.published / EXPORTS / export_name(run.record.set_code, name)
            for name in run.record.settings["exports"]
        ]
        earlier = {path.name: path.read_bytes().decode() for path in wanted if path.exists()}
        run = replace(run, exports=earlier | dict(run.exports))
    _enter(home, run, "forced" if run.failed_gates else "published")
    return True


def record_failure(home: Home, run: Run) -> Run:
    """Keep a run that failed a gate, for the history and for a bug report. A repeat of the last one is kept once."""
    entries = read_ledger(home).of(run.record.set_code).runs
    if entries and entries[-1].status == "failed":
        last = RunFolder.in_history(home, entries[-1].run_id).record
        if _made_from(last) == _made_from(run.record):
            return replace(run, record=last)
    _enter(home, run, "failed")
    return run


def _made_from(record: RunRecord) -> dict[str, str | None]:
    return {**record.inputs, "parent": record.parent_run_id}


def _enter(home: Home, run: Run, status: RunStatus) -> None:
    write_run(home, run)
    with update_ledger(home, run.record.set_code) as state:
        state.runs.append(RunEntry(run_id=run.record.run_id, status=status, gates=run.gates))
        if status != "failed":
            state.live_run_id = run.record.run_id
