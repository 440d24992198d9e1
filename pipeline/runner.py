"""How a night calls its stages. This runner calls them here, one at a time; flows/nightly.py has Prefect's."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from pipeline.errors import StageFailedError

Result = TypeVar("Result")


class InlineTask(Generic[Result]):
    """A stage with the calls of a Prefect task."""

    def __init__(self, stage: Callable[..., Result]) -> None:
        self.stage = stage

    def __call__(self, *arguments: Any) -> Result:
        return self.stage(*arguments)

    def submit(self, *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            future.set_result(self.stage(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def map(self, *arguments: Any) -> list[Future[Result]]:
        """Submit the stage once for each item of the last argument."""
        return [self.submit(*arguments[:-1], item) for item in arguments[-1]]


class Runner:
    workers = 0  # of a cluster

    def task(self, stage: Callable[..., Result]) -> InlineTask[Result]:
        return InlineTask(stage)

    def subflows(self, name: str, calls: Mapping[str, Callable[[], Result]]) -> list[Result]:
        """Make calls that do not depend on each other, each under its label, and give their results in order."""
        return [despite_failure(call) for call in calls.values()]


def despite_failure(stage: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Call a stage, and give its result even if it failed with one."""
    try:
        return stage(*arguments, **options)
    except StageFailedError as error:
        return error.result
