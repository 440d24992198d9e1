"""A pod that waits for one of its seats: a person sits in the first, and bots in the others."""

import numpy as np

from pipeline.bots.boosters import Boosters
from pipeline.bots.drafts import Floats, Pods, passing_order
from pipeline.bots.model import Bot
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scorer import PickScorer, PickScores, PickState

PERSON = 0


class LivePod:
    def __init__(self, bot: Bot, adviser: Bot, boosters: Boosters, personalities: Floats, seed: int) -> None:
        """Open the packs. `personalities` is (pod_size, traits), NaN where drawn. `adviser` gives the hints."""
        self.shape, self.turn = boosters.shape, 0
        seats = self.shape.pod_size
        self._rng = np.random.default_rng(seed)
        self._packs = boosters.open(1, self._rng)[0]
        drawn = bot.population.draw(seats, self._rng) if bot.population else MEAN_PERSONALITY
        self._traits = np.where(np.isnan(personalities), drawn, personalities)
        self._traits[PERSON] = MEAN_PERSONALITY
        self._scorers = [PickScorer(adviser, self.shape), *[PickScorer(bot, self.shape)] * (seats - 1)]
        self._openers = passing_order(self.shape)
        self._pools: list[list[int]] = [[] for _ in range(seats)]
        self._seen: list[list[list[int]]] = [[] for _ in range(seats)]

    @property
    def is_over(self) -> bool:
        return self.turn == self.shape.turns

    @property
    def pack(self) -> list[int]:
        return self._in_hand(PERSON).tolist()

    @property
    def pool(self) -> list[int]:
        return list(self._pools[PERSON])

    def advice(self, seat: int = PERSON) -> PickScores:
        pack = self._in_hand(seat).tolist()
        return self._scorers[seat].score(
            PickState(pack, self._pools[seat], self._seen[seat], self._traits[seat])
        )

    def take(self, card: int) -> None:
        """Give the person `card`, and let each bot take one too."""
        positions = [self.pack.index(card)]
        positions += [
            int(self.advice(seat).with_noise(self._rng).argmax()) for seat in range(1, self.shape.pod_size)
        ]
        for seat, position in enumerate(positions):
            pack = self._in_hand(seat)
            self._seen[seat].append(pack.tolist())
            pack[[0, position]] = pack[[position, 0]]
            self._pools[seat].append(int(pack[0]))
        self.turn += 1

    def finished(self) -> Pods:
        return Pods(self.shape, self._packs[None], self._traits[None])

    def _in_hand(self, seat: int) -> np.ndarray:
        round_, position = divmod(self.turn, self.shape.cards_per_round)
        return self._packs[round_, self._openers[seat, self.turn], position:]
