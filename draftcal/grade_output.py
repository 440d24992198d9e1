"""How `export` and `grade` print their scores."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.cards.card import PAIRS
from pipeline.exports.baseline import ExportMetrics, HumanBaseline
from pipeline.exports.calibrator import ExportCalibrator, GradedFile
from pipeline.exports.format import SimulatorFormat
from pipeline.text.terminal import printable, text_table

WORST_CARDS = 10
FIGURES = {
    "training_error": ("APN error, training", "{:.2f}"),
    "holdout_error": ("APN error, hold-out", "{:.2f}"),
    "top1": ("Top-1, hold-out", "{:.1%}"),
    "first_pick_top1": ("Top-1, first pick", "{:.1%}"),
    "blunder_rate": ("Blunders, first pick", "{:.1%}"),
    "pair_distance": ("Pair shares, distance", "{:.3f}"),
}


def as_text(
    calibrator: ExportCalibrator,
    format_: SimulatorFormat,
    graded: GradedFile,
    others: Mapping[str, ExportMetrics],
) -> str:
    columns = {"this file": graded.metrics, **others}
    parsed = graded.parsed
    figures = (
        [label, *(shown(getattr(each, name), pattern) for each in columns.values())]
        for name, (label, pattern) in FIGURES.items()
    )
    shares = {"humans": calibrator.baseline.pair_shares} | {
        name: each.pair_shares for name, each in columns.items()
    }
    apns = [calibrator.baseline.apn, *(each.apn for each in columns.values())]
    worst = [
        [calibrator.exported.cards[c].name, *(shown(apn[c]) for apn in apns)]
        for c in _worst(calibrator, graded.metrics)
    ]
    share_rows = [[name, *(shown(x, "{:.1%}") for x in row)] for name, row in shares.items()]
    blocks = [
        [f"{calibrator.exported.set_code} under {format_.simulator}'s pick rule ({format_.limits})"],
        _table(["", *columns], figures),
        _table(["Pair shares", *PAIRS], share_rows),
        _table(["Worst cards, by APN", "humans", *columns], worst) if worst else [],
        _listed("Cards without a rating", [f"{name}: {why}" for name, why in parsed.unrated.items()]),
        _listed("Names that match no card", parsed.unmatched),
        _listed("Lines passed over", parsed.notes) if parsed.notes else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def as_json(
    calibrator: ExportCalibrator, graded: GradedFile, others: Mapping[str, ExportMetrics], **more: str
) -> str:
    def figures(metrics: ExportMetrics) -> dict[str, Any]:
        return {name: _number(getattr(metrics, name)) for name in FIGURES} | {"pair_shares": shares(metrics)}

    def shares(of: ExportMetrics | HumanBaseline) -> dict[str, float | None]:
        return dict(zip(PAIRS, map(_number, of.pair_shares), strict=True))

    worst = [
        {
            "card": calibrator.exported.cards[c].name,
            "human_apn": calibrator.baseline.apn[c],
            "apn": graded.metrics.apn[c],
        }
        for c in _worst(calibrator, graded.metrics)
    ]
    document = {
        "set": calibrator.exported.set_code,
        "credit": calibrator.exported.credit,
        **more,
        **figures(graded.metrics),
        "human_pair_shares": shares(calibrator.baseline),
        "worst_cards": worst,
        "unrated": graded.parsed.unrated,
        "unmatched": graded.parsed.unmatched,
        "notes": graded.parsed.notes,
        "beside": {name: figures(metrics) for name, metrics in others.items()},
    }
    return json.dumps(document, indent=2)


def shown(value: float, pattern: str = "{:.2f}") -> str:
    return "-" if math.isnan(value) else pattern.format(value)


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 4)


def _worst(calibrator: ExportCalibrator, metrics: ExportMetrics) -> list[int]:
    misses = np.abs(calibrator.baseline.misses(metrics.apn))
    return [c for c in np.argsort(-misses)[:WORST_CARDS].tolist() if not np.isnan(misses[c])]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return text_table(header, rows, numeric=range(1, len(header))).splitlines()


def _listed(title: str, items: Sequence[str]) -> list[str]:
    return [f"{title}: {len(items) or 'none'}", *(f"  {printable(item)}" for item in items)]
