"""The numbers that ship, for a set with no logs. `python -m benchmarks.fit_defaults` wrote them from DSK alone."""

import numpy as np

from pipeline.bots.features import FACTS
from pipeline.bots.model import Weights

_W = dict(
    sharpness=[0.0] * 7,
    commit=list(np.linspace(0, -1.4, 7)),
    speculation=[1, 0.9, 0.8, 0.7, 0.7, 0.7, 0.7],
    off_color=[-2, -3, -3.5, -4, -4, -4, -4.0],
    worth=[1, 0.5],
    reach=[-2.5, -1.5, -2.5, 0, 0, -1],
    late_sharpness=[-0.4, -0.1],
    forgetting=[0.04],
    received=[0.3, 0, 0],
    given=[0.3, 0.3, 0.3],
    cutting=[0.0] * 3,
    pool_gain=[0.0] * 3,
    hedge=[1.0] * 3,
    long_shot=[1.0] * 3,
    rare=[0.0] * 3,
    rare_off_color=[1.0] * 3,
    pace=[0.0] * 13,
    satiety=[0.03] * 13,
    duplicate=[-0.7],
)
DEFAULT_WEIGHTS = CORE_DEFAULTS = Weights(**{k: np.array(v, float) for k, v in _W.items()})
FACT_WEIGHTS = dict.fromkeys(FACTS, 0.0) | {
    "uncommon": 0.8,
    "rare": 1.5,
    "mythic": 2.0,
    "basic": -5.0,
    "removal": 1.0,
}
GRADED_FACT_WEIGHTS = dict.fromkeys(FACTS, 0.0) | {"grade": 1.3, "basic": -5.0}
