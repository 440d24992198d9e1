"""Draftmancer's external-bot protocol: from a drafter's state to one score for each card."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import median
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from draftcal.server.store import MAX_PACK, MAX_POOL, MAX_ROUNDS, Name, ServedSet, drawn
from pipeline.bots.drafts import NO_CARD, DraftShape, Floats
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.settings import Difficulty

UNKNOWN = 0.0  # Draftmancer puts its own guess in place of this: 1.5 + 1.4 × its rating
MIDDLING = 3.0  # about what that guess comes to, and so the score of the pack's median card
BARRED = 0.001

Count = Annotated[int, Field(ge=0, le=MAX_POOL)]


class SeenPack(BaseModel):
    packNum: Count
    pickNum: Count
    numPicks: Count | None = None
    pack: list[Name] = Field(max_length=MAX_PACK)


class DrafterState(BaseModel):
    """Cards are Scryfall oracle ids."""

    cardsInPack: list[Name] = Field(min_length=1, max_length=MAX_PACK)
    picked: list[Name] = Field(max_length=MAX_POOL)
    seen: list[SeenPack] = Field([], max_length=MAX_POOL + 1, description="Oldest first, this pack included.")
    packNum: Count = 0
    pickNum: Count = 0
    numPacks: int | None = Field(None, ge=0, le=MAX_ROUNDS)
    numPicks: int | None = Field(None, ge=0, le=MAX_PACK)
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds this pick's noise.")


class DraftRequest(BaseModel):
    drafterState: DrafterState


class DraftReply(BaseModel):
    success: Literal[True] = True
    scores: list[float] = Field(
        description="In pack order. Take the highest. 0 is a card that the set lacks."
    )


def pick_scores(served: ServedSet, pod: str, difficulty: Difficulty, state: DrafterState) -> list[float]:
    """Give scores whose highest is the pick that a seat of a calibrated pod would draw."""
    pack = np.array(_cards(served, state.cardsInPack))
    scores = np.full(len(pack), UNKNOWN)
    is_known = pack != NO_CARD
    if is_known.any():
        shape = _shape(served.rated.shape, state)
        pool = _cards(served, state.picked)
        seat = _seat(state)
        scorer = served.scorers[pod, difficulty]
        scorer = scorer if shape == served.rated.shape else _reshaped(scorer, shape)
        pick = PickState(pack[is_known].tolist(), pool, _seen(served, state, shape), drawn(scorer, seat))
        rng = np.random.default_rng([state.seed, len(pool), seat])
        scores[is_known] = _positive(scorer.score(pick).with_noise(rng))
    return scores.tolist()


def _cards(served: ServedSet, oracle_ids: Sequence[str]) -> list[int]:
    return [served.by_oracle_id.get(oracle_id.lower(), NO_CARD) for oracle_id in oracle_ids]


def _seat(state: DrafterState) -> int:
    """Derive a number that stays the same through one bot's draft from its first pack, since no seat is sent."""
    first = state.seen[0].pack if state.seen else state.picked[:1] or state.cardsInPack
    return int.from_bytes(hashlib.sha256(" ".join(sorted(first)).encode()).digest()[:7])


def _shape(own: DraftShape, state: DrafterState) -> DraftShape:
    """Give the set's own shape, unless the session has other packs."""
    if state.numPicks and state.numPicks not in (own.pack_size, own.picks_per_round):
        own = replace(own, pack_size=state.numPicks, cards_left=0)
    return replace(own, rounds=state.numPacks or own.rounds)


@lru_cache(16)
def _reshaped(scorer: PickScorer, shape: DraftShape) -> PickScorer:
    return PickScorer(scorer.bot, shape)


def _seen(served: ServedSet, state: DrafterState, shape: DraftShape) -> list[list[int]]:
    """List the pack that each pool card came from, or none where `seen` does not show it."""
    offers = list({(seen.packNum, seen.pickNum): list(seen.pack) for seen in state.seen}.values())
    has_one_a_card = len(offers) > len(state.picked)
    packs = []
    for turn, taken in enumerate(state.picked):
        round_, position = divmod(turn, shape.cards_per_round)
        pick = turn if has_one_a_card else round_ * shape.picks_per_round + position // shape.cards_per_pick
        offer = offers[pick] if pick < len(offers) and taken in offers[pick] else []
        packs.append([card for card in _cards(served, offer) if card != NO_CARD])
        if offer:
            offer.remove(taken)
    return packs


def _positive(noisy: Floats) -> Floats:
    """Map scores above 0, in the same order. The curve flattens so slowly that no two scores merge."""
    is_allowed = np.isfinite(noisy)
    lead = np.where(is_allowed, noisy - median(noisy[is_allowed].tolist()), 0)
    return BARRED + is_allowed * MIDDLING * np.exp(np.arcsinh(lead / 4))
