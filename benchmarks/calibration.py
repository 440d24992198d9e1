"""Calibrate one real set: how long the fit and the loop take, and how near the humans the bots come.

python -m benchmarks.calibration DATA/sos

It solves for the core bot, for the full bot, and for the full bot again from a run that had 5% fewer drafts.
"""

import argparse
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_sets import default_problem, load_set
from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.convergence import Iteration
from pipeline.calibration.diagnostics import top_ten
from pipeline.calibration.pick_stats import rms
from pipeline.calibration.solve import Problem, Solution, Stages, solve

CHECKS = {
    "skilled": "target_apn_rmse_before target_apn_rmse holdout_apn_rmse pair_share_distance rares_passed "
    "best_cards_passed duplicates picks_barred_by_rails",
    "field": "alsa_rmse apn apn_rmse pair_share_distance duplicates",
}


@dataclass(frozen=True)
class Trial:
    problem: Problem
    solution: Solution
    seconds: dict[str, float]  # by the first word of each stage


def timed(problem):
    seconds = {}

    @contextmanager
    def stage(label):
        start = time.perf_counter()
        yield lambda _: None
        word = label.split()[0]
        seconds[word] = seconds.get(word, 0) + time.perf_counter() - start

    return Trial(problem, solve(problem, stage), seconds)


def blunders(trial):
    """In fresh pods, first picks from the humans' bottom half while one of their top ten was in the pack."""
    humans, simulator = trial.solution.humans, trial.problem.simulator
    opened = simulator.draft(trial.solution.skilled.bot, simulator.iteration.pods, (7,)).packs[:, 0]
    is_weak = humans.apn > np.nanmedian(humans.apn[humans.is_well_known])
    return f"{(top_ten(humans)[opened].any(2) & is_weak[opened[..., 0]]).sum():,} of {opened[..., 0].size:,}"


def figures(trial, cold):
    solution, holdout = trial.solution, trial.problem.holdout
    before, after = accuracy(solution.fitted, holdout), accuracy(solution.skilled.bot, holdout)
    rows = {f"Seconds {word}": f"{seconds:.0f}" for word, seconds in trial.seconds.items()}
    rows["Seconds in all"] = f"{sum(trial.seconds.values()):.0f}"
    rows["÷ full, cold"] = f"{sum(trial.seconds.values()) / sum(cold.seconds.values()):.2f}"
    rows["Top-1, fitted"] = f"{before.top1:.2%}"
    rows["Top-1, calibrated"] = f"{after.top1:.2%} ± {196 * after.top1_se:.2f}"
    rows["Log-loss, calibrated"] = f"{after.mean_log_loss:.4f}"
    rows["Blunders at the first pick"] = blunders(trial)
    known = solution.humans.is_well_known
    rows["APN from the cold run's"] = (
        f"{rms((solution.skilled.bot_apn - cold.solution.skilled.bot_apn)[known]):.3f}"
    )
    for pod, names in CHECKS.items():
        checks = {check.name: check for check in getattr(solution, pod).checks}
        for name in filter(checks.get, names.split()):
            human, bot = checks[name].human, checks[name].bot
            rows[f"{pod}: `{name}`"] = f"{bot:.3f}" if np.isnan(human) else f"{bot:.3f} (humans {human:.3f})"
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    snapshot = load_set(parser.parse_args().folder)
    full = default_problem(snapshot)
    with threadpool_limits(1):
        tiny = replace(full.simulator, iteration=Iteration(pods=100, max_rounds=1))
        solve(replace(full, training=full.training[:10], simulator=tiny))  # compiles the kernels
        trials = {"Core": timed(default_problem(snapshot, model="core")), "Full": timed(full)}
        earlier = solve(replace(full, training=full.training[: round(len(full.training) / 1.05)]))
        start = Stages(earlier.fitted, earlier.skilled.bot, earlier.field.bot)
        trials["Full, warm"] = timed(replace(full, start=start))
        columns = [figures(trial, trials["Full"]) for trial in trials.values()]
    print(f"| {snapshot.set_code} | {' | '.join(trials)} |\n|---|---:|---:|---:|")
    for row in columns[-1]:
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns)} |")


if __name__ == "__main__":
    main()
