"""ratings.csv: a set's ratings for a spreadsheet."""

import csv
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.bots.features import Reach
from pipeline.cards.card import PAIRS
from pipeline.ratings_file import RatedSet
from pipeline.text.table import safe_cell


def write_spreadsheet(path: Path, rated: RatedSet, ratings: pl.DataFrame) -> None:
    """Write the skilled pod's ratings, in pick order. A card has a value only in the pairs that can cast it."""
    bot = rated.bot()
    values = np.where(bot.features.reach == Reach.ON, bot.ratings.value, np.nan)
    apn = pl.coalesce("cohort_apn", "human_apn")  # as in card_stats, or else a card table's
    apn_adjusted = (apn + pl.col("rarity_adjustment")).clip(1, rated.shape.picks_per_round)
    sheet = (
        ratings.filter(pod_type="skilled")
        .fill_nan(None)
        .select(
            "card",
            "rating",
            pl.Series("rarity", [card.rarity for card in rated.cards]),
            pl.Series("colors", [card.colors for card in rated.cards]),
            "human_apn",
            "target_apn",
            "bot_apn",
            "origin",
            *(pl.Series(f"value_{pair}", values[:, k]) for k, pair in enumerate(PAIRS)),
            "pick_score",
            "pick_score_se",
            pl.col("human_picks").alias("times_picked"),
            "human_apn_se",
            "rating_se",
            apn_adjusted.alias("apn_adjusted"),
        )
        .sort("pick_score", descending=True, maintain_order=True)
        .with_columns(pl.col(pl.Float64).round(3).fill_nan(None))
    )
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([sheet.columns, *(map(safe_cell, row) for row in sheet.rows())])
