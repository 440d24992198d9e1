"""Calibrate one real set: how long the fit and the loop take, and how near the humans the bots come.

python -m benchmarks.calibration DATA/sos

It solves for the core bot, for the full bot, and for the full bot again from a run that had 5% fewer drafts.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_sets import Problem, default_problem, load_set
from pipeline.bots.difficulty import at_difficulty
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.calibrate import FittedSet, calibrate_pod, simulator_for
from pipeline.calibration.diagnostics import diagnose, holdout_check
from pipeline.calibration.fit import fit
from pipeline.calibration.pick_stats import PickStats, rms
from pipeline.calibration.realism import deck_strength
from pipeline.settings import Difficulty
from pipeline.stages.analyses import classifier_check

CLASSIFIED = 4000  # drafts of each side

CHECKS = {
    "skilled": "target_apn_rmse_before target_apn_rmse holdout_apn_rmse pair_share_distance rares_passed "
    "best_cards_passed duplicates picks_barred_by_rails",
    "field": "alsa_rmse apn apn_rmse pair_share_distance duplicates rares_passed best_cards_passed straying",
}


@dataclass(frozen=True)
class Trial:
    problem: Problem
    fitted: FittedSet
    loops: dict  # these two by pod
    diagnostics: dict
    seconds: dict[str, float]


def solve(problem, start=None):
    options = problem.settings
    started = time.perf_counter()
    bot = fit(problem.training, problem.prior.narrowed(len(problem.training)), start and start.fitted.bot).bot
    fitted_at = time.perf_counter()
    fitted = FittedSet.of(bot, problem.training, problem.boosters, options)
    loops = {pod: calibrate_pod(fitted, pod, options, start and start.loops[pod]) for pod in CHECKS}
    simulator = simulator_for(problem.boosters, options)
    diagnostics = {pod: diagnose(fitted, pod, loops[pod], simulator, 0.8) for pod in CHECKS}
    seconds = {"to fit": fitted_at - started, "in all": time.perf_counter() - started}
    return Trial(problem, fitted, loops, diagnostics, seconds)


def blunders(trial):
    """In fresh pods, count first picks from the humans' bottom half while one of their top ten was in the pack."""
    humans = trial.fitted.humans
    simulator = simulator_for(trial.problem.boosters, trial.problem.settings)
    opened = simulator.draft(trial.loops["skilled"].bot, 7).packs[:, 0]
    is_weak = humans.apn > np.nanmedian(humans.apn[humans.is_well_known])
    is_blunder = trial.fitted.targets.is_top_ten[opened].any(2) & is_weak[opened[..., 0]]
    return f"{is_blunder.sum():,} of {is_blunder.size:,}"


def deck_among(trial, difficulty):
    """Seat a cohort bot among the skilled pod's at a difficulty, and give its best 23 cards' mean value."""
    bot = trial.loops["skilled"].bot
    simulator = simulator_for(trial.problem.boosters, trial.problem.settings)
    pods = simulator.draft(at_difficulty(bot, difficulty), 7, pods=4000, first_seat=trial.fitted.bot)
    strength = deck_strength(pods.picks[:, 0], trial.fitted.bot)
    return f"{strength.mean():.2f} ± {1.96 * strength.std() / np.sqrt(len(strength)):.2f}"


def figures(trial, cold):
    before = accuracy(trial.fitted.bot, trial.problem.holdout)
    after = accuracy(trial.loops["skilled"].bot, trial.problem.holdout)
    rows = {f"Seconds {words}": f"{seconds:.0f}" for words, seconds in trial.seconds.items()}
    rows["÷ full, cold"] = f"{trial.seconds['in all'] / cold.seconds['in all']:.2f}"
    rows["Top-1, fitted"] = f"{before.top1:.2%}"
    rows["Top-1, calibrated"] = f"{after.top1:.2%} ± {196 * after.top1_se:.2f}"
    rows["Log-loss, fitted"] = f"{before.mean_log_loss:.4f}"
    rows["Log-loss, calibrated"] = f"{after.mean_log_loss:.4f}"
    rows["Blunders at the first pick"] = blunders(trial)
    moved = trial.diagnostics["skilled"].bots.apn - cold.diagnostics["skilled"].bots.apn
    rows["APN from the cold run's"] = f"{rms(moved[trial.fitted.humans.is_well_known]):.3f}"
    for pod, names in CHECKS.items():
        measured = trial.diagnostics[pod]
        held_out = PickStats.of_drafts(trial.problem.holdout, len(trial.fitted.bot.features))
        found = (*measured.checks, holdout_check(held_out, trial.fitted.humans, measured.bots))
        checks = {check.name: check for check in found}
        for name in filter(checks.get, names.split()):
            human = checks[name].human
            bot = checks[name].bot
            rows[f"{pod}: `{name}`"] = f"{bot:.3f}" if np.isnan(human) else f"{bot:.3f} (humans {human:.3f})"
    simulator = simulator_for(trial.problem.boosters, trial.problem.settings)
    for pod, loop in trial.loops.items():
        for check in classifier_check(trial.fitted, loop, simulator, CLASSIFIED):
            rows[f"{pod}: a classifier's AUC"] = f"{check.bot:.3f}"
    rows |= {
        f"A cohort bot's deck among {level} bots": deck_among(trial, level) for level in get_args(Difficulty)
    }
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    cohort = load_set(parser.parse_args().folder)
    full = default_problem(cohort)
    with threadpool_limits(1):
        tiny = default_problem(cohort, pods=100, max_rounds=1)
        solve(replace(tiny, training=tiny.training[:10]))  # compiles the kernels
        trials = {"Core": solve(default_problem(cohort, model="core")), "Full": solve(full)}
        earlier = solve(replace(full, training=full.training[: round(len(full.training) / 1.05)]))
        trials["Full, warm"] = solve(full, earlier)
        columns = [figures(trial, trials["Full"]) for trial in trials.values()]
    print(f"| {cohort.set_code} | {' | '.join(trials)} |\n|---|---:|---:|---:|")
    for row in columns[-1]:
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns)} |")


if __name__ == "__main__":
    main()
