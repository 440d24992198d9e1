"""A pick's terms as a drafter reads them: each against the rest of the pack, with its meaning."""

from collections.abc import Mapping

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.scorer import PickScorer, PickState

BASELINE = "pack_mean"
NOTABLE = 0.05  # log-odds

# What each term measures. What may be said of one card is in reasons.py.
MEANINGS = {
    "card_value": "the card's worth to a drafter with no pool",
    "commitment": "what the pool's colours do to it, where a land or a colourless card loses nothing",
    "preference": "this drafter's liking for its colours",
    "pair_value": "what it gains or loses in the pairs that the pool is heading for",
    "speculation": "what it is worth to keep its colours open",
    "stubbornness": "how long this drafter keeps to early picks",
    "signals_received": "which colours have come late in the packs",
    "signals_given": "which colours have been passed on, or would be",
    "roles": "the pool's need for creatures, removal and other roles",
    "curve": "the pool's need for spells of its cost",
    "fixing": "the pool's need for more colours of mana",
    "rare_drafting": "what its rarity adds",
    "timing": "what it gains or loses at this point of the pack and the draft",
    "synergy": "what the pool's cards add to it, less a cost for each copy already there",
    "taste": "this drafter's own liking for the card; a person's is estimated from their earlier picks",
}


def against_pack(terms: Mapping[str, Floats]) -> dict[str, Floats]:
    """Measure each term from its mean in the pack. With the pack's mean score, they still sum to each card's score."""
    scores = np.sum([*terms.values()], axis=0)
    return {BASELINE: np.full_like(scores, scores.mean())} | {name: x - x.mean() for name, x in terms.items()}


def partners(scorer: PickScorer, state: PickState, synergy: Floats) -> list[int | None]:
    """Find the pool card that does most for each card's `synergy` term, or against it, where that is notable."""
    if not len(state.pool):
        return [None] * len(state.pack)
    parts = scorer.synergies(state) * np.sign(synergy)
    return [
        int(state.pool[part.argmax()]) if abs(size) >= NOTABLE and part.max() >= NOTABLE else None
        for part, size in zip(parts.T, synergy, strict=True)
    ]


def in_hundredths(terms: Mapping[str, float]) -> dict[str, int]:
    """Round one card's terms so that they add up to its rounded score. The largest takes the remainder."""
    rounded = {term: round(100 * size) for term, size in terms.items()}
    largest = max(terms, key=lambda term: abs(terms[term]) * (term != BASELINE))
    rounded[largest] += round(100 * sum(terms.values())) - sum(rounded.values())
    return rounded
