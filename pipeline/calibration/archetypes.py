"""Suggests second strategies within a pair, by clustering the humans' pools."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.bots.drafts import Cards, Floats
from pipeline.bots.features import Features, Reach
from pipeline.calibration.pools import pool_pairs
from pipeline.cards.card import PAIRS

FEWEST_POOLS = 100
MOST_POOLS = 2000
KEY_CARDS = 6
SEPARATION = 1.3  # how many times better than chance a split must be


@dataclass(frozen=True)
class Candidate:
    colors: str
    key_cards: tuple[int, ...]
    share: float  # of the pair's pools
    separation: float  # variance that the split explains, over what it explains in shuffled pools


def suggest_archetypes(picks: Cards, features: Features) -> list[Candidate]:
    """Find the pairs whose pools fall into two kinds, and suggest the smaller kind. The clearest comes first."""
    pairs = pool_pairs(picks, features)
    found = []
    for k, pair in enumerate(PAIRS):
        pools = picks[pairs[:, k] == 1][:MOST_POOLS]
        if len(pools) < FEWEST_POOLS:
            continue
        cards = np.flatnonzero((features.reach[:, k] == Reach.ON) & features.is_colored_spell)
        copies = np.sqrt((pools[:, :, None] == cards).sum(1))
        profiles = _without_color_balance(copies, features.reach[cards, : len(PAIRS)] == Reach.ON)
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
    """Label centred profiles by 2-means, and give the sum of squares that the split explains."""
    from sklearn.cluster import KMeans  # slow to import, and a small set does without

    with threadpool_limits(1):  # on so little work, OpenMP's threads would only spin
        model = KMeans(2, n_init=4, random_state=0).fit(profiles)
    return model.labels_, max(float((profiles**2).sum() - model.inertia_), 1e-9)
