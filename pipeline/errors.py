"""Failures that a user can mend. Each message names the cause and the remedy."""

from typing import Any


class DraftcalError(Exception):
    """Printed without a traceback; the command exits with 1."""


class UsageError(DraftcalError):
    """A wrong call; the command exits with 2."""


class SettingsError(DraftcalError):
    """draftcal.toml holds something that cannot be used."""


class RefusedFileError(DraftcalError):
    """A file cannot be read, and nothing of it is used."""


class NotEnoughDataError(DraftcalError):
    """The warehouse lacks the drafts or card facts that the step needs."""


class NotPublishedError(DraftcalError):
    """There is no release yet, or it has no ratings for the set."""


class NewerFormatError(DraftcalError):
    """A later version of draftcal wrote the file, so it is left untouched."""


class BusyError(DraftcalError):
    """Another run is writing to the same home."""


class StageFailedError(DraftcalError):
    """A stage failed, but has a result that the run goes on with: such as the files that did load."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class GateFailedError(StageFailedError):
    """New ratings failed a gate. The result is their run."""


def describe(error: BaseException) -> str:
    """Put a failure into words, naming its kind unless draftcal foresaw it."""
    if isinstance(error, DraftcalError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}" if isinstance(error, Exception) else "It was interrupted."
