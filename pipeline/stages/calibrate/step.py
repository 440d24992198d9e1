"""Calibrate one set: a snapshot in, a run out. It needs no database, so it can run on any worker."""

import datetime as dt

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.calibration.accuracy import accuracy
from pipeline.calibration.archetypes import suggest_archetypes
from pipeline.calibration.rarity import rarity_adjustment
from pipeline.calibration.solve import solve
from pipeline.cards.names import CardIndex
from pipeline.cards.reviews import ReviewPriors, read_priors
from pipeline.home import Home
from pipeline.progress import progress
from pipeline.ratings_file import GENERATED, SEVENTEEN_LANDS, read_ratings
from pipeline.release.runs import Run, RunRecord, new_run_id, writing
from pipeline.settings import Settings
from pipeline.stages import demo
from pipeline.stages.calibrate.blend import Blend
from pipeline.stages.calibrate.decks import study_decks
from pipeline.stages.calibrate.job import Job, inputs_of, priors_of
from pipeline.stages.calibrate.output import Findings, write_run
from pipeline.stages.calibrate.problem import carried_over, problem_of
from pipeline.stages.calibrate.tailoring import Tailoring
from pipeline.stages.exports import write_exports
from pipeline.warehouse.snapshot import Snapshot, read_snapshot


def calibrate(home: Home, settings: Settings, job: Job) -> RunRecord:
    started_at, inputs = dt.datetime.now(dt.UTC), inputs_of(home, settings, job)
    snapshot = read_snapshot(job.snapshot(home))
    index = CardIndex(snapshot.cards, settings.cards.aliases)
    reviews = read_priors(priors_of(home, job.set_code), index)
    wanted = settings.for_set(job.set_code)
    tailoring = Tailoring.of(wanted, index)
    parent = read_ratings(Run.named(home, job.parent_run_id).calibrated) if job.parent_run_id else None
    earlier = read_ratings(Run.named(home, job.weights_run_id).calibrated) if job.weights_run_id else None
    problem = problem_of(snapshot, settings, tailoring, reviews, parent, earlier)
    simulator, holdout = problem.simulator, problem.holdout

    with threadpool_limits(1):  # idle BLAS threads would spin beside ours, and their number changes sums
        solution = solve(problem, lambda label: progress(f"{job.set_code}: {label}"))
        with progress(f"{job.set_code}: building decks"):
            decks = study_decks(snapshot, problem, solution)
        blend = Blend.of(wanted.optimise, snapshot, reviews, solution.skilled.bot.ratings.rating)
        with progress(f"{job.set_code}: adjusting for rarity"):
            kinds = [(card.printing_set, card.rarity, card.is_basic_land) for card in snapshot.cards]
            slots = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
            adjustment = rarity_adjustment(
                solution.skilled.bot, simulator.boosters, slots, simulator.seed, simulator.threads
            )
        live = parent and carried_over(parent, "skilled", snapshot.cards, problem.prior.mean)
        findings = Findings(
            snapshot=snapshot,
            problem=problem,
            solution=solution,
            calibrated=decks.pods,
            published={
                pod: tailoring.publish(result, blend, solution, simulator, pod)
                for pod, result in decks.pods.items()
            },
            origins=tailoring.origins(solution.humans, reviews, blend),
            adjustment=adjustment,
            accuracy_before=accuracy(solution.fitted, holdout, simulator.threads),
            accuracy=accuracy(solution.skilled.bot, holdout, simulator.threads),
            parent_accuracy=accuracy(live, holdout, simulator.threads) if live else None,
            archetypes=suggest_archetypes(problem.training.picks, solution.fitted.features),
            deck_values=decks.learned,
            credit=_credit(home, snapshot, reviews),
            more_tables=decks.tables | (blend.tables(index.names, problem, solution) if blend else {}),
        )
    run_id = new_run_id(job.set_code, started_at)
    with writing(home, run_id) as run:
        record = write_run(run, run_id, findings, settings, job, inputs, started_at)
        write_exports(run, problem.training, holdout, settings)
    return record


def _credit(home: Home, snapshot: Snapshot, reviews: ReviewPriors) -> str:
    """Win rates are 17Lands' too, whether from game files or from a ratings export."""
    if demo.is_demo(home) and snapshot.set_code == demo.SET:
        return GENERATED
    has_win_rates = snapshot.games_in_hand.any() or reviews.games_in_hand.any()
    return SEVENTEEN_LANDS if "17lands" in snapshot.cohort.sources or has_win_rates else ""
