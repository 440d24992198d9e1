"""What the loop aims at in each pod, and how far the bots are from it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Boosters, Drafts, Flags, Floats, Pods
from pipeline.bots.model import BotModel
from pipeline.calibration.accuracy import log_losses, mean_by_draft
from pipeline.calibration.convergence import Gap
from pipeline.calibration.pick_stats import WELL_KNOWN, PickNumbers, PickStats
from pipeline.calibration.pools import LATE_FOR_A_BOMB, pool_pairs
from pipeline.cards.card import PAIRS

BEST_CARDS_GAIN = 0.4  # picks of ALSA for each unit of log(human share / bot share)
LONGEST_SHIFT = 0.06
FEWEST_LATE = 10  # late picks of the best cards, to aim at their share

PAIR_GAIN = 9.0  # preference for each unit of log(human share / bot share)
LOG_LOSS_BUDGET = 0.0115  # a pick, over the fitted bot's: about 0.6 points of top-1
FADING = 0.007  # the last part of the budget, over which the gain fades
NOISE_ALLOWANCE = 3  # log-loss a card, in all: what the fit gained from noise, and loses to any other ratings
HALF_TRUST_DRAFTS = 300  # with so few human drafts, their pair shares are half trusted
SHARE_PADDING = 0.03  # keeps the ratio of two rare pairs near 1
PAIR_SAMPLE = 2500  # the pods that pair shares are read from, and the drafts that their cost is


def apn_gap(bots: PickStats, humans: PickNumbers, human_apn: Floats, groups: NDArray[np.int64]) -> Gap:
    """Compare an all-bot pod's APN with the reachable form of `human_apn`."""
    last = bots.shape.picks_per_round
    target = reachable(human_apn, bots.times_picked, bots.taken @ bots.pick_numbers, groups, last)
    return Gap(bots.apn, target, bots.apn_se, (1, last), humans.is_well_known)


def alsa_gap(seat: PickStats, humans: PickNumbers, human_alsa: Floats) -> Gap:
    """Compare the ALSA of one seat in a pod with `human_alsa`.

    The cards in view are as many whatever the others take, so a gap that all cards share is left out, as a surplus is.
    """
    picks = seat.shape.picks_per_round
    seats = seat.shape.pod_size
    if_never_taken = picks - (min(seats, picks) - 1) / 2
    room = (human_alsa - 1) * (if_never_taken - human_alsa)
    shared = np.nansum(seat.times_seen * (human_alsa - seat.alsa)) / max(
        np.nansum(seat.times_seen * room), 1e-9
    )
    target = np.clip(human_alsa - shared * room, 1, if_never_taken)
    return Gap(seat.alsa, target, seat.alsa_se, (1, if_never_taken), humans.is_well_known)


def with_best_cards(gap: Gap, pod: PickStats, humans: PickStats, is_top_ten: Flags) -> Gap:
    """Shift the top ten's ALSA targets together, so that they reach a seat late as often as they did the humans.

    That is what a player notices, and a hundredth of a pick in their ALSA changes it by a twentieth. It is so rare
    that all the pod's seats are counted, whose shares are within the noise of the cohort seat's.
    """
    bots = pod.taken[is_top_ten].sum(0)
    logged = humans.taken[is_top_ten].sum(0)
    late = slice(LATE_FOR_A_BOMB - 1, None)
    if min(bots[late].sum(), logged[late].sum()) < FEWEST_LATE:
        return gap
    wanted = BEST_CARDS_GAIN * np.log(logged[late].sum() / logged.sum() * bots.sum() / bots[late].sum())
    shift = np.clip(wanted - np.nanmean((gap.target - gap.bot)[is_top_ten]), -LONGEST_SHIFT, LONGEST_SHIFT)
    return replace(gap, target=gap.target + shift * is_top_ten)


def shrunk(human: Floats, count: Floats, model: Floats) -> Floats:
    """Blend the humans' figure with the model's for a card that they met under WELL_KNOWN times."""
    trust = np.minimum(count / WELL_KNOWN, 1)
    blend = trust * np.nan_to_num(human) + (1 - trust) * model
    return np.where(np.isnan(model), human, blend)


def pack_groups(boosters: Boosters, cards: int) -> NDArray[np.int64]:
    """Label the cards that are opened together alike. A mixed draft has one label a set."""
    opened = np.array(
        [np.bincount(packs.ravel(), minlength=cards) / packs.size for packs in boosters.by_round]
    )
    overlap = np.minimum(opened[:, None], opened[None, :]).sum(2)
    first_alike = (overlap > 0.3).argmax(1)
    return first_alike[opened.argmax(0)]


def reachable(
    apn: Floats, times_taken: Floats, total: Floats, groups: NDArray[np.int64], last: int
) -> Floats:
    """Give the APNs that a pod can have: `apn`, less its surplus.

    Bots take every card, so within a group their pick numbers have a fixed sum, that of `total`. Humans who
    sat among other drafters obey no such law. The excess is shared out in proportion to (APN − 1)(last − APN),
    which leaves the cards that are always first or always last where they are.
    """
    room = (apn - 1) * (last - apn)
    is_counted = ~np.isnan(apn) & (times_taken > 0)

    def group_sums(values: Floats) -> Floats:
        return np.bincount(groups, np.where(is_counted, values, 0)).astype(float)

    rate = group_sums(times_taken * apn - total) / np.maximum(group_sums(times_taken * room), 1e-9)
    return np.clip(apn - rate[groups] * room, 1, last)


def pair_shares(pods: Pods, bot: BotModel) -> Floats:
    """Give the share of the pods' pools that end in each pair."""
    return pool_pairs(pods.first(PAIR_SAMPLE).picks.reshape(-1, pods.shape.turns), bot.features).mean(0)


def share_distance(one: Floats, other: Floats) -> float:
    """Give the total variation between two sets of shares."""
    return float(np.abs(one - other).sum() / 2)


class PairShareAdjuster:
    """Moves the bots' pair shares towards the humans', as far as that is cheap.

    An all-bot pod plays each colour about as often as it is opened, so the shares can only be approached, and
    each step makes the bot a worse predictor of humans. Preferences therefore move in proportion to the gap
    that is left, with a gain that fades to nothing as calibration uses up its budget of log-loss.
    """

    def __init__(self, fitted: BotModel, drafts: Drafts, threads: int | None) -> None:
        self.fitted = fitted
        self.sample = drafts[:: -(-len(drafts) // PAIR_SAMPLE)]
        self.threads = threads
        self.human_shares = np.average(pool_pairs(drafts.picks, fitted.features), 0, drafts.weights)
        self.trust = drafts.weights.sum() / (drafts.weights.sum() + HALF_TRUST_DRAFTS)
        self.max_log_loss = self._log_loss(fitted) + LOG_LOSS_BUDGET + overfit_allowance(fitted, drafts)

    def step(self, bot: BotModel, shares: Floats) -> Floats:
        """Give the change in `bot`'s preferences, from the pair shares that it drafted."""
        ratios = (self.human_shares + SHARE_PADDING) / (shares + SHARE_PADDING)
        gap = dict(zip(PAIRS, np.log(ratios), strict=True))
        gain = PAIR_GAIN * self.trust * np.clip((self.max_log_loss - self._log_loss(bot)) / FADING, 0, 1)
        wanted = gain * np.array([gap.get(strategy.colors, 0.0) for strategy in bot.features.strategies])
        return (self.fitted.ratings.preference + wanted - bot.ratings.preference) / (1 + PAIR_GAIN / 2)

    def _log_loss(self, bot: BotModel) -> float:
        sample = self.sample
        losses = log_losses(bot, sample, self.threads)
        return float(np.nan_to_num(mean_by_draft(losses, sample.is_choice.sum(1), sample.weights)[0]))


def overfit_allowance(bot: BotModel, training: Drafts) -> float:
    """Give the log-loss a pick by which a bot may beat any other on its own training drafts, by noise alone."""
    return float(NOISE_ALLOWANCE * len(bot.features) / max(training.weights @ training.is_choice.sum(1), 1))
