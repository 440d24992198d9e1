"""How `export` and `grade` print their scores."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.cards.card import PAIRS
from pipeline.exports.baseline import ExportMetrics, HumanBaseline
from pipeline.exports.calibrator import ExportCalibrator, Graded
from pipeline.exports.format import SimulatorFormat
from pipeline.text.terminal import printable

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
    bench: ExportCalibrator, format_: SimulatorFormat, graded: Graded, others: Mapping[str, ExportMetrics]
) -> str:
    columns, reading = {"this file": graded.scorecard, **others}, graded.reading
    figures = (
        [label, *(shown(getattr(each, name), pattern) for each in columns.values())]
        for name, (label, pattern) in FIGURES.items()
    )
    shares = {"humans": bench.yardstick.pair_shares} | {
        name: each.pair_shares for name, each in columns.items()
    }
    apns = [bench.yardstick.apn, *(each.apn for each in columns.values())]
    worst = [
        [bench.subject.cards[c].name, *(shown(apn[c]) for apn in apns)]
        for c in _worst(bench, graded.scorecard)
    ]
    blocks = [
        [f"{bench.subject.set_code} under {format_.simulator}'s pick rule ({format_.limits})"],
        _table(["", *columns], figures),
        _table(
            ["Pair shares", *PAIRS],
            ([name, *(shown(x, "{:.1%}") for x in row)] for name, row in shares.items()),
        ),
        _table(["Worst cards, by APN", "humans", *columns], worst) if worst else [],
        _listed("Cards without a rating", [f"{name}: {why}" for name, why in reading.unrated.items()]),
        _listed("Names that match no card", reading.unmatched),
        _listed("Lines passed over", reading.notes) if reading.notes else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def as_json(bench: ExportCalibrator, graded: Graded, others: Mapping[str, ExportMetrics], **more: str) -> str:
    def figures(scorecard: ExportMetrics) -> dict[str, Any]:
        return {name: _number(getattr(scorecard, name)) for name in FIGURES} | {
            "pair_shares": shares(scorecard)
        }

    def shares(of: ExportMetrics | HumanBaseline) -> dict[str, float | None]:
        return dict(zip(PAIRS, map(_number, of.pair_shares), strict=True))

    worst = [
        {
            "card": bench.subject.cards[c].name,
            "human_apn": bench.yardstick.apn[c],
            "apn": graded.scorecard.apn[c],
        }
        for c in _worst(bench, graded.scorecard)
    ]
    document = {
        "set": bench.subject.set_code,
        **more,
        **figures(graded.scorecard),
        "human_pair_shares": shares(bench.yardstick),
        "worst_cards": worst,
        "unrated": graded.reading.unrated,
        "unmatched": graded.reading.unmatched,
        "notes": graded.reading.notes,
        "beside": {name: figures(scorecard) for name, scorecard in others.items()},
    }
    return json.dumps(document, indent=2)


def shown(value: float, pattern: str = "{:.2f}") -> str:
    return "-" if math.isnan(value) else pattern.format(value)


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 4)


def _worst(bench: ExportCalibrator, scorecard: ExportMetrics) -> list[int]:
    misses = np.abs(bench.yardstick.misses(scorecard.apn))
    return [c for c in np.argsort(-misses)[:WORST_CARDS].tolist() if not np.isnan(misses[c])]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in lines]


def _listed(title: str, items: Sequence[str]) -> list[str]:
    return [f"{title}: {len(items) or 'none'}", *(f"  {printable(item)}" for item in items)]
