"""Invents a set and its drafters. Their ratings are known, so a calibration can be held to them."""

import uuid
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pipeline.bots.drafts import Boosters, Drafts, DraftShape
from pipeline.bots.features import Reach, features_of
from pipeline.bots.model import CORE_DEFAULTS, CORE_WEIGHTS, DEFAULT_WEIGHTS, BotModel, Ratings
from pipeline.bots.simulator import simulate
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.cards.costs import LAND_TYPES

RARITY_BONUS = {"common": 0.0, "uncommon": 0.9, "rare": 1.8, "mythic": 2.6}

_WORDS = {
    "W": "Dawnlit Gilded Solemn Ivory Vigilant Sunward",
    "U": "Tidal Misty Clockwork Sapphire Drifting Echoing",
    "B": "Ashen Hollow Graveside Sable Whispering Withered",
    "R": "Kindled Reckless Cinder Molten Roaring Scarlet",
    "G": "Mossy Thorned Verdant Rooted Towering Wildwood",
}
_CREATURES = "Heron Badger Lamplighter Ferryman Moth Stag Tinker Warden Newt Bellringer".split()  # noqa: SIM905
_SPELLS = {
    "Verdict": ("Sorcery", "Destroy target creature."),
    "Volley": ("Instant", "This spell deals 3 damage to target creature."),
    "Surge": ("Instant", "Target creature gets +2/+2 until end of turn."),
    "Almanac": ("Sorcery", "Draw two cards."),
}
_RELICS = "Compass Lantern Sundial Kettle Weathervane Spyglass".split()  # noqa: SIM905


@dataclass(frozen=True)
class World:
    set_code: str
    cards: tuple[Card, ...]
    boosters: Boosters
    skilled: BotModel  # the truth
    crowd: BotModel  # which misjudges the cards, and picks more loosely

    @property
    def names(self) -> list[str]:
        return [card.name for card in self.cards]

    def drafts(
        self, count: int, seed: int = 0, bot: BotModel | None = None, among: BotModel | None = None
    ) -> Drafts:
        """Simulate one seat's log in each of `count` pods: `bot` (the skilled one) `among` others (its like)."""
        seat = bot or self.skilled
        return simulate(among or seat, self.boosters, count, seed, first_seat=seat).drafts(slice(0, 1))


def invent_world(
    set_code: str = "DEMO",
    shape: DraftShape | None = None,
    seed: int = 0,
    *,
    per_color: int = 24,
    is_core: bool = False,
    crowd_error: float = 0.9,
) -> World:
    rng = np.random.default_rng(seed)
    cards = invent_cards(set_code, per_color, rng)
    features = features_of(cards)
    removal = np.array(["target creature." in card.oracle_text for card in cards])
    rating = (
        np.array([RARITY_BONUS[card.rarity] for card in cards]) + removal + rng.normal(0, 1.1, len(cards))
    )
    rating = np.where(features.is_basic, -5, rating - np.array([card.is_land for card in cards]))
    is_playable = (features.reach == Reach.ON) & features.is_colored_spell[:, None]
    ratings = replace(
        Ratings.plain(rating - rating.mean(), len(PAIRS)),
        offset=rng.normal(0, 0.4, is_playable.shape) * is_playable,
        preference=rng.normal(0, 0.15, len(PAIRS)),
    )
    weights = CORE_DEFAULTS.only(CORE_WEIGHTS) if is_core else DEFAULT_WEIGHTS
    skilled = BotModel(features, weights, ratings, is_core)
    crowd = skilled.shifted(rng.normal(0, crowd_error, len(cards)) - 0.25 * ratings.rating)
    return World(set_code, cards, Boosters.by_rarity(cards, shape or DraftShape(), seed), skilled, crowd)


def invent_cards(set_code: str, per_color: int, rng: np.random.Generator) -> tuple[Card, ...]:
    """Invent spells of each colour, a gold card and a dual land for each pair, artifacts and basic lands."""
    cards = [card for color in COLORS for card in _spells(color, per_color, rng)]
    for pair in PAIRS:
        words = " ".join(_WORDS[color].split()[0] for color in pair)
        gold = f"{{1}}{{{pair[0]}}}{{{pair[1]}}}"
        land = f"{{T}}: Add {{{pair[0]}}} or {{{pair[1]}}}."
        cards.append(_creature(f"{words} Envoy", "uncommon", pair, gold, 3))
        cards.append(
            Card(
                f"{words} Crossing",
                "common",
                type_line="Land",
                oracle_text=land,
                color_identity=pair,
                produced_mana=pair,
            )
        )
    for size, relic in enumerate(_RELICS, 1):
        text = "{T}: Add one mana of any color." if size == 3 else "{2}, {T}: Scry 1."
        cards.append(Card(f"Brass {relic}", "common", "", f"{{{size}}}", size, "Artifact", text))
    for color, name in LAND_TYPES.items():
        cards.append(
            Card(name, "common", type_line=f"Basic Land — {name}", color_identity=color, produced_mana=color)
        )
    return tuple(
        replace(
            card,
            printing_set=set_code,
            collector_number=str(number),
            full_name=card.name,
            oracle_id=str(uuid.uuid5(uuid.NAMESPACE_OID, card.name)),
        )
        for number, card in enumerate(sorted(cards, key=lambda card: card.name), 1)
    )


def _spells(color: str, count: int, rng: np.random.Generator) -> list[Card]:
    names = list(product(_WORDS[color].split(), [*_CREATURES, *_SPELLS]))
    cards = []
    for i, choice in enumerate(rng.permutation(len(names))[:count]):
        adjective, noun = names[choice]
        rarity = list(RARITY_BONUS)[np.searchsorted([0.5, 0.75, 0.93], (i + 0.5) / count)]
        size = int(rng.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6]))
        pips = 2 if size > 2 and rng.random() < 0.3 else 1
        cost = (f"{{{size - pips}}}" if size > pips else "") + f"{{{color}}}" * pips
        card = _creature(f"{adjective} {noun}", rarity, color, cost, size)
        if noun in _SPELLS:
            card = replace(
                card, type_line=_SPELLS[noun][0], oracle_text=_SPELLS[noun][1], power="", toughness=""
            )
        cards.append(card)
    return cards


def _creature(name: str, rarity: str, colors: str, cost: str, size: int) -> Card:
    text = ("Vigilance", "Flying", "Trample", "When this creature enters, you gain 2 life.")[len(name) % 4]
    type_line = f"Creature — {name.split()[-1]}"
    return Card(
        name,
        rarity,
        colors,
        cost,
        size,
        type_line,
        text,
        color_identity=colors,
        power=str(size),
        toughness=str(size),
    )
