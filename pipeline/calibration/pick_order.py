"""The pick score: what a card is worth at the first pick of a draft, which is the order that drafters ask for."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import NO_CARD, Drafts, DraftShape, Flags, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import predict

# What each guess at a card's score is worth, in picks.
PICKS_OF_A_PRIOR = 20
PICKS_OF_CARD_FACTS = 2
PICKS_OF_THE_MEDIAN = 2


def first_pick_scores(bot: BotModel) -> Floats:
    """Score each card for a seat with no pool, in a pack of two copies of it, without the rails."""
    cards = np.arange(len(bot.features))
    shape = DraftShape()
    packs = np.full((len(cards), shape.turns, shape.pack_size), NO_CARD, np.int16)
    packs[:, 0, :2] = cards[:, None]
    drafts = Drafts(shape, packs[..., 0], packs, packs[..., 0] != NO_CARD, np.ones(len(cards)))
    return (
        predict(replace(bot, tiers=None), drafts, MEAN_PERSONALITY, threads=1).scores[:, 0, 0].astype(float)
    )


def towards_apn(scores: Floats, apn: Floats, shares: Floats) -> Floats:
    """Move each score this share of the way to the one that it would have if the scores were in the order of APN.

    A card with a share of 0, or with no APN, keeps its score and has no place in that order.
    """
    cards = np.flatnonzero((shares > 0) & ~np.isnan(apn))
    earliest_first = cards[np.lexsort((-scores[cards], apn[cards]))]
    in_order = scores.copy()
    in_order[earliest_first] = np.sort(scores[cards])[::-1]
    return scores + shares * (in_order - scores)


def pick_scores(scores: Floats, picks: Floats, has_prior: Flags) -> Floats:
    """Give (cards, lists) scores with 0 for the median card, shrunk towards 0 where the picks are few."""
    evidence = picks + np.where(has_prior, PICKS_OF_A_PRIOR, PICKS_OF_CARD_FACTS)
    share = evidence / (evidence + PICKS_OF_THE_MEDIAN)
    return (scores - np.median(scores, 0)) * share[:, None]
