"""Drafts that no human would make."""

from dataclasses import replace

import numpy as np

from pipeline.bots.drafts import NO_CARD


def picking(drafts, positions):
    return replace(drafts, picks=np.take_along_axis(drafts.packs, positions[..., None], 2)[..., 0])


def at_random(drafts, seed=0, share=1.0):
    """The same packs, with that share of the picks made at random."""
    rng = np.random.default_rng(seed)
    anyhow = picking(drafts, (rng.random(drafts.picks.shape) * (drafts.packs != NO_CARD).sum(2)).astype(int))
    return replace(drafts, picks=np.where(rng.random(drafts.picks.shape) < share, anyhow.picks, drafts.picks))


def always_first(drafts):
    """The same packs, with the first card by name taken from each."""
    return picking(drafts, np.where(drafts.packs == NO_CARD, 2**15 - 1, drafts.packs).argmin(2))
