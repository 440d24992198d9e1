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


def always_last(drafts):
    """The same packs, with the last card by name taken from each."""
    return picking(drafts, drafts.packs.argmax(2))


def taking(drafts, wanted, share=1.0, seed=0):
    """The same drafts, but at that share of the picks one of the wanted cards is taken if there is one."""
    rng = np.random.default_rng(seed)
    is_wanted = np.isin(drafts.packs, wanted)
    is_changed = is_wanted.any(2) & ~np.isin(drafts.picks, wanted) & (rng.random(drafts.picks.shape) < share)
    steered = picking(drafts, (is_wanted * (1 + rng.random(is_wanted.shape))).argmax(2))
    return replace(drafts, picks=np.where(is_changed, steered.picks, drafts.picks))


def passing(drafts, unwanted, ratings):
    """The same drafts, but with the best other card taken in place of an unwanted one."""
    values = np.append(ratings, -np.inf)
    values[unwanted] = -1e6
    steered = picking(drafts, values[drafts.packs].argmax(2))
    return replace(drafts, picks=np.where(np.isin(drafts.picks, unwanted), steered.picks, drafts.picks))
