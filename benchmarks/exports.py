"""How each simulator's bot drafts from draftcal's export, from plain APN, and from other files.

python -m benchmarks.exports HOME SET [FORMAT=FILE]...
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from draftcal.grade_output import shown
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats
from pipeline.exports.calibrator import ExportCalibrator, GradedFile
from pipeline.exports.format import FORMAT_NAMES, format_named
from pipeline.exports.ordering import blunder_rate
from pipeline.home import Home
from pipeline.play.grade import grade_file, live_calibrator
from pipeline.settings import load_settings

COLUMNS = (
    *("Rule", "Ratings", "APN error, training", "APN error, hold-out", "Top-1", "Top-1, first pick"),
    *("Blunders", "Order, all cards", "Order, one-colour cards", "Pair distance"),
)


def row(calibrator: ExportCalibrator, rule: str, ratings: str, graded: GradedFile) -> str:
    scores = graded.metrics
    baseline = calibrator.baseline
    is_known = (baseline.times_picked >= WELL_KNOWN) & ~calibrator.bot.features.is_basic
    has_one_color = np.array([len(card.colors) == 1 for card in calibrator.exported.cards])
    orders = (
        spearmanr(graded.parsed.native_ratings[cards], -baseline.apn[cards]).statistic
        for cards in (is_known, is_known & has_one_color)
    )
    errors = map(shown, (scores.training_error, scores.holdout_error))
    shares = (shown(share, "{:.1%}") for share in (scores.top1, scores.first_pick_top1, scores.blunder_rate))
    return line([rule, ratings, *errors, *shares, *map(shown, orders), shown(scores.pair_distance)])


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home in which the set is calibrated")
    parser.add_argument("set_code", type=str.upper)
    parser.add_argument("files", nargs="*", metavar="FORMAT=FILE", type=lambda text: text.split("=", 1))
    options = parser.parse_args()
    home = Home(options.home)
    calibrator = live_calibrator(home, load_settings(home.settings_file), options.set_code, "skilled")
    print(line(COLUMNS), line(["---"] * len(COLUMNS)), sep="\n")
    seconds = {}
    for name in FORMAT_NAMES:
        format_ = format_named(name)
        started = time.process_time()
        texts = {"**draftcal**": calibrator.calibrated(format_)}
        seconds[format_.simulator] = time.process_time() - started
        texts["APN order"] = calibrator.in_apn_order(format_)
        for label, text in texts.items():
            print(row(calibrator, format_.simulator, label, calibrator.grade(format_, text)), flush=True)
        for path in (Path(path) for kind, path in options.files if kind == name):
            print(row(calibrator, format_.simulator, path.name, grade_file(calibrator, format_, path)))
    holdout = calibrator.baseline.holdout
    sample = calibrator.baseline.sample
    apn = calibrator.baseline.apn
    print(
        f"\n{(calibrator.baseline.times_picked >= WELL_KNOWN).sum()} cards are scored on the training drafts, and "
        f"{PickStats.of_drafts(holdout, len(apn)).is_well_known.sum()} on the {len(holdout):,} held out. "
        f"The humans blunder in {blunder_rate(sample.picks, sample, apn):.1%} of drafts. "
        f"CPU seconds to calibrate: {', '.join(f'{name} {each:.0f}' for name, each in seconds.items())}."
    )


if __name__ == "__main__":
    main()
