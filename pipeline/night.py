"""A night: the stages in their order. The commands, the Prefect flow and the Python API all run this.

Stages are called in two ways. `runner.call` runs one that reads or writes the home. `task` runs one of a set's, which
is a function of plain values, unless it has the result for those values already. docs/architecture.md says how to
add one, and docs/glossary.md has the words.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from pipeline import outcomes
from pipeline.errors import DraftcalError, GateFailedError, StageFailedError
from pipeline.home import Home, folder_name
from pipeline.outcomes import NightResult, SetResult
from pipeline.release.ledger import locked, read_ledger
from pipeline.release.mending import mend
from pipeline.release.runs import Run, read_run
from pipeline.release.status import release_problems
from pipeline.settings import Settings, load_settings
from pipeline.stages.analyses import archetypes, decks, rarity, realism
from pipeline.stages.assemble import assemble
from pipeline.stages.calibrate import calibrate, diagnose
from pipeline.stages.check import Trusted, check, read_trusted
from pipeline.stages.cohort import SetData, select_cohort
from pipeline.stages.config import in_waves
from pipeline.stages.download import download, download_cards, may_add_cards, with_downloads
from pipeline.stages.exports import exports, for_export, with_export
from pipeline.stages.fit import fit, personalities, prior
from pipeline.stages.ingest import IngestResult, check_request, ingest, read_files, unread_files, with_skill
from pipeline.stages.inputs import (
    Change,
    SetInputs,
    change_since_live_run,
    gather_inputs,
    policy_of,
    stays_held,
)
from pipeline.stages.overrides import overrides
from pipeline.stages.priors import remember_priors
from pipeline.stages.publish import publish
from pipeline.stages.record import as_new_run, record, record_failure
from pipeline.task import Runner, Task, despite_failure
from pipeline.warehouse.database import open_warehouse
from pipeline.warehouse.statistics import pair_values, pick_stats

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
    refit: bool = False  # fit afresh, even if nothing has changed
    is_dry_run: bool = False  # calibrate and check, but record and publish nothing

    @property
    def calibrates_every_set(self) -> bool:
        return self.sets is not None and not self.sets

    @property
    def records_failures(self) -> bool:
        """Tell whether a set's failure is stored. One that new priors led to leaves the home as it was."""
        return not self.is_dry_run and self.priors is None


def run_night(home: Home, options: NightOptions, runner: Runner | None = None) -> NightResult:
    """Bring a home up to date. A refused file or a failed set stops nothing else, and is in the result."""
    settings = load_settings(home.settings_file)
    check_request(settings, options.paths or (), options.cube)
    runner = runner or Runner()
    with locked(home), threadpool_limits(1):  # idle BLAS threads would spin beside ours, and change our sums
        mend(home)  # restores damaged files from their copies
        if options.may_download:
            runner.call(download, home, settings, options.sets or ())
        loaded = None if options.paths is None else _load(home, settings, options, runner)
        with open_warehouse(home.warehouse) as warehouse:
            # The first screens the new drafts too. The other two fill the analysts' tables, and feed no fit.
            sets = runner.call(select_cohort, warehouse, home, settings, options.sets, options.priors)
            runner.call(pick_stats, warehouse, settings)
            runner.call(pair_values, warehouse, settings)
            if loaded:
                loaded = with_skill(warehouse, loaded)
        results = _update_sets(home, settings, options, runner, sets)  # calls update_set for each
        release = None if options.is_dry_run else runner.call(publish, home, settings.release.keep)
    return NightResult(loaded, results, release, list(release_problems(home, settings)))


def update_set(home: Home, inputs: SetInputs, options: NightOptions, runner: Runner) -> SetResult:
    """Make a set's new run, and record it.

    Its live run stands if nothing changed. If only its policy did, which is its overrides, its blend and its exports,
    the live run's calibration is kept.
    """
    set_code = inputs.data.set_code
    task = Task(runner, set_code, home.stages / folder_name(set_code), redo=options.refit)
    change = change_since_live_run(home, inputs, options.refit)
    live_run_id = inputs.state.live_run_id
    if change is Change.NOTHING:
        _remember_priors(home, set_code, options)
        return outcomes.unchanged(set_code, inputs.state)

    if live_run_id and change is Change.POLICY:
        run = read_run(home, live_run_id)
    else:
        trusted = read_trusted(home, live_run_id, inputs.data.withdrawn) if live_run_id else None
        try:
            run = calibrate_set(task, inputs, trusted, options)
        except GateFailedError as error:
            run = as_new_run(error.result, inputs)
            if options.records_failures:
                run = record_failure(home, run)
            return outcomes.rejected(run, str(error))

    run = override_and_export(task, run, inputs, options)
    if options.is_dry_run:
        return outcomes.previewed(run)
    _remember_priors(home, set_code, options)
    is_new = runner.call(record, home, run, options.refit, label=set_code)
    return outcomes.accepted(run, is_new)


def calibrate_set(task: Task, inputs: SetInputs, trusted: Trusted | None, options: NightOptions) -> Run:
    """Fit a set's bots, calibrate them, check them and analyse them. A failed gate raises GateFailedError.

    A task starts its stage and gives a future result, which later tasks take as an argument. `.value` waits for it.
    `trusted` is the live run, to compare with, and the donors are the sets whose weights or ratings this one takes.
    """
    data = inputs.data
    config = inputs.config
    threads = config.simulation.threads

    beliefs = task(prior)(data.logged_priors, data.shape, data.is_cube, inputs.donors, config.prior)
    fitted = task(fit)(data.cohort, data.priors, beliefs, config.fit)
    found = task(personalities)(fitted, config.population)
    pods = [task(calibrate, label=pod)(found, pod, config.loop) for pod in config.pod_types]
    diagnostics = [
        task(diagnose, label=pod)(found, result, config.simulation, config.commitment)
        for pod, result in zip(config.pod_types, pods, strict=True)
    ]
    candidate = task(assemble)(
        data.cohort, data.priors, inputs.donors, inputs.credit, found, pods, diagnostics, threads=threads
    )
    checked = task(check)(
        candidate, data.cohort, found, pods, trusted, data.hints, options.force, threads=threads
    )
    run = checked.value
    if options.is_dry_run:
        return run

    analyses = {  # these are free to fail, as the exports are
        "decks": task(decks)(found, pods, data.games, config.simulation),
        "rarity": task(rarity)(found, pods[0], config.simulation),
        "archetypes": task(archetypes)(found),
        "realism": task(realism)(found, pods, config.simulation),
    }
    for name, analysis in analyses.items():
        try:
            run = analysis.value.added_to(run)
        except Exception as error:
            run = outcomes.with_failure(run, name, error)
    return run


def override_and_export(task: Task, run: Run, inputs: SetInputs, options: NightOptions) -> Run:
    """Apply the user's overrides and blend to a calibration, and write its files for other simulators."""
    config = inputs.config
    run = task(overrides)(run, config.overrides, inputs.data.win_rates, config.simulation).value
    run = as_new_run(run, inputs)
    if options.is_dry_run:
        return run

    exported = for_export(run, config.simulation)
    files = {name: task(exports, label=name)(exported, name) for name in config.exports}
    for name, ratings in files.items():
        try:
            run = with_export(run, exported, name, ratings.value)
        except Exception as error:
            run = outcomes.with_failure(run, f"exports {name}", error)
    return run


def _load(home: Home, settings: Settings, options: NightOptions, runner: Runner) -> IngestResult:
    """Ingest the files, and then any cards that they turn out to lack."""
    paths = options.paths or ()
    if not options.cube:  # which would name the downloads' cubes too
        paths = with_downloads(home, paths)
    files = unread_files(home, paths) if runner.workers else []
    if files:
        runner.subflows(
            "read-on-workers", {f"{len(files)} files": partial(_read_on_workers, home, files, runner)}
        )
    loaded = despite_failure(runner.call, ingest, home, settings, paths, options.cube)
    if not options.may_download:
        return loaded
    for _ in range(2):  # a table of ids can name further cards
        card_files = runner.call(download_cards, home, settings)
        if card_files:
            refusals = despite_failure(runner.call, ingest, home, settings, card_files).refusals
            loaded = replace(loaded, refusals=loaded.refusals + refusals)
        if not may_add_cards(card_files):
            break
    return loaded


def _read_on_workers(home: Home, files: Sequence[Path], runner: Runner) -> None:
    count = min(SHARES_A_WORKER * runner.workers, len(files))
    shares = [files[first::count] for first in range(count)]
    futures = [runner.submit("read-files", "", partial(read_files, home, share)) for share in shares]
    for future in futures:
        with suppress(Exception):  # what a worker fails to read, `ingest` reads itself
            future.result()


def _update_sets(
    home: Home,
    settings: Settings,
    options: NightOptions,
    runner: Runner,
    sets: dict[str, SetData | DraftcalError],
) -> list[SetResult]:
    """Update each set in a subflow of its own, after any set whose weights or ratings it takes."""
    results = []
    for wave in in_waves(settings, list(sets)):
        calls = {code: partial(_try_set, home, settings, options, runner, code, sets[code]) for code in wave}
        results += runner.subflows("update-set", calls)
    if options.calibrates_every_set:
        outcomes.forget_other_failures(home, list(sets))
    return results


def _try_set(
    home: Home,
    settings: Settings,
    options: NightOptions,
    runner: Runner,
    set_code: str,
    data: SetData | DraftcalError,
) -> SetResult:
    """Update a set unless a rollback holds it or it is a few unknown drafts, and note the outcome.

    Any failure raises StageFailedError.
    """
    state = read_ledger(home).of(set_code)
    policy = policy_of(settings, set_code)
    try:
        needs_a_fit = options.priors is not None
        if (state.is_held and needs_a_fit) or stays_held(home, state, policy):
            result = outcomes.unchanged(set_code, state)
        elif isinstance(data, DraftcalError):
            raise data
        elif data.is_stray and not (options.sets or state.runs):
            result = outcomes.skipped(set_code)
        else:
            result = update_set(home, gather_inputs(home, settings, data), options, runner)
    except Exception as error:
        result = outcomes.failed(set_code, error)

    is_known = bool(state.runs) or isinstance(data, SetData)  # a mistyped code leaves no trace
    is_stored = options.records_failures if result.is_refused else not options.is_dry_run
    if is_known and is_stored:
        outcomes.note_in_ledger(home, result, policy)
    if result.failure:
        raise StageFailedError(result.failure, result)
    return result


def _remember_priors(home: Home, set_code: str, options: NightOptions) -> None:
    if options.priors is not None and not options.is_dry_run:
        remember_priors(home, set_code, options.priors)
