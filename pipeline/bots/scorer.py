"""One pick at a time: scores for a pack, and the terms that they add up from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, DraftShape, Flags, Floats
from pipeline.bots.features import JOBS
from pipeline.bots.model import Bot, Ratings, Weights
from pipeline.bots.packed import PackedBot, personality_records
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.predict import score_drafts
from pipeline.bots.scoring import RULED_OUT
from pipeline.cards.roles import CURVE, ROLES

# A term is what switching on its fields adds to the terms above it, so they sum exactly. Its fields are those of the
# parameters that are declared with it, and these.
TERMS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("card_value", "pair_value", "speculation", "commitment", "preference"), ()),
    **{"stubbornness": ("retention",), "signals_received": (), "signals_given": ()},
    **{
        "roles": ROLES,
        "curve": CURVE,
        "fixing": ("fixing",),
        "rare_drafting": (),
        "timing": (),
        "synergy": (),
    },
}
for _name, _each in (Ratings.declared() | Weights.declared()).items():
    if _each.term:
        TERMS[_each.term] = (*TERMS.get(_each.term, ()), _name)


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
        """Add noise, so that the highest score is a draw from `probabilities`. Barred cards get −inf."""
        return np.where(self.is_allowed, self.scores + rng.gumbel(size=len(self.scores)), -np.inf)


class PickScorer:
    """A bot, laid out once to answer many questions. It can be shared between threads."""

    def __init__(self, bot: Bot, shape: DraftShape) -> None:
        self.bot, self.packed = bot, PackedBot.of(bot, shape)

    def score(self, state: PickState) -> PickScores:
        traits = personality_records(self.bot.features, state.personality[None])
        scores, chances = _score(self.packed._replace(has_rails=False), traits, state)
        with_rails, _ = _score(self.packed, traits, state)
        return PickScores(scores, with_rails > RULED_OUT, chances[: len(self.bot.features.strategies)])

    def explain(self, state: PickState) -> dict[str, Floats]:
        """Split each card's score into its terms."""
        traits = personality_records(self.bot.features, state.personality[None])
        bot = PackedBot(
            self.packed.cards.copy(), self.packed.turns.copy(), self.packed.is_full, has_rails=False
        )
        terms, (scores, _) = {}, _score(bot, traits, state)
        for term in reversed(list(TERMS)[1:]):
            for name in TERMS[term]:
                _switch_off(name, bot, traits, len(self.bot.features.strategies))
            without, _ = _score(bot, traits, state)
            terms[term], scores = scores - without, without
        return {"card_value": scores} | dict(reversed(terms.items()))


def _switch_off(name: str, bot: PackedBot, traits: NDArray, strategies: int) -> None:
    turns = bot.turns
    if name == "given":  # as if every pack had offered all strategies alike, which leaves the pool's part
        turns["commitment"] += (turns[name] + traits[name]) / (1 + traits["commitment"])
    if name in JOBS:
        role = JOBS.index(name)
        turns["need"][:, role] = turns["need_decay"][:, role] = traits["need"][:, role] = 0
    for records in (bot.cards, turns, traits):
        if name in (records.dtype.names or ()):
            column = records[name][:, :strategies] if name == "preference" else records[name]
            column[...] = 1 if records is turns and name in ("retention", "speculation") else 0


def _score(bot: PackedBot, traits: NDArray, state: PickState) -> tuple[Floats, Floats]:
    now, last = len(state.pool), len(bot.turns) - 1
    offered = [*state.seen[:now], *[()] * (now - len(state.seen)), state.pack]
    packs = np.full((1, now + 1, max(map(len, offered))), NO_CARD, np.int16)
    for turn, pack in enumerate(offered):
        packs[0, turn, : len(pack)] = pack
    if now > last:  # a longer draft than the set's own goes on as its last turn
        bot = bot._replace(turns=bot.turns[np.minimum(np.arange(now + 1), last)])
    scores, chances = score_drafts(bot, traits, np.array([[*state.pool, NO_CARD]], np.int16), packs)
    return scores[0, now, : len(state.pack)].astype(float), chances[0, now].astype(float)
