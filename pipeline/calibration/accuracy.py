"""How well a bot predicts human picks: those held out, and those that have arrived since it was fitted."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.scorer import predict
from pipeline.calibration.pick_stats import PickStats, apn_error
from pipeline.cards.card import Card

MOST_DRAFTS = 20_000  # that are scored


@dataclass(frozen=True)
class Accuracy:
    """Totals for each draft, so that errors can be taken by draft and two bots can be paired."""

    choices: Floats  # forced last picks included
    hits: Floats  # choices where the bot's best card, rails on, was the human's
    log_loss: Floats
    weights: Floats | None = None

    @property
    def top1(self) -> float:
        return mean_by_draft(self.hits, self.choices, self.weights)[0]

    @property
    def top1_se(self) -> float:
        return mean_by_draft(self.hits, self.choices, self.weights)[1]

    @property
    def mean_log_loss(self) -> float:
        return mean_by_draft(self.log_loss, self.choices, self.weights)[0]


def accuracy(bot: BotModel, drafts: Drafts, threads: int | None = None) -> Accuracy:
    """Score a bot on human drafts. It has the mean personality, and learns each drafter's tastes as it goes."""
    is_hit = hits(predict(bot, drafts, threads=threads).best_cards, drafts)
    choices = drafts.is_choice.sum(1, dtype=float)
    return Accuracy(choices, is_hit.sum(1, dtype=float), log_losses(bot, drafts, threads))


def log_losses(bot: BotModel, drafts: Drafts, threads: int | None = None) -> Floats:
    """Sum the log-loss of each draft's picks. The rails are off, since a human can take a card that they bar."""
    return predict(replace(bot, tiers=None), drafts, threads=threads).log_losses.sum(1)


def on_cards(
    drafts: Drafts, cards: Sequence[Card], other_cards: Sequence[Card], only: Collection[str] | None = None
) -> Drafts:
    """Renumber drafts for another card list. A card that it lacks, or that is not in `only`, leaves the draft."""
    by_name = {card.name: c for c, card in enumerate(other_cards) if only is None or card.name in only}
    index = np.array([*(by_name.get(card.name, NO_CARD) for card in cards), NO_CARD], np.int16)
    picks = index[drafts.picks]
    packs = index[drafts.packs]
    if (index[:-1] == NO_CARD).any():
        packs.view(np.uint16).sort(axis=2)  # NO_CARD is then the greatest
    return replace(drafts, picks=picks, packs=packs, is_choice=drafts.is_choice & (picks != NO_CARD))


def hits(wanted: Cards, drafts: Drafts) -> np.ndarray:
    """Mark the humans' choices at which the card wanted is the one that they took."""
    return (wanted == drafts.picks) & drafts.is_choice


def top1(wanted: Cards, drafts: Drafts, turns: slice = slice(None)) -> float:
    """Give the share of the humans' choices at these turns that are hits, forced last picks included."""
    return mean_by_draft(hits(wanted, drafts)[:, turns].sum(1), drafts.is_choice[:, turns].sum(1))[0]


def mean_by_draft(values: Floats, counts: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """Give Σ values / Σ counts and its standard error, with the draft as the unit. Both are NaN with no counts."""
    weights = np.ones(len(counts)) if weights is None else weights
    total = weights @ counts
    if not total:
        return float("nan"), float("nan")
    mean = weights @ values / total
    return float(mean), float(np.linalg.norm(weights * (values - mean * counts)) / total)


@dataclass(frozen=True)
class Forward:
    drafts: int
    top1: float
    top1_se: float
    log_loss: float
    apn_rmse: float  # surplus aside; NaN if no card was taken often enough


def fingerprints(draft_ids: Iterable[str]) -> NDArray[np.uint64]:
    """Hash draft ids, so that a run can keep a list of all its drafts in little space."""
    return np.frombuffer(b"".join(hashlib.sha256(each.encode()).digest()[:8] for each in draft_ids), "<u8")


def forward(bot: BotModel, bot_apn: Floats, drafts: Drafts, threads: int | None = None) -> Forward:
    """Score a bot, and the APN of its pods, on drafts that it has not seen."""
    scored = accuracy(bot, drafts[:: -(-len(drafts) // MOST_DRAFTS)], threads)
    humans = PickStats.of_drafts(drafts, len(bot_apn))
    error = apn_error(bot_apn, humans, humans.is_well_known, humans.times_picked)
    return Forward(len(drafts), scored.top1, scored.top1_se, scored.mean_log_loss, error)
