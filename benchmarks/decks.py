"""How near the deck builder comes to the decks that people played, and how long a sealed pool takes.

python -m benchmarks.decks HOME SET DECKS.csv.gz

The builder's weights were chosen, and values are learned, on training drafts. The figures to quote are the hold-out's.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.bots.drafts import NO_CARD
from pipeline.cards.names import CardIndex
from pipeline.decks.builder import build_deck
from pipeline.decks.learning import MOST_DECKS, learn_values
from pipeline.decks.mana import COLOR_COUNT, fewest_colors
from pipeline.decks.options import DeckOptions
from pipeline.decks.plans import PAIR_MASKS, USUAL_SPELLS
from pipeline.decks.values import DeckValues
from pipeline.exports.decklists import deck_values_of
from pipeline.home import Home
from pipeline.play.deck import best_decks, open_sealed
from pipeline.ratings_file import RatedSet
from pipeline.release.runs import published_pods
from pipeline.warehouse.database import open_release_database

SEALED_POOLS = 100
SHOWN = 4  # the best deck and its runners-up, as `draftcal deck` builds them


@dataclass(frozen=True)
class Case:
    pool: list[int]
    spells: list[int]  # those that the drafter played
    is_holdout: bool


def read_cases(home: Home, rated: RatedSet, path: Path) -> list[Case]:
    """`path` has the columns draft_id, card and copies."""
    index = CardIndex(rated.cards)
    played = dict[str, list[int]]()
    for draft_id, name, copies in pl.read_csv(path).select("draft_id", "card", "copies").iter_rows():
        card = index.find(name)
        if card is not None and not rated.cards[card].is_land:
            played.setdefault(draft_id, []).extend([card] * copies)
    with open_release_database(home.database) as release:
        drafts = release.execute(
            "SELECT draft_id, is_holdout, list(card) FROM picks JOIN drafts USING (draft_id, set_code) "
            "WHERE set_code = ? AND is_complete GROUP BY ALL ORDER BY draft_id",
            [rated.set_code],
        ).fetchall()
    return [
        Case([index.require(name) for name in names], played[draft_id], is_holdout)
        for draft_id, is_holdout, names in drafts
        if draft_id in played
    ]


def overlap(ours: Sequence[int], theirs: Sequence[int]) -> float:
    """Shared spells, over the larger of the two decks' spell counts."""
    return (Counter(ours) & Counter(theirs)).total() / max(len(ours), len(theirs))


def best_by_pair_value(table: DeckValues, pool: list[int]) -> list[int]:
    """The yardstick: the 23 castable spells of the highest value, in the pair where they sum highest."""
    spells = np.array(pool)[table.is_spell[pool]]
    value = np.where(table.needs[spells].castable[PAIR_MASKS], table.value[spells].T - table.value.min(), 0)
    best = value[np.sort(value)[:, -USUAL_SPELLS:].sum(1).argmax()]
    return spells[np.argsort(-best)[: min(USUAL_SPELLS, np.count_nonzero(best))]].tolist()


def built(rated: RatedSet) -> Callable[[list[int]], Sequence[int]]:
    table = deck_values_of(rated)
    return lambda pool: build_deck(table, pool).spells


def row(label: str, table: DeckValues, ours: Sequence[Sequence[int]], theirs: Sequence[Sequence[int]]) -> str:
    shares = np.array(list(map(overlap, ours, theirs)))
    colors, their_colors = (
        np.array([fewest_colors(table.needs[np.array(deck)].castable) for deck in decks])
        for decks in (ours, theirs)
    )
    figures = (
        shares.mean(),
        shares.std(ddof=1) / np.sqrt(len(shares)),
        np.mean(colors == their_colors),
        np.mean(COLOR_COUNT[colors] > 2),
    )
    return f"| {label} | {' | '.join(f'{figure:.1%}' for figure in figures)} |"


def padded(rows: list[list[int]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([row + [NO_CARD] * (width - len(row)) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home in which the set is calibrated")
    parser.add_argument("set_code", type=str.upper)
    parser.add_argument("decks", type=Path, help="the decks played: draft_id, card, copies")
    options = parser.parse_args()
    home = Home(options.home)
    published, boosters = published_pods(home, options.set_code)
    rated = replace(published, deck_values=None)
    table = deck_values_of(rated)
    cases = read_cases(home, rated, options.decks)
    holdout, training = ([case for case in cases if case.is_holdout == flag] for flag in (True, False))

    builders = {"The best 23 by pair value": lambda pool: best_by_pair_value(table, pool)}
    builders["`draftcal deck`"] = built(rated)
    for taught in (training[: MOST_DECKS // 10], training[:MOST_DECKS]):
        learned = learn_values(table, padded([c.pool for c in taught]), padded([c.spells for c in taught]))
        builders[f"after learning from {len(taught):,} decks"] = built(replace(rated, deck_values=learned))
    print(f"On {len(holdout):,} held-out drafts:\n")
    print(
        "| Builder | Overlap | Standard error | Same colours | Three colours or more |\n|---|---|---|---|---|"
    )
    played = [case.spells for case in holdout]
    for label, build in builders.items():
        print(row(label, table, [build(case.pool) for case in holdout], played), flush=True)
    print(row("The drafters", table, played, played))

    seconds = []
    for seed in range(SEALED_POOLS):
        pool = open_sealed(rated, boosters, 6, seed, False)
        started = time.process_time()
        best_decks(rated, "skilled", pool, DeckOptions(), (), SHOWN)
        seconds.append(time.process_time() - started)
    print(
        f"\nCPU seconds for a sealed pool, with runners-up, over {SEALED_POOLS} pools: "
        f"median {np.median(seconds):.3f}, slowest {max(seconds):.3f}."
    )


if __name__ == "__main__":
    main()
