"""What a deck is scored on. Every weight is in the ratings' log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeckOptions:
    colors: str = ""  # the colours that the deck may play; empty lets the builder choose
    lands: int | None = None  # None lets the builder choose
    tribe: tuple[int, ...] = ()  # the cards that earn `tribe_bonus`
    tribe_bonus: float = 1.0
    synergy: float = 1.0  # on a card's fitted synergy with the best cards of its colours
    casting: float = 2.1  # on the log of its chance to be cast in time
    splash: float = 3.0  # for each colour after the second
    copies: float = 0.7  # for each earlier copy of the card, up to three
    curve: float = 0.3  # for each cheap creature short of its target, and each costly spell over
    roles: float = 0.4  # for each creature or removal spell short of its target, and each trick over
