"""The exports stage: a set's ratings for another simulator, calibrated under that simulator's pick rule."""

from dataclasses import replace

from pipeline.bots.drafts import Drafts, Floats
from pipeline.calibration.calibrate import simulator_for
from pipeline.exports.calibrator import ExportCalibrator
from pipeline.exports.format import ExportedSet, export_name, format_named
from pipeline.progress import log
from pipeline.release.runs import Run
from pipeline.settings import SimulationSettings


def exports(calibrator: ExportCalibrator, name: str) -> Floats:
    """Calibrate a rating from 0 to 1 for each card, under the pick rule of the named format."""
    return calibrator.unit_ratings(format_named(name))


def with_export(run: Run, calibrator: ExportCalibrator, name: str, unit_ratings: Floats) -> Run:
    """Add the set's file in the named format to a run."""
    format_ = format_named(name)
    text = format_.write(calibrator.exported, unit_ratings)
    for card, reason in format_.read(calibrator.exported, text).unrated.items():
        log.warning("%s will not rate %s: %s", format_.simulator, card, reason)
    return replace(run, exports={**run.exports, export_name(run.record.set_code, name): text})


def for_export(run: Run, config: SimulationSettings) -> ExportCalibrator:
    """Give the stage's argument: the run's calibrator, without the drafts that change while its bots do not."""
    baseline = replace(run.baseline, holdout=Drafts.none(run.calibrated.shape), fingerprints=None)
    return export_calibrator(replace(run, baseline=baseline), config)


def export_calibrator(
    run: Run, config: SimulationSettings, pod: str = "skilled", has_basic_lands: bool = True
) -> ExportCalibrator:
    """Set up the calibration of a run's exports, which are to imitate the named pod."""
    published = run.published
    assert published
    title = f"{published.set_code} ratings by draftcal, run {published.run_id}, {pod} pod."
    exported = ExportedSet(
        set_code=published.set_code,
        cards=published.cards,
        boosters=run.boosters,
        provenance=(title, run.record.cohort),
        has_basic_lands=has_basic_lands,
        drafts_from=run.record.settings["set"].get("drafts_from"),
        credit=published.credit,
    )
    return ExportCalibrator(
        exported=exported,
        bot=published.bot(pod),
        cohort_bot=run.calibrated.bot(),
        rarity_adjustment=run.tables["ratings"]["rarity_adjustment"].to_numpy()[: len(published.cards)],
        baseline=run.baseline,
        simulator=simulator_for(run.boosters, config),
    )
