"""What changed between two runs or ratings files: the real moves, apart from noise, and their causes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from pipeline.bots.drafts import Floats
from pipeline.cards.card import Card
from pipeline.errors import DraftcalError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.ratings_file import RatedSet, read_ratings
from pipeline.release.damage import can_be_published
from pipeline.release.folders import RATINGS, RunFolder, RunRecord
from pipeline.release.ledger import read_ledger
from pipeline.release.runs import Run, read_table
from pipeline.settings import did_you_mean

STANDARD_ERRORS = 4  # a set has some hundreds of cards, so a lower limit would name a few by chance
ERROR_AT_ONE_PICK = 2.0  # a calibrated rating's standard error is about this over the root of its picks
PRIOR_PICKS = 3  # what a card's prior is worth
SMALLEST_MOVE = 0.005
PICKS_BY_RARITY = {"uncommon": 20, "rare": 6, "mythic": 3}  # assumed for a file, which has no counts
PICKS_OF_A_COMMON = 45


@dataclass(frozen=True)
class Version:
    """One side of a diff. A file that is of none of the home's runs has no record, and fewer columns."""

    label: str
    set_code: str
    ratings: pl.DataFrame  # one pod's
    cards: Mapping[str, Card]  # empty if the run's files are pruned
    record: RunRecord | None = None

    @classmethod
    def named(cls, home: Home, name: str, pod: str) -> Self:
        """Read a run by its id, or a ratings.json by its path or its folder's."""
        run_ids = [entry.run_id for _, entry in read_ledger(home).entries]
        if name in run_ids:
            run = RunFolder.of(home, name)
            copy = RunFolder.in_history(home, name)
            cards = read_ratings(run.published / RATINGS).cards if can_be_published(run) else ()
            try:
                return cls._of_table(name, copy.record, read_table(copy, "ratings"), cards, pod)
            except (pl.exceptions.PolarsError, FileNotFoundError):
                raise DraftcalError(f"{copy.table('ratings')} is damaged. `draftcal run` mends it.") from None
        path = Path(name, RATINGS) if Path(name).is_dir() else Path(name)
        if not path.is_file():
            raise UsageError(
                f"{name} is neither a run nor a ratings file; {did_you_mean(name, run_ids[-20:])}"
            )
        rated = read_ratings(path)
        file = cls._of_file(name, rated, pod)
        if rated.run_id in run_ids:
            run_version = cls.named(home, rated.run_id, pod)
            ours = run_version.ratings["rating"].to_numpy()
            theirs = file.ratings["rating"].to_numpy()
            if len(ours) == len(theirs) and np.allclose(ours, theirs, atol=1e-5):
                return cls(name, file.set_code, run_version.ratings, file.cards, run_version.record)
        return file

    @classmethod
    def of_preview(cls, run: Run, pod: str) -> Self:
        return cls._of_table("the dry run", run.record, run.tables["ratings"], run.calibrated.cards, pod)

    @classmethod
    def _of_table(
        cls, label: str, record: RunRecord, table: pl.DataFrame, cards: tuple[Card, ...], pod: str
    ) -> Self:
        rows = table.filter(pod_type=pod).fill_nan(None)
        if not len(rows):
            raise NotPublishedError(f"{label} has no ratings for the {pod} pod.")
        return cls(label, record.set_code, rows, {card.name: card for card in cards}, record)

    @classmethod
    def _of_file(cls, label: str, rated: RatedSet, pod: str) -> Self:
        usual_picks = [
            0 if card.is_basic_land else PICKS_BY_RARITY.get(card.rarity, PICKS_OF_A_COMMON)
            for card in rated.cards
        ]
        columns = {
            "card": [card.name for card in rated.cards],
            "rating": rated.bot(pod).ratings.rating,
            "fitted_rating": rated.bots.get("fitted", rated.bot(pod)).ratings.rating,
            "human_picks": usual_picks,
        }
        return cls(label, rated.set_code, pl.DataFrame(columns), {card.name: card for card in rated.cards})


@dataclass(frozen=True)
class Move:
    card: str
    old: float
    new: float
    noise: float  # the largest move that chance would explain
    cause: str


@dataclass(frozen=True)
class OrderMove:
    """A card whose pick score really moved, with its places in the pick order."""

    card: str
    old_rank: int
    new_rank: int


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    changes: list[str]  # in what the two rest on, where that is known
    moves: list[Move]  # beyond noise, largest first
    within_noise: int  # the other cards that both have
    added: list[str]
    removed: list[str]
    order_moves: list[OrderMove]  # largest first; none unless both are runs that have pick scores


def previous_and_live(home: Home, set_code: str) -> tuple[str, str]:
    """Give the ids of the set's run that was live before its live one, and of that one."""
    live = read_ledger(home).live_runs[set_code]
    parent = RunFolder.in_history(home, live).record.parent_run_id
    if not parent:
        raise DraftcalError(f"{set_code} had no ratings before {live}. Name two runs or files to compare.")
    return parent, live


def diff(old: Version, new: Version) -> Diff:
    """Find the cards whose ratings really moved, and why."""
    if old.set_code != new.set_code:
        raise UsageError(
            f"{old.label} is of {old.set_code}, and {new.label} of {new.set_code}. Compare like with like."
        )
    both = new.ratings.join(old.ratings, on="card", suffix="_old")
    has_runs = bool(old.record and new.record)

    def change(column: str) -> Floats:
        return (both[column] - both[f"{column}_old"]).to_numpy()

    calibrated = change("calibrated_rating" if has_runs else "rating")
    if len(both):  # only differences between cards count
        calibrated = calibrated - np.median(calibrated)
    by_policy = change("rating") - change("calibrated_rating") if has_runs else np.zeros(len(both))
    noise = _noise(calibrated, _telling_picks(both, ""), _telling_picks(both, "_old"))
    is_real = (abs(calibrated) > noise) | (abs(by_policy) > SMALLEST_MOVE)
    changes = list(_changes(old, new, both))
    moves = []
    for c in np.flatnonzero(is_real & (abs(change("rating")) > SMALLEST_MOVE)).tolist():
        row = both.row(c, named=True)
        is_policy = abs(by_policy[c]) > abs(calibrated[c]) or abs(calibrated[c]) <= noise[c]
        cause = _policy_cause(row) if is_policy else _cause(row, old, new, changes)
        moves.append(Move(row["card"], row["rating_old"], row["rating"], float(noise[c]), cause))
    names = set(new.ratings["card"])
    old_names = set(old.ratings["card"])
    moves.sort(key=lambda move: -abs(move.new - move.old))
    added = sorted(names - old_names)
    removed = sorted(old_names - names)
    order_moves = _order_moves(old.ratings, new.ratings)
    return Diff(old.label, new.label, changes, moves, len(both) - len(moves), added, removed, order_moves)


def _order_moves(old: pl.DataFrame, new: pl.DataFrame) -> list[OrderMove]:
    """Find the cards that changed places in the pick order because their own pick scores moved beyond noise."""
    if not all("pick_score" in rows and not rows["pick_score"].has_nulls() for rows in (old, new)):
        return []
    rank = pl.col("pick_score").rank("ordinal", descending=True).cast(pl.Int64)
    both = new.with_columns(rank=rank).join(old.with_columns(rank=rank), on="card", suffix="_old")
    if not len(both):
        return []
    change = (both["pick_score"] - both["pick_score_old"]).to_numpy()
    change = change - np.median(change)
    noise = _noise(change, _telling_picks(both, ""), _telling_picks(both, "_old"))
    moved = both.filter(abs(change) > noise, pl.col("rank") != pl.col("rank_old"))
    moves = [OrderMove(*row) for row in moved.select("card", "rank_old", "rank").rows()]
    return sorted(moves, key=lambda move: (-abs(move.new_rank - move.old_rank), move.card))


def _telling_picks(rows: pl.DataFrame, suffix: str) -> Floats:
    """Count each card's picks, discounted where it nearly always goes first or last, since those tell little."""
    picks = rows[f"human_picks{suffix}"].to_numpy()
    if "human_apn_old" not in rows.columns:
        return picks
    apn = rows[f"human_apn{suffix}"].fill_null(1).to_numpy()
    return picks * np.clip(np.minimum(2 * (apn - 1), (np.ceil(apn.max(initial=1)) - apn) / 2), 0, 1)


def _noise(moves: Floats, picks: Floats, old_picks: Floats) -> Floats:
    """Give each card's limit of noise, which shrinks with the root of its picks.

    Two versions share most of their drafts, so the scale is read from the typical card's move. It is never
    more than for two separate samples, since most cards may really have moved.
    """
    if not len(moves):
        return moves
    separate = ERROR_AT_ONE_PICK * np.sqrt(1 / (picks + PRIOR_PICKS) + 1 / (old_picks + PRIOR_PICKS))
    scale = np.quantile(abs(moves) / separate, 0.68)
    return np.maximum(STANDARD_ERRORS * min(scale, 1) * separate, SMALLEST_MOVE)


def _changes(old: Version, new: Version, both: pl.DataFrame) -> Iterator[str]:
    if any(old.cards.get(name, card) != card for name, card in new.cards.items()):
        yield "card facts"
    if not (old.record and new.record):
        return
    if not both["human_apn"].round(9).eq_missing(both["human_apn_old"].round(9)).all():
        yield f"drafts ({old.record.training_drafts:,} fitted, and now {new.record.training_drafts:,})"
    if old.record.inputs["code"] != new.record.inputs["code"]:
        yield "draftcal's version"  # whose other fingerprints cannot be compared
    else:
        for name, words in (("priors", "priors"), ("weights", "borrowed weights")):
            if old.record.inputs[name] != new.record.inputs[name]:
                yield words
    keys = list(_changed_keys(old.record.settings, new.record.settings))
    if keys:
        yield f"settings ({', '.join(keys)})"


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for table, values in new.items():
        if isinstance(values, dict):
            yield from (f"{table}.{key}" for key in values if old[table].get(key, values[key]) != values[key])
        elif old[table] != values:
            yield table


def _policy_cause(row: dict[str, Any]) -> str:
    causes = {"is_overridden": "an override", "is_blended": "the blend of win rates"}
    return " and ".join(cause for flag, cause in causes.items() if row[flag] or row[f"{flag}_old"])


def _cause(row: dict[str, Any], old: Version, new: Version, changes: list[str]) -> str:
    name = row["card"]
    move = row["rating"] - row["rating_old"]
    if name in old.cards and name in new.cards and old.cards[name] != new.cards[name]:
        return "its card facts changed"
    if not (old.record and new.record):
        is_in_fit = (row["fitted_rating"] - row["fitted_rating_old"]) / move > 0.5
        return (
            "the fit: other drafts, priors or settings"
            if is_in_fit
            else "after the fit: an override, a blend or the loop"
        )
    before = row["human_apn_old"]
    after = row["human_apn"]
    if before and after and (before - after) * move > 1e-6:
        return f"the drafts: humans take it {'earlier' if move > 0 else 'later'}, at {after:.2f} and not {before:.2f}"
    return "; ".join(changes) or "a new fit of the same inputs"
