"""Statistics of whole drafts, computed the same way for humans and for bots."""

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Flags, Floats
from pipeline.bots.features import Castability, Features
from pipeline.calibration.pick_stats import ratio
from pipeline.cards.card import PAIRS

LATE_FOR_A_BOMB = 4  # a top-ten card taken at this pick or later counts as passed


def _of(per_card: np.ndarray, cards: Cards) -> np.ndarray:
    """`per_card[cards]`, with 0 for NO_CARD."""
    return np.concatenate([per_card, np.zeros_like(per_card[:1])])[cards]


def castable_counts(picks: Cards, features: Features) -> Floats:
    """(pools, pairs): coloured spells castable in each pair."""
    is_castable = (features.reach[:, : len(PAIRS)] == Castability.ON) & features.is_colored_spell[:, None]
    return _of(is_castable, picks).sum(1, dtype=np.int16).astype(float)


def pool_pairs(picks: Cards, features: Features) -> Floats:
    """(pools, pairs): each pool's pair, with ties split."""
    counts = castable_counts(picks, features)
    is_best = counts == counts.max(1, keepdims=True)
    return is_best / is_best.sum(1, keepdims=True)


def rares_passed(drafts: Drafts, features: Features) -> Floats:
    """Rares and mythics left in the pack after each pick, summed over each draft."""
    shape = drafts.shape
    ends_a_pick = np.arange(1, shape.turns + 1) % shape.cards_per_round % shape.cards_per_pick == 0
    left = _of(features.is_rare, drafts.packs).sum(2) - _of(features.is_rare, drafts.picks)
    return (np.maximum(left, 0) * ends_a_pick).sum(1).astype(float)


def duplicates(picks: Cards, features: Features) -> Floats:
    """Picks less distinct names, basic lands aside."""
    pools = np.sort(np.where(_of(features.is_basic, picks), NO_CARD, picks), axis=1)
    return ((pools[:, 1:] == pools[:, :-1]) & (pools[:, 1:] != NO_CARD)).sum(1).astype(float)


def best_cards_taken(drafts: Drafts, is_top: Flags) -> tuple[Floats, Floats]:
    """For each draft, the top cards that it took late, and all that it took."""
    took = _of(is_top, drafts.picks)
    return (took & (drafts.shape.pick_numbers >= LATE_FOR_A_BOMB)).sum(1), took.sum(1)


def apn_by_pair(drafts: Drafts, features: Features, commitment: float) -> tuple[Floats, Floats, Floats]:
    """(cards, pairs) thrice: picks, APN and its error in the last pack of pools that ended committed."""
    counts = castable_counts(drafts.picks, features)
    spells = _of(features.is_colored_spell, drafts.picks).sum(1)
    weights = drafts.weights * (counts.max(1) >= commitment * np.maximum(spells, 1))
    last = slice(-drafts.shape.cards_per_round, None)
    cells = ((drafts.picks[:, last].astype(int) + 1) * len(PAIRS) + counts.argmax(1)[:, None]).ravel()
    n, total, squares = (
        np.bincount(
            cells,
            np.outer(weights, drafts.shape.pick_numbers[last] ** power).ravel(),
            (len(features) + 1) * len(PAIRS),
        )
        .astype(float)
        .reshape(-1, len(PAIRS))[1:]
        for power in range(3)
    )
    apn = ratio(total, n)
    return n, apn, np.sqrt(ratio(np.maximum(ratio(squares, n) - apn**2, 0), n))
