"""A run's checks, each labelled and judged once. The report's marks, counts and verdict all come from this list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipeline.calibration.convergence import NOISE_FLOOR
from pipeline.cards.roles import CURVE
from pipeline.report.data import CheckRow, ReportData
from pipeline.report.rendering import CURVE_LABELS, Z_95, number, signed

SERIES = ("pair_share", "deck_curve", "deck_color")  # drawn as bars
COSTS = dict(zip(CURVE, CURVE_LABELS, strict=True))
NOISE_MARGIN = 1.3  # a distance is taken for noise up to this many times what sampling alone would give
LARGE_GAP = 0.1  # as a share of the humans' figure
# A player would notice these, and in the field pod the bots sit where the humans did.
NOTICED = ("duplicates", "rares_passed", "rares_taken", "best_cards_passed", "straying", "wheel_rate")
NOTICED_DISTANCES = (("skilled", "target_apn_rmse"), ("field", "holdout_apn_rmse"), ("field", "alsa_rmse"))
LARGE_DISTANCE = 0.15  # picks, beyond what is expected
LABELS = {
    "apn": "Mean APN",
    "alsa": "Mean ALSA",
    "wheel_rate": "Mean wheel rate",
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
    "target_apn_rmse": "APN error, from the target",
    "apn_rmse": "APN error, from the humans",
    "holdout_apn_rmse": "Held-out APN error",
    "alsa_rmse": "ALSA error",
    "wheel_rate_rmse": "Wheel rate error",
    "pair_apn_rmse": "APN error within a pair",
    "pair_share_distance": "Pair shares (total variation)",
    "deck_playables": "Playables in the pool",
    "deck_mana_value": "Mean mana value",
    "deck_colors": "Colours, with splashes",
    "deck_splash_share": "Decks with a splash",
}
SHARES = ("wheel_rate", "best_cards_passed", "picks_barred_by_rails", "share", "straying", "deck_color_")


@dataclass(frozen=True)
class JudgedCheck:
    row: CheckRow
    kind: str  # figure, distance, deck, policy, or one of SERIES
    label: str
    human: str
    bot: str
    gap: str  # empty for a distance
    noise: str  # 95% of the gap's sampling error, or the distance that sampling alone would give
    is_judged: bool  # its sampling error is known
    is_marked: bool  # it is off by more than sampling explains
    is_noticeable: bool  # it is off by much, in a check that is like for like


def judge_checks(findings: ReportData) -> list[JudgedCheck]:
    """Judge each stored check that sets the calibrated bots beside the humans."""
    return [_judged(row) for row in findings.checks if _is_check(row, findings.is_cube)]


def unmade_checks(findings: ReportData, checks: Sequence[JudgedCheck]) -> list[str]:
    """Name the kinds of check that the run lacks."""
    names = {check.row.name for check in checks}
    kinds = {check.kind for check in checks}
    is_made = {
        "picks in held-out drafts": findings.run.holdout_top1 is not None,
        "pick numbers": "distance" in kinds,
        "colour pairs and whole drafts": "pair_share" in kinds,
        "decks": "deck" in kinds,
        "exploits": "policy" in kinds,
        "whether a classifier can tell bots from humans": "classifier_auc" in names,
        "the field pod": any(check.row.pod_type == "field" for check in checks),
    }
    return [subject for subject in is_made if not is_made[subject]]


def _is_check(row: CheckRow, is_cube: bool) -> bool:
    """Tell a check from a figure that only stands beside one, and from a count of rares where none is rare."""
    is_aside = row.name.endswith("_before") or row.name.startswith("played_")
    is_void = is_cube and row.name.startswith("rares_")
    return row.bot is not None and not is_aside and not is_void


def _judged(row: CheckRow) -> JudgedCheck:
    if row.name.startswith("policy_"):
        return _policy(row)
    if row.name.endswith(("_rmse", "_distance")):
        return _distance(row)
    for series in SERIES:
        if row.name.startswith(f"{series}_"):
            member = row.name.removeprefix(f"{series}_")
            return _comparison(row, series, COSTS.get(member, member))
    return _comparison(row, "deck" if row.name.startswith("deck_") else "figure", _label(row))


def _comparison(row: CheckRow, kind: str, label: str) -> JudgedCheck:
    spec = _spec(row)
    gap = None if row.human is None or row.bot is None else row.bot - row.human
    noise = None if gap is None or row.se is None else Z_95 * row.se
    is_marked = gap is not None and noise is not None and abs(gap) > noise
    is_large = abs(gap or 0) > LARGE_GAP * abs(row.human or 0)
    return JudgedCheck(
        row=row,
        kind=kind,
        label=label,
        human=number(row.human, spec),
        bot=number(row.bot, spec),
        gap=signed(gap, spec),
        noise="unknown" if noise is None else f"±{number(noise, spec)}",
        is_judged=noise is not None,
        is_marked=is_marked,
        is_noticeable=is_marked and is_large and row.pod_type == "field" and row.name in NOTICED,
    )


def _policy(row: CheckRow) -> JudgedCheck:
    """Judge a policy, which is marked only if the bots give it more than the humans did."""
    _, policy, pair = row.name.split("_")
    labels = {"force": f"Force {pair}", "wheel": f"Force {pair}, and wait for the wheel"}
    check = _comparison(row, "policy", labels.get(policy, "Take the best card"))
    gains_from_bots = (row.bot or 0) > (row.human or 0)
    return replace(check, is_marked=check.is_marked and gains_from_bots)


def _distance(row: CheckRow) -> JudgedCheck:
    """Judge a distance. Where other humans were measured too, the bots need only be as near as they are."""
    spec = _spec(row)
    distance = row.bot or 0
    expected = max(row.se or 0, row.human or 0)
    is_judged = expected > 0
    if row.name == "target_apn_rmse":
        # There is noise both in the pods that set the ratings and in those that check them.
        expected = math.sqrt(2) * math.hypot(expected, NOISE_FLOOR)
    is_marked = is_judged and distance > NOISE_MARGIN * expected
    is_large = distance > expected + LARGE_DISTANCE
    return JudgedCheck(
        row=row,
        kind="distance",
        label=_label(row),
        human=number(row.human, spec),
        bot=number(row.bot, spec),
        gap="",
        noise="unknown" if row.se is None else number(row.se, spec),
        is_judged=is_judged,
        is_marked=is_marked,
        is_noticeable=is_marked and is_large and (row.pod_type, row.name) in NOTICED_DISTANCES,
    )


def _label(row: CheckRow) -> str:
    words = row.name.removeprefix("deck_").replace("_", " ")
    return LABELS.get(row.name, words.capitalize())


def _spec(row: CheckRow) -> str:
    if row.name == "picks_barred_by_rails":
        return ".2%"
    if any(word in row.name for word in SHARES):
        return ".1%"
    return ".3f" if row.name.startswith("strength_seen") else ".2f"
