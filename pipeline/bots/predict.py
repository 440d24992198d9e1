"""Follow logged drafts, and score each pack as the bot would have in that seat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots import scoring
from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.model import Bot
from pipeline.bots.packed import PackedBot, personality_records
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scoring import RULED_OUT, ZERO, SeatBuffers, size_of
from pipeline.bots.simd import LANES, row, store

BATCH = 500


@dataclass(frozen=True)
class Prediction:
    """The bot's view at every turn of some drafts."""

    drafts: Drafts
    scores: NDArray[np.float32]  # (drafts, turns, pack_size): RULED_OUT for no card, or one that a rail bars
    chances: NDArray[np.float32]  # (drafts, turns, strategies)

    @property
    def best_cards(self) -> Cards:
        """(drafts, turns): the top-scored card, or NO_CARD where the pack was not seen."""
        return np.take_along_axis(self.drafts.packs, self.scores.argmax(2)[..., None], 2)[..., 0]

    @property
    def probabilities(self) -> NDArray[np.float32]:
        return self._softmax()[0]

    @property
    def log_losses(self) -> Floats:
        """(drafts, turns): −log of the chance of the card taken, and 0 where there was no choice."""
        return np.where(self.drafts.is_choice, -np.log(np.maximum(self._softmax()[1], 1e-12)), 0)

    def _softmax(self) -> tuple[NDArray[np.float32], Floats]:
        probabilities, of_picks = np.empty_like(self.scores), np.zeros(self.drafts.picks.shape)
        _softmax(self.scores, self.drafts.packs == self.drafts.picks[..., None], probabilities, of_picks)
        return probabilities, of_picks


def predict(
    bot: Bot, drafts: Drafts, personalities: Floats = MEAN_PERSONALITY, threads: int | None = None
) -> Prediction:
    """Score every pack of the drafts. `personalities` is one for all the drafts, or one for each."""
    records = np.broadcast_to(personality_records(bot.features, np.atleast_2d(personalities)), len(drafts))
    packed = PackedBot.of(bot, drafts.shape)
    scores = np.empty(drafts.packs.shape, np.float32)
    chances = np.empty((*drafts.picks.shape, len(bot.features.strategies)), np.float32)

    def work(rows: slice) -> None:
        scores[rows], p_strategy = score_drafts(packed, records[rows], drafts.picks[rows], drafts.packs[rows])
        chances[rows] = p_strategy[..., : chances.shape[2]]

    in_threads(work, slices(len(drafts), BATCH), threads)
    return Prediction(drafts, scores, chances)


def score_drafts(
    bot: PackedBot, personalities: NDArray, picks: Cards, packs: Cards
) -> tuple[NDArray, NDArray]:
    """Give the cards' scores and the strategies' chances at every turn, for a bot that is already packed."""
    scores, chances = np.full(packs.shape, RULED_OUT), np.zeros((*picks.shape, LANES), np.float32)
    logs = np.array(picks, np.int16, order="C"), np.array(packs, np.int16, order="C")
    buffers = SeatBuffers.of(1, len(bot.cards), packs.shape[2])
    _score_drafts(logs, personalities.copy(), bot, buffers, (scores, chances))
    return scores, chances


@kernel
def _score_drafts(
    logs: tuple, personalities: NDArray, bot: PackedBot, buffers: SeatBuffers, out: tuple
) -> None:
    (picks, packs), (scores, chances) = logs, out
    for d in range(len(picks)):
        scoring.reset_seat(buffers, 0)
        for t in range(picks.shape[1]):
            turn, traits, pack = row(bot.turns, t), row(personalities, d), packs[d, t, : size_of(packs[d, t])]
            scoring.observe_pack(buffers, 0, pack, bot, turn, traits)
            scoring.score_pack(buffers, 0, pack, bot, turn, traits)
            if bot.has_rails:
                scoring.apply_rails(buffers, pack, bot.cards, turn)
            for i in range(len(pack)):
                scores[d, t, i] = buffers.scores[i]
            store(chances[d, t], 0, row(buffers.seats, 0).p_strategy)
            if picks[d, t] != NO_CARD:
                scoring.add_to_pool(buffers, 0, picks[d, t], bot, turn, traits)


@kernel
def _softmax(scores: NDArray, is_pick: NDArray, probabilities: NDArray, of_picks: NDArray) -> None:
    """Fill the last two. NumPy is slow along so short an axis, and would work on the padding too."""
    for d, t in np.ndindex(of_picks.shape):
        best, total = RULED_OUT, ZERO
        for score in scores[d, t]:
            best = max(best, score)
        for i, score in enumerate(scores[d, t]):
            probabilities[d, t, i] = np.exp(score - best) if score > RULED_OUT else score == best
            total += probabilities[d, t, i]
        for i in range(scores.shape[2]):
            probabilities[d, t, i] /= total
            of_picks[d, t] += probabilities[d, t, i] if is_pick[d, t, i] else ZERO
