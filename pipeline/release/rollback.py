"""Restoring a set's earlier ratings, and holding them. The caller holds the lock, and publishes."""

from pipeline.errors import DraftcalError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.release.damage import can_be_published
from pipeline.release.folders import RunFolder
from pipeline.release.ledger import RunEntry, SetState, read_ledger, update_ledger


def live_set(home: Home, set_code: str | None) -> str:
    """Give the set that is named, or else the only one with ratings."""
    live = read_ledger(home).live_runs
    if set_code is None and len(live) > 1:
        raise UsageError(f"Name the set with --set: one of {', '.join(live)}.")
    set_code = set_code or next(iter(live), None)
    if set_code not in live:
        raise NotPublishedError(
            f"{home.root} has no ratings for {set_code or 'any set'}. `draftcal status` shows what is live."
        )
    return set_code


def restorable(home: Home, state: SetState) -> list[RunEntry]:
    """List the runs that were live once, and are neither pruned nor damaged."""
    return [e for e in state.runs if e.status != "failed" and can_be_published(RunFolder.of(home, e.run_id))]


def roll_back(home: Home, set_code: str, run_id: str | None = None) -> str:
    """Go to `run_id`, or else to the run that was live before this one, and give its id."""
    with update_ledger(home, set_code) as state:
        kept = {entry.run_id: entry for entry in restorable(home, state)}
        index = [entry.run_id for entry in state.runs].index(state.live_run_id or "")
        earlier = [e for e in state.runs[:index] if e.run_id in kept and e.status != "rolled_back"]
        if run_id and run_id not in kept:
            raise UsageError(f"{run_id} cannot be restored. These can: {', '.join(kept)}.")
        if not (run_id or earlier):
            raise DraftcalError(
                f"{set_code} has no earlier ratings to go back to. release.keep sets how many runs are kept."
            )
        target = kept[run_id] if run_id else earlier[-1]
        state.runs[index].status = "rolled_back"
        target.status = "forced" if target.faults else "published"
        state.live_run_id = target.run_id
        state.is_held = True
        state.failure = None
    return target.run_id


def lift(home: Home, set_code: str) -> bool:
    """End the hold, and tell whether there was one."""
    with update_ledger(home, set_code) as state:
        was_held = state.is_held
        state.is_held = False
    return was_held
