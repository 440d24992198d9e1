"""Decks that people played, and how they did."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import NDArray

from pipeline.bots.drafts import Cards, Floats
from pipeline.decks.mana import Ints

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
