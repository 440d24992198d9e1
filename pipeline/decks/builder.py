"""The best 40 cards of a pool: an integer program for each plan that could win, and then the lands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Flags
from pipeline.decks.lands import basic_lands, drafted_lands, land_count
from pipeline.decks.mana import COLOR_COUNT, DECK_SIZE, MASKS, colors_of
from pipeline.decks.plans import USUAL_SPELLS, Plans, is_best, values_in
from pipeline.decks.program import Targets, best_spells
from pipeline.decks.table import CardTable
from pipeline.decks.wishes import Wishes

MISSING_SPELL = 6.0  # what a deck loses for each land that stands in for a spell
CUTS = 5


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
    score: float

    @property
    def label(self) -> str:
        """Such as `WUr`, for white and blue with a splash of red."""
        return self.main_colors + self.splash.lower()


def build_deck(table: CardTable, pool: Sequence[int] | NDArray, wishes: Wishes | None = None) -> Deck:
    return build_decks(table, pool, wishes, 1)[0]


def build_decks(
    table: CardTable, pool: Sequence[int] | NDArray, wishes: Wishes | None = None, count: int = 4
) -> list[Deck]:
    """The best deck and its runners-up, each in other colours. The order of the pool changes nothing."""
    cards = np.sort(np.asarray(pool, np.int64))
    search = _Search(table, cards[cards != NO_CARD], wishes or Wishes())
    return [search.deck(plan, score) for plan, score in search.best_plans(count)]


class _Search:
    def __init__(self, table: CardTable, cards: NDArray, wishes: Wishes) -> None:
        self.cards, self.wishes, self.pool = cards, wishes, table[cards]
        self.spell_cards = cards[self.pool.is_spell]
        self.spells = table[self.spell_cards]
        plans = Plans.of(self.pool, wishes)
        self.plans = replace(
            plans, worth=plans.worth + wishes.tribe_bonus * np.isin(self.spell_cards, wishes.tribe)
        )
        self.targets = Targets.of(self.spells, wishes)
        self.castable = self.spells.needs.castable
        self.size = USUAL_SPELLS if wishes.lands is None else DECK_SIZE - wishes.lands
        self._solved: dict[tuple[int, int], Flags] = {}

    def best_plans(self, count: int) -> list[tuple[int, float]]:
        """Plans are solved in the order of a bound on their score, until no other can reach the list."""
        best: dict[int, tuple[int, float]] = {}
        for plan, bound in self._bounds():
            scores = sorted((score for _, score in best.values()), reverse=True)
            if len(scores) >= count and bound <= scores[count - 1]:
                break
            chosen = self._chosen(plan, self.size)
            score = float(self._totals(chosen)[plan] - self.targets.cost(chosen))
            colors = self._colors_needed(plan, chosen)
            if colors not in best or score > best[colors][1]:
                best[colors] = plan, score
        return sorted(best.values(), key=lambda found: -found[1])[:count]

    def deck(self, plan: int, score: float) -> Deck:
        size, chosen = self.size, self._chosen(plan, self.size)
        if self.wishes.lands is None and chosen.sum() == size:
            size = DECK_SIZE - land_count(self.spells[chosen])
            chosen = self._chosen(plan, size)
            size = int(chosen.sum())
        colors = self._colors_needed(plan, chosen)
        main = int(self.plans.main[plan]) & colors or colors
        value = values_in(self.pool, np.array([main]), np.array([colors]))[0]
        bar = value[self.pool.is_spell][chosen].min(initial=np.inf)
        slots = DECK_SIZE - int(chosen.sum())
        is_land = drafted_lands(self.pool, value, colors, bar, slots)
        in_deck = is_land.copy()
        in_deck[self.pool.is_spell] = chosen
        order = np.argsort(-self.plans.worth[plan], kind="stable")
        is_cut = self.castable[colors] & ~chosen
        return Deck(
            main_colors=colors_of(main),
            splash=colors_of(colors & ~main),
            spells=tuple(self.spell_cards[order][chosen[order]].tolist()),
            lands=tuple(self.cards[is_land].tolist()),
            basics=tuple(basic_lands(self.pool[in_deck], colors, slots - int(is_land.sum())).tolist()),
            cuts=tuple(self.spell_cards[order][is_cut[order]][:CUTS].tolist()),
            playables=int(self.castable[main].sum()),
            missing_spells=size - int(chosen.sum()),
            score=score,
        )

    def _bounds(self) -> Iterator[tuple[int, float]]:
        """A plan can do no better than its best spells, paying only for targets that it cannot meet."""
        plans, targets = self.plans, self.targets
        greedy = is_best(np.where(plans.is_castable, plans.worth, -np.inf), self.size)
        unmet = np.maximum(targets.least - plans.is_castable @ np.maximum(targets.counts, 0).T, 0)
        bounds = self._totals(greedy) - unmet @ targets.penalty
        return ((int(p), bounds[p]) for p in np.argsort(-bounds, kind="stable") if plans.is_allowed[p])

    def _totals(self, chosen: Flags) -> NDArray:
        """Each plan's score with these spells, targets aside."""
        extra_colors = np.maximum(COLOR_COUNT[self.plans.colors] - 2, 0)
        missing = self.size - chosen.sum(-1)
        return (
            (self.plans.worth * chosen).sum(-1) - self.wishes.splash * extra_colors - MISSING_SPELL * missing
        )

    def _chosen(self, plan: int, size: int) -> Flags:
        if (plan, size) not in self._solved:
            plans = self.plans
            self._solved[plan, size] = best_spells(
                plans.worth[plan], plans.is_castable[plan], size, self.targets
            )
        return self._solved[plan, size]

    def _colors_needed(self, plan: int, chosen: Flags) -> int:
        """The fewest of the plan's colours that cast all of the spells."""
        fits = MASKS[(MASKS > 0) & (MASKS & ~self.plans.colors[plan] == 0) & self.castable[:, chosen].all(1)]
        return int(
            min(fits, key=lambda mask: (COLOR_COUNT[mask & ~self.plans.main[plan]], COLOR_COUNT[mask]))
        )
