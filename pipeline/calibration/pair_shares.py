"""Draws the bots' pair shares towards the humans', as far as that is cheap.

An all-bot pod plays each colour about as often as it is opened, so the shares can only be approached, and each
step makes the bot a worse predictor of humans. Preferences therefore move by `pull` times the gap that is left,
and the pull fades to nothing as calibration uses up its budget of log-loss.
"""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats, Pods
from pipeline.bots.model import Bot
from pipeline.bots.predict import predict
from pipeline.calibration.pools import pool_pairs
from pipeline.cards.card import PAIRS

FULL_PULL = 9.0  # preference for each unit of log(human share / bot share)
BUDGET = 0.0115  # log-loss a pick, over the fitted bot's: about 0.6 points of top-1
FADING = 0.007  # the last part of the budget, over which the pull fades
NOISE_ALLOWANCE = 3  # log-loss a card, in all: what the fit gained from noise, and loses to any other ratings
HALF_PULL_DRAFTS = 300  # with so few human drafts, their shares are half trusted
PADDING = 0.03  # keeps the ratio of two rare pairs near 1
SAMPLE = 2500  # the pods that shares are read from, and the drafts that the cost is


class PairPull:
    def __init__(self, fitted: Bot, drafts: Drafts, threads: int | None) -> None:
        self.fitted, self.sample, self.threads = fitted, drafts[:: -(-len(drafts) // SAMPLE)], threads
        self.shares = np.average(pool_pairs(drafts.picks, fitted.features), axis=0, weights=drafts.weights)
        self.trust = drafts.weights.sum() / (drafts.weights.sum() + HALF_PULL_DRAFTS)
        choices = max(drafts.weights @ drafts.is_choice.sum(1), 1)
        self.dearest = self._loss(fitted) + BUDGET + NOISE_ALLOWANCE * len(fitted.features) / choices

    def next_lean(self, bot: Bot, pods: Pods) -> Floats:
        """What to add to the fitted preferences next, given the pods that `bot` drafted."""
        picks, strategies = pods.first(SAMPLE).picks, bot.features.strategies
        shares = pool_pairs(picks.reshape(-1, picks.shape[2]), bot.features).mean(0)
        gap = dict(zip(PAIRS, np.log((self.shares + PADDING) / (shares + PADDING)), strict=True))
        slack = np.clip((self.dearest - self._loss(bot)) / FADING, 0, 1)
        wanted = FULL_PULL * self.trust * slack * np.array([gap.get(s.colors, 0.0) for s in strategies])
        lean = bot.ratings.preference - self.fitted.ratings.preference
        return lean + (wanted - lean) / (1 + FULL_PULL / 2)

    def _loss(self, bot: Bot) -> float:
        sample = self.sample
        losses = predict(replace(bot, tiers=None), sample, threads=self.threads).log_losses
        return float(sample.weights @ losses.sum(1) / max(sample.weights @ sample.is_choice.sum(1), 1))
