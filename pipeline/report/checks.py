"""The checks, labelled and judged for a reader."""

import math
from dataclasses import dataclass, replace

from pipeline.calibration.convergence import NOISE_FLOOR
from pipeline.cards.roles import CURVE
from pipeline.report.data import CheckRow, ReportData
from pipeline.report.rendering import CURVE_LABELS, number, signed

SERIES = ("pair_share", "deck_curve", "deck_color")  # drawn as bars
COSTS = dict(zip(CURVE, CURVE_LABELS, strict=True))
NOISE_MARGIN = 1.3  # a distance is taken for noise up to this many times what sampling alone would give
LARGE_GAP = 0.1  # as a share of the humans' figure
# A player would notice these, and in the field pod the bots sit where the humans did.
NOTICED = ("duplicates", "rares_passed", "rares_taken", "best_cards_passed", "straying", "wheel_rate")
NOTICED_DISTANCES = (("skilled", "target_apn_rmse"), ("field", "holdout_apn_rmse"), ("field", "alsa_rmse"))
LARGE_DISTANCE = 0.15  # picks, beyond the yardstick
LABELS = {
    "apn": "Mean APN",
    "alsa": "Mean ALSA",
    "wheel_rate": "Wheel rate",
    "apn_of_cards_opened": "APN of the cards opened",
    "rares_passed": "Rares passed in a draft",
    "best_cards_passed": "Top ten taken after pick 3",
    "duplicates": "Duplicates in a pool",
    "straying": "Strength in the 4th and 5th colours",
    "rares_taken": "Rares taken in a draft",
    "strength_given_up": "Strength given up in a draft",
    "strength_seen_late": "Strength seen late ÷ mid-pack",
    "strength_seen_trend": "Strength seen, last pack ÷ first",
    "rares_seen_trend": "Rares seen, last pack ÷ first",
    "classifier_auc": "A classifier's AUC (0.5 is chance)",
    "picks_barred_by_rails": "Picks that the rails bar",
    "target_apn_rmse": "APN, from the reachable target",
    "apn_rmse": "APN, from the humans'",
    "holdout_apn_rmse": "APN, from held-out humans'",
    "alsa_rmse": "ALSA",
    "wheel_rate_rmse": "Wheel rate",
    "pair_apn_rmse": "APN within a pair",
    "pair_share_distance": "Pair shares (total variation)",
    "deck_playables": "Playables in the pool",
    "deck_mana_value": "Mean mana value",
    "deck_colors": "Colours, with splashes",
    "deck_splash_share": "Decks with a splash",
}
SHARES = ("wheel_rate", "best_cards_passed", "picks_barred_by_rails", "share", "straying", "deck_color_")


@dataclass(frozen=True)
class CheckLine:
    label: str
    human: str
    bot: str
    gap: str
    noise: str  # 95% of the gap's sampling error, or the distance that sampling alone would give
    is_off: bool  # by more than sampling explains
    matters: bool = False  # it is off by much, in a check that is like for like


@dataclass(frozen=True)
class Bars:
    label: str
    human: float
    bot: float
    line: CheckLine


@dataclass(frozen=True)
class PodChecks:
    pod_type: str
    comparisons: list[CheckLine]
    distances: list[CheckLine]
    decks: list[CheckLine]
    series: dict[str, list[Bars]]
    policies: list[tuple[CheckLine, str]]  # each with what the policy gets in a seat of its own


def checks_by_pod(findings: ReportData) -> list[PodChecks]:
    pods = []
    for pod_type in dict.fromkeys(row.pod_type for row in findings.checks):
        pod = PodChecks(pod_type, [], [], [], {name: [] for name in SERIES}, [])
        for row in findings.checks:
            if (
                row.pod_type != pod_type
                or row.bot is None
                or row.name.endswith("_before")
                or row.name.startswith("played_")
            ):
                continue
            if row.name.startswith("policy_"):
                pod.policies.append(
                    _policy(row, findings.check(row.name.replace("policy", "played"), pod_type))
                )
            elif row.name.endswith(("_rmse", "_distance")):
                pod.distances.append(_distance(row))
            elif series := next((name for name in SERIES if row.name.startswith(f"{name}_")), None):
                label = row.name.removeprefix(f"{series}_")
                pod.series[series].append(
                    Bars(COSTS.get(label, label), row.human or 0, row.bot, _comparison(row))
                )
            else:
                (pod.decks if row.name.startswith("deck_") else pod.comparisons).append(_comparison(row))
        pods.append(pod)
    return pods


def _comparison(row: CheckRow) -> CheckLine:
    spec = _spec(row)
    gap = None if row.human is None or row.bot is None else row.bot - row.human
    noise = None if row.se is None else 1.96 * row.se
    is_off = gap is not None and noise is not None and abs(gap) > noise
    is_large = abs(gap or 0) > LARGE_GAP * abs(row.human or 0)
    return CheckLine(
        _label(row),
        number(row.human, spec),
        number(row.bot, spec),
        signed(gap, spec),
        "" if noise is None else f"±{number(noise, spec)}",
        is_off,
        matters=is_off and is_large and row.pod_type == "field" and row.name in NOTICED,
    )


def _policy(row: CheckRow, played: CheckRow | None) -> tuple[CheckLine, str]:
    """Judge a policy, which is marked only if the bots give it more than the humans did."""
    line, kind, pair = _comparison(row), *row.name.split("_")[1:]
    label = {"force": f"Force {pair}", "wheel": f"Force {pair}, and wait for the wheel"}.get(
        kind, "Take the best card"
    )
    is_off = line.is_off and (row.bot or 0) > (row.human or 0)
    return replace(line, label=label, is_off=is_off), number(played.bot if played else None)


def _distance(row: CheckRow) -> CheckLine:
    """Judge a distance. Where other humans were measured too, the bots need only be as near as they are."""
    spec = _spec(row)
    yardstick = max(row.se or 0, row.human or 0)
    if row.name == "target_apn_rmse":
        # There is noise both in the pods that set the ratings and in those that check them.
        yardstick = math.sqrt(2) * math.hypot(yardstick, NOISE_FLOOR)
    is_off = 0 < NOISE_MARGIN * yardstick < (row.bot or 0)
    matters = (
        is_off
        and (row.pod_type, row.name) in NOTICED_DISTANCES
        and (row.bot or 0) > yardstick + LARGE_DISTANCE
    )
    return CheckLine(
        _label(row), number(row.human, spec), number(row.bot, spec), "", number(row.se, spec), is_off, matters
    )


def _label(row: CheckRow) -> str:
    words = row.name.removeprefix("deck_").replace("_", " ")
    return LABELS.get(row.name, words[0].upper() + words[1:])


def _spec(row: CheckRow) -> str:
    if not any(word in row.name for word in SHARES):
        return ".2f"
    return ".2%" if row.name == "picks_barred_by_rails" else ".1%"
