"""Bots beside humans, on everything that the loop did not aim at as well as what it did."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats
from pipeline.bots.model import Bot
from pipeline.bots.predict import predict
from pipeline.bots.scoring import RULED_OUT
from pipeline.calibration import pools
from pipeline.calibration.pick_stats import WELL_KNOWN, PickStats, rms
from pipeline.cards.card import PAIRS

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


def card_checks(humans: PickStats, bots: PickStats) -> list[Check]:
    """APN, ALSA and wheel rate: the mean and the error over the cards that humans took often enough."""
    checks = []
    for name in ("apn", "alsa", "wheel_rate"):
        human, bot = getattr(humans, name), getattr(bots, name)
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
    """How near the held-out humans' APN the bots are, beside how near the training humans are.

    Each side's surplus is set aside: its own mean difference, shared out as for the reachable target.
    """
    known = humans.is_well_known & (holdout.times_picked > 0) & (bots.times_picked > 0)
    room = ((holdout.apn - 1) * (holdout.numbers[-1] - holdout.apn))[known]
    opened = humans.seen[known, 0]

    def error(apn: Floats) -> float:
        gap = (apn - holdout.apn)[known]
        return rms(gap - room * (opened @ gap) / max(opened @ room, 1e-9))

    return Check("holdout_apn_rmse", error(humans.apn), error(bots.apn), rms(holdout.apn_se[known]))


def draft_checks(humans: Drafts, bots: Drafts, bot: Bot, tally: PickStats, commitment: float) -> list[Check]:
    """The checks on whole drafts. Human drafts with a missing pick are left out."""
    humans, features = humans[(humans.picks != NO_CARD).all(1)], bot.features
    if not len(humans):
        return []
    sides = (humans, bots)

    def compare(name: str, values: list[Floats], counts: list[Floats] | None = None) -> Check:
        counts = counts or [np.ones(len(side)) for side in sides]
        (human, human_se), (bot, bot_se) = map(_mean, values, counts, (side.weights for side in sides))
        return Check(name, human, bot, float(np.hypot(human_se, bot_se)))

    pairs = [pools.pool_pairs(side.picks, features) for side in sides]
    shares = [compare(f"pair_share_{pair}", [side[:, k] for side in pairs]) for k, pair in enumerate(PAIRS)]
    distance = sum(abs(share.human - share.bot) for share in shares) / 2
    late, taken = zip(*(pools.best_cards_taken(side, top_ten(tally)) for side in sides), strict=True)
    (count, human_apn, human_se), (_, bot_apn, bot_se) = (
        pools.apn_by_pair(s, features, commitment) for s in sides
    )
    known = count >= WELL_KNOWN
    unseen = (humans.packs[:, :, 0] == NO_CARD).mean(0) > 0.5  # as where a source lacks the first pack
    rares = [pools.rares_passed(_without(side, unseen), features) for side in sides]
    return [
        *shares,
        Check("pair_share_distance", NAN, distance, sum(share.se for share in shares) / np.sqrt(2 * np.pi)),
        Check(
            "pair_apn_rmse", NAN, rms((bot_apn - human_apn)[known]), rms(np.hypot(human_se, bot_se)[known])
        ),
        compare("rares_passed", rares),
        compare("best_cards_passed", list(late), list(taken)),
        compare("duplicates", [pools.duplicates(side.picks, features) for side in sides]),
    ]


def rails_check(humans: Drafts, bots: Drafts, bot: Bot, personalities: Floats, threads: int | None) -> Check:
    """The share of the humans' picks that the rails forbid, and of the bots' picks that they change."""
    railed = predict(bot, humans, threads=threads)
    is_barred = ((railed.scores == RULED_OUT) & (humans.packs == humans.picks[..., None])).any(
        2
    ) & humans.is_choice
    free = predict(replace(bot, tiers=None), bots, personalities, threads).probabilities
    changed = (free * (predict(bot, bots, personalities, threads).scores == RULED_OUT)).sum(
        (1, 2), dtype=float
    )
    human, human_se = _mean(is_barred.sum(1), humans.is_choice.sum(1), humans.weights)
    mean, se = _mean(changed, bots.is_choice.sum(1), bots.weights)
    return Check("picks_barred_by_rails", human, mean, float(np.hypot(human_se, se)))


def top_ten(tally: PickStats) -> Flags:
    order = np.argsort(np.where(tally.is_well_known, tally.apn, np.inf), kind="stable")
    return np.isin(np.arange(len(order)), order[:10]) & tally.is_well_known


def _without(drafts: Drafts, turns: Flags) -> Drafts:
    return replace(drafts, packs=np.where(turns[:, None], NO_CARD, drafts.packs)) if turns.any() else drafts


def _mean(values: Floats, counts: Floats, weights: Floats) -> tuple[float, float]:
    """Σ values / Σ counts, and its standard error with the draft as the unit."""
    if not (total := weights @ counts):
        return NAN, NAN
    mean = weights @ values / total
    return float(mean), float(np.linalg.norm(weights * (values - mean * counts)) / total)
