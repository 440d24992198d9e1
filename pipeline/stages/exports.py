"""The exports stage: a set's ratings for another simulator, calibrated under that simulator's pick rule."""

from collections.abc import Sequence

from pipeline.calibration.calibrate import simulator_for
from pipeline.exports.calibrator import ExportCalibrator
from pipeline.exports.format import ExportedSet, export_name, format_named
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.release.runs import RunContents
from pipeline.settings import Settings
from pipeline.stages.analyses import Analysis
from pipeline.stages.cache import MATHS, Cached
from pipeline.stages.check import CandidateRun
from pipeline.stages.job import SetJob
from pipeline.stages.overrides import Overridden
from pipeline.stages.record import assemble


def exports(
    job: SetJob,
    candidate: CandidateRun,
    overridden: Cached[Overridden],
    analyses: Sequence[Cached[Analysis]],
    name: str,
) -> tuple[str, str]:
    """Give the name and the text of the set's file in the named format."""
    run = assemble(job, candidate, overridden, analyses)
    format_ = format_named(name)
    assert run.published
    calibrator = export_calibrator(run, run.published, job.settings)
    code = (*MATHS, "pipeline/exports/*.py")
    inputs = overridden.digest, calibrator.rarity_adjustment.tolist()
    ratings = job.cached(f"exports-{name}", inputs, code, lambda: calibrator.unit_ratings(format_)).load()
    text = format_.write(calibrator.exported, ratings)
    for card, reason in format_.read(calibrator.exported, text).unrated.items():
        log.warning("%s will not rate %s: %s", format_.simulator, card, reason)
    return export_name(job.set_code, name), text


def export_calibrator(
    run: RunContents,
    published: RatedSet,
    settings: Settings,
    pod: str = "skilled",
    has_basic_lands: bool = True,
) -> ExportCalibrator:
    """Set up the calibration of a run's exports, which are to imitate the named pod."""
    title = f"{published.set_code} ratings by draftcal, run {published.run_id}, {pod} pod."
    provenance = (title, run.record.cohort)
    source = run.record.settings["set"].get("drafts_from")
    return ExportCalibrator(
        exported=ExportedSet(
            published.set_code,
            published.cards,
            run.boosters,
            provenance,
            has_basic_lands,
            source,
            published.credit,
        ),
        bot=published.bot(pod),
        cohort_bot=run.calibrated.bot(),
        rarity_adjustment=run.tables["ratings"]["rarity_adjustment"].to_numpy()[: len(published.cards)],
        baseline=run.baseline,
        simulator=simulator_for(run.boosters, settings.calibration),
    )
