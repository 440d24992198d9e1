"""The numbers that ship, for a set with no logs. benchmarks/fit_defaults.py fitted them on DSK."""

from dataclasses import replace

import numpy as np

from pipeline.bots.model import Weights

DEFAULT_WEIGHTS = Weights(
    sharpness=np.array([-0.01, 0.08, -0.02, 0.05, -0.04, -0.0, -0.09]),
    commit=np.array([0.38, -0.05, -0.26, -0.59, -0.59, -0.92, -1.32]),
    speculation=np.array([1.43, 0.78, 0.88, 0.62, 0.65, 0.57, 0.96]),
    off_color=np.array([-4.85, -5.07, -6.03, -6.19, -6.19, -6.04, -5.67]),
    worth=np.array([0.71, 0.49]),
    reach=np.array([-3.72, -1.98, -3.42, -1.28, 0.58, 0.47]),
    late_sharpness=np.array([-0.26, -0.34]),
    forgetting=np.array([0.05]),
    received=np.array([0.45, -0.3, -0.09]),
    given=np.array([0.14, 0.37, 0.3]),
    cutting=np.array([-0.35]),
    pool_gain=np.array([-1.36, -2.61, -1.62]),
    hedge=np.array([6.58, 10.69, 8.22]),
    rare=np.array([0.0, 0.63, 0.66]),
    rare_off_color=np.array([2.15, 1.55, 2.61]),
    pace=np.array([0.84, 0.69, 0.02, 0.11, 0.31, -1.3, -0.07, 0.8, 0.68, 0.48, 0.44, 0.3, 1.17]),
    satiety=np.array([0.04, 0.05, 0.15, 0.03, 0.0, -0.04, -0.03, 0.04, 0.06, 0.08, 0.13, 0.04, -0.09]),
    duplicate=np.array([-0.9]),
)
CORE_DEFAULTS = replace(
    DEFAULT_WEIGHTS.filled(0.0),
    sharpness=np.array([0.29, -0.02, 0.12, -0.07, 0.04, -0.09, -0.32]),
    commit=np.array([0.71, 0.02, -0.21, -0.57, -0.71, -0.85, -1.47]),
    speculation=np.array([1.41, 0.87, 1.07, 0.69, 0.99, 0.95, 1.0]),
    off_color=np.array([-2.33, -3.82, -3.87, -5.27, -4.68, -5.58, -4.35]),
    worth=np.array([0.85, 0.53]),
    reach=np.array([-2.28, -0.72, -1.85, 0.6, 1.29, 1.31]),
)

# A card's rating from its facts alone, and from its facts and a standardised review grade.
FACT_WEIGHTS = {
    "uncommon": 1.36,
    "rare": 1.51,
    "mythic": 2.6,
    "basic": -6.53,
    "land": 0.46,
    "colorless": -2.05,
    "gold": 1.44,
    "mana_value": -0.15,
    "creature": 0.69,
    "removal": 0.86,
    "trick": -0.34,
    "draw": -0.01,
    "counter": -0.13,
    "ramp": 0.65,
}
GRADED_FACT_WEIGHTS = {
    "uncommon": 1.07,
    "rare": 1.24,
    "mythic": 1.83,
    "basic": -7.06,
    "land": -0.08,
    "colorless": -1.92,
    "gold": 1.15,
    "mana_value": -0.05,
    "creature": 0.31,
    "removal": 0.19,
    "trick": -0.41,
    "draw": -0.06,
    "counter": -0.15,
    "ramp": 0.48,
    "grade": 0.83,
}
