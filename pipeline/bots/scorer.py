"""The bot's scores: for logged drafts, for one pick with its terms, and in a pod that waits for a person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipeline.bots import scoring
from pipeline.bots.drafts import (
    NO_CARD,
    Boosters,
    Cards,
    Drafts,
    DraftShape,
    Flags,
    Floats,
    Pods,
    passing_order,
)
from pipeline.bots.features import JOBS
from pipeline.bots.kernels import in_threads, kernel, slices
from pipeline.bots.model import BotModel, Ratings, Weights
from pipeline.bots.packed import OPENING_TURNS, PackedBot, personality_records
from pipeline.bots.personality import MEAN_PERSONALITY
from pipeline.bots.scoring import RULED_OUT, ZERO, SeatBuffers, size_of
from pipeline.bots.simd import LANES, row, store
from pipeline.cards.roles import CURVE, ROLES

BATCH = 500

Score = Callable[[PackedBot, NDArray], Floats]  # of some packs, given a bot and its personality's record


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
        probabilities = np.empty_like(self.scores)
        of_picks = np.zeros(self.drafts.picks.shape)
        _softmax(self.scores, self.drafts.packs == self.drafts.picks[..., None], probabilities, of_picks)
        return probabilities, of_picks


def predict(
    bot: BotModel, drafts: Drafts, personalities: Floats | None = None, threads: int | None = None
) -> Prediction:
    """Score every pack of the drafts. `personalities` is one for all the drafts, or one for each.

    Without them the drafters are taken for humans, whose tastes the mean bot learns from their picks so far.
    """
    records = personality_records(
        bot, np.atleast_2d(MEAN_PERSONALITY if personalities is None else personalities)
    )
    taste_sd = 0.0
    population = bot.population
    if personalities is None and population:
        taste_sd = population.taste_sd / (1 + population.sharpening)  # on the mean bot's scale
        records["duplicate"] = population.duplicate / 2  # the tastes are only about half learned
    records = np.broadcast_to(records, len(drafts))
    packed = PackedBot.of(bot, drafts.shape)
    scores = np.empty(drafts.packs.shape, np.float32)
    chances = np.empty((*drafts.picks.shape, len(bot.features.strategies)), np.float32)

    def work(rows: slice) -> None:
        scores[rows], p_strategy = score_drafts(packed, records[rows], drafts[rows], taste_sd)
        chances[rows] = p_strategy[..., : chances.shape[2]]

    in_threads(work, slices(len(drafts), BATCH), threads)
    return Prediction(drafts, scores, chances)


def score_drafts(
    bot: PackedBot, personalities: NDArray, drafts: Drafts, taste_sd: float = 0.0
) -> tuple[NDArray, NDArray]:
    """Give the cards' scores and the strategies' chances at every turn, for a bot that is already packed."""
    picks = drafts.picks
    packs = drafts.packs
    scores = np.full(packs.shape, RULED_OUT)
    chances = np.zeros((*picks.shape, LANES), np.float32)
    logs = np.array(picks, np.int16, order="C"), np.array(packs, np.int16, order="C"), drafts.is_choice.copy()
    buffers = SeatBuffers.of(1, len(bot.cards), packs.shape[2])
    belief = np.float32(taste_sd**2), np.zeros(len(bot.cards), np.float32)
    _score_drafts(logs, personalities.copy(), bot, buffers, belief, (scores, chances))
    return scores, chances


@kernel
def _score_drafts(
    logs: tuple, personalities: NDArray, bot: PackedBot, buffers: SeatBuffers, belief: tuple, out: tuple
) -> None:
    (picks, packs, is_choice) = logs
    (taste_variance, precisions) = belief
    (scores, chances) = out
    for d in range(len(picks)):
        scoring.reset_seat(buffers, 0)
        scoring.draw_tastes(buffers, 0, bot, row(personalities, d))
        precisions[:] = 1 / taste_variance
        for t in range(picks.shape[1]):
            turn = row(bot.turns, t)
            traits = row(personalities, d)
            pack = packs[d, t, : size_of(packs[d, t])]
            scoring.observe_pack(buffers, 0, pack, bot, turn, traits)
            scoring.score_pack(buffers, 0, pack, bot, turn, traits)
            if taste_variance > 0 and is_choice[d, t]:
                scoring.learn_tastes(buffers, pack, picks[d, t], precisions)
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
        best = RULED_OUT
        total = ZERO
        for score in scores[d, t]:
            best = max(best, score)
        for i, score in enumerate(scores[d, t]):
            probabilities[d, t, i] = np.exp(score - best) if score > RULED_OUT else score == best
            total += probabilities[d, t, i]
        for i in range(scores.shape[2]):
            probabilities[d, t, i] /= total
            of_picks[d, t] += probabilities[d, t, i] if is_pick[d, t, i] else ZERO


# A term is what switching on its fields adds to the terms above it, so they sum exactly. Its fields are those of the
# parameters that are declared with it, and these.
TERMS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("card_value", "commitment", "preference", "pair_value"), ()),
    "speculation": ("off_color",),
    "stubbornness": ("retention",),
    **dict.fromkeys(("signals_received", "signals_given"), ()),
    "roles": ROLES,
    "curve": CURVE,
    "fixing": ("fixing",),
    **dict.fromkeys(("rare_drafting", "timing", "synergy"), ()),
    "taste": ("taste_sd",),
}
OF_PERSONALITY_ALONE = ("off_color", "retention")  # the mean bot's part of these is card value and commitment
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

    def __init__(self, bot: BotModel, shape: DraftShape) -> None:
        self.bot = bot
        self.packed = PackedBot.of(bot, shape)

    def score(self, state: PickState) -> PickScores:
        traits = personality_records(self.bot, state.personality[None])
        scores, chances = _score(self.packed._replace(has_rails=False), traits, state)
        with_rails, _ = _score(self.packed, traits, state)
        return PickScores(scores, with_rails > RULED_OUT, chances[: len(self.bot.features.strategies)])

    def explain(self, state: PickState) -> dict[str, Floats]:
        """Split each card's score into its terms."""
        return self._terms(
            lambda bot, traits: _score(bot, traits, state)[0], state.personality, len(state.pool)
        )

    def explain_draft(self, draft: Drafts, personality: Floats) -> dict[str, Floats]:
        """Split the scores at every turn of one draft into terms, each as (turns, pack_size)."""

        def score(bot: PackedBot, traits: NDArray) -> Floats:
            return score_drafts(bot, traits, draft)[0][0].astype(float)

        return self._terms(score, personality, np.arange(draft.shape.turns)[:, None])

    def synergies(self, state: PickState) -> Floats:
        """Give (pool, pack): what each pool card adds to each card of the pack, before any scaling."""
        ratings = self.bot.ratings
        pool = np.array(state.pool, int)
        pack = np.array(state.pack, int)
        duplicates = self.bot.weights.duplicate[0] * (pool[:, None] == pack)
        return ratings.enables[pool] @ ratings.rewards[pack].T + duplicates

    def _terms(self, score: Score, personality: Floats, pool_size: int | NDArray) -> dict[str, Floats]:
        last_first = list(TERMS)[:0:-1]
        terms = self._effects(score, personality, [], last_first)
        without_pool = [*last_first[: last_first.index("speculation")], "commitment"]
        at_first = self._effects(score, personality, without_pool, ["speculation", "pair_value"])
        # With no pool every colour is open, so what these two give then is part of the card's value. The bonus for an
        # open colour comes to count as speculation as the pool grows, and its loss counts as commitment.
        speculation = terms["speculation"] * pool_size / (pool_size + OPENING_TURNS)
        terms["card_value"] += at_first["speculation"] + at_first["pair_value"]
        terms["pair_value"] -= at_first["pair_value"]
        terms["commitment"] += terms["speculation"] - at_first["speculation"] - speculation
        terms["speculation"] = speculation
        return {term: terms[term] for term in TERMS}

    def _effects(
        self, score: Score, personality: Floats, off: Sequence[str], terms: Sequence[str]
    ) -> dict[str, Floats]:
        """Starting with the terms in `off` switched off, switch off each of `terms`. What is left is card value."""
        traits = personality_records(self.bot, personality[None])
        effects = {}
        bot = self.packed._replace(
            cards=self.packed.cards.copy(), turns=self.packed.turns.copy(), has_rails=False
        )

        def without(terms: Sequence[str]) -> Floats:
            for name in (name for term in terms for name in TERMS[term]):
                _switch_off(name, bot, traits, len(self.bot.features.strategies))
            return score(bot, traits)

        scores = without(off)
        for term in terms:
            rest = without([term])
            effects[term] = scores - rest
            scores = rest
        return effects | {"card_value": scores}


def _switch_off(name: str, bot: PackedBot, traits: NDArray, strategies: int) -> None:
    turns = bot.turns
    if name == "given":  # as if every pack had offered all strategies alike, which leaves the pool's part
        turns["commit"] += (turns[name] + traits[name]) / (1 + traits["commit"])
    if name in JOBS:
        role = JOBS.index(name)
        turns["need"][:, role] = turns["satiety"][:, role] = traits["need"][:, role] = 0
    for records in (traits,) if name in OF_PERSONALITY_ALONE else (bot.cards, turns, traits):
        if name in (records.dtype.names or ()):
            column = records[name][:, :strategies] if name == "preference" else records[name]
            column[...] = 0


def _score(bot: PackedBot, traits: NDArray, state: PickState) -> tuple[Floats, Floats]:
    now = len(state.pool)
    last = len(bot.turns) - 1
    offered = [*state.seen[:now], *[()] * (now - len(state.seen)), state.pack]
    packs = np.full((1, now + 1, max(map(len, offered))), NO_CARD, np.int16)
    for turn, pack in enumerate(offered):
        packs[0, turn, : len(pack)] = pack
    if now > last:  # a longer draft than the set's own goes on as its last turn
        bot = bot._replace(turns=bot.turns[np.minimum(np.arange(now + 1), last)])
    picks = np.array([[*state.pool, NO_CARD]], np.int16)
    scores, chances = score_drafts(bot, traits, Drafts(DraftShape(), picks, packs, picks < 0, np.ones(1)))
    return scores[0, now, : len(state.pack)].astype(float), chances[0, now].astype(float)


PERSON = 0


class LivePod:
    def __init__(
        self, bot: BotModel, adviser: BotModel, boosters: Boosters, personalities: Floats, seed: int
    ) -> None:
        """Open the packs. `personalities` is (pod_size, traits), NaN where drawn. `adviser` gives the hints."""
        self.shape = boosters.shape
        self.turn = 0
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

    @property
    def adviser(self) -> PickScorer:
        return self._scorers[PERSON]

    def state(self, seat: int = PERSON) -> PickState:
        return PickState(
            self._in_hand(seat).tolist(), self._pools[seat], self._seen[seat], self._traits[seat]
        )

    def advice(self, seat: int = PERSON) -> PickScores:
        return self._scorers[seat].score(self.state(seat))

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
