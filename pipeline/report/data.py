"""What a set's report is made from: a run's folder, and the release that publishes it."""

import datetime as dt
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.calibration.pick_stats import WELL_KNOWN
from pipeline.cards.card import Card
from pipeline.ratings_file import GENERATED, SEVENTEEN_LANDS
from pipeline.report.results import Results, read_results
from pipeline.report.rows import Row, filled, query_rows, run_rows
from pipeline.warehouse.database import Connection, query, scalar

LISTED = 10  # cards in each short list
LEAST_CHANGE = 0.005  # for a card to be listed as changed


@dataclass(frozen=True)
class RunSummary:
    """The part of run.json that the report quotes."""

    run_id: str
    set_code: str
    parent_run_id: str | None
    finished_at: str
    seed: int
    code_version: str
    cohort: str
    is_thin: bool
    training_drafts: int
    holdout_drafts: int
    has_converged: bool
    apn_rmse_before: float | None
    apn_rmse: float | None
    apn_surplus: float | None
    holdout_top1_before: float | None
    holdout_top1: float | None
    holdout_top1_se: float | None
    suggested_archetypes: list[Row]

    @property
    def finished(self) -> dt.datetime:
        return dt.datetime.fromisoformat(self.finished_at).astimezone(dt.UTC)


@dataclass(frozen=True)
class CardFindings:
    """One card in the skilled pod. A figure that the data cannot give is None."""

    card: Card
    rating: float
    fitted_rating: float
    calibrated_rating: float
    origin: str
    pair_values: Mapping[str, float]
    human_picks: int
    human_apn: float | None
    human_apn_se: float | None
    target_apn: float | None
    bot_apn: float | None
    bot_apn_se: float | None
    bot_apn_before: float | None
    seat_apn: float | None  # of the cohort's seat in the field pod
    seat_apn_se: float | None
    apn: float | None  # from here to wheel_rate, over the release's whole cohort
    apn_adjusted: float | None
    alsa: float | None
    wheel_rate: float | None
    earlier_rating: float | None  # in the parent run
    earlier_human_apn: float | None
    blend_shift: float

    @property
    def is_well_known(self) -> bool:
        return self.human_picks >= WELL_KNOWN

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
class CheckRow:
    pod_type: str
    name: str
    human: float | None
    bot: float | None
    se: float | None


@dataclass(frozen=True)
class RoundRow:
    pod_type: str
    round: int
    pods: int
    error: float | None
    noise_ratio: float | None


@dataclass(frozen=True)
class ReportData:
    run: RunSummary
    cards: tuple[CardFindings, ...]  # best first
    checks: tuple[CheckRow, ...]
    rounds: tuple[RoundRow, ...]
    results: Results
    notes: tuple[str, ...]  # on gates and rollbacks
    credit: str

    @property
    def is_generated(self) -> bool:
        return self.credit == GENERATED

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

    @property
    def played(self) -> list[CardFindings]:
        """The cards that have a win rate."""
        return [each for each in self.cards if each.card.name in self.results.cards]

    def check(self, name: str, pod_type: str = "skilled") -> CheckRow | None:
        return next((row for row in self.checks if (row.name, row.pod_type) == (name, pod_type)), None)


def read_report_data(connection: Connection, run_folder: Path) -> ReportData:
    run = filled(RunSummary, json.loads((run_folder / "run.json").read_bytes()))
    results = read_results(connection, run.set_code, run_folder)
    notes = query_rows(connection, "run_notes", set_code=run.set_code, run_id=run.run_id)
    is_in_release = scalar(connection, query("report/uses_17lands"), {"set_code": run.set_code})
    credit = json.loads((run_folder / "published" / "ratings.json").read_bytes())["credit"]
    return ReportData(
        run=run,
        cards=tuple(sorted(_cards(connection, run, results, run_folder), key=lambda each: -each.rating)),
        checks=tuple(filled(CheckRow, row) for row in run_rows(run_folder, "checks")),
        rounds=tuple(filled(RoundRow, row) for row in run_rows(run_folder, "rounds")),
        results=results,
        notes=tuple(row["note"].strip() for row in notes),
        credit=credit or (SEVENTEEN_LANDS if is_in_release else ""),
    )


def _cards(connection: Connection, run: RunSummary, results: Results, folder: Path) -> list[CardFindings]:
    answer = query_rows(connection, "cards", set_code=run.set_code, earlier_run_id=run.parent_run_id)
    stated = {row["card"]: row for row in answer}
    values: dict[str, dict[str, float]] = {}
    for row in run_rows(folder, "pair_values"):
        values.setdefault(row["card"], {})[row["pair"]] = row["value"]
    ratings = run_rows(folder, "ratings")
    seats = {
        row["card"]: {"seat_apn": row["bot_apn"], "seat_apn_se": row["bot_apn_se"]}
        for row in ratings
        if row["pod_type"] == "field"
    }

    def joined(row: Row) -> CardFindings:
        name = row["card"]
        known = stated.get(name, {})
        card = Card(name, **{key: known[key] for key in Card.__annotations__ if known.get(key) is not None})
        shift = results.blended[name].shift if name in results.blended else 0
        more = {"card": card, "pair_values": values[name], "blend_shift": shift}
        return filled(CardFindings, known | row | seats.get(name, {}) | more)

    return [joined(row) for row in ratings if row["pod_type"] == "skilled"]


def _difference(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right


def _largest(cards: Iterable[CardFindings], figure: str, at_least: float = 0) -> list[CardFindings]:
    def size(each: CardFindings) -> float:
        return abs(getattr(each, figure) or 0)

    return sorted((each for each in cards if size(each) >= at_least), key=size, reverse=True)[:LISTED]
