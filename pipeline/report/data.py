"""What a set's report is made from: queries on the release that publishes it."""

import datetime as dt
import json
import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.exceptions import PolarsError

from pipeline.bots.drafts import DraftShape
from pipeline.calibration.accuracy import fingerprints
from pipeline.calibration.card_table import WORTH
from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import PAIRS, Card
from pipeline.credit import GENERATED, credit_for
from pipeline.ratings_file import read_boosters
from pipeline.warehouse.database import Connection, query, scalar

LISTED = 10  # cards in each short list
LEAST_CHANGE = 0.005  # for a card to be listed as changed

Record = dict[str, Any]  # a row, by column
T = TypeVar("T")


@dataclass(frozen=True)
class TakenBack:
    drafts: int = 0
    is_exact: bool = True  # if not, the run does not list all its drafts, and more may be gone


def count_taken_back(connection: Connection, run_folder: Path, set_code: str, drafts: int) -> TakenBack:
    """Count those of a run's `drafts` that a release no longer admits under `set_code`."""
    if not drafts:
        return TakenBack()
    rows = connection.execute(
        "SELECT draft_id FROM admitted_drafts WHERE set_code = ?", [set_code]
    ).fetchall()
    admitted = fingerprints(draft_id for (draft_id,) in rows)
    listed = _listed_drafts(run_folder)
    missing = int(np.isin(listed, admitted, invert=True).sum())
    if len(listed) >= drafts:
        return TakenBack(missing)
    at_least = max(missing, drafts - len(admitted))
    may_be_more = at_least > 0 or scalar(connection, query("report/has_taken_back"), {"set_code": set_code})
    return TakenBack(at_least, is_exact=not may_be_more)


def _listed_drafts(run_folder: Path) -> NDArray[np.uint64]:
    """Read the fingerprints of a run's drafts. An early or damaged run has those of some, or of none."""
    try:
        with np.load(run_folder / "yardstick.npz") as baseline:
            return baseline["fingerprints"]
    except (KeyError, OSError, EOFError, ValueError, BadZipFile, zlib.error):
        holdout = _draft_ids(run_folder / "holdout.parquet")
        sample = _draft_ids(run_folder / "sample.parquet")
        return fingerprints(holdout + sample)


def _draft_ids(path: Path) -> list[str]:
    try:
        return pl.read_parquet(path, glob=False)["draft_id"].to_list()
    except (OSError, PolarsError):
        return []


@dataclass(frozen=True)
class RunSummary:
    """The columns of `runs` that the report quotes."""

    run_id: str
    set_code: str
    parent_run_id: str | None
    finished_at: dt.datetime  # UTC
    seed: int
    code_version: str
    cohort: str
    is_thin: bool
    training_drafts: int
    holdout_drafts: int
    has_converged: bool
    apn_rmse_before: float | None
    apn_rmse: float | None
    holdout_top1_before: float | None
    holdout_top1: float | None
    holdout_top1_se: float | None
    half_life_days: float | None
    forward_drafts: int | None
    forward_top1: float | None
    forward_top1_se: float | None
    forward_apn_rmse: float | None
    has_card_table: bool
    grades: int | None
    sources: str
    credit: str | None

    @property
    def is_early(self) -> bool:
        """Tell whether the run is of a release that kept no credit, and no estimated APN apart from the observed."""
        return self.credit is None


@dataclass(frozen=True)
class CardFindings:
    """One card in the skilled pod. A figure that the data cannot give is None."""

    card: Card
    rating: float
    fitted_rating: float
    calibrated_rating: float
    origin: str
    rating_se: float | None
    pick_score: float | None
    pick_score_se: float | None
    earlier_ratings: list[float]  # in the last few runs, oldest first
    weekly_apns: list[float]  # in the last few weeks, oldest first
    human_picks: int  # with a card table's, which may be an estimate
    human_apn: float | None
    human_apn_se: float | None
    alsa: float | None
    human_alsa_se: float | None
    target_apn: float | None
    bot_apn: float | None
    bot_apn_se: float | None
    bot_apn_before: float | None
    seat_apn: float | None  # of the cohort's seat in the field pod
    seat_apn_se: float | None
    logged_picks: int  # from here to wheel_rate, over the release's whole cohort
    apn: float | None
    apn_se: float | None
    apn_adjusted: float | None
    apn_adjusted_se: float | None
    times_passed_early: float | None
    wheel_rate: float | None
    earlier_rating: float | None  # in the parent run
    earlier_human_apn: float | None
    games_in_hand: int | None  # from here to iih_high, as in `card_win_rates`
    gih_wr: float | None
    gih_wr_low: float | None
    gih_wr_high: float | None
    iih: float | None
    iih_low: float | None
    iih_high: float | None
    blend_games: int | None
    blend_win_rate: float | None
    blend_shift: float

    @property
    def is_well_known(self) -> bool:
        return self.human_picks >= WELL_KNOWN

    @property
    def is_pinned(self) -> bool:
        return self.origin == "override"

    @property
    def rests_on_logs(self) -> bool:
        return self.origin.startswith("logs")

    @property
    def wheel_rate_se(self) -> float | None:
        """Give Agresti and Coull's standard error, which is not 0 for a card that never wheeled."""
        if self.wheel_rate is None or not self.times_passed_early:
            return None
        chances = self.times_passed_early + 4
        rate = (self.wheel_rate * self.times_passed_early + 2) / chances
        return math.sqrt(rate * (1 - rate) / chances)

    @property
    def gap(self) -> float | None:
        return _difference(self.bot_apn, self.target_apn)

    @property
    def rarity_shift(self) -> float | None:
        return _difference(self.apn_adjusted, self.apn)

    @property
    def movement(self) -> float | None:
        return _difference(self.rating, self.earlier_rating)

    @property
    def override(self) -> float:
        return self.rating - self.calibrated_rating - self.blend_shift


@dataclass(frozen=True)
class PairCard:
    """A card in a pair that can cast it. Its picks are those of drafters who were committed to the pair."""

    pair: str
    card: str
    score: float
    score_se: float | None
    gain: float | None  # None if no other pair can cast it
    times_picked: int
    apn: float | None
    apn_se: float | None


@dataclass(frozen=True)
class CheckRow:
    pod_type: str
    name: str
    human: float | None
    bot: float | None
    se: float | None


@dataclass(frozen=True)
class ReportData:
    run: RunSummary
    shape: DraftShape
    is_cube: bool
    cards: tuple[CardFindings, ...]  # in pick order
    pair_cards: tuple[PairCard, ...]  # in each pair's pick order
    checks: tuple[CheckRow, ...]
    rounds: list[Record]  # of `run_rounds`
    pair_results: list[Record]  # of `pair_win_rates`, best first
    deck_effects: list[Record]  # of `deck_quality`
    blend_cost: Record | None  # of `blend_costs`
    moving_cards: list[Record]  # of `moving_cards`, largest change first
    archetypes: list[Record]  # suggested ones
    notes: tuple[str, ...]  # on gates and rollbacks
    taken_back: TakenBack
    overridden_pairs: tuple[str, ...]
    credit: str

    @property
    def is_generated(self) -> bool:
        return self.credit == GENERATED

    @property
    def pair_picks(self) -> dict[str, int]:
        """Count each pair's picks of the cards that it can cast."""
        picks = dict.fromkeys(PAIRS, 0)
        for each in self.pair_cards:
            picks[each.pair] += each.times_picked
        return picks

    @property
    def scored(self) -> list[CardFindings]:
        """The cards that the APN error covers, or all that humans took if none was taken often enough."""
        taken = [each for each in self.cards if each.human_picks and each.gap is not None]
        return [each for each in taken if each.is_well_known] or taken

    @property
    def worst_fits(self) -> list[CardFindings]:
        return _largest(self.scored, "gap")

    @property
    def most_adjusted(self) -> list[CardFindings]:
        return _largest(self.scored, "rarity_shift", LEAST_CHANGE)[: LISTED // 2]

    @property
    def movers(self) -> list[CardFindings]:
        return _largest(self.cards, "movement", LEAST_CHANGE)

    @property
    def blended(self) -> list[CardFindings]:
        return _largest(self.cards, "blend_shift", LEAST_CHANGE)

    @property
    def overridden(self) -> list[CardFindings]:
        return _largest(self.cards, "override", LEAST_CHANGE)

    def check(self, name: str, pod_type: str = "skilled") -> CheckRow | None:
        return next((row for row in self.checks if (row.name, row.pod_type) == (name, pod_type)), None)


def read_report_data(connection: Connection, run_folder: Path) -> ReportData:
    """Query a release for one of its live runs. The run's folder gives its packs, its drafts and its archetypes."""
    stored = json.loads((run_folder / "run.json").read_bytes())
    boosters = read_boosters(run_folder / "published" / "boosters.npz")

    def answer(sql: str, **parameters: object) -> list[Record]:
        found = connection.execute(sql, parameters)
        columns = [column[0] for column in found.description or ()]
        return [dict(zip(columns, row, strict=True)) for row in found.fetchall()]

    def of_run(table: str) -> list[Record]:
        return answer(f"FROM {table} WHERE run_id = $run_id ORDER BY rowid", run_id=stored["run_id"])

    (run_row,) = of_run("runs")
    run = _filled(RunSummary, run_row)
    set_settings = json.loads(run_row["settings"])["set"]
    card_rows = answer(
        query("report/cards"), set_code=run.set_code, run_id=run.run_id, earlier_run_id=run.parent_run_id
    )
    cards = (_filled(CardFindings, row | {"card": _card(row)}) for row in card_rows)
    pair_rows = answer(query("report/pair_cards"), set_code=run.set_code)
    notes = answer(query("report/run_notes"), set_code=run.set_code, run_id=run.run_id)
    drafts_from = set_settings.get("drafts_from") or run.set_code
    drafts = run.training_drafts + run.holdout_drafts
    return ReportData(
        run=run,
        shape=boosters.shape,
        is_cube=boosters.is_cube,
        cards=tuple(_without_unmeasured(each, run, boosters.is_cube) for each in cards),
        pair_cards=tuple(_filled(PairCard, row) for row in pair_rows),
        checks=tuple(_filled(CheckRow, row) for row in of_run("checks")),
        rounds=of_run("run_rounds"),
        pair_results=answer(query("report/pair_results"), set_code=run.set_code),
        deck_effects=of_run("deck_quality"),
        blend_cost=next(iter(of_run("blend_costs")), None),
        moving_cards=answer("FROM moving_cards WHERE set_code = $set_code", set_code=run.set_code)[:LISTED],
        archetypes=stored.get("suggested_archetypes") or [],
        notes=tuple(row["note"].strip() for row in notes),
        taken_back=count_taken_back(connection, run_folder, drafts_from, drafts),
        overridden_pairs=tuple(set_settings["pairs"]),
        credit=_credit(connection, run, run_folder, drafts_from),
    )


def _without_unmeasured(each: CardFindings, run: RunSummary, is_cube: bool) -> CardFindings:
    """Blank those of a card's stored figures that measure nothing."""
    if each.is_pinned:
        each = replace(each, rating_se=None, pick_score_se=None)
    if each.human_apn is None:  # the target is then only an estimate
        each = replace(each, target_apn=None)
    if (
        run.has_card_table and each.logged_picks < WORTH
    ):  # the errors are the logs', and the figures the table's
        each = replace(each, human_apn_se=None, human_alsa_se=None)
    if is_cube:  # where rarity counts for nothing
        each = replace(each, apn_adjusted=None, apn_adjusted_se=None)
    return each


def _credit(connection: Connection, run: RunSummary, run_folder: Path, drafts_from: str) -> str:
    """Credit the run's sources, and those of the release's figures that the report shows beside it."""
    has_datasets = scalar(connection, query("report/uses_17lands"), {"set_code": drafts_from})
    if run.credit is not None:
        return credit_for(
            has_datasets=has_datasets, is_generated=run.credit == GENERATED, inherited=[run.credit]
        )
    # An early run gave any data of 17Lands' one credit, whatever its terms.
    stated = json.loads((run_folder / "published" / "ratings.json").read_bytes())["credit"]
    has_datasets = has_datasets or "17lands" in run.sources
    has_card_table = run.has_card_table or (bool(stated) and not has_datasets)
    return credit_for(
        has_datasets=has_datasets, has_card_table=has_card_table, is_generated=stated == GENERATED
    )


def _filled(kind: type[T], row: Record) -> T:
    return kind(**{field.name: row[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def _card(row: Record) -> Card:
    return Card(row["card"], **{key: row[key] for key in Card.__annotations__ if row.get(key) is not None})


def _difference(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right


def _largest(cards: Iterable[CardFindings], figure: str, at_least: float = 0) -> list[CardFindings]:
    def size(each: CardFindings) -> float:
        return abs(getattr(each, figure) or 0)

    return sorted((each for each in cards if size(each) >= at_least), key=size, reverse=True)[:LISTED]
