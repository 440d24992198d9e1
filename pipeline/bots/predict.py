"""Follow logged drafts, and score each pack as the bot would have in that seat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Cards, Drafts, Floats
from pipeline.bots.kernels import in_threads, kernel, slices, step
from pipeline.bots.model import Bot
from pipeline.bots.packed import PackedBot, style_table, tables_of
from pipeline.bots.personality import MEAN_PERSONALITY, TRAITS
from pipeline.bots.scoring import RULED_OUT, Desk, apply_rails, look, new_desk, score_pack, sit_down, take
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
        odds = np.exp(self.scores - self.scores.max(2, keepdims=True))
        return odds / odds.sum(2, keepdims=True)

    @property
    def log_losses(self) -> Floats:
        """(drafts, turns): −log of the chance of the card taken, and 0 where there was no choice."""
        chance = (self.probabilities * (self.drafts.packs == self.drafts.picks[..., None])).sum(
            2, dtype=float
        )
        return np.where(self.drafts.is_choice, -np.log(np.maximum(chance, 1e-12)), 0)


def predict(
    bot: Bot, drafts: Drafts, personalities: Floats = MEAN_PERSONALITY, threads: int | None = None
) -> Prediction:
    """`personalities` is one for all the drafts, or one for each."""
    tables = tables_of(bot, drafts.shape)
    styles = style_table(bot.features, np.broadcast_to(personalities, (len(drafts), len(TRAITS))))
    parts = in_threads(
        lambda rows: replay_tables(tables, styles[rows], drafts.picks[rows], drafts.packs[rows]),
        slices(len(drafts), BATCH) or [slice(0)],
        threads,
    )
    scores, chances = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Prediction(drafts, scores, chances[..., : len(bot.features.strategies)])


def replay_tables(tables: PackedBot, styles: NDArray, picks: Cards, packs: Cards) -> tuple[NDArray, NDArray]:
    """The scores, and the chances in every lane, for a bot that is already laid out."""
    scores = np.full(packs.shape, RULED_OUT)
    chances = np.zeros((*picks.shape, LANES), np.float32)
    desk = new_desk(1, len(tables.cards), packs.shape[2])
    _replay(
        np.array(picks, np.int16, order="C"),
        np.array(packs, np.int16, order="C"),
        styles,
        tables,
        desk,
        scores,
        chances,
    )
    return scores, chances


@step
def size_of(padded: NDArray) -> int:
    size = 0
    while size < len(padded) and padded[size] != NO_CARD:
        size += 1
    return size


@kernel
def _replay(
    picks: NDArray,
    packs: NDArray,
    styles: NDArray,
    tables: PackedBot,
    desk: Desk,
    scores: NDArray,
    chances: NDArray,
) -> None:
    for d in range(len(picks)):
        sit_down(desk, 0)
        for t in range(picks.shape[1]):
            turn, style, pack = row(tables.turns, t), row(styles, d), packs[d, t, : size_of(packs[d, t])]
            look(desk, 0, pack, tables, turn, style)
            score_pack(desk, 0, pack, tables, turn, style)
            if tables.has_rails:
                apply_rails(desk, pack, tables.cards, turn)
            for i in range(len(pack)):
                scores[d, t, i] = desk.scores[i]
            store(chances[d, t], 0, row(desk.seats, 0).chance)
            if picks[d, t] != NO_CARD:
                take(desk, 0, picks[d, t], tables, turn, style)
