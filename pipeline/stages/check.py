"""The check stage: compare a calibration with the live one, and put it through the gates."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from pipeline.bots.drafts import Drafts, Floats
from pipeline.calibration.accuracy import fingerprints, forward, log_losses, on_cards
from pipeline.calibration.targets import overfit_allowance
from pipeline.cards.card import Card
from pipeline.errors import GateFailedError
from pipeline.exports.baseline import HumanBaseline, read_baseline
from pipeline.home import Home
from pipeline.ratings_file import RatedSet
from pipeline.release import gates
from pipeline.release.damage import damage_in_run
from pipeline.release.folders import BASELINE, RunFolder
from pipeline.release.ledger import GateResult
from pipeline.release.runs import TRUSTED_TABLES, Run, read_bots, read_draft_ids, read_table
from pipeline.stages.calibrate import PodResult
from pipeline.stages.fit import FitResult
from pipeline.warehouse.cohort import Cohort


@dataclass(frozen=True)
class Trusted:
    """What is intact of the live run that a new one is compared with. A damaged part is None."""

    training_drafts: int
    bots: RatedSet | None
    bot_apn: Floats
    baseline: HumanBaseline | None  # which has the trusted drafts themselves
    draft_ids: Mapping[str, list[str] | None]  # of each of the TRUSTED_TABLES
    withdrawn: frozenset[str]  # those of them that have since been unloaded or screened out


def read_trusted(home: Home, run_id: str, withdrawn: frozenset[str]) -> Trusted:
    folder = RunFolder.of(home, run_id)
    history = RunFolder.in_history(home, run_id)
    bots = read_bots(home, run_id)
    baseline = None
    bot_apn = np.zeros(0)
    if bots and BASELINE not in damage_in_run(folder):
        baseline = read_baseline(folder.path / BASELINE, bots.shape)
        bot_apn = read_table(history, "ratings").filter(pod_type="skilled")["bot_apn"].to_numpy()
    draft_ids = {name: read_draft_ids(home, run_id, name) for name in TRUSTED_TABLES}
    return Trusted(history.record.training_drafts, bots, bot_apn, baseline, draft_ids, withdrawn)


def check(
    run: Run,
    cohort: Cohort,
    found: FitResult,
    pods: Sequence[PodResult],
    live: Trusted | None,
    hints: Sequence[str],
    force: bool,
    *,
    threads: int | None = None,
) -> Run:
    """Give the run its gates' verdicts. A failed gate raises GateFailedError with the run, unless it is forced.

    `hints` say what may be keeping drafts out of the cohort.
    """
    bots = run.calibrated.bots
    drafts = run.record.training_drafts
    loops = {result.pod: result.loop.has_converged for result in pods}
    verdicts = (
        gates.converged(found.has_converged, loops, drafts > 0 or run.record.has_card_table),
        gates.finite(bots.values()),
        gates.not_flat(bots[pod] for pod in loops),
        gates.has_drafts(drafts, live.training_drafts if live else 0, hints),
        _compare_with_live_run(run.calibrated, cohort, found.forgetting.recency(cohort.days), live, threads),
    )
    run = replace(run, gates=verdicts).with_record(**_forward_figures(cohort, live, threads))

    failed = {gate.name: gate.message for gate in run.failed_gates}
    if failed and (gates.FINITE in failed or not force):
        kept = "The earlier ratings stay live" if live else "No ratings were published"
        remedy = "" if gates.FINITE in failed else "; --force overrides the gate"
        raise GateFailedError(f"{' '.join(failed.values())} {kept}{remedy}.", run)
    return run


def _compare_with_live_run(
    new: RatedSet, cohort: Cohort, recency: Floats, live: Trusted | None, threads: int | None
) -> GateResult:
    """Score both bots on the drafts that the live run trusted, which no new data can change."""
    if not live:
        return gates.not_compared("There is no live run to compare with.")
    if not live.training_drafts:
        return gates.not_compared("The live ratings rest on no drafts, so none are trusted yet.")
    if all(ids == [] for ids in live.draft_ids.values()):
        return gates.not_compared(
            "The live ratings rest on no drafts of their own shape, so none are trusted yet."
        )
    old = live.bots
    if not old:
        return gates.cannot_compare("No copy of the live run's bots is intact")

    (holdout, sample), cards = _trusted_drafts(cohort, live, old.cards)
    trusted = _comparison(new, old, holdout, cards, threads)
    if len(trusted) < gates.FEWEST_DRAFTS:
        trusted = _comparison(new, old, Drafts.joined([holdout, sample]), cards, threads)
        trusted = replace(trusted, allowance=overfit_allowance(old.bot(), sample))
    if not len(trusted) and cohort.listed and len(_shared_names(new, old)) < len(old.cards):
        return gates.not_compared(
            "The list has changed too much for the drafts that were trusted to be scored."
        )
    if 0 < len(holdout) + len(sample) < min(gates.FEWEST_DRAFTS, live.training_drafts / 2):
        return gates.cannot_compare("Too few of the drafts that the live run trusted are left")

    known = set(live.draft_ids["holdout"] or ())
    is_recent = cohort.is_holdout & np.array([each not in known for each in cohort.draft_ids], bool)
    if is_recent.sum() < gates.FEWEST_DRAFTS:  # as when only the cohort's filters changed
        is_recent = cohort.is_holdout
    recent = cohort.drafts[is_recent]
    recent = replace(recent, weights=recent.weights * recency[is_recent])
    return gates.no_worse(trusted, _comparison(new, old, recent, cohort.cards, threads))


def _comparison(
    new: RatedSet, old: RatedSet, drafts: Drafts, cards: Sequence[Card], threads: int | None
) -> gates.Comparison:
    """Score both bots on the cards that both know, in the drafts that mostly hold such cards."""
    shared = _shared_names(new, old)
    ours = on_cards(drafts, cards, new.cards, shared)
    theirs = on_cards(drafts, cards, old.cards, shared)
    choices = ours.is_choice.sum(1)
    is_scored = choices > drafts.is_choice.sum(1) / 2
    return gates.Comparison(
        candidate=log_losses(new.bot(), ours, threads)[is_scored],
        live=log_losses(old.bot(), theirs, threads)[is_scored],
        choices=choices[is_scored],
        weights=drafts.weights[is_scored],
    )


def _shared_names(new: RatedSet, old: RatedSet) -> set[str]:
    return {card.name for card in new.cards} & {card.name for card in old.cards}


def _trusted_drafts(
    cohort: Cohort, live: Trusted, live_cards: Sequence[Card]
) -> tuple[list[Drafts], Sequence[Card]]:
    """Give the live run's hold-out and its sample of training drafts, less any since withdrawn, and their cards.

    If the run's own copy of them is damaged, they are looked up by id in today's cohort.
    """
    groups = []
    for name in TRUSTED_TABLES:
        ids = live.draft_ids[name]
        if not live.baseline:
            wanted = set(ids or ())
            groups.append(cohort.drafts[np.array([each in wanted for each in cohort.draft_ids], bool)])
        elif ids is None:
            groups.append(getattr(live.baseline, name))
        else:
            is_kept = np.array([each not in live.withdrawn for each in ids], bool)
            groups.append(getattr(live.baseline, name)[is_kept])
    return groups, live_cards if live.baseline else cohort.cards


def _forward_figures(cohort: Cohort, live: Trusted | None, threads: int | None) -> dict[str, float | None]:
    """Score the live run's bots on the cohort's drafts that it had not seen."""
    if not (live and live.bots and live.baseline) or live.baseline.fingerprints is None:
        return {}
    is_new = ~np.isin(fingerprints(cohort.draft_ids), live.baseline.fingerprints)
    new = on_cards(cohort.drafts[is_new], cohort.cards, live.bots.cards)
    if not new.is_choice.any():
        return {}
    figures = asdict(forward(live.bots.bot(), live.bot_apn, new, threads))
    return {f"forward_{name}": None if np.isnan(value) else value for name, value in figures.items()}
