"""Why the bot puts one card above another, in sentences that are true of the pack and the pool.

Each term has claims. A claim is a function that tests one fact, and gives its sentence only if the fact holds. It is
tried only if its term favours the card enough to matter. A term with no true claim goes unsaid.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.bots.drafts import NO_CARD, DraftShape
from pipeline.bots.features import JOBS
from pipeline.bots.model import BotModel
from pipeline.bots.scorer import PickState
from pipeline.cards.card import COLORS, PAIRS, Card
from pipeline.cards.colors import COLOR_NAMES, in_words, pool_colors, without
from pipeline.cards.costs import is_castable, is_colored_spell, mana_colors
from pipeline.cards.roles import curve_slot, is_fixer

MATTERS = 0.2  # log-odds: the least lead in a term, or size of a fitted value, that is worth a sentence
MOST_REASONS = 3
TOP_SHARE = 1 / 3  # of the set's cards, by rating
LATE_AFTER = 4  # cards gone from the pack

# What a finished deck wants. A pool lacks a thing if it is behind the pace that would reach this.
WANTED_CREATURES = 14
WANTED_REMOVAL = 5
WANTED_BY_SLOT = {1: (5, "two"), 2: (5, "three"), 3: (4, "four")}  # by curve slot: spells, and their cost


@dataclass(frozen=True)
class Reason:
    term: str
    lead: float  # the card's term less its rival's
    text: str


@dataclass(frozen=True)
class PickFacts:
    """What is known at one pick."""

    cards: Sequence[Card]
    bot: BotModel
    shape: DraftShape
    state: PickState
    unrated: int = 0  # how many of the last `cards` have no rating

    @property
    def rated(self) -> int:
        return len(self.cards) - self.unrated

    @cached_property
    def pool(self) -> list[int]:
        return [c for c in self.state.pool if c != NO_CARD]

    @cached_property
    def colors(self) -> str:
        return pool_colors(self.cards[c] for c in self.pool)

    @property
    def progress(self) -> float:
        return min(len(self.state.pool) / self.shape.turns, 1)

    def name(self, card: int) -> str:
        return self.cards[card].name

    def is_inside(self, card: int) -> bool:
        """Tell whether the card is a coloured spell that the pool's colours can cast."""
        return is_colored_spell(self.cards[card]) and is_castable(self.cards[card], self.colors)

    def is_outside(self, card: int) -> bool:
        """Tell whether the pool has two colours, which cannot cast the card."""
        return len(self.colors) == 2 and not is_castable(self.cards[card], self.colors)

    def only_color(self, card: int) -> str:
        """Give the colour of a spell that has just one, and needs it."""
        colors = self.cards[card].colors
        return colors if len(colors) == 1 and is_colored_spell(self.cards[card]) else ""

    def count(self, color: str, among: Sequence[int]) -> int:
        return sum(color in self.cards[c].colors for c in among)

    @cached_property
    def came_late(self) -> list[int]:
        """List the top-rated cards seen late in this draft's packs. One that came round again is listed once."""
        shape = self.shape
        rating = self.bot.ratings.rating[: self.rated]
        least = np.sort(rating)[::-1][int(TOP_SHARE * len(rating))]
        packs = {**dict(enumerate(self.state.seen)), len(self.state.pool): self.state.pack}
        lap = shape.pod_size * shape.cards_per_pick
        late: list[int] = []
        for turn, pack in packs.items():
            gone = turn % shape.cards_per_round
            if not shape.taken_earlier(turn) and LATE_AFTER <= gone < LATE_AFTER + lap:
                late += [c for c in pack if c < len(rating) and rating[c] >= least]
        return late


Claim = Callable[[PickFacts, int, int], str | None]  # of the facts, a card and its rival


def reasons(
    facts: PickFacts, card: int, rival: int, terms: Mapping[int, Mapping[str, float]]
) -> list[Reason]:
    """Give the true reasons for a card against its rival, the weightiest first. `terms` is by card."""
    if max(card, rival) >= facts.rated:
        return []
    leads = {term: terms[card][term] - terms[rival][term] for term in CLAIMS}
    found = []
    for term in sorted(CLAIMS, key=lambda term: -leads[term]):
        if leads[term] < MATTERS:
            break
        sentences = (claim(facts, card, rival) for claim in CLAIMS[term])
        text = next(filter(None, sentences), None)
        if text:
            found.append(Reason(term, leads[term], text))
    return found[:MOST_REASONS]


def _is_rated_higher(facts: PickFacts, card: int, rival: int) -> str | None:
    rating = facts.bot.ratings.rating
    if rating[card] > rating[rival]:
        return f"{facts.name(card)} has a higher rating than {facts.name(rival)}."
    return None


def _needs_fewer_colors(facts: PickFacts, card: int, rival: int) -> str | None:
    def pairs(c: int) -> int:
        return sum(is_castable(facts.cards[c], pair) for pair in PAIRS)

    if not facts.cards[card].is_land and facts.cards[card].is_known and pairs(card) > pairs(rival):
        return f"More pairs of colours can cast {facts.name(card)} than {facts.name(rival)}."
    return None


def _is_in_colors(facts: PickFacts, card: int, rival: int) -> str | None:
    if len(facts.colors) < 2 or not facts.is_inside(card) or facts.is_inside(rival):
        return None
    contrast = f", and {facts.name(rival)} is not" if facts.is_outside(rival) else ""
    return f"{facts.name(card)} is in the pool's colours, {in_words(facts.colors)}{contrast}."


def _rival_is_off_color(facts: PickFacts, card: int, rival: int) -> str | None:
    is_other_land = facts.cards[card].is_land and without(mana_colors(facts.cards[card]), facts.colors)
    if facts.is_outside(rival) and not facts.is_outside(card) and not is_other_land:
        return f"{facts.name(rival)} is outside the pool's colours, {in_words(facts.colors)}."
    return None


def _has_deeper_color(facts: PickFacts, card: int, rival: int) -> str | None:
    """Compare the scarcest colour that each card has and the other lacks. If the card has none, take its own."""
    own = facts.cards[card].colors
    other = without(facts.cards[rival].colors, own)
    if not own or not other:
        return None
    held = {color: facts.count(color, facts.pool) for color in COLORS}
    deep = min(without(own, facts.cards[rival].colors) or own, key=held.__getitem__)
    thin = min(other, key=held.__getitem__)
    if held[deep] > held[thin]:
        return f"The pool has more {COLOR_NAMES[deep]} cards than {COLOR_NAMES[thin]}: {held[deep]} to {held[thin]}."
    return None


def _is_of_liked_color(facts: PickFacts, card: int, rival: int) -> str | None:
    color = facts.only_color(card)
    if color and color not in facts.cards[rival].colors and facts.state.personality[COLORS.index(color)] > 0:
        return f"This bot likes {COLOR_NAMES[color]} more than the mean bot does."
    return None


def _gains_in_pair(facts: PickFacts, card: int, rival: int) -> str | None:
    if facts.colors not in PAIRS or not facts.is_inside(card):
        return None
    if facts.bot.ratings.offset[card, PAIRS.index(facts.colors)] >= MATTERS:
        return f"{facts.name(card)} is rated higher in {in_words(facts.colors)} than it is overall."
    return None


def _keeps_color_open(facts: PickFacts, card: int, rival: int) -> str | None:
    color = facts.only_color(card)
    if not color or color in facts.colors or color in facts.cards[rival].colors or facts.progress >= 2 / 3:
        return None
    held = facts.count(color, facts.pool)
    if held:
        return (
            f"{facts.name(card)} keeps {COLOR_NAMES[color]} open, where the pool has {_some(held, 'card')}."
        )
    return None


def _color_came_later(facts: PickFacts, card: int, rival: int) -> str | None:
    color = facts.only_color(card)
    other = facts.only_color(rival)
    if not color or not other:
        return None
    late = facts.count(color, facts.came_late)
    fewer = facts.count(other, facts.came_late)
    if late < fewer + 2:
        return None
    last_early = math.ceil(LATE_AFTER / facts.shape.cards_per_pick)
    return (
        f"More top-rated {COLOR_NAMES[color]} cards than {COLOR_NAMES[other]} have come after pick {last_early} "
        f"so far: {late} to {fewer}."
    )


def _cuts_color(facts: PickFacts, card: int, rival: int) -> str | None:
    color = facts.only_color(card)
    is_known = all(facts.cards[c].is_known for c in facts.state.pack)
    if color and is_known and facts.count(color, facts.state.pack) == 1:
        return f"{facts.name(card)} is the only {COLOR_NAMES[color]} card in the pack."
    return None


def _lack(facts: PickFacts, card: int, rival: int, is_kind: Callable[[int], bool], wanted: int) -> str | None:
    """Say how few of a kind of spell the pool's colours cast, if the card adds one and its rival is not one."""
    if len(facts.colors) < 2 or facts.is_outside(card) or not is_kind(card) or is_kind(rival):
        return None
    held = sum(is_kind(c) and not facts.is_outside(c) for c in facts.pool)
    if held + 1 > wanted * facts.progress:
        return None
    return f"the pool has {f'only {held}' if held else 'none'} that {in_words(facts.colors)} can cast"


def _is_needed_creature(facts: PickFacts, card: int, rival: int) -> str | None:
    lack = _lack(facts, card, rival, lambda c: "Creature" in facts.cards[c].front_type, WANTED_CREATURES)
    return lack and f"{facts.name(card)} is a creature, and {lack}."


def _is_needed_removal(facts: PickFacts, card: int, rival: int) -> str | None:
    is_removal = facts.bot.features.jobs[:, JOBS.index("removal")]
    lack = _lack(facts, card, rival, lambda c: bool(is_removal[c]), WANTED_REMOVAL)
    return lack and f"{facts.name(card)} is a removal card, and {lack}."


def _fills_curve(facts: PickFacts, card: int, rival: int) -> str | None:
    slot = curve_slot(facts.cards[card])
    if slot not in WANTED_BY_SLOT or "{X}" in facts.cards[card].mana_cost:
        return None
    wanted, cost = WANTED_BY_SLOT[slot]
    lack = _lack(facts, card, rival, lambda c: curve_slot(facts.cards[c]) == slot, wanted)
    return lack and f"{facts.name(card)} is a {cost}-drop, and {lack}."


def _fixes_mana(facts: PickFacts, card: int, rival: int) -> str | None:
    """Say so only of a land. A spell that the bot takes for a fixer may merely speak of mana."""
    land = facts.cards[card]
    if not land.is_land or not is_fixer(land) or is_fixer(facts.cards[rival]):
        return None
    if facts.colors and not without(facts.colors, mana_colors(land)):
        return f"{land.name} can supply {' or '.join(COLOR_NAMES[color] for color in facts.colors)} mana."
    return None


def _is_rarer(facts: PickFacts, card: int, rival: int) -> str | None:
    rarity = facts.cards[rival].rarity
    if facts.cards[card].is_rare and rarity in ("common", "uncommon"):
        return f"{facts.name(card)} is {facts.cards[card].rarity}, and {facts.name(rival)} is {rarity}."
    return None


def _suits_the_time(facts: PickFacts, card: int, rival: int) -> str | None:
    gain = facts.bot.ratings.late_draft[card]
    if gain >= MATTERS and facts.progress > 1 / 2:
        return f"The bot wants {facts.name(card)} more late in a draft than early."
    if gain <= -MATTERS and facts.progress < 1 / 2:
        return f"The bot wants {facts.name(card)} more early in a draft than late."
    return None


def _has_partner(facts: PickFacts, card: int, rival: int) -> str | None:
    ratings = facts.bot.ratings
    others = [c for c in facts.pool if c != card]
    gains = ratings.enables[others] @ ratings.rewards[card]
    if others and gains.max() >= MATTERS:
        return f"The bot wants {facts.name(card)} more with {facts.name(others[gains.argmax()])} in the pool."
    return None


def _rival_is_duplicate(facts: PickFacts, card: int, rival: int) -> str | None:
    copies = Counter(facts.pool)
    if copies[rival] > copies[card]:
        return f"The pool already has {_some(copies[rival], 'copy', 'copies')} of {facts.name(rival)}."
    return None


def _is_to_own_taste(facts: PickFacts, card: int, rival: int) -> str | None:
    """Say so of a bot that has tastes. They are given to it, so the term itself is the fact."""
    if facts.state.personality[-1]:
        return f"This bot's own taste favours {facts.name(card)} over {facts.name(rival)}."
    return None


def _was_taken_before(facts: PickFacts, card: int, rival: int) -> str | None:
    if card in facts.pool and rival not in facts.pool:
        return f"You took {facts.name(card)} before."
    return None


def _some(count: int, one: str, many: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count} {many or one + 's'}"


# For each term, the claims to try. The first that holds is said.
CLAIMS: dict[str, tuple[Claim, ...]] = {
    "card_value": (_is_rated_higher, _needs_fewer_colors),
    "commitment": (_is_in_colors, _rival_is_off_color, _has_deeper_color),
    "preference": (_is_of_liked_color,),
    "pair_value": (_gains_in_pair,),
    "speculation": (_keeps_color_open,),
    "signals_received": (_color_came_later,),
    "signals_given": (_cuts_color,),
    "roles": (_is_needed_removal, _is_needed_creature),
    "curve": (_fills_curve,),
    "fixing": (_fixes_mana,),
    "rare_drafting": (_is_rarer,),
    "timing": (_suits_the_time,),
    "synergy": (_rival_is_duplicate, _has_partner),
    "taste": (_is_to_own_taste, _was_taken_before),
}
