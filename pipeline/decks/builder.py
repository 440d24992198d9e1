"""The best 40 cards of a pool: an integer program for each plan that could win, and then the lands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Flags, Floats
from pipeline.cards.card import COLORS
from pipeline.cards.roles import CURVE
from pipeline.decks.lands import basic_lands, drafted_lands, land_count
from pipeline.decks.mana import DECK_SIZE, Ints, colors_of, fewest_colors
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import USUAL_SPELLS, Plans, is_best, values_in
from pipeline.decks.program import Targets, best_spells
from pipeline.decks.values import DeckValues

MISSING_SPELL = 8.0  # what a deck loses for each land that stands in for a spell
CUTS = 5

Pool = Sequence[int] | NDArray  # cards, once for each copy, in any order; NO_CARD is passed over


@dataclass(frozen=True)
class Deck:
    """Cards are indexes into the set, once for each copy."""

    main_colors: str
    splash: str
    spells: tuple[int, ...]  # best first
    lands: tuple[int, ...]  # from the pool
    basics: tuple[int, ...]  # for each of WUBRG
    cuts: tuple[int, ...]  # the best castable spells left out
    playables: int  # the pool's spells that the main colours can cast
    missing_spells: int  # lands that stand in for spells, in a thin pool
    score: float  # before the land count is chosen, so that a pool's decks can be compared

    @property
    def label(self) -> str:
        """Such as `WUr`, for white and blue with a splash of red."""
        return self.main_colors + self.splash.lower()


@dataclass(frozen=True)
class _Solved:
    plan: int
    chosen: Flags  # of the pool's spells
    score: float


def build_deck(table: DeckValues, pool: Pool, options: DeckOptions | None = None) -> Deck:
    return build_decks(table, pool, options, 1)[0]


def build_decks(
    table: DeckValues, pool: Pool, options: DeckOptions | None = None, count: int = 4
) -> list[Deck]:
    """The best deck and its runners-up, each in other colours."""
    search = _Search(table, sorted_pool(pool), options or DeckOptions())
    return [search.deck(solved) for solved in search.best(count)]


def sorted_pool(pool: Pool) -> Ints:
    cards = np.sort(np.asarray(pool, np.int64))
    return cards[cards != NO_CARD]


class _Search:
    def __init__(self, table: DeckValues, cards: Ints, options: DeckOptions) -> None:
        self.cards, self.pool = cards, table[cards]
        self.spell_cards = cards[self.pool.is_spell]
        self.spells = table[self.spell_cards]
        self.castable = self.spells.needs.castable
        self.plans, self.targets = Plans.of(table, cards, options), Targets.of(self.spells, options)
        self.size = USUAL_SPELLS if options.lands is None else DECK_SIZE - options.lands
        self.chooses_size = options.lands is None

    def best(self, count: int) -> list[_Solved]:
        """Plans are solved in the order of a bound on their score, until no other can reach the list."""
        bounds, ranked = self._bounds(), list[_Solved]()
        by_colors: dict[int, _Solved] = {}
        for plan in np.argsort(-bounds, kind="stable")[: self.plans.is_allowed.sum()].tolist():
            if len(ranked) == count and bounds[plan] <= ranked[-1].score:
                break
            chosen = self._solve(plan, self.size)
            solved = _Solved(plan, chosen, float(self._totals(chosen)[plan] - self.targets.cost(chosen)))
            colors = self._colors(plan, chosen)
            if colors not in by_colors or solved.score > by_colors[colors].score:
                by_colors[colors] = solved
                ranked = sorted(by_colors.values(), key=lambda each: -each.score)[:count]
        return ranked

    def deck(self, solved: _Solved) -> Deck:
        plan, chosen = solved.plan, solved.chosen
        missing = self.size - int(chosen.sum())
        if self.chooses_size and not missing:
            size = DECK_SIZE - land_count(self.spells[chosen])
            chosen = chosen if size == self.size else self._solve(plan, size)
        colors, slots = self._colors(plan, chosen), DECK_SIZE - int(chosen.sum())
        main = int(self.plans.main[plan]) & colors or colors
        in_deck = np.zeros(len(self.cards), bool)
        in_deck[self.pool.is_spell] = chosen
        value = values_in(self.pool, np.array([main]), np.array([colors]))[0]
        is_land = drafted_lands(self.pool, value, colors, value[in_deck].min(initial=np.inf), slots)
        basics = basic_lands(self.pool[in_deck | is_land], colors, slots - int(is_land.sum()))
        order = np.argsort(-self.plans.worth[plan], kind="stable")
        ranked, is_cut = self.spell_cards[order], self.castable[colors] & ~chosen
        return Deck(
            main_colors=colors_of(main),
            splash=colors_of(colors & ~main),
            spells=tuple(ranked[chosen[order]].tolist()),
            lands=tuple(self.cards[is_land].tolist()),
            basics=tuple(basics.tolist()),
            cuts=tuple(ranked[is_cut[order]][:CUTS].tolist()),
            playables=int(self.castable[main].sum()),
            missing_spells=missing,
            score=solved.score,
        )

    def _bounds(self) -> Floats:
        """No plan beats its best spells, less the targets that all of its spells together cannot meet."""
        plans, targets = self.plans, self.targets
        greedy = is_best(plans.worth, plans.is_castable, self.size)
        unmet = np.maximum(targets.least - plans.is_castable @ np.maximum(targets.counts, 0).T, 0)
        return np.where(plans.is_allowed, self._totals(greedy) - unmet @ targets.penalty, -np.inf)

    def _totals(self, chosen: Flags) -> Floats:
        """Each plan's score with these spells, targets aside."""
        missing = self.size - chosen.sum(-1)
        return (self.plans.worth * chosen).sum(-1) + self.plans.bonus - MISSING_SPELL * missing

    def _solve(self, plan: int, size: int) -> Flags:
        return best_spells(self.plans.worth[plan], self.plans.is_castable[plan], size, self.targets)

    def _colors(self, plan: int, chosen: Flags) -> int:
        """A plan's best spells may leave one of its colours unused."""
        return fewest_colors(self.castable[:, chosen], self.plans.colors[plan], self.plans.main[plan])


def profile(table: DeckValues, deck: Deck) -> dict[str, float]:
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
