"""What games say of a set: win rates, what makes a deck win, and what blending win rates in has cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.report.rows import filled, query_rows, run_rows
from pipeline.warehouse.database import Connection

TERM_LABELS = {
    "skill": "The pilot's usual log-odds of winning",
    "card_values": "Mean value of its spells",
    "mana_value": "Mean mana value",
    "cheap_creatures": "Creatures costing 2 or less",
    "extra_colors": "Colours beyond two",
}


@dataclass(frozen=True)
class CardResult:
    games_in_hand: int
    gih_wr: float
    gih_wr_low: float
    gih_wr_high: float
    iih: float | None
    iih_low: float | None
    iih_high: float | None


@dataclass(frozen=True)
class PairResult:
    pair: str
    games_played: int
    game_win_rate: float
    game_win_rate_low: float
    game_win_rate_high: float


@dataclass(frozen=True)
class DeckEffect:
    term: str
    estimate: float
    se: float
    is_supported: bool
    games: int
    decks: int

    @property
    def label(self) -> str:
        return TERM_LABELS.get(self.term, self.term.replace("_", " ").capitalize())


@dataclass(frozen=True)
class BlendedCard:
    games: int
    win_rate: float
    shift: float


@dataclass(frozen=True)
class BlendCost:
    optimise: float
    source: str
    top1_before: float | None
    top1_after: float | None
    apn_rmse_before: float | None
    apn_rmse_after: float | None


@dataclass(frozen=True)
class Results:
    cards: Mapping[str, CardResult]
    pairs: tuple[PairResult, ...]  # best first
    effects: tuple[DeckEffect, ...]
    blended: Mapping[str, BlendedCard]
    blend_cost: BlendCost | None


def read_results(connection: Connection, set_code: str, run_folder: Path) -> Results:
    cards, pairs = (
        query_rows(connection, name, set_code=set_code) for name in ("card_results", "pair_results")
    )
    return Results(
        cards={row["card"]: filled(CardResult, row) for row in cards},
        pairs=tuple(filled(PairResult, row) for row in pairs),
        effects=tuple(filled(DeckEffect, row) for row in run_rows(run_folder, "deck_quality")),
        blended={row["card"]: filled(BlendedCard, row) for row in run_rows(run_folder, "blend")},
        blend_cost=next((filled(BlendCost, row) for row in run_rows(run_folder, "blend_costs")), None),
    )
