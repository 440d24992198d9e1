"""One pick at a time: scores for a pack, and the terms that they add up from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, DraftShape, Flags, Floats
from pipeline.bots.features import JOBS
from pipeline.bots.model import Bot
from pipeline.bots.packed import PackedBot, style_table, tables_of
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.predict import replay_tables
from pipeline.bots.scoring import RULED_OUT
from pipeline.cards.roles import CURVE, ROLES

# Each term is what switching on these turn and style fields adds to the terms above it, so they sum exactly.
TERMS = {
    "card_value": ("card_values",),
    "pair_value": ("pair_values",),
    "speculation": ("speculation", "off_color", "gamble"),
    "commitment": ("hedge", "pool_gain"),
    "preference": ("preference",),
    "stubbornness": ("keep",),
    "signals_received": ("received",),
    "signals_given": ("given", "cutting"),
    "roles": ROLES,
    "curve": CURVE,
    "fixing": ("fixing",),
    "rare_drafting": ("rare", "rare_off_color"),
    "timing": ("late_draft", "late_pack"),
    "synergy": ("synergy",),
}


@dataclass(frozen=True)
class PickState:
    """A seat about to pick. The size of its pool says which turn it is."""

    pack: Sequence[int]
    pool: Sequence[int] = ()  # in the order taken
    seen: Sequence[Sequence[int]] = ()  # the pack that each pool card came from; empty where it is not known
    personality: Floats = field(default_factory=lambda: MEAN_PERSONALITY)


@dataclass(frozen=True)
class PickScores:
    scores: Floats  # for each card in the pack, in log-odds, before the rails
    is_allowed: Flags  # by the rails
    chances: Floats  # of ending in each strategy

    @property
    def best(self) -> int:
        return int(np.where(self.is_allowed, self.scores, -np.inf).argmax())

    @property
    def probabilities(self) -> Floats:
        odds = np.exp(np.where(self.is_allowed, self.scores - self.scores[self.best], -np.inf))
        return odds / odds.sum()

    def with_noise(self, rng: np.random.Generator) -> Floats:
        """Scores whose highest is a draw from `probabilities`, as in a simulated pod. Barred cards get −inf."""
        return np.where(self.is_allowed, self.scores + rng.gumbel(size=len(self.scores)), -np.inf)


class PickScorer:
    """A bot, laid out once to answer many questions. It can be shared between threads."""

    def __init__(self, bot: Bot, shape: DraftShape) -> None:
        self.bot, self.tables = bot, tables_of(bot, shape)

    def score(self, state: PickState) -> PickScores:
        style = style_table(self.bot.features, state.personality[None])
        scores, chances = _score(self.tables._replace(has_rails=False), style, state)
        railed, _ = _score(self.tables, style, state)
        return PickScores(scores, railed > RULED_OUT, chances[: len(self.bot.features.strategies)])

    def explain(self, state: PickState) -> dict[str, Floats]:
        """Each term's part of each card's score."""
        turns, style = self.tables.turns.copy(), style_table(self.bot.features, state.personality[None])
        tables = self.tables._replace(turns=turns, has_rails=False)
        terms, (scores, _) = {}, _score(tables, style, state)
        for term in reversed(list(TERMS)[1:]):
            for name in TERMS[term]:
                _switch_off(name, turns, style, len(self.bot.features.strategies))
            without, _ = _score(tables, style, state)
            terms[term], scores = scores - without, without
        return {"card_value": scores} | dict(reversed(terms.items()))


def _switch_off(name: str, turns: NDArray, style: NDArray, strategies: int) -> None:
    if name in JOBS:
        job = JOBS.index(name)
        turns["urge"][:, job] = turns["satiety"][:, job] = style["urge"][:, job] = 0
    elif name == "preference":
        turns[name][:, :strategies] = style[name] = 0
    else:
        if name == "given":  # as if every pack had offered all strategies alike, which leaves the pool's part
            turns["commit"] += (turns[name] + style[name]) / (1 + style["commit"])
        turns[name] = 1 if name in ("keep", "speculation") else 0
        if name in (style.dtype.names or ()):
            style[name] = 0


def _score(tables: PackedBot, style: NDArray, state: PickState) -> tuple[Floats, Floats]:
    now, last = len(state.pool), len(tables.turns) - 1
    offered = [*state.seen[:now], *[()] * (now - len(state.seen)), state.pack]
    packs = np.full((1, now + 1, max(map(len, offered))), NO_CARD, np.int16)
    for turn, pack in enumerate(offered):
        packs[0, turn, : len(pack)] = pack
    if now > last:  # a longer draft than the set's own goes on as its last turn
        tables = tables._replace(turns=tables.turns[np.minimum(np.arange(now + 1), last)])
    scores, chances = replay_tables(tables, style, np.array([[*state.pool, NO_CARD]], np.int16), packs)
    return scores[0, now, : len(state.pack)].astype(float), chances[0, now].astype(float)
