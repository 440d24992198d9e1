"""Scores a published bot on logs, without loading them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Flags
from pipeline.bots.scorer import predict
from pipeline.home import Home
from pipeline.play.fitted import CANNOT_TELL, was_fitted
from pipeline.play.unrated import with_unrated
from pipeline.progress import log
from pipeline.release.runs import published_ratings
from pipeline.settings import load_settings
from pipeline.text.table import safe_cell
from pipeline.warehouse.temporary import read_drafts

COLUMNS = (
    "draft_id",
    "pack_number",
    "pick_number",
    "human_pick",
    "bot_pick",
    "chance",
    "bot_chance",
    "is_fitted",
)
DRAFTS_AT_ONCE = 5000


@dataclass(frozen=True)
class Evaluation:
    drafts: int
    choices: int
    hits: int


def evaluate(home: Home, set_code: str, pod: str, logs: Sequence[Path], out: Path) -> Evaluation:
    """Write the bot's best card beside each human choice, with its chance of each. It holds the human's pool."""
    rated = published_ratings(home, set_code)
    rated.bot(pod)
    groups = read_drafts(logs, set_code, rated.cards, home, load_settings(home.settings_file))
    unrated = groups[0].extra_names if groups else ()
    if unrated:
        log.warning("%d cards have no rating and count as weak, such as %r", len(unrated), unrated[0])
    bot = with_unrated(rated.bot(pod), unrated)
    names = np.array([safe_cell(name) for name in (*(card.name for card in rated.cards), *unrated)], object)
    fitted = [was_fitted(home, rated, group.draft_ids, group.drafts) for group in groups]
    _warn_of_fitted(fitted)
    choices = hits = 0
    with atomic_write(out) as new, new.open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(COLUMNS)
        for group, is_fitted in zip(groups, fitted, strict=True):
            marks = (
                np.full(len(group.drafts), "") if is_fitted is None else np.where(is_fitted, "true", "false")
            )
            ids = np.array([safe_cell(each) for each in group.draft_ids], object)
            shape = group.drafts.shape
            for first in range(0, len(ids), DRAFTS_AT_ONCE):
                drafts = group.drafts[first : first + DRAFTS_AT_ONCE]
                d, t = np.nonzero(drafts.is_choice)
                predicted = predict(bot, drafts)
                human = drafts.picks[d, t]
                best = predicted.best_cards[d, t]
                packs = drafts.packs[d, t]
                chances = predicted.probabilities[d, t]
                columns = (
                    ids[first + d],
                    shape.pack_numbers[t],
                    shape.pick_numbers[t],
                    names[human],
                    names[best],
                    *(np.char.mod("%.4g", (chances * (packs == c[:, None])).sum(1)) for c in (human, best)),
                    marks[first + d],
                )
                writer.writerows(zip(*columns, strict=True))
                choices = choices + len(d)
                hits = hits + int((human == best).sum())
    return Evaluation(sum(len(group.drafts) for group in groups), choices, hits)


def _warn_of_fitted(groups: Sequence[Flags | None]) -> None:
    known = [is_fitted for is_fitted in groups if is_fitted is not None]
    if len(known) < len(groups):
        log.warning("%s", CANNOT_TELL.format(drafts="these drafts"))
    elif count := sum(is_fitted.sum() for is_fitted in known):
        log.warning(
            "The bot was fitted on %s of these %s drafts, so it agrees with them more than with new ones. "
            "The column is_fitted marks them.",
            f"{count:,}",
            f"{sum(map(len, known)):,}",
        )
