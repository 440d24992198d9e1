"""Finds drafts that no human would make: random picks, a mechanical rule, or a copy of another draft."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats
from pipeline.bots.model import Bot
from pipeline.bots.scorer import predict
from pipeline.calibration.accuracy import on_cards
from pipeline.cards.card import RARITIES, Card

SOFTENING = 0.5  # on the bot's scores, so that it stands for a weak drafter too
HUMAN_SLIPS = 0.1  # the share of picks that a human may make at random
RULE_SLIPS = 0.01  # and that a rule may, so that a keen rare-drafter is no machine
EVIDENCE = 3.0  # the log of the likelihood ratio by which a rule must beat the bot
LEAD_A_PICK = (
    0.06  # less this for each pick: under the bot, weak real drafters lead chance by some 0.25 a pick
)
WELL_FITTED = 200  # drafts. A bot that was fitted on fewer is trusted less to know a human.
COPIED_TURNS = 4  # two drafts never open a round with so many equal packs and picks by chance
SMALLEST_PACK = 8  # for that to hold
DRAFTS_AT_ONCE = 5000


def unhuman(
    drafts: Drafts,
    cards: Sequence[Card],
    bot: Bot,
    bot_cards: Sequence[Card],
    fitted_on: int,
    threads: int | None = None,
) -> NDArray[np.object_]:
    """Label each draft "random" or "mechanical" if that explains its picks far better than the bot, or else "".

    The bot was `fitted_on` so many drafts.
    Cards that it does not know are left out, so a short or unfamiliar draft gives too little evidence.
    """
    rarity = np.array([RARITIES.index(card.rarity) if card.rarity in RARITIES else 0 for card in bot_cards])
    by_name = np.arange(len(bot_cards), dtype=float)
    cost = np.array([card.mana_value for card in bot_cards])
    rules = [np.zeros(len(cost)), *(sign * key for key in (by_name, rarity, cost) for sign in (1, -1))]
    lead = LEAD_A_PICK * min(fitted_on / WELL_FITTED, 1)
    labels = np.full(len(drafts), "", object)
    for start in range(0, len(drafts), DRAFTS_AT_ONCE):
        rows = slice(start, start + DRAFTS_AT_ONCE)
        some = on_cards(drafts[rows], cards, bot_cards)
        scores = predict(replace(bot, tiers=None), some, threads=threads).scores
        human = _log_likelihood(some, softmax(SOFTENING * scores, axis=2), HUMAN_SLIPS)
        at_random, *by_rule = (
            _log_likelihood(some, _chances_under(rule, some), RULE_SLIPS) for rule in rules
        )
        is_mechanical = np.max(by_rule, axis=0) > np.maximum(human, at_random) + EVIDENCE
        is_random = at_random > human + np.maximum(EVIDENCE - lead * some.is_choice.sum(1), 0)
        labels[rows] = np.select([is_mechanical, is_random], ["mechanical", "random"], "")
    return labels


def originals(drafts: Drafts, is_new: Flags) -> NDArray[np.int64]:
    """Give, for each new draft that opens a round just as another does, that one's row; and -1 for the rest.

    An older draft is the original, and among new ones the first.
    """
    shape = drafts.shape
    original = np.full(len(drafts), -1)
    if shape.pack_size < SMALLEST_PACK or shape.cards_per_round < COPIED_TURNS:
        return original
    order = np.argsort(is_new, kind="stable")
    for start in range(0, shape.turns, shape.cards_per_round):
        turns = slice(start + 1, start + 1 + COPIED_TURNS)  # some sources lack a draft's first pack
        rows = order[(drafts.packs[order, turns, 0] != NO_CARD).all(1)]
        openings = np.concatenate([drafts.packs[rows, turns], drafts.picks[rows, turns, None]], axis=2)
        first: dict[bytes, int] = {}
        earliest = np.array(
            [first.setdefault(each.tobytes(), row) for each, row in zip(openings, rows, strict=True)], int
        )
        is_copy = (earliest != rows) & is_new[rows]
        original[rows[is_copy]] = earliest[is_copy]
    return original


def _chances_under(rule: NDArray, drafts: Drafts) -> Floats:
    """Share each pick among the cards in the pack that the rule puts highest."""
    values = np.append(rule, -np.inf).astype(np.float32)[drafts.packs]
    is_best = values == values.max(2, keepdims=True)
    return is_best / is_best.sum(2, keepdims=True, dtype=np.float32)


def _log_likelihood(drafts: Drafts, chances: Floats, slips: float) -> Floats:
    is_taken = drafts.packs == drafts.picks[..., None]
    at_random = is_taken.sum(2) / np.maximum((drafts.packs != NO_CARD).sum(2), 1)
    chance = (1 - slips) * (chances * is_taken).sum(2) + slips * at_random
    return np.log(chance, out=np.zeros(chance.shape), where=drafts.is_choice).sum(1)
