"""Other simulators' files: written into a run, or made and graded from the current release."""

import codecs
from pathlib import Path

import pyarrow.parquet

from pipeline.bots.drafts import Drafts
from pipeline.calibration.convergence import Iteration
from pipeline.calibration.matching import PodSimulator
from pipeline.errors import NotPublishedError, RefusedFileError, UsageError
from pipeline.exports.baseline import HumanBaseline, read_baseline, write_baseline
from pipeline.exports.calibrator import ExportCalibrator, Graded
from pipeline.exports.format import ExportedSet, SimulatorFormat, format_named
from pipeline.home import Home
from pipeline.progress import log
from pipeline.ratings_file import read_boosters, read_ratings
from pipeline.release.published import BOOSTERS, RATINGS, published_ratings
from pipeline.release.runs import Run
from pipeline.settings import Settings
from pipeline.text.decode import encoding_of, size_in_words

EXPORTS = "exports"
YARDSTICK = "yardstick.npz"
LARGEST_FILE = 32 << 20


def write_exports(run: Run, training: Drafts, holdout: Drafts, settings: Settings) -> None:
    """Finish a run whose ratings are written: keep its humans, and add the formats that the settings name."""
    features = read_ratings(run.published / RATINGS).bot().features
    write_baseline(run.folder / YARDSTICK, HumanBaseline.of(training, holdout, features))
    if not settings.release.exports:
        return
    bench = bench_of(run, settings)
    (run.published / EXPORTS).mkdir()
    for name in sorted(set(settings.release.exports)):
        format_ = format_named(name)
        text = bench.calibrated(format_)
        (run.published / EXPORTS / f"{bench.subject.stem}{format_.suffix}").write_bytes(text.encode())
        for card, reason in format_.read(bench.subject, text).unrated.items():
            log.warning("%s will not rate %s: %s", format_.simulator, card, reason)


def live_bench(
    home: Home, settings: Settings, set_code: str, pod: str, has_basic_lands: bool = True
) -> ExportCalibrator:
    run = Run.named(home, published_ratings(home, set_code).run_id)
    if not (run.folder / YARDSTICK).exists():
        raise NotPublishedError(
            f"{run.folder / YARDSTICK} is missing, so there are no humans to score against. "
            f"Run `draftcal calibrate --set {set_code} --refit`."
        )
    if run.record.is_thin:
        log.warning("%s is rated on few drafts: %s", set_code, run.record.cohort)
    return bench_of(run, settings, pod, has_basic_lands)


def bench_of(
    run: Run, settings: Settings, pod: str = "skilled", has_basic_lands: bool = True
) -> ExportCalibrator:
    rated, boosters = read_ratings(run.published / RATINGS), read_boosters(run.published / BOOSTERS)
    title = f"{rated.set_code} ratings by draftcal, run {rated.run_id}, {pod} pod."
    provenance = (title, run.record.cohort, rated.credit)
    ratings = pyarrow.parquet.ParquetFile(run.table("ratings")).read(["rarity_adjustment"])
    options = settings.calibration
    return ExportCalibrator(
        subject=ExportedSet(rated.set_code, rated.cards, boosters, provenance, has_basic_lands),
        bot=rated.bot(pod),
        cohort_bot=read_ratings(run.calibrated).bot(),
        rarity_adjustment=ratings["rarity_adjustment"].to_numpy()[: len(rated.cards)],  # each pod's are alike
        yardstick=read_baseline(run.folder / YARDSTICK, rated.shape),
        simulator=PodSimulator(boosters, Iteration(options.pods), options.seed, options.threads),
    )


def grade_file(bench: ExportCalibrator, format_: SimulatorFormat, path: Path) -> Graded:
    try:
        return bench.grade(format_, _text_of(path, format_.simulator))
    except RefusedFileError as error:
        raise RefusedFileError(f"{path}: {error}") from None


def _text_of(path: Path, simulator: str) -> str:
    """As UTF-8, which is all that the simulators read. Other bytes spoil the names that hold them."""
    if not path.exists() or path.is_dir():
        raise UsageError(f"There is no file at {path}.")
    with path.open("rb") as stream:
        data = stream.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise RefusedFileError(
            f"it is over {size_in_words(LARGEST_FILE)}, so it is no ratings file. Check the path."
        )
    if encoding_of(data) != "utf-8":
        raise RefusedFileError(f"it is UTF-16, which {simulator} cannot read. Save it as UTF-8.")
    if data.startswith(codecs.BOM_UTF8):
        log.warning("%s begins with a byte-order mark, so %s may misread its first line.", path, simulator)
    return data.decode("utf-8-sig", "replace")
