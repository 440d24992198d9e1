"""Scores a published bot on logs, without loading them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.atomic import atomic_write
from pipeline.bots.drafts import Flags
from pipeline.bots.scorer import predict
from pipeline.home import Home
from pipeline.play.fitted import CANNOT_TELL, was_fitted
from pipeline.play.unrated import with_unrated
from pipeline.progress import log
from pipeline.release.published import published_ratings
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
class Agreement:
    """How often the bot's best card was the human's, in some drafts."""

    drafts: int
    choices: int
    hits: int

    @classmethod
    def of(cls, choices: NDArray, hits: NDArray) -> Self:
        """Add up each draft's counts."""
        return cls(len(choices), int(choices.sum()), int(hits.sum()))


@dataclass(frozen=True)
class Evaluation:
    """The bot agrees more with the drafts that it was fitted on, so those are counted apart."""

    new: Agreement
    fitted: Agreement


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
    if any(is_fitted is None for is_fitted in fitted):
        log.warning("%s", CANNOT_TELL.format(drafts="these drafts"))
    choices = []
    hits = []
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
                choices.append(np.bincount(d, minlength=len(drafts)))
                hits.append(np.bincount(d[human == best], minlength=len(drafts)))
    flags = [
        np.zeros(len(group.drafts), bool) if each is None else each
        for group, each in zip(groups, fitted, strict=True)
    ]
    return _evaluation(np.concatenate(choices), np.concatenate(hits), np.concatenate(flags))


def _evaluation(choices: NDArray, hits: NDArray, is_fitted: Flags) -> Evaluation:
    return Evaluation(
        new=Agreement.of(choices[~is_fitted], hits[~is_fitted]),
        fitted=Agreement.of(choices[is_fitted], hits[is_fitted]),
    )
