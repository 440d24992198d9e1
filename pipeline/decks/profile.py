"""What a deck is made of, in the figures on which bots' decks are compared with humans'."""

import numpy as np

from pipeline.cards.card import COLORS
from pipeline.cards.roles import CURVE
from pipeline.decks.builder import Deck
from pipeline.decks.table import CardTable


def profile(table: CardTable, deck: Deck) -> dict[str, float]:
    spells = table[np.array(deck.spells, np.int64)]
    return {
        "playables": deck.playables,
        "creatures": spells.does("creature").sum(),
        "removal": spells.does("removal").sum(),
        "mana_value": spells.mana_value.sum() / max(len(deck.spells), 1),
        **{f"curve_{slot}": spells.does(slot).sum() for slot in CURVE},
        "lands": len(deck.lands) + sum(deck.basics),
        "colors": len(deck.label),
        "splash_share": bool(deck.splash),
        **{f"color_{color}": color in deck.main_colors for color in COLORS},
    }
