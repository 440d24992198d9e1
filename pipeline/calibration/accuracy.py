"""How well a bot predicts human picks."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.bots.model import Bot
from pipeline.bots.predict import predict


@dataclass(frozen=True)
class Accuracy:
    """Totals for each draft, so that errors can be taken by draft and two bots can be paired."""

    choices: Floats  # forced last picks included
    hits: Floats  # choices where the bot's best card, rails on, was the human's
    log_loss: Floats  # rails off, since a human can take a card that they bar

    @property
    def top1(self) -> float:
        return float(self.hits.sum() / self.choices.sum()) if self.choices.any() else float("nan")

    @property
    def top1_se(self) -> float:
        return float(np.linalg.norm(self.hits - self.top1 * self.choices) / (self.choices.sum() or np.nan))

    @property
    def mean_log_loss(self) -> float:
        return float(self.log_loss.sum() / self.choices.sum()) if self.choices.any() else float("nan")


def accuracy(bot: Bot, drafts: Drafts, threads: int | None = None) -> Accuracy:
    """For the mean personality."""
    is_hit = predict(bot, drafts, threads=threads).best_cards == drafts.picks
    log_losses = predict(replace(bot, tiers=None), drafts, threads=threads).log_losses
    return Accuracy(
        drafts.is_choice.sum(1, dtype=float),
        (is_hit & drafts.is_choice).sum(1, dtype=float),
        log_losses.sum(1),
    )
