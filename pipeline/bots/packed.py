"""A bot laid out as the records that the kernels read.

Whatever depends only on the card, only on the turn or only on the personality is worked out here, once.
A vector field has a lane for each strategy, job or theme.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import DraftShape, Floats
from pipeline.bots.features import JOBS, Castability, Features
from pipeline.bots.model import Bot, Weights
from pipeline.bots.personality import TRAITS
from pipeline.bots.simd import record
from pipeline.cards.card import COLORS
from pipeline.cards.roles import CURVE

NEVER = -200.0  # the preference for a lane that holds no strategy
OPENING_TURNS = 3  # while a bomb of any colour counts as playable
SYNERGY_PADDING = 3  # synergy is scaled by 1 / sqrt(pool size + this)


CARD = record(
    scalars="rating gamble late_draft late_pack is_rare is_basic tier",
    vectors="castable bonus worth signal is_on jobs enables rewards",
)
TURN = record(
    scalars="sharpness commit speculation off_color pair_values keep received given cutting pool_gain "
    "hedge rare rare_off_color synergy duplicate gamble late_draft late_pack lateness "
    "is_opening is_early",
    vectors="preference urge satiety",
)
STYLE = record(scalars="card_values off_color received given keep commit rare", vectors="preference urge")


class PackedBot(NamedTuple):
    cards: NDArray  # CARD
    turns: NDArray  # TURN
    is_full: bool
    has_rails: bool


def tables_of(bot: Bot, shape: DraftShape) -> PackedBot:
    return PackedBot(card_table(bot), turn_table(bot, shape), not bot.is_core, bot.tiers is not None)


def castable(features: Features, weights: Weights) -> Floats:
    """(cards, strategies): 1, 0, or the fraction that the card's Castability has."""
    return np.concatenate([[0.0, 1.0], 1 / (1 + np.exp(-weights.reach))])[features.reach]


def card_table(bot: Bot) -> NDArray:
    features, ratings = bot.features, bot.ratings
    fraction = castable(features, bot.weights)
    a, b = bot.weights.worth
    worth = fraction * np.logaddexp(0, a + b * ratings.value)
    return _fill(
        np.zeros(len(features), CARD),
        rating=ratings.rating,
        castable=fraction,
        bonus=fraction * ratings.offset,
        worth=worth,
        signal=np.square(np.square(worth)),
        is_on=np.isin(features.reach, (Castability.ON, Castability.WIDE_LIGHT, Castability.WIDE_HEAVY)),
        jobs=features.jobs,
        enables=ratings.enables,
        rewards=ratings.rewards,
        gamble=ratings.gamble,
        late_draft=ratings.late_draft,
        late_pack=ratings.late_pack,
        is_rare=features.is_rare,
        is_basic=features.is_basic,
        tier=np.zeros(len(features)) if bot.tiers is None else bot.tiers,
    )


def progress(shape: DraftShape) -> Floats:
    """Each turn's place in the draft, from 0 to 1."""
    return np.linspace(0, 1, shape.turns)


def lateness(shape: DraftShape) -> Floats:
    """Each turn's place in its pack: 0 when the pack is full, 1 when one card is left."""
    return np.arange(shape.turns) % shape.cards_per_round / max(shape.pack_size - 1, 1)


def knot_basis(knots: int, shape: DraftShape) -> Floats:
    """(turns, knots): each knot's share in a curve's value at each turn."""
    return np.maximum(0, 1 - np.abs(progress(shape)[:, None] * (knots - 1) - np.arange(knots)))


# Weights whose curve is, unchanged, the TURN field of the same name.
PLAIN_CURVES = (
    *("speculation", "off_color", "received", "given", "cutting", "pool_gain"),
    *("hedge", "rare", "rare_off_color", "duplicate"),
)


def turn_table(bot: Bot, shape: DraftShape) -> NDArray:
    def curve(knots: Floats) -> Floats:
        return knot_basis(len(knots), shape) @ knots

    weights, late, turn = bot.weights, lateness(shape), np.arange(shape.turns)
    linear, square = weights.late_sharpness
    sharpness = np.exp(curve(weights.sharpness) + linear * late + square * late**2)
    table = np.zeros(shape.turns, TURN)
    table["preference"] = NEVER
    return _fill(
        table,
        **{name: curve(getattr(weights, name)) for name in PLAIN_CURVES},
        # Ratings alone set the scale; a free one here would let the fit dodge their penalties.
        sharpness=sharpness / np.sqrt(np.mean(sharpness**2)),
        commit=np.exp(curve(weights.commit)),
        keep=1 - curve(weights.forgetting),
        preference=bot.ratings.preference[None, :],
        urge=np.outer(progress(shape), weights.pace),
        satiety=weights.satiety[None, :],
        pair_values=np.ones(1),
        gamble=np.ones(1),
        synergy=1 / np.sqrt(turn + SYNERGY_PADDING),
        late_draft=progress(shape) - 0.5,
        late_pack=late - 0.5,
        lateness=late,
        is_opening=turn < OPENING_TURNS,
        is_early=late < 0.5,
    )


def style_table(features: Features, personalities: Floats) -> NDArray:
    """One STYLE for each row of traits: what the personality adds to the weights of every turn."""
    trait = dict(zip(TRAITS, personalities.T, strict=True))
    is_wide = np.array([len(strategy.colors) > 2 for strategy in features.strategies])
    urge = np.zeros((len(personalities), len(JOBS)))
    urge[:, JOBS.index("creature")] = trait["roles"]
    urge[:, [JOBS.index(slot) for slot in CURVE]] = np.outer(trait["curve"], np.linspace(1, -1, len(CURVE)))
    urge[:, JOBS.index("fixing")] = trait["fixing"]
    return _fill(
        np.zeros(len(personalities), STYLE),
        preference=personalities[:, : len(COLORS)] @ features.strategy_colors.T
        + np.outer(trait["fixing"], is_wide),
        urge=urge,
        card_values=trait["card_values"],
        off_color=trait["speculation"],
        received=trait["signals_received"],
        given=trait["signals_given"],
        keep=trait["stubbornness"],
        commit=np.expm1(trait["commitment"]),
        rare=trait["rare_drafting"],
    )


def _fill(table: NDArray, **columns: NDArray) -> NDArray:
    """Write the columns into the table's fields; a vector narrower than LANES fills the first lanes."""
    for name, column in columns.items():
        (table[name][:, : column.shape[1]] if column.ndim == 2 else table[name])[...] = column
    return table
