"""How many of a run's drafts have been unloaded or screened out since it was made."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.exceptions import PolarsError

from pipeline.calibration.forward import fingerprints
from pipeline.warehouse.database import Connection, query, scalar


@dataclass(frozen=True)
class TakenBack:
    drafts: int = 0
    is_exact: bool = True  # if not, the run does not list all its drafts, and more may be gone


def count_taken_back(connection: Connection, run_folder: Path, set_code: str, drafts: int) -> TakenBack:
    """Count those of a run's `drafts` that a release no longer admits under `set_code`."""
    if not drafts:
        return TakenBack()
    rows = connection.execute(
        "SELECT draft_id FROM admitted_drafts WHERE set_code = ?", [set_code]
    ).fetchall()
    admitted = fingerprints(draft_id for (draft_id,) in rows)
    listed = _listed_drafts(run_folder)
    missing = int(np.isin(listed, admitted, invert=True).sum())
    if len(listed) >= drafts:
        return TakenBack(missing)
    at_least = max(missing, drafts - len(admitted))
    may_be_more = at_least > 0 or scalar(connection, query("report/has_taken_back"), {"set_code": set_code})
    return TakenBack(at_least, is_exact=not may_be_more)


def _listed_drafts(run_folder: Path) -> NDArray[np.uint64]:
    """Read the fingerprints of a run's drafts. An early or damaged run has those of some, or of none."""
    try:
        with np.load(run_folder / "yardstick.npz") as baseline:
            return baseline["fingerprints"]
    except (KeyError, OSError, EOFError, ValueError, BadZipFile, zlib.error):
        holdout = _draft_ids(run_folder / "holdout.parquet")
        sample = _draft_ids(run_folder / "sample.parquet")
        return fingerprints(holdout + sample)


def _draft_ids(path: Path) -> list[str]:
    try:
        return pl.read_parquet(path, glob=False)["draft_id"].to_list()
    except (OSError, PolarsError):
        return []
