"""Scores a published bot on logs, without loading them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.atomic import check_writable, output_file
from pipeline.bots.features import features_of
from pipeline.bots.model import Bot, Ratings, Tier
from pipeline.bots.scorer import predict
from pipeline.cards.card import Card
from pipeline.home import Home
from pipeline.progress import log
from pipeline.ratings_file import RatedSet
from pipeline.release.runs import published_ratings
from pipeline.settings import load_settings
from pipeline.text.table import safe_cell
from pipeline.warehouse.temporary import read_drafts

COLUMNS = ("draft_id", "pack_number", "pick_number", "human_pick", "bot_pick")
UNRATED_QUANTILE = 0.05  # where a card that the ratings lack is placed among the others
DRAFTS_AT_ONCE = 5000


@dataclass(frozen=True)
class Evaluation:
    drafts: int
    choices: int
    hits: int


def evaluate(home: Home, set_code: str, pod: str, logs: Sequence[Path], out: Path) -> Evaluation:
    """Write the bot's best card beside each human choice. The bot always holds the human's pool."""
    rated = published_ratings(home, set_code)
    rated.bot(pod)
    check_writable(out)
    groups = read_drafts(logs, set_code, rated.cards, home, load_settings(home.settings_file))
    unrated = groups[0].extra_names if groups else ()
    if unrated:
        log.warning("%d cards have no rating and count as weak, such as %r", len(unrated), unrated[0])
    bot = _with_unrated(rated, pod, unrated)
    names = np.array([safe_cell(name) for name in (*(card.name for card in rated.cards), *unrated)], object)
    choices = hits = 0
    with output_file(out) as new, new.open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(COLUMNS)
        for group in groups:
            ids, shape = np.array([safe_cell(each) for each in group.draft_ids], object), group.drafts.shape
            for first in range(0, len(ids), DRAFTS_AT_ONCE):
                drafts = group.drafts[first : first + DRAFTS_AT_ONCE]
                d, t = np.nonzero(drafts.is_choice)
                human, best = drafts.picks[d, t], predict(bot, drafts).best_cards[d, t]
                columns = (
                    ids[first + d],
                    shape.pack_numbers[t],
                    shape.pick_numbers[t],
                    names[human],
                    names[best],
                )
                writer.writerows(zip(*columns, strict=True))
                choices, hits = choices + len(d), hits + int((human == best).sum())
    return Evaluation(sum(len(group.drafts) for group in groups), choices, hits)


def _with_unrated(rated: RatedSet, pod: str, names: Sequence[str]) -> Bot:
    """Give the bot further cards that it knows nothing about."""
    bot = rated.bot(pod)
    if not names:
        return bot
    old, strategies = bot.features, bot.features.strategies
    new = features_of([Card(name) for name in names], strategies)
    grown: dict[str, Any] = {
        name: np.concatenate([array, vars(new)[name]])
        for name, array in vars(old).items()
        if name != "strategies"
    }
    # A card of unknown cost counts as castable everywhere, so it takes a weak off-colour card's score.
    weak = np.quantile(bot.ratings.rating, UNRATED_QUANTILE) + bot.weights.off_color.mean()
    extra = Ratings.plain(np.full(len(names), weak), len(strategies)).arrays()
    ratings = {name: np.concatenate([array, extra[name]]) for name, array in bot.ratings.arrays().items()}
    return replace(
        bot,
        features=replace(old, **grown),
        ratings=Ratings(**ratings | {"preference": bot.ratings.preference}),
        tiers=None
        if bot.tiers is None
        else np.append(bot.tiers, np.full(len(names), Tier.ORDINARY, np.int8)),
    )
