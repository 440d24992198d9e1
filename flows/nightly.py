"""The nightly flow: pipeline/night.py, with each stage as a Prefect task and each set as a subflow."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import FlowRun, State
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from pydantic import SecretStr

from flows.reporting import convergence_artifact, log_to_prefect, summary_artifacts
from flows.session import dask_runner
from pipeline.errors import DraftcalError
from pipeline.home import Home
from pipeline.memory import release_large_blocks_when_freed
from pipeline.night import NightOptions, run_night
from pipeline.progress import log, show_progress, stopping_tasks_on_interrupt
from pipeline.release.ledger import locked
from pipeline.release.status import notifying, recording_last_run
from pipeline.settings import Settings, load_settings
from pipeline.summary import faults, summary
from pipeline.task import Runner, Value, despite_failure, stage_name


def _log_failure(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """Print a scheduled run's error, since it has no command around it to do so."""
    if flow_run.deployment_id:
        log.warning("%s", state.message)


@flow(name="draftcal-nightly", persist_result=False, on_failure=[_log_failure])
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
    home = Home(folder)
    inputs = [Path(path.get_secret_value()) for path in paths]
    release_large_blocks_when_freed()
    show_progress()
    log_to_prefect(hidden=[*inputs, home.raw])
    with notifying(home):
        with locked(home), recording_last_run(home) as last_faults:
            options = NightOptions(inputs, sets, may_download=not offline, force=force, refit=refit)
            night = run_night(home, options, PrefectRunner(load_settings(home.settings_file), dask_scheduler))
            if night.loaded and night.loaded.refusals:
                last_faults.append(night.loaded.fault)
        summary_artifacts(home)
        print(summary(home, night), flush=True)
        problems = faults(home, night)
        if problems:
            raise DraftcalError("\n".join(problems))


def _task(name: str, label: str) -> Any:
    """Make a Prefect task that does some work, with its runs named as in "calibrate DSK skilled"."""

    def run(work: Callable[[], Any]) -> Any:
        log_to_prefect()  # on a worker too
        result = work()
        if name == "calibrate":
            convergence_artifact(result)
        return result

    run.__name__ = name.replace("-", "_")  # by which a Dask cluster lists it
    run.__qualname__ = run.__name__
    # pipeline/task.py keeps the results, since `calibrate` and the API run the stages without Prefect.
    run_name = f"{name} {label}".strip()
    return task(name=name, task_run_name=lambda: run_name, cache_policy=NO_CACHE, persist_result=False)(run)


class PrefectRunner(Runner):
    """Runs the stages that are submitted on a Dask cluster if there is one, and otherwise in threads."""

    def __init__(self, settings: Settings, dask_scheduler: str | None) -> None:
        threads = 1 if settings.calibration.threads == 1 else 2  # a stage's own work fills the other cores
        self.task_runner: TaskRunner = ThreadPoolTaskRunner(threads)
        address = dask_scheduler or settings.nightly.dask_scheduler
        if address:
            self.task_runner, self.workers = dask_runner(address)

    def call(self, stage: Callable[..., Value], *arguments: Any, label: str = "") -> Value:
        return _task(stage_name(stage), label)(partial(stage, *arguments))

    def submit(
        self, name: str, label: str, work: Callable[[], Value], after: Sequence[Future[Any]] = ()
    ) -> Future[Value]:
        return _task(name, label).submit(work, wait_for=after)

    def subflows(self, name: str, calls: Mapping[str, Callable[[], Value]]) -> list[Value]:
        def run(label: str) -> Value:
            @flow(name=name, flow_run_name=lambda: label, task_runner=self.task_runner, persist_result=False)
            def subflow() -> Value:
                with stopping_tasks_on_interrupt():
                    return calls[label]()

            return despite_failure(subflow)

        if self.workers < 2:
            return [run(label) for label in calls]
        with ThreadPoolExecutor(self.workers) as threads, stopping_tasks_on_interrupt():
            futures = [threads.submit(copy_context().run, run, label) for label in calls]
            return [future.result() for future in futures]
