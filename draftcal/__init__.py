"""Card ratings that make Magic: The Gathering draft bots pick as skilled humans do. docs/api.md has a tour."""

import importlib
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from draftcal.bot import Bot, calibrate, fit, simulate
    from draftcal.project import Project
    from pipeline.errors import DraftcalError

__all__ = ["Bot", "DraftcalError", "Project", "calibrate", "fit", "simulate"]

_HOMES = {"Project": "draftcal.project", "DraftcalError": "pipeline.errors"}


def __getattr__(name: str) -> Any:
    """Import the API when it is first used, so that the commands start without it."""
    if name not in __all__:
        raise AttributeError(f"module 'draftcal' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "draftcal.bot")), name)


def __dir__() -> list[str]:
    return __all__


def _claim_pipeline() -> None:
    """Import the `pipeline` package beside this one, though the user's folder may have one of that name."""
    spec = PathFinder.find_spec("pipeline", [str(Path(__file__).parents[1])])
    assert spec
    assert spec.loader
    if "pipeline" not in sys.modules:
        sys.modules["pipeline"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["pipeline"])
    elif not hasattr(sys.modules["pipeline"], "IS_DRAFTCAL"):
        raise ImportError(
            f"draftcal needs the module name `pipeline`, which {sys.modules['pipeline']} has taken."
        )


_claim_pipeline()
