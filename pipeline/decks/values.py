"""What deck building reads: each card's values, and the decks that people played."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import Cards, Flags, Floats
from pipeline.bots.features import JOBS, MANY_COLORS
from pipeline.bots.model import BotModel
from pipeline.cards.card import PAIRS, Card
from pipeline.cards.costs import mana_colors
from pipeline.cards.roles import CURVE
from pipeline.decks.mana import Ints, ManaNeeds, mask_of

PART_SOURCE = 0.5  # a spell that fixes mana, or a land that charges for its colours


@dataclass(frozen=True)
class DeckValues:
    """One row a card. Values are in the ratings' log-odds, and 0 is the set's median spell."""

    value: Floats  # (cards, PAIRS)
    wide_value: Floats  # in a deck of five colours
    enables: Floats  # (cards, SYNERGY_RANK), as in Ratings
    rewards: Floats
    roles: Flags  # (cards, JOBS)
    needs: ManaNeeds
    is_spell: Flags  # false for a card whose facts are unknown
    is_nonbasic_land: Flags
    makes: Ints  # the colours that the card makes or fetches
    strength: Floats  # how much of a source it is
    fetches: Flags  # whether it needs a basic land to find
    preference: Floats  # (PAIRS,): the one field that is not by card

    @classmethod
    def of(cls, cards: Sequence[Card], bot: BotModel, learned: Floats | None = None) -> Self:
        """Take the values from a bot. `learned` is (cards, PAIRS): what real decks add to them."""
        ratings = bot.ratings
        strategies = bot.features.strategies
        is_spell = np.array([card.is_known and not card.is_land for card in cards])
        is_land = np.array([card.is_land and not card.is_basic_land for card in cards])
        value = ratings.value - (np.median(ratings.rating[is_spell]) if is_spell.any() else 0)
        in_pairs = value[:, : len(PAIRS)]
        wide = value[:, strategies.index(MANY_COLORS)] if MANY_COLORS in strategies else in_pairs.mean(1)
        learned = np.zeros_like(in_pairs) if learned is None else learned
        is_source = is_land | bot.features.jobs[:, JOBS.index("fixing")] & is_spell
        charges = np.array([bool(re.search(r"Add \{C\}", card.oracle_text)) for card in cards])
        return cls(
            value=in_pairs + learned,
            wide_value=wide + learned.mean(1),
            enables=ratings.enables,
            rewards=ratings.rewards,
            roles=bot.features.jobs,
            needs=ManaNeeds.of(cards),
            is_spell=is_spell,
            is_nonbasic_land=is_land,
            makes=np.where(is_source, [mask_of(mana_colors(card)) for card in cards], 0),
            strength=np.where(is_land & ~charges, 1.0, PART_SOURCE) * is_source,
            fetches=np.array([bool(re.search("(?i)search your library", c.oracle_text)) for c in cards]),
            preference=ratings.preference[: len(PAIRS)],
        )

    def __getitem__(self, cards: NDArray) -> Self:
        return replace(
            self, **{name: rows[cards] for name, rows in vars(self).items() if name != "preference"}
        )

    def has_role(self, role: str) -> Flags:
        return self.roles[:, JOBS.index(role)]

    @property
    def mana_value(self) -> Floats:
        """As the curve counts it: from 1 to 6, and 0 for a land."""
        return self.roles[:, [JOBS.index(slot) for slot in CURVE]] @ np.arange(1.0, len(CURVE) + 1)


NO_DRAFT = -1


@dataclass(frozen=True)
class PlayedDecks:
    """One row for each build of a deck."""

    cards: Cards  # (decks, any width): once for each copy, and then NO_CARD
    games: Ints
    wins: Ints
    event: Ints  # shared by the builds of one draft, which have one pilot
    pilot_games: Floats  # over the pilot's career; this and the win rate are NaN if unknown
    pilot_win_rate: Floats
    draft: Ints  # its row among the set's drafts, or NO_DRAFT

    def __len__(self) -> int:
        return len(self.cards)

    def __getitem__(self, rows: NDArray | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})
