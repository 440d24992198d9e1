"""Writes what a calibration found into its run's folder."""

import csv
import datetime as dt
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from pipeline.bots.drafts import Floats
from pipeline.bots.personality import TRAITS
from pipeline.calibration.accuracy import Accuracy
from pipeline.calibration.archetypes import Candidate
from pipeline.calibration.solve import PodResult, Problem, Solution
from pipeline.cards.card import PAIRS
from pipeline.ratings_file import RatedSet, write_boosters, write_ratings
from pipeline.release.published import BOOSTERS, RATINGS, RATINGS_TABLE
from pipeline.release.runs import Run, RunRecord, SuggestedArchetype
from pipeline.settings import Settings
from pipeline.stages.calibrate.job import Job, code_version, settings_of
from pipeline.text.table import safe_cell
from pipeline.warehouse.snapshot import Snapshot

TOP_CARDS = 10


@dataclass(frozen=True)
class Findings:
    snapshot: Snapshot
    problem: Problem
    solution: Solution
    calibrated: Mapping[str, PodResult]  # by pod type
    published: Mapping[str, PodResult]
    origins: list[str]
    adjustment: Floats  # for rarity, in picks
    accuracy_before: Accuracy  # these three on the hold-out
    accuracy: Accuracy
    parent_accuracy: Accuracy | None
    archetypes: list[Candidate]
    deck_values: Floats | None
    credit: str
    more_tables: Mapping[str, pl.DataFrame]  # those that only some runs have

    @property
    def names(self) -> list[str]:
        return [card.name for card in self.snapshot.cards]


def write_run(
    run: Run,
    run_id: str,
    found: Findings,
    settings: Settings,
    job: Job,
    inputs: dict[str, str],
    started_at: dt.datetime,
) -> RunRecord:
    snapshot, credit = found.snapshot, found.credit
    for path, results in ((run.calibrated, found.calibrated), (run.published / RATINGS, found.published)):
        bots = {pod: result.bot for pod, result in results.items()} | {"fitted": found.solution.fitted}
        write_ratings(
            path,
            RatedSet(
                job.set_code, run_id, credit, snapshot.drafts.shape, snapshot.cards, bots, found.deck_values
            ),
        )
    write_boosters(run.published / BOOSTERS, found.problem.simulator.boosters)
    tables = {
        table.__name__: table(found) for table in (ratings, pair_values, checks, rounds, holdout, traits)
    }
    for name, rows in {**tables, **found.more_tables}.items():
        rows.fill_nan(None).write_parquet(run.table(name))
    with (run.published / RATINGS_TABLE).open("w", newline="", encoding="utf-8") as stream:
        sheet = _spreadsheet(found)
        csv.writer(stream).writerows(
            [sheet.columns, *([safe_cell(cell) for cell in row] for row in sheet.rows())]
        )
    record = RunRecord(
        run_id=run_id,
        set_code=job.set_code,
        parent_run_id=job.parent_run_id,
        started_at=started_at,
        finished_at=dt.datetime.now(dt.UTC),
        inputs=inputs,
        settings=settings_of(settings, job.set_code),
        seed=settings.calibration.seed,
        code_version=code_version(),
        top_cards=tuple(sheet["card"][:TOP_CARDS]),
        **_summary(found),
    )
    run.record_file.write_text(record.model_dump_json(indent=2), encoding="utf-8")
    return record


def ratings(found: Findings) -> pl.DataFrame:
    solution = found.solution
    return pl.concat(
        pl.DataFrame(
            {
                "pod_type": pod,
                "card": found.names,
                "rating": result.bot.ratings.rating,
                "human_apn": solution.humans.apn,
                "target_apn": result.target_apn,
                "bot_apn": result.bot_apn,
                "origin": found.origins,
                "fitted_rating": solution.fitted.ratings.rating,
                "calibrated_rating": found.calibrated[pod].bot.ratings.rating,
                "human_picks": solution.humans.times_picked,
                "human_apn_se": solution.humans.apn_se,
                "bot_apn_se": result.bot_apn_se,
                "bot_apn_before": solution.apn_before,
                "rarity_adjustment": found.adjustment,
            }
        )
        for pod, result in found.published.items()
    )


def pair_values(found: Findings) -> pl.DataFrame:
    values = found.published["skilled"].bot.ratings.value[:, : len(PAIRS)]
    wide = pl.DataFrame({"card": found.names} | dict(zip(PAIRS, values.T, strict=True)))
    return wide.unpivot(index="card", variable_name="pair")


def checks(found: Findings) -> pl.DataFrame:
    rows = [
        {"pod_type": pod} | asdict(check)
        for pod, result in found.calibrated.items()
        for check in result.checks
    ]
    return pl.DataFrame(rows, {"pod_type": str, "name": str, "human": float, "bot": float, "se": float})


def rounds(found: Findings) -> pl.DataFrame:
    rows = [
        {"pod_type": pod, "round": number} | asdict(each)
        for pod, result in found.calibrated.items()
        for number, each in enumerate(result.rounds, 1)
    ]
    return pl.DataFrame(
        rows,
        {"pod_type": str, "round": int, "pods": int, "gain": float, "error": float, "noise_ratio": float},
    )


def holdout(found: Findings) -> pl.DataFrame:
    """Totals for each held-out draft, with the parent's calibrated bot on the same drafts."""
    snapshot, parent = found.snapshot, found.parent_accuracy
    ids = pl.Series(snapshot.draft_ids, dtype=pl.String).filter(
        pl.Series(snapshot.is_holdout, dtype=pl.Boolean)
    )
    return pl.DataFrame(
        {"draft_id": ids, "weight": found.problem.holdout.weights}
        | vars(found.accuracy)
        | {"parent_log_loss": parent.log_loss if parent else np.full(len(ids), np.nan)}
    )


def traits(found: Findings) -> pl.DataFrame:
    population = found.solution.fitted.population
    rows = (
        list(zip(TRAITS, population.spread.tolist(), population.is_measured.tolist(), strict=True))
        if population
        else []
    )
    return pl.DataFrame(rows, {"trait": str, "spread": float, "is_measured": bool}, orient="row")


def _spreadsheet(found: Findings) -> pl.DataFrame:
    """The skilled pod's ratings, best first."""
    cards, values = found.snapshot.cards, found.published["skilled"].bot.ratings.value
    return (
        ratings(found)
        .filter(pod_type="skilled")
        .select(
            "card",
            "rating",
            pl.Series("rarity", [card.rarity for card in cards]),
            pl.Series("colors", [card.colors for card in cards]),
            *("human_apn", "target_apn", "bot_apn", "origin"),
            *(pl.Series(f"value_{pair}", values[:, k]) for k, pair in enumerate(PAIRS)),
        )
        .sort("rating", descending=True, maintain_order=True)
        .with_columns(pl.col(pl.Float64).round(3).fill_nan(None))
    )


def _summary(found: Findings) -> dict[str, Any]:
    cohort, solution, names = found.snapshot.cohort, found.solution, found.names
    check = {check.name: check for check in solution.skilled.checks}
    opened = check.get("apn_of_cards_opened")
    figures = {
        "apn_rmse_before": check["target_apn_rmse_before"].bot if opened else np.nan,
        "apn_rmse": check["target_apn_rmse"].bot if opened else np.nan,
        "apn_surplus": opened.human - opened.bot if opened else np.nan,
        "holdout_top1_before": found.accuracy_before.top1,
        "holdout_top1": found.accuracy.top1,
        "holdout_top1_se": found.accuracy.top1_se,
        "holdout_log_loss": found.accuracy.mean_log_loss,
    }
    return {name: None if np.isnan(value) else value for name, value in figures.items()} | {
        "cohort": cohort.description,
        "is_thin": cohort.is_thin,
        "sources": cohort.sources,
        "training_drafts": len(found.problem.training),
        "holdout_drafts": len(found.problem.holdout),
        "fit_iterations": solution.fit.iterations,
        "has_converged": solution.fit.has_converged
        and all(pod.has_converged for pod in found.calibrated.values()),
        "suggested_archetypes": [
            SuggestedArchetype.model_validate(
                asdict(each) | {"key_cards": [names[c] for c in each.key_cards]}
            )
            for each in found.archetypes
        ],
    }
