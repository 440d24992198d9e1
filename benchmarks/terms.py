"""What each term is worth on held-out picks: the full bot beside one that is fitted again without it.

python -m benchmarks.terms DATA/sos
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_sets import default_problem, load_set
from pipeline.bots.features import DECK_ROLES
from pipeline.calibration.accuracy import Accuracy, accuracy
from pipeline.calibration.fit import Prior, fit
from pipeline.cards.card import PAIRS
from pipeline.cards.roles import CURVE, ROLES

ALL = slice(None)
NEVER = -30.0  # a logit or a preference


def zero(*names):
    return [(name, ALL, 0.0) for name in names]


def without_roles(*roles):
    return [(name, [DECK_ROLES.index(role) for role in roles], 0.0) for name in ("need_slope", "need_decay")]


# The parameters to hold fixed: an array's name, the part of it, and the value.
TERMS = {
    "1. Preference": [("preference", slice(len(PAIRS)), 0.0)],
    "2. Card values within each pair": zero("offset"),
    "3. Speculation": [("speculation", ALL, 1.0), *zero("off_color_offset")],
    "4. Roles": without_roles(*ROLES),
    "5. Curve": without_roles(*CURVE),
    "6. Signals received": zero("received"),
    "7. Signals given": zero("given", "cut_bonus"),
    "8. Stubbornness": zero("forgetting"),
    "9. Commitment": zero("stay_open_bonus", "lead_bonus"),
    "10. Rare drafting": zero("rare_bonus", "rare_off_color"),
    "11. Fixing, splashes and many colours": [
        *without_roles("fixing"),
        ("castable_logit", ALL, NEVER),
        ("preference", slice(len(PAIRS), None), NEVER),
    ],
    "Synergy and duplicates": zero("synergy_source", "synergy_target", "duplicate"),
    "Timing": zero("late_draft", "late_pack", "late_inverse_temperature"),
}


def holding(prior, held):
    def changed(parameters, is_sd):
        arrays = {name: array.astype(float) for name, array in parameters.arrays().items()}
        for name, part, value in held:
            if name in arrays:
                arrays[name][part] = 0 if is_sd else value
        return replace(parameters, **arrays)

    bot = prior.mean
    mean = replace(bot, weights=changed(bot.weights, False), ratings=changed(bot.ratings, False))
    return Prior(mean, changed(prior.weight_sd, True), changed(prior.rating_sd, True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    problem = default_problem(load_set(parser.parse_args().folder))
    with threadpool_limits(1):
        bot = fit(problem.training, problem.prior).bot
        full = accuracy(bot, problem.holdout)
        print(f"All terms: top-1 {full.top1:.2%}, log-loss {full.mean_log_loss:.4f}\n")
        print("| Term | Top-1, points | Log-loss, thousandths |\n|---|---:|---:|")
        for term, held in TERMS.items():
            less = accuracy(fit(problem.training, holding(problem.prior, held), bot).bot, problem.holdout)
            gains = (100 * (full.hits - less.hits), 1000 * (less.log_loss - full.log_loss))
            paired = [Accuracy(full.choices, gain, np.zeros_like(gain)) for gain in gains]
            cells = " | ".join(f"{each.top1:+.2f} ± {1.96 * each.top1_se:.2f}" for each in paired)
            print(f"| {term} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
