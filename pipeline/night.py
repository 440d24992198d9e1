"""A night: the stages in their order. The commands, the Prefect flow and the Python API all run this."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from threadpoolctl import threadpool_limits

from pipeline import outcomes
from pipeline.errors import DraftcalError, SettingsError, StageFailedError
from pipeline.home import Home
from pipeline.outcomes import NightResult, Outcome, SetResult
from pipeline.release.damage import mend
from pipeline.release.ledger import locked, read_ledger
from pipeline.release.status import release_problems
from pipeline.runner import Runner, despite_failure
from pipeline.settings import Settings, load_settings
from pipeline.stages import job as jobs
from pipeline.stages.analyses import archetypes, decks, rarity
from pipeline.stages.calibrate import calibrate
from pipeline.stages.check import CandidateRun, check
from pipeline.stages.cohort import SetCohort, pair_values, pick_stats, select_cohort
from pipeline.stages.download import download, download_cards, may_add_cards, with_downloads
from pipeline.stages.exports import exports
from pipeline.stages.fit import fit
from pipeline.stages.ingest import IngestResult, check_request, ingest, read_files, unread_files
from pipeline.stages.overrides import overrides
from pipeline.stages.priors import remember_priors
from pipeline.stages.publish import publish
from pipeline.stages.realism import realism
from pipeline.stages.record import assemble, record, record_failure

SHARES_A_WORKER = 4  # of the files to read, so that one large file does not hold up many small ones


@dataclass(frozen=True)
class NightOptions:
    """Which parts of a night to run. With the defaults, it only publishes."""

    paths: Sequence[Path] | None = None  # to load. No paths means data/raw, and None means load nothing.
    sets: Sequence[str] | None = None  # to calibrate. No sets means all, and None means none.
    may_download: bool = False
    cube: str | None = None  # the name for the cube drafts in `paths`
    priors: Sequence[Path] | None = None  # in place of those that the set remembers
    force: bool = False  # publish in spite of a failed gate
    refit: bool = False  # fit even if nothing has changed
    is_dry_run: bool = False  # calibrate and check, but record and publish nothing


def run_night(home: Home, options: NightOptions, runner: Runner | None = None) -> NightResult:
    """Bring a home up to date. A refused file or a failed set stops nothing else, and is in the result."""
    settings = load_settings(home.settings_file)
    check_request(settings, options.paths or (), options.cube)
    runner = runner or Runner()
    task = runner.task
    results = list[SetResult]()
    with locked(home), threadpool_limits(1):  # idle BLAS threads would spin beside ours, and change our sums
        mend(home)
        if options.may_download:
            task(download)(home, settings, options.sets or ())
        loaded = None if options.paths is None else _load(home, settings, options, runner)
        cohorts = task(select_cohort)(home, settings, options.sets, options.priors)
        task(pick_stats)(home, settings)
        task(pair_values)(home, settings)
        for wave in in_waves(settings, list(cohorts)):
            update = partial(_run_set, home, settings, options, runner)
            results += runner.subflows(
                "update-set", {code: partial(update, code, cohorts[code]) for code in wave}
            )
        if options.sets is not None and not options.sets:
            outcomes.forget_other_failures(home, list(cohorts))
        release = None if options.is_dry_run else task(publish)(home, settings)
    return NightResult(loaded, results, release, list(release_problems(home, settings)))


def update_set(job: jobs.SetJob, runner: Runner) -> SetResult:
    """Bring one set's ratings up to date. If only its overrides, blend or exports changed, nothing is fitted."""
    task = runner.task
    analysing = {}
    if job.needs_calibration:
        fitted = task(fit).submit(job).result()
        pods = [future.result() for future in task(calibrate).map(job, fitted, job.pods)]
        try:
            candidate = task(check)(job, fitted, pods)
        except StageFailedError as error:
            return outcomes.rejected(error, record_failure(job, error.result))
        for stage in () if job.is_dry_run else (decks, rarity, archetypes, realism):
            analysing[stage.__name__] = task(stage).submit(job, fitted, pods)
    elif job.needs_policy:
        candidate = CandidateRun.from_live_run(job)
    else:
        return outcomes.unchanged(job)

    overridden = task(overrides).submit(job, candidate).result()
    if job.is_dry_run:
        preview = assemble(job, candidate, overridden, ())
        return outcomes.accepted(job, candidate, preview.record, {}, preview)
    analyses, failures = outcomes.gather(job.set_code, analysing)
    parts = job, candidate, overridden, tuple(analyses.values())
    exporting = {f"exports {name}": task(exports).submit(*parts, name) for name in job.policy["exports"]}
    files, failed_exports = outcomes.gather(job.set_code, exporting)
    failures |= failed_exports
    return outcomes.accepted(job, candidate, task(record)(*parts, dict(files.values()), failures), failures)


def in_waves(settings: Settings, set_codes: Sequence[str]) -> Iterator[list[str]]:
    """Group sets so that each comes in a later wave than the one whose weights or ratings it takes."""
    owns = {code: settings.for_set(code) for code in set_codes}
    donors = {
        code: {own.weights_from or "", own.ratings_from or ""} & {*set_codes} - {code}
        for code, own in owns.items()
    }
    order = TopologicalSorter(donors)
    try:
        order.prepare()
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        is_by_ratings = any(owns[code].ratings_from in error.args[1] for code in error.args[1])
        key = "ratings_from" if is_by_ratings else "weights_from"
        raise SettingsError(f"draftcal.toml: {key} goes in a circle ({circle}). Remove one.") from None
    while wave := sorted(order.get_ready()):
        yield wave
        order.done(*wave)


def _load(home: Home, settings: Settings, options: NightOptions, runner: Runner) -> IngestResult:
    """Ingest the files, and then any cards that they turn out to lack."""
    paths = options.paths or ()
    task = runner.task
    if not options.cube:  # which would name the downloads' cubes too
        paths = with_downloads(home, paths)
    if runner.workers and (files := unread_files(home, paths)):
        runner.subflows(
            "read-on-workers", {f"{len(files)} files": partial(_read_on_workers, home, files, runner)}
        )
    loaded = despite_failure(task(ingest), home, settings, paths, options.cube)
    if not options.may_download:
        return loaded

    def load_missing_cards() -> tuple[tuple[Path, ...], tuple[str, ...]]:
        card_files = task(download_cards)(home, settings)
        if not card_files:
            return (), ()
        return card_files, despite_failure(task(ingest), home, settings, card_files).refusals

    card_files, refusals = load_missing_cards()
    if may_add_cards(card_files):
        refusals += load_missing_cards()[1]
    return replace(loaded, refusals=loaded.refusals + refusals)


def _read_on_workers(home: Home, files: Sequence[Path], runner: Runner) -> None:
    shares = min(SHARES_A_WORKER * runner.workers, len(files))
    for future in runner.task(read_files).map(home, [files[i::shares] for i in range(shares)]):
        with suppress(Exception):  # what a worker fails to read, `ingest` reads itself
            future.result()


def _run_set(
    home: Home,
    settings: Settings,
    options: NightOptions,
    runner: Runner,
    code: str,
    cohort: SetCohort | DraftcalError,
) -> SetResult:
    """Update a set unless it is held or stray, and note the outcome. Any failure raises StageFailedError."""
    state = read_ledger(home).of(code)
    policy = jobs.policy_in(jobs.recorded_settings(settings, code))
    if options.priors is not None and isinstance(cohort, SetCohort) and not options.is_dry_run:
        remember_priors(home, code, options.priors)
    try:
        if state.is_held and policy == jobs.last_policy(home, state):
            result = outcomes.held(code, state.live_run_id)
        elif isinstance(cohort, DraftcalError):
            raise cohort
        elif cohort.is_stray and not (options.sets or state.runs):
            advice = "It has under 10 drafts, and unknown cards. To rate it, add its card file to data/raw."
            result = SetResult(code, Outcome.skipped, advice)
        else:
            flags = {"is_dry_run": options.is_dry_run, "force": options.force, "refit": options.refit}
            result = update_set(jobs.plan(home, settings, code, cohort, **flags), runner)
    except Exception as error:
        result = outcomes.failed(code, error)
    is_known = state.runs or isinstance(cohort, SetCohort)  # a mistyped code leaves no trace
    if is_known and not options.is_dry_run:
        outcomes.note_in_ledger(home, result, policy)
    if result.failure:
        raise StageFailedError(result.failure, result)
    return result
