"""Finds batches of new drafts that push a card, or a kind of card, further than a change of mind would.

A *shift* is what must be added to the log-odds of taking a card, or any card of a kind, to explain some drafts. A batch
is *steered* if its shift differs from the earlier drafts' by more than a tolerance, beyond doubt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logit

from pipeline.bots.drafts import NO_CARD, Drafts, Flags, Floats
from pipeline.bots.model import BotModel
from pipeline.bots.scorer import Prediction, predict
from pipeline.calibration.accuracy import on_cards
from pipeline.calibration.screening import SAMPLE, evenly_spaced, offered_in
from pipeline.cards.card import COLORS, Card

FEWEST_DRAFTS = 10  # in a batch
FEWEST_EARLIER = 100  # fewer can be one drafter's, whose habits are no measure of the others'
CARD_TOLERANCE = 1.0  # in log-odds, when the other cards have not moved
WIDENINGS = np.arange(0, 2.3, 0.25)  # of that, when they have. A whole season can need the last.
COMMON_SHARE = 0.1  # of the cards: a change that so many of them show is a change in drafting
CHANCE_EVIDENCE = 1.5  # a log-likelihood ratio that about as many reach by chance
WIDENING_A_CHANGE = 3.0  # since the card that moves most moves much further than those
LARGEST_SURPRISE = (
    0.5  # more log-loss a pick. A season adds about 0.15, and the weaker half of drafters 0.35.
)
KIND_TOLERANCE = 0.75
OPENING_TOLERANCE = 0.5  # for a colour in a draft's first picks
DRAFTERS_TOLERANCE = 3.0  # more, over the root of the number of drafts, for a few drafters' own tastes
EVIDENCE = 6.5  # log-likelihood ratios against a shift within the tolerance, summed beyond CHANCE_EVIDENCE
CLEARING_EVIDENCE = 3.0  # by which a part of a steered batch must side with the earlier drafts, to stay
# From a strong drafter to a weak one: a scale on the scores, and a share of random picks
SKILLS = ((1.2, 0.002), (0.9, 0.005), (0.65, 0.02), (0.45, 0.1))
SHIFTS = np.arange(-12, 12.1, 0.125)
LOG_ODDS = np.arange(-10, 10.1, 0.25)  # to which the chances are rounded
COLOR_NAMES = ("white", "blue", "black", "red", "green")
CARD_TYPES = ("Creature", "Instant", "Sorcery", "Artifact", "Enchantment", "Land")
OPENING_TURNS = 5  # in which a colour is forced, before the pool explains it
SUBJECTS_NAMED = 3
CERTAIN = 1 - 1e-5  # the chance of a subject when the pack holds nothing else

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Subjects:
    """What drafts can push: each card, and then each kind of card."""

    names: tuple[str, ...]
    members: Flags  # (cards, subjects)
    is_opening: Flags  # whether only a draft's first turns count

    @classmethod
    def of(cls, cards: Sequence[Card]) -> Self:
        kinds = {
            "rares and mythics": [card.is_rare for card in cards],
            "mythics": [card.rarity == "mythic" for card in cards],
            "uncommons": [card.rarity == "uncommon" for card in cards],
            "commons": [card.rarity == "common" for card in cards],
            "multicoloured cards": [len(card.colors) > 1 for card in cards],
            "spells that cost two or less": [card.mana_value <= 2 and not card.is_land for card in cards],
            "spells that cost five or more": [card.mana_value >= 5 for card in cards],
        }
        for color, name in zip(COLORS, COLOR_NAMES, strict=True):
            kinds[f"{name} cards"] = [color in card.colors for card in cards]
        for card_type in CARD_TYPES:
            kinds[f"{card_type.lower()} cards"] = [card_type in card.front_type for card in cards]
        openings = {f"{name} cards in the first picks": kinds[f"{name} cards"] for name in COLOR_NAMES}
        names = (*(card.name for card in cards), *kinds, *openings)
        members = np.column_stack([np.eye(len(cards), dtype=bool), *kinds.values(), *openings.values()])
        return cls(names, members, np.arange(len(names)) >= len(names) - len(openings))

    @property
    def is_kind(self) -> Flags:
        return np.arange(len(self.names)) >= len(self.members)


@dataclass(frozen=True)
class Shifts:
    """What some drafts say of each subject's shift."""

    log_likelihood: Floats  # (subjects, SHIFTS)
    offered: Floats  # the picks at which the subject could be taken or passed
    taken: Floats
    drafts: int
    log_loss: float  # the bot's, a pick

    @classmethod
    def of(cls, drafts: Drafts, bot: BotModel, subjects: Subjects) -> Self:
        """Count each subject's offers by the chance that the bot gave it, in a sample of the drafts."""
        drafts = drafts[evenly_spaced(np.arange(len(drafts)), SAMPLE)]
        is_offer = drafts.packs[drafts.is_choice] != NO_CARD
        choices = np.nonzero(is_offer)[0]
        cards = drafts.packs[drafts.is_choice][is_offer]
        prediction = predict(bot, drafts, threads=1)
        chances = _chances(prediction)[drafts.is_choice][is_offer]
        by_card = sparse.csr_array((chances, (choices, cards)), (len(is_offer), len(subjects.members)))
        offers = (by_card @ sparse.csr_array(subjects.members, dtype=float)).tocoo()
        is_late = np.nonzero(drafts.is_choice)[1][offers.row] >= OPENING_TURNS
        is_open = (offers.data < CERTAIN) & ~(subjects.is_opening[offers.col] & is_late)
        subject = offers.col[is_open]
        is_taken = subjects.members[drafts.picks[drafts.is_choice][offers.row[is_open]], subject]
        steps = (logit(offers.data[is_open]) - LOG_ODDS[0]) / (LOG_ODDS[1] - LOG_ODDS[0])
        level = np.clip(steps.round().astype(int), 0, len(LOG_ODDS) - 1)
        counts = np.bincount(subject * len(LOG_ODDS) + level, minlength=len(subjects.names) * len(LOG_ODDS))
        counts = counts.reshape(-1, len(LOG_ODDS))
        taken = np.bincount(subject, is_taken, len(subjects.names)).astype(float)
        log_likelihood: Floats = np.outer(taken, SHIFTS) - counts @ np.logaddexp(
            0, LOG_ODDS[:, None] + SHIFTS
        )
        log_likelihood -= log_likelihood.max(1, keepdims=True)
        log_loss = prediction.log_losses.sum() / max(len(is_offer), 1)
        return cls(log_likelihood, counts.sum(1), taken, len(drafts), log_loss)

    @property
    def likeliest(self) -> NDArray[np.int64]:
        """Give each subject's likeliest shift, as an index into SHIFTS."""
        return self.log_likelihood.argmax(1)

    @property
    def share_taken(self) -> Floats:
        return self.taken / np.maximum(self.offered, 1)

    def evidence_against(self, earlier: "Shifts", subjects: Subjects) -> Floats:
        """Give, for each subject, the log of the likelihood ratio against the two shifts being within the tolerance."""
        card_tolerance = CARD_TOLERANCE + self._widening(earlier, subjects)
        kind_tolerance = np.where(subjects.is_opening, OPENING_TOLERANCE, KIND_TOLERANCE)
        for_tastes = DRAFTERS_TOLERANCE / np.sqrt(min(self.drafts, earlier.drafts))
        return self._beyond(earlier, np.where(subjects.is_kind, kind_tolerance, card_tolerance) + for_tastes)

    def _widening(self, earlier: "Shifts", subjects: Subjects) -> float:
        """Give how much further a card may move because many have, unless the drafts are also far less predictable."""
        is_card = ~subjects.is_kind & (self.offered > 0) & (earlier.offered > 0)
        is_surprising = self.log_loss - earlier.log_loss > LARGEST_SURPRISE
        widenings = WIDENINGS[:2] if is_surprising else WIDENINGS
        for widening in widenings:
            has_changed = self._beyond(earlier, widening / WIDENING_A_CHANGE) > CHANCE_EVIDENCE
            if has_changed[is_card].sum() <= COMMON_SHARE * is_card.sum():
                break
        return widening

    def _beyond(self, earlier: "Shifts", tolerance: Floats) -> Floats:
        """Give the evidence that each subject's two shifts are further apart than this."""
        steps = np.round(np.reshape(tolerance, (-1, 1)) / (SHIFTS[1] - SHIFTS[0])).astype(int)
        # A log-likelihood is concave, so its best within an interval is at the point nearest to its peak.
        places = np.arange(len(SHIFTS))
        nearest = np.clip(earlier.likeliest[:, None], places - steps, places + steps)
        joint = self.log_likelihood + np.take_along_axis(earlier.log_likelihood, nearest, 1)
        return -joint.max(1)


def steered(
    new: Drafts, files: NDArray, days: Floats, earlier: Drafts, bot: BotModel, cards: Sequence[Card]
) -> NDArray[np.object_]:
    """Say what each new draft's batch pushed, if it is steered, and give "" for the other drafts.

    The batches are all the new drafts, those of each file, and those of each day. Of a steered batch, a file's
    drafts of one day stay if they clearly side with the earlier drafts.
    """
    causes = np.full(len(new), "", object)
    if len(new) < FEWEST_DRAFTS or len(earlier) < FEWEST_EARLIER:
        return causes
    new = _among_familiar_cards(new, earlier, cards)
    subjects = Subjects.of(cards)
    usual = Shifts.of(earlier, bot, subjects)
    file = np.unique(files, return_inverse=True)[1]
    day = np.unique(np.floor(days), return_inverse=True)[1]
    part = file * len(new) + day
    for batch in _batches(file, day, part):
        rows = batch[causes[batch] == ""]
        while len(rows) >= FEWEST_DRAFTS:
            out = _steering_rows(new, rows, part, usual, bot, subjects)
            if not len(out):
                break
            causes[out] = _cause(Shifts.of(new[out], bot, subjects), usual, subjects)
            rows = np.setdiff1d(rows, out)
    return causes


def _steering_rows(
    new: Drafts, batch: Rows, part: Rows, usual: Shifts, bot: BotModel, subjects: Subjects
) -> Rows:
    """Give the rows of a batch that share its strongest push, or none if it has no push beyond doubt."""
    shifts = Shifts.of(new[batch], bot, subjects)
    evidence = shifts.evidence_against(usual, subjects)
    if np.maximum(evidence - CHANCE_EVIDENCE, 0).sum() < EVIDENCE:
        return batch[:0]
    pushed = evidence.argmax()
    cleared = [batch[:0]]
    for rows in _split(batch, part):
        log_likelihood = Shifts.of(new[rows], bot, subjects).log_likelihood[pushed]
        for_earlier = log_likelihood[usual.likeliest[pushed]] - log_likelihood[shifts.likeliest[pushed]]
        if for_earlier > CLEARING_EVIDENCE:
            cleared.append(rows)
    return np.setdiff1d(batch, np.concatenate(cleared))


def _among_familiar_cards(new: Drafts, earlier: Drafts, cards: Sequence[Card]) -> Drafts:
    """Take the cards that the earlier drafts never saw out of the packs. They stay in the pools."""
    familiar = {card.name for card in compress(cards, offered_in(earlier, len(cards)))}
    return replace(on_cards(new, cards, cards, familiar), picks=new.picks)


def _batches(file: Rows, day: Rows, part: Rows) -> Iterator[Rows]:
    """Yield the rows of each different batch. Files that are too small to be judged alone count as one."""
    rows = np.arange(len(file))
    pooled_file = np.where(np.bincount(file)[file] < FEWEST_DRAFTS, -1, file)
    seen = set[bytes]()
    for keys in (np.zeros_like(rows), pooled_file, day, part):
        for batch in _split(rows, keys):
            if batch.tobytes() not in seen:
                seen.add(batch.tobytes())
                yield batch


def _split(rows: Rows, keys: Rows) -> list[Rows]:
    """Group the rows by their keys."""
    ordered = rows[np.argsort(keys[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(keys[ordered])) + 1)


def _chances(prediction: Prediction) -> NDArray[np.float32]:
    """Give each card's chance of being taken, at the skill that best explains its draft."""
    drafts = prediction.drafts
    scores = prediction.scores
    is_card = drafts.packs != NO_CARD
    at_random = is_card / np.maximum(is_card.sum(2, keepdims=True, dtype=np.float32), 1)
    is_taken = drafts.packs == drafts.picks[..., None]
    best = np.zeros_like(scores)
    highest = np.full(len(drafts), -np.inf)
    for scale, slips in SKILLS:
        scaled = replace(prediction, scores=np.where(is_card, scale * scores, scores))
        chances = (1 - slips) * scaled.probabilities + slips * at_random
        of_picks = np.where(drafts.is_choice, (chances * is_taken).sum(2), 1)
        log_likelihood = np.log(of_picks).sum(1)
        is_better = log_likelihood > highest
        best[is_better] = chances[is_better]
        highest[is_better] = log_likelihood[is_better]
    return best


def _cause(shifts: Shifts, usual: Shifts, subjects: Subjects) -> str:
    """Say how often the drafts took the subjects that they pushed most, beside how often the earlier drafts did."""
    evidence = shifts.evidence_against(usual, subjects)
    ranked = np.argsort(-evidence, kind="stable")
    pushed = ranked[: max(np.count_nonzero(evidence >= min(EVIDENCE, evidence.max() / 2)), 1)]
    return "; ".join(
        f"{subjects.names[subject]} {shifts.share_taken[subject]:.0%} of the times offered, "
        f"against {usual.share_taken[subject]:.0%} before"
        for subject in pushed[:SUBJECTS_NAMED]
    )
