"""Makes and grades other simulators' files for the current release."""

import codecs
from pathlib import Path

from pipeline.errors import NotPublishedError, RefusedFileError, UsageError
from pipeline.exports.calibrator import ExportCalibrator, GradedFile
from pipeline.exports.format import SimulatorFormat
from pipeline.home import Home
from pipeline.progress import log
from pipeline.release.damage import damage_in_run
from pipeline.release.folders import RunFolder
from pipeline.release.published import published_ratings
from pipeline.release.runs import read_run
from pipeline.settings import Settings
from pipeline.stages.exports import export_calibrator
from pipeline.text.decode import size_in_words

LARGEST_FILE = 32 << 20


def live_calibrator(
    home: Home, settings: Settings, set_code: str, pod: str, has_basic_lands: bool = True
) -> ExportCalibrator:
    published = published_ratings(home, set_code)
    run = RunFolder.of(home, published.run_id)
    damaged = damage_in_run(run)
    if damaged:
        raise NotPublishedError(
            f"{run.path / damaged[0]} is damaged or missing, so there are no humans to score against. "
            f"Run `draftcal calibrate --set {set_code}`."
        )
    contents = read_run(home, published.run_id)
    if contents.record.is_thin:
        log.warning("%s is rated on few drafts: %s", set_code, contents.record.cohort)
    return export_calibrator(contents, settings.calibration, pod, has_basic_lands)


def grade_file(calibrator: ExportCalibrator, format_: SimulatorFormat, path: Path) -> GradedFile:
    try:
        return calibrator.grade(format_, _text_of(path, format_.simulator))
    except RefusedFileError as error:
        raise RefusedFileError(f"{path}: {error}") from None


def _text_of(path: Path, simulator: str) -> str:
    """Read a file as UTF-8, which is all that the simulators read."""
    if not path.exists() or path.is_dir():
        raise UsageError(f"There is no file at {path}.")
    with path.open("rb") as stream:
        data = stream.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise RefusedFileError(
            f"it is over {size_in_words(LARGEST_FILE)}, so it is no ratings file. Check the path."
        )
    if b"\0" in data[:256]:
        raise RefusedFileError(f"it is UTF-16, which {simulator} cannot read. Save it as UTF-8.")
    if data.startswith(codecs.BOM_UTF8):
        log.warning("%s begins with a byte-order mark, so %s may misread its first line.", path, simulator)
    return data.decode("utf-8-sig", "replace")
