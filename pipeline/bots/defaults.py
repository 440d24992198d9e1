"""The weights that ship, for a set with no logs."""

import numpy as np

from pipeline.bots.model import CORE_WEIGHTS, Weights

DEFAULT_WEIGHTS = Weights(**{name: np.array(each.default) for name, each in Weights.declared().items()})
CORE_DEFAULTS = DEFAULT_WEIGHTS.filled(0.0, **{name: Weights.declared()[name].core for name in CORE_WEIGHTS})
