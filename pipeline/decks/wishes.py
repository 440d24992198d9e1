"""What a deck is scored on. Every weight is in the ratings' log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wishes:
    colors: str = ""  # all of the deck's colours; empty lets the builder choose
    lands: int | None = None  # None lets the builder choose
    tribe: tuple[int, ...] = ()  # the cards that earn `tribe_bonus`
    tribe_bonus: float = 0.75
    synergy: float = 1.0  # on a card's fitted synergy with the best cards of its colours
    casting: float = 4.0  # what a card loses if its colours are never there in time
    splash: float = 0.75  # for each colour after the second
    creatures: float = 0.15  # for each creature short of the target
    curve: float = 0.15  # for each cheap creature short of its target, and each costly spell over
    removal: float = 0.15  # for each removal spell short of the target
