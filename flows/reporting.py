"""What Prefect shows of a night: its task names, draftcal's log, and the artifacts."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler

from pipeline.errors import describe
from pipeline.home import Home
from pipeline.logs.files import recorded_path
from pipeline.progress import log
from pipeline.release.folders import RunFolder
from pipeline.release.ledger import read_ledger
from pipeline.report.data import read_report_data
from pipeline.report.summary import summary_markdown
from pipeline.stages.calibrate import PodResult
from pipeline.task import Stored
from pipeline.warehouse.database import open_release_database


class _LogHandler(APILogHandler):
    """Sends draftcal's log to the running task or flow, without the folders and names that can name players."""

    hidden: Sequence[Path] = ()

    def filter(self, record: logging.LogRecord) -> bool:
        return bool(TaskRunContext.get() or FlowRunContext.get())

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        for path in self.hidden:
            folder = re.escape(str(path if path.is_dir() else path.parent))
            message = re.sub(rf"{folder}(/[^\n]*?(?=: ))?", _without_folders, message)
        return message


_handler = _LogHandler()


def log_to_prefect(hidden: Sequence[Path] = ()) -> None:
    """Copy draftcal's progress and warnings to Prefect's log. Files under `hidden` go by their names alone."""
    _handler.hidden = hidden or _handler.hidden
    log.addHandler(_handler)
    log.setLevel(logging.INFO)


def convergence_artifact(stored: Stored[PodResult]) -> None:
    """Store a table of the loop's rounds."""
    result = stored.load()
    rounds = [asdict(each) for each in result.loop.rounds]
    if rounds:
        with _warning_of_failure():
            key = _key(result.set_code, result.pod, "convergence")
            create_table_artifact(rounds, key, f"The {result.pod} pod's gap from the humans, round by round.")


def summary_artifacts(home: Home) -> None:
    """Store each live set's summary."""
    with _warning_of_failure(), open_release_database(home.database) as release:
        for set_code, run_id in read_ledger(home).live_runs.items():
            markdown = summary_markdown(read_report_data(release, RunFolder.of(home, run_id).path))
            create_markdown_artifact(
                markdown, _key(set_code), "The set's live ratings, and how they were checked."
            )


@contextmanager
def _warning_of_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("An artifact was not stored in Prefect. %s", describe(error))


def _without_folders(path: re.Match[str]) -> str:
    return recorded_path(path[0]).rpartition("/")[2] if path[1] else "…"


def _key(*words: str) -> str:
    return re.sub("[^a-z0-9]+", "-", " ".join(("draftcal", *words)).lower())
