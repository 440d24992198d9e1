"""Whether the published bot was fitted on a draft, in which case its agreement with that draft is overstated."""

from collections.abc import Sequence

import numpy as np

from pipeline.bots.drafts import Drafts, Flags
from pipeline.calibration.accuracy import fingerprints
from pipeline.errors import DraftcalError
from pipeline.exports.baseline import read_baseline
from pipeline.home import Home
from pipeline.ratings_file import RatedSet
from pipeline.release.folders import BASELINE, RunFolder
from pipeline.release.runs import read_draft_ids

CANNOT_TELL = (
    "Whether the bot was fitted on {drafts} cannot be told, since its run has no list of its drafts. "
    "The set's next calibration will have one."
)


def was_fitted(home: Home, rated: RatedSet, draft_ids: Sequence[str], drafts: Drafts) -> Flags | None:
    """Tell which drafts the bot was fitted on, or give None if its run does not say.

    A draft is known by its id or, if another source's log gave it another id, by its picks in the run's sample.
    """
    run = RunFolder.of(home, rated.run_id)
    try:
        if not run.record.training_drafts:
            return np.zeros(len(drafts), bool)
        baseline = read_baseline(run.path / BASELINE, rated.shape)
    except DraftcalError:
        return None
    held_out = read_draft_ids(home, rated.run_id, "holdout")
    if baseline.fingerprints is None or held_out is None:
        return None
    fitted = np.setdiff1d(baseline.fingerprints, fingerprints(held_out))
    sample = {picks.tobytes() for picks in baseline.sample.picks}
    return np.isin(fingerprints(draft_ids), fitted) | [picks.tobytes() in sample for picks in drafts.picks]
