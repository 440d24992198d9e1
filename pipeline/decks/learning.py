"""What real decks say of the cards: those that drafters play more, or less, than their picks suggest."""

import numpy as np
from scipy import sparse

from pipeline.bots.drafts import Cards, Flags, Floats
from pipeline.cards.card import PAIRS
from pipeline.decks.builder import sorted_pool
from pipeline.decks.mana import Ints, colors_of, fewest_colors
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import ColorPlans, is_best, pair_shares
from pipeline.decks.values import DeckValues

FEWEST_DECKS = 30
MOST_DECKS = 8000  # more than these hardly change the values
# The priors' standard deviations, in log-odds of being played
CARD_SD = 0.5
PAIR_SD = 0.25
MARGIN_SD = 10.0
LEAST_SLOPE = 0.1  # below this, the decks do not follow the ratings, and give no scale to learn on


def learn_values(table: DeckValues, pools: Cards, decks: Cards) -> Floats | None:
    """Estimate what to add to the values, as (cards, PAIRS). Give None if the decks are too few to say.

    A ridge logistic regression, over the spells that each deck's main colours could cast, of whether the spell was
    played: on its worth above the builder's cut, on its name, and on its name in the deck's pair.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import, and building decks does without

    found = [_choices(table, pool, deck) for pool, deck in zip(pools[:MOST_DECKS], decks, strict=False)]
    choices = [each for each in found if each is not None]
    if len(choices) < FEWEST_DECKS:
        return None
    cards, pairs, margins, is_played = (np.concatenate(column) for column in zip(*choices, strict=True))
    count = len(table.value)
    design = sparse.hstack(
        [
            MARGIN_SD * sparse.csr_array(margins[:, None]),
            CARD_SD * sparse.eye_array(count, format="csr")[cards],
            PAIR_SD * sparse.eye_array(table.value.size, format="csr")[cards * len(PAIRS) + pairs],
        ],
        format="csr",
    )
    fitted = LogisticRegression(solver="newton-cg", tol=1e-6).fit(design, is_played).coef_[0]
    slope, by_card, by_pair = np.split(fitted, [1, 1 + count])
    if MARGIN_SD * slope[0] < LEAST_SLOPE:
        return None
    shift = CARD_SD * by_card[:, None] + PAIR_SD * by_pair.reshape(table.value.shape)
    return shift / (MARGIN_SD * slope)


def _choices(table: DeckValues, pool: Cards, deck: Cards) -> tuple[Ints, Ints, Floats, Flags] | None:
    """List the spells that the deck could have played: the card, the pair, its margin, and whether it was."""
    cards = sorted_pool(pool)
    played = sorted_pool(deck)
    spells = cards[table.is_spell[cards]]
    earlier_copies = np.arange(len(spells)) - np.searchsorted(spells, spells)
    is_played = earlier_copies < (spells[:, None] == played).sum(1)
    colors = fewest_colors(table.needs[spells[is_played]].castable)
    plans = ColorPlans.of(table, cards, DeckOptions(colors=colors_of(colors)))
    plan = np.argmax(plans.worth @ is_played + plans.bonus)
    # A splash is chosen for its cards, so that they were played says nothing.
    worth = plans.worth[plan]
    is_castable = table.needs[spells].castable[plans.main[plan]]
    is_played &= is_castable
    if not 0 < is_played.sum() < is_castable.sum():
        return None
    is_in = is_best(worth, is_castable, is_played.sum())
    cut = (worth[is_in].min() + worth[is_castable & ~is_in].max()) / 2
    pair = np.full(len(spells), pair_shares(plans.main)[plan].argmax())
    return spells[is_castable], pair[is_castable], (worth - cut)[is_castable], is_played[is_castable]
