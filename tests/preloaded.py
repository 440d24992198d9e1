"""What the processes of tests/forked.py start with: the night's modules, and the kernels loaded from their cache."""

import os

os.environ["COLUMNS"] = "200"  # which the console reads as it is imported

import pipeline.night  # noqa: F401
from pipeline.calibration.accuracy import accuracy
from pipeline.demo.world import invent_world

_world = invent_world(per_color=12)
accuracy(_world.skilled, _world.drafts(1))
