"""The integer program: the best spells for one plan, under soft targets."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from pipeline.bots.drafts import Flags, Floats
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import is_best
from pipeline.decks.values import DeckValues


@dataclass(frozen=True)
class Targets:
    """A deck pays `penalty` for each unit by which `counts @ deck` falls short of `least`."""

    counts: Floats  # (targets, spells); negated, with `least`, for a target that is a ceiling
    least: Floats
    penalty: Floats

    @classmethod
    def of(cls, spells: DeckValues, options: DeckOptions) -> Self:
        creature, mana_value = spells.does("creature"), spells.mana_value
        rows = [
            (creature, 14, options.roles),
            (creature & (mana_value <= 2), 4, options.curve),
            (creature & (mana_value <= 3), 7, options.curve),
            (-1 * (mana_value >= 5), -5, options.curve),
            (spells.does("removal"), 5, options.roles),
            (-1 * spells.does("trick"), -1, options.roles),
        ]
        return cls(*(np.array(column, float) for column in zip(*rows, strict=True)))

    def cost(self, chosen: Flags) -> Floats:
        """What each deck pays; `chosen` is (..., spells)."""
        return np.maximum(self.least - chosen @ self.counts.T, 0) @ self.penalty


def best_spells(worth: Floats, is_castable: Flags, count: int, targets: Targets) -> Flags:
    """The `count` castable spells with the highest total of worth, less the targets' penalties."""
    greedy = is_best(worth, is_castable, count)
    if is_castable.sum() <= count or not targets.cost(greedy):
        return greedy
    spells, shortfalls = is_castable.sum(), len(targets.least)
    is_spell = np.arange(spells + shortfalls) < spells
    program = partial(
        milp,
        np.concatenate([-worth[is_castable], targets.penalty]),
        bounds=Bounds(0, np.where(is_spell, 1, np.inf)),
        constraints=LinearConstraint(
            np.vstack([is_spell, np.hstack([targets.counts[:, is_castable], np.eye(shortfalls)])]),
            [count, *targets.least],
            [count, *[np.inf] * shortfalls],
        ),
    )
    taken = program().x[is_spell]  # the relaxation is quicker, and nearly always comes out whole
    if not np.allclose(taken, np.rint(taken)):
        taken = program(integrality=is_spell, options={"mip_rel_gap": 0}).x[is_spell]
    chosen = np.zeros_like(is_castable)
    chosen[is_castable] = taken > 0.5
    return chosen
