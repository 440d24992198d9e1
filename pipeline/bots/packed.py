"""A bot laid out as the records that the kernels read, and the chain rule back from those to its parameters.

Whatever depends only on the card, only on the turn or only on the personality is worked out here, once.
A vector field has an element for each strategy, deck role, colour or synergy factor.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import DraftShape, Floats
from pipeline.bots.features import JOBS, Reach
from pipeline.bots.model import BotModel, Ratings, Weights
from pipeline.bots.personality import NO_TASTES, TRAITS
from pipeline.bots.records import record
from pipeline.cards.card import COLORS
from pipeline.cards.roles import CURVE

NEVER = -200.0  # the preference in an element that holds no strategy
OPENING_TURNS = 3  # while a bomb of any colour counts as playable
PICKS_AN_OFF_COLOR_CARD = 12  # for each card of one of its off colours, a usual pool has about so many
SYNERGY_PADDING = 3  # synergy is scaled by 1 / sqrt(pool size + this)

# Each of these parameters has a field of its own name. It is copied as it is, unless a function below says otherwise.
CURVES = [name for name, each in Weights.declared().items() if each.is_curve]
BY_CARD = [name for name, each in Ratings.declared().items() if each.axes == ("cards",)]

CARD = record(
    "castable offset worth signal is_on roles colors enables rewards",
    " ".join(BY_CARD) + " is_rare is_basic has_color tier",
)
TURN = record(
    "preference need satiety",
    " ".join(CURVES)
    + " retention synergy_scale draft_stage pack_stage lateness usual_newness is_opening is_early",
)
PERSONALITY = record(
    "preference need",
    "card_values off_color received given retention commit rare taste_seed taste_sd sharpening duplicate",
)


class PackedBot(NamedTuple):
    cards: NDArray  # CARD
    turns: NDArray  # TURN
    taste_keys: NDArray
    is_full: bool
    has_rails: bool

    @classmethod
    def of(cls, bot: BotModel, shape: DraftShape) -> "PackedBot":
        records = _card_records(bot), _turn_records(bot, shape), bot.features.taste_keys
        return cls(*records, not bot.is_core, bot.tiers is not None)

    def gradient(
        self, bot: BotModel, shape: DraftShape, d_cards: NDArray, d_turns: NDArray
    ) -> tuple[Weights, Ratings]:
        """Turn a gradient along these records into one along the parameters of the bot that they were made of."""
        grads = _back_card_records(bot, d_cards) | _back_turn_records(bot, shape, self.turns, d_turns)
        return bot.weights.filled(0.0, **grads), bot.ratings.filled(0.0, **grads)


def _castable(bot: BotModel) -> Floats:
    """Give each card in each strategy 1, 0, or the fraction that its Reach has."""
    return np.concatenate([[0.0, 1.0], 1 / (1 + np.exp(-bot.weights.reach))])[bot.features.reach]


def _card_records(bot: BotModel) -> NDArray:
    features = bot.features
    ratings = bot.ratings
    castable = _castable(bot)
    a, b = bot.weights.worth
    worth = castable * np.logaddexp(0, a + b * ratings.value)
    return _fill(
        np.zeros(len(features), CARD),
        **{name: getattr(ratings, name) for name in (*BY_CARD, "enables", "rewards")},
        castable=castable,
        offset=castable * ratings.offset,
        worth=worth,
        signal=np.square(np.square(worth)),
        is_on=np.isin(features.reach, (Reach.ON, Reach.WIDE_LIGHT, Reach.WIDE_HEAVY)),
        roles=features.jobs,
        colors=features.colors,
        has_color=features.colors.max(1),
        is_rare=features.is_rare,
        is_basic=features.is_basic,
        tier=np.zeros(len(features)) if bot.tiers is None else bot.tiers,
    )


def _back_card_records(bot: BotModel, d_cards: NDArray) -> dict[str, Floats]:
    ratings = bot.ratings
    castable = _castable(bot)
    d_castable, d_offset, d_weight, d_signal = (
        d_cards[name][:, : castable.shape[1]].astype(float)
        for name in ("castable", "offset", "worth", "signal")
    )
    a, b = bot.weights.worth
    softplus = np.logaddexp(0, a + b * ratings.value)
    d_weight += d_signal * 4 * np.square(castable * softplus) * castable * softplus
    d_linear = d_weight * castable * -np.expm1(-softplus)
    d_logit = (d_castable + d_offset * ratings.offset + d_weight * softplus) * castable * (1 - castable)
    return {name: d_cards[name] for name in (*BY_CARD, "enables", "rewards")} | {
        "rating": d_cards["rating"] + b * d_linear.sum(1),
        "offset": d_offset * castable + b * d_linear,
        "worth": np.array([d_linear.sum(), (d_linear * ratings.value).sum()]),
        "reach": np.bincount(bot.features.reach.ravel(), d_logit.ravel(), len(Reach))[Reach.SPLASH :],
    }


def _timing(shape: DraftShape) -> tuple[Floats, Floats]:
    """Say how far each turn is through the draft and through its pack, from 0 to 1."""
    lateness = np.arange(shape.turns) % shape.cards_per_round / max(shape.pack_size - 1, 1)
    return np.linspace(0, 1, shape.turns), lateness


def _knot_basis(knots: Floats, progress: Floats) -> Floats:
    """Give each knot's share in a curve's value at each turn, as (turns, knots)."""
    return np.maximum(0, 1 - np.abs(progress[:, None] * (len(knots) - 1) - np.arange(len(knots))))


def _turn_records(bot: BotModel, shape: DraftShape) -> NDArray:
    weights = bot.weights
    (progress, late) = _timing(shape)
    turn = np.arange(shape.turns)
    curves = {name: _knot_basis(getattr(weights, name), progress) @ getattr(weights, name) for name in CURVES}
    linear, square = weights.late_sharpness
    scale = np.exp(curves["sharpness"] + linear * late + square * late**2)
    # Ratings alone set the scale; a free one here would let the fit dodge their penalties.
    curves["sharpness"] = bot.scale * scale / np.sqrt(np.mean(scale**2))
    curves["commit"] = np.exp(curves["commit"])
    records = np.zeros(shape.turns, TURN)
    records["preference"] = NEVER
    return _fill(
        records,
        **curves,
        retention=1 - curves["forgetting"],
        preference=bot.ratings.preference[None, :],
        need=np.outer(progress, weights.pace),
        satiety=weights.satiety[None, :],
        synergy_scale=1 / np.sqrt(turn + SYNERGY_PADDING),
        draft_stage=progress - 0.5,
        pack_stage=late - 0.5,
        lateness=late,
        usual_newness=1 / np.sqrt(1 + turn / PICKS_AN_OFF_COLOR_CARD),
        is_opening=turn < OPENING_TURNS,
        is_early=late < 0.5,
    )


def _back_turn_records(
    bot: BotModel, shape: DraftShape, turns: NDArray, d_turns: NDArray
) -> dict[str, Floats]:
    progress, late = _timing(shape)
    d_log_scale = (d_turns["sharpness"] * turns["sharpness"]).astype(float)
    d_log_scale -= d_log_scale.mean() * turns["sharpness"] ** 2
    d_curves = {name: d_turns[name] for name in CURVES} | {
        "sharpness": d_log_scale,
        "commit": d_turns["commit"] * turns["commit"],
        "forgetting": -d_turns["retention"],
    }
    return {name: d_curves[name] @ _knot_basis(getattr(bot.weights, name), progress) for name in CURVES} | {
        "late_sharpness": np.array([d_log_scale @ late, d_log_scale @ late**2]),
        "preference": d_turns["preference"][:, : len(bot.features.strategies)].sum(0, dtype=float),
        "pace": progress @ d_turns["need"][:, : len(JOBS)],
        "satiety": d_turns["satiety"][:, : len(JOBS)].sum(0, dtype=float),
    }


def personality_records(bot: BotModel, personalities: Floats) -> NDArray:
    """Make a PERSONALITY of each row of traits: what it adds to the weights of every turn."""
    trait = dict(zip((*TRAITS, "taste_seed"), personalities.T, strict=True))
    features = bot.features
    population = bot.population or NO_TASTES
    has_tastes = trait["taste_seed"] > 0
    is_wide = np.array([len(strategy.colors) > 2 for strategy in features.strategies])
    need = np.zeros((len(personalities), len(JOBS)))
    need[:, JOBS.index("creature")] = trait["roles"]
    need[:, [JOBS.index(slot) for slot in CURVE]] = np.outer(trait["curve"], np.linspace(1, -1, len(CURVE)))
    need[:, JOBS.index("fixing")] = trait["fixing"]
    by_color = personalities[:, : len(COLORS)] @ features.strategy_colors.T
    return _fill(
        np.zeros(len(personalities), PERSONALITY),
        preference=by_color + np.outer(trait["fixing"] + has_tastes * population.many_colors, is_wide),
        need=need,
        card_values=trait["card_values"],
        off_color=trait["speculation"],
        received=trait["signals_received"],
        given=trait["signals_given"],
        retention=trait["stubbornness"],
        commit=np.expm1(trait["commitment"]),
        rare=trait["rare_drafting"] + has_tastes * population.rare_bonus,
        taste_seed=trait["taste_seed"],
        taste_sd=has_tastes * population.taste_sd,
        sharpening=has_tastes * population.sharpening,
        duplicate=has_tastes * population.duplicate,
    )


def _fill(records: NDArray, **columns: NDArray) -> NDArray:
    """Write the columns into the records' fields. A column narrower than a vector fills its start."""
    for name, column in columns.items():
        (records[name][:, : column.shape[1]] if column.ndim == 2 else records[name])[...] = column
    return records
