"""Statistics of whole drafts, computed the same way for humans and for bots."""

import numpy as np

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, DraftShape, Flags, Floats
from pipeline.bots.features import Features, Reach
from pipeline.bots.kernels import slices
from pipeline.calibration.pick_stats import PickStats, pick_error, ratio
from pipeline.cards.card import PAIRS

LATE_FOR_A_BOMB = 4  # a top-ten card taken at this pick or later counts as passed
DRAFTS_AT_ONCE = (
    1024  # for the statistics that take a value for each card of each pack, or each pair at each turn
)


def look_up(per_card: np.ndarray, cards: Cards) -> np.ndarray:
    """Look up `per_card[cards]`, with 0 for NO_CARD."""
    return np.concatenate([per_card, np.zeros_like(per_card[:1])])[cards]


def pool_pairs(picks: Cards, features: Features) -> Floats:
    """Give the pair that casts most of each pool, with ties split, as (pools, pairs)."""
    counts = look_up(is_castable(features), picks).sum(1, dtype=np.int16)
    is_best = counts == counts.max(1, keepdims=True)
    return is_best / is_best.sum(1, keepdims=True)


def off_color_picks(picks: Cards, features: Features) -> Flags:
    """Mark the coloured spells that the pair which casts most of their pool cannot cast."""
    pair = pool_pairs(picks, features).argmax(1)
    return look_up(features.is_colored_spell, picks) & ~is_castable(features)[picks, pair[:, None]]


def strength(apn: Floats, shape: DraftShape) -> Floats:
    """Rate cards by APN, from 1 for one that always goes first to 0 for one that goes last, or never."""
    last = shape.picks_per_round
    return np.nan_to_num((last - apn) / max(last - 1, 1))


def color_shares(picks: Cards, features: Features, values: Floats) -> Floats:
    """Give each colour's share of the value of each pool's coloured spells, largest first, as (pools, colours)."""
    by_color = features.colors * (values / np.maximum(features.colors.sum(1), 1))[:, None]
    totals = np.sort(look_up(by_color.astype(np.float32), picks).sum(1, dtype=float))[:, ::-1]
    return totals / np.maximum(totals.sum(1, keepdims=True), 1e-9)


def rares_left(drafts: Drafts, features: Features) -> Floats:
    """Count the rares and mythics left in the pack after each pick, as (drafts, turns)."""
    shape = drafts.shape
    ends_a_pick = np.arange(1, shape.turns + 1) % shape.cards_per_round % shape.cards_per_pick == 0
    left = look_up(features.is_rare, drafts.packs).sum(2) - look_up(features.is_rare, drafts.picks)
    return (np.maximum(left, 0) * ends_a_pick).astype(float)


def duplicates(picks: Cards, features: Features) -> Floats:
    """Count each pool's picks less its distinct names, basic lands aside."""
    pools = np.sort(np.where(look_up(features.is_basic, picks), NO_CARD, picks), axis=1)
    return ((pools[:, 1:] == pools[:, :-1]) & (pools[:, 1:] != NO_CARD)).sum(1).astype(float)


def best_cards_taken(drafts: Drafts, is_top: Flags) -> tuple[Floats, Floats]:
    """Count the top cards that each draft took late, and all that it took."""
    took = look_up(is_top, drafts.picks)
    return (took & (drafts.shape.pick_numbers >= LATE_FOR_A_BOMB)).sum(1), took.sum(1)


def committed_pairs(drafts: Drafts, features: Features, commitment: float) -> Floats:
    """Give each pick's share in each pair that its drafter was committed to, as (drafts, turns, pairs).

    A drafter is committed when one pair casts `commitment` of the coloured spells taken before the pick. A pick
    counts from pack 3, or earlier if the commitment then held to the end of a complete draft. It counts for the
    pair that casts most of the pool (the final pool, for an earlier pick). sql/analysis/pair_stats.sql agrees.
    """
    shape = drafts.shape
    turns = np.arange(drafts.shape.turns)
    counted = np.column_stack([is_castable(features), features.is_colored_spell])
    pools = np.pad(look_up(counted, drafts.picks), ((0, 0), (1, 0), (0, 0))).cumsum(1, dtype=np.int16)
    castable = pools[..., :-1]
    spells = pools[..., -1:]
    is_enough = (spells > 0) & (castable >= commitment * spells - 1e-9)
    before_pick = turns - turns % shape.cards_per_round % shape.cards_per_pick
    is_committed = is_enough[:, before_pick]
    stays_committed = np.logical_and.accumulate(is_committed[:, ::-1], axis=1)[:, ::-1]
    ends_committed = is_enough[:, -1:] & (drafts.picks != NO_CARD).all(1)[:, None, None]
    support = np.where(
        (shape.pack_numbers >= min(shape.rounds, 3))[:, None],
        is_committed * castable[:, before_pick],
        (stays_committed & ends_committed) * castable[:, -1:],
    )
    is_best = (support == support.max(2, keepdims=True)) & (support > 0)
    return is_best / np.maximum(is_best.sum(2, keepdims=True), 1).astype(np.float32)


def apn_by_pair(drafts: Drafts, features: Features, commitment: float) -> tuple[Floats, Floats, Floats]:
    """Give the committed drafters' picks, APN and its error, each as (cards, pairs)."""
    shares = np.empty((*drafts.picks.shape, len(PAIRS)), np.float32)
    for rows in slices(len(drafts), DRAFTS_AT_ONCE):
        shares[rows] = committed_pairs(drafts[rows], features, commitment)
    is_counted = (drafts.picks != NO_CARD) & (drafts.is_choice | (drafts.packs[:, :, 0] == NO_CARD))
    shares[~is_counted] = 0
    d, t, k = np.nonzero(shares)
    cells = drafts.picks[d, t].astype(int) * len(PAIRS) + k
    weights = drafts.weights[d] * shares[d, t, k]

    def total(values: Floats) -> Floats:
        return np.bincount(cells, values, len(features) * len(PAIRS)).astype(float).reshape(-1, len(PAIRS))

    numbers = drafts.shape.pick_numbers[t]
    overall = PickStats.of_drafts(drafts, len(features))
    apn = ratio(total(weights * numbers), total(weights))
    variance = ratio(total(weights * numbers**2), total(weights)) - apn**2
    typical = overall.apn_se**2 * np.bincount(drafts.picks[is_counted], minlength=len(features))
    n = ratio(total(weights) ** 2, total(weights**2))
    return total(np.ones(len(cells))), apn, pick_error(n, variance, typical[:, None])


def is_castable(features: Features) -> Flags:
    """Mark the coloured spells that each pair can cast, as (cards, pairs)."""
    return (features.reach[:, : len(PAIRS)] == Reach.ON) & features.is_colored_spell[:, None]
