"""The nightly flow: download, ingest, calibrate, check, publish."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from prefect import Flow, flow
from prefect.client.schemas import FlowRun, State
from pydantic import SecretStr

from flows import tasks
from flows.workers import Workers, workers_at
from pipeline.errors import DraftcalError
from pipeline.home import Home
from pipeline.progress import log, show_progress
from pipeline.release.lock import locked
from pipeline.release.status import watched
from pipeline.settings import Settings, load_settings
from pipeline.stages.calibrate.job import Job
from pipeline.stages.fetch import with_downloads
from pipeline.stages.ingest import IngestResult, unread_files
from pipeline.stages.refit import Outcome, Wishes, fail, sets_to_check
from pipeline.stages.summary import file_faults, set_faults, summary
from pipeline.text.terminal import printable

SHARES_A_WORKER = 4  # of the files to read, so that one large file does not hold up many small ones


def _tell_of_failure(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """A scheduled run has no command around it to print its error."""
    if flow_run.deployment_id:
        log.warning("%s", state.message)


@flow(name="draftcal-nightly", persist_result=False, on_failure=[_tell_of_failure])
def nightly(
    folder: Path,
    paths: Sequence[SecretStr] = (),  # they can hold players' names, which Prefect must not store
    sets: Sequence[str] = (),
    offline: bool = False,
    force: bool = False,
    refit: bool = False,
    dask_scheduler: str | None = None,
) -> None:
    """Bring the home's ratings up to date. It fails if any set does, once the others are published."""
    show_progress()
    home, inputs = Home(folder), [Path(path.get_secret_value()) for path in paths]
    with locked(home), watched(home) as faults:
        settings = load_settings(home.settings_file)
        with workers_at(dask_scheduler or settings.nightly.dask_scheduler) as workers:
            if not offline:
                tasks.download(home, settings, sets)
            loaded = _load(home, settings, with_downloads(home, inputs), workers)
            if not offline and (card_files := tasks.download_cards(home, settings)):
                refusals = tasks.ingest(home, settings, card_files).refusals
                loaded = replace(loaded, refusals=loaded.refusals + refusals)
            faults += file_faults(loaded.refusals)
            wishes = Wishes(is_named=bool(sets), force=force, refit=refit)
            outcomes = [
                outcome
                for wave in sets_to_check(home, settings, sets)
                for outcome in _calibrate(home, settings, wave, wishes, workers)
            ]
        release = tasks.publish(home, settings)
        if not (state := tasks.report(home, return_state=True)).is_completed():
            log.warning("The summaries were not stored as Prefect artifacts. %s", state.message)
    print(f"{loaded.summary}\n\n{summary(home, outcomes, release is not None)}", flush=True)
    if trouble := [*set_faults(home, outcomes), *faults]:
        raise DraftcalError("\n".join(map(printable, trouble)))


def _load(home: Home, settings: Settings, paths: Sequence[Path], workers: Workers) -> IngestResult:
    """What a worker fails to read, `ingest` reads itself."""
    if workers.count and (files := unread_files(home, paths)):
        log.info("Files to read on the workers: %d", len(files))
        shares = SHARES_A_WORKER * workers.count
        calls = [{"home": home, "files": files[i::shares]} for i in range(min(shares, len(files)))]
        list(workers.each(tasks.read_files, calls))
    return tasks.ingest(home, settings, paths)


def _calibrate(
    home: Home, settings: Settings, set_codes: Sequence[str], wishes: Wishes, workers: Workers
) -> Iterator[Outcome]:
    """One set's failure becomes its outcome, and stops no other."""
    jobs: list[Job] = []
    for set_code in set_codes:
        try:
            planned = tasks.plan(home, settings, set_code, wishes)
        except Exception as error:
            planned = fail(home, set_code, error)
        if isinstance(planned, Job):
            jobs.append(planned)
        else:
            yield planned
    if workers.count and jobs:
        log.info("Calibrating on the workers: %s", ", ".join(printable(job.set_code) for job in jobs))
    fitted = workers.each(tasks.calibrate, [{"home": home, "settings": settings, "job": job} for job in jobs])
    for job, result in zip(jobs, fitted, strict=True):
        if not isinstance(result, BaseException):
            state = tasks.check(home, result, force=wishes.force, return_state=True)
            result = state.result(raise_on_failure=False)
        yield fail(home, job.set_code, result) if isinstance(result, BaseException) else result
