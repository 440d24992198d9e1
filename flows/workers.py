"""Where the heavy tasks run: here, one after another, or on the workers of a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from prefect import Task
from prefect.task_runners import TaskRunner

from pipeline.errors import DraftcalError
from pipeline.progress import log

CONNECT_SECONDS = 30


@dataclass(frozen=True)
class Workers:
    runner: TaskRunner | None = None
    count: int = 0  # of the cluster's workers

    def each(self, task: Task, calls: Sequence[dict[str, Any]]) -> Iterator[Any]:
        """Every call's result, in order, or the exception that it ended with."""
        if not self.runner:
            for call in calls:
                yield task(**call, return_state=True).result(raise_on_failure=False)
            return
        for future in [self.runner.submit(task, call) for call in calls]:
            try:
                yield future.result(raise_on_failure=False)
            except Exception as error:  # the worker itself was lost
                yield error


@contextmanager
def workers_at(scheduler: str | None) -> Iterator[Workers]:
    if not scheduler:
        yield Workers()
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise DraftcalError("A Dask scheduler needs the dask extra: install draftcal[dask].") from None
    with ExitStack() as stack:
        runner = stack.enter_context(
            DaskTaskRunner(address=scheduler, client_kwargs={"timeout": CONNECT_SECONDS})
        )
        try:
            runner.client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise DraftcalError(
                f"No Dask worker answers at {scheduler} ({error}). Start the cluster, or run without it."
            ) from error
        workers = Workers(runner, len(runner.client.nthreads()))
        log.info("Dask workers: %d", workers.count)
        yield workers
