"""A pick's terms as a drafter reads them: each against the rest of the pack, with its meaning."""

from collections.abc import Mapping

import numpy as np

from pipeline.bots.drafts import Floats
from pipeline.bots.scorer import PickScorer, PickState

BASELINE = "pack_mean"
NOTABLE = 0.05  # log-odds

# What it says of a card that the term is higher for it than for another.
MEANINGS = {
    "card_value": "is stronger in itself",
    "commitment": "fits the pool's colours",
    "preference": "is of colours that this drafter prefers",
    "pair_value": "does well in the pairs that the pool is heading for",
    "speculation": "keeps another colour open",
    "stubbornness": "suits how long this drafter keeps to early picks",
    "signals_received": "gains from which good cards came late",
    "signals_given": "sends the better signal to the next seat",
    "roles": "fills a role that the pool lacks",
    "curve": "fits the pool's curve",
    "fixing": "helps the pool's mana",
    "rare_drafting": "gains from its rarity",
    "timing": "is worth more at this point of the draft",
    "synergy": "works well with the pool's cards",
    "taste": "is to this drafter's own taste",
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
