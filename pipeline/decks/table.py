"""A set's cards as a deck sees them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Flags, Floats
from pipeline.bots.features import JOBS, MANY_COLORS
from pipeline.bots.model import Bot
from pipeline.cards.card import PAIRS, Card
from pipeline.cards.costs import mana_colors
from pipeline.cards.roles import CURVE
from pipeline.decks.mana import Ints, Needs, mask_of

PART_SOURCE = 0.5  # a spell that fixes mana, or a land that charges for its colours


@dataclass(frozen=True)
class CardTable:
    """One row a card. Values are in the ratings' log-odds, and 0 is the set's median spell."""

    value: Floats  # (cards, PAIRS)
    wide_value: Floats  # in a deck of five colours
    enables: Floats  # (cards, themes), as in Ratings
    rewards: Floats
    jobs: Flags  # (cards, JOBS)
    needs: Needs
    is_spell: Flags  # false for a card whose facts are unknown
    is_nonbasic_land: Flags
    makes: Ints  # the colours that the card makes or fetches
    strength: Floats  # how much of a source it is
    fetches: Flags  # whether it needs a basic land to find

    @classmethod
    def of(cls, cards: Sequence[Card], bot: Bot, learned: Floats | None = None) -> Self:
        """`learned` is what real decks add to each card's value."""
        ratings, strategies = bot.ratings, bot.features.strategies
        is_spell = np.array([card.is_known and not card.is_land for card in cards])
        is_land = np.array([card.is_land and not card.is_basic_land for card in cards])
        value = ratings.value + (0 if learned is None else learned[:, None])
        value -= np.median(ratings.rating[is_spell]) if is_spell.any() else 0
        in_pairs = value[:, : len(PAIRS)]
        is_source = is_land | bot.features.jobs[:, JOBS.index("fixing")] & is_spell
        charges = np.array([bool(re.search(r"Add \{C\}", card.oracle_text)) for card in cards])
        return cls(
            value=in_pairs,
            wide_value=value[:, strategies.index(MANY_COLORS)]
            if MANY_COLORS in strategies
            else in_pairs.mean(1),
            enables=ratings.enables,
            rewards=ratings.rewards,
            jobs=bot.features.jobs,
            needs=Needs.of(cards),
            is_spell=is_spell,
            is_nonbasic_land=is_land,
            makes=np.array([mask_of(mana_colors(card)) for card in cards]) * is_source,
            strength=np.where(is_land & ~charges, 1.0, PART_SOURCE) * is_source,
            fetches=np.array([bool(re.search("(?i)search your library", c.oracle_text)) for c in cards]),
        )

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, cards: NDArray) -> Self:
        return type(self)(*(getattr(self, field.name)[cards] for field in fields(self)))

    def does(self, *jobs: str) -> Flags:
        """Whether each card does any of the jobs."""
        return self.jobs[:, [JOBS.index(job) for job in jobs]].any(1)

    @property
    def mana_value(self) -> Floats:
        """As the curve counts it: from 1 to 6, and 0 for a land."""
        return self.jobs[:, [JOBS.index(slot) for slot in CURVE]] @ np.arange(1.0, len(CURVE) + 1)
