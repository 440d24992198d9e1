"""Finds drafts that no human would make: random picks, a mechanical rule, or a copy of another draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Flags, Floats
from pipeline.bots.features import MANY_COLORS, PAIR_STRATEGIES, features_of
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.model import DEFAULT_WEIGHTS, BotModel
from pipeline.bots.scorer import predict
from pipeline.calibration.fit import prior_for
from pipeline.cards.card import RARITIES, Card

SOFTENING = 0.5  # on the bot's scores, so that it stands for a weak drafter too
HUMAN_SLIPS = 0.1  # the share of picks that a human may make at random
RULE_SLIPS = 0.01  # and that a rule may, so that a keen rare-drafter is no machine
EVIDENCE = 5.0  # the log of the likelihood ratio by which a rule must beat the bot
LEAD_SHARE = 0.3  # of the median draft's lead over random picks. The weakest real drafts keep about as much.
LEAST_LEAD = 0.6  # that the median is taken to have, if the cards are known. Real sets have about 0.8.
FEWEST_CHOICES = 8  # in a draft. Fewer can follow a rule by chance.
SAMPLE = 1000  # the most drafts that the bot is fitted on
ENOUGH_DRAFTS = 200  # earlier ones, to fit it on
FAMILIAR_SHARE = 0.95  # of the picks, which must be of cards that those were offered
ROUNDS = 3
STEPS_A_ROUND = 2
LARGEST_STEP = 1.0  # in a rating
RATING_SD = 1.5  # about the guess from a card's facts
COPIED_TURNS = 4  # two drafts never open a round with so many equal packs and picks by chance
SMALLEST_PACK = 8  # for that to hold
DRAFTS_AT_ONCE = 2000


@dataclass(frozen=True)
class Screen:
    """A rough model of how humans draft a set, and the rules that a program might follow instead."""

    bot: BotModel
    rules: (
        Floats  # (rules, cards): each rule takes the card with the highest value. The first values all alike.
    )
    lead: float = 0.0  # in log-likelihood a pick, of the bot over random picks, in the median human draft

    @classmethod
    def for_cohort(cls, cohort: Drafts, earlier: Drafts, cards: Sequence[Card]) -> Self:
        """Fit to the drafts that passed earlier or, if those are few or saw other cards, to the cohort itself."""
        is_familiar = offered_in(earlier, len(cards))[cohort.picks[cohort.is_choice]]
        is_enough = len(earlier) >= ENOUGH_DRAFTS and is_familiar.sum() >= FAMILIAR_SHARE * len(is_familiar)
        return cls.fitted(earlier if is_enough else cohort, cards)

    @classmethod
    def fitted(cls, drafts: Drafts, cards: Sequence[Card]) -> Self:
        """Fit the ratings of day one's bot to a sample of the drafts, by Newton steps on each card apart.

        The first round leaves out only mechanical drafts, and each later one all that do not look human.
        """
        features = features_of(cards, (*PAIR_STRATEGIES, MANY_COLORS))
        guess = prior_for(features, DEFAULT_WEIGHTS, np.full(len(cards), np.nan)).mean
        screen = cls(guess, _rules(cards))
        sample = drafts[evenly_spaced(np.flatnonzero(drafts.is_choice.any(1)), SAMPLE)]
        least_lead = LEAST_LEAD * np.mean([card.is_known for card in cards])
        for round_ in range(ROUNDS):
            labels = screen.labels(sample)
            human = sample[labels == "" if round_ else labels != "mechanical"]
            if not len(human):
                break
            bot = screen.bot
            for _ in range(STEPS_A_ROUND):
                bot = _stepped(bot, guess, human)
            screen = replace(screen, bot=bot)
            leads = screen._as_human(human) - screen._by_rule(human)[:, 0]
            screen = replace(screen, lead=float(max(np.median(leads / human.is_choice.sum(1)), least_lead)))
        return screen

    def labels(self, drafts: Drafts, threads: int | None = 1) -> NDArray[np.object_]:
        """Label each draft "random" or "mechanical" if that explains its picks far better than the bot, or else "".

        A short draft gives too little evidence for either.
        """
        labels = np.full(len(drafts), "", object)

        def label(rows: slice) -> None:
            some = drafts[rows]
            choices = some.is_choice.sum(1)
            human = self._as_human(some)
            by_rule = self._by_rule(some)
            at_random = by_rule[:, 0]
            is_mechanical = by_rule[:, 1:].max(1) > np.maximum(human, at_random) + EVIDENCE
            is_random = at_random + LEAD_SHARE * self.lead * choices > human + EVIDENCE
            is_short = choices < FEWEST_CHOICES
            labels[rows] = np.select([is_short, is_mechanical, is_random], ["", "mechanical", "random"], "")

        in_threads(label, slices(len(drafts), DRAFTS_AT_ONCE), threads)
        return labels

    def _as_human(self, drafts: Drafts) -> Floats:
        """Give each draft's log-likelihood for a weak drafter, who may or may not keep to a pool's colours."""
        by_bot = np.zeros(len(drafts))
        by_rating = np.zeros(len(drafts))
        scores = predict(self.bot, drafts, threads=1).scores
        ratings = self.bot.ratings.rating.astype(np.float32)[drafts.packs]
        _human_log_likelihoods(drafts.packs, drafts.picks, drafts.is_choice, scores, by_bot)
        _human_log_likelihoods(drafts.packs, drafts.picks, drafts.is_choice, ratings, by_rating)
        return np.maximum(by_bot, by_rating)

    def _by_rule(self, drafts: Drafts) -> Floats:
        """Give each draft's log-likelihood under each rule."""
        totals = np.zeros((len(drafts), len(self.rules)))
        _rule_log_likelihoods(drafts.packs, drafts.picks, drafts.is_choice, self.rules, totals)
        return totals


def offered_in(drafts: Drafts, cards: int) -> Flags:
    """Tell which of so many cards were in any of the drafts' packs."""
    return np.bincount(drafts.packs[drafts.packs != NO_CARD], minlength=cards) > 0


def evenly_spaced(rows: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Sample at most so many of the rows, at even intervals."""
    return rows[np.linspace(0, len(rows), min(len(rows), most), endpoint=False, dtype=int)]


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
        earliest = _earliest_alike(drafts, rows, turns)
        is_copy = (earliest != rows) & is_new[rows]
        original[rows[is_copy]] = earliest[is_copy]
    return original


def _earliest_alike(drafts: Drafts, rows: NDArray[np.int64], turns: slice) -> NDArray[np.int64]:
    """Give, for each of the rows, the first of them that has the same packs and picks at these turns."""
    first: dict[bytes, int] = {}
    openings = (drafts.packs[row, turns].tobytes() + drafts.picks[row, turns].tobytes() for row in rows)
    return np.array(
        [first.setdefault(each, row) for each, row in zip(openings, rows.tolist(), strict=True)], int
    )


def _rules(cards: Sequence[Card]) -> Floats:
    """Value the cards all alike, and then by name, rarity and cost, each both ways."""
    name = np.unique([card.name for card in cards], return_inverse=True)[1]
    rarity = np.array([RARITIES.index(card.rarity) if card.rarity in RARITIES else 0 for card in cards])
    cost = np.array([card.mana_value for card in cards])
    return np.array([np.zeros(len(cards)), name, -name, rarity, -rarity, cost, -cost], float)


def _stepped(bot: BotModel, guess: BotModel, drafts: Drafts) -> BotModel:
    """Move each rating towards the value at which the bot takes the card as often as the drafts do."""
    cards = len(bot.features)
    is_offer = (drafts.packs != NO_CARD) & drafts.is_choice[..., None]
    offered = drafts.packs[is_offer]
    chances = predict(bot, drafts, threads=1).probabilities[is_offer]
    surplus = np.bincount(drafts.picks[drafts.is_choice], minlength=cards) - np.bincount(
        offered, chances, cards
    )
    gradient = surplus - (bot.ratings.rating - guess.ratings.rating) / RATING_SD**2
    curvature = np.bincount(offered, chances * (1 - chances), cards) + 1 / RATING_SD**2
    return bot.shifted(np.clip(gradient / curvature, -LARGEST_STEP, LARGEST_STEP))


@kernel
def _human_log_likelihoods(
    packs: Cards, picks: Cards, is_choice: Flags, scores: NDArray, totals: Floats
) -> None:
    """Add to `totals` each draft's log-likelihood for a drafter who follows the softened scores, with slips."""
    for draft, turn in np.ndindex(picks.shape):
        if not is_choice[draft, turn]:
            continue
        size = 0
        copies = 0
        all_odds = 0.0
        taken_odds = 0.0
        for card in packs[draft, turn]:
            if card == NO_CARD:
                break
            odds = np.exp(np.float32(SOFTENING) * (scores[draft, turn, size] - scores[draft, turn, 0]))
            is_taken = card == picks[draft, turn]
            size += 1
            copies += is_taken
            all_odds += odds
            taken_odds += odds * is_taken
        totals[draft] += np.log((1 - HUMAN_SLIPS) * taken_odds / all_odds + HUMAN_SLIPS * copies / size)


@kernel
def _rule_log_likelihoods(
    packs: Cards, picks: Cards, is_choice: Flags, rules: Floats, totals: Floats
) -> None:
    """Fill `totals` with each draft's log-likelihood under each rule. A rule shares a pick among its best cards.

    A rule is followed only until it falls below the first, since it can never recover.
    """
    for draft in range(len(picks)):
        at_random = 0.0
        for r in range(len(rules)):
            likelihood = 1.0
            for turn in range(picks.shape[1]):
                if not is_choice[draft, turn]:
                    continue
                pick = picks[draft, turn]
                size = 0
                copies = 0
                equal = 0
                higher = 0
                for card in packs[draft, turn]:
                    if card == NO_CARD:
                        break
                    size += 1
                    copies += card == pick
                    equal += rules[r, card] == rules[r, pick]
                    higher += rules[r, card] > rules[r, pick]
                likelihood *= copies * ((1 - RULE_SLIPS) * (higher == 0) / equal + RULE_SLIPS / size)
                if likelihood < at_random:
                    break
            if r == 0:
                at_random = likelihood
            totals[draft, r] = np.log(max(likelihood, 1e-300))
