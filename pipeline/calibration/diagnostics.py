"""Bots beside humans, on everything that the loop did not aim at as well as what it did."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict
from pipeline.bots.scoring import RULED_OUT
from pipeline.calibration import pools
from pipeline.calibration.accuracy import mean_by_draft
from pipeline.calibration.calibrate import SAMPLE_DRAFTS, FittedSet, LoopResult, PodSimulator, cohort_seats
from pipeline.calibration.convergence import Gap
from pipeline.calibration.pick_stats import WELL_KNOWN, PickNumbers, PickStats, apn_error, rms
from pipeline.calibration.targets import apn_gap, pack_groups
from pipeline.calibration.whole_drafts import WholeDrafts
from pipeline.cards.card import PAIRS
from pipeline.settings import Pod

NAN = float("nan")


@dataclass(frozen=True)
class Check:
    """A statistic of each side, and the sampling error of their difference.

    A name that ends in `_rmse` or `_distance` is a distance between the sides. There, `bot` is that distance,
    `se` is what sampling alone would give, and `human` is NaN unless other humans were measured the same way.
    """

    name: str
    human: float
    bot: float
    se: float


@dataclass(frozen=True)
class PodDiagnostics:
    """A calibrated bot's figures in fresh pods. In the field pod they are the cohort seat's."""

    target_apn: Floats
    bots: PickStats
    checks: tuple[Check, ...]


def diagnose(
    fitted: FittedSet, pod: Pod, loop: LoopResult, simulator: PodSimulator, commitment: float
) -> PodDiagnostics:
    """Draft fresh pods of a calibrated bot, and set the cohort's seats beside the humans."""
    cards = len(loop.bot.features)
    humans = fitted.humans
    seats = cohort_seats(pod)
    pods = simulator.fresh_pods(pod, loop.bot, loop.seat)
    bots = PickStats.of_pods(pods, cards, seats)
    target = fitted.targets.apn
    checks = []
    if pod == "skilled":
        gap = apn_gap(bots, fitted.targets, fitted.human_apn, pack_groups(fitted.boosters, cards))
        target = gap.target
        checks = _target_checks(fitted, bots, gap)
    if not len(fitted.sample):
        checks = [*checks, *_table_checks(fitted.targets, bots)] if fitted.targets.apn_weight.any() else []
        return PodDiagnostics(target, bots, tuple(c for c in checks if not np.isnan(c.bot)))

    few = pods.first(SAMPLE_DRAFTS // len(range(pods.shape.pod_size)[seats]))
    drafts = few.drafts(seats)
    seated = loop.seat
    checks += card_checks(humans, bots) + draft_checks(
        fitted.sample, drafts, seated, fitted.targets, commitment
    )
    if seated.tiers is not None and few.personalities is not None:
        traits = few.personalities[:, seats].reshape(len(drafts), -1)
        some = slice(SAMPLE_DRAFTS // 4)
        checks.append(rails_check(fitted.sample[some], drafts[some], seated, traits[some], simulator.threads))
    return PodDiagnostics(target, bots, tuple(c for c in checks if not np.isnan(c.bot)))


def _target_checks(fitted: FittedSet, bots: PickStats, gap: Gap) -> list[Check]:
    """Measure the skilled pod against the loop's own target, before the loop and after it."""
    before = replace(gap, bot=fitted.apn_before)
    noise = rms(gap.se[gap.is_scored])
    is_opened = bots.times_picked > 0
    means = (
        np.average(apn[is_opened], weights=bots.times_picked[is_opened])
        for apn in (fitted.human_apn, bots.apn)
    )
    return [
        Check("target_apn_rmse", NAN, gap.error, noise),
        Check("target_apn_rmse_before", NAN, before.error, noise),
        Check("apn_rmse_before", NAN, replace(before, target=fitted.targets.apn).error, NAN),
        Check("apn_of_cards_opened", next(means), next(means), NAN),
    ]


def _table_checks(table: PickNumbers, bots: PickStats) -> list[Check]:
    """Compare APN and ALSA with a card table's, whose own sampling error is not known."""
    gaps = {"apn": bots.apn - table.apn, "alsa": bots.alsa - table.alsa}
    return [Check(f"{name}_rmse", NAN, rms(gap[table.is_well_known]), NAN) for name, gap in gaps.items()]


def card_checks(humans: PickStats, bots: PickStats) -> list[Check]:
    """Compare APN, ALSA and wheel rate over the cards that humans took often enough."""
    checks = []
    for name in ("apn", "alsa", "wheel_rate"):
        human = getattr(humans, name)
        bot = getattr(bots, name)
        se = np.hypot(getattr(humans, f"{name}_se"), getattr(bots, f"{name}_se"))
        known = humans.is_well_known & ~np.isnan(human + bot)
        if known.any():
            noise = rms(se[known])
            checks += [
                Check(name, human[known].mean(), bot[known].mean(), noise / np.sqrt(known.sum())),
                Check(f"{name}_rmse", NAN, rms((bot - human)[known]), noise),
            ]
    return checks


def holdout_check(holdout: PickStats, humans: PickStats, bots: PickStats) -> Check:
    """Measure how near the held-out humans' APN the bots are, and how near the training humans are, surplus aside."""
    known = humans.is_well_known & (holdout.times_picked > 0) & (bots.times_picked > 0)
    human = apn_error(humans.apn, holdout, known, humans.seen[:, 0])
    bot = apn_error(bots.apn, holdout, known, humans.seen[:, 0])
    return Check("holdout_apn_rmse", human, bot, rms(holdout.apn_se[known]))


def draft_checks(
    humans: Drafts, bots: Drafts, bot: BotModel, numbers: PickNumbers, commitment: float
) -> list[Check]:
    """Compare whole drafts. Human drafts with a missing pick are left out."""
    humans = humans[(humans.picks != NO_CARD).all(1)]
    features = bot.features
    if not len(humans):
        return []
    sides = (humans, bots)

    def compare(name: str, values: list[Floats]) -> Check:
        means = (
            mean_by_draft(each, np.ones(len(side)), side.weights)
            for each, side in zip(values, sides, strict=True)
        )
        return _difference(name, *means)

    pairs = [pools.pool_pairs(side.picks, features) for side in sides]
    shares = [compare(f"pair_share_{pair}", [side[:, k] for side in pairs]) for k, pair in enumerate(PAIRS)]
    distance = sum(abs(share.human - share.bot) for share in shares) / 2
    count, human_apn, human_se = pools.apn_by_pair(humans, features, commitment)
    _, bot_apn, bot_se = pools.apn_by_pair(bots, features, commitment)
    known = count >= WELL_KNOWN
    of_humans, of_bots = map(WholeDrafts.of(bot, humans, numbers).measure, sides)
    return [
        *shares,
        Check("pair_share_distance", NAN, distance, sum(share.se for share in shares) / np.sqrt(2 * np.pi)),
        Check(
            "pair_apn_rmse", NAN, rms((bot_apn - human_apn)[known]), rms(np.hypot(human_se, bot_se)[known])
        ),
        *(_difference(name, of_humans[name], of_bots[name]) for name in of_humans),
    ]


def rails_check(
    humans: Drafts, bots: Drafts, bot: BotModel, personalities: Floats, threads: int | None
) -> Check:
    """Measure the share of the humans' picks that the rails forbid, and of the bots' picks that they change."""
    railed = predict(bot, humans, MEAN_PERSONALITY, threads)
    is_taken = humans.packs == humans.picks[..., None]
    is_barred = ((railed.scores == RULED_OUT) & is_taken).any(2) & humans.is_choice
    free = predict(replace(bot, tiers=None), bots, personalities, threads).probabilities
    changed = (free * (predict(bot, bots, personalities, threads).scores == RULED_OUT)).sum(
        (1, 2), dtype=float
    )
    human, human_se = mean_by_draft(is_barred.sum(1), humans.is_choice.sum(1), humans.weights)
    mean, se = mean_by_draft(changed, bots.is_choice.sum(1), bots.weights)
    return Check("picks_barred_by_rails", human, mean, float(np.hypot(human_se, se)))


def _difference(name: str, human: tuple[float, float], bot: tuple[float, float]) -> Check:
    """Make a check of each side's mean and standard error."""
    return Check(name, human[0], bot[0], float(np.hypot(human[1], bot[1])))
