"""Suggests second strategies within a pair, by clustering the humans' pools."""

from dataclasses import dataclass

import numpy as np

from pipeline.bots.drafts import Cards, Floats
from pipeline.bots.features import Castability, Features
from pipeline.calibration.pools import pool_pairs
from pipeline.cards.card import PAIRS

FEWEST_POOLS = 100
MOST_POOLS = 2000
KEY_CARDS = 6
STARTS, ROUNDS = 8, 30  # of k-means
SEPARATION = 1.3  # how many times better than chance a split must be


@dataclass(frozen=True)
class Candidate:
    colors: str
    key_cards: tuple[int, ...]
    share: float  # of the pair's pools
    separation: float  # variance that the split explains, over what it explains in shuffled pools


def suggest_archetypes(picks: Cards, features: Features) -> list[Candidate]:
    """Find the pairs whose pools fall into two kinds, and suggest the smaller kind. The clearest comes first."""
    pairs, found = pool_pairs(picks, features), []
    for k, pair in enumerate(PAIRS):
        pools = picks[pairs[:, k] == 1][:MOST_POOLS]
        if len(pools) < FEWEST_POOLS:
            continue
        cards = np.flatnonzero((features.reach[:, k] == Castability.ON) & features.is_colored_spell)
        copies = np.sqrt((pools[:, :, None] == cards).sum(1))
        profiles = _without_color_balance(copies, features.reach[cards, : len(PAIRS)] == Castability.ON)
        labels, explained = _split(profiles)
        _, by_chance = _split(np.random.default_rng(0).permuted(profiles, axis=0))
        is_minor = labels == np.bincount(labels, minlength=2).argmin()
        if is_minor.any() and explained > SEPARATION * by_chance:
            keys = cards[np.argsort(-profiles[is_minor].mean(0))[:KEY_CARDS]]
            found.append(Candidate(pair, tuple(keys.tolist()), float(is_minor.mean()), explained / by_chance))
    return sorted(found, key=lambda candidate: -candidate.separation)


def _without_color_balance(copies: Floats, castable_in: np.ndarray) -> Floats:
    """Regress out each pool's depth in each colour, which would otherwise be the clearest split."""
    depth = np.column_stack([copies @ castable_in, np.ones(len(copies))])
    return copies - depth @ np.linalg.lstsq(depth, copies)[0]


def _split(profiles: Floats) -> tuple[np.ndarray, float]:
    """Label centred profiles by 2-means, from all starts at once, and give the sum of squares that it explains."""
    centers = profiles[np.random.default_rng(0).choice(len(profiles), (2, STARTS), replace=False)]
    for _ in range(ROUNDS):
        nearness = centers @ profiles.T - np.square(centers).sum(2, keepdims=True) / 2
        is_in = np.array([nearness[0] >= nearness[1], nearness[0] < nearness[1]], float)
        sizes = is_in.sum(2, keepdims=True)
        centers = is_in @ profiles / np.maximum(sizes, 1)
    explained = (sizes * np.square(centers)).sum((0, 2))
    return is_in[1, explained.argmax()].astype(int), max(float(explained.max()), 1e-9)
