"""What XMage's two bots share: the points that a card gets for its facts, and the choice from a pack."""

import re

import numpy as np

from pipeline.bots.drafts import Cards, Floats
from pipeline.cards.card import Card
from pipeline.cards.costs import LAND_TYPES, Cost, costs
from pipeline.exports.format import Masks, Positions, first_best

OFF_COLOR = -100
REMOVAL_POINTS = 40
WEAK = 30  # base ratings: a strong card of any colour is taken over a weak one of the bot's own
STRONG = 80

_RARITY_BASES = {"uncommon": 60, "rare": 75, "mythic": 90}
_TYPE_POINTS = {"Planeswalker": 30, "Creature": 20, "Equipment": 16, "Aura": 10, "Instant": 14}

_REMOVAL = re.compile(
    "|".join(
        (
            r"\bfights?\b|deals damage equal to its power to (?!each)",
            r"deals [^.]*damage[^.]* (?:to|among) [^.]*\btargets?\b(?! player or planeswalker)",
            r"target (?:player|opponent) loses [^.]*life",
            r"(?:destroy|exile) (?:[\w ]+ )?target (?![^.]*\bcards?\b|spell|player|opponent)"
            r"(?![\s\S]*(?:its controller|this way|exiled with))",
        )
    )
)
_LOWERS_TOUGHNESS = re.compile(r"gets? [+-][\dx]+/-[1-9x]")


def rarity_base(card: Card) -> int:
    """Give the base rating of a card that no file rates."""
    return 1 if is_free_land(card) else _RARITY_BASES.get(card.rarity, 40)


def type_points(card: Card) -> int:
    return next((points for name, points in _TYPE_POINTS.items() if name in card.front_type), 12)


def is_removal(card: Card) -> bool:
    """Tell from the rules text whether XMage takes the card for removal. XMage goes by the card's code.

    It looks at instants, sorceries and enchantments, but not at a room's doors. An effect that lowers toughness
    counts. One that damages, destroys or exiles needs a target, and only the first mode's targets are seen.

    A card that goes on to use what it destroyed or exiled often has code of its own, which XMage does not
    recognise. It is left out, since an export then has it taken a little early, and otherwise far too late.
    """
    if not re.search("Instant|Sorcery|Enchantment", card.front_type) or "Room" in card.front_type:
        return False
    text = re.sub(r"\([^)]*\)", "", card.oracle_text).lower()
    first_modes = re.sub(r"(\n•.*)(?:\n•.*)+", r"\1", text)
    return bool(_LOWERS_TOUGHNESS.search(text) or _REMOVAL.search(first_modes))


def is_free_land(card: Card) -> bool:
    """Tell whether the card is one of the five basic lands. XMage knows them by name, so a snow land is not."""
    return card.name in LAND_TYPES.values()


def printed_costs(card: Card) -> tuple[Cost, ...]:
    """List the cost of each half of a split card or room, or the one cost of any other card."""
    return costs(card) if card.mana_cost or card.mana_value else (Cost(0, ()),)


def plain_symbols(cost: Cost) -> str:
    """Give the symbols that are exactly W, U, B, R or G."""
    return "".join(pip for pip in cost.pips if len(pip) == 1)


def choose(packs: Cards, scores: Floats, held: Masks, bases: Floats) -> Positions:
    """Find the top score in each pack under the colours held, unless it is weak and the top of all is strong."""
    positions = first_best(packs, scores, held)
    weak = np.flatnonzero(bases[packs[np.arange(len(packs)), positions]] <= WEAK)
    any_color = first_best(packs[weak], scores, np.zeros(len(weak), np.int64))
    is_strong = bases[packs[weak, any_color]] >= STRONG
    positions[weak[is_strong]] = any_color[is_strong]
    return positions
