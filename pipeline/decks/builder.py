"""The best 40 cards of a pool: an integer program for each plan that could win, and then the lands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
import scipy  # whose optimiser is slow to import, and so is loaded when a deck is first built
from numpy.typing import NDArray

from pipeline.bots.drafts import NO_CARD, Flags, Floats
from pipeline.cards.card import COLORS
from pipeline.cards.colors import splash_of, without
from pipeline.cards.roles import CURVE
from pipeline.decks.mana import (
    COLOR_COUNT,
    DECK_SIZE,
    HAS_COLOR,
    MASKS,
    SINGLES,
    USUAL_LANDS,
    Ints,
    colors_of,
    fewest_colors,
    mask_of,
    sources_from,
)
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import USUAL_SPELLS, ColorPlans, is_best, is_dual, values_in
from pipeline.decks.values import DeckValues

MISSING_SPELL = 8.0  # what a deck loses for each land that stands in for a spell
CUTS = 5
FEWEST_LANDS = 15
MOST_LANDS = 18
USUAL_MANA_VALUE = 3.2
LANDS_PER_MANA = 0.7  # for each unit by which the mean mana value is above the usual
CHEAP_RAMP = 0.1  # the part of a land that each such spell stands in for
NEVER_CAST = 1e-9  # stands in for a chance of 0 under a logarithm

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
class _SolvedPlan:
    plan: int
    chosen: Flags  # of the pool's spells
    score: float


@dataclass(frozen=True)
class DeckTargets:
    """A deck pays `penalty` for each unit by which `counts @ deck` falls short of `least`."""

    counts: Floats  # (targets, spells); negated, with `least`, for a target that is a ceiling
    least: Floats
    penalty: Floats

    @classmethod
    def of(cls, spells: DeckValues, options: DeckOptions) -> Self:
        creature = spells.has_role("creature")
        mana_value = spells.mana_value
        rows = [
            (creature, 14, options.roles),
            (creature & (mana_value <= 2), 4, options.curve),
            (creature & (mana_value <= 3), 7, options.curve),
            (-1 * (mana_value >= 5), -5, options.curve),
            (spells.has_role("removal"), 5, options.roles),
            (-1 * spells.has_role("trick"), -1, options.roles),
        ]
        return cls(*(np.array(column, float) for column in zip(*rows, strict=True)))

    def cost(self, chosen: Flags) -> Floats:
        """Total each deck's penalties. `chosen` is (..., spells)."""
        return np.maximum(self.least - chosen @ self.counts.T, 0) @ self.penalty


def best_spells(worth: Floats, is_castable: Flags, count: int, targets: DeckTargets) -> Flags:
    """Choose the `count` castable spells with the highest total of worth, less the targets' penalties."""
    greedy = is_best(worth, is_castable, count)
    if is_castable.sum() <= count or not targets.cost(greedy):
        return greedy
    spells = is_castable.sum()
    shortfalls = len(targets.least)
    is_spell = np.arange(spells + shortfalls) < spells
    program = partial(
        scipy.optimize.milp,
        np.concatenate([-worth[is_castable], targets.penalty]),
        bounds=scipy.optimize.Bounds(0, np.where(is_spell, 1, np.inf)),
        constraints=scipy.optimize.LinearConstraint(
            np.vstack([is_spell, np.hstack([targets.counts[:, is_castable], np.eye(shortfalls)])]),
            [count, *targets.least],
            [count, *[np.inf] * shortfalls],
        ),
    )
    # The relaxation is quicker, and nearly always comes out whole.
    taken = program(options={"presolve": False}).x[is_spell]
    if not np.allclose(taken, np.rint(taken)):
        taken = program(integrality=is_spell, options={"mip_rel_gap": 0}).x[is_spell]
    chosen = np.zeros_like(is_castable)
    chosen[is_castable] = taken > 0.5
    return chosen


def build_deck(table: DeckValues, pool: Pool, options: DeckOptions | None = None) -> Deck:
    return build_decks(table, pool, options, 1)[0]


def build_decks(
    table: DeckValues, pool: Pool, options: DeckOptions | None = None, count: int = 4
) -> list[Deck]:
    """Build the best deck and its runners-up, each in other colours."""
    search = _DeckSearch(table, sorted_pool(pool), options or DeckOptions())
    return [search.deck(solved) for solved in search.best(count)]


def sorted_pool(pool: Pool) -> Ints:
    cards = np.sort(np.asarray(pool, np.int64))
    return cards[cards != NO_CARD]


class _DeckSearch:
    def __init__(self, table: DeckValues, cards: Ints, options: DeckOptions) -> None:
        self.cards = cards
        self.pool = table[cards]
        self.spell_cards = cards[self.pool.is_spell]
        self.spells = table[self.spell_cards]
        self.castable = self.spells.needs.castable
        self.plans = ColorPlans.of(table, cards, options)
        self.targets = DeckTargets.of(self.spells, options)
        self.size = USUAL_SPELLS if options.lands is None else DECK_SIZE - options.lands
        self.chooses_size = options.lands is None

    def best(self, count: int) -> list[_SolvedPlan]:
        """Solve plans in the order of a bound on their score, until no other can reach the list."""
        bounds = self._bounds()
        ranked = list[_SolvedPlan]()
        by_colors: dict[int, _SolvedPlan] = {}
        for plan in np.argsort(-bounds, kind="stable")[: self.plans.is_allowed.sum()].tolist():
            if len(ranked) == count and bounds[plan] <= ranked[-1].score:
                break
            chosen = self._solve(plan, self.size)
            solved = _SolvedPlan(plan, chosen, float(self._totals(chosen)[plan] - self.targets.cost(chosen)))
            colors = self._colors(plan, chosen)
            if colors not in by_colors or solved.score > by_colors[colors].score:
                by_colors[colors] = solved
                ranked = sorted(by_colors.values(), key=lambda each: -each.score)[:count]
        return ranked

    def deck(self, solved: _SolvedPlan) -> Deck:
        plan = solved.plan
        chosen = solved.chosen
        missing = self.size - int(chosen.sum())
        if self.chooses_size and not missing:
            size = DECK_SIZE - land_count(self.spells[chosen])
            chosen = chosen if size == self.size else self._solve(plan, size)
        colors = self._colors(plan, chosen)
        slots = DECK_SIZE - int(chosen.sum())
        splash = splash_of(
            colors_of(colors), lambda some: int((chosen & ~self.castable[mask_of(some)]).sum())
        )
        main_colors = without(colors_of(colors), splash)
        planned = int(self.plans.main[plan]) & colors or colors
        in_deck = np.zeros(len(self.cards), bool)
        in_deck[self.pool.is_spell] = chosen
        value = values_in(self.pool, np.array([planned]), np.array([colors]))[0]
        is_land = drafted_lands(self.pool, value, colors, value[in_deck].min(initial=np.inf), slots)
        basics = basic_lands(self.pool[in_deck | is_land], colors, slots - int(is_land.sum()))
        order = np.argsort(-self.plans.worth[plan], kind="stable")
        ranked = self.spell_cards[order]
        is_cut = self.castable[colors] & ~chosen
        return Deck(
            main_colors=main_colors,
            splash=splash,
            spells=tuple(ranked[chosen[order]].tolist()),
            lands=tuple(self.cards[is_land].tolist()),
            basics=tuple(basics.tolist()),
            cuts=tuple(ranked[is_cut[order]][:CUTS].tolist()),
            playables=int(self.castable[mask_of(main_colors)].sum()),
            missing_spells=missing,
            score=solved.score,
        )

    def _bounds(self) -> Floats:
        """Bound each plan's score by its best spells, less the targets that all of its spells together cannot meet."""
        plans = self.plans
        targets = self.targets
        greedy = is_best(plans.worth, plans.is_castable, self.size)
        unmet = np.maximum(targets.least - plans.is_castable @ np.maximum(targets.counts, 0).T, 0)
        return np.where(plans.is_allowed, self._totals(greedy) - unmet @ targets.penalty, -np.inf)

    def _totals(self, chosen: Flags) -> Floats:
        """Score each plan with these spells, targets aside."""
        missing = self.size - chosen.sum(-1)
        return (self.plans.worth * chosen).sum(-1) + self.plans.bonus - MISSING_SPELL * missing

    def _solve(self, plan: int, size: int) -> Flags:
        return best_spells(self.plans.worth[plan], self.plans.is_castable[plan], size, self.targets)

    def _colors(self, plan: int, chosen: Flags) -> int:
        """Find the colours that the chosen spells use, which may be fewer than the plan's."""
        return fewest_colors(self.castable[:, chosen], self.plans.colors[plan], self.plans.main[plan])


def profile(table: DeckValues, deck: Deck) -> dict[str, float]:
    spells = table[np.array(deck.spells, np.int64)]
    return {
        "playables": deck.playables,
        "creatures": spells.has_role("creature").sum(),
        "removal": spells.has_role("removal").sum(),
        "mana_value": spells.mana_value.sum() / max(len(deck.spells), 1),
        **{f"curve_{slot}": spells.has_role(slot).sum() for slot in CURVE},
        "lands": len(deck.lands) + sum(deck.basics),
        "colors": len(deck.label),
        "splash_share": bool(deck.splash),
        **{f"color_{color}": color in deck.main_colors for color in COLORS},
    }


def land_count(spells: DeckValues) -> int:
    cheap_ramp = (spells.has_role("ramp") & (spells.mana_value <= 2)).sum()
    excess_cost = spells.mana_value.mean() - USUAL_MANA_VALUE
    wanted = USUAL_LANDS + LANDS_PER_MANA * excess_cost - CHEAP_RAMP * cheap_ramp
    return int(np.clip(np.rint(wanted), FEWEST_LANDS, MOST_LANDS))


def drafted_lands(pool: DeckValues, value: Floats, colors: int, threshold: float, slots: int) -> Flags:
    """Choose the pool's duals, and its lands of a value above `threshold`.

    Those must make only the deck's colours, or for one of them none. A slot is kept for a basic of each colour.
    """
    is_good = pool.is_nonbasic_land & (value > threshold)
    is_on_color = (pool.makes > 0) & (pool.makes & ~colors == 0)
    is_played = is_dual(pool, np.array([colors]))[0] | is_good & is_on_color
    if COLOR_COUNT[colors] <= 2:
        is_played |= is_best(value, is_good & (pool.makes == 0), 1)
    return is_best(value, is_played, slots - COLOR_COUNT[colors])


def basic_lands(deck: DeckValues, colors: int, count: int) -> Ints:
    """Share out `count` basics among WUBRG, in the way that is likeliest to cast every spell in time."""
    splits = _splits(colors, count)
    makes = deck.makes & np.where(deck.fetches, MASKS[:, None], colors)  # by which basics there are to fetch
    others = sources_from(makes[:, deck.strength > 0], deck.strength[deck.strength > 0])
    chance = deck.needs[deck.is_spell].chance(splits @ HAS_COLOR.T + others[(splits > 0) @ SINGLES])
    return splits[np.argmax(np.log(chance + NEVER_CAST).sum(1))]


@cache
def _splits(colors: int, count: int) -> Ints:
    """List every split, the most even first, so that it wins a tie."""
    ways = combinations_with_replacement(np.flatnonzero(HAS_COLOR[colors]).tolist(), count)
    splits = np.array([[way.count(color) for color in range(len(COLORS))] for way in ways])
    return splits[np.argsort(np.square(splits).sum(1), kind="stable")]
